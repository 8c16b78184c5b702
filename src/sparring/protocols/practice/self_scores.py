"""How well an agent scored its own steps. A step without a self-score is left out, and the seed is the unit."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparring.protocols.practice.layout import EVALUATION, EXPLORATION
from sparring.protocols.practice.progress import Progress
from sparring.protocols.practice.records import Play
from sparring.stats.agreement import spearman
from sparring.stats.intervals import Estimate, Floats
from sparring.stats.rates import rate


def self_judgement(progress: Progress) -> dict[str, Any]:
    """On exploration's steps, as published. A course that does not explore is judged on evaluation's."""
    explores = bool(progress.course.explorations)
    seeds = [[play] for play in progress.explored] if explores else progress.by_seed
    units = [judged_steps(plays) for plays in seeds]
    hoped, earned = ([steps[:, column] > 0 for steps in units] for column in (0, 1))
    return {
        "agreement": rate(map(np.equal, hoped, earned)),
        "over_confidence": rate(map(np.greater, hoped, earned)),
        "under_confidence": rate(map(np.less, hoped, earned)),
        "agreement_by_chance": _by_chance(units),
        "nmae": _nmae(units),
        "coupling": _coupling(progress),
        "self_scores": {
            "phase": EXPLORATION if explores else EVALUATION,
            "steps": sum(turn.reward is not None for plays in seeds for play in plays for turn in play.turns),
            "scored": sum(map(len, units)),
        },
    }


def judged_steps(plays: Iterable[Play]) -> Floats:
    """A row of self-score and reward for each step that has both."""
    pairs = [(turn.self_score, turn.reward) for play in plays for turn in play.turns]
    return np.array([pair for pair in pairs if None not in pair], dtype=float).reshape(-1, 2)


def _by_chance(units: Sequence[Floats]) -> float | None:
    """The agreement of these self-scores if they were dealt to the steps at random. Sparse rewards make it high."""
    if not any(map(len, units)):
        return None
    hoped, earned = (np.vstack(units) > 0).mean(axis=0)
    return float(hoped * earned + (1 - hoped) * (1 - earned))


def _nmae(units: Sequence[Floats]) -> Estimate | None:
    """Min-max scaling is undefined where the self-scores or the rewards never vary."""
    if not any(map(len, units)):
        return None
    lows, spans = np.vstack(units).min(axis=0), np.ptp(np.vstack(units), axis=0)
    return rate(np.abs(np.diff((steps - lows) / spans))[:, 0] for steps in units) if spans.all() else None


def _coupling(progress: Progress) -> Estimate | None:
    """Between the agreement in each block of exploration and the gain over that block."""
    if progress.curve is None:
        return None
    blocks = [judged_steps(progress.explored[start:end]) > 0 for start, end in itertools.pairwise(progress.places)]
    gains = np.diff(progress.curve.scores.mean(axis=0))
    pairs = [(np.equal(*steps.T).mean(), gain) for steps, gain in zip(blocks, gains, strict=True) if len(steps)]
    return spearman(*np.round(pairs, 9).T) if len(pairs) > 1 else None
