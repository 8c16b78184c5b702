"""A pipeline's findings: the data of result.json, and its summary and warnings."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from sparring.protocols.pipeline import efficiency, tables
from sparring.protocols.pipeline.marking import MARKER_FAILURE
from sparring.protocols.pipeline.modules import SKIPPED
from sparring.protocols.pipeline.scoring import Chain, PipelineResults, finished_under, main_rewards, reward
from sparring.protocols.pipeline.settings import MODE_NAMES
from sparring.report.result import Findings, Headline
from sparring.report.sections import percent
from sparring.stats.means import scaled
from sparring.text import count_of

_SWAPPED = "mean reward when the reference replaces each failed module"


def findings(results: PipelineResults) -> Findings:
    config, weights, exams = results.config, results.config.sources.pipeline.weights, results.config.sources.exams
    finished = [chain for chain in results.records(Chain) if len(chain.works) == len(weights)]
    data: dict[str, Any] = {"models": {name: {} for name in config.models}, "rankings": {}, "frontier": {}}
    for mode in config.settings.modes:
        scores = finished_under(results, mode)
        chains = {name: [c for c in finished if (c.model, c.mode) == (name, mode)] for name in config.models}
        costs, data["frontier"][mode] = efficiency.costs_and_frontier(scores, chains)
        data["rankings"][mode] = scores.where("reward").ranking()
        for name, modes in data["models"].items():
            modes[mode] = _model(scores.where(model=name), chains[name]) | costs[name]
    data["stages"] = {
        name: {
            "weight": weight / sum(weights.values()),
            "visible": len(exams[name].tests.visible),
            "hidden": len(exams[name].tests.hidden),
            "stub": exams[name].stub,
        }
        for name, weight in weights.items()
    }
    main, stages = main_rewards(results), main_rewards(results, "score").scores
    rewards = {name: main.where(model=name).estimate() for name in config.models}
    standing = main.standing("mean reward" if "cascade" in config.settings.modes else _SWAPPED, main.ranking())
    return Findings(
        "Staged pipeline",
        data,
        list(_summary(results, data)),
        list(tables.sections(results, data)),
        [*_warnings(data, finished), *efficiency.warnings(data["models"])],
        headline=Headline(
            f"Mean reward under {main.evidence['mode']}", rewards, evidence=main.evidence, attempts=stages
        ),
        conclusion=standing.conclusion() if standing else None,
        about="Models write a program in stages, and hidden tests mark each stage.",
    )


def _model(own: PipelineResults, chains: list[Chain]) -> dict[str, Any]:
    """One model's finished repeats under one mode. `bounds` hold however the others turn out."""
    planned, weights = own.config.settings.repeats, own.config.sources.pipeline.weights
    reached, earned = own.where("stage_reached").estimate(), sum(reward(chain.works, weights) for chain in chains)

    def stage(name: str) -> dict[str, Any]:
        rates = {metric: own.where(metric, stage=name).estimate() for metric in ("score", "completion", "perfect")}
        return rates | {"attempts": fmean(len(chain.works[name].attempts) for chain in chains) if chains else None}

    return {
        "reward": own.where("reward").estimate(),
        "stage_reached": scaled(reached, len(weights)) if reached else None,
        "stages": {name: stage(name) for name in weights},
        "coverage": {
            "planned": planned,
            "scored": len(chains),
            "bounds": [earned / planned, (earned + planned - len(chains)) / planned],
        },
        "repeats": [
            {
                "repeat": chain.repeat,
                "reward": reward(chain.works, weights),
                "scores": {name: work.marks.score for name, work in chain.works.items()},
                "swapped": list(chain.works.values())[-1].references,
            }
            for chain in chains
        ],
    }


def _summary(results: PipelineResults, data: dict[str, Any]) -> Iterator[str]:
    settings, scored = results.config.settings, len(results.where("reward"))
    if not scored:
        yield "No repeat of the pipeline has been finished."
        return
    players, stages = count_of(len(data["models"]), "player"), count_of(len(data["stages"]), "stage")
    yield f"{players} on {stages}, with {count_of(settings.repeats, 'repeat')} each."
    swapped = finished_under(results, "swap").where("reward")
    if "cascade" in settings.modes and (standing := swapped.standing(_SWAPPED, swapped.ranking())):
        yield standing.sentence()
    if scored < (planned := len(data["models"]) * len(settings.modes) * settings.repeats):
        yield f"Over all models and modes, {scored:,} of {planned:,} repeats are finished. Only those are scored."


def _warnings(data: dict[str, Any], finished: list[Chain]) -> Iterator[str]:
    """Missing repeats, and zeros that may say more about the pipeline's marker or limits than about the model."""
    for name, modes in data["models"].items():
        for mode, found in modes.items():
            if (coverage := found["coverage"])["scored"] < coverage["planned"]:
                low, high = map(percent, coverage["bounds"])
                yield (
                    f"{name}: {coverage['scored']} of {coverage['planned']} repeats are finished under "
                    f"{MODE_NAMES[mode]}, so its mean reward on all lies between {low} and {high}."
                )
        works = {w.attempts[0].call: (stage, w) for c in finished if c.model == name for stage, w in c.works.items()}
        for kinds, what in (
            ([MARKER_FAILURE], "scored 0 because the marker failed on its output"),
            (["timeout", "stalled", SKIPPED], "scored 0 for passing a limit, or were not run after others had"),
        ):
            counts = Counter[str]()
            for stage, work in works.values():
                counts += Counter({stage: sum(work.marks.failures.get(kind, 0) for kind in kinds)})
            if counts:
                yield f"{name}: {count_of(counts.total(), 'hidden test')} {what}, in {', '.join(counts)}."
