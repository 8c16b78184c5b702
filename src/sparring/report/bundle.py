"""Cases with their conversations, as the JSON that the page's script reads."""

import math
import sqlite3
from collections.abc import Mapping
from typing import Any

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
_TEXTS = "SELECT id, body FROM texts WHERE id IN (SELECT value FROM json_each(?))"
_ANSWERED = Outcome.ANSWERED.value
_REASONING_SHARE = 0.25  # of the longest text: reasoning is folded away, and so is cut first
PROMPT = msgspec.json.Decoder(list[list[Any]])  # each message as its role, then the ids of its texts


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

    def __init__(
        self, journal: Journal | None, room: float = math.inf, longest: float = math.inf, *, private: bool = False
    ) -> None:
        self._private = private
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
            text = f"{pane.text}\n\n{pane.private}" if self._private and pane.private else pane.text
            return labels | {"form": pane.form, "text": self._place(text, text)}
        return labels | {"messages": self._messages(pane.call)}

    def _messages(self, call: int) -> list[Said]:
        """Two queries read a whole conversation: one for each text would cost more than all the rest."""
        messages: list[tuple[Any, Any, Any, str]] = []
        for prompt, content, reasoning, outcome in self._rows(_TURNS, call):
            messages += [(each[0], each[1], each[2] if len(each) > 2 else None, "") for each in PROMPT.decode(prompt)]
            messages.append(("assistant", content, reasoning, "" if outcome == _ANSWERED else outcome))
        if not messages:
            raise sqlite3.DatabaseError(f"call {call} is missing")
        places = self._places
        shares = {each[2]: _REASONING_SHARE for each in messages if each[2]} | {each[1]: 1 for each in messages}
        new = [text for text in shares if text and text not in places]
        bodies = dict(self._rows(_TEXTS, msgspec.json.encode(new).decode()))
        for text in new:
            if text not in bodies:
                raise sqlite3.DatabaseError(f"text {text} is missing")
            self._place(text, bodies[text], shares[text])
        return [
            Said(role, places[content] if content else self._place("", ""), places.get(reasoning), flaw)
            for role, content, reasoning, flaw in messages
        ]

    def _rows(self, query: str, value: int | str) -> list[Any]:
        return self._journal.db.execute(query, (value,)).fetchall() if self._journal else []

    def _place(self, source: _Source, text: str, share: float = 1) -> int:
        if source not in self._places:
            self._places[source] = len(self.texts)
            self.texts.append(msgspec.Raw(embeddable(_cut(text, share * self._longest))))
        return self._places[source]


def _cut(text: str, longest: float) -> str | tuple[str, int, str]:
    """Prompts end with their question and replies with their answer, so both ends are kept."""
    if len(text) <= longest:
        return printable(text)
    half = int(longest / 2)
    return printable(text[:half]), len(text) - 2 * half, printable(text[-half:])
