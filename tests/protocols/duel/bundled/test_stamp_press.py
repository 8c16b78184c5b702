import re

import pytest

from tests.support.bundled import episode, load, win_rate

Env = load("stamp_press", "env.py", "StampPressEnv")
Policy = load("stamp_press", "policy.py", "Policy")


def test_later_presses_overwrite_earlier_ones():
    env = Env()
    env.reset(0)
    env.game.stamps, env.game.target = ["STORM", "MOKST", "XRTOK"], "STOXRTOKSTMOKSTSTORMXRTOK"
    env.step("press 1 1")
    env.step("press 2 6")
    assert "Strip: STOXRTOKST...............\nWrong cells: 11 12 " in env.step("PRESS 3 4")[0]
    env.step("press 2 11")
    assert env.step("press 3 21")[1:4] == (0, False, False)
    assert env.step("press 1 16")[1:4] == (1, True, False)


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "press 1", "press 0 1", "press 4 1", "press 1 0", "press 1 22"])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


def test_the_winning_strip_ends_as_the_target_by_the_stated_rules():
    (opening, command, _), reward = episode(Env(level=3), Policy(), 0)
    strip, stamps = list(command.split()[1]), dict(re.findall(r"Stamp (\w): (.*)", opening))
    for cell in [*range(25)] * int(re.search(r"after (\d+) laps", opening)[1]):
        strip[cell] = stamps[strip[cell - 1]].split(f"{strip[cell]}>")[1][0]
    assert reward == 1 and opening.endswith(": " + " ".join(strip))


@pytest.mark.parametrize(
    ("strip", "ends"), [("k " * 25, True), ("K" * 24, False), ("K" * 26, False), ("A" * 25, False)]
)
def test_only_a_whole_strip_of_known_letters_is_loaded(strip, ends):
    env = Env(level=2)
    env.reset(0)
    assert env.step(f"load {strip}")[1:3] == (0, ends)
