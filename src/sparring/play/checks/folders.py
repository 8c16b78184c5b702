"""Checks environments where they lie on disk."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sparring.engine.cluster.pool import Pool
from sparring.errors import InputError
from sparring.play.checks.gate import AT_ONCE, check_environment
from sparring.play.checks.verdict import Problem, Verdict
from sparring.play.environment import read_environment
from sparring.sandbox import Sandbox


async def check_folders(folders: Sequence[Path], salt: int, pool: Pool | None = None) -> list[Verdict]:
    """A verdict for each folder. One with unreadable files fails, and the others are still checked."""
    turns = asyncio.Semaphore(pool.size if pool else AT_ONCE)

    async def check_folder(box: Sandbox, folder: Path) -> Verdict:
        async with turns:
            try:
                environment = read_environment(folder)
            except InputError as error:
                return Verdict([Problem("files", str(error))], not_checked=["anything else, since it cannot be read"])
            if pool:
                return await pool.call(check_environment, environment, (), salt)
            return await check_environment(box, environment, salt=salt)

    async with Sandbox() as box:
        return await asyncio.gather(*(check_folder(box, folder) for folder in folders))
