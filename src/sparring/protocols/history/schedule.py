"""Decides each sample's world, tier and operator, evenly and from its position alone."""

import itertools
import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from sparring.errors import InputError
from sparring.protocols.history.simulator.chain import CHAIN
from sparring.protocols.history.simulator.levels import MOST_EVENTS, Dials
from sparring.protocols.history.simulator.operators import FAMILIES, OPERATORS, REPLAYING
from sparring.protocols.history.simulator.writer import FEWEST_RECORDS
from sparring.text import fingerprint

TIERS = {1: 7, 2: 25, 3: 90, 4: 330, 5: 1200}
_DEEP_FROM = 3  # the first tier whose questions are deep by default
_DEPTH_COST = 5  # histories, on average, before one is deep enough
_SPREAD = 0.15  # of sizes about their tier's


class Order(NamedTuple):
    """All that decides one sample, but for its world's source. `min_depth` and `level` are as in a `Recipe`."""

    world: str
    tier: int
    operator: str
    events: int
    key: str
    min_depth: int | None = 0
    level: int = 0

    @property
    def id(self) -> str:
        plain = self.min_depth == self.level == 0  # such a sample keeps the id that 0.1.0 gave it
        return f"{self.world}-t{self.tier}-{fingerprint(*(self[:5] if plain else self))}"

    @property
    def cost(self) -> int:
        """About how much work it is to make, where each record of a plain history counts as one."""
        return self.events * Dials(self.level).steps * (_DEPTH_COST if self.min_depth else 1)


def schedule(
    worlds: Sequence[str],
    tiers: Sequence[int] = (),
    split: str = "test",
    seed: int = 0,
    events: int | None = None,
    *,
    min_depth: int | None = None,
    level: int | None = None,
) -> Iterator[Order]:
    """Orders without end. However many are taken, no world, tier or family is more than one ahead of another.

    `events` or `level` fixes the size, in place of `tiers`; such samples carry the nearest tier.
    """
    for tier in tiers:
        if tier not in TIERS:
            raise InputError(f"There is no tier {tier}. Tiers run from 1 to {len(TIERS)}.")
    if not worlds:
        raise InputError("No world is left to draw samples from.")
    stream = f"{split}/{seed}"
    if level is not None:
        if tiers or events is not None or level < 1:
            raise InputError("A level is a whole number from 1. It sets the size, so give no tier and no events.")
        events, stream = Dials(level).events, f"{stream}/level {level}"
    if events is not None:
        if tiers or not FEWEST_RECORDS <= events <= MOST_EVENTS:
            raise InputError(f"Give either tiers, or a number of events from {FEWEST_RECORDS} to {MOST_EVENTS:,}.")
        tiers = [nearest_tier(events)]
    tiers = tiers or [tier for tier, size in TIERS.items() if size >= 2 * (min_depth or 0)] or [max(TIERS)]
    check_depth(min_depth, events or TIERS[min(tiers)])
    orders = _orders(sorted(set(worlds)), sorted(set(tiers)), stream, events)
    if level:
        return (order._replace(operator=CHAIN.name, min_depth=min_depth or None, level=level) for order in orders)
    return _deepened(orders, min_depth, Random(f"{stream}/{sorted(set(tiers))}/replaying"))


def nearest_tier(events: int) -> int:
    return min(TIERS, key=lambda tier: abs(math.log(TIERS[tier] / events)))


def check_depth(min_depth: int | None, events: int) -> None:
    """Refuse a depth that histories of this size seldom reach."""
    if min_depth is not None and not 0 <= min_depth <= events // 2:
        raise InputError(
            f"With about {events:,} events, the least depth can be from 0 to {events // 2:,}, not {min_depth:,}. "
            "Deeper questions need a higher tier or level."
        )


def depth_at(tier: int, min_depth: int | None) -> int | None:
    """What a tier's orders ask for. By default, the lower tiers take any question."""
    return 0 if min_depth is None and tier < _DEEP_FROM else min_depth


def _orders(worlds: list[str], tiers: list[int], stream: str, events: int | None) -> Iterator[Order]:
    # Runs that take each tier on its own must not give every tier the same operator in the same world.
    cells, sizes = _cells(worlds, tiers, Random(f"{stream}/cells")), Random(f"{stream}/{tiers}/sizes")
    operators = _operators(Random(f"{stream}/{tiers}/operators"))
    for index, (world, tier), operator in zip(itertools.count(), cells, operators):
        size = events or round(TIERS[tier] * sizes.uniform(1 - _SPREAD, 1 + _SPREAD))
        yield Order(world, tier, operator, size, f"{stream}/{index}")


def _deepened(orders: Iterator[Order], min_depth: int | None, rng: Random) -> Iterator[Order]:
    """Where depth is wanted, an operator that needs no replay gives way to one of its family that does."""
    for order in orders:
        wanted, operator = depth_at(order.tier, min_depth), order.operator
        if wanted != 0 and operator not in REPLAYING:
            operator = rng.choice([name for name in FAMILIES[OPERATORS[operator].family] if name in REPLAYING])
        yield order._replace(operator=operator, min_depth=wanted)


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
