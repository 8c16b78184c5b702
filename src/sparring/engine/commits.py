"""The writes of a few turns of the event loop share a transaction, since a commit costs more than its rows."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from sparring.engine.writer import Writer
from sparring.errors import Stopped

T = TypeVar("T")
_Write = tuple[Callable[[], Any], asyncio.Future[Any]]
_TURNS = 5  # and not a time, so that a lone write on an idle loop hardly waits


class Commits:
    """`on_full` hears that the disk is full, after which the writes are tried again in the spare space."""

    def __init__(self, journal: Writer, on_full: Callable[[Stopped], None]) -> None:
        self._journal, self._on_full = journal, on_full
        self._waiting: list[_Write] = []

    def add(self, write: Callable[[], T]) -> Awaitable[T]:
        """What `write` returned, once that is committed. Cancelling the wait does not cancel the write."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            self._flush_after(_TURNS)
        self._waiting.append((write, done := loop.create_future()))
        return self._wait(done)

    async def _wait(self, done: asyncio.Future[T]) -> T:
        try:
            return await done
        except asyncio.CancelledError:
            if self._waiting:  # whoever takes over from this task must find its writes in the journal
                self.flush()
            raise

    def _flush_after(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._flush_after, turns - 1)
        elif self._waiting:
            self.flush()

    def flush(self) -> None:
        writes, self._waiting = self._waiting, []
        try:
            self._commit(writes)
        except Exception as error:
            if isinstance(error, Stopped):
                self._on_full(error)
                self._journal.free_spare_space()
            for write in writes:  # one by one, so that a write which fails takes no paid reply with it
                try:
                    self._commit([write])
                except Exception as failure:
                    if not write[1].done():
                        write[1].set_exception(failure)

    def _commit(self, writes: list[_Write]) -> None:
        with self._journal.transaction():
            values = [write() for write, _ in writes]
        for (_, done), value in zip(writes, values, strict=True):
            if not done.done():
                done.set_result(value)
