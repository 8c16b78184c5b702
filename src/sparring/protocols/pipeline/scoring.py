"""From records to scores. The sampling unit is a repeat of the whole pipeline."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sparring.engine.effort import Effort, effort_of
from sparring.engine.journal import Journal
from sparring.protocols.pipeline.chains import Chain, read_chain, repeats_of
from sparring.protocols.pipeline.records import PipelineJob, Work
from sparring.protocols.pipeline.settings import Mode
from sparring.stats.intervals import Estimate, Share, contrast, share
from sparring.stats.means import scaled
from sparring.stats.ranks import Place, ranking

UNAIDED_BONUS = 1.2
_TRIALS_A_REPEAT = 2  # the most that one counts for; with more, intervals cover too little
_GAINS, _COSTS = ("stage_reached", "reward"), ("seconds", "cost", "tokens")


class Finished(NamedTuple):
    """A repeat whose stages are all done, in one mode."""

    number: int
    chain: Chain
    reward: float
    stage_reached: int
    seconds: float
    tokens: int | None
    cost: float | None


Field = dict[str, list[Finished]]  # by the model's name


def reward(chain: Chain, weights: Mapping[str, float]) -> float:
    """The weighted mean score, in which a stage that builds on no reference weighs more."""
    parts = [(w.marks.score, weights[name] * (1 if w.references else UNAIDED_BONUS)) for name, w in chain.items()]
    return sum(score * weight for score, weight in parts) / sum(weight for _, weight in parts)


def read_field(journal: Journal, job: PipelineJob, mode: Mode) -> Field:
    weights = {stage.name: stage.terms.weight for stage in job.sources.pipeline.stages}
    field: Field = {name: [] for name in job.config.models}
    for model, name in job.config.names.items():
        for number in repeats_of(job):
            if len(chain := read_chain(journal, job, model, number, mode)) < len(weights):
                continue
            calls = [attempt.call for work in chain.values() for attempt in work.attempts]
            effort = Effort(0, 0, 0) if model in job.config.programs else effort_of(journal, calls)
            passed = [place for place, w in enumerate(chain.values(), 1) if w.marks.score >= job.settings.pass_mark]
            field[name].append(Finished(number, chain, reward(chain, weights), max(passed, default=0), *effort))
    return field


def score(fields: Mapping[Mode, Field], job: PipelineJob) -> dict[str, Any]:
    stages, exams = job.sources.pipeline.stages, job.sources.exams
    total = sum(stage.terms.weight for stage in stages)
    models = {name: {mode: _model(field, name, job) for mode, field in fields.items()} for name in job.config.models}
    return {
        "models": models,
        "rankings": {mode: _ranking(field) for mode, field in fields.items()},
        "frontier": {mode: _frontier(field) for mode, field in fields.items()},
        "stages": {
            stage.name: {
                "weight": stage.terms.weight / total,
                "visible": len(exams[stage.name].tests.visible),
                "hidden": len(exams[stage.name].tests.hidden),
                "stub": exams[stage.name].stub,
            }
            for stage in stages
        },
    }


def estimate(values: Sequence[float], level: float = 0.95) -> Estimate | None:
    """The mean of scores from 0 to 1. Repeats that agree closely may yet hide a rare collapse."""
    return share(Share.of_units(values, _TRIALS_A_REPEAT * len(values)), level)


def _model(field: Field, name: str, job: PipelineJob) -> dict[str, Any]:
    done, planned, stages = field[name], job.settings.repeats, job.sources.pipeline.references
    earned, parts = sum(each.reward for each in done), _efficiency_parts(field, name)
    reached = estimate([each.stage_reached / len(stages) for each in done])
    known = [values for values in parts.values() if values]
    return {
        "reward": estimate([each.reward for each in done]),
        "stage_reached": scaled(reached, len(stages)) if reached else None,
        "efficiency": estimate(list(map(fmean, zip(*known, strict=True)))) if len(known) == len(parts) else None,
        "efficiency_parts": {part: fmean(values) if values else None for part, values in parts.items()},
        **{measure: _mean(done, measure) for measure in _COSTS},
        "stages": {stage: _stage([each.chain[stage] for each in done], job.settings.pass_mark) for stage in stages},
        "coverage": {
            "planned": planned,
            "scored": len(done),
            "bounds": [earned / planned, (earned + planned - len(done)) / planned],
        },
        "repeats": [
            {
                "repeat": each.number,
                "reward": each.reward,
                "scores": {stage: work.marks.score for stage, work in each.chain.items()},
                "swapped": list(each.chain.values())[-1].references,
            }
            for each in done
        ],
    }


def _stage(works: Sequence[Work], pass_mark: float) -> dict[str, Any]:
    scores = [work.marks.score for work in works]
    return {
        "score": estimate(scores),
        "completion": estimate([score >= pass_mark for score in scores]),
        "perfect": estimate([score == 1 for score in scores]),
        "attempts": fmean(len(work.attempts) for work in works) if works else None,
    }


def _mean(done: Sequence[Finished], measure: str) -> float | None:
    values = [getattr(each, measure) for each in done]
    return None if not values or None in values else fmean(values)


def _efficiency_parts(field: Field, name: str) -> dict[str, list[float]]:
    """Each part of the index for each repeat, against the largest of the models' means. An unknown one is empty."""
    parts: dict[str, list[float]] = {}
    for measure in (*_GAINS, *_COSTS):
        largest = max(_mean(done, measure) or 0 for done in field.values())
        values = [getattr(each, measure) for each in field[name]]
        shares = [] if None in values else [value / largest if largest else 0.0 for value in values]
        parts[measure] = shares if measure in _GAINS else [1 - part for part in shares]
    return parts


def _ranking(field: Field) -> list[Place]:
    rewards = {name: [each.reward for each in done] for name, done in field.items() if done}

    def gap(first: str, second: str, level: float) -> Estimate | None:
        ahead, behind = (estimate(rewards[name], level) for name in (first, second))
        return contrast(ahead, behind) if ahead and behind else None

    return ranking({name: fmean(values) for name, values in rewards.items()}, gap)


def _frontier(field: Field) -> list[str]:
    """The models of known cost that no other matches in both cost and reward and beats in one, cheapest first."""
    points = {
        name: (cost, fmean(each.reward for each in done))
        for name, done in field.items()
        if (cost := _mean(done, "cost")) is not None
    }
    return [
        name
        for name, point in sorted(points.items(), key=lambda pair: pair[1])
        if not any(other != point and other[0] <= point[0] and other[1] >= point[1] for other in points.values())
    ]
