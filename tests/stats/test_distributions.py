"""Student's t, against scipy's."""

import math

import numpy as np
import pytest
from scipy import stats

from sparring.stats.distributions import t_quantile, t_tails

FREEDOMS = [0.5, 1, 1.3, 2, 3, 7.5, 30, 1000, 1e6, math.inf]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_tails(freedom):
    t = np.array([0, 1e-3, 0.1, 1, -1.96, 3, -8, 30, 1e12])
    assert t_tails(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-11, abs=1e-300)


def test_each_t_may_have_its_own_freedom():
    # With one degree of freedom it is Cauchy's distribution, and with two the tails hold 1 - t / sqrt(2 + t²).
    assert t_tails([1, 2], [1, 2]) == pytest.approx([0.5, 1 - 2 / math.sqrt(6)], rel=1e-13)


@pytest.mark.parametrize("freedom", FREEDOMS)
@pytest.mark.parametrize("level", [0.1, 0.8, 0.95, 1 - 1e-9])
def test_quantiles(freedom, level):
    assert t_quantile(freedom + 1, level) == pytest.approx(stats.t.isf((1 - level) / 2, freedom), rel=1e-9)


def test_one_unit_has_no_quantile():
    assert math.isnan(t_quantile(1))
