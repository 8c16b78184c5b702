"""The checks that a ready-made pack must pass before anything but a duel plays it."""

import asyncio
from collections.abc import Container, Sequence

from sparring.content.packs import BUNDLED
from sparring.errors import InputError
from sparring.play.checks import Problem, check_environment
from sparring.play.checks.gate import AT_ONCE
from sparring.play.environment import Environment, environment_folders, read_environment
from sparring.sandbox import Sandbox
from sparring.text import count_of, shorten

# In another harness these give no wrong score: a crash is raised as an error, and `Episode` enforces the turn limit.
HARMLESS_CHECKS = ("contract", "crash", "malformed", "truncation")


async def find_unsound(box: Sandbox, pack: Sequence[Environment], excused: Container[str]) -> dict[str, Problem]:
    """The first problem of each environment that fails a check that is not `excused`."""
    bundled = {read_environment(folder) for folder in environment_folders(BUNDLED)}  # known to pass
    turns = asyncio.Semaphore(AT_ONCE)

    async def problems(environment: Environment) -> list[tuple[str, Problem]]:
        async with turns:
            verdict = await check_environment(box, environment)
        return [(environment.name, problem) for problem in verdict.problems if problem.check not in excused]

    found = await asyncio.gather(*(problems(environment) for environment in pack if environment not in bundled))
    return dict(own[0] for own in found if own)


async def refuse_unsound(box: Sandbox, pack: Sequence[Environment], excused: Container[str], override: str) -> None:
    """Raise InputError if there is such an environment. `override` is how to skip the checks."""
    if failed := await find_unsound(box, pack, excused):
        name, first = next(iter(failed.items()))
        raise InputError(
            f"The environment '{name}' fails the `{first.check}` check: {shorten(first.detail, 500)} "
            f"`sparring check` shows each fault of the {count_of(len(failed), 'environment')} that failed. "
            f"Mend or remove what fails, or play it as it is with {override}."
        )
