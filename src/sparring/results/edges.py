"""What adaptive play found: the level at which each model passes half of its tasks."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from sparring.report.conclusion import USE_MODELS, Conclusion
from sparring.report.sections import Amount, Cell, Panel, Section
from sparring.report.sentences import listed, with_interval
from sparring.results.results import Results
from sparring.results.tables import Row, table
from sparring.stats.intervals import Estimate
from sparring.stats.staircase import Play, geometric_mean, half_level, level_ratio
from sparring.text import count_of

_OPEN_END = 1000.0  # stands for no upper end, which JSON cannot hold


class Wording(NamedTuple):
    """How a protocol speaks of passing. `passes` has a gap for a share, as in `gets {} right`."""

    title: str
    passes: str
    task: str
    longer: str  # how to get narrower intervals, as a clause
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


def _opened(estimate: Estimate) -> Estimate:
    return Estimate(estimate.value, estimate.low, max(_OPEN_END, estimate.high), estimate.n)


def shown(level: Estimate | None, is_bound: bool) -> Cell:
    return f"at least {level.low:.1f}" if level and is_bound else Amount(level)


class Edges:
    """Compares models by level, from each one's scores with the tag `level`.

    Args:
        top: The highest level that could be asked. By default, the highest that was played on each ladder.
        ladder: A tag in each of whose values a level means something else. Each is then fitted apart.

    Attributes:
        beyond: For each model, the ladders on which it passes over half at the highest level that it played, with
            that level. It stands in for the model's own there, which the plays bound only from below.
        by_ladder: Each model's level on each ladder that it has played.
        levels: The geometric mean of those, or None.
        measured: The levels that are more than a bound.
        ranked: The levels that are known, highest first.
    """

    def __init__(
        self, scores: Mapping[str, Results[Any, Any]], wording: Wording, top: int = 0, ladder: str = ""
    ) -> None:
        self._scores, self._wording = scores, wording
        self._labels = {name: own.config.labels[name] for name, own in scores.items()}
        self._played = {name: _ladders(own, ladder) for name, own in scores.items()}
        self._tops = defaultdict[str, int](lambda: top)
        for own in self._played.values():
            for key, plays in own.items():
                self._tops[key] = max(self._tops[key], *(play.level for play in plays))
        self.beyond: dict[str, dict[str, int]] = {name: {} for name in scores}
        self.by_ladder: dict[str, dict[str, Estimate]] = {name: {} for name in scores}
        self.levels = {name: self._fit(name) for name in scores}
        found = [(name, level) for name, level in self.levels.items() if level]
        self.ranked = dict(sorted(found, key=lambda each: -each[1].value))
        self.measured = {name: level for name, level in self.ranked.items() if not self.beyond[name]}
        self.ratios = [pair for names in itertools.combinations(self.ranked, 2) if (pair := self._ratio(*names))]

    def _fit(self, name: str) -> Estimate | None:
        """The model's level, after filling in its `by_ladder` and `beyond`."""
        own, beyond = self.by_ladder[name], self.beyond[name]
        for key, plays in self._played[name].items():
            if level := half_level(plays, self._tops[key]):
                highest = max(play.level for play in plays)
                own[key] = level
                if level.value > highest:
                    beyond[key] = highest
                    own[key] = Estimate(float(highest), min(level.low, float(highest)), level.high, level.n)
        mean = geometric_mean(list(own.values()))
        own |= {key: _opened(own[key]) for key in beyond}
        return _opened(mean) if mean and beyond else mean

    def _ratio(self, first: str, second: str) -> dict[str, Any] | None:
        """A ladder that both models are beyond cannot part them, so it counts only if there is no other."""
        one, other = self._played[first], self._played[second]
        shared, beyond = [key for key in one if key in other], [*self.beyond[first], *self.beyond[second]]
        telling = [key for key in shared if beyond.count(key) < 2] or shared
        ratio = geometric_mean([level_ratio(one[key], other[key], self._tops[key]) for key in telling])
        is_bound = any(key in beyond for key in telling)
        return {"first": first, "second": second, "ratio": ratio, "is_bound": is_bound} if ratio else None

    def of(self, name: str) -> dict[str, Any]:
        """A model's keys in result.json."""
        return {"level": self.levels[name], "level_is_bound": bool(self.beyond[name])}

    def conclusion(self, harder: str) -> Conclusion | None:
        """`harder` is the advice where the best level is only a bound."""
        if not self.ranked:
            return None
        best = next(iter(self.ranked))
        doubt = (
            "this is only a bound" if self.beyond[best] else "chance alone could move this level within its interval"
        )
        certainty = f"{doubt}. No other model is ranked against it."
        advice = f"To narrow the intervals, {self._wording.longer}."
        for pair in self.ratios[:1]:
            is_clear = pair["ratio"].low > 1
            verdict = "is clearly above" if is_clear else "cannot yet be told from"
            certainty = f"{self._labels[pair['first']]} {verdict} {self._labels[pair['second']]}."
            if is_clear:
                is_program = pair["first"] in self._scores[best].config.program_names
                advice = USE_MODELS if is_program else f"Prefer {pair['first']} for work like this."
        return Conclusion([self._sentence(best)], certainty, harder if self.beyond[best] else advice)

    def details(self) -> Iterator[str]:
        yield from map(self._sentence, list(self.ranked)[1:])
        yield "The level rose after passes and fell after failures, so compare models by level and not by pass rate."

    def _sentence(self, name: str) -> str:
        label, level, wording = self._labels[name], self.ranked[name], self._wording
        if beyond := self.beyond[name]:
            where = f"level {max(beyond.values())}, the highest that it played"
            if len(self.by_ladder[name]) > 1:
                where = f"the highest level that it played in {listed([f'{key} ({n})' for key, n in beyond.items()])}"
            return (
                f"{label} {wording.passes.format('over half')} at {where}. "
                f"So its own level is not known, only that it is at least {level.low:.1f}."
            )
        if level.value < 1:
            return f"{label} {wording.passes.format('under half')} at level 1. {wording.easier}".strip()
        found = with_interval(level, shares=False, digits=1)
        return f"{label} {wording.passes.format('half')} at level {found}, from {count_of(level.n, wording.task)}."

    def sections(self, planned: Mapping[str, int]) -> list[Section]:
        labels, title = self._labels, self._wording.title
        scores = {name: self._scores[name] for name in [*self.ranked, *self.levels]}

        def row(name: str, own: Results[Any, Any]) -> Row:
            level = shown(self.levels[name], bool(self.beyond[name]))
            return [labels[name], own.link(level), f"{len(own):,} of {planned[name]:,}"]

        def ratio(first: str, second: str, ratio: Estimate, is_bound: bool) -> Row:
            bound = "above 1" if ratio.low > 1 else "unknown"
            return [labels[first], labels[second], scores[second].link(bound if is_bound else Amount(ratio, 2))]

        return [
            table(
                title,
                "With 95% intervals. A level above those that were played is given as a bound.",
                ["Model", "Level", "Scored"],
                [row(*each) for each in scores.items()],
                Panel(title, [(labels[name], level) for name, level in self.measured.items()], shares=False),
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
