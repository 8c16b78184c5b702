"""Adaptive play: which level to try next, and the level at which a player wins half.

The chance of a win is taken to fall along a logistic curve in the logarithm of the level. Its steepness is unknown, and
so is the player's rate of slips, which lose even an easy level.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.stats.intervals import Estimate, Floats

_FIRST = 4
_WIDEST, _NARROWEST = math.log(2), math.log(1.15)  # steps
_BEYOND = 4  # estimates reach this many times past the lowest and the highest level
_SLOPES = np.geomspace(1, 12, 8)[:, None, None]
_SLIPS = np.array([0, 0.01, 0.04, 0.1])[:, None]
_POINTS = 240
_SURE = 0.99  # the chance of being ahead at which a player stops sharing a rival's level
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples fill the range from 0 to 1 evenly


class Play(NamedTuple):
    """`won` may be the share of several tries at one task, which still count as one play."""

    level: int
    won: float


def next_level(plays: Sequence[Play], top: int, rivals: Sequence[Sequence[Play]] = ()) -> int:
    """The level of a player's next play, from 1 to `top`.

    Players that cannot yet be told apart play one level, where together they win half: that parts them in the fewest
    plays. Any other goes up after a win and down after a loss, by steps that shrink as wins and losses alternate.
    """
    if not plays:
        return min(_FIRST, top)
    own, others = _likelihood(plays, top), (_likelihood(rival, top) for rival in rivals if rival)
    if close := [other for other in others if 1 - _SURE < _chance_above(own, other) < _SURE]:
        together = np.prod([each.sum(axis=0) for each in (own, *close)], axis=0)
        middle = min(_summarised(together, _grid(top), 0).value, 2 * plays[-1].level)
        # Rounding up as often as the fraction says keeps the plays centred where levels are coarse.
        return max(1, min(top, int(middle + len(plays) * _GOLDEN % 1)))
    wins = [play.won > 0.5 for play in plays]
    turns = sum(before != after for before, after in itertools.pairwise(wins))
    factor, level = math.exp(max(_NARROWEST, _WIDEST / (1 + turns / 2))), plays[-1].level
    if wins[-1]:
        return min(top, max(level + 1, round(level * factor)))
    return max(1, min(top, level - 1, round(level / factor)))


def half_level(plays: Sequence[Play], top: int) -> Estimate | None:
    """The posterior median, with its 95% interval. Above `top` or below 1, only the nearer end means anything."""
    return _summarised(_likelihood(plays, top).sum(axis=0), _grid(top), len(plays)) if plays else None


def level_ratio(first: Sequence[Play], second: Sequence[Play], top: int) -> Estimate:
    """How many times as high one player's level is as another's. On one task, their curves have one steepness."""
    by_slope = zip(_likelihood(first, top), _likelihood(second, top), strict=True)
    mass = np.sum([np.correlate(one, other, "full") for one, other in by_slope], axis=0)
    reach = np.ptp(_grid(top))
    return _summarised(mass, np.linspace(-reach, reach, len(mass)), len(first) + len(second))


def geometric_mean(estimates: Sequence[Estimate]) -> Estimate | None:
    """Of independent levels or ratios, such as those of several tasks. The interval is for those tasks alone."""
    if not estimates:
        return None
    values, lows, highs = np.log([(each.value, each.low, each.high) for each in estimates]).T
    down, up = (np.linalg.norm(ends - values) / len(values) for ends in (lows, highs))
    value, low, high = np.exp(values.mean() + np.array([0, -down, up])).round(9)
    return Estimate(float(value), float(low), float(high), sum(each.n for each in estimates))


def _chance_above(one: Floats, other: Floats) -> float:
    """That the first of two likelihoods belongs to the higher level."""
    below = other.cumsum(axis=1) - other / 2
    return float((one * below).sum() / (one.sum(axis=1) @ other.sum(axis=1)))


def _likelihood(plays: Sequence[Play], top: int) -> Floats:
    """By slope and point of the grid, over all rates of slips, up to a factor."""
    total = np.zeros((len(_SLOPES), len(_SLIPS), _POINTS))
    for (level, won), times in Counter(plays).items():
        total += times * _log_chance(level, won, top)
    return np.asarray(np.exp(total - total.max()).sum(axis=1))


def _summarised(mass: Floats, logarithms: Floats, plays: int) -> Estimate:
    below = (mass.cumsum() - mass / 2) / mass.sum()
    value, low, high = np.exp(np.interp([0.5, 0.025, 0.975], below, logarithms))
    return Estimate(float(value), float(low), float(high), plays)


@functools.cache
def _grid(top: int) -> Floats:
    """The logarithms of the levels at which a player might win half."""
    return np.linspace(-math.log(_BEYOND), math.log(_BEYOND * top), _POINTS)


@functools.lru_cache(maxsize=256)
def _log_chance(level: int, won: float, top: int) -> Floats:
    """Of a play's result, by slope, rate of slips and point of the grid."""
    odds = _SLOPES * (_grid(top) - math.log(level)) - np.log(1 - 2 * _SLIPS)  # so that a win has even odds at the point
    win = np.log(1 - _SLIPS) - np.logaddexp(0, -odds)
    return np.asarray(won * win + (1 - won) * np.log(np.maximum(-np.expm1(win), 1e-300)))
