"""Ratings rest on the rounds, and allow for those of one match going together."""

import itertools

import numpy as np
import pytest

from benchmarks.probe_ratings import SETTINGS, Design, measure, simulate
from sparring.protocols.probe.standings import rate_players
from tests.support.sums import Players, endings, fact, play, product

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.mark.parametrize(("preset", "separated"), [("default", True), ("published", False)])
def test_39_hits_against_none_separate_two_players(tmp_path, preset, separated):
    tries = itertools.count()
    players = Players(fact, lambda model, author, _: (model, author) != ("birch", "ash") or next(tries) == 17)
    result, _ = play(players, tmp_path, judges=["oak"], preset=preset)
    assert (endings(result), endings(result, "birch")) == ({"hit": 39, "right": 1}, {"right": 40})
    ash, birch = result["models"].values()
    ranges = [(place["name"], place["low"], place["high"]) for place in result["ranking"]]
    assert ranges == ([("ash", 1, 1), ("birch", 2, 2)] if separated else [("ash", 1, 2), ("birch", 1, 2)])
    assert (ash["rating"]["low"] > birch["rating"]["high"]) == (birch["tier"] == 2) == separated
    assert any("cannot separate" in sentence for sentence in result["summary"]) != separated


@pytest.mark.parametrize("dependence", ["independent", "exploits", "all or none"])
def test_equal_players_are_seldom_separated(dependence):
    found = measure(Design(2, 0.3, 0.3, dependence), trials=100)
    assert found["separated"] <= 0.05 and found["coverage"] >= 0.95


def test_a_clear_gap_is_mostly_found():
    found = measure(Design(2, 0.6, 0.1, "independent"), trials=40)
    assert found["separated"] >= 0.75 and found["before"] == 0


def test_ranks_and_tiers_follow_the_ratings():
    rng = np.random.default_rng(0)
    for players in [2, 3, 4] * 8:
        found = rate_players(simulate(Design(players, rng.random(), 0.1, "exploits"), rng), SETTINGS)
        for above, below in itertools.pairwise(found.places):
            assert found.ratings[above.name].value >= found.ratings[below.name].value
            assert above.low <= below.low and above.high <= below.high
            assert found.tiers[above.name] <= found.tiers[below.name]
        assert all((found.tiers[place.name] == 1) == (place.low == 1) for place in found.places)


def test_the_opening_sentence_agrees_with_the_ranges(tmp_path):
    """Ash and birch miss nothing, and cedar misses all that they ask."""
    players = Players(product, lambda model, author, _: model != "cedar" or author == "cedar")
    result, _ = play(players, tmp_path, ["ash", "birch", "cedar"], matchups=3, rounds=4, decay=1)
    ranges = [(place["name"], place["low"], place["high"]) for place in result["ranking"]]
    assert ranges == [("ash", 1, 2), ("birch", 1, 2), ("cedar", 3, 3)]
    assert any(sentence.endswith("the data cannot separate ash from birch.") for sentence in result["summary"])
