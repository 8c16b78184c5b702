"""The cards of a protocol's own judges, to be shown beside the scores that they gave."""

from collections.abc import Mapping

from sparring.grading.spot_check import DRESSED, HOLLOW, Card
from sparring.report.sections import Cell, Section
from sparring.stats.intervals import Estimate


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
