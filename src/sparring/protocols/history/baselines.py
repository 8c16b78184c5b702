"""Built-in readers. They work from the text alone, and never see a sample's answer."""

import re
from random import Random
from typing import NamedTuple

from sparring.errors import InputError, suggestion
from sparring.grading.extract import box
from sparring.protocols.history.samples import Sample, read
from sparring.protocols.history.simulator.mistakes import CLASSES, MISTAKES
from sparring.protocols.history.sources import WorldSource
from sparring.sandbox import Sandbox


class Habit(NamedTuple):
    """A reader makes one of `mistakes` if its attention lapses, which it does once in `every` records."""

    mistakes: list[str]
    every: int


def habit(name: str) -> Habit:
    """`careful`, or a mistake or a class of them, as in `log_order`, with an optional rate, as in `log_order-50`."""
    kind, every = (found[1], int(found[2])) if (found := re.fullmatch(r"(.+)-([1-9]\d{0,8})", name)) else (name, 1)
    if kind not in (known := ["careful", *MISTAKES, *CLASSES]):
        raise InputError(f"there is no reader 'baseline/{name}'. {suggestion(kind, known)}")
    return Habit([mistake for mistake, failure in MISTAKES.items() if kind in (mistake, failure)], every)


async def reply(sandbox: Sandbox, name: str, world: WorldSource | None, sample: Sample, seed: int) -> str:
    if world is None:
        raise InputError(f"baseline/{name} cannot read the world '{sample.world}'. Name its folder in history.worlds.")
    (mistakes, every), rng = habit(name), Random(seed)
    lapses = mistakes and rng.random() >= (1 - 1 / every) ** sample.events
    answer = await read(sandbox, world, sample.messages, rng.choice(mistakes) if lapses else None, seed)
    return box(answer or "no answer")
