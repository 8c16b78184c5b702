"""Find the job that crashes a server long after it has run.

From level 2, several jobs are faulty, and there are no trials: only just enough logs of earlier nights.
"""

import math
import random
import re
import string
from collections.abc import Container, Sequence

JOBS = string.ascii_uppercase[:20]
TRIALS = 2
LONGEST_ROTA = 40
SHORTEST_DELAY, LONGEST_DELAY = 3, 19
BITS_A_LOG = 3.5
USAGE = f"Say 'run <jobs>' with 1 to {LONGEST_ROTA} letters from A to T, or 'blame <job>' with one."

Step = tuple[str, float, bool, bool, dict[str, object]]
Log = tuple[list[str], int]  # a rota, and the step at which it crashed


def step_of_run(rota: Sequence[str], faulty: Container[str], run: int) -> int:
    """The step at which the faulty jobs have run this many times in all."""
    places = [place for place, job in enumerate(rota, 1) if job in faulty]
    laps, extra_runs = divmod(run - 1, len(places))
    return laps * len(rota) + places[extra_runs]


def explains(logs: list[Log], faulty: Container[str]) -> bool:
    """Whether some fatal run and some delay would give every crash."""
    for run in range(1, min(crash for _, crash in logs)):
        delays = {crash - step_of_run(rota, faulty, run) for rota, crash in logs}
        if len(delays) == 1 and SHORTEST_DELAY <= min(delays) <= LONGEST_DELAY:
            return True
    return False


def crash_report(rota: Sequence[str], crash: int) -> str:
    return f"The server crashed at step {crash}, during job {rota[(crash - 1) % len(rota)]}."


class SlowFuseEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.turn = 0
        return (
            "A server runs a rota of jobs, one job a step from step 1, starting over at the rota's end.\n"
            f"{self._set_up_trials(rng) if self.level == 1 else self._set_up_logs(rng)}"
        ), {}

    def _set_up_trials(self, rng: random.Random) -> str:
        rota = "".join(rng.sample(JOBS, len(JOBS)))
        self.culprit = rng.choice(JOBS)
        self.fatal_run = rng.randint(2, 6)
        self.delay = rng.randint(SHORTEST_DELAY, LONGEST_DELAY)
        self.trials_left = TRIALS
        return (
            f"Exactly one of the {len(JOBS)} jobs, A to T, corrupts memory. Once it has run a fixed number "
            "of times, the server is doomed, and it crashes a fixed number of steps later. Both numbers "
            "are unknown, and are the same after every boot.\n"
            "Goal: name the faulty job. Commands, one a turn:\n"
            f"  run <jobs>   boot afresh and try a rota of 1 to {LONGEST_ROTA} jobs, repeats allowed, "
            f"such as 'run C A T'. You have {TRIALS} trials.\n"
            "  blame <job>  your only answer, which ends the game.\n"
            f"You have {self.max_turns} turns. A malformed command costs a turn but no trial.\n"
            f"Last night's rota: {' '.join(rota)}\n"
            f"{self._outcome(rota)}"
        )

    def _set_up_logs(self, rng: random.Random) -> str:
        self.jobs = [string.ascii_uppercase[n % 26] + str(n // 26 or "") for n in range(18 + 3 * self.level)]
        self.count = min(3 * self.level - 4, len(self.jobs) // 2)
        faulty = set(rng.sample(self.jobs, self.count))
        fatal_run, delay = self.count // 2 + rng.randint(0, 1), rng.randint(SHORTEST_DELAY, LONGEST_DELAY)
        nights = 2 + round(math.log2(math.comb(len(self.jobs), self.count)) / BITS_A_LOG)
        rotas = [rng.sample(self.jobs, len(self.jobs)) for _ in range(nights)]
        self.logs = [(rota, step_of_run(rota, faulty, fatal_run) + delay) for rota in rotas]
        logs = "\n".join(f"A night's rota: {' '.join(rota)}\n{crash_report(rota, crash)}" for rota, crash in self.logs)
        return (
            f"Exactly {self.count} of the {len(self.jobs)} jobs are faulty, and corrupt memory. At the step at which "
            "faulty jobs have run a fixed number of times in all, the server is doomed. It crashes a fixed number of "
            f"steps later, from {SHORTEST_DELAY} to {LONGEST_DELAY}: if doomed at step 10 with a delay of 3, at step "
            "13. Both numbers are unknown, and are the same every night. The server boots afresh each night.\n"
            f"Goal: name {self.count} jobs that, if they were the faulty ones, would explain every crash below with "
            "one such pair of numbers. Any such jobs win.\n"
            "Command: blame <jobs, separated by spaces>. It is your only answer, and ends the game.\n"
            f"You have {self.max_turns} turns. A malformed command costs a turn.\n"
            f"{logs}"
        )

    def step(self, action: str) -> Step:
        self.turn += 1
        return self._run_or_blame(action) if self.level == 1 else self._blame_several(action)

    def _blame_several(self, action: str) -> Step:
        verb, *jobs = action.upper().replace(",", " ").split() or [""]
        if verb != "BLAME" or not len(jobs) == len(set(jobs) & set(self.jobs)) == self.count:
            usage = f"Say 'blame <jobs>' with {self.count} different jobs. Turns left: {self.max_turns - self.turn}."
            return usage, 0.0, False, self.turn >= self.max_turns, {}
        if explains(self.logs, set(jobs)):
            return "Those jobs explain every crash. You win.", 1.0, True, False, {}
        return "Those jobs do not explain every crash. You lose.", 0.0, True, False, {}

    def _run_or_blame(self, action: str) -> Step:
        command = re.fullmatch(r"(RUN|BLAME)\s([A-T\s,]+)", action.strip().upper())
        jobs = re.sub(r"[\s,]", "", command[2]) if command else ""
        if not command or not 1 <= len(jobs) <= (LONGEST_ROTA if command[1] == "RUN" else 1):
            return self._play_on(USAGE)
        if command[1] == "BLAME":
            if jobs == self.culprit:
                return f"Job {jobs} is the faulty one. You win.", 1.0, True, False, {}
            return f"Job {jobs} is sound. You lose.", 0.0, True, False, {}
        if not self.trials_left:
            return self._play_on("Say 'blame <job>' now.")
        self.trials_left -= 1
        return self._play_on(self._outcome(jobs))

    def _outcome(self, rota: str) -> str:
        if self.culprit not in rota:
            return "The server never crashed."
        return crash_report(rota, step_of_run(rota, {self.culprit}, self.fatal_run) + self.delay)

    def _play_on(self, news: str) -> Step:
        status = f"Trials left: {self.trials_left}. Turns left: {self.max_turns - self.turn}."
        return f"{news} {status}", 0.0, False, self.turn >= self.max_turns, {}
