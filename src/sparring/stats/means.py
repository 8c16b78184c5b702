"""Intervals for scores on any scale, such as a judge's or a game's."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from sparring.stats.distributions import t_quantile
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.likelihood import lower_bound, unseen_share

# An unseen unit lies this many t quantiles from the mean, in steps as long as the way to the furthest unit seen.
_REACH = 0.75


def reach_of(scores: ArrayLike) -> float:
    """Stands in for the range of scores: the span of those seen and of 0, or 1 if that is nothing."""
    return float(np.ptp(np.append(np.asarray(scores, dtype=float), 0.0))) or 1.0


def grain_of(scores: ArrayLike) -> float:
    """Stands in for a step of the score: the widest gap among those seen and 0, or 1 if there is none."""
    return float(np.diff(np.sort(np.append(np.asarray(scores, dtype=float), 0.0))).max(initial=0.0)) or 1.0


def mean(
    values: ArrayLike, grain: float, low: float = -math.inf, high: float = math.inf, level: float = 0.95
) -> Estimate:
    """The mean of one score a unit, over one unit or more. The scores cannot pass `low` and `high`.

    `grain` is a step by which a score could well have differed, such as a point on a judge's scale. It keeps some
    width in the interval of scores that happen to agree. One unit gives the whole range, where there is one.
    """
    array = np.asarray(values, dtype=float)
    value, units = float(array.mean()), array.size
    quantile = t_quantile(max(2, units), level)
    # With few units a bound comes close to the unseen one, which must then lie as far out as a t interval would.
    steps = max(_REACH * t_quantile(max(2, units)), 1.1 * quantile / math.sqrt(units))

    def bound(scores: Floats, centre: float, floor: float) -> float:
        far = max(floor, centre - steps * max(grain / 2, centre - float(scores.min())))
        if units == 1:
            return min(centre, floor if math.isfinite(floor) else far)
        return min(centre, lower_bound(scores, np.ones(units), far, quantile, unseen_share(units, level)))

    return Estimate(value, bound(array, value, low), -bound(-array, -value, -high), units)


def bounded_mean(values: ArrayLike, low: float, high: float) -> Estimate:
    """`mean` for scores between `low` and `high` that have no steps, so that a tenth of the range stands in for one."""
    return mean(values, (high - low) / 10, low, high)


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


def jackknife(statistic: Callable[[Floats], float], rows: Floats, grain: float) -> Estimate:
    """A statistic of the column means, with an interval from leaving out each row in turn."""
    units, value = len(rows), statistic(rows.mean(axis=0))
    if units == 1:
        return mean([value], grain)
    without = np.array([statistic(rest) for rest in (rows.sum(axis=0) - rows) / (units - 1)])
    found = mean(value + (units - 1) * (without.mean() - without), grain)
    return Estimate(value, min(found.low, value), max(found.high, value), units)


def scaled(estimate: Estimate, factor: float) -> Estimate:
    """An estimate times a factor. A negative one swaps the ends of its interval."""
    low, high = sorted((factor * estimate.low, factor * estimate.high))
    return Estimate(factor * estimate.value, low, high, estimate.n)


def standardised(change: Estimate | None, before: Iterable[float], after: Iterable[float]) -> Estimate | None:
    """Cohen's d: a change over the pooled deviation of the items' scores. Undefined where they do not vary."""
    if change is None or change.n < 2:
        return None
    deviation = math.sqrt(sum(float(np.fromiter(side, float).var(ddof=1)) for side in (before, after)) / 2)
    if deviation < 1e-9:
        return None
    return Estimate(change.value / deviation, change.low / deviation, change.high / deviation, change.n)
