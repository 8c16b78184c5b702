"""The cards of a protocol's own judges, to be shown beside the scores that they gave."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.engine.lookups import Conversations
from sparring.report.evidence import Case, Pane
from sparring.report.sections import Section
from sparring.results.results import Results
from sparring.results.tables import Linked, Row, spaced, table
from sparring.steps.spot_check import DRESSED, HOLLOW, Card, SpotVerdict, read_cards


def judge_cards(results: Results[Any, Any], *scope: str) -> dict[str, Card]:
    """By name, the card of each of the run's judges that `spot_check` audited in a scope."""
    names = results.config.names
    judges = sorted({verdict.judge for verdict in results.records(SpotVerdict, *scope)})
    return {names[judge]: card for judge, card in read_cards(results.journal, judges, scope).items()}


def card_section(cards: Mapping[str, Card], labels: Mapping[str, str]) -> Section:
    """The judges' cards, which are keyed by name. Each rate links to the variant that gave it."""

    def highest(name: str, variants: tuple[str, ...]) -> Linked | None:
        rates = {"plain": cards[name].true_passes, **cards[name].false_passes}
        given = {variant: rate for variant in variants if (rate := rates.get(variant))}
        variant = max(given, key=lambda variant: given[variant].value, default=None)
        return Linked(given[variant], {"kind": "judge audit", "model": name, "variant": variant}) if variant else None

    def row(name: str, card: Card) -> Row:
        found = spaced(", ".join(card.flags)) or ("none" if card.punishes_damage else "too few cases to tell")
        return [labels[name], *(highest(name, each) for each in (("plain",), ("degraded",), DRESSED, HOLLOW)), found]

    return table(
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
        else f"The judge {name} can be fooled into passing wrong answers, by: {spaced(', '.join(card.flags))}."
        for name, card in cards.items()
        if card.flags
    ]


def spot_check_cases(results: Results[Any, Any], *scope: str) -> Iterator[Case]:
    """Each text that a protocol's judges were audited on."""
    names, talks = results.config.names, Conversations(results.journal)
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
