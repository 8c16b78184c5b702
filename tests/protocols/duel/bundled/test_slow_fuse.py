import math
import re

import pytest

from tests.support.bundled import episode, load, win_rate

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
    env.game.culprit, env.game.fatal_run, env.game.delay = "B", 3, 4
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


@pytest.mark.parametrize("level", range(2, 10))
def test_the_winning_jobs_give_the_stated_checksums(level):
    (opening, command, _), reward = episode(Env(level=level), Policy(), 0)
    prime, jobs = int(re.search(r"the prime (\d+)", opening)[1]), list(map(int, command.split()[1:]))
    assert reward == 1 and all(prime % factor for factor in range(2, math.isqrt(prime) + 1))
    assert re.findall(r"Step \d+: (\d+)", opening) == [
        str(sum(job**step for job in jobs) % prime) for step in range(1, len(jobs) + 1)
    ]


@pytest.mark.parametrize(
    ("jobs", "outcome"),
    [
        ("82, 3, 1, 2", (1, True)),
        ("1 2 3 4", (0, True)),
        *((malformed, (0, False)) for malformed in ("1 2 3", "1 2 3 3", "1 2 3 83", "0 1 2 3", "1 2 3 82 82")),
    ],
)
def test_only_a_well_formed_list_of_jobs_ends_the_game(jobs, outcome):
    env = Env(level=2)
    env.reset(0)
    env.game.faulty = {1, 2, 3, 82}
    assert env.step(f"blame {jobs}")[1:3] == outcome
