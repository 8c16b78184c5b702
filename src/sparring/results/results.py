"""Queries on a run's scores. A number and the evidence that it opens come from one query, so they cannot disagree."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, Generic, Self, TypeVar

from sparring.engine.accounts import conversation_outlays
from sparring.engine.config import Config, Settings, Sources
from sparring.engine.journal import Journal, Scope
from sparring.engine.prompts import Prompts
from sparring.engine.scores import Score
from sparring.report.evidence import EXCEPT, SIDE, Where
from sparring.report.sections import Amount, Cell, Figure, Section
from sparring.report.standings import MOST_NAMED, Standing
from sparring.results.metrics import Metric, Units
from sparring.results.tables import Linked, linked, spaced, table
from sparring.stats.agreement import fleiss_kappa
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place, ranking
from sparring.stats.rates import rate

T = TypeVar("T")

# Scores by sampling unit, and then by item.
Items = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Results(Generic[Settings, Sources]):
    """A run's scores, or those that a query has selected. `where`, `without` and `by` give narrower ones.

    A query names a score's `metric`, `model`, `unit` or `item`, or one of its tags.

    Attributes:
        scores: Those selected, in the order in which the method recorded them.
        metrics: By name, the main one first.
        prompts: The templates that the run's players saw, whatever this release's are.
        evidence: The query so far, as the facets of the cases that it selects.
    """

    journal: Journal
    config: Config[Settings, Sources]
    scores: Sequence[Score]
    metrics: Mapping[str, Metric]
    found: Mapping[type, Sequence[tuple[Scope, Any]]] = field(default_factory=dict)
    prompts: Prompts = field(default_factory=lambda: Prompts({}))
    evidence: Where = field(default_factory=dict)
    metric_name: str | None = None

    def __iter__(self) -> Iterator[Score]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def metric(self) -> Metric:
        """The metric that the query has named."""
        if self.metric_name is None:
            raise ValueError("Name a metric first, as in results.where('right').")
        return self.metrics[self.metric_name]

    def where(self, metric: str | None = None, /, **values: object) -> Self:
        """The scores of a metric that have all of these values, as in `where("right", model="ash", tier=3)`."""
        wanted = _named(values)
        scores = self.scores if metric is None else [score for score in self.scores if score.metric == metric]
        for name, value in wanted.items():
            scores = [score for score in scores if score.get(name) == value]
        kind = {} if metric is None else {"kind": self.metrics[metric].kind or metric}
        evidence = {**self.evidence, **kind, **facets_of(wanted)}
        return dataclasses.replace(self, scores=scores, evidence=evidence, metric_name=metric or self.metric_name)

    def only(self, metric: str) -> Self:
        """The results as if this were the run's one metric, as for a standard report on it alone."""
        return dataclasses.replace(self.where(metric), metrics={metric: self.metrics[metric]})

    def without(self, **values: object) -> Self:
        """The scores that have none of these values, as in `without(outcome="too long")`."""
        unwanted = _named(values)
        scores = [score for score in self.scores if all(score.get(name) != value for name, value in unwanted.items())]
        facets = {f"{EXCEPT}{name}={value}": "" for name, value in facets_of(unwanted).items()}
        return dataclasses.replace(self, scores=scores, evidence={**self.evidence, **facets})

    def seen_from(self, side: str) -> Self:
        """The same scores, whose cases are shown with the outcome that they had for one of their `Case.sides`."""
        return dataclasses.replace(self, evidence={**self.evidence, SIDE: side})

    def by(self, name: str) -> dict[str, Self]:
        """The scores for each value of a tag, in the order first seen. Models come in the config's order."""
        groups = defaultdict[str, list[Score]](list)
        for score in self.scores:
            if (value := score.get(name)) is not None:
                groups[value].append(score)
        order = [model for model in self.config.models if model in groups] if name == "model" else groups
        return {
            value: dataclasses.replace(
                self, scores=groups[value], evidence={**self.evidence, **facets_of({name: value})}
            )
            for value in order
        }

    def shared(self) -> Self:
        """The scores in the units that every model here has, on which the models can be compared fairly."""
        each = [set(own.units) for own in self.by("model").values() if own.units]
        common = set.intersection(*each) if each else set()
        return dataclasses.replace(self, scores=[score for score in self.scores if score.unit in common])

    @cached_property
    def units(self) -> Units:
        """The values that count, by sampling unit."""
        units: defaultdict[str, list[float]] = defaultdict(list)
        for score in self.scores:
            if score.value is not None:
                units[score.unit].append(score.value)
        return dict(units)

    def estimate(self) -> Estimate | None:
        """The metric's mean, with a 95% interval over sampling units. None if there is no score."""
        return self.metric.estimate(self.units)

    def share(self, **values: object) -> Estimate | None:
        """The share of these scores that have all of these values, with a 95% interval over sampling units."""
        wanted = _named(values).items()
        return rate([all(score.get(n) == v for n, v in wanted) for score in own] for own in self.by("unit").values())

    def agreement(self) -> Estimate | None:
        """Fleiss' kappa among the judges who voted on these scores. None where they give nothing to compare."""
        ballots = [(n, score.votes) for n, own in enumerate(self.by("unit").values()) for score in own if score.votes]
        verdicts = [[vote.verdict for vote in votes] for _, votes in ballots]
        return fleiss_kappa(verdicts, [unit for unit, _ in ballots]) if ballots else None

    def difference(self, other: Self, level: float = 0.95) -> Estimate | None:
        """This estimate less another's, paired on their units."""
        return self.metric.difference(self.units, other.units, level)

    def ranking(self) -> list[Place]:
        """The models, best first, each with the ranks that the data allow it."""
        models = {name: own for name, own in self.by("model").items() if own.units}
        sign = -1 if self.metric.lower_is_better else 1

        def lead(first: str, second: str, level: float) -> Estimate | None:
            ahead, behind = (first, second)[::sign]
            return models[ahead].difference(models[behind], level)

        return ranking({name: sign * e.value for name, own in models.items() if (e := own.estimate())}, lead)

    def standing(self, measure: str, places: Sequence[Place]) -> Standing | None:
        """The `places` of these scores, to be put in words. Where a model plays, built-in programs are left out."""
        metric, labels, programs = self.metric, self.config.labels, self.config.program_names
        if 0 < sum(place.name in programs for place in places) < len(places):
            models = dataclasses.replace(self, scores=[score for score in self if score.model not in programs])
            return models.standing(f"{measure}, programs aside", models.ranking())
        leaders = {place.name: self.where(model=place.name) for place in places[:MOST_NAMED]}
        scores = {name: score for name, own in leaders.items() if (score := own.estimate())}
        if not leaders or len(scores) < len(leaders):
            return None
        higher, *lower = [*leaders.values()][:2][:: -1 if metric.lower_is_better else 1]
        return Standing(
            measure,
            places,
            scores,
            labels,
            metric.unit,
            metric.is_rate,
            digits=self.digits,
            gap=higher.difference(lower[0]) if lower else None,
            lower_is_better=metric.lower_is_better,
            programs=programs,
        )

    def mean_cost(self) -> float | None:
        """What the conversation behind one of these scores cost. None if there is none, or a reply has no price."""
        outlays = conversation_outlays(self.journal, [score.call for score in self.scores if score.call])
        costs = [outlay["dollars"] for outlay in outlays.values()]
        return fmean(cost or 0 for cost in costs) if costs and None not in costs else None

    def items(self) -> dict[str, Items]:
        """Each model's mean score on each item, which is what `compare` pairs."""
        values: dict[str, dict[str, dict[str, list[float]]]] = {name: {} for name in self.by("model")}
        for score in self.scores:
            if score.value is not None:
                values[score.model].setdefault(score.unit, {}).setdefault(score.item, []).append(score.value)
        return {
            model: {unit: {item: fmean(each) for item, each in items.items()} for unit, items in units.items()}
            for model, units in values.items()
        }

    def records(self, kind: type[T], *under: str) -> list[T]:
        """The records of a type that the method reached, and its notes, in a scope and below it.

        Records that the present settings no longer lead to are left out, and so are those inside another record.
        """
        return list(self.each(kind, *under))

    def each(self, kind: type[T], *under: str) -> Iterator[T]:
        """`records` one at a time, for the types that the protocol has `spooled`."""
        return (value for scope, value in self.found.get(kind, ()) if scope[: len(under)] == under)

    def cell(self) -> Linked:
        """The estimate as a cell of a table, which opens these scores' cases."""
        return self.link(self.amount(self.estimate()))

    def amount(self, estimate: Estimate | None) -> Cell:
        """An estimate on this metric's scale, as a table shows it."""
        return estimate if self.metric.is_rate else Amount(estimate, self.digits)

    @property
    def digits(self) -> int:
        """Enough decimals to show three figures of the largest score, or of the metric's grain if that is larger."""
        largest = max([self.metric.grain or 0, *(abs(score.value or 0) for score in self.scores)])
        return next((digits for digits in range(8) if largest >= 10 ** (2 - digits)), 1)

    def count(self) -> Linked:
        """The number of these scores, as a cell that opens their cases."""
        return self.link(len(self))

    def link(self, cell: Cell) -> Linked:
        """Any value that was worked out from these scores, as a cell that opens their cases."""
        return linked(self.evidence, cell)[0] if self.scores else Linked(cell, None)

    def table(
        self,
        title: str,
        note: str,
        columns: Mapping[str, Callable[[Self], Cell | Linked]],
        *figures: Figure,
        models: Sequence[str] | None = None,
        headline: bool = False,
        shaded: bool = False,
    ) -> Section:
        """A table with a row for each model. Each column is a function of that model's scores."""
        labels = self.config.labels
        each = self.by("model") if models is None else {name: self.where(model=name) for name in models}
        rows = [[labels[name], *(column(own) for column in columns.values())] for name, own in each.items()]
        return table(title, note, ["Model", *columns], rows, *figures, headline=headline, shaded=shaded)


def facets_of(tags: Mapping[str, str]) -> dict[str, str]:
    """Tags as the viewer shows them."""
    return {spaced(name): value for name, value in tags.items()}


def _named(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


def rescaled(models: Mapping[str, Items], metric: Metric, low: float, high: float) -> dict[str, Items]:
    """Scores between `low` and `high` as shares, from 0 for the worst to 1 for the best."""
    worst, best = (high, low) if metric.lower_is_better else (low, high)
    return {
        model: {
            unit: {item: (v - worst) / (best - worst) for item, v in items.items()} for unit, items in units.items()
        }
        for model, units in models.items()
    }
