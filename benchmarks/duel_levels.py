"""An adaptive duel of two simulated solvers on ten environments, whose levels differ in difficulty.

python -m benchmarks.duel_levels [RUNS]    (for each row; 50 by default)
"""

import math
import sys
from random import Random
from statistics import geometric_mean as true_mean

import numpy as np

from benchmarks.staircase import drawn, logistic, played
from sparring.stats.staircase import geometric_mean, half_level, level_ratio

GAP, SPREAD = 1.5, 0.5  # between the solvers' levels, and of the logarithms of the environments'


def duel(slope, seeds, rng):
    """The share of the two intervals that cover, and whether the solvers are told apart."""
    middle = drawn(rng, 16)
    halves = [middle * math.exp(rng.gauss(0, SPREAD)) for _ in range(10)]
    pairs = [[played([logistic(gap * half, slope)], seeds, rng)[0] for gap in (GAP, 1)] for half in halves]
    top = max(play.level for pair in pairs for path in pair for play in path)
    levels = [geometric_mean([half_level(pair[side], top) for pair in pairs]) for side in (0, 1)]
    covered = [each.low <= gap * true_mean(halves) <= each.high for each, gap in zip(levels, (GAP, 1), strict=True)]
    return np.mean(covered), geometric_mean([level_ratio(*pair, top) for pair in pairs]).low > 1


if __name__ == "__main__":
    runs, rng = int(sys.argv[1]) if sys.argv[1:] else 50, Random(0)
    for seeds in (8, 16):
        for slope in (2, 4, 8):
            covered, apart = np.mean([duel(slope, seeds, rng) for _ in range(runs)], axis=0)
            print(f"{seeds} seeds, slope {slope}: covers {covered:.0%}, told apart in {apart:.0%}", flush=True)
