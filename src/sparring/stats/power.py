"""How wide an interval will be, before there are data."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sparring.stats.distributions import normal_quantile, t_quantile
from sparring.stats.intervals import Estimate, Floats

# A true difference of this many half-widths is found four times in five.
DETECTABLE = 1 + normal_quantile(0.8) / normal_quantile(0.975)


class Spread(NamedTuple):
    """The variance of a score between sampling units, and between repeats of one unit."""

    between: float
    within: float

    def of_mean(self, repeats: float) -> float:
        """The variance of a unit's mean."""
        return self.between + self.within / repeats


class Sampling(NamedTuple):
    """How a score will be measured."""

    spread: Spread
    units: float
    repeats: float = 1

    @property
    def half_width(self) -> float:
        """Of the 95% interval to expect. With fewer than two units, it is the whole range."""
        if self.units < 2:
            return 1.0
        error = math.sqrt(self.spread.of_mean(self.repeats) / self.units)
        return min(1.0, t_quantile(self.units) * error)


def measured_spread(groups: Iterable[Floats], assumed: Sampling) -> Spread | None:
    """The spread within groups of units by repeats, by analysis of variance. NaN marks a missing repeat.

    A single column is taken as each unit's mean over `assumed.repeats`. Without repeats the two variances
    cannot be told apart, and keep their assumed ratio. None if no group has two units.
    """
    across = along = inverse = 0.0
    across_freedom = along_freedom = units = 0
    for group in groups:
        rows = group[~np.isnan(group).all(axis=1)]
        if len(rows) < 2:
            continue
        counts, means = (~np.isnan(rows)).sum(axis=1), np.nanmean(rows, axis=1)
        across += float(((means - means.mean()) ** 2).sum())
        along += float(np.nansum((rows - means[:, None]) ** 2))
        inverse += float((1 / counts).sum())
        across_freedom += len(rows) - 1
        along_freedom += int(counts.sum()) - len(rows)
        units += len(rows)
    if not units:
        return None
    total = across / across_freedom
    if not along_freedom:
        factor = total / assumed.spread.of_mean(assumed.repeats)
        return Spread(factor * assumed.spread.between, factor * assumed.spread.within)
    within = along / along_freedom
    return Spread(max(0.0, total - within * inverse / units), within)


def next_look(units: int, half_width: float, wanted: float) -> int:
    """The units at which to look again: half way to the number that the present spread asks for.

    A width is noisy, so going all the way would often buy more than is needed.
    """
    needed = units * (half_width / wanted) ** 2
    return units + max(2, min(units, math.ceil((needed - units) / 2)))


def units_to_decide(estimate: Estimate, limit: float) -> int | None:
    """About how many more units would take the interval clear of `limit`, if they were like those seen.

    None where the value lies on the limit, so that no number would.
    """
    if (distance := abs(estimate.value - limit)) < 1e-9:
        return None
    reach = max(estimate.high - estimate.value, estimate.value - estimate.low)
    return max(1, math.ceil(estimate.n * (reach / distance) ** 2) - estimate.n)
