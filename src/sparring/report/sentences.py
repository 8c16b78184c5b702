"""Phrases that the summaries of all protocols share."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sparring.report.sections import fixed, percent
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place
from sparring.text import shorten

_NAMED = 5
_NAMED_PAIRS = 2


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


def listing(names: Sequence[str]) -> str:
    """Names from a user's file may hold commas or be very long, so they are quoted and cut."""
    return listed([f"'{shorten(name, 60)}'" for name in names])


def with_interval(estimate: Estimate, unit: str = "%", shares: bool = True, digits: int = 2) -> str:
    """As in "54.9% (95% interval 47.5 to 62.3)". Figures that are no `shares` have so many `digits`, and no unit."""
    value, low, high = (
        percent(x) if shares else fixed(x, digits) for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value}{unit * shares} (95% interval {low} to {high})"


def separation(places: Sequence[Place]) -> str:
    """Which neighbours in a ranking the data cannot tell apart, as a sentence to append."""
    close = [f"{a.name} from {b.name}" for a, b in itertools.pairwise(places) if not a.clear_of_next]
    if len(close) == len(places) - 1 > 1:
        return " No two neighbours in this ranking can be separated."
    if len(close) > _NAMED_PAIRS:
        lead = "is clear of" if places[0].clear_of_next else "cannot be separated from"
        others = len(close) - (not places[0].clear_of_next)
        return f" The leader {lead} {places[1].name}; further down, {others} pairs of neighbours cannot be separated."
    if close:
        return f" The data cannot separate {', or '.join(close)}."
    return " Each place is clear of the next." * (len(places) > 1)


def rank_note(places: Iterable[Place]) -> str:
    """How to read a range of ranks, as a sentence to append where a table has one."""
    is_needed = any(place.low < place.high for place in places)
    return " A rank such as 1 (1-3) is first here, but could truly be as low as third." * is_needed


def precision_reached(outcome: Mapping[str, Any] | None) -> list[str]:
    """What a summary says of the precision, if one was asked for."""
    if not outcome or outcome["widest"] is None:
        return []
    return [
        f"The precision asked for, {percent(outcome['wanted'])} points either way, is "
        f"{'' if outcome['reached'] else 'NOT '}reached: the widest interval has {percent(outcome['widest'])}."
    ]
