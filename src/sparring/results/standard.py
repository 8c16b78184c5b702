"""The report that any protocol gets from its scores alone."""

import itertools
from collections.abc import Iterator
from typing import Any

from sparring.engine.scores import DecidedBy
from sparring.report.result import Findings, Headline
from sparring.report.sections import Amount, Panel, Section, rank_range
from sparring.report.sentences import listed, rank_note
from sparring.report.standings import Standing
from sparring.results.results import Results
from sparring.results.tables import Row, capitalised, spaced, table
from sparring.stats.intervals import Estimate
from sparring.text import count_of

AnyResults = Results[Any, Any]

_MOST_VALUES = 24  # a tag with more names single items, and gets no table
_MOST_COLUMNS = 8
_DECIDERS: dict[DecidedBy, str] = {"judged": "Judges", "corpus": "Counts in a corpus", "executed": "Programs"}


def findings(results: AnyResults, models: list[str] | None = None, most_values: int = _MOST_VALUES) -> Findings:
    """For each metric: the models' estimates, ranks and gaps, the same by each tag, and the judges' agreement.

    `models` are the contestants, if the scores cannot tell. A tag with more than `most_values` gets no table.
    """
    config, models = results.config, models or _contestants(results)
    each = {name: _MetricReport(results.where(name), models, most_values) for name in results.metrics}
    data = {
        "models": {model: {name: report.estimates[model] for name, report in each.items()} for model in models},
        "metrics": {name: report.data() for name, report in each.items()},
    }
    scored = [report for report in each.values() if report.places]
    deciders = {kind: [name for name, own in each.items() if kind in own.deciders] for kind in _DECIDERS}
    warnings = [warning for report in scored for warning in report.warnings()]
    if scored and not (main := next(iter(each.values()))).scores:
        others = listed([report.metric.name for report in scored])
        warnings.append(f"The main metric, {main.metric.name}, has no score. Scores were recorded for {others}.")
    standings = [standing for report in scored if (standing := report.standing())]
    return Findings(
        config.protocol,
        data,
        [each.sentence() for each in standings[1:]] if standings else ["No score has been recorded."],
        [section for report in scored for section in report.sections()],
        warnings,
        anchor=next((kind for kind, names in deciders.items() if names), None),
        anchoring=" ".join(f"{_DECIDERS[kind]} decided {listed(names)}." for kind, names in deciders.items() if names),
        headline=next((report.headline() for report in each.values()), None),
        conclusion=standings[0].conclusion() if standings else None,
    )


def _contestants(results: AnyResults) -> list[str]:
    """All models but those that only judged. One whose every call failed is still listed."""
    config, scored = results.config, {score.model for score in results}
    judges = {config.names.get(vote.judge) for score in results for vote in score.votes}
    return [model for model in config.models if model in scored or model not in judges]


def _unit_name(scores: AnyResults) -> str:
    """What to call a sampling unit. One that holds several items is not called an item."""
    items = {(score.unit, score.item) for score in scores}
    is_grouped = len({unit for unit, _ in items}) < len(items)
    return "unit" if is_grouped and scores.metric.unit == "item" else scores.metric.unit


