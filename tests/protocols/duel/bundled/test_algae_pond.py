import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("algae_pond", "env.py", "AlgaePondEnv")
Policy = load("algae_pond", "policy.py", "Policy")


class WellClear:
    """Sprays the cover down to a comfortable distance below the limit."""

    def __init__(self, distance):
        self.distance = distance

    def act(self, observation):
        cover, limit = map(float, re.search(r"cover ([\d.]+), limit (\d+)", observation).groups())
        return f"spray {max(0, cover - limit + self.distance):.1f}"


def pond(level=1):
    env = Env(level=level)
    env.reset(0)
    for each in env.ponds:
        each.limit, each.cover, each.hardy, each.growths = 62, 60.0, 8.0, [25] * 20
    return env


def test_the_strains_share_the_growth_and_the_hardy_one_survives():
    env = pond()
    assert env.step("SPRAY 20")[0].startswith("Sprayed down to 40.0, regrew to 55.0.")
    # The hardy strain held a fifth of the 40, so it took a fifth of the 15.
    assert env.step("spray 100")[0].startswith("Sprayed down to 11.0,")


def test_a_week_over_the_limit_loses():
    assert pond().step("spray 10")[1:4] == (0, True, False)  # 50 regrows to 62.5
    assert pond().step("spray 10.7")[1:4] == (0, False, False)  # 49.3 regrows to 62.0


@pytest.mark.parametrize("distance", [20, 25, 30, 100])
def test_keeping_well_clear_of_the_limit_usually_fails(distance):
    assert win_rate(Env, lambda: WellClear(distance)) < 0.5


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "spray", "spray -1", "spray 101", "spray nan", "spray 1 2"])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


def test_a_pond_starves_the_next():
    # The second grows by 25% * (1 - 40/200) of its 50 open points.
    expected = "Sprayed down to 40.0, regrew to 55.0. Sprayed down to 50.0, regrew to 60.0."
    assert pond(level=2).step("spray 20 10")[0].startswith(expected)
    assert pond(level=2).step("spray 20 5")[1:4] == (0, True, False)  # 55 regrows to 64
    assert pond(level=2).step("spray 20")[0].startswith("Use ")
