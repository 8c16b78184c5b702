"""Finds the best of several models in rounds, with intervals that hold at all of the rounds together.

A model's score is a weighted mean over strata, such as the levels of a protocol. Its gap to another is paired on the
units that both have. The intervals are Robbins' normal mixture, with the variance taken from the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.stats.distributions import normal_quantile
from sparring.stats.intervals import Estimate, Floats

Flags = NDArray[np.bool_]
Counts = NDArray[np.int64]

FIRST_UNITS, FEWEST_IN_A_STRATUM = 20, 6  # of the first round
_ERROR = 0.05
_KEPT_FOR_THE_END = 0.25  # of the error, for the one look at which all tasks have been played
_TIED_GAP = 1 / 3  # of the margin: the gap that the test of a tie sets against a whole one
_RIVALS_AT_FULL_ERROR = 6  # more must share their error, or benchmarks/choose.py finds too many wrong ties
_TUNING = 25  # the intervals are at their best near ten times so many units
_UNSEEN = 2  # units added to the variance, each as far off as can be, since a few may agree by luck
_GROWTH = 0.4  # what a round costs, as a share of all earlier ones
# The mixture allows for a look after every unit. This is Siegmund's correction for looking only after each round.
_BETWEEN_LOOKS = 0.583 * np.sqrt(np.log1p(_GROWTH))
_HOPELESS = 0.8  # the share of a gap's variance that lies in strata with no task left


class Stratum(NamedTuple):
    """Scores from 0 to 1, by model and then by sampling unit. NaN marks a unit that a model has not played."""

    weight: float
    scores: Floats


class _Mean(NamedTuple):
    """Weighted means over strata. `units` and `variances` are by stratum, and the latter add up to the whole."""

    value: Floats
    units: Floats
    variances: Floats
    error: Floats
    effective_units: Floats

    @classmethod
    def of(cls, weights: Floats, units: Floats, sums: Floats, squares: Floats) -> "_Mean":
        weights = (weights / weights.sum()).reshape(-1, *[1] * (units.ndim - 1))
        counted = np.maximum(units, 1)
        squares = np.maximum(squares - sums**2 / counted, 0)
        variances = weights**2 * squares / (counted * np.maximum(units - 1, 1))
        # Unseen units could hide most in the stratum where one unit weighs most. All strata share that allowance.
        unseen = (weights / counted) ** 2
        variances += _UNSEEN * unseen * unseen.max(axis=0) / unseen.sum(axis=0)
        error = np.where(units.min(axis=0) > 0, np.sqrt(variances.sum(axis=0)), np.inf)
        value = (weights * sums / counted).sum(axis=0)
        return cls(value, units, variances, error, 1 / (weights**2 / counted).sum(axis=0))

    def reach(self, is_last: Flags) -> Floats:
        """The half-width of a 95% interval that holds at all looks together."""
        return self.error * np.where(
            is_last, normal_quantile(1 - _KEPT_FOR_THE_END * _ERROR / 2), quantile(self.effective_units)
        )

    def growth_to_tie(self, margin: float) -> Floats:
        """How many times its units would show each gap to be within the margin. Below 1, that is shown.

        This is Wald's sequential test, of a gap of the whole margin against one of `_TIED_GAP` of it.
        """
        midway, apart = margin * (1 + _TIED_GAP) / 2, margin * (1 - _TIED_GAP)
        evidence = apart * np.maximum(midway - np.abs(self.value), 0) / self.error**2
        needed = np.log(max(1, (len(self.value) - 1) / _RIVALS_AT_FULL_ERROR) / _ERROR)
        with np.errstate(divide="ignore"):
            return np.asarray(needed / evidence)


def quantile(units: Floats | float) -> Floats:
    """What takes the place of 1.96 at a look that need not be the last."""
    time, two_sided = np.asarray(units) / _TUNING, (1 - _KEPT_FOR_THE_END) * _ERROR
    return np.asarray(np.sqrt((1 + 1 / time) * (np.log1p(time) - 2 * np.log(two_sided))) - _BETWEEN_LOOKS)


def scores_of(strata: Sequence[Stratum], finished: Flags) -> list[Estimate | None]:
    """Each model's score with its 95% interval. `finished` marks the models that have played every task."""
    moments = [
        [np.isfinite(scores).sum(axis=1), np.nansum(scores, axis=1), np.nansum(scores**2, axis=1)]
        for _, scores in strata
    ]
    mean = _Mean.of(np.array([each.weight for each in strata]), *np.array(moments).swapaxes(0, 1))
    found = zip(mean.value, mean.reach(finished), mean.units.sum(axis=0), strict=True)
    return [_estimate(value, reach, units, floor=0) for value, reach, units in found]


