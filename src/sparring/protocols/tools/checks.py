"""`sparring check` on a domain."""

import asyncio
import contextlib
import os
from pathlib import Path

import msgspec

from sparring.domains.folder import Domain, Task, read_domain
from sparring.domains.toolbox import Toolbox
from sparring.errors import InputError
from sparring.play.checks.verdict import Problem, Verdict
from sparring.protocols.tools import marking
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox import Sandbox
from sparring.text import count_of


class DomainVerdict(Verdict):
    """`tasks` holds the ids of the tasks with each flaw."""

    tasks: dict[str, list[str]] = msgspec.field(default_factory=dict)


async def check_domain(folder: Path) -> Verdict:
    try:
        domain = await read_domain(folder)
        with contextlib.closing(Sandbox()) as box:
            async with Toolbox(domain.module, box, ToolsSettings().tool_timeout) as toolbox:
                references = await _references(domain, toolbox)
    except InputError as error:
        return Verdict([Problem("files", str(error))])
    flaws, writers = marking.find_flaws(domain, references), marking.writing_tools(domain, references)
    sizes = f"{count_of(len(domain.tasks), 'task')} replayed, with {count_of(len(domain.tools), 'tool')}"
    return DomainVerdict(
        [Problem(flaw, f"task {task}: {why.rstrip('.')}.") for task, flaw, why in flaws.rows],
        "unproven" if flaws.broken else "proven",
        notes=[f"{sizes}, of which {len(writers)} write.", *domain.warnings],
        tasks=flaws.ids,
    )


async def _references(domain: Domain, toolbox: Toolbox) -> list[marking.Reference]:
    room = asyncio.Semaphore(min(marking.REFERENCES_AT_ONCE, os.cpu_count() or 1))

    async def one(task: Task) -> marking.Reference:
        async with room:
            return await marking.run_twice(None, domain, toolbox, task)

    return await asyncio.gather(*map(one, domain.tasks))
