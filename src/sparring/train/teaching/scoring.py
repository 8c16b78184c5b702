"""A study's estimates, from its scores."""

import math
import statistics
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from sparring.results.results import Results
from sparring.stats.agreement import mean_ranks
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean
from sparring.train.suites import change


def mean_gain(first: Results[Any, Any], second: Results[Any, Any]) -> Estimate | None:
    """How far `second` is above `first`, as a mean in which suites count alike.

    Three kinds of noise are added in squares: each suite's tasks, and the spread between each side's copies.
    """
    changes = {name: change(first.where(suite=name), own).gain for name, own in second.by("suite").items()}
    if not (gains := {name: gain for name, gain in changes.items() if gain}):
        return None
    value = statistics.fmean(gain.value for gain in gains.values())
    copies = [_between_copies(side, gains) for side in (first, second)]
    below = math.hypot(*((gain.value - gain.low) / len(gains) for gain in gains.values()), *copies)
    above = math.hypot(*((gain.high - gain.value) / len(gains) for gain in gains.values()), *copies)
    return Estimate(value, max(-1.0, value - below), min(1.0, value + above), sum(gain.n for gain in gains.values()))


def _between_copies(scores: Results[Any, Any], suites: Container[str]) -> float:
    """Half the interval of the copies' mean score, or 0 for a single copy, which shows no spread."""
    rates = [
        [statistics.fmean(score.value for score in own if score.value is not None) for own in played]
        for copy in scores.by("copy").values()
        if (played := [own for name, own in copy.by("suite").items() if name in suites and own.units])
    ]
    found = mean([statistics.fmean(each) for each in rates] or [0.0], 0.0)
    return (found.high - found.low) / 2


def rank_correlation(lifts: Sequence[float], gains: Sequence[float]) -> Estimate | None:
    """Spearman's, with Fisher's interval on Bonett and Wright's variance. None if either side is all ties."""
    ranks = [mean_ranks(np.round(side, 12)) for side in (lifts, gains)]
    count = len(lifts)
    if count < 2 or not all(np.ptp(side) for side in ranks):
        return None
    value = round(statistics.correlation(*(side.tolist() for side in ranks)), 12)
    if count < 4:
        return Estimate(value, -1.0, 1.0, count)
    # A few sets are often in perfect order by chance, and Fisher's interval would then have no width.
    centre, half = math.atanh(value * (count - 1) / count), 1.96 * math.sqrt((1 + value**2 / 2) / (count - 3))
    return Estimate(value, min(value, math.tanh(centre - half)), max(value, math.tanh(centre + half)), count)
