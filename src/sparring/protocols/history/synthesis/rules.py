"""Write, check in the sandbox, repair."""

import functools
import re
from collections.abc import Mapping

from sparring.engine.run import Answer, Run
from sparring.grading import extract
from sparring.models.types import Message
from sparring.play.checks.verdict import Problem
from sparring.protocols.history.checks import check_world
from sparring.protocols.history.gallery import as_markdown, short_sample
from sparring.protocols.history.simulator.phrases import ROLES
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.protocols.history.synthesis.records import Brief, Draft
from sparring.text import shorten, well_formed

STAGE = "synthesize.write"
_WORLD = re.compile(r"^class State\b", re.MULTILINE)
_LONGEST_PROBLEM = 2000


def prompt_values(brief: Brief) -> Mapping[str, object]:
    return {"spec": brief.spec, "example": brief.example, "roles": ROLES}


def read_world(reply: str) -> str | None:
    """The <world> element. Failing that, the last fenced block that is a world, or a reply that is nothing else."""
    if "<world>" in reply:
        return extract.code(reply, "world")
    blocks = [code for code, _ in extract.blocks(reply)] or [reply.replace("\r\n", "\n")]
    return next((f"{block.strip()}\n" for block in reversed(blocks) if _WORLD.search(block)), None)


async def write_world(run: Run, model: str, brief: Brief, repairs: int, seed: int) -> Draft:
    """The first draft that passes, or else the last. No prompt counts the repairs, so more may be allowed later."""
    messages, number = [Message("user", run.prompt("write", **prompt_values(brief)))], 1
    while True:
        answer = await run.ask(model, messages, stage=STAGE, read=read_world, continues=True)
        draft = await run.once(Draft, functools.partial(_check, run, model, number, answer, seed), str(number))
        if draft.admitted or number > repairs:
            return draft
        messages += [answer.message, Message("user", run.prompt("repair", problems=draft.problems))]
        number += 1


async def _check(run: Run, model: str, number: int, answer: Answer[str], seed: int) -> Draft:
    if answer.value is None:
        cause = f"The reply was {answer.outcome.value}, and holds no complete <world> element."
        return Draft(model, number, "", [Problem("reply", cause)])
    world, sample = WorldSource("world", answer.value), ""
    problems = await check_world(run.sandbox, world, seed)
    try:
        sample = "" if problems else as_markdown(await short_sample(run.sandbox, world))
    except WorldError as error:
        problems = [Problem("seeds", error.cause)]
    brief = [Problem(problem.check, shorten(well_formed(problem.detail), _LONGEST_PROBLEM)) for problem in problems]
    return Draft(model, number, world.text, brief, sample)
