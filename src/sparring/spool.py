"""A list that is kept in a temporary file, for values that hold texts and grow in number with a run."""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO, Any, TypeVar, overload

from sparring.errors import Stopped

T = TypeVar("T")
_IN_MEMORY = 2**20  # bytes that wait to be written together, so that a small run needs no file


class Spool(Sequence[T]):
    """Costs 8 bytes of memory a value. Each reading gives a new copy, so a value cannot be changed once it is in.

    The file has no name, only its owner can read it, and it goes when the spool does.
    """

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._offsets, self._lock = array("q", [0]), threading.Lock()
        self._written, self._waiting = 0, bytearray()
        self.extend(values)

    def append(self, value: T) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            self._waiting += data
            self._offsets.append(self._offsets[-1] + len(data))
            if len(self._waiting) > _IN_MEMORY:
                self._write()

    def extend(self, values: Iterable[T]) -> None:
        for value in values:
            self.append(value)

    def sorted(self, key: Callable[[T], Any]) -> "Spool[T]":
        keys = list(map(key, self))
        return Spool(self[place] for place in sorted(range(len(self)), key=keys.__getitem__))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[T]:
        return map(self._read, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Spool[T]": ...
    def __getitem__(self, index: int | slice) -> "T | Spool[T]":
        places = range(len(self))[index]
        return Spool(map(self._read, places)) if isinstance(places, range) else self._read(places)

    @cached_property
    def _file(self) -> IO[bytes]:
        """It has no buffer, which a full disk would leave unwritten, to fail again at each reading."""
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  # closed by the next line
        weakref.finalize(self, file.close)
        return file

    def _write(self) -> None:
        try:
            self._file.seek(self._written)
            done = 0
            while done < len(self._waiting):
                done += self._file.write(self._waiting[done:])
        except OSError as error:
            place = tempfile.tempdir or "any temporary folder"
            raise Stopped(f"Cannot write to {place}: {error.strerror}. Free space, or set TMPDIR.") from None
        self._written, self._waiting = self._offsets[-1], bytearray()

    def _read(self, place: int) -> T:
        with self._lock:
            start, end = self._offsets[place], self._offsets[place + 1]
            if start >= self._written:
                data = bytes(self._waiting[start - self._written : end - self._written])
            else:
                self._file.seek(start)
                data = self._file.read(end - start)
        value: T = pickle.loads(data)
        return value


def like(values: Sequence[Any]) -> list[Any] | Spool[Any]:
    """An empty list, which is on disk if `values` are."""
    return Spool() if isinstance(values, Spool) else []
