"""Phrases that the summaries of all protocols share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sparring.report.sections import fixed, percent
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place
from sparring.text import shorten

_NAMED = 5
_VAGUE = 0.9  # the width of an interval, as a share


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


def against_chance(change: Estimate) -> str:
    return "could be chance" if change.low <= 0 <= change.high else "is more than chance would give"


def is_vague(share: Estimate) -> bool:
    """Whether its interval is too wide to be worth reading."""
    return share.high - share.low > _VAGUE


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
