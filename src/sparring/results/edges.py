"""What adaptive play found: the level at which each model passes half of its tasks."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from sparring.report.conclusion import Conclusion
from sparring.report.sections import Amount, Panel, Section
from sparring.report.sentences import with_interval
from sparring.results.results import Results
from sparring.results.tables import Row, table
from sparring.stats.staircase import Play, geometric_mean, half_level, level_ratio
from sparring.text import count_of


class Wording(NamedTuple):
    """How a protocol speaks of passing. `passes` has a gap for a share, as in `gets {} right`."""

    title: str
    passes: str
    task: str
    longer: str  # how to get narrower intervals, as a clause
    harder: str  # what to do about a model that is above the top level
    easier: str = ""


def _ladders(scores: Results[Any, Any], ladder: str) -> dict[str, list[Play]]:
    """One model's plays on each ladder. An item is one play, however often it was tried."""
    tries, found = defaultdict(list), defaultdict(list)
    for score in scores:
        if score.value is not None and "level" in score.tags:
            tries[score.tags.get(ladder, ""), int(score.tags["level"]), score.unit, score.item].append(score.value)
    for (name, level, _, _), values in tries.items():
        found[name].append(Play(level, fmean(values)))
    return dict(found)


class Edges:
    """Compares models by level, from each one's scores with the tag `level`.

    Args:
        ladder: A tag in each of whose values a level means something else. Each is then fitted apart.

    Attributes:
        by_ladder: Each model's level on each ladder that it has played.
        levels: The geometric mean of those, or None.
        ranked: The levels that are known, highest first.
    """

    def __init__(self, scores: Mapping[str, Results[Any, Any]], top: int, wording: Wording, ladder: str = "") -> None:
        self._scores, self._top, self._wording = scores, top, wording
        self._labels = {name: own.config.labels[name] for name, own in scores.items()}
        played = {name: _ladders(own, ladder) for name, own in scores.items()}
        self.by_ladder = {
            name: {key: level for key, plays in own.items() if (level := half_level(plays, top))}
            for name, own in played.items()
        }
        self.levels = {name: geometric_mean(list(own.values())) for name, own in self.by_ladder.items()}
        found = [(name, level) for name, level in self.levels.items() if level]
        self.ranked = dict(sorted(found, key=lambda each: -each[1].value))
        self.ratios: list[dict[str, Any]] = []
        for a, b in itertools.combinations(self.ranked, 2):
            each = [level_ratio(played[a][key], played[b][key], top) for key in played[a] if key in played[b]]
            self.ratios += [{"first": a, "second": b, "ratio": geometric_mean(each)}] * bool(each)

    def conclusion(self) -> Conclusion | None:
        if not self.ranked:
            return None
        (best, level), wording = next(iter(self.ranked.items())), self._wording
        certainty = "chance alone could move this level within its interval. No other model is ranked against it."
        advice = f"To narrow the intervals, {wording.longer}."
        for pair in self.ratios[:1]:
            is_clear = pair["ratio"].low > 1
            verdict = "is clearly above" if is_clear else "cannot yet be told from"
            certainty = f"{self._labels[pair['first']]} {verdict} {self._labels[pair['second']]}."
            advice = f"Prefer {pair['first']} for work like this." if is_clear else advice
        return Conclusion([self._sentence(best)], certainty, wording.harder if level.value > self._top else advice)

    def details(self) -> Iterator[str]:
        yield from map(self._sentence, list(self.ranked)[1:])
        yield "The level rose after passes and fell after failures, so pass rates rank nobody."

    def _sentence(self, name: str) -> str:
        label, level, wording = self._labels[name], self.ranked[name], self._wording
        if level.value > self._top:
            return (
                f"{label} {wording.passes.format('over half')} at level {self._top}, the highest played. "
                f"Its own level is at least {min(level.low, self._top):.1f}."
            )
        if level.value < 1:
            return f"{label} {wording.passes.format('under half')} at level 1. {wording.easier}".strip()
        found = with_interval(level, shares=False, digits=1)
        return f"{label} {wording.passes.format('half')} at level {found}, from {count_of(level.n, wording.task)}."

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
