"""What people would have said of all items, from their labels on a few and a judge's verdicts on many.

This is prediction-powered inference, with the judge's weight fitted to the labels (Angelopoulos and others, 2023).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sparring.stats.intervals import Estimate, Floats
from sparring.stats.means import mean

_LEAST_TO_FIT = 5  # items with a label, and items without
_FITTED = 0.97  # the weight is fitted to the same few labels, so their errors look smaller than they are


def corrected_mean(labels: ArrayLike, verdicts: ArrayLike, low: float, high: float) -> Estimate | None:
    """The mean label that all items would get, between `low` and `high`, with a 95% interval. NaN marks what is absent.

    It is the judge's mean on the unlabelled items, plus its mean error on the labelled ones. So it holds however biased
    the judge is, provided that the labelled items are a random sample. A useless judge gets no weight. The verdicts
    may be on any scale, and `n` counts the labels.
    """
    people, judge = np.asarray(labels, dtype=float), _stretched(np.asarray(verdicts, dtype=float), low, high)
    labelled = ~np.isnan(people)
    if not labelled.any():
        return None
    people, seen, rest = people[labelled], judge[labelled], judge[~labelled]
    weight = _weight(people, seen, rest)
    # An error that the labels happened to miss could be a whole pass or fail. On a scale of points it is smaller.
    grain = (high - low) * (2 if (low, high) == (0, 1) else 1 / 2)
    errors = mean(people - weight * seen, grain, low - weight * high, high - weight * low, _FITTED if weight else 0.95)
    if not weight:
        return errors
    others = mean(weight * rest, weight * grain, weight * low, weight * high)
    value = min(high, max(low, errors.value + others.value))
    below = math.hypot(errors.value - errors.low, others.value - others.low)
    above = math.hypot(errors.high - errors.value, others.high - others.value)
    return Estimate(value, max(low, value - below), min(high, value + above), errors.n)


def is_lopsided(labels: ArrayLike, verdicts: ArrayLike) -> bool:
    """Whether the verdicts on labelled items differ from the others' by more than a random sample's would."""
    judge = np.asarray(verdicts, dtype=float)
    labelled, judge = ~np.isnan(np.asarray(labels, dtype=float))[~np.isnan(judge)], judge[~np.isnan(judge)]
    if min(labelled.sum(), (~labelled).sum()) < _LEAST_TO_FIT:
        return False
    error = judge.std() * math.sqrt(1 / labelled.sum() + 1 / (~labelled).sum())
    return bool(abs(judge[labelled].mean() - judge[~labelled].mean()) > 3 * error + 1e-9)


def _stretched(verdicts: Floats, low: float, high: float) -> Floats:
    """The verdicts spread from `low` to `high`. Their mean stands in for a missing one."""
    given = verdicts[~np.isnan(verdicts)]
    if not given.size or not np.ptp(given):
        return np.full(len(verdicts), float(low))
    filled = np.where(np.isnan(verdicts), given.mean(), verdicts)
    return np.asarray(low + (filled - given.min()) / np.ptp(given) * (high - low))


def _weight(people: Floats, seen: Floats, rest: Floats) -> float:
    """The weight of the judge, from 0 to 1, that makes the interval narrowest."""
    if min(len(seen), len(rest)) < _LEAST_TO_FIT or not np.ptp(seen):
        return 0.0
    slope = float(np.cov(people, seen)[0, 1] / seen.var(ddof=1))
    return min(1.0, max(0.0, slope)) * len(rest) / (len(seen) + len(rest))
