"""The figures of a practice run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from sparring.protocols.practice.board import Progress
from sparring.protocols.practice.layout import PracticeJob
from sparring.protocols.practice.records import Turn
from sparring.protocols.practice.scoring import curve_count
from sparring.protocols.practice.settings import as_list
from sparring.report.sections import Curves, Pairs, Scatter
from sparring.stats.curves import Curve
from sparring.stats.rates import rate


def _grouped(board: Sequence[Progress], job: PracticeJob) -> dict[str, dict[str, list[Progress]]]:
    """By game, and then by the model's label."""
    groups: dict[str, dict[str, list[Progress]]] = defaultdict(lambda: defaultdict(list))
    names, labels = job.config.names, job.config.labels
    for progress in board:
        groups[progress.course.arena.game.name][labels[names[progress.course.model]]].append(progress)
    return groups


def gains(board: Sequence[Progress], job: PracticeJob) -> Iterator[Pairs]:
    """Each curve's signed area, with the model that gained most first."""
    among = curve_count(board)
    for game, models in _grouped(board, job).items():
        areas = [
            (label, [each.curve.area_among(among) if each.curve and each.curve.later.size else None for each in own])
            for label, own in models.items()
        ]
        areas.sort(key=lambda row: -max((area.value for area in row[1] if area), default=-math.inf))
        title = f"Area gained on {game}, in score times episodes"
        yield Pairs(title, as_list(job.settings.pathways), areas, shares=False, marks=[("No change", 0.0)])


def noise_reach(curve: Curve) -> float | None:
    """How far from its start a checkpoint stays 95% of the time if practice does nothing.

    The noise is what is left of the scores without each seed's mean and each pass's, so learning does not widen it.
    """
    starts = curve.starts if np.ptp(curve.starts, axis=1).any() else curve.starts[:, :1]  # a greedy model's are copies
    plays = np.hstack([starts, curve.later])
    if not (freedom := (curve.seeds - 1) * (plays.shape[1] - 1)):
        return None
    left = plays - plays.mean(axis=0) - plays.mean(axis=1, keepdims=True) + plays.mean()
    variance = float((left**2).sum()) / freedom
    return float(stdtrit(freedom, 0.975)) * math.sqrt(variance * (1 + 1 / starts.shape[1]) / curve.seeds)


def learning_curves(board: Sequence[Progress], job: PracticeJob, scales: Mapping[str, Any]) -> Iterator[Curves]:
    """A model's pathways share their start, and the widest of their noise bands. A game's figures share a scale."""
    for game, models in _grouped(board, job).items():
        marks = [(f"The {name} player", score.value) for name, score in scales[game].items() if score]
        figures = []
        for label, own in models.items():
            if not (curves := {each.course.pathway: each.curve for each in own if each.curve}):
                continue
            series = [(name, list(zip(c.places.tolist(), c.points, strict=True))) for name, c in curves.items()]
            longest = max(curves.values(), key=lambda curve: len(curve.places))
            start, reach = longest.points[0].value, max(filter(None, map(noise_reach, curves.values())), default=0)
            noise = [(place, start - reach, start + reach) for place in longest.places.tolist() if reach]
            figures.append(Curves(f"Mean score of {label} on {game}", "Practice episodes", series, False, marks, noise))
        span = [level for figure in figures for level in figure.levels]
        yield from (replace(figure, span=span) for figure in figures)


def self_scores(board: Sequence[Progress], job: PracticeJob) -> Iterator[Scatter]:
    """A point for each model, over the steps of all its exploration, or of its evaluation if it explored nothing."""
    for game, models in _grouped(board, job).items():
        points = []
        for label, own in models.items():
            by_seed: dict[int, list[Turn]] = defaultdict(list)
            for play in [play for each in own for play in each.explored] or [p for each in own for p in each.plays]:
                by_seed[play.seed] += [turn for turn in play.turns if None not in (turn.self_score, turn.reward)]
            earned = rate([(turn.reward or 0) > 0 for turn in turns] for turns in by_seed.values())
            hoped = rate([(turn.self_score or 0) > 0 for turn in turns] for turns in by_seed.values())
            if earned and hoped:
                points.append((label, earned, hoped))
        title = f"Steps of {game} on which it expected a reward (%)"
        yield Scatter(title, "Steps that earned one (%)", points, guide="diagonal")
