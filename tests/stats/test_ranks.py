import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from sparring.stats.intervals import Estimate
from sparring.stats.ranks import ranking


def ranked(scores):
    """`scores` gives each name's value and standard error."""

    def gap(first, second, level):
        (a, error_a), (b, error_b) = scores[first], scores[second]
        half = ndtri((1 + level) / 2) * np.hypot(error_a, error_b)
        return Estimate(a - b, a - b - half, a - b + half, 10)

    return ranking({name: value for name, (value, _) in scores.items()}, gap)


def test_rank_intervals_span_the_neighbours_that_cannot_be_separated():
    values = {"d": 0.1, "b": 0.52, "a": 0.9, "c": 0.5, "e": 0.1}

    def gap(first, second, level):
        lead = values[first] - values[second]
        return Estimate(lead, lead - 0.1, lead + 0.1, 10)

    places = [(p.name, p.rank, p.low, p.high, p.clear_of_next) for p in ranking(values, gap)]
    assert places == [
        ("a", 1, 1, 1, True),
        ("b", 2, 2, 3, False),
        ("c", 3, 2, 3, True),
        ("d", 4, 4, 5, False),
        ("e", 4, 4, 5, None),
    ]


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from([0.1, 0.5, 1, 5])), min_size=1, max_size=9))
def test_ranges_follow_the_order_and_say_which_places_are_clear(scores):
    places = ranked({f"m{number}": score for number, score in enumerate(scores)})
    assert all(1 <= place.low <= place.rank <= place.high <= len(places) for place in places)
    for above, below in itertools.pairwise(places):
        assert above.low <= below.low and above.high <= below.high
        assert above.clear_of_next == (above.high < below.low)
        assert above.rank < below.rank or (above.low, above.high) == (below.low, below.high)
    disjoint = all(place.low == place.high for place in places)
    assert all(place.clear_of_next for place in places[:-1]) == disjoint


def test_models_far_behind_do_not_blur_the_leaders():
    leaders = {"a": (100, 1), "b": (97, 1)}
    places = ranked(leaders | {f"m{number}": (10 * number, 1) for number in range(7)})
    assert [(place.low, place.high) for place in places[:2]] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("spacing", [0.001, 0.7, 2, 4])
def test_a_range_holds_its_true_rank(spacing):
    rng, truths = np.random.default_rng(0), -spacing * np.arange(6)
    held = np.zeros(6)
    for _ in range(400):
        for place in ranked({str(number): (value, 1) for number, value in enumerate(rng.normal(truths))}):
            held[int(place.name)] += place.low <= int(place.name) + 1 <= place.high
    assert held.min() / 400 >= 0.94
