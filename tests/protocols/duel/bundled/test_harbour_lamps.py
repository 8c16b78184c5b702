import re

import pytest

from tests.support.bundled import episode, load, win_rate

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
    env.capacities = {"A": 2, "B": 4, "C": 5}
    env.oil = dict(env.capacities)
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


@pytest.mark.parametrize(
    ("rounds", "outcome"),
    [
        ("1 2 3 4", "Every lamp has lasted 4 nights"),
        ("1 2 4 3", "Out of oil on night 3: A"),
        ("2 4", "Out of oil on night 2: A"),
        ("1 2", "A 1/2, B 2/3. Next is night 3."),
        ("1 1", "Rounds left: 1 2 3 4."),
        ("1 5", "Rounds left: 1 2 3 4."),
    ],
)
def test_a_round_fills_all_its_lamps_and_is_made_once(rounds, outcome):
    env = Env(level=2)
    env.reset(0)
    env.capacities, env.oil, env.nights = {"A": 2, "B": 3}, {"A": 2, "B": 3}, 4
    env.rounds = {"1": ["A", "B"], "2": [], "3": ["A"], "4": ["B"]}
    assert outcome in env.step(f"fill {rounds}")[0]


def test_a_winning_order_leaves_no_lamp_unfilled_for_as_many_nights_as_it_holds():
    (opening, command, _), reward = episode(Env(level=6), Policy(), 0)
    rounds = dict(re.findall(r"Round (\d+): (.*)", opening))
    assert reward == 1 and sorted(command.split()[1:]) == sorted(rounds)
    for lamp, capacity in re.findall(r"(\w+) \d/(\d)", opening):
        visits = "".join("x" if lamp in rounds[number].split() else "." for number in command.split()[1:])
        assert "." * int(capacity) not in visits
