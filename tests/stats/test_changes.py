import numpy as np
import pytest
from scipy import stats

from sparring.stats.changes import mean_of, standardised


def test_without_a_grain_it_is_the_t_interval_at_the_corrected_level():
    values = [0.5, 2.0, 1.0, 3.5, -1.0]
    found = mean_of(values, -90, 90, 0, tests=5)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval(0.99)))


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
