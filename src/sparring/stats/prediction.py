"""What people would have said of all items, from their labels on a few and a judge's verdicts on many.

This is prediction-powered inference, with the judge's weight fitted to the labels (Angelopoulos and others, 2023).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sparring.stats.intervals import Estimate, Floats
from sparring.stats.means import mean

_FEWEST_ITEMS = 5  # to fit a weight on, or to compare with others
_FITTED = 0.97  # the weight is fitted to the same few labels, so their errors look smaller than they are


def corrected_mean(labels: ArrayLike, verdicts: ArrayLike, low: float, high: float) -> Estimate | None:
    """The mean label that all items would get, between `low` and `high`, with a 95% interval. NaN marks what is absent.

    It is the judge's mean on all items, plus its mean error on the labelled ones. So it holds however biased the judge
    is, provided that the labelled items are a random sample. A useless judge gets no weight. Only the labels that are
    absent are in doubt. The verdicts may be on any scale, and `n` counts the labels.
    """
    people, judge = np.asarray(labels, dtype=float), _stretched(np.asarray(verdicts, dtype=float), low, high)
    labelled = ~np.isnan(people)
    if not labelled.any():
        return None
    weight = _weight(people[labelled], judge[labelled])
    # An error that the labels happened to miss could be a whole pass or fail. On a scale of points it is smaller.
    grain = (high - low) * (2 if (low, high) == (0, 1) else 1 / 2)
    error_range = low - weight * high, high - weight * low
    error = mean((people - weight * judge)[labelled], grain, *error_range, _FITTED if weight else 0.95)
    value = weight * judge.mean() + error.value
    # The corrections for a finite population, and for a mean that moves by whole labels.
    finite, half_label = math.sqrt(1 - labelled.mean()), (high - low) / len(people) / 2
    below, above = (finite * reach + half_label for reach in (error.value - error.low, error.high - error.value))
    least, most = (np.where(labelled, people, end).mean() for end in (low, high))
    value, lower, upper = np.clip([value, value - below, value + above], least, most).tolist()
    return Estimate(value, lower, upper, error.n)


def is_lopsided(labels: ArrayLike, verdicts: ArrayLike) -> bool:
    """Whether the verdicts on labelled items differ from the others' by more than a random sample's would."""
    judge = np.asarray(verdicts, dtype=float)
    labelled, judge = ~np.isnan(np.asarray(labels, dtype=float))[~np.isnan(judge)], judge[~np.isnan(judge)]
    if min(labelled.sum(), (~labelled).sum()) < _FEWEST_ITEMS:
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


def _weight(people: Floats, judge: Floats) -> float:
    """The weight of the judge, from 0 to 1, that makes the interval narrowest."""
    if len(judge) < _FEWEST_ITEMS or not np.ptp(judge):
        return 0.0
    return min(1.0, max(0.0, float(np.cov(people, judge)[0, 1] / judge.var(ddof=1))))
