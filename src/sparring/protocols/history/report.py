"""A history run's findings, as the data of result.json."""

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sparring.protocols.history import layout, summary, tables
from sparring.protocols.history.freezing import Task
from sparring.protocols.history.layout import JUDGE_AUDIT, HistoryResults
from sparring.protocols.history.method import STAGE
from sparring.protocols.history.tables import FAILURES, OUTCOMES
from sparring.report.result import Findings, Headline
from sparring.results.commands import run_again
from sparring.results.edges import Edges, Wording
from sparring.results.judge_cards import card_warnings, judge_cards
from sparring.results.tables import spaced
from sparring.stats.rates import share_of

_ABOUT = "Models answer questions on long logs of events, in which later records correct earlier ones."


def findings(results: HistoryResults) -> Findings:
    return _adaptive(results) if results.config.settings.adaptive else _fixed(results)


def _adaptive(results: HistoryResults) -> Findings:
    """Models meet different samples, so they are compared by level and not by accuracy."""
    config, answers = results.config, results.where("accuracy")
    top, planned = config.settings.max_level, len(layout.slots(config))
    players = {name: answers.where(model=name) for name in map(config.names.__getitem__, layout.panels(config))}
    longer = run_again(results, count=2 * planned)
    harder = f"To find its level, {run_again(results, max_level=2 * top, count=2 * planned)}."
    easier = "Tiers 1 and 2 are easier."
    wording = Wording("Level at which half are right", "gets {} right", "sample", longer, easier)
    edges = Edges(players, wording, top)

    def model(name: str, own: HistoryResults) -> dict[str, Any]:
        levels = sorted(own.by("level").items(), key=lambda each: int(each[0]))
        return {
            **edges.of(name),
            **_tally(own, planned),
            "levels": {level: _tally(each, len(each.units)) for level, each in levels},
            "failures": _failures(own.where(examined="yes")),
        }

    models = {name: model(name, own) for name, own in players.items()}
    data = {"level": "adaptive", "repeats": config.settings.repeats, "models": models, "ratios": edges.ratios}
    return Findings(
        "Event histories",
        data,
        list(edges.details()),
        [
            *edges.sections(dict.fromkeys(models, planned * config.settings.repeats)),
            *tables.failure_sections(results, data),
        ],
        [
            f"{config.labels[name]}: {cut:,} of its losses are prompts that did not fit or replies that were cut off, "
            "so its level partly measures its limits on tokens."
            for name, each in models.items()
            if (cut := each["too_long"] + each["truncated"])
        ],
        headline=Headline(
            wording.title, dict.fromkeys(models) | edges.measured, (STAGE,), shares=False, evidence=answers.evidence
        ),
        conclusion=edges.conclusion(harder),
        about=_ABOUT,
    )


def _fixed(results: HistoryResults) -> Findings:
    config, answers = results.config, results.where("accuracy")
    settings, labels, tasks = config.settings, config.labels, results.records(Task)
    players = {name: answers.where(model=name) for name in map(config.names.__getitem__, layout.panels(config))}
    samples = {
        "tiers": Counter(sorted(str(slot.tier) for slot in layout.slots(config))),
        "families": Counter(sorted(task.facts.family for task in tasks)),
        "worlds": Counter(sorted(task.facts.world for task in tasks)),
    }

    def model(own: HistoryResults) -> dict[str, Any]:
        parts = {
            group: {part: _tally(own.where(**{tag: part}), count) for part, count in samples[group].items()}
            for group, tag in (("tiers", "tier"), ("families", "family"), ("worlds", "world"))
        }
        return {**_tally(own, samples["tiers"].total()), **parts, "failures": _failures(own.where(examined="yes"))}

    shared = answers.shared()
    places, each = shared.ranking(), shared.by("model")
    data: dict[str, Any] = {
        "scoring": settings.scoring,
        "repeats": settings.repeats,
        "samples": samples["tiers"],
        "level": settings.level,
        "median_depth": _median_depths(tasks),
        "models": {name: model(own) for name, own in players.items()},
        "ranking": places,
        "gaps": [
            {"first": a.name, "second": b.name, "gap": each[a.name].difference(each[b.name])}
            for a, b in itertools.combinations(places, 2)
        ],
        "shared_samples": len(shared.units),
        "judging": _judging(results) if settings.judged else None,
        "judge_cards": judge_cards(results, JUDGE_AUDIT),
    }
    scores = {name: each["avg"] for name, each in data["models"].items()}
    standing = shared.standing("accuracy" + ", on the samples that all have" * (len(shared) < len(answers)), places)
    return Findings(
        "Event histories",
        data,
        list(summary.summary(data, labels)),
        tables.sections(results, data),
        [*summary.warnings(data["judging"]), *card_warnings(data["judge_cards"])],
        anchor="judged" if settings.judged else None,
        anchoring=summary.anchoring(data["judging"]),
        headline=Headline("Right answers (%)", scores, (STAGE,), evidence=answers.evidence, attempts=answers.scores),
        conclusion=standing.conclusion() if standing else None,
        about=_ABOUT,
    )


