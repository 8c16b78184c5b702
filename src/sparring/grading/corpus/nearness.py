"""Counting co-occurrences, given where two names are mentioned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.grading.corpus.layout import Positions


class Mentions(NamedTuple):
    """Where each mention of a name starts, in order, and the name's length in tokens."""

    starts: Positions
    length: int


def any_between(positions: Positions, low: Positions, high: Positions) -> NDArray[np.bool_]:
    """For each range, ends included, whether it holds one of the sorted `positions`."""
    if not positions.size:
        return np.zeros(low.size, dtype=bool)
    following = positions.take(positions.searchsorted(low), mode="clip")
    return (low <= following) & (following <= high)


def cooccurrences(first: Mentions, second: Mentions, boundaries: Positions, window: int) -> int:
    """The mentions of each name that have the other nearby: the smaller of the two numbers."""
    rare, common = sorted((_outside(first, second), _outside(second, first)), key=lambda name: name.starts.size)
    accompanied = _accompanied(rare, common, boundaries, window)
    return min(accompanied.starts.size, _accompanied(common, accompanied, boundaries, window).starts.size)


def _outside(name: Mentions, other: Mentions) -> Mentions:
    """The "York" of "New York" is no mention of York."""
    if name.length > other.length:
        return name
    inside = any_between(other.starts, name.starts - (other.length - name.length), name.starts)
    return Mentions(name.starts[~inside], name.length)


def _accompanied(name: Mentions, other: Mentions, boundaries: Positions, window: int) -> Mentions:
    """The mentions of `name` that have `other` before or after them, within the window and the document."""
    starts, ends = name.starts, name.starts + (name.length - 1)
    document = boundaries.searchsorted(starts)
    earliest = np.maximum(starts - (window + other.length - 1), boundaries[document - 1])
    latest = np.minimum(ends + window, boundaries[document])
    near = any_between(other.starts, earliest, starts - other.length) | any_between(other.starts, ends + 1, latest)
    return Mentions(starts[near], name.length)
