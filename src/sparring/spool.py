"""A list that is kept in a temporary file, for values that hold texts and grow in number with a run."""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from sparring.errors import Stopped

T = TypeVar("T")
_IN_MEMORY = 2**20  # bytes, so that a small run needs no file


class Spool(Sequence[T]):
    """Costs 8 bytes of memory a value. Each reading gives a new copy, so a value cannot be changed once it is in."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115  # closed by the next line
        weakref.finalize(self, self._file.close)
        self._offsets, self._lock = array("q", [0]), threading.Lock()
        self.extend(values)

    def append(self, value: T) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise Stopped(f"Cannot write a temporary file: {error.strerror}. Free space, or set TMPDIR.") from None
            self._offsets.append(self._offsets[-1] + len(data))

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

    def _read(self, place: int) -> T:
        with self._lock:
            self._file.seek(self._offsets[place])
            value: T = pickle.loads(self._file.read(self._offsets[place + 1] - self._offsets[place]))
        return value


def like(values: Sequence[Any]) -> list[Any] | Spool[Any]:
    """An empty list, which is on disk if `values` are."""
    return Spool() if isinstance(values, Spool) else []
