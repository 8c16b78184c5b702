"""Runs async code from code that is not async."""

import asyncio
import concurrent.futures
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Await work in a thread of its own, so that it can be done where a loop is running. Ctrl-C cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def finish() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):  # it also closes what the loop leaves behind
            return loop.run_until_complete(task)

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(finish).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
