"""A study's estimates, from its plays."""

import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from sparring.play.environment import Environment
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.means import mean
from sparring.train.steps import Step
from sparring.train.suites import Change, Suite, change
from sparring.train.trainer import Scores

# For each copy, its scores on each suite.
Marks = Sequence[Sequence[Floats]]


class Lifted(NamedTuple):
    """The untrained learner's plays of some environments, without and with their hints."""

    environments: Sequence[Environment]
    suite: Suite
    plain: Scores
    hinted: Scores

    @property
    def overall(self) -> Change:
        return change(self.suite, self.plain.array, self.hinted.array)

    @property
    def of_each(self) -> dict[str, float]:
        """NaN for an environment with no pair of plays that did not crash."""
        rows = (self.hinted.array - self.plain.array).reshape(len(self.environments), -1)
        pairs = [row[~np.isnan(row)] for row in rows]
        return {e.name: float(p.mean()) if p.size else math.nan for e, p in zip(self.environments, pairs, strict=True)}


class Copy(NamedTuple):
    folder: Path
    log: Sequence[Step]
    after: Sequence[Scores]


class Taught(NamedTuple):
    """One set: the lift that its hints give, and the copies that were trained on it."""

    lifted: Lifted
    copies: Sequence[Copy]

    @property
    def marks(self) -> Marks:
        return [[scores.array for scores in copy.after] for copy in self.copies]


def mean_gain(suites: Sequence[Suite], first: Marks, second: Marks) -> Estimate | None:
    """How far `second` is above `first`, as a mean in which suites count alike.

    Three kinds of noise are added in squares: each suite's tasks, and the spread between each side's copies.
    """
    changes = [
        change(suite, *(np.mean([copy[at] for copy in side], axis=0) for side in (first, second))).gain
        for at, suite in enumerate(suites)
    ]
    if not (gains := {at: gain for at, gain in enumerate(changes) if gain}):
        return None
    value = statistics.fmean(gain.value for gain in gains.values())
    copies = [_between_copies([[copy[at] for at in gains] for copy in side]) for side in (first, second)]
    below = math.hypot(*((gain.value - gain.low) / len(gains) for gain in gains.values()), *copies)
    above = math.hypot(*((gain.high - gain.value) / len(gains) for gain in gains.values()), *copies)
    return Estimate(value, max(-1.0, value - below), min(1.0, value + above), sum(gain.n for gain in gains.values()))


def _between_copies(marks: Marks) -> float:
    """Half the interval of the copies' mean score, or 0 for a single copy, which shows no spread."""
    found = mean([statistics.fmean(float(np.nanmean(scores)) for scores in copy) for copy in marks], 0.0)
    return (found.high - found.low) / 2


def rank_correlation(lifts: Sequence[float], gains: Sequence[float]) -> Estimate | None:
    """Spearman's, with Fisher's interval on Bonett and Wright's variance. None if either side is all ties."""
    ranks = [rankdata(np.round(side, 12)) for side in (lifts, gains)]
    count = len(lifts)
    if count < 2 or not all(np.ptp(side) for side in ranks):
        return None
    value = round(statistics.correlation(*(side.tolist() for side in ranks)), 12)
    if count < 4:
        return Estimate(value, -1.0, 1.0, count)
    # A few sets are often in perfect order by chance, and Fisher's interval would then have no width.
    centre, half = math.atanh(value * (count - 1) / count), 1.96 * math.sqrt((1 + value**2 / 2) / (count - 3))
    return Estimate(value, min(value, math.tanh(centre - half)), max(value, math.tanh(centre + half)), count)
