"""Explains wrong answers by execution: which known mistake, made on purpose, gives the same answer?"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from sparring.engine.run import Run
from sparring.protocols.history.freezing import frozen_sample
from sparring.protocols.history.layout import CAUSES
from sparring.protocols.history.records import Attempt, Cause
from sparring.protocols.history.samples import Sample, diagnose, is_correct
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.sandbox import Sandbox
from sparring.text import derive_seed, fingerprint

_LAST_FIGURE = re.compile(r"(\d{1,30})(?:\.0+)?\D*$")
_SHIFTS = (-3, -2, -1, 1, 2, 3)


def decoy(answer: str, sample: Sample) -> str | None:
    """A wrong answer whose last figure is a little off this one's. A mistake can only yield it by chance."""
    if not (found := _LAST_FIGURE.search(answer)):
        return None
    shifts = Random(derive_seed(sample.id, answer)).sample(_SHIFTS, len(_SHIFTS))
    figures = (figure for shift in shifts if (figure := int(found[1]) + shift) >= 0)
    near = (f"{answer[: found.start(1)]}{figure}{answer[found.end(1) :]}" for figure in figures)
    return next((other for other in near if not is_correct(other, sample)), None)


async def explain(box: Sandbox, world: WorldSource | None, sample: Sample, answers: Sequence[str]) -> list[Cause]:
    """One search serves all wrong answers to a sample, and their decoys."""
    decoys = [decoy(answer, sample) or "" for answer in answers]
    if world is None or not any(decoys):  # every answer that a mistake yields ends in a figure
        return [Cause() for _ in answers]
    try:
        found = await diagnose(box, world, sample.messages, [*answers, *decoys])
    except WorldError:  # a file's sample may come from another version of its world
        return [Cause() for _ in answers]
    return [
        Cause(**(real._asdict() if real else {}), decoy_matched=chance is not None)
        for real, chance in zip(found[: len(answers)], found[len(answers) :], strict=True)
    ]


async def find_causes(
    run: Run, worlds: Mapping[str, WorldSource], attempts: Sequence[Attempt]
) -> dict[tuple[str, str | None], Cause]:
    """The frozen cause of each wrong answer among the attempts, by its sample and its text."""
    wrong, causes = defaultdict[str, set[str]](set), dict[tuple[str, str | None], Cause]()
    for attempt in attempts:
        if attempt.given and not attempt.correct:
            wrong[attempt.sample].add(attempt.given)
    await run.advance(CAUSES, total=len(wrong))
    for key, answers in wrong.items():
        home = run.scope(CAUSES, key)
        causes |= {(key, each): cause for each in answers if (cause := await home.peek(Cause, fingerprint(each)))}
        if run.live and (new := sorted(answer for answer in answers if (key, answer) not in causes)):
            sample = await frozen_sample(run, key)
            found = await explain(run.sandbox, worlds.get(sample.world), sample, new)
            for answer, cause in zip(new, found, strict=True):
                causes[key, answer] = await home.freeze(cause, fingerprint(answer))
            await asyncio.sleep(0)  # lets progress show, and Ctrl-C through
        await run.advance(CAUSES, done=1)
    return causes
