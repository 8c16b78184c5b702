"""What repeats took in time, tokens and dollars, set against what they achieved."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from sparring.engine.effort import Effort, effort_of
from sparring.protocols.pipeline.scoring import Chain, PipelineResults, estimate
from sparring.report.sections import frontier
from sparring.report.sentences import listed

_GAINS, _COSTS = ("stage_reached", "reward"), ("seconds", "cost", "tokens")


def costs_and_frontier(scores: PipelineResults, chains: dict[str, list[Chain]]) -> tuple[dict[str, Any], list[str]]:
    """Each model's mean costs and efficiency index under one mode, and the models on the frontier, cheapest first."""
    measures = {name: _measures(scores.where(model=name), own) for name, own in chains.items()}
    means = {name: {key: _mean(values) for key, values in own.items()} for name, own in measures.items()}
    largest = {key: max(own[key] or 0 for own in means.values()) for key in (*_GAINS, *_COSTS)}
    costs = {name: _index(measures[name], largest) | {key: own[key] for key in _COSTS} for name, own in means.items()}
    points = [(name, own["cost"], own["reward"] or 0) for name, own in means.items() if own["cost"] is not None]
    best = frontier(points)
    return costs, [name for name, _, _ in sorted(points, key=lambda point: point[1]) if name in best]


def _measures(own: PipelineResults, chains: list[Chain]) -> dict[str, list[Any]]:
    """Each measure's value in each of a model's repeats. It is empty if any is unknown."""
    programs = {own.config.names[model] for model in own.config.programs}

    def effort(chain: Chain) -> Effort:
        calls = [attempt.call for work in chain.works.values() for attempt in work.attempts]
        return Effort(0, 0, 0) if chain.model in programs else effort_of(own.journal, calls)

    efforts = list(map(effort, chains))
    measures = {key: [score.value for score in own.where(key)] for key in _GAINS}
    measures |= {key: [getattr(each, key) for each in efforts] for key in _COSTS}
    return {key: [] if None in values else values for key, values in measures.items()}


def _index(measures: dict[str, list[float]], largest: dict[str, float]) -> dict[str, Any]:
    """The mean of five parts, each against the largest of the models' means."""
    parts = {key: [value / largest[key] if largest[key] else 0.0 for value in each] for key, each in measures.items()}
    parts |= {key: [1 - part for part in parts[key]] for key in _COSTS}
    index = estimate(list(map(fmean, zip(*parts.values(), strict=True)))) if all(parts.values()) else None
    return {"efficiency": index, "efficiency_parts": {key: _mean(values) for key, values in parts.items()}}


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def warnings(models: dict[str, Any]) -> Iterator[str]:
    def lacking(key: str) -> list[str]:
        return [name for name, modes in models.items() if any(m["repeats"] and m[key] is None for m in modes.values())]

    if uncounted := lacking("tokens"):
        yield f"No efficiency index for {listed(uncounted)}, since some replies came with no count of tokens."
    if unpriced := [name for name in lacking("cost") if name not in uncounted]:
        advice = "Give each model a `price` and run again, which buys nothing."
        yield f"No efficiency index for {listed(unpriced)}, since some calls are of unknown cost. {advice}"
