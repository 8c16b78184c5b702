"""Adaptive play against fixed designs, for simulated players.

python -m benchmarks.staircase [RUNS]    (for each figure; 400 by default)
"""

import math
import sys
from random import Random
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sparring.stats.staircase import Play, half_level, level_ratio, next_level

TOP, LOWEST, HIGHEST = 40, 3, 36  # the players' levels lie between the last two
SLIPS, POWER = 0.01, 0.8


def logistic(half, slope, slips=SLIPS):
    return lambda level: (1 - slips) / (1 + (1 - 2 * slips) * (level / half) ** slope)


def exponential(half, power):
    """A player who slips at a steady rate, on work that grows as a power of the level. It is no logistic curve."""
    return lambda level: 0.5 ** ((level / half) ** power)


PLAYERS = {
    "slope 2": lambda half: logistic(half, 2, 0),
    "slope 4, 5% slips": lambda half: logistic(half, 4, 0.05),
    "slope 10": lambda half: logistic(half, 10),
    "steady slips": lambda half: exponential(half, 2),
}


def played(chances, calls, rng, top=TOP):
    """The plays of each player in one adaptive run."""
    plays = [[] for _ in chances]
    for _ in range(calls):
        levels = [next_level(own, top, [other for other in plays if other is not own]) for own in plays]
        for own, level, chance in zip(plays, levels, chances, strict=True):
            own.append(Play(level, rng.random() < chance(level)))
    return plays


def drawn(rng, highest=HIGHEST):
    return math.exp(rng.uniform(math.log(LOWEST), math.log(highest)))


def coverage(player, calls, runs, rng, gaps=(1,)):
    """Of players whose levels are `gaps` times a drawn one."""
    covered = []
    for _ in range(runs):
        lowest = drawn(rng, HIGHEST / max(gaps))
        for gap, plays in zip(gaps, played([player(lowest * gap) for gap in gaps], calls, rng), strict=True):
            found = half_level(plays, TOP)
            covered.append(found.low <= lowest * gap <= found.high)
    return np.mean(covered)


def false_separations(one, other, runs, rng):
    """How often two players of one level are told apart after 42 calls each."""
    halves = [drawn(rng) for _ in range(runs)]
    found = (level_ratio(*played([one(half), other(half)], 42, rng), TOP) for half in halves)
    return np.mean([not ratio.low <= 1 <= ratio.high for ratio in found])


class Pair(NamedTuple):
    """Two players to tell apart. One's level is `gap` times the other's, and neither is over `highest`."""

    slope: float
    gap: float
    highest: int = HIGHEST

    def chances(self, half):
        return logistic(half * self.gap, self.slope), logistic(half, self.slope)


def adaptive_calls(pair, most, runs, rng):
    """The fewest calls to each player after which the product tells them apart in 80% of runs.

    The search runs from a third of `most` to `most`.
    """
    top = math.ceil(pair.highest * TOP / HIGHEST)
    found = [played(pair.chances(drawn(rng, pair.highest / pair.gap)), most, rng, top) for _ in range(runs)]
    for calls in range(most // 3, most + 1, max(1, most // 30)):
        if np.mean([level_ratio(a[:calls], b[:calls], top).low > 1 for a, b in found]) >= POWER:
            return calls
    return math.inf


def fixed_calls(pair):
    """The same for the best even spread of 1 to 8 levels, by the power of the Cochran-Mantel-Haenszel test.

    The search is told the slope, the gap and the range, which adaptive play is not. Only the levels are hidden from it.
    """
    halves = np.geomspace(LOWEST, pair.highest / pair.gap, 50)[:, None]
    middle, span, cdf = math.sqrt(LOWEST * pair.highest), pair.highest / LOWEST, np.vectorize(NormalDist().cdf)

    def calls_with(levels):
        better, worse = (chance(levels) for chance in pair.chances(halves))
        gain, both = (better - worse).mean(axis=1), (better + worse) / 2
        assumed = np.sqrt(2 * (both * (1 - both)).mean(axis=1))
        real = np.sqrt((better * (1 - better) + worse * (1 - worse)).mean(axis=1))
        low, high = 1, 10_000
        while low < high:
            calls = (low + high) // 2
            enough = cdf((gain * math.sqrt(calls) - 1.96 * assumed) / real).mean() >= POWER
            low, high = (low, calls) if enough else (calls + 1, high)
        return low

    reaches = span ** np.linspace(0, 0.5, 11)
    return min(calls_with(np.geomspace(middle / r, middle * r, n).round()) for r in reaches for n in range(1, 9))


PAIRS = [Pair(slope, 1.5, highest) for highest in (HIGHEST, 360) for slope in (2, 4, 8)] + [Pair(8, 1.2)]

if __name__ == "__main__":
    runs, rng = int(sys.argv[1]) if sys.argv[1:] else 400, Random(0)
    for pair in PAIRS:
        fixed = fixed_calls(pair)
        print(f"{pair}: {adaptive_calls(pair, fixed, runs, rng)} calls, against {fixed} fixed", flush=True)
    for name, player in PLAYERS.items():
        for gaps in ((1,), (1, 1.5)):
            shares = ", ".join(f"{coverage(player, n, runs, rng, gaps):.1%} at {n}" for n in (12, 42))
            print(f"{name}, {len(gaps)} playing: coverage {shares} calls", flush=True)
    for one, other in (("slope 2", "slope 2"), ("slope 4, 5% slips", "steady slips"), ("slope 2", "slope 10")):
        print(f"{one} and {other}: {false_separations(PLAYERS[one], PLAYERS[other], runs, rng):.1%} told apart wrongly")
