"""The method: design the domain, then write tasks for it. Each must pass the checks of a renewed task."""

import functools
import logging
from collections.abc import Sequence

from sparring.domains.toolbox import Toolbox
from sparring.engine.run import Run
from sparring.errors import Exhausted, Missing
from sparring.protocols.tools.authoring.design import TOOL_SECONDS, write_design
from sparring.protocols.tools.authoring.settings import WorkflowConfig
from sparring.protocols.tools.inputs import Sources
from sparring.protocols.tools.marking import Reference
from sparring.protocols.tools.renewal.method import Lineage, draft_task, task_from
from sparring.protocols.tools.renewal.workshop import Workshop
from sparring.text import count_of, shorten

_TASKS = "tasks"
_BATCH, _TOLD_OF = 4, 30
_STEPS = ["written", "patched", "patched"]
_TWIN = "It ends as an earlier task does."
_log = logging.getLogger(__name__)


async def write_domain(run: Run, config: WorkflowConfig) -> None:
    brief = config.sources
    design = await write_design(run.scope("design", brief.writer), brief.writer, brief.text)
    if not (design.domain and design.trial):
        failed = f"No draft of the domain passed. The last: {shorten(design.problem, 300)}"
        more = f"workflow.repairs={config.settings.repairs + 4}"
        raise Exhausted.after(failed, more) if run.live else Missing(failed)
    domain = design.domain
    sources = Sources(domain.name, domain, brief.writer, [], None, brief.writer, brief.verifier)
    async with Toolbox(domain.module, run.sandbox, TOOL_SECONDS) as toolbox:
        workshop = Workshop(sources, toolbox, brief.writer, brief.verifier, [design.trial], {*domain.likely_writers})
        await write_tasks(run, config, run.note(workshop))


async def write_tasks(run: Run, config: WorkflowConfig, workshop: Workshop) -> None:
    """A task is told of those in the batches before its own. So a raised count changes no earlier request."""
    settings, lineages = config.settings, list[Lineage]()
    spare = settings.count + 2 if settings.spare_slots is None else settings.spare_slots
    await run.advance(_TASKS, total=settings.count)
    while (wanted := settings.count - len(kept := _finals(lineages))) > 0:
        opened = len(lineages)
        size = min(wanted, settings.count + spare - opened, _BATCH - opened % _BATCH)
        if size <= 0 or (not kept and opened >= _BATCH and settings.spare_slots is None):
            failed = f"Only {len(kept)} of {count_of(opened, 'slot')} gave an admitted task; the report says why."
            raise Exhausted.after(failed, f"workflow.spare_slots={2 * opened}") if run.live else Missing(failed)
        earlier = _finals(lineages[: opened - opened % _BATCH])[-_TOLD_OF:]
        batch = {number: run.note(Lineage(f"task-{number + 1}", None, [])) for number in range(opened, opened + size)}
        await run.gather(*(_write(run, config, workshop, *each, earlier) for each in batch.items()))
        for lineage in batch.values():
            if lineage.final and any(_is_twin(lineage.final, other) for other in _finals(lineages)):
                lineage.drafts[-1] = lineage.drafts[-1]._replace(outcome="duplicate", problem=_TWIN, reference=None)
            lineages.append(lineage)
            await run.advance(_TASKS, done=int(bool(lineage.final)))
            if run.live and not lineage.final:
                last = lineage.drafts[-1]
                _log.info("%s is rejected (%s): %s", lineage.key, last.outcome, shorten(last.problem or "", 300))


async def _write(
    run: Run, config: WorkflowConfig, workshop: Workshop, number: int, lineage: Lineage, earlier: Sequence[Reference]
) -> None:
    """The tools that write take turns at the centre of a task."""
    domain, writes = workshop.sources.domain, sorted(workshop.writes)
    prompt = run.prompt(
        "task",
        brief=config.sources.text,
        source=domain.module.source,
        state=domain.module.db,
        earlier=[shorten(each.task.user, 400) for each in earlier],
        focus=writes[number % len(writes)],
        number=number + 1,
    )
    build = functools.partial(task_from, lineage.key)
    await draft_task(run.scope(_TASKS, lineage.key), workshop, prompt, _STEPS, build, (), lineage.drafts)


def _finals(lineages: Sequence[Lineage]) -> list[Reference]:
    return [lineage.final for lineage in lineages if lineage.final]


def _is_twin(first: Reference, second: Reference) -> bool:
    return (first.state, first.task.say) == (second.state, second.task.say)
