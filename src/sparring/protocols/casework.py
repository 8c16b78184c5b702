"""What protocols share in listing their cases, and in linking numbers to them."""

import dataclasses
import difflib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import Journal, Scope
from sparring.engine.lookups import Conversations
from sparring.grading.spot_check import DRESSED, HOLLOW, Card, SpotVerdict
from sparring.report.evidence import Case, Pane, Where
from sparring.report.sections import Amount, Cell, Figure, Section
from sparring.report.spot_check import card_section

NOBODY = "(none)"  # the `model` of a case that no model wrote
UNSCORED = "unscored"


class Linked(NamedTuple):
    cell: Cell
    where: Where | None


Row = Sequence[Cell | Linked]


def linked(where: Where, *cells: Cell) -> list[Linked]:
    """Cells that rest on the same cases. A missing value and a count of 0 rest on none."""

    def is_blank(cell: Cell) -> bool:
        return (cell.value if isinstance(cell, Amount) else cell) is None or (isinstance(cell, int) and not cell)

    return [Linked(cell, None if is_blank(cell) else where) for cell in cells]


def table(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    *figures: Figure,
    headline: bool = False,
    shaded: bool = False,
) -> Section:
    """A section whose rows hold their own links."""
    pairs = [[cell if isinstance(cell, Linked) else Linked(cell, None) for cell in row] for row in rows]
    cells, links = [[each.cell for each in row] for row in pairs], [[each.where for each in row] for row in pairs]
    return Section(title, note, columns, cells, figures, headline, links, shaded)


def yes_no(holds: object) -> str:
    return "yes" if holds else "no"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def diff_pane(title: str, before: str, after: str) -> Pane:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm="")
    text = "\n".join(lines)
    return Pane(title, text=text, form="diff") if text else Pane(title, text="Nothing changed.")


def completed(cases: Iterable[Case], talks: Conversations, config: Config) -> Iterator[Case]:
    """A protocol's cases and the unscored ones, with a facet on any that a program played."""
    names = config.names
    programs = {names[player] for player in config.programs}
    for case in _with_unscored(cases, talks, names):
        by_program = case.facets["model"] in programs
        yield case._replace(facets={**case.facets, "player": "a built-in program"}) if by_program else case


def _with_unscored(cases: Iterable[Case], talks: Conversations, names: Mapping[str, str]) -> Iterator[Case]:
    """The cases, and then the conversations that none of them holds: under way, or from earlier settings."""
    held: set[int | None] = set()
    for case in cases:
        held.update(pane.call for pane in case.panes)
        yield case
    left = (talk for talk in talks.under() if talk.call not in held)
    for scope, group in itertools.groupby(left, lambda talk: talk.scope):
        found = list(group)
        name, place = names.get(found[0].model, found[0].model), "/".join(scope)
        yield Case(
            f"{UNSCORED}/{place}",
            f"{name} at {found[0].stage}, with no score: {place}",
            {"kind": UNSCORED, "model": name, "outcome": UNSCORED},
            [Pane(talk.stage, talk.call, verdict=spaced(talk.outcome)) for talk in found],
        )


def spot_check_cases(journal: Journal, talks: Conversations, scope: Scope, names: Mapping[str, str]) -> Iterator[Case]:
    """Each text that a protocol's judges were audited on."""
    for each in journal.records(SpotVerdict, scope):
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
