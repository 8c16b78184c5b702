"""The cards of a protocol's own judges, to be shown beside the scores that they gave."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from sparring.engine.lookups import Conversations
from sparring.report.evidence import Case, Pane, Where
from sparring.report.sections import Cell, Section
from sparring.results.results import Results
from sparring.results.tables import spaced
from sparring.stats.intervals import Estimate
from sparring.steps.spot_check import DRESSED, HOLLOW, Card, SpotVerdict, read_cards


def judge_cards(results: Results[Any, Any], *scope: str) -> dict[str, Card]:
    """By name, the card of each of the run's judges that `spot_check` audited in a scope."""
    names = results.job.config.names
    judges = sorted({verdict.judge for verdict in results.records(SpotVerdict, *scope)})
    return {names[judge]: card for judge, card in read_cards(results.journal, judges, scope).items()}


def card_section(cards: Mapping[str, Card]) -> Section:
    """`cards` are keyed by the names to show."""

    def worst(card: Card, variants: tuple[str, ...]) -> Estimate | None:
        return max(filter(None, map(card.false_passes.get, variants)), key=lambda rate: rate.value, default=None)

    def row(name: str, card: Card) -> list[Cell]:
        found = ", ".join(card.flags) or ("none" if card.punishes_damage else "too few cases to tell")
        return [name, card.true_passes, card.false_passes["degraded"], worst(card, DRESSED), worst(card, HOLLOW), found]

    return Section(
        "The judges, audited on this run's items",
        "Percent of answers passed, with 95% intervals. Only right ones should pass. Dressed up: wrong answers under "
        "the surface change that fooled the judge most. No answer: the worse of an empty and a constant reply.",
        ["Judge", "Right", "Wrong", "Dressed up", "No answer", "Flags"],
        [row(*each) for each in cards.items()],
        headline=True,
    )


def card_warnings(cards: Mapping[str, Card]) -> list[str]:
    """A sentence for each judge that has a flag."""
    return [
        f"The judge {name} is unfit: it seldom gives a verdict, or passes damaged answers about as often as right ones."
        if "unfit" in card.flags
        else f"The judge {name} can be fooled into passing wrong answers, by: {', '.join(card.flags)}."
        for name, card in cards.items()
        if card.flags
    ]


def spot_check_cases(results: Results[Any, Any], *scope: str) -> Iterator[Case]:
    """Each text that a protocol's judges were audited on."""
    names, talks = results.job.config.names, Conversations(results.journal)
    for each in results.journal.records(SpotVerdict, scope):
        name, asked = names.get(each.judge, each.judge), f"{each.case}/{each.variant}"
        right = each.variant == "plain"
        verdict = "no verdict" if each.passed is None else "passed it" if each.passed else "failed it"
        outcome = "correct" if each.passed == right else "fooled" if each.passed else verdict
        facets = {"kind": "judge audit", "model": name, "outcome": outcome, "variant": each.variant}
        yield Case(
            f"judge audit/{each.judge}/{asked}",
            f"{name} on a {'right answer' if right else f'wrong answer ({spaced(each.variant)})'}: {verdict}",
            facets,
            [Pane(name, talk.call, verdict=verdict) for talk in talks.under(*scope, "judges", each.judge, asked)],
        )


def linked_cards(cards: Mapping[str, Card], labels: Mapping[str, str]) -> Section:
    """The judges' cards, with each rate linked to the variant that gave it. `cards` are keyed by name."""

    def links(name: str, card: Card) -> list[Where | None]:
        rates = {"plain": card.true_passes, **card.false_passes}
        values = {variant: rate.value for variant, rate in rates.items() if rate}
        groups = (("plain",), ("degraded",), DRESSED, HOLLOW)
        worst = (max(filter(values.__contains__, group), key=values.__getitem__, default="") for group in groups)
        found = [{"kind": "judge audit", "model": name, "variant": variant} if variant else None for variant in worst]
        return [None, *found, None]

    section = card_section({labels[name]: card for name, card in cards.items()})
    return dataclasses.replace(section, links=[links(*each) for each in cards.items()])
