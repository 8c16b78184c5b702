from random import Random

import pytest

from benchmarks import staircase as simulated
from sparring.stats.intervals import Estimate
from sparring.stats.staircase import Play, geometric_mean, half_level, level_ratio, next_level


def path(wins, top=40):
    plays = []
    for won in wins:
        plays.append(Play(next_level(plays, top), won))
    return [play.level for play in plays]


def test_the_level_doubles_or_halves_until_the_first_turn_and_stays_in_range():
    assert path([True] * 6) == [4, 8, 16, 32, 40, 40]
    assert path([False] * 4) == [4, 2, 1, 1]
    assert path([True] * 2, top=2) == [2, 2]


def test_steps_shrink_after_each_turn():
    """By 2 ** (2 / 3), 2 ** (1 / 2) and 2 ** (2 / 5)."""
    assert path([True, True, False, True, False, True]) == [4, 8, 16, 10, 14, 11]


def test_a_sharp_edge_is_found_between_its_levels():
    found = half_level([Play(9, 1), Play(10, 0)] * 20, 40)
    assert (9 < found.value < 10, found.low > 7, found.high < 12, found.n) == (True, True, True, 40)


def test_a_player_beyond_the_range_is_placed_beyond_it():
    assert half_level([Play(40, 1)] * 20, 40).low > 40
    assert half_level([Play(1, 0)] * 20, 40).high < 1
    assert half_level([], 40) is None


def test_a_ratio_compares_two_levels():
    high, low = [Play(18, 1), Play(22, 0)] * 15, [Play(9, 1), Play(11, 0)] * 15
    assert level_ratio(high, low, 40).value == pytest.approx(2, rel=0.02)
    assert level_ratio(high, low, 40).low > 1 > level_ratio(low, high, 40).high
    assert level_ratio(low, low, 40).value == pytest.approx(1)


@pytest.mark.parametrize("player", simulated.PLAYERS)
def test_the_interval_covers_a_simulated_players_level(player):
    assert simulated.coverage(simulated.PLAYERS[player], 20, 150, Random(1)) >= 0.9


def test_players_that_cannot_yet_be_told_apart_play_between_their_levels():
    high, low = [Play(12, 1), Play(16, 0)] * 2, [Play(8, 1), Play(12, 0)] * 2
    assert next_level(high, 40, [low]) == next_level(low, 40, [high]) in (11, 12, 13)


def test_a_player_that_is_clearly_ahead_climbs_alone():
    high, low = [Play(20, 1)] * 12, [Play(4, 0)] * 12
    assert (next_level(high, 40, [low]), next_level(low, 40, [high])) == (40, 2)


def test_adaptive_play_parts_two_players_in_half_the_calls_of_a_fixed_design():
    pair = simulated.Pair(slope=8, gap=1.5)
    half = simulated.fixed_calls(pair) // 2
    assert simulated.adaptive_calls(pair, half, 40, Random(1)) <= half


def test_a_geometric_mean_of_four_alike_halves_the_interval_in_logarithms():
    found = geometric_mean([Estimate(value, value / 4, value * 9, 8) for value in (2, 2, 8, 8)])
    assert (found.value, found.low, found.high, found.n) == pytest.approx((4, 2, 12, 32))
