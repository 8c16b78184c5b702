import numpy as np
import pytest
from scipy import stats

from sparring.stats.means import mean_of, standardised


@pytest.mark.parametrize("shift", [-0.5, -0.16, 0, 0.16, 0.5])
def test_zero_is_left_out_only_with_the_correction_and_the_far_end_needs_none(shift):
    values = stats.zscore(stats.norm.ppf(np.linspace(0.0025, 0.9975, 200))) + shift
    found, test = mean_of(values, -90, 90, 0, tests=10), stats.ttest_1samp(values, 0)
    assert (not found.low <= 0 <= found.high) == (test.pvalue < 0.005) == (abs(shift) == 0.5)
    assert max(-found.low, found.high) == pytest.approx(np.abs(test.confidence_interval()).max(), abs=0.005)


def test_equal_changes_have_some_width_and_two_of_them_prove_nothing():
    many, two = mean_of([2.0] * 30, -9, 9, 1), mean_of([2.0] * 2, -9, 9, 1)
    assert 1.9 < many.low < 2 < many.high < 2.1
    assert two.low < 0


def test_one_item_gives_the_whole_range_and_none_no_estimate():
    one = mean_of([3.0], -9, 9, 1)
    assert (one.value, one.low, one.high, one.n) == (3, -9, 9, 1)
    assert mean_of([], -9, 9, 1) is None


def test_clipped_whole_scores_are_covered():
    rng = np.random.default_rng(0)

    def changes(*shape):
        plain, dressed = (np.clip(np.round(rng.normal(mean, 0.6, (*shape, 3))), 1, 10) for mean in (10.2, 11.2))
        return dressed.mean(axis=-1) - plain.mean(axis=-1)

    truth = changes(100_000).mean()
    found = [mean_of(sample, -9, 9, 1) for sample in changes(500, 8)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.95


def test_cohens_d():
    assert standardised(mean_of([1, 1, 1], -9, 9, 1), [2, 4, 6], [3, 5, 7]).value == pytest.approx(0.5)
    assert standardised(mean_of([1, 1], -9, 9, 1), [2, 2], [3, 3]) is None
