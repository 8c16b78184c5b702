"""How far raters agree, with 95% intervals over items. None means undefined, as when all verdicts are the same.

A verdict is any label, and None or NaN is a missing one. Where several rows belong to one item, `clusters` names
each row's item. A kappa or alpha is one less observed over expected disagreement. That ratio is linearised, and
given a rate's interval, which keeps a width when all agree.
"""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.stats.distributions import t_quantile
from sparring.stats.intervals import Estimate, Floats, Share, share
from sparring.stats.means import mean

Verdicts = Sequence[Hashable] | NDArray[Any]
Panels = Sequence[Sequence[Hashable]] | NDArray[Any]  # a row of verdicts for each item, of any length
Ints = NDArray[np.intp]


def cohen_kappa(first: Verdicts, second: Verdicts, clusters: ArrayLike | None = None) -> Estimate | None:
    """Two raters, on the items that both rated."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        rows, _, values = _rated(np.column_stack([first, second]))
    else:
        rows, _, values = _rated(list(zip(first, second, strict=True)))
    kinds, codes = np.unique(values, return_inverse=True)
    if len(kinds) < 2:
        return None
    a, b = codes.reshape(-1, 2).T
    shares_a, shares_b = (np.bincount(side, minlength=len(kinds)) / len(side) for side in (a, b))
    expected = 1 - (shares_b[a] + shares_a[b]) / 2
    return _beyond_chance((a != b).astype(float), expected, np.ones(len(a)), _units(rows, clusters))


def fleiss_kappa(panels: Panels, clusters: ArrayLike | None = None) -> Estimate | None:
    """Any number of raters. Each item with two verdicts or more counts alike."""
    rows, row_of, values = _rated(panels)
    if not values.size or values.min() == values.max():
        return None
    weights = np.ones(len(rows))
    return _beyond_chance(*_nominal(row_of, values, weights), weights, _units(rows, clusters))


def krippendorff_alpha(
    panels: Panels, level: Literal["nominal", "interval"] = "nominal", clusters: ArrayLike | None = None
) -> Estimate | None:
    """Any number of raters, with verdicts missing anywhere. At the interval level, verdicts are numbers."""
    rows, row_of, values = _rated(panels, numeric=level == "interval")
    if not values.size or values.min() == values.max():
        return None
    sizes = np.bincount(row_of).astype(float)
    if level == "nominal":
        observed, expected = _nominal(row_of, values, sizes)
    else:
        # At this scale the expected disagreement is a half, so that the observed one is a share.
        values = (values - values.mean()) / (2 * values.std())
        means = np.bincount(row_of, values) / sizes
        observed = 2 * np.bincount(row_of, (values - means[row_of]) ** 2) / (sizes - 1)
        expected = np.bincount(row_of, values**2) / sizes + values.var()
    return _beyond_chance(observed, expected * values.size / (values.size - 1), sizes, _units(rows, clusters))


def pearson(first: ArrayLike, second: ArrayLike, clusters: ArrayLike | None = None) -> Estimate | None:
    """The correlation over the rows that have both numbers."""
    both = np.flatnonzero(~np.isnan(np.array([first, second], dtype=float).sum(axis=0)))
    return _correlation(*_paired(first, second), inflation=1.0, units=_units(both, clusters))


def spearman(first: ArrayLike, second: ArrayLike) -> Estimate | None:
    """The correlation of ranks. Equal values share their mean rank."""
    x, y = _paired(first, second)
    return _correlation(mean_ranks(x), mean_ranks(y), inflation=1.06)  # Fieller, Hartley and Pearson's variance


def spearman_difference(rows: Sequence[Sequence[float | None]], level: float = 0.95) -> Estimate | None:
    """The first column's rank correlation with the third, less the second's, over the rows that have all three.

    A column that never varies has a correlation of 0 here, so that a judge that says nothing can be beaten.
    """
    table = np.array(rows, dtype=float).reshape(-1, 3)
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < 4 or not np.ptp(table[:, 2]):
        return None
    *judges, y = ((ranks - ranks.mean()) / (ranks.std() or 1) for ranks in map(mean_ranks, table.T))
    # Each row's pull on a correlation, about the correlation itself.
    first, second = (x * y + np.mean(x * y) * (1 - (x * x + y * y) / 2) for x in judges)
    return mean(first - second, 1.0, level=level)


def _rated(panels: Panels, numeric: bool = False) -> tuple[Ints, Ints, Floats]:
    """The rows with two verdicts or more; and for each of their verdicts, which of them it is in, and its value."""
    if isinstance(panels, np.ndarray) and panels.dtype.kind in "biuf":
        row_of, values = np.repeat(np.arange(len(panels)), panels.shape[1]), panels.astype(float).ravel()
    else:
        row_of = np.repeat(np.arange(len(panels)), [len(panel) for panel in panels] or 0)
        flat: list[Any] = [verdict for panel in panels for verdict in panel]
        codes: dict[Hashable, int] = {}
        coded = (None if v is None or v != v else codes.setdefault(v, len(codes)) for v in flat)
        values = np.array(flat if numeric else list(coded), dtype=float)
    row_of, values = row_of[~np.isnan(values)], values[~np.isnan(values)]
    paired = np.bincount(row_of)[row_of] > 1
    rows, row_of = np.unique(row_of[paired], return_inverse=True)
    return rows, row_of, values[paired]


def _units(rows: Ints, clusters: ArrayLike | None) -> Ints:
    return np.unique(rows if clusters is None else np.asarray(clusters)[rows], return_inverse=True)[1]


def _nominal(row_of: Ints, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, how often two of its verdicts differ, and how often one differs from a verdict drawn from all."""
    kinds, codes = np.unique(values, return_inverse=True)
    sizes = np.bincount(row_of)
    cells, counts = np.unique(row_of * len(kinds) + codes, return_counts=True)
    agreeing = np.bincount(cells // len(kinds), counts * (counts - 1.0)) / (sizes * (sizes - 1))
    shares = np.bincount(codes, (weights / sizes)[row_of]) / weights.sum()
    return 1 - agreeing, 1 - np.bincount(row_of, shares[codes]) / sizes


def _beyond_chance(observed: Floats, expected: Floats, weights: Floats, units: Ints) -> Estimate | None:
    seen, chance = (float(np.average(part, weights=weights)) for part in (observed, expected))
    pulls = observed - 2 * seen / chance * (expected - chance)
    totals = np.bincount(units, weights).astype(float)
    value = 1 - seen / chance
    if len(totals) < 2 or seen > 1 - 1e-9:  # with no agreement at all, the linear term says nothing
        return Estimate(value, min(value, -1.0), 1.0, len(totals))
    by_unit = np.bincount(units, pulls * weights) / totals
    found = share(Share(by_unit, totals, plays=len(totals)))
    assert found is not None
    low, high = max(-1.0, 1 - found.high / chance), 1 - found.low / chance
    return Estimate(value, min(low, value), max(high, value), found.n)


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    both = ~np.isnan(x + y)
    return x[both], y[both]


def mean_ranks(values: Floats) -> Floats:
    """Ranks from 1. Equal values share the mean of theirs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(counts) - (counts - 1) / 2, dtype=float)[inverse]


def _correlation(x: Floats, y: Floats, inflation: float, units: Ints | None = None) -> Estimate | None:
    """Fisher's interval, widened where the items' pulls show more spread than normal data would."""
    rows = len(x)
    if rows < 2 or any(np.ptp(side) <= 1e-12 * np.abs(side).max() for side in (x, y)):
        return None
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    r = min(1.0, max(-1.0, float(x @ y) / rows))
    pulls = np.bincount(np.arange(rows) if units is None else units, x * y - r * (x * x + y * y) / 2)
    n = len(pulls)
    if n < 4:
        return Estimate(r, -1.0, 1.0, n)
    # A perfect correlation in a sample does not prove one.
    centre = r if abs(r) < 1 - 1e-12 else r * (1 - 1 / n)
    spread = float(np.var(pulls * n / rows)) / (1 - centre * centre) ** 2
    half = t_quantile(n) * math.sqrt(max(inflation * n / rows, spread) / (n - 3))
    low, high = (math.tanh(math.atanh(centre) + side * half) for side in (-1, 1))
    return Estimate(r, min(low, r), max(high, r), n)
