"""A scored conversation, in the one shape that every protocol's training data is made from."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from sparring.engine.config import Job
from sparring.engine.journal import Journal
from sparring.engine.prompts import Prompts
from sparring.models.types import Message, Outcome
from sparring.results.rollouts import Group
from sparring.runner.stored import StoredRun


class Reader(NamedTuple):
    """`plays` says whether the calls of a stage are attempts at a task, and not its writing or its judging."""

    groups: Callable[[Journal, Job[Any, Any]], Iterable[Group]]
    plays: Callable[[str], bool]


class Turn(NamedTuple):
    """One call. `shown` are the messages that it added before the reply."""

    call: int
    player: str
    stage: str
    outcome: Outcome
    shown: Sequence[Message]
    reply: Message


def read_turns(journal: Journal, last: int) -> list[Turn]:
    messages, turns = journal.transcript(last), []
    query = """SELECT parent, model, stage, outcome, json_array_length(prompt)
               FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?"""
    call, end = last, len(messages)
    while call is not None:
        parent, player, stage, outcome, added = journal.db.execute(query, (call,)).fetchone()
        *shown, reply = messages[end - added - 1 : end]
        turns.append(Turn(call, player, stage, Outcome(outcome), shown, reply))
        call, end = parent, end - added - 1
    return turns[::-1]


def stored_prompts(journal: Journal) -> Prompts:
    return StoredRun.of(journal).prompts()
