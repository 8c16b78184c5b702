"""Reads a journal that a run may start, extend or close at any moment."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from sparring.engine.journal import FILE_NAME, Journal
from sparring.errors import InputError

T = TypeVar("T")
_TRIES = 3
_REST = 4  # times as long as a reading took, so that watching a run leaves it most of a core


def stamp(folder: Path) -> tuple[tuple[int, int] | None, ...]:
    """The journal's file and its log, as values that change with any write. An absent file is None."""

    def of(name: str) -> tuple[int, int] | None:
        try:
            status = (folder / name).stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    return of(FILE_NAME), of(f"{FILE_NAME}-wal")


def read_whole(folder: Path, read: Callable[[Journal], T]) -> T:
    """What `read` finds in one snapshot.

    A journal with no log is opened without locks, so a reading that a resumed run overtook is made again.
    """
    for _ in range(_TRIES):
        before = stamp(folder)
        try:
            with Journal.read(folder) as journal:
                found = read(journal)
        except Exception:  # torn pages can fail in any way
            if stamp(folder) == before:
                raise
        else:
            after = stamp(folder)
            if after[0] == before[0] or (before[1] and after[1]):
                return found
    raise InputError(f"{folder}: changed each time it was read. Try again.")


class Followed(Generic[T]):
    """The last reading of a journal. Asking for a stale one starts the next, so only the first is waited for."""

    def __init__(self, folder: Path, read: Callable[[Journal], T]) -> None:
        self._folder, self._read = folder, read
        self._lock, self._ready = threading.Lock(), threading.Event()
        self._stamp: object = None
        self._next = 0.0
        self._last: T | Exception

    def prepare(self, patience: float) -> None:
        """Start the first reading, and wait some seconds for it."""
        self._refresh()
        self._ready.wait(patience)

    def _refresh(self) -> None:
        if time.monotonic() >= self._next and stamp(self._folder) != self._stamp and self._lock.acquire(blocking=False):
            threading.Thread(target=self._update, daemon=True).start()

    def latest(self) -> T:
        self._refresh()
        self._ready.wait()
        if isinstance(last := self._last, Exception):
            raise last
        return last

    def _update(self) -> None:
        started, self._stamp = time.monotonic(), stamp(self._folder)
        try:
            self._last = read_whole(self._folder, self._read)
        except Exception as error:  # raised again for whoever asks
            self._last, self._stamp = error, None
        self._next = started + (1 + _REST) * (time.monotonic() - started)
        self._ready.set()
        self._lock.release()
