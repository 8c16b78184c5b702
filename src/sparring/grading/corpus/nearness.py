"""Counting co-occurrences, given where two names are mentioned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.grading.corpus.layout import Positions


class Mentions(NamedTuple):
    """Where each mention of a name starts, in order."""

    name: list[str]
    starts: Positions


def any_between(positions: Positions, low: Positions, high: Positions) -> NDArray[np.bool_]:
    """For each range, ends included, whether it holds one of the sorted `positions`."""
    if not positions.size:
        return np.zeros(low.size, dtype=bool)
    following = positions.take(positions.searchsorted(low), mode="clip")
    return (low <= following) & (following <= high)


def cooccurrences(first: Mentions, second: Mentions, boundaries: Positions, window: int) -> int:
    """The mentions of each name that have the other nearby: the smaller of the two numbers."""
    rare, common = sorted((_outside(first, second), _outside(second, first)), key=lambda found: found.starts.size)
    starts, ends, place = rare.starts, rare.starts + (len(rare.name) - 1), common.starts.searchsorted
    document = boundaries.searchsorted(starts)
    # Each rare mention has the common ones from `low` up to `high` nearby, so the work follows the rarer name.
    low = place(np.maximum(starts - (window + len(common.name) - 1), boundaries[document - 1]))
    high = place(np.minimum(ends + window, boundaries[document]), side="right")
    if set(rare.name).isdisjoint(common.name):
        return min(int(np.count_nonzero(low < high)), _covered(low, high))
    # Mentions that overlap it split that range in two.
    before, after = place(starts - len(common.name), side="right"), place(ends, side="right")
    lows, highs = np.concatenate([low, after]), np.concatenate([before, high])
    order = lows.argsort(kind="stable")
    return min(int(np.count_nonzero((low < before) | (after < high))), _covered(lows[order], highs[order]))


def _outside(mentions: Mentions, others: Mentions) -> Mentions:
    """The "York" of "New York" is no mention of York."""
    if not set(mentions.name) <= set(others.name):
        return mentions
    spare = len(others.name) - len(mentions.name)
    inside = any_between(others.starts, mentions.starts - spare, mentions.starts)
    return Mentions(mentions.name, mentions.starts[~inside])


def _covered(lows: Positions, highs: Positions) -> int:
    """The size of a union of half-open ranges, which come in order of their starts."""
    reached = np.maximum.accumulate(np.concatenate([[0], highs]))[:-1]
    return int(np.maximum(highs - np.maximum(lows, reached), 0).sum())
