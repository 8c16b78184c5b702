"""How often `evolve` accepts a child, by its true pass rate and its parent's. The attempts are simulated.

python -m benchmarks.evolve_selection [PROBLEMS]
"""

import random
import sys
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sparring.protocols.evolve.records import Contest, Purpose
from sparring.protocols.evolve.selection import confirmation_of, contest_of, fate_of
from sparring.protocols.evolve.settings import EvolveSettings

RATES = [(0.3, 0.3), (0.5, 0.5), (0.75, 0.75), (0.87, 0.46), (1.0, 0.7), (0.9, 0.6), (0.7, 0.4), (0.8, 0.65)]


class Rates(NamedTuple):
    """The share of first candidates accepted, of problems that evolved, and the mean pairs of a confirmation."""

    first: float
    evolved: float
    pairs: float


class _Attempts:
    """A panel's attempts on one problem. All the children of a parent meet the same ones."""

    def __init__(self, rng: random.Random, rates: Sequence[float], attempts: int) -> None:
        self.rng, self.rates, self.passes = rng, list(rates) * attempts, list[bool]()

    def rounds(self, first: int, last: int) -> list[bool]:
        while len(self.passes) < last * len(self.rates):
            self.passes += [self.rng.random() < rate for rate in self.rates]
        return self.passes[first * len(self.rates) : last * len(self.rates)]


def simulate(settings: EvolveSettings, parent: Sequence[float], child: Sequence[float], problems: int) -> Rates:
    """`parent` and `child` hold a true pass rate for each model. Each problem has every try that the settings allow."""
    rng, accepted_at, pairs = random.Random(0), list[int](), list[int]()
    for _ in range(problems):
        theirs = _Attempts(rng, parent, settings.attempts)
        for number in range(settings.generations * settings.candidates):
            ours, confirmation, last = _Attempts(rng, child, settings.attempts), None, 1
            contests: dict[Purpose, Contest] = {"screen": contest_of(ours.rounds(0, 1), theirs.rounds(0, 1))}
            while not (fate := fate_of(settings, contests, 0, confirmation)):
                last += 1
                sides = ours.rounds(1, last), theirs.rounds(1, last)
                contests["confirm"] = contest_of(*sides)
                confirmation = confirmation_of(*sides, settings.evidence_needed)
            pairs += [confirmation.pairs] if confirmation else []
            if fate == "accepted":
                accepted_at.append(number)
                break
    return Rates(accepted_at.count(0) / problems, len(accepted_at) / problems, fmean(pairs or [0]))


def main(problems: int = 4000) -> None:
    print("| Panel | Parent | Child | Accepted | Within four tries | Pairs | Published preset, accepted |")
    print("|---|---|---|---|---|---|---|")
    for size in (1, 3):
        for parent, child in RATES:
            ours, published = (
                simulate(EvolveSettings(confirm=confirm), [parent] * size, [child] * size, problems)
                for confirm in (True, False)
            )
            figures = f"{ours.first:.1%} | {ours.evolved:.1%} | {ours.pairs:.0f} | {published.first:.1%}"
            print(f"| {size} | {parent:.0%} | {child:.0%} | {figures} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
