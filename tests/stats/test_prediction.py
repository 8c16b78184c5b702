import numpy as np
import pytest
from scipy import stats

from sparring.stats.agreement import spearman_difference
from sparring.stats.prediction import corrected_mean, is_lopsided


@pytest.mark.parametrize(("flips", "widest"), [(0.03, 0.28), (0.5, 0.42)])
def test_it_covers_whether_the_judge_is_good_or_useless_and_a_good_one_narrows_it(flips, widest):
    rng, found = np.random.default_rng(0), []
    for _ in range(150):
        people = rng.random(1000) < 0.6
        judge = people | (rng.random(1000) < flips)  # it only ever errs by passing
        found.append(corrected_mean(np.where(np.arange(1000) < 30, people, np.nan), 1 + 9 * judge, 0, 1))
    assert np.mean([each.low <= 0.6 <= each.high for each in found]) >= 0.93
    assert np.mean([each.value for each in found]) == pytest.approx(0.6, abs=0.02)
    assert np.mean([each.high - each.low for each in found]) < widest


@pytest.mark.parametrize("labels", [30, 70, 97])
def test_only_the_absent_labels_are_in_doubt(labels):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        people = rng.random(100) < 0.6
        judge = people ^ (rng.random(100) < 0.1)
        found = corrected_mean(np.where(np.arange(100) < labels, people, np.nan), judge, 0, 1)
        passed = people[:labels].sum()
        assert passed / 100 <= found.low <= found.value <= found.high <= (passed + 100 - labels) / 100
        covered.append(found.low <= people.mean() <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_judge_that_never_varies_leaves_the_labels_mean():
    assert corrected_mean([1, 0, 1, 1, *[np.nan] * 20], [7] * 24, 0, 1).value == 0.75
    assert corrected_mean([np.nan] * 3, [1, 2, 3], 0, 1) is None


def test_labels_on_the_lowest_scores_alone_are_noticed():
    assert is_lopsided([*[0] * 10, *[np.nan] * 90], range(100))
    assert not is_lopsided([0, *[np.nan] * 9] * 10, range(100))


def test_a_difference_of_rank_correlations_is_paired_and_seldom_claimed_by_chance():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(200):
        people = rng.integers(1, 6, 40)
        first, second = (np.round(people + rng.normal(0, 1.5, 40)) for _ in range(2))
        found = spearman_difference(np.column_stack([first, second, people]))
        claims += not found.low <= 0 <= found.high
    assert found.value == pytest.approx(stats.spearmanr(first, people)[0] - stats.spearmanr(second, people)[0])
    assert claims <= 14
    assert spearman_difference(np.column_stack([people, np.ones(40), people])).low > 0.5
