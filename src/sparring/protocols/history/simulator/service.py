"""What the host may ask of the simulator, in process or in the sandbox. Only plain data goes in and out."""

import functools
from random import Random
from typing import Any

from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.levels import MOST_EVENTS, Dials
from sparring.protocols.history.simulator.reader import Reader
from sparring.protocols.history.simulator.sample import Recipe, make
from sparring.protocols.history.simulator.view import View
from sparring.protocols.history.simulator.writer import INVALID_SHARE, write

Messages = list[dict[str, str]]


def describe(source: str) -> dict[str, Any]:
    """The world's theme, its setting, the nouns of its events and the names of its own questions."""
    world = load(source)
    events = [event.noun for event in world.events]
    return {"theme": world.theme, "setting": world.setting, "events": events, "questions": list(world.operators)}


def samples(source: str, recipes: list[Recipe], audited: bool, measured: bool) -> list[dict[str, Any]]:
    """A sample for each recipe."""
    return [make(load(source), Recipe(*recipe), audited, measured) for recipe in recipes]


def largest_figures(source: str, seed: int) -> dict[str, int]:
    """Each measure's largest size in a history of the greatest length, in which many entries are skipped."""
    world, invalid = load(source), round(INVALID_SHARE * MOST_EVENTS)
    _, books = write(world, MOST_EVENTS, invalid, Random(seed), Dials(level=MOST_EVENTS), deep=True)
    replay = View(world, books).replay
    return {
        measure.noun: max(
            abs(value) for name in books.cast[measure.of] for value in replay.closings(measure.name, name)
        )
        for measure in world.measures
    }


def solutions(source: str, conversations: list[Messages]) -> list[tuple[str, list[str], str | None]]:
    """For each, the reader's answer and checklist, and its answer if it ignores retractions and corrections."""
    readers = (Reader(load(source), messages) for messages in conversations)
    return [(*reader.solution(), reader.answer("amendments_ignored")) for reader in readers]


def read(source: str, messages: Messages, mistake: str | None, seed: int) -> str | None:
    """The reader's answer."""
    return _reader(source, tuple((m["role"], m["content"]) for m in messages)).answer(mistake, seed)


def slips(source: str, messages: Messages) -> list[tuple[str, str, int]]:
    """The answers that known mistakes yield, each with its mistake and its record."""
    return Reader(load(source), messages).slips()


@functools.lru_cache(maxsize=8)
def _reader(source: str, messages: tuple[tuple[str, str], ...]) -> Reader:
    """Several readers in a row often get one sample, and parsing it is most of their work."""
    return Reader(load(source), [{"role": role, "content": content} for role, content in messages])
