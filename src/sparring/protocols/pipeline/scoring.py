"""The scores of a repeat of the whole pipeline, which is the sampling unit."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.protocols.pipeline.records import PipelineConfig, Sources, Work, version_of
from sparring.protocols.pipeline.settings import MODE_NAMES, Mode, PipelineSettings
from sparring.results.metrics import Rate, Units
from sparring.results.results import Results
from sparring.results.tables import yes_no
from sparring.stats.intervals import Estimate, Share, contrast, share

PipelineResults = Results[PipelineSettings, Sources]

UNAIDED_BONUS = 1.2
_TRIALS_A_REPEAT = 2  # the most that one counts for; with more, intervals cover too little


class Chain(NamedTuple):
    """The work that is done in one repeat under one mode, by stage."""

    model: str
    repeat: int
    mode: Mode
    works: dict[str, Work]


class _RepeatRate(Rate):
    """A share that is measured once a repeat. Two models' repeats have nothing in common, so they are not paired."""

    def estimate(self, units: Units, level: float = 0.95) -> Estimate | None:
        return estimate([value for (value,) in units.values()], level)

    def difference(self, first: Units, second: Units, level: float = 0.95) -> Estimate | None:
        ahead, behind = self.estimate(first, level), self.estimate(second, level)
        return contrast(ahead, behind) if ahead and behind else None


_RATES = ("reward", "stage_reached", "score", "completion", "perfect")
METRICS = [_RepeatRate(name, unit="repeat", kind="stage") for name in _RATES]


def estimate(values: Sequence[float], level: float = 0.95) -> Estimate | None:
    """The mean of scores from 0 to 1. Repeats that agree closely may yet hide a rare collapse."""
    return share(Share.of_units(values, _TRIALS_A_REPEAT * len(values)), level)


def reward(works: Mapping[str, Work], weights: Mapping[str, float]) -> float:
    """The weighted mean score, in which a stage that builds on no reference weighs more."""
    parts = [(w.marks.score, weights[name] * (1 if w.references else UNAIDED_BONUS)) for name, w in works.items()]
    return sum(score * weight for score, weight in parts) / sum(weight for _, weight in parts)


async def record_scores(run: Run, config: PipelineConfig, chain: Chain) -> None:
    """Score each stage that is done, and the repeat once they all are. Reports count only finished repeats."""
    weights = config.sources.pipeline.weights
    version = version_of([(weight, config.sources.exams[stage].version) for stage, weight in weights.items()])
    finished, reached = len(chain.works) == len(weights), 0
    tags = {"mode": MODE_NAMES[chain.mode], "repeat": chain.repeat, "repeat_finished": yes_no(finished)}
    score = partial(run.score, model=chain.model, unit=f"{chain.mode}@{version} repeat {chain.repeat}")
    for number, (stage, work) in enumerate(run.note(chain).works.items(), 1):
        value = work.marks.score
        passed = value >= config.settings.pass_mark
        reached = number if passed else reached
        outcome = "no module" if work.source is None else "passed" if passed else "failed"
        for metric, each in (("score", value), ("completion", passed), ("perfect", value == 1)):
            await score(metric, each, item=stage, call=work.attempts[-1].call, tags=tags, stage=stage, outcome=outcome)
    if finished:
        await score("reward", reward(chain.works, weights), item="reward", tags=tags)
        await score("stage_reached", reached / len(weights), item="reward", tags=tags)


def finished_under(results: PipelineResults, mode: Mode) -> PipelineResults:
    return results.where(mode=MODE_NAMES[mode], repeat_finished="yes")


def main_rewards(results: PipelineResults, metric: str = "reward") -> PipelineResults:
    """One reward a repeat, since its modes are not independent: under cascade, if that was played."""
    return finished_under(results, "cascade" if "cascade" in results.config.settings.modes else "swap").where(metric)
