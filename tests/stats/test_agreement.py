import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import binary_distance, interval_distance
from scipy import stats
from statsmodels.stats import inter_rater

from sparring.stats.agreement import cohen_kappa, fleiss_kappa, krippendorff_alpha, pearson, spearman


def panel(rng, items=40, raters=4, kinds=3, care=0.6):
    """Each rater copies the truth with chance `care`, so every true coefficient is its square."""
    truth = rng.integers(kinds, size=(items, 1))
    return np.where(rng.random((items, raters)) < care, truth, rng.integers(kinds, size=(items, raters))).astype(float)


@pytest.mark.parametrize("seed", range(5))
def test_values_equal_other_libraries(seed):
    rng = np.random.default_rng(seed)
    verdicts = panel(rng, kinds=2 + seed)
    a, b = verdicts[:, :2].T
    assert fleiss_kappa(verdicts).value == pytest.approx(
        inter_rater.fleiss_kappa(inter_rater.aggregate_raters(verdicts)[0])
    )
    table = inter_rater.to_table(verdicts[:, :2])[0]
    assert cohen_kappa(a, b).value == pytest.approx(inter_rater.cohens_kappa(table).kappa)
    assert pearson(a, b).value == pytest.approx(stats.pearsonr(a, b)[0])
    assert spearman(a, b).value == pytest.approx(stats.spearmanr(a, b)[0])
    verdicts[rng.random(verdicts.shape) < 0.35] = np.nan
    triples = [(rater, item, value) for (item, rater), value in np.ndenumerate(verdicts) if value == value]
    for level, distance in (("nominal", binary_distance), ("interval", interval_distance)):
        assert krippendorff_alpha(verdicts, level).value == pytest.approx(AnnotationTask(triples, distance).alpha())


def test_a_large_samples_interval_equals_the_textbooks():
    verdicts = panel(np.random.default_rng(0), items=3000, raters=2)
    theirs, ours = inter_rater.cohens_kappa(inter_rater.to_table(verdicts)[0]), cohen_kappa(*verdicts.T)
    assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.001)


def test_labels_may_be_anything_and_rows_ragged():
    words = [["x", "x", None], ["x", "y"], ["y", "y", "y"], ["x"], []]
    numbers = np.array([[0, 0, np.nan], [0, 1, np.nan], [1, 1, 1]])
    assert fleiss_kappa(words) == fleiss_kappa(numbers)
    assert krippendorff_alpha(words) == krippendorff_alpha(numbers)
    assert cohen_kappa([True, True, False, False, None], [True, False, False, False, True]).value == 0.5


def test_what_is_undefined_is_none():
    for panels in ([], [["a"], ["b"]], [["a", "a"], ["a", "a"]]):
        assert fleiss_kappa(panels) is None and krippendorff_alpha(panels) is None
    assert cohen_kappa([], []) is None and cohen_kappa(["a", "a"], ["a", "a"]) is None
    assert pearson([], []) is None and spearman([1, 2, 3], [5, 5, 5]) is None and pearson([1, 2], [1, None]) is None


def test_perfect_agreement_on_few_items_is_not_certain():
    same = [0, 1] * 5
    for found in (cohen_kappa(same, same), fleiss_kappa(list(zip(same, same, strict=True))), pearson(same, same)):
        assert found.value == pytest.approx(1) and 0 < found.low < 0.7


def test_copies_of_an_item_do_not_narrow_the_interval():
    verdicts = panel(np.random.default_rng(1))
    once, thrice = fleiss_kappa(verdicts), fleiss_kappa(np.tile(verdicts, (3, 1)), np.tile(np.arange(40), 3))
    assert (thrice.low, thrice.high, thrice.n) == pytest.approx((once.low, once.high, 40))


@pytest.mark.parametrize(("items", "care"), [(15, 0.95), (40, 0.6), (40, 0.0)])
def test_intervals_cover_the_truth(items, care):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(120):
        v = panel(rng, items, kinds=4, care=care)
        found = [fleiss_kappa(v), krippendorff_alpha(v), krippendorff_alpha(v, "interval")]
        found += [measure(v[:, 0], v[:, 1]) for measure in (cohen_kappa, pearson, spearman)]
        covered.append([each.low <= care**2 <= each.high for each in found])
    assert np.mean(covered, axis=0).min() >= 0.88, np.mean(covered, axis=0)


def test_copies_within_a_cluster_do_not_narrow_a_correlation_to_that_of_more_items():
    first, noise = np.random.default_rng(0).normal(size=(2, 30))
    copies = np.repeat(first, 9), np.repeat(first + noise, 9)
    once, clustered, naive = pearson(first, first + noise), pearson(*copies, np.repeat(range(30), 9)), pearson(*copies)
    assert (clustered.value, clustered.n) == (pytest.approx(once.value), 30)
    assert clustered.high - clustered.low > 2 * (naive.high - naive.low)
