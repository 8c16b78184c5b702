import itertools
import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("slow_fuse", "env.py", "SlowFuseEnv")
Policy = load("slow_fuse", "policy.py", "Policy")


class Halver:
    """Tries half of the suspects at a time, and heeds only whether the server crashes."""

    def __init__(self):
        self.suspects, self.tried = list("ABCDEFGHIJKLMNOPQRST"), []

    def act(self, observation):
        if self.tried:
            crashed = "never" not in observation
            self.suspects = [job for job in self.suspects if (job in self.tried) == crashed]
        if "Trials left: 0" in observation:
            return f"blame {self.suspects[0]}"
        self.tried = self.suspects[: len(self.suspects) // 2]
        return "run " + " ".join(self.tried)


@pytest.fixture
def env():
    env = Env()
    env.reset(0)
    env.culprit, env.fatal_run, env.delay = "B", 3, 4
    return env


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("run A B C", "step 12, during job C"),  # B runs at steps 2, 5 and 8
        ("RUN b,a,b,d,e", "step 10, during job E"),  # at steps 1, 3 and 6
        ("run b", "step 7, during job B"),
        ("run ACD", "never crashed"),
    ],
)
def test_the_crash_follows_the_fatal_run_by_the_delay(env, command, outcome):
    assert outcome in env.step(command)[0]


def test_only_well_formed_runs_use_up_the_two_trials(env):
    for command in ("run", "run Z", "run " + "A" * 41, "blame A B"):
        assert "Trials left: 2" in env.step(command)[0]
    assert ["crashed" in env.step("run B")[0] for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize(("job", "reward"), [("b", 1), ("c", 0)])
def test_blame_ends_the_game(env, job, reward):
    assert env.step(f"blame {job}")[1:4] == (reward, True, False)


def test_halving_the_suspects_mostly_loses():
    assert win_rate(Env, Halver) < 0.3


def test_the_policy_wins_every_seed():
    assert win_rate(Env, Policy) == 1


def numbers_that_fit(rota, crash, faulty):
    """Each count of faulty runs and delay that would give this crash, found by running the server."""
    steps = [step for step, job in zip(range(1, crash), itertools.cycle(rota.split())) if job in faulty]
    return {(runs, crash - step) for runs, step in enumerate(steps, 1) if 3 <= crash - step <= 19}


@pytest.mark.parametrize("seed", range(4))
def test_just_those_jobs_win_that_explain_every_log(seed):
    env, wins = Env(level=2), 0
    logs = re.findall(r"rota: (.+)\n.*step (\d+)", env.reset(seed)[0])
    for pair in itertools.combinations(logs[0][0].split(), 2):
        expected = bool(set.intersection(*(numbers_that_fit(rota, int(crash), pair) for rota, crash in logs)))
        env.reset(seed)
        assert env.step("blame " + " ".join(pair))[1:3] == (expected, True)
        wins += expected
    assert 1 <= wins <= 10  # of 276 pairs
