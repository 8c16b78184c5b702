"""Do 95% intervals on rating differences cover the truth? Simulated matches, no models.

Width is the mean width over the width that the estimates' true spread requires.
Run: python -m benchmarks.ratings_coverage
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sparring.stats.ratings import ELO, Matches, Ratings


class Design(NamedTuple):
    models: int
    spread: float  # the deviation of true ratings
    per_pair: int = 4
    ties: float = 0.0  # the share of ties between equals
    items: int = 0  # if any, every pair meets on each, and each item suits some models more than others
    random_matches: int = 0  # if any, these replace the round robin, with some models far busier than others


DESIGNS = {
    "2 models, 4 matches": Design(2, 150),
    "2 models, 4 matches, half of them ties": Design(2, 100, ties=0.5),
    "2 equal models, 10 matches": Design(2, 0, per_pair=10),
    "3 models, 4 a pair": Design(3, 200, ties=0.2),
    "10 models, 4 a pair": Design(10, 150, ties=0.2),
    "6 models far apart, 4 a pair": Design(6, 600),
    "5 models, 100 a pair, mostly ties": Design(5, 50, per_pair=100, ties=0.8),
    "4 models, 6 items, 8 a pair on each": Design(4, 150, per_pair=8, items=6),
    "8 models, 40 items, 3 a pair on each": Design(8, 150, per_pair=3, items=40, ties=0.2),
    "20 models, 300 uneven matches": Design(20, 200, random_matches=300, ties=0.1),
    "60 models, 20,000 uneven matches": Design(60, 150, random_matches=20_000, ties=0.3),
}


def simulate(design, rng):
    """True ratings, and matches whose mean scores follow them."""
    truth = rng.normal(0, design.spread, design.models)
    if design.random_matches:
        busy = rng.lognormal(0, 0.8, design.models)
        a, b = rng.choice(design.models, (2, design.random_matches), p=busy / busy.sum())
    else:
        pairs = list(itertools.combinations(range(design.models), 2))
        a, b = np.array(pairs * design.per_pair * max(1, design.items)).T
    p = expit((truth[a] - truth[b]) / ELO)
    clusters = np.arange(len(a))
    if design.items:
        clusters = clusters * design.items // len(a)
        suits = rng.uniform(-0.5, 0.5, (design.items, design.models))
        p = p + np.minimum(p, 1 - p) * (suits[clusters, a] - suits[clusters, b])
    tie, draw = 2 * design.ties * np.minimum(p, 1 - p), rng.random(len(a))
    scores = np.where(draw < tie, 0.5, draw < p + tie / 2)
    return truth, Matches([str(n) for n in range(design.models)], a, b, scores, clusters)


def measure(design, trials, seed=0):
    """Coverage and width, on three random pairs in each trial."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(trials):
        truth, matches = simulate(design, rng)
        ratings = Ratings(matches)
        for a, b in {tuple(sorted(rng.choice(design.models, 2, replace=False))) for _ in range(3)}:
            if gap := ratings.gap(str(a), str(b)):
                found.append(np.array([gap.value, gap.low, gap.high]) - (truth[a] - truth[b]))
    error, low, high = np.array(found).T
    return ((low <= 0) & (high >= 0)).mean(), (high - low).mean() / (2 * 1.96 * np.sqrt((error**2).mean()))


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        coverage, width = measure(design, trials=3000 // design.models + 100)
        print(f"{name:42} coverage {coverage:.1%}  width {width:.2f}", flush=True)
