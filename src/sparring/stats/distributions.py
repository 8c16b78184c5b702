"""The normal and Student's t distributions. scipy has both, but would add 143 MB to the install."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

normal_quantile = NormalDist().inv_cdf

_STEP = 1 / 8
_NODES = np.arange(-36, 36, _STEP)
_STRETCHES = 1 + np.exp(2 * _NODES)
_WEIGHTS = _STEP / np.cosh(_NODES) / np.pi
_AS_NORMAL = 1e20  # degrees of freedom


def t_tails(t: ArrayLike, freedom: ArrayLike) -> NDArray[np.float64]:
    """The chance that Student's t lies further from 0 than `t`, on either side.

    It is the mean of (1 + t² / (freedom sin² θ)) ^ (-freedom / 2) over θ from 0 to π/2. Summed at even steps of
    log cot θ, that is right to 13 digits.
    """
    degrees = np.minimum(freedom, _AS_NORMAL)[..., None]
    logs = np.log1p(np.square(t)[..., None] / degrees * _STRETCHES)
    return np.asarray(np.exp(-degrees / 2 * logs) @ _WEIGHTS)


@lru_cache(maxsize=4096)
def t_quantile(units: float, level: float = 0.95) -> float:
    """The half-width, in standard errors, of a t interval on so many units. NaN for a single unit."""
    if not units > 1:
        return math.nan
    low, high = -30.0, 200.0  # bounds on its logarithm
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(math.exp(middle), units - 1) > 1 - level else (low, middle)
    return math.exp(high)
