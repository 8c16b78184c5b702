"""What a result says where every model passes: that they do, what a pass costs each, and how to make it harder."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from sparring.engine.accounts import conversation_outlays
from sparring.engine.scores import Score
from sparring.report.conclusion import as_argument
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Section, parts, percent, rank_range
from sparring.results.commands import Harder
from sparring.results.metrics import Mean, Rate, Units
from sparring.results.results import Results
from sparring.results.tables import Linked, Row, table
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place, ranking

AT_CEILING, _SURELY_HIGH, _FEWEST_TASKS, _FEWEST_UNITS = 0.95, 0.8, 10, 5
_COST = Mean("cost")


class Costs(msgspec.Struct):
    """What a pass takes of one resource, for the models of which that is known. `ranking` needs it known of all."""

    a_pass: dict[str, Estimate]
    ranking: list[Place]


class AllPass(NamedTuple):
    """The part of a result that says so. `command` starts the harder run."""

    data: dict[str, Costs]
    sentences: list[str]
    section: Section
    command: str | None


def is_high(score: Estimate, floor: float = AT_CEILING) -> bool:
    """Whether a pass rate reaches `floor`, on enough evidence to rule out a middling one."""
    return round(score.value, 9) >= floor and score.low >= _SURELY_HIGH


def all_pass(results: Results[Any, Any], headline: Headline, harder: Harder | None) -> AllPass | None:
    """None unless every model passes. Built-in programs count only where no model plays."""
    config = results.config
    names = [name for name in headline.scores if name not in config.program_names] or list(headline.scores)
    scores = {name: score for name in names if (score := headline.scores[name])}
    attempts = {name: [s for s in headline.attempts if s.model == name and s.value is not None] for name in names}
    if not names or not all(name in scores and _passes(scores[name], attempts[name]) for name in names):
        return None

    costs = _costs(results, attempts)
    least = min(score.value for score in scores.values())
    who = f"each of the {len(names)}" if names[1:] else "the only one"
    who += f" scores {percent(least)}%" + " or more" * (least < 1 < len(names))
    sentences = [f"Every model passes: {who}, so these tasks have little room to show a better one."]
    sentences += [_cheapest(measure, each) for measure, each in costs.items() if each.ranking]
    command = harder.command(results, as_argument(results.journal.folder)) if harder else None
    if harder:
        sentences.append(f"For a harder run: {command or f'{harder.in_words()}.'}")
    return AllPass(costs, sentences, _section(headline, scores, costs, config.labels), command)


def _passes(score: Estimate, attempts: Sequence[Score]) -> bool:
    """The claim is about this run's tasks, so each attempt counts as evidence, given that the tasks are several."""
    each = Rate("pass").estimate({str(place): [attempt.value or 0] for place, attempt in enumerate(attempts)})
    tasks = {(attempt.unit, attempt.item) for attempt in attempts}
    return len(tasks) >= _FEWEST_TASKS and round(score.value, 9) >= AT_CEILING and bool(each and is_high(each))


def _costs(results: Results[Any, Any], attempts: Mapping[str, Sequence[Score]]) -> dict[str, Costs]:
    outlays = conversation_outlays(results.journal, [s.call for own in attempts.values() for s in own if s.call])
    if len({score.unit for own in attempts.values() for score in own}) < _FEWEST_UNITS:
        attempts = {name: [replace(s, unit=f"{s.unit}/{s.item}") for s in own] for name, own in attempts.items()}
    costs = {}
    for measure in ("tokens", "dollars"):
        units = {}
        for name, own in attempts.items():
            # Two scores of one conversation share its cost.
            sharers = Counter(score.call for score in own)
            spent = {call: outlays[call][measure] if call else None for call in sharers}
            if None not in spent.values():
                units[name] = _a_pass(own, [(spent[score.call] or 0) / sharers[score.call] for score in own])
        costs[measure] = _ranked(units, is_whole=len(units) == len(attempts) > 1)
    return costs


def _a_pass(attempts: Sequence[Score], spent: Sequence[float]) -> Units:
    """Values whose mean is all that was spent over the passes, and which vary as that ratio does (the delta method)."""
    pairs = defaultdict(list)
    for attempt, cost in zip(attempts, spent, strict=True):
        pairs[attempt.unit].append((cost, attempt.value or 0))
    means = {unit: np.mean(each, axis=0) for unit, each in pairs.items()}
    cost, rate = np.mean(list(means.values()), axis=0)
    return {unit: [float(own + cost * (1 - passed / rate)) / float(rate)] for unit, (own, passed) in means.items()}


def _ranked(units: Mapping[str, Units], is_whole: bool) -> Costs:
    found = {name: _COST.estimate(own) for name, own in units.items()}
    a_pass = {name: _not_below_zero(each) for name, each in found.items() if each}
    if not is_whole or not any(each.value for each in a_pass.values()):
        return Costs(a_pass, [])
    savings = {name: -each.value for name, each in a_pass.items()}
    return Costs(a_pass, ranking(savings, lambda a, b, level: _COST.difference(units[b], units[a], level)))


def _not_below_zero(cost: Estimate) -> Estimate:
    """A model that charged nothing has no interval."""
    return Estimate(cost.value, max(0.0, cost.low), cost.high if cost.value else 0.0, cost.n)


def _amount(cost: Estimate | None, measure: str) -> Amount:
    """Whole tokens, or three figures of dollars."""
    digits = next((n for n in range(2, 9) if cost and cost.value >= 10 ** (2 - n)), 4) if measure == "dollars" else 0
    return Amount(cost, digits)


def _cheapest(measure: str, costs: Costs) -> str:
    first, second = costs.ranking[:2]
    if not first.clear_of_next:
        return f"In {measure} a pass, the data cannot separate the cheapest two, {first.name} and {second.name}."
    (own, interval), (other, _) = (parts(_amount(costs.a_pass[each.name], measure)) for each in (first, second))
    return f"Fewest {measure} a pass: {first.name}, with {own} {interval}, is clear of {second.name}, with {other}."


def _section(
    headline: Headline, scores: Mapping[str, Estimate], costs: Mapping[str, Costs], labels: Mapping[str, str]
) -> Section:
    def row(name: str) -> Row:
        cells: list[Cell | Linked] = [labels[name], Linked(scores[name], {**headline.evidence, headline.facet: name})]
        for measure, each in costs.items():
            place = next((place for place in each.ranking if place.name == name), None)
            cells += [_amount(each.a_pass.get(name), measure), rank_range(place)]
        return cells

    order = [place.name for place in costs["dollars"].ranking or costs["tokens"].ranking] or list(scores)
    columns = ["Model", headline.title, "Tokens", "Rank by tokens", "Dollars", "Rank by dollars"]
    note = (
        "What each model's attempts took, failed ones included, over its passes, with 95% intervals. After a rank come "
        "the ranks that the data allow. A dash is a figure that is unknown, or a ranking that it would be needed for."
    )
    rows = map(row, order) if any(cost.value for each in costs.values() for cost in each.a_pass.values()) else ()
    return table("The cost of a pass", note, columns, rows, headline=True)
