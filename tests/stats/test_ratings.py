import itertools
import math

import choix
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import chi2
from statsmodels.discrete.discrete_model import Logit

from benchmarks.ratings_coverage import DESIGNS, Design, measure, simulate
from sparring.stats.ratings import Matches, Ratings, Unbounded, sequential_elo

POINTS = 400 / math.log(10)


def rated(rows, clusters=None, prior=True):
    return Ratings(Matches.of(*zip(*rows, strict=True), clusters), prior)


def record(wins, losses, ties=0, a="a", b="b"):
    return [(a, b, 1)] * wins + [(a, b, 0)] * losses + [(a, b, 0.5)] * ties


@pytest.mark.parametrize("seed", range(3))
def test_without_the_prior_it_agrees_with_choix(seed):
    _, matches = simulate(Design(8, 150, per_pair=6, ties=0.3), np.random.default_rng(seed))
    doubled = []  # choix knows no ties: a win counts twice, and a tie once each way
    for a, b, score in zip(matches.first, matches.second, matches.scores, strict=True):
        doubled += [(a, b)] * int(2 * score) + [(b, a)] * int(2 - 2 * score)
    theirs = choix.ilsr_pairwise(8, doubled, tol=1e-12, max_iter=1000)
    ours = Ratings(matches, prior=False).ratings
    assert [ours[name].value for name in matches.names] == pytest.approx(POINTS * (theirs - theirs.mean()), abs=1e-4)


def test_two_models_have_the_textbook_answers():
    assert rated(record(7, 2)).gap("a", "b").value == pytest.approx(400 * math.log10(7.5 / 2.5))
    gap = rated(record(600, 400), prior=False).gap("a", "b")
    assert gap.high - gap.value == pytest.approx(POINTS * 1.96 * math.sqrt(1 / 600 + 1 / 400), rel=1e-3)


def test_a_small_samples_interval_is_the_corrected_profile():
    def deviance(points):
        p = 1 / (1 + 10 ** (-points / 400))
        return 2 * (7.5 * math.log(0.75 / p) + 2.5 * math.log(0.25 / (1 - p)))

    cut = chi2.ppf(0.95, 1) * (1 + (1 / 7.5 + 1 / 2.5) / 6)
    ends = [brentq(lambda x: deviance(x) - cut, 190, far) for far in (-2000, 2000)]
    gap = rated(record(7, 2)).gap("a", "b")
    assert [gap.low, gap.high] == pytest.approx(ends, abs=0.01)


@pytest.mark.parametrize(("wins", "clear"), [(1, False), (4, False), (5, False), (6, True), (500, True)])
def test_an_unbeaten_model_is_finite_and_clear_when_a_sign_test_says_so(wins, clear):
    found = rated(record(wins, 0))
    gap = found.gap("a", "b")
    assert 0 < gap.value < gap.high < math.inf and (gap.low > 0) == clear
    assert found.places["a"].clear_of_next == clear and found.tiers == {"a": 1, "b": 1 + clear}
    assert found.groups[0].unbeaten == ["a"]
    with pytest.raises(Unbounded):
        rated(record(wins, 0), prior=False)


def test_a_strict_order_separates_the_far_and_not_the_near():
    found = rated([row for a, b in itertools.combinations("edcba", 2) for row in record(4, 0, a=a, b=b)])
    assert list(found.ratings) == list("edcba")
    assert found.gap("e", "c").low > 0 > found.gap("e", "d").low
    assert found.places["e"].high < found.places["a"].low


@pytest.mark.parametrize("seed", range(6))
def test_order_seats_and_names_change_nothing(seed):
    rng = np.random.default_rng(seed)
    _, m = simulate(Design(6, 100 + 100 * seed, per_pair=2, ties=0.2, items=3 * (seed % 2)), rng)
    rows = [(str(a), str(b), score) for a, b, score in zip(m.first, m.second, m.scores, strict=True)]
    alias, order = dict(zip(m.names, rng.permutation(list("uvwxyz")).tolist(), strict=True)), rng.permutation(len(rows))
    mirrored = [(alias[b], alias[a], 1 - score) for a, b, score in (rows[at] for at in order)]
    one, other = rated(rows, m.clusters), rated(mirrored, m.clusters[order])
    for name, place in one.places.items():
        twin = other.places[alias[name]]
        assert one.ratings[name] == other.ratings[alias[name]] and one.tiers[name] == other.tiers[alias[name]]
        assert (place.rank, place.low, place.high) == (twin.rank, twin.low, twin.high)


def test_groups_that_never_met_are_not_compared():
    found = rated([*record(9, 1), *record(2, 2, a="x", b="y"), *record(1, 1, a="y", b="z"), ("q", "q", 1)])
    assert [group.names for group in found.groups] == [["x", "y", "z"], ["a", "b"]]
    assert found.gap("a", "x") is None and found.gap("a", "q") is None and "q" not in found.ratings
    assert found.ratings["a"] == rated(record(9, 1)).ratings["a"] and found.places["b"].high == 2
    assert Ratings(Matches.of([], [], [])).ratings == {}


def test_copies_within_a_cluster_do_not_separate_models():
    rows = record(12, 8) * 50
    assert rated(rows).gap("a", "b").low > 0 > rated(rows, list(range(20)) * 50).gap("a", "b").low
    alone = rated(rows, [0] * 1000).gap("a", "b")
    assert alone.n == 1 and alone.high - alone.low == pytest.approx(8000)


def test_a_few_ties_are_not_certainty():
    assert rated(record(0, 0, 4)).gap("a", "b").high > 150 > rated(record(0, 0, 100)).gap("a", "b").high > 0


def test_sequential_elo_by_arithmetic():
    # After a win, 1516 meets 1484 and is expected to score 0.5459.
    found = sequential_elo(Matches.of(["a", "a"], ["b", "b"], [1, 0]))
    assert found == pytest.approx({"a": 1498.53, "b": 1501.47}, abs=0.005)


@pytest.mark.parametrize("name", ["2 models, 4 matches", "10 models, 4 a pair", "4 models, 6 items, 8 a pair on each"])
def test_intervals_on_differences_cover_the_truth(name):
    coverage, width = measure(DESIGNS[name], trials=130)
    assert coverage >= 0.92 and width < 1.7


@pytest.mark.parametrize("per_item", [1, 40])
def test_the_clustered_interval_equals_statsmodels_sandwich(per_item):
    rng, items, models = np.random.default_rng(0), 2400 // per_item, 30
    a = np.repeat(rng.integers(0, models, items * per_item), 4)  # copies, so that the sandwich is the wider
    b = (a + np.repeat(rng.integers(1, models, items * per_item), 4)) % models
    scores, clusters = np.repeat(rng.integers(0, 2, items * per_item), 4) * 1.0, np.arange(len(a)) // (4 * per_item)
    design = (np.eye(models)[a] - np.eye(models)[b])[:, 1:]
    theirs = Logit(scores, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": clusters})
    gap = Ratings(Matches([str(n) for n in range(models)], a, b, scores, clusters), prior=False).gap("1", "0")
    assert gap.value == pytest.approx(theirs.params[0] * 400 / np.log(10), abs=1e-3)
    # Ours is a little wider, for its t quantile and its correction for few clusters.
    assert 1 < (gap.high - gap.value) / (1.96 * theirs.bse[0] * 400 / np.log(10)) < 1.06
