"""Intervals for rates and their differences, where the sampling unit is a cluster of plays, such as an environment."""

import math
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from sparring.stats.distributions import t_quantile
from sparring.stats.likelihood import Floats as Floats
from sparring.stats.likelihood import lower_bound, unseen_share

# An unseen unit lies this many t quantiles from the mean, over the root of a unit's plays, and never out of range.
# Both figures were chosen for their coverage and width in benchmarks/coverage.py.
_RATE_REACH, _DIFFERENCE_REACH = 1.1, 0.65
# Room for a unit that fails or passes every play costs a rate little width once it has this many units.
_UNITS_FOR_WHOLE_RANGE = 24


class Estimate(msgspec.Struct, frozen=True):
    """A value with its interval, and the number of sampling units behind it."""

    value: float
    low: float
    high: float
    n: int


@dataclass(frozen=True)
class Share:
    """A share measured on each unit. A unit that was not measured has weight 0."""

    values: Floats
    weights: Floats
    plays: int

    @classmethod
    def of_units(cls, values: ArrayLike, plays: int) -> "Share":
        """Every unit counts alike. NaN marks one that was not measured."""
        array = np.asarray(values, dtype=float)
        return cls(np.nan_to_num(array), 1.0 - np.isnan(array), plays)

    @classmethod
    def pooled(cls, hits: ArrayLike, trials: ArrayLike) -> "Share":
        """All hits over all trials, as for a conditional rate."""
        weights = np.asarray(trials, dtype=float)
        return cls(np.asarray(hits, dtype=float) / np.maximum(weights, 1), weights, int(weights.sum()))

    @cached_property
    def units(self) -> int:
        return int(np.count_nonzero(self.weights))

    @cached_property
    def mean(self) -> float:
        return float((self.values * self.weights).sum() / self.weights.sum())

    @cached_property
    def pulls(self) -> Floats:
        """How far each unit moves the mean, to first order."""
        return (self.values - self.mean) * self.weights / float(self.weights.sum())


def share(sample: Share, level: float = 0.95) -> Estimate | None:
    """The mean share. With one unit the interval is the whole range, and with none there is no estimate."""
    if not (units := sample.units):
        return None
    bounds = _bounds(sample, units, 0.0, _RATE_REACH, level, least_distance=units / _UNITS_FOR_WHOLE_RANGE)
    return Estimate(sample.mean, *bounds, units)


def difference(first: Share, second: Share, level: float = 0.95) -> Estimate | None:
    """`first` less `second`, both over one list of units. The interval is built on the units' differences.

    Where under half of the units were measured in both, the two count as independent.
    """
    either, both = first.weights + second.weights > 0, first.weights * second.weights > 0
    units, fewest = int(either.sum()), min(first.units, second.units)
    if fewest > 1 and 2 * both.sum() < units:
        a, b = share(first, level), share(second, level)
        return a and b and msgspec.structs.replace(contrast(a, b), n=units)
    if not fewest:
        return None
    value = first.mean - second.mean
    if np.array_equal(first.weights, second.weights):
        gaps, weights = first.values - second.values, first.weights
    else:
        gaps, weights = value + units * (first.pulls - second.pulls), either.astype(float)
    plays = round(units * min(first.plays / first.units, second.plays / second.units))
    low, high = _bounds(Share(gaps, weights, plays), fewest, -1.0, _DIFFERENCE_REACH, level)
    return Estimate(value, min(low, value), max(high, value), units)


def contrast(first: Estimate, second: Estimate) -> Estimate:
    """`first` less `second`, for estimates from different units. It joins their intervals by Newcombe's method."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above, first.n + second.n)


def paired_change(before: Floats, after: Floats, level: float = 0.95) -> Estimate | None:
    """The mean change of scores between 0 and 1.

    Axis 0 holds the units, and the others their items. An item with NaN on either side is left out.
    """
    change = (after - before).reshape(len(before), int(np.prod(before.shape[1:])))
    items = (~np.isnan(change)).sum(axis=1)
    gaps = Share.of_units(np.nansum(change, axis=1) / np.where(items, items, np.nan), int(items.sum()))
    if not gaps.units:
        return None
    return Estimate(gaps.mean, *_bounds(gaps, gaps.units, -1.0, _DIFFERENCE_REACH, level), gaps.units)


def _bounds(
    sample: Share, units: int, floor: float, reach: float, level: float, least_distance: float = 0.0
) -> tuple[float, float]:
    """The interval of a mean that lies between `floor` and 1, trusted as far as `units` units allow."""
    if units < 2:
        return floor, 1.0
    measured, mean, plays = sample.weights > 0, sample.mean, max(1.0, sample.plays / sample.units)
    values, weights = sample.values[measured], sample.weights[measured]
    distance = max(least_distance, reach * t_quantile(units) / math.sqrt(plays))
    # Single passes and failures are coarse, so they get half a unit at each end, as Jeffreys' interval gives them.
    # That does the work of the t quantile.
    quantile = t_quantile(math.inf if plays == 1 else units, level)
    terms = quantile, unseen_share(units, level), 0.5 / plays**2
    low = lower_bound(values, weights, max(floor, mean - distance), *terms)
    high = -lower_bound(-values, weights, -min(1.0, mean + distance), *terms)
    return min(mean, max(floor, low)), max(mean, min(1.0, high))
