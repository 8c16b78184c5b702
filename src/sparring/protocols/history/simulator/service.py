"""What the host may ask of the simulator, in process or in the sandbox. Only plain data goes in and out."""

from typing import Any

from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.simulator.reader import Reader
from sparring.protocols.history.simulator.sample import make

Messages = list[dict[str, str]]


def describe(source: str) -> dict[str, Any]:
    """The world's theme, its setting and the nouns of its events."""
    world = load(source)
    return {"theme": world.theme, "setting": world.setting, "events": [event.noun for event in world.events]}


def samples(source: str, orders: list[tuple[str, int, str]], audited: bool) -> list[dict[str, Any]]:
    """A sample for each operator, size and key."""
    return [make(load(source), OPERATORS[operator], size, key, audited) for operator, size, key in orders]


def solutions(source: str, conversations: list[Messages]) -> list[tuple[str, list[str], str | None]]:
    """For each, the reader's answer and checklist, and its answer if it ignores retractions and corrections."""
    readers = (Reader(load(source), messages) for messages in conversations)
    return [(*reader.solution(), reader.answer("amendments_ignored")) for reader in readers]


def read(source: str, messages: Messages, mistake: str | None, seed: int) -> str | None:
    """The reader's answer."""
    return Reader(load(source), messages).answer(mistake, seed)


def diagnose(source: str, messages: Messages, given: str) -> tuple[str, int] | None:
    """The mistake that yields a wrong answer, and its record."""
    return Reader(load(source), messages).diagnose(given)
