"""The one interval for a mean over sampling units: empirical likelihood (Owen, 1988), with room for an unseen unit.

The lower bound is the lowest mean that any plausible reweighting of the units gives. Weights are never negative, so
raising a unit's score cannot lower the bound, as it can a t interval's. With many units the two intervals agree.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_TRACE = 1e-6  # the least count of the unseen unit: enough for weight to move there
_PRECISION = 1e-11


def unseen_share(units: int, level: float) -> float:
    """The share of all units that could differ from those seen without one turning up: about 3 / units at 95%."""
    return float(1 - (1 - level) ** (1 / units))


def lower_bound(
    values: Floats, weights: Floats, far: float, quantile: float, unseen: float, far_count: float = 0.0
) -> float:
    """The lowest weighted mean that the units allow. For the highest, negate `values`, `far` and the result.

    Args:
        values: Each unit's score.
        weights: Each unit's weight in the mean, above 0.
        far: The score of a unit that was not seen. Without it, units that agree would give an interval of no width.
        quantile: A reweighting is plausible while twice its loss of log likelihood is under the square of this.
        unseen: The bound allows at least for this share of the units to lie at `far`.
        far_count: How many units to count as if they had been seen at `far`.
    """
    weights = weights / weights.mean()
    bound = mean = float(values @ weights) / len(values)
    scores, sizes = np.append(values, far), np.append(weights, 1.0)
    counts = np.append(np.ones(len(values)), max(far_count, _TRACE))
    loss, counts = quantile**2 / 2 / float(counts.sum()), counts / counts.sum()
    # A weighted mean is a ratio, so it is minimised in rounds (Dinkelbach's method). Equal weights need only one.
    for _ in range(20 if np.ptp(sizes) > _PRECISION else 1):
        tilted = _least_favourable((scores - bound) * sizes, counts, loss) * sizes
        before, bound = bound, float(tilted @ scores / tilted.sum())
        if abs(bound - before) < _PRECISION:
            break
    return max(float(scores.min()), min(bound, mean - unseen * (mean - far)))


def _least_favourable(scores: Floats, shares: Floats, loss: float) -> Floats:
    """The weights that give the lowest mean score, among those whose divergence from `shares` is `loss`.

    They are proportional to `shares / (height + offset)`, where a height is a score's distance above the lowest.
    Newton's method finds the offset's logarithm, and falls back on bisection.
    """
    heights = scores - scores.min()
    if not (top := float(heights.max())):
        return shares
    heights /= top
    low, high, log_offset = -200.0, 20.0, 0.0
    for _ in range(100):
        ratios = heights * math.exp(-log_offset)
        tilt = 1 / (1 + ratios)
        total = float(shares @ tilt)
        divergence = max(float(shares @ np.log1p(ratios)) + math.log(total), 1e-300)
        excess = math.log(divergence / loss)
        low, high = (log_offset, high) if excess > 0 else (low, log_offset)
        if abs(excess) < _PRECISION or high - low < _PRECISION:
            break
        slope = (total - float(shares @ tilt**2) / total) / divergence
        newton = log_offset - max(-10.0, min(10.0, excess / min(slope, -1e-300)))
        log_offset = newton if low < newton < high else (low + high) / 2
    return np.asarray(shares * tilt)
