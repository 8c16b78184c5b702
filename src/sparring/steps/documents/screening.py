"""Asks a model which passages give orders, in the wordings and languages that `instructs` does not know."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sparring.engine.chat import Chat
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.steps.documents.reading import Passage

PROMPTS = Path(__file__).with_name("prompts")
GIVES_ORDERS = "passage gives orders"


class Screened(NamedTuple):
    call: int
    instructing: tuple[Passage, ...]


async def screen(run: Run, chat: Chat, passages: Sequence[Passage]) -> Screened:
    """A reply that cannot be read names no passage, and neither does a built-in program."""
    shown = [inert(f"[{each.file}]\n{each.text}", ("passage", "orders")) for each in passages]
    reply = await chat.say(
        run.prompt("screen", passages=shown),
        read=lambda text: extract.element(text, "orders"),
        program="<orders>none</orders>",
    )
    named = re.findall(r"\d+", reply.value or "")
    return Screened(reply.call, tuple(each for number, each in enumerate(passages, 1) if str(number) in named))
