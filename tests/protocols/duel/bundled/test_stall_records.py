import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("stall_records", "env.py", "StallRecordsEnv")
Policy = load("stall_records", "policy.py", "Policy")


def read_shares(label, observation):
    line = re.search(rf"{label}: (.+)", observation)[1]
    return {name: int(share) for name, share in re.findall(r"(\w+) (\d+)%", line)}


class PredictorBlamer:
    """Checks the six codes most typical of stalls, and blames the two with the highest stall rates."""

    def __init__(self):
        self.suspects, self.stall_rates = [], {}

    def act(self, observation):
        if self.suspects:
            self.stall_rates[self.suspects.pop()] = read_shares("Matching trips", observation)["STALL"]
        else:
            stalled, sound = read_shares("that stalled", observation), read_shares("did not", observation)
            self.suspects = sorted(stalled, key=lambda code: stalled[code] - sound[code])[-6:]
        if self.suspects:
            return f"filter +{self.suspects[-1]}"
        return "blame " + " ".join(sorted(self.stall_rates, key=self.stall_rates.get)[-2:])


@pytest.fixture
def env():
    """A and B each come on half of the trips and always stall; other codes on 80% of stalls, else 20%."""
    env = Env()
    env.reset(0)
    env.causes = ["A", "B"]
    env.trip_kinds = [
        (0.25, dict.fromkeys("CDEFGHIJKLMNOP", 0.8 if a or b else 0.2) | {"A": a, "B": b, "STALL": a or b})
        for a in (0, 1)
        for b in (0, 1)
    ]
    return env


@pytest.mark.parametrize(
    ("terms", "shares"),
    [
        ("+stall", "A 67%, B 67%, C 80%"),
        ("+stall -c", "A 67%, B 67%, D 80%"),
        ("+STALL -A", "B 100%, C 80%"),
        ("-a", "STALL 50%, B 50%, C 50%"),
        ("+c", "STALL 92%, A 62%, B 62%, D 75%"),  # 0.6, 0.4, 0.4 and 0.49 out of 0.65
    ],
)
def test_a_filter_shows_conditional_shares(env, terms, shares):
    assert env.step(f"filter {terms}")[0].startswith(f"Matching trips: {shares}")


@pytest.mark.parametrize("seed", range(10))
def test_drawn_causes_are_independent_and_raise_the_stall_rate(seed):
    env = Env()
    env.reset(seed)
    first, second = env.causes
    present, absent = (read_shares("trips", env.step(f"filter {sign}{first}")[0]) for sign in "+-")
    assert present[second] == absent[second]
    assert present["STALL"] > absent["STALL"]


def test_only_well_formed_filters_use_up_the_six(env):
    for command in ("filter", "filter A", "filter +A -A", "filter +Q", "blame A", "blame A A"):
        assert "Filters left: 6" in env.step(command)[0]
    assert ["%" in env.step("filter +A")[0] for _ in range(7)] == [True] * 6 + [False]


@pytest.mark.parametrize(("codes", "reward"), [("b a", 1), ("A C", 0)])
def test_blame_ends_the_game(env, codes, reward):
    assert env.step(f"blame {codes}")[1:4] == (reward, True, False)


def test_blaming_the_best_predictors_mostly_loses():
    assert win_rate(Env, PredictorBlamer) < 0.1


def test_the_policy_wins_every_seed():
    assert win_rate(Env, Policy) == 1


def test_only_echoes_and_causes_move_when_a_cause_is_ruled_out():
    env = Env(level=3)
    line = re.search(r"that stalled: (.+)", env.reset(0)[0])[1]
    usual = dict(re.findall(r"(\w+) ([\d.]+)%", line))
    first, *others = env.causes
    now = dict(re.findall(r"(\w+) ([\d.]+)%", env.step(f"filter +stall -{first}")[0]))
    assert all(float(now[code]) > float(usual[code]) for code in others)
    assert sum(now[code] != usual[code] for code in now) == 2 + 5  # the opening states 3 causes and 5 echoes
