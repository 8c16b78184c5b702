"""Finds a run's conversations by scope, for records that do not hold their calls' ids. No text is read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sparring.engine.journal import PREFLIGHT, Journal, Scope

_LAST_CALLS = """
SELECT scope, calls.id, model, stage, outcome FROM calls JOIN kinds ON kinds.id = kind
WHERE content IS NOT NULL AND stage != ?
  AND calls.id NOT IN (SELECT parent FROM calls WHERE parent IS NOT NULL AND content IS NOT NULL)
ORDER BY scope, position, calls.id
"""


class Conversation(NamedTuple):
    """A conversation, by the last call that got a reply. `model` is an id, and `outcome` that reply's."""

    scope: Scope
    call: int
    model: str
    stage: str
    outcome: str


class Conversations:
    """All the conversations of a run, read once."""

    def __init__(self, journal: Journal) -> None:
        self._children: dict[int, dict[str, int]] = defaultdict(dict)
        for parent, name, scope in journal.db.execute("SELECT parent, name, id FROM scopes"):
            self._children[parent][name] = scope
        self._held: dict[int, list[tuple[int, str, str, str]]] = defaultdict(list)
        for row in journal.db.execute(_LAST_CALLS, (PREFLIGHT,)):
            self._held[row[0]].append(row[1:])

    def under(self, *scope: str) -> list[Conversation]:
        """Those in a scope, in the order asked, and then those below it, by name."""
        number = 0
        for name in scope:
            if name not in self._children.get(number, ()):
                return []
            number = self._children[number][name]
        return list(self._walk(scope, number))

    def _walk(self, scope: Scope, number: int) -> Iterator[Conversation]:
        yield from (Conversation(scope, *held) for held in self._held.get(number, ()))
        for name, child in self._children.get(number, {}).items():
            yield from self._walk((*scope, name), child)
