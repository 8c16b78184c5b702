from random import Random

import pytest

from benchmarks import staircase as simulated
from sparring.stats.staircase import Play, half_level, level_ratio, next_level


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
