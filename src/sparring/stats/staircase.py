"""Adaptive play: which level to try next, and the level at which a player wins half.

The chance of a win is taken to fall along a logistic curve in the logarithm of the level. Its steepness is unknown, and
so is the player's rate of slips, which lose even an easy level.
"""

import functools
import itertools
import math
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


class Play(NamedTuple):
    """`won` may be the share of several tries at one task, which still count as one play."""

    level: int
    won: float


def next_level(plays: Sequence[Play], top: int) -> int:
    """Higher after a win and lower after a loss, from 1 to `top`, by steps that shrink as wins and losses alternate.

    Stored runs find their plays by this rule, so it must not change.
    """
    if not plays:
        return min(_FIRST, top)
    wins = [play.won > 0.5 for play in plays]
    turns = sum(before != after for before, after in itertools.pairwise(wins))
    factor, level = math.exp(max(_NARROWEST, _WIDEST / (1 + turns / 2))), plays[-1].level
    if wins[-1]:
        return min(top, max(level + 1, round(level * factor)))
    return max(1, min(level - 1, round(level / factor)))


def half_level(plays: Sequence[Play], top: int) -> Estimate | None:
    """The posterior median, with its 95% interval. Above `top` or below 1, only the nearer end means anything."""
    return _summarised(_likelihood(plays, top), _grid(top), len(plays)) if plays else None


def level_ratio(first: Sequence[Play], second: Sequence[Play], top: int) -> Estimate:
    """How many times as high one player's level is as another's."""
    mass = np.correlate(_likelihood(first, top), _likelihood(second, top), "full")
    reach = np.ptp(_grid(top))
    return _summarised(mass, np.linspace(-reach, reach, len(mass)), len(first) + len(second))


def _likelihood(plays: Sequence[Play], top: int) -> Floats:
    """At each point of the grid, over all slopes and rates of slips, up to a factor."""
    total = np.zeros((len(_SLOPES), len(_SLIPS), _POINTS))
    for level, won in plays:
        win, loss = _log_chances(level, top)
        total += won * win + (1 - won) * loss
    return np.asarray(np.exp(total - total.max()).sum(axis=(0, 1)))


def _summarised(mass: Floats, logarithms: Floats, plays: int) -> Estimate:
    below = (mass.cumsum() - mass / 2) / mass.sum()
    value, low, high = np.exp(np.interp([0.5, 0.025, 0.975], below, logarithms))
    return Estimate(float(value), float(low), float(high), plays)


def _grid(top: int) -> Floats:
    """The logarithms of the levels at which a player might win half."""
    return np.linspace(-math.log(_BEYOND), math.log(_BEYOND * top), _POINTS)


@functools.lru_cache(maxsize=128)
def _log_chances(level: int, top: int) -> tuple[Floats, Floats]:
    """Of a win and of a loss, by slope, rate of slips and point of the grid."""
    odds = _SLOPES * (_grid(top) - math.log(level)) - np.log(1 - 2 * _SLIPS)  # so that a win has even odds at the point
    win = np.log(1 - _SLIPS) - np.logaddexp(0, -odds)
    return win, np.log(np.maximum(-np.expm1(win), 1e-300))
