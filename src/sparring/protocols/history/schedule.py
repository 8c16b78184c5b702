"""Decides each sample's world, tier and operator, evenly and from its position alone."""

import itertools
import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from sparring.errors import InputError
from sparring.protocols.history.simulator.operators import FAMILIES
from sparring.protocols.history.simulator.writer import FEWEST_RECORDS
from sparring.text import fingerprint

TIERS = {1: 7, 2: 25, 3: 90, 4: 330, 5: 1200}
MOST_EVENTS = 12_000
_SPREAD = 0.15  # of sizes about their tier's


class Order(NamedTuple):
    """All that decides one sample, but for its world's source."""

    world: str
    tier: int
    operator: str
    events: int
    key: str

    @property
    def id(self) -> str:
        return f"{self.world}-t{self.tier}-{fingerprint(*self)}"


def schedule(
    worlds: Sequence[str], tiers: Sequence[int] = (), split: str = "test", seed: int = 0, events: int | None = None
) -> Iterator[Order]:
    """Orders without end. However many are taken, no world, tier or family is more than one ahead of another.

    `events` fixes the size, in place of `tiers`; such samples carry the nearest tier.
    """
    for tier in tiers:
        if tier not in TIERS:
            raise InputError(f"There is no tier {tier}. Tiers run from 1 to {len(TIERS)}.")
    if not worlds:
        raise InputError("No world is left to draw samples from.")
    if events is not None:
        if tiers or not FEWEST_RECORDS <= events <= MOST_EVENTS:
            raise InputError(f"Give either tiers, or a number of events from {FEWEST_RECORDS} to {MOST_EVENTS:,}.")
        tiers = [min(TIERS, key=lambda tier: abs(math.log(TIERS[tier] / events)))]
    return _orders(sorted(set(worlds)), sorted(set(tiers or TIERS)), f"{split}/{seed}", events)


def _orders(worlds: list[str], tiers: list[int], stream: str, events: int | None) -> Iterator[Order]:
    # Runs that take each tier on its own must not give every tier the same operator in the same world.
    cells, sizes = _cells(worlds, tiers, Random(f"{stream}/cells")), Random(f"{stream}/{tiers}/sizes")
    operators = _operators(Random(f"{stream}/{tiers}/operators"))
    for index, (world, tier), operator in zip(itertools.count(), cells, operators):
        size = events or round(TIERS[tier] * sizes.uniform(1 - _SPREAD, 1 + _SPREAD))
        yield Order(world, tier, operator, size, f"{stream}/{index}")


def _cells(worlds: list[str], tiers: list[int], rng: Random) -> Iterator[tuple[str, int]]:
    """Every pair once in each round, along diagonals, so that both sides stay even all the way."""
    diagonal = math.lcm(len(worlds), len(tiers))
    while True:
        rng.shuffle(worlds)
        rng.shuffle(tiers)
        for step in range(len(worlds) * len(tiers)):
            yield worlds[(step + step // diagonal) % len(worlds)], tiers[step % len(tiers)]


def _operators(rng: Random) -> Iterator[str]:
    """Every operator once in each round, with the families taking turns."""
    while True:
        for turn in itertools.zip_longest(*(rng.sample(names, len(names)) for names in FAMILIES.values())):
            yield from filter(None, rng.sample(turn, len(turn)))
