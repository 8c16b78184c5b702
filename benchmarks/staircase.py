"""Adaptive play against fixed designs, for simulated players.

python -m benchmarks.staircase [RUNS]    (for each figure; 1,000 by default)
"""

import math
import sys
from collections import Counter
from random import Random

import numpy as np

from sparring.stats.staircase import Play, half_level, level_ratio, next_level

TOP, LOWEST, HIGHEST = 40, 3, 36  # the players' levels lie between the last two
RATIO, SLOPE, SLIPS, POWER = 1.5, 4, 0.01, 0.8  # of the two players to tell apart
CALLS = (32, 48, 56, 64, 72, 80, 96, 128)
FIXED = [[10], [7, 16], [5, 10, 21], [6, 11, 19], [4, 8, 14, 26], [4, 6, 9, 13, 19, 28]]


def logistic(half, slope, slips):
    return lambda level: (1 - slips) / (1 + (1 - 2 * slips) * (level / half) ** slope)


def exponential(half, power):
    """A player who slips at a steady rate, on work that grows as a power of the level. It is no logistic curve."""
    return lambda level: 0.5 ** ((level / half) ** power)


def played(chance, calls, rng, levels=None):
    plays = []
    for call in range(calls):
        level = levels[call % len(levels)] if levels else next_level(plays, TOP)
        plays.append(Play(level, rng.random() < chance(level)))
    return plays


def drawn(rng, highest=HIGHEST):
    return math.exp(rng.uniform(math.log(LOWEST), math.log(highest)))


def coverage(player, calls, runs, rng):
    halves = [drawn(rng) for _ in range(runs)]
    found = (half_level(played(player(half), calls, rng), TOP) for half in halves)
    return np.mean([each.low <= half <= each.high for half, each in zip(halves, found, strict=True)])


def false_separations(one, other, runs, rng):
    """How often two players of one level are told apart after 42 calls each."""
    halves = [drawn(rng) for _ in range(runs)]
    found = (level_ratio(played(one(half), 42, rng), played(other(half), 42, rng), TOP) for half in halves)
    return np.mean([not ratio.low <= 1 <= ratio.high for ratio in found])


def wins_differ(better, worse):
    """The Cochran-Mantel-Haenszel test, which suits players who met the same levels."""
    tries = Counter(play.level for play in better)
    wins = Counter(play.level for play in better + worse if play.won)
    variance = sum(wins[level] * (2 * n - wins[level]) / (4 * (2 * n - 1)) for level, n in tries.items())
    return sum(play.won for play in better) - sum(play.won for play in worse) > 2 * 1.96 * math.sqrt(variance)


def calls_to_separate(levels, runs, rng):
    """The fewest calls to each player that tell them apart in most runs. Fixed designs get a choice of tests."""
    for calls in CALLS:
        by_level = by_wins = 0
        for _ in range(runs):
            half = drawn(rng, HIGHEST / RATIO)
            better, worse = (played(logistic(h, SLOPE, SLIPS), calls, rng, levels) for h in (half * RATIO, half))
            by_level += level_ratio(better, worse, TOP).low > 1
            by_wins += bool(levels) and wins_differ(better, worse)
        if max(by_level, by_wins) >= POWER * runs:
            return calls
    return f"over {CALLS[-1]}"


PLAYERS = {
    "slope 2": lambda half: logistic(half, 2, 0),
    "slope 4, 5% slips": lambda half: logistic(half, 4, 0.05),
    "slope 10": lambda half: logistic(half, 10, 0.01),
    "steady slips": lambda half: exponential(half, 2),
}

if __name__ == "__main__":
    runs, rng = int(sys.argv[1]) if sys.argv[1:] else 1000, Random(0)
    for name, player in PLAYERS.items():
        shares = ", ".join(f"{coverage(player, calls, runs, rng):.1%} at {calls}" for calls in (12, 42, 100))
        print(f"{name}: coverage {shares} calls", flush=True)
    for one, other in (("slope 2", "slope 10"), ("slope 4, 5% slips", "steady slips")):
        print(f"{one} and {other}: {false_separations(PLAYERS[one], PLAYERS[other], runs, rng):.1%} told apart wrongly")
    for levels in (None, *FIXED):
        print(f"levels {levels or 'adaptive'}: {calls_to_separate(levels, runs // 2, rng)} calls", flush=True)
