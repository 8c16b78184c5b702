import numpy as np
import pytest
from scipy import stats

from sparring.stats import means


def test_a_mean_has_the_t_interval():
    values = [3.0, -1.0, 8.0, 2.5, 0.0]
    found = means.mean(values, reach=9)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_one_unit_spans_the_reach():
    found = means.mean([4.0], reach=10)
    assert (found.low, found.value, found.high, found.n) == (-6, 4, 14, 1)


@pytest.mark.parametrize(("value", "size"), [(0.0, 8), (2.0, 2)])
def test_equal_values_leave_room_for_units_that_did_not_turn_up(value, size):
    unseen = stats.binomtest(0, 12).proportion_ci().high
    found = means.mean([value] * 12, reach=8)
    assert (found.low, found.high) == pytest.approx((value - unseen * size, value + unseen * size))


def test_the_jackknife_of_a_linear_statistic_is_the_paired_t_interval():
    rows = np.random.default_rng(0).normal(size=(9, 2))
    found = means.jackknife(lambda mean: float(mean[0] - mean[1]), rows, reach=1)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_rel(*rows.T).confidence_interval()))
