"""Reopens the calls in which release 0.1.0 took a response with nothing generated for the model's own reply.

The stages and scopes here are those that 0.1.0 wrote. A call stays as it is where stored tasks, lessons or
adapters were made from it, since those would be lost.
"""

import json
import sys
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sparring.engine.journal import PREFLIGHT, Journal, Scope
from sparring.engine.lookups import scope_paths
from sparring.engine.writer import Writer
from sparring.models.finishes import NOTHING_GENERATED

_LAST_RELEASED_CALL = "last call of 0.1.0"  # a key of `meta`
_EMPTY_RESPONSES = """
SELECT calls.id, model, stage, scope, position FROM calls JOIN kinds ON kinds.id = kind JOIN texts ON texts.id = content
WHERE calls.id <= ? AND reasoning IS NULL AND trim(body, char(9, 10, 13, 32)) = ''
    AND (outcome = 'empty' AND output_tokens IS NULL OR outcome IN ('empty', 'truncated') AND output_tokens = 0)
"""


class _Call(NamedTuple):
    id: int
    stage: str
    scope: Scope
    position: int


def scored_empty_responses(journal: Journal) -> Counter[str]:
    """By model, how many such calls still count against it."""
    last = journal.meta(_LAST_RELEASED_CALL, int)
    rows = journal.db.execute(_EMPTY_RESPONSES, (sys.maxsize if last is None else last,))
    return Counter(model for _, model, stage, _, _ in rows if stage != PREFLIGHT)


def reopen_empty_responses(journal: Writer, models: Collection[str]) -> None:
    """Turn such calls to these models into failed tries, and drop the scores that rest on them.

    Every other reply stays in the journal, so making those scores again buys only what has changed.
    """
    if (last := journal.meta(_LAST_RELEASED_CALL, int)) is None:
        (last,) = journal.db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
        journal.set_meta({_LAST_RELEASED_CALL: last})
    rows = [row for row in journal.db.execute(_EMPTY_RESPONSES, (last,)) if row[1] in models]
    if not rows:
        return
    paths = scope_paths(journal)
    calls = [_Call(call, stage, paths[scope], position) for call, _, stage, scope, position in rows]
    resting = {call.id: scopes for call in calls if (scopes := _resting_on(journal, call)) is not None}
    with journal.transaction():
        for call, scopes in resting.items():
            journal.fail_call(call, "transient", NOTHING_GENERATED)
            for each in scopes:
                journal.drop_records(each)


def _resting_on(journal: Writer, call: _Call) -> list[Scope] | None:
    """The scopes whose records rest on a call's reply, or None if it cannot be asked again."""
    match call.stage, call.scope:
        case "history.answer" | "duel.play" | "audit.score" | "audit.own" | "practice.evaluate", _:
            return [call.scope]
        case "audit.pairwise", (*pair, _order):
            return [tuple(pair)]
        case "probe.answer", ("suite", _question, _model, *_):
            return [call.scope[:3]]
        case "probe.ask" | "probe.answer", ("matches", match, *rest):
            # The questioner is told how each round ended, so the later rounds rest on it too.
            first = int(rest[0]) if rest else call.position + 1
            rounds = [name for name in journal.children(call.scope[:2]) if name.isdecimal() and int(name) >= first]
            return [("matches", match, name) for name in rounds]
        case "evolve.solve", (*attempts, _version, "score", model, number):
            # A mended problem is marked under its new version, with the replies to the old one.
            scopes = [(*attempts, version, "score", model, number) for version in journal.children(tuple(attempts))]
            return [
                scope for scope in scopes if json.loads(journal.record_body(scope, "") or "{}").get("call") == call.id
            ]
        case _, ("work", repeat, *_) if call.stage.startswith("pipeline."):
            return [("work", repeat)]
    return None
