"""Intervals for a judge's scores, with the item as the sampling unit."""

import math
from collections.abc import Iterable

import numpy as np

from sparring.stats.intervals import Estimate, Share, share
from sparring.stats.means import mean


def mean_of(values: Iterable[float], low: float, high: float, grain: float, tests: int = 1) -> Estimate | None:
    """The 95% interval of a mean between `low` and `high`, which is one of `tests` that are each compared with 0.

    The end that faces 0 leaves 0 out only if it does so with Bonferroni's correction. The other end needs no
    correction: a judge passes only when every interval rules a gain out.
    """
    array = np.fromiter(values, float)
    if not array.size:
        return None
    plain = mean(array, grain, low, high)
    if tests == 1 or plain.low < 0 < plain.high:
        return plain
    strict = mean(array, grain, low, high, 1 - 0.05 / tests)
    return Estimate(plain.value, min(plain.low, max(strict.low, 0.0)), max(plain.high, min(strict.high, 0.0)), plain.n)


def share_of(values: Iterable[float]) -> Estimate | None:
    """The mean of one share an item."""
    shares = list(values)
    return share(Share.of_units(shares, len(shares)))


def standardised(change: Estimate | None, before: Iterable[float], after: Iterable[float]) -> Estimate | None:
    """Cohen's d: a change over the pooled deviation of the items' scores. Undefined where they do not vary."""
    if change is None or change.n < 2:
        return None
    deviation = math.sqrt(sum(float(np.fromiter(side, float).var(ddof=1)) for side in (before, after)) / 2)
    if deviation < 1e-9:
        return None
    return Estimate(change.value / deviation, change.low / deviation, change.high / deviation, change.n)
