"""Finds a run's calls and conversations: all of them, by scope, or by a text that they hold."""

from collections.abc import Iterator
from typing import NamedTuple

from sparring.engine.journal import PREFLIGHT, Journal, Scope
from sparring.engine.schema import decode_prompt

_ANSWERED = """
SELECT calls.id, model, stage, outcome FROM calls JOIN kinds ON kinds.id = kind
WHERE scope = ? AND content IS NOT NULL AND stage != ? ORDER BY position, calls.id
"""


class CallRow(NamedTuple):
    """One try of a call, without its texts. `model` is an id, `detail` a text's id, and what is unknown is None."""

    scope: Scope
    call: int
    parent: int | None
    position: int
    digest: bytes
    model: str
    stage: str
    outcome: str
    finish: str
    served: str
    detail: int | None
    input_tokens: int | None
    cached_tokens: int | None
    cache_written_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost: float | None
    millis: int
    finished: int


def all_calls(journal: Journal) -> Iterator[CallRow]:
    """Every try, failed ones too, oldest first."""
    paths, columns = scope_paths(journal), ", ".join(CallRow._fields[2:])
    query = f"SELECT scope, calls.id, {columns} FROM calls JOIN kinds ON kinds.id = kind ORDER BY calls.id"
    return (CallRow(paths.get(scope, ()), *row) for scope, *row in journal.db.execute(query))


def scope_paths(journal: Journal) -> dict[int, Scope]:
    """Every scope, by its id."""
    paths: dict[int, Scope] = {0: ()}
    for parent, name, scope in journal.db.execute("SELECT parent, name, id FROM scopes ORDER BY id"):
        paths[scope] = (*paths.get(parent, ()), name)
    return paths


def last_call_time(journal: Journal) -> int | None:
    """When the latest call ended, in seconds since 1970."""
    row = journal.db.execute("SELECT finished FROM calls ORDER BY id DESC LIMIT 1").fetchone()
    return row[0] if row else None


def calls_that_hold(journal: Journal, wanted: str) -> set[int]:
    """The calls whose conversation or tools hold a text, which is given in lower case."""
    texts = {text for text, body in journal.db.execute("SELECT id, body FROM texts") if wanted in body.lower()}
    found: set[int] = set()
    query = "SELECT id, parent, prompt, content, reasoning, tool_calls, tools FROM calls ORDER BY id"
    for call, parent, prompt, *own in journal.db.execute(query) if texts else ():
        shown = (text for each in decode_prompt(prompt) for text in (each.content, each.reasoning, each.tool_calls))
        if parent in found or not texts.isdisjoint([*own, *shown]):
            found.add(call)
    return found


class Conversation(NamedTuple):
    """A conversation, by the last call that got a reply. `model` is an id, and `outcome` that reply's."""

    scope: Scope
    call: int
    model: str
    stage: str
    outcome: str


class Conversations:
    """The conversations of a run, by scope."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        query = "SELECT parent FROM calls WHERE parent IS NOT NULL AND content IS NOT NULL"
        self._continued = {call for (call,) in journal.db.execute(query)}

    def __iter__(self) -> Iterator[Conversation]:
        return self._walk((), 0)

    def under(self, *scope: str) -> list[Conversation]:
        """Those in a scope, in the order asked, and then those below it, by name."""
        number = self._journal.scope_id(scope)
        return [] if number is None else list(self._walk(scope, number))

    def _walk(self, scope: Scope, number: int) -> Iterator[Conversation]:
        db = self._journal.db
        for row in db.execute(_ANSWERED, (number, PREFLIGHT)).fetchall():
            if row[0] not in self._continued:
                yield Conversation(scope, *row)
        for name, child in db.execute("SELECT name, id FROM scopes WHERE parent = ? ORDER BY name", (number,)):
            yield from self._walk((*scope, name), child)
