"""What an adaptive run found: the level at which each model gets half right."""

import itertools
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from sparring.protocols.history.layout import HistoryResults
from sparring.report.sections import Amount, Panel, Section
from sparring.results.tables import Row, table
from sparring.stats.intervals import Estimate
from sparring.stats.staircase import Play, level_ratio
from sparring.text import count_of

Data = Mapping[str, Any]
TITLE = "Level at which half are right"


def plays(answers: HistoryResults) -> list[Play]:
    """Of one model. A sample is one play, however often it was answered."""
    levels = answers.by("level").items()
    return [Play(int(level), fmean(tries)) for level, each in levels for tries in each.units.values()]


def ranked(models: Data) -> dict[str, Estimate]:
    """The levels of the models that have one, highest first."""
    found = {name: model["level"] for name, model in models.items() if model["level"]}
    return dict(sorted(found.items(), key=lambda each: -each[1].value))


def ratios(answers: HistoryResults, models: Data) -> list[dict[str, Any]]:
    played, top = {name: plays(answers.where(model=name)) for name in ranked(models)}, answers.config.settings.max_level
    pairs = itertools.combinations(played, 2)
    return [{"first": a, "second": b, "ratio": level_ratio(played[a], played[b], top)} for a, b in pairs]


def summary(data: Data, labels: Mapping[str, str], top: int) -> Iterator[str]:
    for name, level in ranked(data["models"]).items():
        if level.value > top:
            yield (
                f"{labels[name]} gets over half right at level {top}, the highest allowed. Its own level is at least "
                f"{level.low:.1f}. To find it, run again with --set history.max_level={2 * top}."
            )
        elif level.value < 1:
            yield f"{labels[name]} gets under half right at level 1. Tiers 1 and 2 are easier."
        else:
            yield (
                f"{labels[name]} gets half right at level {level.value:.1f} "
                f"(95% interval {level.low:.1f} to {level.high:.1f}), from {count_of(level.n, 'sample')}."
            )
    for pair in data["ratios"][:1]:
        verdict = "is clearly above" if pair["ratio"].low > 1 else "cannot yet be told from"
        yield f"{labels[pair['first']]} {verdict} {labels[pair['second']]}."
    yield "The level rose after right answers and fell after wrong ones, so shares of right answers rank nobody."


def warnings(data: Data, labels: Mapping[str, str]) -> Iterator[str]:
    for name, model in data["models"].items():
        if cut := model["too_long"] + model["truncated"]:
            yield (
                f"{labels[name]}: {cut:,} of its losses are prompts that did not fit or replies that were cut off, "
                "so its level partly measures its limits on tokens."
            )


def sections(results: HistoryResults, data: Data) -> list[Section]:
    labels, levels = results.config.labels, ranked(data["models"])
    answers = {name: results.where("accuracy", model=name) for name in [*levels, *data["models"]]}

    def row(name: str, own: HistoryResults) -> Row:
        model = data["models"][name]
        return [labels[name], own.link(Amount(model["level"])), f"{model['scored']:,} of {model['planned']:,}"]

    return [
        table(
            TITLE,
            "With 95% intervals. A level beyond those that were played is only a bound.",
            ["Model", "Level", "Scored"],
            [row(*each) for each in answers.items()],
            Panel(TITLE, [(labels[name], level) for name, level in levels.items()], shares=False),
            headline=True,
        ),
        table(
            "Ratios between models",
            "How many times as high one level is as the other. An interval above 1 tells them apart.",
            ["Model", "Against", "Ratio"],
            [
                [labels[pair["first"]], labels[pair["second"]], answers[pair["second"]].link(Amount(pair["ratio"], 2))]
                for pair in data["ratios"]
            ],
        ),
        table(
            "Accuracy by level",
            "Percent, at each level that a model reached.",
            ["Model", "Level", "Answers", "Right"],
            [
                [labels[name], level, own.where(level=level).count(), own.where(level=level).cell()]
                for name, own in answers.items()
                for level in data["models"][name]["levels"]
            ],
        ),
    ]
