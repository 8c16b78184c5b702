"""Whether items tell models apart. `scores` has a row for each model and a column for each item, NaN if missing."""

import numpy as np
from numpy.typing import NDArray

from sparring.stats.distributions import t_tails
from sparring.stats.intervals import Floats

Ints = NDArray[np.intp]
_TINY = 1e-12


def unit_means(values: Floats, starts: Ints) -> Floats:
    """Means along the last axis over the runs of items that begin at `starts`, or NaN where a run has none."""
    if len(starts) == values.shape[-1]:
        return values
    seen = ~np.isnan(values)
    counts = np.add.reduceat(seen, starts, axis=-1, dtype=float)
    return np.add.reduceat(np.where(seen, values, 0.0), starts, axis=-1) / np.where(counts, counts, np.nan)


def paired_p_values(scores: Floats, starts: Ints) -> Floats:
    """For each two models that share an item, the two-sided paired t test over units.

    No p is under that of a sign test in which every unit that differs favours one model, so that two or three
    equal differences, which have no spread, prove nothing.
    """
    found = [np.zeros(0)]
    for model in range(len(scores) - 1):
        gaps = unit_means(scores[model] - scores[model + 1 :], starts)
        unseen = np.isnan(gaps)
        gaps[unseen] = 0.0
        shared = gaps.shape[1] - unseen.sum(axis=1)
        total, squares, units = gaps.sum(axis=1), np.einsum("ij,ij->i", gaps, gaps), np.maximum(shared, 2)
        t = total / np.sqrt(np.maximum(squares - total**2 / units, _TINY**2) * units / (units - 1))
        least = np.minimum(1.0, 2.0 ** (1.0 - (np.abs(gaps) > _TINY).sum(axis=1)))
        found.append(np.maximum(t_tails(t, units - 1), least)[shared > 0])
    return np.concatenate(found)


def discoveries(p_values: Floats, rate: float = 0.05) -> int:
    """How many tests Benjamini and Hochberg's procedure rejects."""
    passing = np.flatnonzero(np.sort(p_values) * len(p_values) <= rate * np.arange(1, len(p_values) + 1))
    return int(passing[-1]) + 1 if passing.size else 0


def item_rest(scores: Floats) -> tuple[Floats, Floats]:
    """Over models, each item's correlation and covariance with their standing on the other items.

    Both are 0 where either side is flat. Standing is the mean score over each item's mean, so that a model
    gains nothing by missing the hard ones.
    """
    seen = ~np.isnan(scores)
    takers = np.maximum(seen.sum(axis=0), 1)
    own = np.where(seen, scores - np.nansum(scores, axis=0) / takers, 0.0)
    rest = seen * (own.sum(axis=1, keepdims=True) - own) / np.maximum(seen.sum(axis=1, keepdims=True) - 1, 1)
    rest = seen * (rest - rest.sum(axis=0) / takers)
    together, norms = (own * rest).sum(axis=0), np.sqrt((own**2).sum(axis=0) * (rest**2).sum(axis=0))
    together[norms < _TINY] = 0.0
    return np.clip(together / np.maximum(norms, _TINY), -1.0, 1.0), together / takers
