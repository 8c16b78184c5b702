"""Find the job that crashes a server long after it has run."""

import random
import re
import string

JOBS = string.ascii_uppercase[:20]
TRIALS = 2
LONGEST_ROTA = 40
USAGE = f"Say 'run <jobs>' with 1 to {LONGEST_ROTA} letters from A to T, or 'blame <job>' with one."

Step = tuple[str, float, bool, bool, dict[str, object]]


class SlowFuseEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        rota = "".join(rng.sample(JOBS, len(JOBS)))
        self.culprit = rng.choice(JOBS)
        self.fatal_run = rng.randint(2, 6)
        self.delay = rng.randint(3, len(JOBS) - 1)
        self.trials_left = TRIALS
        self.turn = 0
        return (
            "A server runs a rota of jobs, one job a step from step 1, starting over at the rota's end.\n"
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
        ), {}

    def step(self, action: str) -> Step:
        self.turn += 1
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
        places = [place for place, job in enumerate(rota, 1) if job == self.culprit]
        if not places:
            return "The server never crashed."
        laps, extra_runs = divmod(self.fatal_run - 1, len(places))
        crash = laps * len(rota) + places[extra_runs] + self.delay
        return f"The server crashed at step {crash}, during job {rota[(crash - 1) % len(rota)]}."

    def _play_on(self, news: str) -> Step:
        status = f"Trials left: {self.trials_left}. Turns left: {self.max_turns - self.turn}."
        return f"{news} {status}", 0.0, False, self.turn >= self.max_turns, {}
