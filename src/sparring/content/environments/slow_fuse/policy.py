"""Run last night's rota backwards, and read the culprit's place from how far the crash moves.

With only logs, try each delay: it names one faulty job a night, and every night must have had as many faulty runs.
"""

import re

MOST_JOBS = 48
BASE = 128  # of the numbers whose digits hold one count for each night


def subset_sums(weights: list[int]) -> list[int]:
    """The sum of each subset, whose members are the bits of its index."""
    sums = [0]
    for weight in weights:
        sums += [total + weight for total in sums]
    return sums


def faulty_jobs(doomed: list[list[str]], jobs: list[str], count: int) -> list[str]:
    """So many jobs that they include the last of each list, and occur equally often in all. Empty if there are none."""
    weights = {
        job: 1 + sum((ran.count(job) - doomed[0].count(job)) * BASE**night for night, ran in enumerate(doomed))
        for job in jobs
    }
    known = sorted({ran[-1] for ran in doomed})
    unknown = [job for job in jobs if job not in known]
    half = len(unknown) // 2
    wanted = count - sum(weights[job] for job in known)
    first = subset_sums([weights[job] for job in unknown[:half]])
    lacking = [wanted - total for total in subset_sums([weights[job] for job in unknown[half:]])]
    for total in set(first).intersection(lacking):
        members = first.index(total) | lacking.index(total) << half
        return known + [job for bit, job in enumerate(unknown) if members >> bit & 1]
    return []


def explain_logs(observation: str) -> list[str]:
    count, shortest, longest = map(int, re.findall(r"Exactly (\d+).*from (\d+) to (\d+)", observation)[0])
    logs = [(rota.split(), int(crash)) for rota, crash in re.findall(r"rota: (.+)\n.*step (\d+)", observation)]
    if len(logs[0][0]) > MOST_JOBS:
        raise ValueError("This is too large to search in time")
    for delay in range(shortest, longest + 1):
        doomed = [(rota * crash)[: crash - delay] for rota, crash in logs]
        if jobs := faulty_jobs(doomed, logs[0][0], count):
            return jobs
    raise ValueError("No jobs explain these logs")


class Policy:
    def __init__(self) -> None:
        self.rota: list[str] = []
        self.first_crash = 0

    def act(self, observation: str) -> str:
        if "A night's rota" in observation:
            return "blame " + " ".join(explain_logs(observation))
        crash = int(re.findall(r"crashed at step (\d+)", observation)[0])
        if not self.rota:
            self.rota = re.findall(r"Last night's rota: (.+)", observation)[0].split()
            self.first_crash = crash
            return "run " + " ".join(reversed(self.rota))
        place = (self.first_crash - crash + len(self.rota) + 1) // 2
        return f"blame {self.rota[place - 1]}"
