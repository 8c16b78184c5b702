"""What a run trains on, as endless streams whose order depends on the seed alone."""

import itertools
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sparring.analyses.logs import as_number
from sparring.errors import InputError
from sparring.models.types import Message
from sparring.play.environment import Environment
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import WorldSource
from sparring.tables import Column, read_table
from sparring.tables.logs import Sample
from sparring.text import count_of, derive_seed, shorten
from sparring.train.tasks import TRAINING_SEEDS, History, Instance, Task, nth_seed

T = TypeVar("T")
Conversation = Sequence[Message]
_ROLES = ("system", "user", "assistant")


def in_rounds(items: Sequence[T], seed: int) -> Iterator[T]:
    """Every item once in each round, in a new order."""
    for round_ in itertools.count():
        yield from random.Random(derive_seed("order", seed, round_)).sample(items, len(items))


def from_pack(pack: Sequence[Environment], seed: int) -> Iterator[Task]:
    """The environments in turn, with no hint, and never twice on one seed."""
    for position, environment in enumerate(in_rounds(pack, seed)):
        yield Instance(environment, nth_seed(TRAINING_SEEDS, position, "train", seed))


def histories(worlds: Sequence[WorldSource], tiers: Sequence[int], count: int, split: str, seed: int) -> Iterator[Task]:
    """`count` histories with the tiers in turn, so one that is listed twice comes twice as often."""
    named = {world.name: world for world in worlds}
    orders = {tier: schedule(list(named), [tier], split, derive_seed(seed, tier), min_depth=0) for tier in tiers}
    drawn = (next(orders[tier]) for tier in itertools.islice(itertools.cycle(tiers), count))
    return (History(named[order.world], order) for order in drawn)


class Rows(NamedTuple):
    """A table's conversations, the tasks that an export says they are plays of, and warnings about the file."""

    conversations: list[Conversation]
    tasks: set[str]
    warnings: list[str]


def read_conversations(path: Path) -> Rows:
    left_out = []

    def solved(samples: list[Sample]) -> list[Sample]:
        """A log holds wrong answers too, which must not be taught. Its `task` is no task of ours."""
        kept = [sample for sample in samples if as_number(next(iter(sample["scores"].values()), None)) == 1]
        if not kept:
            raise InputError(f"{path}: no sample has full marks from its first scorer, so there is nothing to learn.")
        if dropped := len(samples) - len(kept):
            left_out.append(f"{path}: left out {count_of(dropped, 'sample')} without full marks from the first scorer.")
        return [{"id": sample["id"], "messages": sample["messages"]} for sample in kept]

    columns: list[Column | str] = ["messages", Column("by_program", optional=True), Column("task", optional=True)]
    table = read_table(path, columns, solved)
    conversations = [_conversation(cell, table.place(row)) for row, cell in enumerate(table.data("messages"))]
    scripted = sum(cell.strip().lower() == "true" for cell in table.text("by_program"))
    share = "All" if scripted == len(table) else f"{scripted:,}"
    label = f"{share} of the training conversations came from built-in programs, not language models."
    warnings = [*table.warnings, *left_out, *([label] if scripted else [])]
    return Rows(conversations, set(table.text("task")) - {""}, warnings)


def _conversation(cell: Any, place: str) -> Conversation:
    try:
        cell = json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        cell = None
    if not isinstance(cell, list):
        raise InputError(f"{place}: messages must be a JSON list, in which each has a role and content.")
    messages = [_message(message, f"{place}, message {number}") for number, message in enumerate(cell, 1)]
    roles = [message.role for message in messages]
    if "user" not in roles or "assistant" not in roles[roles.index("user") :]:
        raise InputError(f"{place}: no assistant's message follows a user's, so there is nothing to learn.")
    return messages


def _message(message: Any, place: str) -> Message:
    if not isinstance(message, dict):
        raise InputError(f"{place}: expected an object with a role and content.")
    role, content = message.get("role"), message.get("content")
    if role not in _ROLES:
        raise InputError(
            f"{place}: the role {shorten(json.dumps(role, ensure_ascii=False), 40)} is none of {', '.join(_ROLES)}."
        )
    if isinstance(content, list) and all(isinstance(p, dict) and isinstance(p.get("text"), str) for p in content):
        content = "".join(part["text"] for part in content)
    if not isinstance(content, str) or message.get("tool_calls"):
        raise InputError(f"{place}: its content must be text, with no tool calls or images.")
    return Message(role, content)
