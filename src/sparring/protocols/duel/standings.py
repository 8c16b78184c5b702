"""A duel's scores in the order in which its report shows them, and the cases that they rest on."""

from collections.abc import Mapping
from typing import Any, TypeVar

from sparring.report.evidence import Where
from sparring.results.tables import Linked, linked

Scores = Mapping[str, Any]
T = TypeVar("T")

SCORED: Where = {"kind": "play", "scored": "yes"}
FIRST_ROUND: Where = {"kind": "play", "round": "1"}
COUNTED: Where = {"counts_for_author": "yes"}
ENVIRONMENTS: Where = {"kind": "environment"}
# The plays that each of these measures counts.
_TURNED = {"fixed": "fixed", "rescue": "fixed", "broken": "broken", "harm": "broken"}


class Standings:
    """`solvers` and `authors` are best first, and then those with no score."""

    def __init__(self, data: Scores, labels: Mapping[str, str], hinted: bool) -> None:
        self.data, self.labels, self.hinted = data, labels, hinted
        self.places = {measure: {p.name: p for p in places} for measure, places in data["rankings"].items()}
        self.solvers = {name: data["solvers"][name] for name in [*self.places["solve"], *data["solvers"]]}
        self.authors = {name: data["authors"][name] for name in [*self.places["difficulty"], *data["authors"]]}

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def with_hints(self, *items: T) -> list[T]:
        return list(items) if self.hinted else []


def measured(scores: Scores, *measures: str, second: str = "hint", **facets: str) -> list[Linked]:
    """Measures as cells that open their scored plays: of a share that the `second` play turned, just those."""

    def where(measure: str) -> Where:
        return {**SCORED, **facets} | ({second: _TURNED[measure]} if measure in _TURNED else {})

    return [cell for measure in measures for cell in linked(where(measure), scores[measure])]


def counted(scores: Scores, *measures: str, **facets: str) -> list[Linked]:
    """Authors' measures as cells that open the plays that count in them."""
    return measured(scores, *measures, **COUNTED, **facets)


def author_cell(name: str) -> Linked:
    """An author's name, which opens its environments."""
    return Linked(name, {**ENVIRONMENTS, "author": name})


def environment_cell(name: str) -> Linked:
    return Linked(name, {**ENVIRONMENTS, "environment": name})
