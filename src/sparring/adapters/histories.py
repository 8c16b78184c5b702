"""Event-history samples for other harnesses."""

import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path

from sparring.errors import InputError
from sparring.loops import run_to_end
from sparring.protocols.history.sample_file import index_samples, sample_at
from sparring.protocols.history.samples import Sample, make_samples
from sparring.protocols.history.schedule import TIERS, schedule
from sparring.protocols.history.settings import DEFAULT_COUNT
from sparring.protocols.history.sources import WorldSource, find_worlds, installed
from sparring.sandbox import Sandbox


def history_samples(
    tiers: Sequence[int], count: int | None, worlds: Sequence[str], seed: int, file: str | None
) -> list[Sample]:
    """Those that `sparring history` asks under the same settings, with the tiers taking turns."""
    if count is not None and count < 1:
        raise InputError(f"count must be a positive whole number, not {count}.")
    tiers = sorted(set(tiers or TIERS))
    if file:
        rows, _ = index_samples(path := Path(file).expanduser())
        by_tier = [[sample_at(path, row) for row in [r for r in rows if r.tier == tier][:count]] for tier in tiers]
        if not any(by_tier):
            raise InputError(f"{path}: holds no sample of the tiers {tiers}.")
    else:
        sources = {world.name: world for world in find_worlds(worlds)} or installed()
        # Harnesses load their tasks inside a loop.
        by_tier = run_to_end(_made(sources, tiers, count or DEFAULT_COUNT, seed))
    return [sample for turn in itertools.zip_longest(*by_tier) for sample in turn if sample]


async def _made(worlds: dict[str, WorldSource], tiers: Sequence[int], count: int, seed: int) -> list[list[Sample]]:
    orders = [list(itertools.islice(schedule(list(worlds), [tier], "test", seed), count)) for tier in tiers]
    async with contextlib.nullcontext() if all(world.trusted for world in worlds.values()) else Sandbox() as box:
        return [
            [(await make_samples(box, worlds[order.world], [order], measured=False))[0] for order in tier]
            for tier in orders
        ]
