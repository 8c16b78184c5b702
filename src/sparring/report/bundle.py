"""Cases with their conversations, as the JSON that the page's script reads."""

import math
import sqlite3
from collections.abc import Iterator, Mapping

import msgspec

from sparring.engine.journal import Journal
from sparring.models.types import Outcome
from sparring.report.evidence import Case, Pane, Where
from sparring.text import printable

# A text of the journal by its id, or one that a protocol wrote.
_Source = int | str
_TURNS = """
WITH RECURSIVE chain(id) AS (
    SELECT ? UNION ALL SELECT parent FROM calls JOIN chain USING (id) WHERE parent < calls.id)
SELECT prompt, content, reasoning, outcome FROM chain JOIN calls USING (id) JOIN kinds ON kinds.id = kind
ORDER BY calls.id
"""
_REASONING_SHARE = 0.25  # of the longest text: reasoning is folded away, and so is cut first
PROMPT = msgspec.json.Decoder(list[list[str | int | None]])  # each message as its role, then the ids of its texts


class Said(msgspec.Struct, array_like=True):
    """A message, with its texts as places in the bundle. `flaw` names what was wrong with a reply."""

    role: str
    content: int
    reasoning: int | None
    flaw: str


def embeddable(value: object) -> bytes:
    """JSON that holds no markup, so that no text can end or confuse the element around it."""
    return msgspec.json.encode(value).replace(b"<", rb"\u003c").replace(b">", rb"\u003e")


def printable_facets(facets: Where) -> dict[str, str]:
    return {printable(name): printable(value) for name, value in facets.items()}


def heading(case: Case) -> dict[str, object]:
    """What a list of cases shows and filters by."""
    facets = printable_facets(case.facets)
    return {"key": printable(case.key), "title": printable(case.title), "facets": facets, "failed": case.failed}


class Bundle:
    """Takes cases while they fit in `room` bytes. Each text is held once, without its middle if over `longest`."""

    def __init__(self, journal: Journal, room: float = math.inf, longest: float = math.inf) -> None:
        self.cases: dict[str, msgspec.Raw] = {}
        self.texts: list[msgspec.Raw] = []
        self._journal, self._room, self._longest = journal, room, longest
        self._places: dict[_Source, int] = {}

    def add(self, case: Case) -> bool:
        """False, with the bundle as it was, if the case does not fit."""
        known = len(self.texts)
        body = embeddable(heading(case) | {"panes": [self._pane(pane) for pane in case.panes]})
        size = len(body) + 1 + sum(len(text) + 1 for text in self.texts[known:])
        if size > self._room:
            while len(self.texts) > known:
                self.texts.pop()
                self._places.popitem()
            return False
        self._room -= size
        self.cases[case.key] = msgspec.Raw(body)
        return True

    def _pane(self, pane: Pane) -> Mapping[str, object]:
        labels = {"title": printable(pane.title), "verdict": printable(pane.verdict)}
        if pane.call is None:
            return labels | {"form": pane.form, "text": self._place(pane.text)}
        return labels | {"messages": list(self._messages(pane.call))}

    def _messages(self, call: int) -> Iterator[Said]:
        turns = self._journal.db.execute(_TURNS, (call,)).fetchall()
        if not turns:
            raise sqlite3.DatabaseError(f"call {call} is missing")
        for prompt, content, reasoning, outcome in turns:
            for role, said, *extras in PROMPT.decode(prompt):
                yield self._said(str(role), said, extras[0] if extras else None)
            yield self._said("assistant", content, reasoning, "" if outcome == Outcome.ANSWERED else outcome)

    def _said(self, role: str, content: _Source | None, reasoning: _Source | None = None, flaw: str = "") -> Said:
        thoughts = self._place(reasoning, _REASONING_SHARE) if reasoning else None
        return Said(role, self._place(content or ""), thoughts, flaw)

    def _place(self, source: _Source, share: float = 1) -> int:
        if source not in self._places:
            text = source if isinstance(source, str) else self._journal.text(source)
            self._places[source] = len(self.texts)
            self.texts.append(msgspec.Raw(embeddable(_cut(text, share * self._longest))))
        return self._places[source]


def _cut(text: str, longest: float) -> str | tuple[str, int, str]:
    """Prompts end with their question and replies with their answer, so both ends are kept."""
    if len(text) <= longest:
        return printable(text)
    half = int(longest / 2)
    return printable(text[:half]), len(text) - 2 * half, printable(text[-half:])
