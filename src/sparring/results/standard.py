"""The report that any protocol gets from its scores alone."""

import itertools
from typing import Any

from sparring.report.result import Findings, Headline
from sparring.report.sections import Panel, Section, rank_range
from sparring.report.standings import leader
from sparring.results.results import Results
from sparring.text import count_of


def findings(results: Results[Any, Any]) -> Findings:
    """Each model's estimate and rank on each metric."""
    config = results.job.config
    each = {name: results.where(name) for name in results.metrics}
    models = {model: {name: own.where(model=model).estimate() for name, own in each.items()} for model in config.models}
    rankings = {name: own.ranking() for name, own in each.items()}
    summary, sections = [f"{count_of(len(results), 'score')}."], list[Section]()
    for name, own in each.items():
        places, metric = {place.name: place for place in rankings[name]}, own.metric
        if not places:
            continue
        best = models[next(iter(places))][name]
        assert best
        summary.append(leader(metric.title or name, rankings[name], best, config.labels, metric.is_rate))
        estimates = [(config.labels[model], e) for model in places if (e := models[model][name])]
        sections.append(
            own.table(
                metric.title or name,
                f"With 95% intervals over {metric.unit}s.",
                {"Rank": lambda row, places=places: rank_range(places[row.evidence["model"]]), name: Results.cell},  # type: ignore[misc]
                Panel(metric.title or name, estimates, metric.is_rate),
                models=list(places),
                headline=True,
            )
        )
    headline = None
    for name, own in itertools.islice(each.items(), 1):
        scores = {model: estimates[name] for model, estimates in models.items()}
        headline = Headline(own.metric.title or name, scores, shares=own.metric.is_rate, evidence=own.evidence)
    return Findings(config.protocol, {"models": models, "rankings": rankings}, summary, sections, headline=headline)
