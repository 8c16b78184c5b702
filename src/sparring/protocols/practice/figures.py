"""The figures of a practice run. Each function draws one game."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sparring.protocols.practice.measures import Row
from sparring.protocols.practice.self_scores import judged_steps
from sparring.report.sections import Curves, Pairs, Scatter
from sparring.stats.curves import Curve
from sparring.stats.distributions import t_quantile
from sparring.stats.intervals import Estimate
from sparring.stats.rates import rate

# A game's rows, by the model's label.
Models = Mapping[str, list[Row]]


def gains(game: str, models: Models) -> Pairs:
    """Each curve's signed area, with the model that gained most first."""
    areas = [
        (label, [row.measures["corrected_area"] if row.measures["curve"][1:] else None for row in own])
        for label, own in models.items()
    ]
    areas.sort(key=lambda each: -max((area.value for area in each[1] if area), default=-math.inf))
    title = f"Area on {game}: the gain, added up over the episodes"
    pathways = [row.pathway for row in models[areas[0][0]]]
    return Pairs(title, pathways, areas, shares=False, marks=[("No change", 0.0)])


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
    return t_quantile(freedom + 1) * math.sqrt(variance * (1 + 1 / starts.shape[1]) / curve.seeds)


def learning_curves(game: str, models: Models, references: Mapping[str, Estimate | None]) -> list[Curves]:
    """A model's pathways share their start, and the widest of their noise bands. All the figures share a scale."""
    marks, figures = [(f"The {name} player", score.value) for name, score in references.items() if score], []
    for label, own in models.items():
        if curves := {row.pathway: row.progress.curve for row in own if row.progress.curve}:
            series = [(name, list(zip(c.places.tolist(), c.points, strict=True))) for name, c in curves.items()]
            longest = max(curves.values(), key=lambda curve: len(curve.places))
            start, reach = longest.points[0].value, max(filter(None, map(noise_reach, curves.values())), default=0)
            noise = [(place, start - reach, start + reach) for place in longest.places.tolist() if reach]
            figures.append(Curves(f"Mean score of {label} on {game}", "Practice episodes", series, False, marks, noise))
    span = [level for figure in figures for level in figure.levels]
    return [replace(figure, span=span) for figure in figures]


def self_scores(game: str, models: Models) -> Scatter:
    """A point for each model, over the steps of all its exploration, or of its evaluation if it explored nothing."""
    points = []
    for label, own in models.items():
        by_seed, explored = defaultdict(list), [play for row in own for play in row.progress.explored]
        for play in explored or [play for row in own for play in row.progress.plays]:
            by_seed[play.seed].append(play)
        hoped, earned = (rate(judged_steps(plays)[:, column] > 0 for plays in by_seed.values()) for column in (0, 1))
        if earned and hoped:
            points.append((label, earned, hoped))
    title = f"Steps of {game} on which it expected a reward (%)"
    return Scatter(title, "Steps that earned one (%)", points, guide="diagonal")
