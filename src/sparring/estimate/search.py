"""Finds the sizes that give the narrowest intervals within limits, or a wanted precision for the least."""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from sparring.estimate.design import Design

HEADROOM = 0.1  # of a budget, left for a run that costs more than was expected
_WORTH_BUYING = 1.01  # more repeats of the same tasks soon narrow nothing


class Limits(NamedTuple):
    dollars: float | None = None
    seconds: float | None = None

    def broken_by(self, design: Design, headroom: bool = True) -> str | None:
        """The limit that a design does not keep."""
        if self.dollars is not None:
            # The last of a budget cannot be spent, since a call needs room for its worst case.
            reserve = max(player.first_guess for player in design.players.values())
            usable = max(0.0, self.dollars - reserve) * (1 - HEADROOM) if headroom else self.dollars
            if (design.dollars or 0.0) > usable:
                return "budget"
        return "deadline" if self.seconds is not None and design.seconds > self.seconds else None


class _Ladder(NamedTuple):
    """Designs that differ only in the first size, smallest first."""

    rungs: int
    at: Callable[[int], Design]

    def first(self, holds: Callable[[Design], bool]) -> int:
        """The lowest rung from which something holds, or `rungs`. Large designs are slow to cost, so it climbs."""
        low, high = 0, 1
        while high < self.rungs and not holds(self.at(high - 1)):
            low, high = high, 2 * high
        return bisect.bisect_left(range(self.rungs), True, low, min(high, self.rungs), key=lambda n: holds(self.at(n)))


def _ladders(start: Design, ranges: Mapping[str, range]) -> Iterator[_Ladder]:
    if not ranges:
        yield _Ladder(1, lambda _: start)
        return
    main, *others = ranges.values()

    def at(rest: tuple[int, ...], rung: int) -> Design:
        return start.changed(dict(zip(ranges, (main[rung], *rest), strict=True)))

    for rest in itertools.product(*others):
        yield _Ladder(len(main), functools.cache(functools.partial(at, rest)))


def smallest(start: Design, ranges: Mapping[str, range]) -> Design:
    return start.changed({key: sizes[0] for key, sizes in ranges.items()})


def cheapest(start: Design, ranges: Mapping[str, range], precision: float, limits: Limits) -> Design | None:
    """The least costly design within the limits whose intervals are all that narrow."""
    found = [
        ladder.at(rung)
        for ladder in _ladders(start, ranges)
        if (rung := ladder.first(lambda design: design.widest <= precision)) < ladder.rungs
    ]
    return min((each for each in found if not limits.broken_by(each)), key=lambda each: each.effort, default=None)


def best(start: Design, ranges: Mapping[str, range], limits: Limits) -> Design | None:
    """The design within the limits whose widest interval is narrowest. Only the smallest may use the headroom."""
    largest = [
        ladder.at(over - 1)
        for ladder in _ladders(start, ranges)
        if (over := ladder.first(lambda design: bool(limits.broken_by(design))))
    ]
    if largest:
        found = min(largest, key=lambda each: each.widest)
        nearly = found.widest * _WORTH_BUYING
        # An interval that spans the whole range cannot say what a smaller design would lose.
        return found if nearly >= 1 else cheapest(start, ranges, nearly, limits)
    least = smallest(start, ranges)
    return None if limits.broken_by(least, headroom=False) else least


def choose(start: Design, ranges: dict[str, range], limits: Limits, precision: float | None) -> Design | None:
    """The cheapest design that is precise enough, or else the most precise one within the limits."""
    if precision and (enough := cheapest(start, ranges, precision, limits)):
        return enough
    if not precision and limits.seconds is None and not start.dollars:
        return start  # a budget sets no limit to what is free
    return best(start, ranges, limits)
