"""A ranking as a sentence and as curves, readable however many models there are."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sparring.report.sections import Curves, fixed, percent
from sparring.report.sentences import separation
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place

_TIES_NAMED, _CURVES_TOGETHER = 2, 4


def leader(
    title: str, places: Sequence[Place], best: Estimate, labels: Mapping[str, str], shares: bool = True, digits: int = 0
) -> str:
    """`best` is the score of the first place."""
    leaders = [labels[place.name] for place in places if place.rank == 1]
    value, low, high = (percent(x) if shares else fixed(x, digits) for x in (best.value, best.low, best.high))
    who = " and ".join(leaders) if len(leaders) <= _TIES_NAMED else f"{leaders[0]} and {len(leaders) - 1} others"
    who += ", tied," * (len(leaders) > 1)
    return f"{title}: {who} with {value}{'%' * shares} (95% interval {low} to {high}).{separation(places)}"


def in_groups(curves: Curves) -> Iterator[Curves]:
    """Series that are in order of rank, a few to a figure, since a dozen lines cannot be told apart."""
    series = curves.estimates
    if len(series) <= _CURVES_TOGETHER:
        yield curves
        return
    span = curves.levels
    size = math.ceil(len(series) / math.ceil(len(series) / _CURVES_TOGETHER))
    for start in range(0, len(series), size):
        group = series[start : start + size]
        yield replace(
            curves, title=f"{curves.title}, places {start + 1} to {start + len(group)}", estimates=group, span=span
        )
