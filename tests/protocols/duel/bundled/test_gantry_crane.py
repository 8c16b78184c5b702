import itertools
import math
import re

import pytest

from tests.support.bundled import episode, load, win_rate

Env = load("gantry_crane", "env.py", "GantryCraneEnv")
Policy = load("gantry_crane", "policy.py", "Policy")


def play(*moves):
    env = Env()
    env.reset(0)
    env.angles, env.mark, env.max_move = [math.pi / 4], 8, 4
    return [env.step(f"MOVE {move}") for move in moves][-1]


def test_the_load_swings_as_a_cosine():
    # After n turns the offset is -4 cos(n * 45 degrees).
    for waits, offset in enumerate(["-2.83", "+0.00", "+2.83", "+4.00"]):
        assert play(4, *[0] * waits)[0].startswith(f"Trolley 4, offset {offset}, swing 4.00.")


def test_only_a_still_load_on_the_mark_wins():
    assert play(4, 0, 0, 0, 4)[1:4] == (1, True, False)
    assert play(4, 0, 0, 4)[1:4] == (0, False, False)
    assert play(3, 0, 0, 0, 3)[1:4] == (0, False, False)


def test_the_load_is_frozen_during_a_move_that_is_too_long():
    assert play(4, 0, 5, 0, 0, 4)[1] == 1


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "move", "move 10", "move -10", "move 1.5", "move nan"])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


def meets_the_stated_goal(opening, moves):
    for row in re.findall(r"angle (\S+) degrees, offset (\S+), speed (\S+)\.", opening):
        degrees, offset, speed = map(float, row)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        for move in moves:
            offset, speed = (offset - move) * cos + speed * sin, speed * cos - (offset - move) * sin
        if math.hypot(offset, speed) >= 0.001:
            return False
    return f"have the trolley at position {sum(moves)} " in opening


def test_just_those_moves_win_that_the_stated_formulas_allow():
    env, wins = Env(level=2), 0
    for moves in itertools.product((-1, 0, 1), repeat=8):
        opening = env.reset(0)[0]
        expected = any(meets_the_stated_goal(opening, moves[:count]) for count in range(1, 9))
        assert env.step("move " + " ".join(map(str, moves)))[1:3] == (expected, True)
        wins += expected
    assert wins == 1


def test_the_digits_shown_are_enough_to_win_at_a_high_level():
    (opening, command, _), _ = episode(Env(level=12), Policy(), 0)
    assert meets_the_stated_goal(opening, list(map(int, command.split()[1:])))
