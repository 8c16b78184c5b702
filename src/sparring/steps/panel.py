"""Panels of judges, for every protocol. A judge that fails is never a vote."""

import functools
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from typing import TypeVar

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.engine.scores import Vote
from sparring.errors import Missing
from sparring.grading import extract
from sparring.models.types import Message
from sparring.text import derive_seed

T = TypeVar("T")
GRADES = ("CORRECT", "WRONG")
_TRIES = 2  # that one execution buys from one judge for one question


def draw(judges: Sequence[str], size: int, *, last: Collection[str], seed: object) -> list[str]:
    """A seeded panel, on which those in `last` sit only for want of others. The order of `judges` is irrelevant."""
    return sorted(judges, key=lambda judge: (judge in last, derive_seed(seed, judge)))[:size]


async def opinions(
    run: Run,
    judge: str,
    messages: Sequence[Message],
    *,
    stage: str,
    read: Callable[[str], T | None],
    program: str | None = None,
) -> AsyncIterator[tuple[T, Answer[T]]]:
    """A judge's usable replies: those in the journal, then what a few new tries bring.

    The judge is not what is measured, so its unusable reply counts as a failed call, and a rerun asks again.
    """
    tried = bought = 0
    while bought < _TRIES:
        answer = await run.scope(f"{judge}/{tried}").ask(judge, messages, stage=stage, read=read, program=program)
        tried, bought = tried + 1, bought + answer.bought
        if answer.value is not None:
            yield answer.value, answer


async def consult(
    run: Run,
    judge: str,
    messages: Sequence[Message],
    *,
    stage: str,
    read: Callable[[str], T | None],
    program: str | None = None,
) -> tuple[T, Answer[T]]:
    """A judge's first usable reply, with its value. Raises Missing if there is none yet."""
    async for opinion in opinions(run, judge, messages, stage=stage, read=read, program=program):
        return opinion
    raise Missing(f"{judge} gave no usable reply at {stage}")


async def poll(
    run: Run,
    judges: Sequence[str],
    messages: Sequence[Message],
    *,
    stage: str,
    allowed: Collection[str] = GRADES,
    quorum: int | None = None,
    program: str | None = None,
) -> list[tuple[Vote, str]]:
    """Each judge's vote, with the text of its reply. Give each poll a scope of its own.

    Raises:
        Missing: Fewer than `quorum` judges, by default all, gave a verdict.
    """
    read, failures = functools.partial(extract.verdict, allowed=allowed), []

    async def vote(judge: str) -> tuple[Vote, str] | None:
        try:
            verdict, answer = await consult(run, judge, messages, stage=stage, read=read, program=program)
        except Missing as missing:
            failures.append(str(missing))
            return None
        return Vote(judge, verdict, answer.call), answer.text

    votes = [cast for cast in await run.gather(*map(vote, judges)) if cast]
    if len(votes) < min(quorum or len(judges), len(judges)):
        raise Missing("; ".join(sorted(failures)))
    return votes


def majority(votes: Sequence[Vote], verdict: str) -> bool:
    """Whether more than half say so."""
    return 2 * sum(vote.verdict == verdict for vote in votes) > len(votes)
