"""What a run trains on, as a stream in which each position always holds the same item."""

import itertools
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from sparring.analyses.logs import as_number
from sparring.content.packs import pack_folders
from sparring.errors import InputError
from sparring.models.types import Message
from sparring.play.environment import Environment, read_environment
from sparring.protocols.history.generation import choose_worlds
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import WorldSource
from sparring.tables import Column, read_table
from sparring.tables.logs import Sample
from sparring.text import count_of, derive_seed, fingerprint, shorten
from sparring.train.tasks import TRAINING_SEEDS, History, Instance, Task, nth_seed

T = TypeVar("T")
Conversation = Sequence[Message]
_ROLES = ("system", "user", "assistant")


@dataclass(frozen=True)
class Material(Generic[T]):
    """`size` items make an epoch, and `digest` changes when any of them does."""

    size: int
    digest: str
    at: Callable[[int], T]

    def batch(self, step: int, size: int) -> list[T]:
        """The items of a step, counted from 1."""
        return [self.at(position) for position in range((step - 1) * size, step * size)]


def read_pack(name: str, base: Path) -> list[Environment]:
    return [read_environment(folder) for folder in pack_folders(name, base)]


def pack_digest(pack: Sequence[Environment], hinted: bool = False) -> str:
    return fingerprint([(environment.name, environment.version(hinted)) for environment in pack])


def from_pack(pack: Sequence[Environment], seeds: int, seed: int) -> Material[Task]:
    """The environments in turn, with no hint, and never twice on one seed."""
    turn = _in_rounds(pack, seed)

    def at(position: int) -> Task:
        return Instance(turn(position), nth_seed(TRAINING_SEEDS, position, "train", seed))

    return Material(len(pack) * seeds, pack_digest(pack), at)


def histories(worlds: Sequence[WorldSource], tiers: Sequence[int], count: int, split: str, seed: int) -> list[Task]:
    """The tiers in turn, so one that is listed twice comes twice as often."""
    named = {world.name: world for world in worlds}
    orders = {tier: schedule(list(named), [tier], split, derive_seed(seed, tier)) for tier in tiers}
    drawn = (next(orders[tier]) for tier in itertools.islice(itertools.cycle(tiers), count))
    return [History(named[order.world], order) for order in drawn]


def worlds_digest(worlds: Sequence[WorldSource]) -> str:
    return fingerprint([(world.name, world.text) for world in worlds])


def training_worlds(named: Sequence[str], held_out: Sequence[str], base: Path) -> list[WorldSource]:
    if not (worlds := choose_worlds(named, held_out, "train", base)):
        raise InputError("train.evaluate.worlds holds out every world, so none is left to train on.")
    return worlds


def from_histories(worlds: Sequence[WorldSource], tiers: Sequence[int], count: int, seed: int) -> Material[Task]:
    samples = histories(worlds, tiers, count, "train", seed)
    return Material(count, worlds_digest(worlds), lambda position: samples[position % count])


def from_conversations(conversations: Sequence[Conversation], seed: int) -> Material[Conversation]:
    digest = fingerprint([fingerprint([(m.role, m.content) for m in messages]) for messages in conversations])
    return Material(len(conversations), digest, _in_rounds(conversations, seed))


def _in_rounds(items: Sequence[T], seed: int) -> Callable[[int], T]:
    """Every item once in each round, in a new order."""
    orders: dict[int, list[T]] = {}

    def at(position: int) -> T:
        round_, place = divmod(position, len(items))
        if round_ not in orders:
            orders.clear()
            orders[round_] = random.Random(derive_seed("order", seed, round_)).sample(items, len(items))
        return orders[round_][place]

    return at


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
    label = f"{scripted:,} of {count_of(len(table), 'conversation')} came from built-in programs, not language models."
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
