"""Find the job that crashes a server long after it has run.

From level 2, several jobs are faulty among very many, and the only evidence is checksums of the damage.
"""

import random
import re
import string

JOBS = string.ascii_uppercase[:20]
TRIALS = 2
LONGEST_ROTA = 40
USAGE = f"Say 'run <jobs>' with 1 to {LONGEST_ROTA} letters from A to T, or 'blame <job>' with one."
# By level, from 2. Each is twice a prime plus one, so that its powers have no short cycles to exploit.
PRIMES = (83, 839, 6599, 59063, 532163, 4783067, 43046867)

Step = tuple[str, float, bool, bool, dict[str, object]]


class Trials:
    def __init__(self, max_turns: int) -> None:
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


class Checksums:
    """There are as many checksums as faulty jobs, so exactly one set of jobs fits them."""

    def __init__(self, turns: int, level: int) -> None:
        self.turns_left, self.count, self.prime = turns, 2 * level, PRIMES[: level - 1][-1]
        self.usage = f"blame <{self.count} different job numbers from 1 to {self.prime - 1}, separated by spaces>"

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.faulty = set(random.Random(seed).sample(range(1, self.prime), self.count))
        log = "\n".join(
            f"Step {step}: {sum(pow(job, step, self.prime) for job in self.faulty) % self.prime}"
            for step in range(1, self.count + 1)
        )
        return (
            f"A server's jobs are numbered from 1 to {self.prime - 1}. Exactly {self.count} of them are faulty, and "
            "have left damage in memory that grows at every step: at step s, that of job j is j to the power s.\n"
            "At each step until it crashed, the server logged a checksum: the damage of all the faulty jobs at that "
            f"step, added up, modulo the prime {self.prime}. "
            "For example, jobs 2 and 5 alone would give 7 at step 1 and 29 at step 2.\n"
            "Goal: name the faulty jobs, in any order. Only one set of jobs fits the checksums.\n"
            f"Command: {self.usage}. It is your only answer, and ends the game.\n"
            f"You have {self.turns_left} turns. A malformed command costs a turn.\n"
            f"Checksums:\n{log}"
        ), {}

    def step(self, action: str) -> Step:
        self.turns_left -= 1
        command = re.fullmatch(r"blame((?:[\s,]+[0-9]{1,9})+)", action.strip().lower())
        jobs = [int(job) for job in re.findall(r"\d+", command[1])] if command else []
        if not len(jobs) == len({job for job in jobs if 0 < job < self.prime}) == self.count:
            return f"Use {self.usage}. Turns left: {self.turns_left}.", 0.0, False, self.turns_left <= 0, {}
        if set(jobs) == self.faulty:
            return "Those are the faulty jobs. You win.", 1.0, True, False, {}
        return "At least one of those jobs is sound. You lose.", 0.0, True, False, {}


class SlowFuseEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.game = Trials(self.max_turns) if self.level == 1 else Checksums(self.max_turns, self.level)
        return self.game.reset(seed)

    def step(self, action: str) -> Step:
        return self.game.step(action)
