"""Intervals for a judge's scores, with the item as the sampling unit."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

from sparring.stats.intervals import Estimate, Share, share


def mean_of(values: Iterable[float], low: float, high: float, grain: float, tests: int = 1) -> Estimate | None:
    """The t interval of a mean between `low` and `high`. `tests` such intervals hold together 95% of the time.

    The spread counts one more item that is `grain` away from the rest. Otherwise a few items that happen to
    agree, as whole-numbered or clipped scores often do, would give an interval of no width.
    """
    array = np.fromiter(values, float)
    if array.size < 2:
        return Estimate(float(array[0]), low, high, 1) if array.size else None
    mean = float(array.mean())
    variance = (float(((array - mean) ** 2).sum()) + grain**2) / (array.size - 1)
    half = float(stdtrit(array.size - 1, 1 - 0.025 / tests)) * math.sqrt(variance / array.size)
    return Estimate(mean, min(mean, max(low, mean - half)), max(mean, min(high, mean + half)), array.size)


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
