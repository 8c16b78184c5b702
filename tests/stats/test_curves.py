import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sparring.stats.curves import Curve, direction, positive_area
from sparring.stats.means import reach_of


def curve(scores, places=None, starts=1):
    scores = np.array(scores, dtype=float)
    places = np.arange(scores.shape[1] - starts + 1.0) if places is None else np.array(places, dtype=float)
    return Curve(places, scores[:, :starts], scores[:, starts:], reach_of(scores))


@pytest.mark.parametrize(
    ("places", "gains", "area"),
    [
        ([0, 3, 6], [0, 2, 2], 3 + 6),
        ([0, 3, 6], [0, 2, -4], 3 + 1),  # crosses at 4; clipping the points would give 6
        ([0, 3, 4], [0, -1, 3], 0.75 * 3 / 2),
        ([0, 3], [0, -5], 0),
        ([0, 3], [0, 0], 0),
        ([0], [0], 0),
    ],
)
def test_positive_area_is_exact_at_crossings(places, gains, area):
    assert positive_area(places, gains) == pytest.approx(area)


@given(st.lists(st.integers(-20, 20), min_size=2, max_size=8))
def test_positive_area_matches_a_fine_grid(gains):
    places = np.cumsum([0, *range(1, len(gains))])
    grid = (np.arange(20_000) + 0.5) / 20_000 * places[-1]
    expected = np.maximum(np.interp(grid, places, gains), 0).mean() * places[-1]
    assert positive_area(places, gains) == pytest.approx(expected, abs=1e-3)


def test_measures_of_a_worked_curve():
    found = curve([[0, 2, 5, -2], [2, 4, 3, -2]], [0, 3, 6], starts=2)  # the means are 2, 4, -2
    assert [point.value for point in found.points] == [2, 4, -2]
    assert (found.auc_plus.value, found.area.value, found.best().value) == pytest.approx((4, 0, 4))
    assert found.average().value == pytest.approx(4 / 3)


def test_noise_is_the_mean_over_all_orders_of_each_seed():
    scores = [[0, 1, 5], [2, 2, 9]]
    orders = [np.mean(rows, axis=0) for rows in itertools.product(*map(itertools.permutations, scores))]
    found = curve(scores)
    exact = np.mean([positive_area([0, 1, 2], order - order[0]) for order in orders])
    assert found.auc_plus_noise().value == pytest.approx(exact, rel=0.08)
    assert found.best_noise().value == pytest.approx(np.max(orders, axis=1).mean(), rel=0.03)


@pytest.mark.parametrize(("seeds", "verdict"), [(1, 0), (2, 0), (3, 0), (4, 1), (12, 1)])
def test_even_a_perfect_rise_needs_four_seeds(seeds, verdict):
    rising = np.array([[0] + [1] * 10] * seeds)
    assert direction(curve(rising).area) == verdict
    assert direction(curve(1 - rising).area) == -verdict


def test_one_checkpoint_of_wins_needs_as_many_seeds_as_a_sign_test():
    assert [direction(curve([[0, 1]] * seeds).area) for seeds in (4, 7)] == [0, 1]


@pytest.mark.parametrize("score", [0, 0.1, -7])
def test_constant_scores_tell_nothing(score):
    area = curve(np.full((12, 11), score)).area
    assert direction(area) == 0 and area.low < 0 < area.high


def test_rare_wins_that_the_start_missed_are_no_rise():
    scores = np.zeros((12, 11))
    scores[np.arange(12), 1 + np.arange(12) % 10] = 1  # a t test alone would be certain
    assert direction(curve(scores).area) == 0


def test_a_start_played_again_with_the_same_scores_adds_no_evidence():
    scores = np.random.default_rng(0).exponential(5, (12, 11))
    once, twice = curve(scores), curve(np.hstack([scores[:, :1], scores]), starts=2)
    assert (twice.area, twice.auc_plus_noise()) == (once.area, once.auc_plus_noise())


@given(
    arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 5)), elements=st.integers(-3, 3).map(lambda n: n / 10))
)
def test_every_interval_is_finite_and_holds_its_value(scores):
    found = curve(scores)
    for each in (found.area, found.auc_plus, found.average(), found.best(), found.auc_plus_noise(), *found.points):
        assert np.isfinite([each.low, each.high]).all() and each.low <= each.value <= each.high
    assert found.auc_plus.value >= max(0, found.area.value - 1e-9)
    assert direction(curve(-scores).area) == -direction(found.area)
