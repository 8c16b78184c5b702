"""Write, check, repair: a model mends its work in one conversation until a program accepts it."""

import itertools
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from sparring.engine.asking import Answer
from sparring.engine.chat import Chat

T = TypeVar("T")
Checked = TypeVar("Checked")


async def write_and_repair(
    chat: Chat,
    prompt: str,
    *,
    read: Callable[[str], T | None],
    check: Callable[[Answer[T], int], Awaitable[Checked]],
    feedback: Callable[[Checked, int], str | None],
    repairs: int,
    programs: Iterable[str | None] = itertools.repeat(None),
    batched: bool = False,
) -> list[Checked]:
    """What `check` made of each draft. The last one either passed, or had no repair left.

    Args:
        prompt: Asks for the first draft.
        read: Takes a draft from a reply.
        check: Gets each reply, and its number from 1.
        feedback: Gets what `check` returned and the repairs left. Returns the next message, or None to stop.
        programs: A baseline player's replies, in order.
        batched: Whether the first draft may go in a batch, as suits one that usually passes.
    """
    drafts: list[Checked] = []
    for left, program in zip(range(repairs, -1, -1), programs, strict=False):
        continues = left > 0 and bool(drafts or not batched)
        answer = await chat.say(prompt, read=read, continues=continues, program=program)
        drafts.append(await check(answer, len(drafts) + 1))
        if not left or (message := feedback(drafts[-1], left)) is None:
            break
        prompt = message
    return drafts