class _MetricReport:
    def __init__(self, scores: AnyResults, models: list[str], most_values: int) -> None:
        self.scores, self.metric, self.labels = scores, scores.metric, scores.config.labels
        self.title, self.deciders = self.metric.title or self.metric.name, {score.decided_by for score in scores}
        self.unit, self.heading = _unit_name(scores), capitalised(self.title)
        self.own = {model: scores.where(model=model) for model in models}
        self.estimates = {model: own.estimate() for model, own in self.own.items()}
        # A model that lacks some of the units must not be ranked on easier or harder ones than the rest.
        shared, fewest = scores.shared(), min((len(own.units) for own in self.own.values() if own.units), default=0)
        self.compared = shared if 2 * len(shared.units) >= fewest else scores
        self.places, compared = {place.name: place for place in self.compared.ranking()}, self.compared.by("model")
        self.gaps = {(a, b): compared[a].difference(compared[b]) for a, b in itertools.combinations(self.places, 2)}
        self.order = list({**self.places, **self.own})
        tags = {tag: scores.by(tag) for tag in sorted({tag for score in scores for tag in score.tags} - {"outcome"})}
        self.slices = {tag: sorted(parts, key=_in_order) for tag, parts in tags.items() if len(parts) <= most_values}
        self.agreement = scores.agreement()

    def data(self) -> dict[str, Any]:
        def sliced(tag: str, value: str) -> dict[str, Estimate | None]:
            return {model: own.where(**{tag: value}).estimate() for model, own in self.own.items()}

        return {
            "decided_by": sorted(self.deciders),
            "lower_is_better": self.metric.lower_is_better,
            "units": len(self.scores.units),
            "units_compared": len(self.compared.units),
            "ranking": list(self.places.values()),
            "gaps": [{"first": first, "second": second, "gap": gap} for (first, second), gap in self.gaps.items()],
            "by": {tag: {value: sliced(tag, value) for value in values} for tag, values in self.slices.items()},
            "agreement": self.agreement,
        }

    def headline(self) -> Headline:
        """Its figure takes a higher score for a better one, so a metric where lower is better gets none."""
        scores = {} if self.metric.lower_is_better else self.estimates
        title = self.heading + " (%)" * self.metric.is_rate
        attempts = self.scores.scores if self.metric.is_rate else ()
        return Headline(title, scores, shares=self.metric.is_rate, evidence=self.scores.evidence, attempts=attempts)

    def standing(self) -> Standing | None:
        shared = f", on the {self._units(self.compared)} that all models have" * self._is_narrowed
        return self.compared.standing(self.title + shared, list(self.places.values()))

    def warnings(self) -> Iterator[str]:
        if len({score.unit for score in self.scores}) == 1 < len(self.scores) / len(self.places):
            keyword = "unit" if self.unit == "unit" else "item"
            yield f"{self.title}: all scores are on one {self.unit}. Name each one's with score(..., {keyword}=...)."
        if "judged" in self.deciders and not any(len(score.votes) > 1 for score in self.scores):
            yield f"{self.title}: no score had two judges, so nothing shows how far judges agree on it."

    def sections(self) -> Iterator[Section]:
        yield self._overall()
        yield from (self._sliced(tag) for tag, values in self.slices.items() if len(values) > 1)
        rows: list[Row] = [
            [self.labels[first], self.labels[second], self.own[second].link(self.scores.amount(gap))]
            for (first, second), gap in self.gaps.items()
        ]
        note = f"The first model's score less the second's, paired on the {self.unit}s that they share."
        note += " A gap opens the second model's cases."
        yield table(f"Gaps in {self.title}", note, ["Model", "Less", "Gap"], rows)
        if any(len(score.votes) > 1 for score in self.scores):
            yield self._judges()

    def _overall(self) -> Section:
        def row(model: str) -> Row:
            own, rank = self.own[model], rank_range(self.places.get(model))
            return [self.labels[model], rank, own.cell(), f"{len(own.units):,} of {len(self.scores.units):,}"]

        estimates = [(self.labels[model], found) for model in self.order if (found := self.estimates[model])]
        some_lack = any(len(own.units) < len(self.scores.units) for own in self.own.values())
        note = self._note + f" Scored: of the {self.unit}s that any model has." * some_lack
        are_repeated = any(len(own) > len(own.units) for own in self.own.values())
        note += f" Scored counts {self.unit}s, and one may hold several attempts." * are_repeated
        note += rank_note(self.places.values())
        note += f" Ranks rest on the {self._units(self.compared)} that all have." * self._is_narrowed
        panel = Panel(self.heading + " (%)" * self.metric.is_rate, estimates, self.metric.is_rate)
        return table(
            self.heading, note, ["Model", "Rank", "Score", "Scored"], map(row, self.order), panel, headline=True
        )

    def _sliced(self, tag: str) -> Section:
        """A row for each model or, where the tag has too many values to go across a page, for each value."""
        title, values = f"{self.heading} by {spaced(tag)}", self.slices[tag]
        cells = [[self.own[model].where(**{tag: value}).cell() for value in values] for model in self.places]
        models = [self.labels[model] for model in self.places]
        if len(values) <= max(_MOST_COLUMNS, len(models)):
            rows: list[Row] = [[model, *own] for model, own in zip(models, cells, strict=True)]
            return table(title, self._note, ["Model", *values], rows, shaded=True)
        return table(
            title, self._note, [capitalised(spaced(tag)), *models], zip(values, *cells, strict=True), shaded=True
        )

    def _judges(self) -> Section:
        ballots = [{vote.verdict for vote in score.votes} for score in self.scores if len(score.votes) > 1]
        unanimous = sum(len(verdicts) == 1 for verdicts in ballots) / len(ballots) if ballots else None
        note = (
            "Of the scores that had two judges or more. Kappa is Fleiss': 0 is the agreement of chance, and 1 is full. "
            "It has no value where every verdict is the same."
        )
        row: Row = [len(ballots), unanimous, self.scores.link(Amount(self.agreement, 2))]
        return table(f"Judges' agreement on {self.title}", note, ["Scores", "Unanimous", "Kappa"], [row], headline=True)

    @property
    def _is_narrowed(self) -> bool:
        return len(self.compared.units) < len(self.scores.units)

    @property
    def _note(self) -> str:
        lower = " Lower is better." * self.metric.lower_is_better
        return f"{'Percent' if self.metric.is_rate else 'Means'}, with 95% intervals over {self.unit}s.{lower}"

    def _units(self, scores: AnyResults) -> str:
        return count_of(len(scores.units), self.unit)


def _in_order(value: str) -> tuple[int, str]:
    """Whole numbers by their size, and then all else by its spelling."""
    return (len(value), value) if value.isdecimal() else (10**6, value)
