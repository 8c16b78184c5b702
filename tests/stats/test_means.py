import numpy as np
import pytest
from scipy import stats

from sparring.stats import means


@pytest.mark.parametrize("units", [2, 3, 5, 10, 30])
@pytest.mark.parametrize("level", [0.95, 0.99])
def test_a_mean_of_normal_scores_is_covered_at_about_the_width_of_a_t_interval(units, level):
    samples = np.random.default_rng(0).normal(size=(600, units))
    low, high = np.array([(e.low, e.high) for e in (means.mean(each, 0.1, level=level) for each in samples)]).T
    t = stats.ttest_1samp(samples, 0, axis=1).confidence_interval(level)
    assert np.mean((low <= 0) & (high >= 0)) >= level - 0.025
    assert np.mean(high - low) <= 1.25 * np.mean(t.high - t.low)


def test_one_unit_spans_the_range_or_several_steps():
    bounded, free = means.mean([4.0], 1, low=1, high=10), means.mean([4.0], 1)
    assert (bounded.low, bounded.value, bounded.high, bounded.n) == (1, 4, 10, 1)
    assert free.low < 0 and free.high > 8


def test_equal_values_leave_room_for_units_that_did_not_turn_up():
    few, many = (means.mean([2.0] * units, grain=1) for units in (12, 120))
    assert 1.7 < few.low < 1.85 < many.low < 2 < many.high < 2.15 < few.high < 2.3


def test_the_grain_is_the_widest_gap_among_the_scores_and_zero():
    assert [means.grain_of(scores) for scores in ([0, 1, 1], [5, 6, 8], [-1, 2, 9], [0, 0])] == [1, 5, 7, 1]


def test_the_jackknife_of_a_linear_statistic_is_the_interval_of_the_differences():
    rows = np.random.default_rng(0).normal(size=(9, 2))
    found = means.jackknife(lambda mean: float(mean[0] - mean[1]), rows, grain=1)
    paired = means.mean(rows[:, 0] - rows[:, 1], grain=1)
    assert (found.low, found.high) == pytest.approx((paired.low, paired.high))
