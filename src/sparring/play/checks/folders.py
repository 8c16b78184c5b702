"""Checks environments where they lie on disk."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from sparring.engine.cluster.pool import Pool
from sparring.errors import InputError
from sparring.play.checks.gate import AT_ONCE, check_environment, check_levels
from sparring.play.checks.verdict import Problem, Verdict
from sparring.play.environment import Environment, at_level, read_environment
from sparring.sandbox import Sandbox


async def check_folders(
    folders: Sequence[Path], salt: int, pool: Pool | None, level: int | None, done: Callable[[str], None]
) -> list[Verdict]:
    """A verdict for each folder, at one level or at all. One with unreadable files fails, and the rest are checked."""
    turns = asyncio.Semaphore(pool.size if pool else AT_ONCE)
    check = check_levels if level is None else check_environment
    pack: dict[Path, Environment] = {}
    verdicts: dict[Path, Verdict] = {}
    for folder in folders:
        try:
            pack[folder] = read_environment(folder)
        except InputError as error:
            problems = [Problem("files", str(error))]
            verdicts[folder] = Verdict(problems, not_checked=["anything else, since it cannot be read"])
            done(folder.name)

    async def check_one(box: Sandbox, environment: Environment) -> Verdict:
        async with turns:
            verdict = await (pool.call(check, environment, (), salt) if pool else check(box, environment, (), salt))
        done(environment.name)
        return verdict

    environments = at_level(list(pack.values()), level, "--level") if pack else []
    async with Sandbox() as box:
        verdicts |= zip(pack, await asyncio.gather(*(check_one(box, each) for each in environments)), strict=True)
    return [verdicts[folder] for folder in folders]
