"""Intervals for scores that have no known range, such as a game's."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sparring.stats.intervals import Estimate, Floats, bounded_mean


def reach_of(scores: ArrayLike) -> float:
    """Stands in for the range of scores: the span of those seen and of 0, or 1 if that is nothing."""
    return float(np.ptp(np.append(np.asarray(scores, dtype=float), 0.0))) or 1.0


def mean(values: ArrayLike, reach: float) -> Estimate:
    """The t interval of a mean over one unit or more. With one, it runs `reach` to either side.

    Equal values do not prove that there is no spread. Their interval allows for the share of units that could
    differ without one turning up, each by the value itself, or by `reach` where that is 0.
    """
    array = np.asarray(values, dtype=float)
    value = float(array.mean())
    if array.size == 1:
        return Estimate(value, value - reach, value + reach, 1)
    if np.ptp(array) > 1e-12 * reach:
        found = bounded_mean(array, -math.inf, math.inf)
        assert found is not None
        return found
    half = (1 - 0.025 ** (1 / array.size)) * (abs(value) if abs(value) > 1e-12 * reach else reach)
    return Estimate(value, value - half, value + half, array.size)


def jackknife(statistic: Callable[[Floats], float], rows: Floats, reach: float) -> Estimate:
    """A statistic of the column means, with a t interval from leaving out each row in turn."""
    units, value = len(rows), statistic(rows.mean(axis=0))
    if units == 1:
        return mean([value], reach)
    without = np.array([statistic(rest) for rest in (rows.sum(axis=0) - rows) / (units - 1)])
    found = mean(value + (units - 1) * (without.mean() - without), reach)
    return Estimate(value, min(found.low, value), max(found.high, value), units)


def scaled(estimate: Estimate, factor: float) -> Estimate:
    """An estimate times a factor that is not negative."""
    return Estimate(factor * estimate.value, factor * estimate.low, factor * estimate.high, estimate.n)