def _estimate(value: float, reach: float, units: float, floor: float) -> Estimate | None:
    if np.isinf(reach):
        return None
    return Estimate(float(value), float(max(floor, value - reach)), float(min(1, value + reach)), int(units))


@dataclass(frozen=True)
class Standing:
    """What the scores so far say. Its matrices hold the row's model less the column's.

    A pair is settled once the 95% interval of its gap leaves out 0, or a test shows the gap to be within the margin.
    The intervals need no correction for the number of models, since a winner must be ahead of every one of them.

    Attributes:
        active: The models that no other is clearly ahead of.
        open: The pairs of those whose gap may yet be beyond the margin.
    """

    gaps: _Mean
    reach: Floats
    margin: float
    active: Flags
    open: Flags

    @classmethod
    def of(cls, strata: Sequence[Stratum], margin: float, finished: Flags) -> "Standing":
        """`finished` is as in `scores_of`."""
        moments = []
        for _, scores in strata:
            played, values = np.isfinite(scores).astype(float), np.nan_to_num(scores)
            sums, squares = values @ played.T, values**2 @ played.T
            moments.append([played @ played.T, sums - sums.T, squares + squares.T - 2 * values @ values.T])
        gaps = _Mean.of(np.array([each.weight for each in strata]), *np.array(moments).swapaxes(0, 1))
        reach = gaps.reach(np.outer(finished, finished))
        active: Flags = np.asarray(~(gaps.value > reach).any(axis=0))
        if not active.any():  # on different units, models can beat one another in a ring
            active = ~active
        rivals = np.outer(active, active) & ~np.eye(len(active), dtype=np.bool_)
        return cls(gaps, reach, margin, active, rivals & (gaps.growth_to_tie(margin) >= 1))

    def gap(self, first: int, second: int) -> Estimate | None:
        units = self.gaps.units[:, first, second].sum()
        return _estimate(self.gaps.value[first, second], self.reach[first, second], units, floor=-1)

    def growth_to_decide(self) -> float:
        """About how many times the units so far would settle every open pair, if its gap stayed as it is."""
        with np.errstate(divide="ignore"):
            to_drop = (self.reach / self.gaps.value) ** 2
        return float(np.max(np.minimum(to_drop, self.gaps.growth_to_tie(self.margin))[self.open], initial=1))

    def next_sizes(self, sizes: Counts, most: Counts, costs: Floats, money: float = np.inf) -> Counts:
        """Each stratum's size in the next round, which buys the steps that narrow the open gaps most for their cost.

        `sizes` and the `costs` of one step are by stratum and model. No size grows if no pair is open, if `money` buys
        no step, or if the strata that have reached their `most` would leave every pair open anyway.
        """
        sizes, costs = sizes[:, self.active], costs[:, self.active]
        now, variances = sizes.min(axis=1), self.gaps.variances[:, self.open]
        if (variances[now >= most].sum(axis=0) >= _HOPELESS * variances.sum(axis=0)).all():
            return np.asarray(now)
        spreads = variances.mean(axis=1) * now
        room = np.maximum(np.minimum(most, 2 * now) - now, 0)
        stratum = np.repeat(np.arange(len(now)), room)
        step = np.concatenate([size + 1 + np.arange(count) for size, count in zip(now, room, strict=True)])
        prices = (costs[stratum] * (sizes[stratum] < step[:, None])).sum(axis=1)
        dearness = prices * step * (step - 1) / spreads[stratum]
        # No stratum more than doubles. Where that holds a good one back, the money waits rather than buy worse steps.
        held_back = (step == 2 * now[stratum]) & (step < most[stratum])
        order = np.argsort(dearness, kind="stable")[: np.sum(dearness <= dearness[held_back].min(initial=np.inf))]
        paid = np.cumsum(prices[order])
        taken = (paid - prices[order] <= _GROWTH * (costs.sum(axis=1) * now).sum()) & (paid <= money)
        return np.asarray(now + np.bincount(stratum[order[taken]], minlength=len(now)))
