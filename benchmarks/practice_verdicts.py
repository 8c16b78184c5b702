"""How often is a learner called improved, and do the intervals cover the truth? Simulated scores, no models.

Every curve has the default design (12 seeds, checkpoints at 0, 3, ..., 30) and goes through the product's own
scoring. A learner's later checkpoints all stand one standard deviation above its start.
Run: python -m benchmarks.practice_verdicts [CURVES]
"""

import math
import sys
from typing import NamedTuple

import numpy as np

from sparring.protocols.practice.measures import learning
from sparring.protocols.practice.settings import PracticeSettings
from sparring.stats.curves import Curve
from sparring.stats.means import reach_of


def wins(rate):
    return lambda rng, shape, lift: 1.0 * (rng.random(shape) < rate + lift), math.sqrt(rate * (1 - rate))


# How to draw scores whose mean is raised by `lift`, and their standard deviation at the start.
SCORES = {
    "normal": (lambda rng, shape, lift: rng.normal(10, 5, shape) + lift, 5),
    "exponential": (lambda rng, shape, lift: rng.exponential(5, shape) + lift, 5),
    "lognormal": (lambda rng, shape, lift: rng.lognormal(0, 1, shape) + lift, math.sqrt(math.e * (math.e - 1))),
    "skewed left": (lambda rng, shape, lift: 20 - rng.exponential(5, shape) + lift, 5),
    "0/1 at 10%": wins(0.1),
    "0/1 at 30%": wins(0.3),
    "0/1 at 50%": wins(0.5),
    # Each seed is played alike at every later checkpoint, as when any memory at all changes a greedy model's play.
    "persistent": (lambda rng, shape, lift: np.repeat(rng.normal(10, 5, (shape[0], 1)), shape[1], 1) + lift, 5),
}


class Rates(NamedTuple):
    improved: float
    worsened: float
    area_covered: float
    auc_plus_covered: float
    auc_plus: float
    auc_plus_noise: float


def measure(kind, learns, curves, settings=None, seed=0, greedy=False):
    """A greedy player scores the same at each play of a seed before practice."""
    settings, rng = settings or PracticeSettings(), np.random.default_rng(seed)
    draw, deviation = SCORES[kind]
    places, lift = np.array(settings.checkpoints, dtype=float), deviation * learns
    truth = lift * (places[-1] - places[1] / 2)
    rows = []
    for _ in range(curves):
        starts = draw(rng, (settings.seeds, settings.start_plays), 0)
        starts[:] = starts[:, :1] if greedy else starts
        later = draw(rng, (settings.seeds, len(places) - 1), lift)
        found = learning(Curve(places, starts, later, reach_of(np.hstack([starts, later]))), settings.eps)
        covered = [estimate.low <= truth <= estimate.high for estimate in (found.signed_area, found.auc_plus)]
        verdicts = [found.verdict == verdict for verdict in ("improved", "worsened")]
        rows.append([*verdicts, *covered, found.auc_plus.value, found.auc_plus_noise.value])
    return Rates(*np.mean(rows, axis=0))


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    for greedy in (False, True):
        print(f"{'A greedy player, or start_plays = 1' if greedy else 'Two starts that differ'}: {count} curves a cell")
        for name in SCORES:
            flat, rising = (measure(name, learns, count, greedy=greedy) for learns in (0, 1))
            print(
                f"  {name:12} no learning: improved {flat.improved:5.1%}, worsened {flat.worsened:5.1%}"
                f" | learner: improved {rising.improved:6.1%}"
                f" | coverage: area {flat.area_covered:.1%} and {rising.area_covered:.1%},"
                f" AUC+ {flat.auc_plus_covered:.1%} and {rising.auc_plus_covered:.1%}"
            )
    noise = measure("normal", 0, count, PracticeSettings(seeds=3, start_plays=1))
    print(f"Published design, no learning: AUC+ {noise.auc_plus:.1f}; shuffling predicts {noise.auc_plus_noise:.1f}")
