"""`sparring check` on a domain."""

from pathlib import Path

import msgspec

from sparring.errors import InputError
from sparring.play.checks.verdict import Problem, Verdict
from sparring.protocols.tools import marking
from sparring.protocols.tools.domain import OPTIONS, read_domain
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox import Sandbox
from sparring.steps.toolbox import Toolbox
from sparring.text import count_of


class DomainVerdict(Verdict):
    """`tasks` holds the ids of the tasks with each flaw."""

    tasks: dict[str, list[str]] = msgspec.field(default_factory=dict)


async def check_domain(folder: Path) -> Verdict:
    """Runs each task's reference calls twice. The second time, they must pass as an agent's would."""
    box = Sandbox()
    try:
        domain = await read_domain(folder)
        async with Toolbox(domain.module, box, ToolsSettings().tool_timeout) as toolbox:
            first = [await marking.run_reference(None, domain, toolbox, task) for task in domain.tasks]
            flaws = marking.find_flaws(domain, first)
            sound = [each for each in first if each.task.id not in flaws.broken]
            again = [await marking.run_reference(None, domain, toolbox, each.task) for each in sound]
    except InputError as error:
        return Verdict([Problem("files", str(error))])
    finally:
        box.close()
    found = [("broken", task, why) for task, why in flaws.broken.items()]
    found += [("trivial", task, marking.TRIVIAL) for task in flaws.trivial]
    for reference, (task, steps, state) in zip(sound, again, strict=True):
        for difference in marking.mark(domain, reference, state, steps, "").differences[:1]:
            why = f"{'.'.join(difference.path)} differs each time. If it means nothing, `ignore` it in {OPTIONS}"
            found.append(("unrepeatable", task.id, why))
    sizes = f"{count_of(len(domain.tools), 'tool')}, of which {len(marking.writing_tools(domain, first))} write"
    return DomainVerdict(
        [Problem(flaw, f"task {task}: {why.rstrip('.')}.") for flaw, task, why in found],
        "unproven" if flaws.broken else "proven",
        notes=[f"{count_of(len(domain.tasks), 'task')} replayed, with {sizes}.", *domain.warnings],
        tasks={
            flaw: [task for kind, task, _ in found if kind == flaw] for flaw in ("broken", "trivial", "unrepeatable")
        },
    )
