"""Streams samples to a JSON Lines file, on several cores or a cluster."""

import asyncio
import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import msgspec

from sparring.engine.cluster.pool import Pool, pool_for
from sparring.errors import Stopped
from sparring.outputs import one_file
from sparring.protocols.history.checks import try_out
from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import Order
from sparring.protocols.history.sources import WorldSource, find_worlds, installed, stored
from sparring.sandbox import Sandbox

_BATCH_EVENTS = 30_000
_SAMPLE_COST = 40  # what a sample's opening and question weigh, in events


class Written(msgspec.Struct):
    """How many samples a file holds, in all and of each sort."""

    samples: int = 0
    events: int = 0
    worlds: Counter[str] = msgspec.field(default_factory=Counter)
    tiers: Counter[int] = msgspec.field(default_factory=Counter)


def choose_worlds(
    named: Sequence[str], held_out: Sequence[str], split: str, base: Path = Path(), kept: Sequence[WorldSource] = ()
) -> list[WorldSource]:
    """The worlds of a split. Those that are held out are never in train, and are the whole of test.

    If none are named, a run that has begun goes on with those that it `kept`, whatever is installed now.
    """
    worlds = find_worlds(named, base) or [stored(world.name, world.text) for world in kept] or installed().values()
    held = find_worlds(held_out, base)
    if held and split == "test":
        return held
    return [world for world in worlds if all(world.name != h.name and world.text != h.text for h in held)]


async def write_samples(
    path: Path,
    worlds: Sequence[WorldSource],
    orders: Iterable[Order],
    workers: int = 1,
    progress: Callable[[int], None] = lambda done: None,
    executor: str = "local",
) -> Written:
    """Write a row for each order. The file appears only when it is whole."""
    written = Written()
    try:
        with one_file(path, "generate") as partial, partial.open("wb") as file:
            async with contextlib.aclosing(_stream(worlds, orders, workers, executor)) as batches:
                async for batch, rows in batches:
                    file.writelines(rows)
                    written.samples += len(batch)
                    written.events += sum(order.events for order in batch)
                    written.worlds.update(order.world for order in batch)
                    written.tiers.update(order.tier for order in batch)
                    progress(written.samples)
    except BrokenProcessPool:
        raise Stopped("A worker was ended from outside, perhaps for want of memory. Try fewer --workers.") from None
    return written


async def _stream(
    worlds: Sequence[WorldSource], orders: Iterable[Order], workers: int, executor: str
) -> AsyncGenerator[tuple[list[Order], list[bytes]], None]:
    """Each batch with its rows, in order. Only a few are under way at once, so memory stays flat."""
    async with contextlib.AsyncExitStack() as stack:
        box = None if all(world.trusted for world in worlds) else await stack.enter_async_context(Sandbox())
        if box:
            await try_out(box, worlds)
        cluster = await stack.enter_async_context(pool_for(executor))
        pool: Executor | Pool | None = cluster
        pending: deque[tuple[list[Order], asyncio.Task[list[bytes]]]] = deque()
        try:
            for index, batch in enumerate(_batches(orders)):
                if index == 1 and workers > 1 and not cluster:  # a single batch is done before a pool could start
                    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
                    stack.callback(pool.shutdown, cancel_futures=True)
                pending.append((batch, asyncio.create_task(_batch_rows(box, pool, worlds, batch))))
                if len(pending) > (2 * cluster.size if cluster else workers):
                    done, task = pending.popleft()
                    yield done, await task
            while pending:
                done, task = pending.popleft()
                yield done, await task
        finally:
            for _, task in pending:
                task.cancel()
            await asyncio.gather(*(task for _, task in pending), return_exceptions=True)


def _batches(orders: Iterable[Order]) -> Iterator[list[Order]]:
    batch, weight = [], 0
    for order in orders:
        batch.append(order)
        weight += order.cost + _SAMPLE_COST
        if weight >= _BATCH_EVENTS:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


async def _batch_rows(
    box: Sandbox | None, pool: Executor | Pool | None, worlds: Sequence[WorldSource], batch: list[Order]
) -> list[bytes]:
    rows = {}
    for world in worlds:
        if not (orders := [order for order in batch if order.world == world.name]):
            continue
        if isinstance(pool, Pool):
            rows[world.name] = iter(await pool.call(_rows, world, orders))
        elif pool and world.trusted:
            rows[world.name] = iter(await asyncio.wrap_future(pool.submit(_rows_in_worker, world, orders)))
        else:
            rows[world.name] = iter(await _rows(box, world, orders))
    return [next(rows[order.world]) for order in batch]


async def _rows(box: Sandbox | None, world: WorldSource, orders: list[Order]) -> list[bytes]:
    return [msgspec.json.encode(sample) + b"\n" for sample in await make_samples(box, world, orders)]


def _rows_in_worker(world: WorldSource, orders: list[Order]) -> list[bytes]:
    return asyncio.run(_rows(None, world, orders))


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_BATCH_EVENTS)  # histories hold no cycles, so looking often is wasted
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
