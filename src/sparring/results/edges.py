"""What adaptive play found: the level at which each model passes half of its tasks."""

import itertools
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from sparring.report.sections import Amount, Panel, Section
from sparring.results.results import Results
from sparring.results.tables import Row, table
from sparring.stats.staircase import Play, half_level, level_ratio
from sparring.text import count_of


class Wording(NamedTuple):
    """How a protocol speaks of passing. `passes` has a gap for a share, as in `gets {} right`."""

    title: str
    passes: str
    task: str
    harder: str  # what to do about a model that is above the top level
    easier: str = ""


def plays(scores: Results[Any, Any]) -> list[Play]:
    """Of one model. An item is one play, however often it was tried."""
    tries: dict[tuple[int, str, str], list[float]] = {}
    for score in scores:
        if score.value is not None and "level" in score.tags:
            tries.setdefault((int(score.tags["level"]), score.unit, score.item), []).append(score.value)
    return [Play(level, fmean(values)) for (level, _, _), values in tries.items()]


class Edges:
    """Compares models by level, from each one's scores with the tag `level`.

    Attributes:
        levels: Each model's, or None if it has not played.
        ranked: The same without those, highest first.
    """

    def __init__(self, scores: Mapping[str, Results[Any, Any]], top: int, wording: Wording) -> None:
        self._scores, self._top, self._wording = scores, top, wording
        self._labels = {name: own.config.labels[name] for name, own in scores.items()}
        played = {name: plays(own) for name, own in scores.items()}
        self.levels = {name: half_level(own, top) for name, own in played.items()}
        found = [(name, level) for name, level in self.levels.items() if level]
        self.ranked = dict(sorted(found, key=lambda each: -each[1].value))
        self.ratios: list[dict[str, Any]] = [
            {"first": a, "second": b, "ratio": level_ratio(played[a], played[b], top)}
            for a, b in itertools.combinations(self.ranked, 2)
        ]

    def summary(self) -> Iterator[str]:
        labels, (_, passes, task, harder, easier) = self._labels, self._wording
        for name, level in self.ranked.items():
            if level.value > self._top:
                yield (
                    f"{labels[name]} {passes.format('over half')} at level {self._top}, the highest played. "
                    f"Its own level is at least {level.low:.1f}. {harder}"
                )
            elif level.value < 1:
                yield f"{labels[name]} {passes.format('under half')} at level 1. {easier}".strip()
            else:
                yield (
                    f"{labels[name]} {passes.format('half')} at level {level.value:.1f} "
                    f"(95% interval {level.low:.1f} to {level.high:.1f}), from {count_of(level.n, task)}."
                )
        for pair in self.ratios[:1]:
            verdict = "is clearly above" if pair["ratio"].low > 1 else "cannot yet be told from"
            yield f"{labels[pair['first']]} {verdict} {labels[pair['second']]}."
        yield "The level rose after passes and fell after failures, so pass rates rank nobody."

    def sections(self, planned: Mapping[str, int]) -> list[Section]:
        labels, title = self._labels, self._wording.title
        scores = {name: self._scores[name] for name in [*self.ranked, *self.levels]}

        def row(name: str, own: Results[Any, Any]) -> Row:
            return [labels[name], own.link(Amount(self.levels[name])), f"{len(own):,} of {planned[name]:,}"]

        def ratio(first: str, second: str, ratio: Any) -> Row:
            return [labels[first], labels[second], scores[second].link(Amount(ratio, 2))]

        return [
            table(
                title,
                "With 95% intervals. A level beyond those that were played is only a bound.",
                ["Model", "Level", "Scored"],
                [row(*each) for each in scores.items()],
                Panel(title, [(labels[name], level) for name, level in self.ranked.items()], shares=False),
                headline=True,
            ),
            table(
                "Ratios between models",
                "How many times as high one level is as the other. An interval above 1 tells them apart.",
                ["Model", "Against", "Ratio"],
                [ratio(**pair) for pair in self.ratios],
            ),
            table(
                "Pass rate by level",
                "Percent, at each level that a model reached.",
                ["Model", "Level", "Tries", "Passed"],
                [
                    [labels[name], level, each.count(), each.cell()]
                    for name, own in scores.items()
                    for level, each in sorted(own.by("level").items(), key=lambda pair: int(pair[0]))
                ],
            ),
        ]