def _median_depths(tasks: Sequence[Task]) -> dict[str, float]:
    """By tier, over the samples that state their depth."""
    depths = defaultdict(list)
    for task in tasks:
        if task.facts.depth is not None:
            depths[str(task.slot.tier)].append(task.facts.depth)
    return {tier: statistics.median(depths[tier]) for tier in sorted(depths)}


def _tally(answers: HistoryResults, samples: int) -> dict[str, Any]:
    """`pass` needs all of a sample's repeats. `bounds` hold whatever the missing answers turn out to be."""
    repeats, outcomes = answers.config.settings.repeats, Counter(score.tags["outcome"] for score in answers)
    planned, correct = samples * repeats, outcomes["correct"]
    return {
        "avg": answers.estimate(),
        "pass": share_of(max(values) for values in answers.units.values() if len(values) == repeats),
        "avg_fitting": answers.without(outcome="too long").estimate(),
        "scored": len(answers),
        "planned": planned,
        "bounds": [correct / planned, (correct + planned - len(answers)) / planned],
        **{outcome: outcomes[spaced(outcome)] for outcome in OUTCOMES},
    }


def _failures(wrong: HistoryResults) -> dict[str, Any]:
    """Shares of the wrong answers that were examined."""
    mistakes = sorted((-len(each), name) for name, each in wrong.by("mistake").items())
    return {
        "examined": len(wrong),
        "classes": {name: wrong.share(failure=spaced(name)) for name in FAILURES},
        "by_execution": wrong.share(classed_by="execution"),
        "by_chance": wrong.share(matched_by_chance="yes"),
        "by_checklist": wrong.share(classed_by="checklist"),
        "mistakes": {name: -count for count, name in mistakes},
    }


def _judging(results: HistoryResults) -> dict[str, Any]:
    """The judges against each other, and against scoring by value."""
    names, panels = results.config.names, layout.panels(results.config)
    judged, votes = results.where("accuracy", judged="yes"), results.where("vote")
    return {
        **_against_value(judged),
        "fleiss_kappa": judged.agreement(),
        "judges": {
            names[judge]: _against_value(votes.where(model=names[judge])) for judge in layout.judges(results.config)
        },
        "panels": {names[player]: [names[judge] for judge in panel] for player, panel in panels.items()},
        "self_judged": [names[player] for player, panel in panels.items() if player in panel],
        "avg_by_value": {names[p]: results.where("right by value", model=names[p]).estimate() for p in panels},
    }


def _against_value(verdicts: HistoryResults) -> dict[str, Any]:
    return {
        "verdicts": len(verdicts),
        "agrees_with_value": verdicts.share(agrees="yes"),
        "passes_wrong_values": verdicts.where(by_value="wrong").share(verdict="correct"),
        "fails_right_values": verdicts.where(by_value="right").share(verdict="wrong"),
    }
