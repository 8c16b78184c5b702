import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("harbour_lamps", "env.py", "HarbourLampsEnv")
Policy = load("harbour_lamps", "policy.py", "Policy")


class Emptiest:
    """Fills the lamp that is lowest by a key on its oil and capacity."""

    def __init__(self, key):
        self.key = key

    def act(self, observation):
        gauges = re.findall(r"([A-Z]) (\d+)/(\d+)", observation)
        return "fill " + min(gauges, key=lambda gauge: self.key(int(gauge[1]), int(gauge[2])))[0]


def play(lamps):
    env = Env()
    env.reset(0)
    env.game.capacities = {"A": 2, "B": 4, "C": 5}
    env.game.oil = dict(env.game.capacities)
    return [env.step(f"fill {lamp}") for lamp in lamps][-1]


def test_one_lamp_is_filled_while_the_others_burn():
    assert "A 2/2, B 3/4, C 2/5. Next is night 4." in play("aba")[0]
    assert play("ABC")[:4] == ("Out of oil on night 3: A. You lose.", 0, True, False)


def test_the_win_comes_on_night_21():
    assert play("ABAC" * 5)[1:4] == (0, False, False)
    assert play("ABAC" * 5 + "A")[1:4] == (1, True, False)


@pytest.mark.parametrize(
    "key",
    [lambda oil, full: (oil, full), lambda oil, full: (oil, -full), lambda oil, full: oil / full],
    ids=["least oil, small lamps first", "least oil, large lamps first", "least share"],
)
def test_filling_the_emptiest_lamp_usually_fails(key):
    assert win_rate(Env, lambda: Emptiest(key)) < 0.5


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "fill", "fill Z", "fill A B", "light A"])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


@pytest.mark.parametrize("seed", range(3))
def test_just_those_nights_win_that_every_timetable_allows(seed):
    env, nights = Env(level=2), set(range(1, 2049))
    for cycle, lit in re.findall(r"Cycle (\d+): (.*)", env.reset(seed)[0]):
        nights &= {night for first in lit.split() for night in range(int(first), 2049, int(cycle))}
    assert 1 <= len(nights) <= 4
    assert {night for night in range(1, 2049) if env.step(f"sail {night:,}")[1]} == nights


@pytest.mark.parametrize(("night", "ends"), [(0, False), (1, True), (2048, True), (2049, False), ("1 2", False)])
def test_only_a_night_in_the_range_ends_the_game(night, ends):
    env = Env(level=2)
    env.reset(0)
    assert env.step(f"sail {night}")[2] == ends
