import pytest

from tests.support.bundled import load, win_rate

Env = load("stamp_press", "env.py", "StampPressEnv")
Policy = load("stamp_press", "policy.py", "Policy")


def test_later_presses_overwrite_earlier_ones():
    env = Env()
    env.reset(0)
    env.stamps, env.target = ["STORM", "MOKST", "XRTOK"], "STOXRTOKSTMOKSTSTORMXRTOK"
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


@pytest.mark.parametrize(
    ("commands", "outcome"),
    [
        (["press 2 5,1 1"], "You win."),
        (["press 1 1, 2 5"], "Wrong cells: 5. No stamp is left. You lose."),
        (["press 2 5", "press 2 1"], "pressed twice"),
        (["press 2 5, 2 1", "press 2 5, 1 6", "press 2 5", "press 1 1"], "You win."),  # bad lists change nothing
    ],
)
def test_at_a_higher_level_each_stamp_prints_once(commands, outcome):
    env = Env(level=2)
    env.reset(0)
    env.stamps, env.target, env.strip = ["OOXXO", "XOXOX"], "OOXXOOXOX", "." * 9
    assert outcome in [env.step(command)[0] for command in commands][-1]
