"""Works out what each task expects by running its reference calls, and marks an episode against that."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sparring.domains.backend import Backend, Step
from sparring.domains.folder import OPTIONS, Domain, Task
from sparring.domains.toolbox import Toolbox
from sparring.engine.run import Run
from sparring.grading.facts import states
from sparring.grading.states import Difference
from sparring.sandbox.tool_module import Changes, changed
from sparring.text import shorten

WRONG, MISSING, EXTRA, UNTOLD = "wrong write", "missing write", "extra write", "fact not told"
REFERENCES_AT_ONCE = 4


class Reference(NamedTuple):
    """A task, with what its reference calls gave and the state that they left.

    `varies` names a place in that state which came out otherwise when the calls were made again.
    """

    task: Task
    steps: list[Step]
    state: Changes
    varies: str = ""


class Mark(NamedTuple):
    """`failure` is None for a pass."""

    failure: str | None
    differences: list[Difference]
    untold: list[str]


async def run_reference(run: Run | None, domain: Domain, toolbox: Toolbox, task: Task) -> Reference:
    async with toolbox.session() as session:
        backend = Backend(run, session, domain.start(task))
        for action in task.actions:
            await backend.call(action.name, action.arguments)
    return Reference(task, backend.steps, backend.state)


async def run_twice(run: Run | None, domain: Domain, toolbox: Toolbox, task: Task) -> Reference:
    """If a tool writes the time or a random id, no agent can reach the reference's state."""
    first = await run_reference(run, domain, toolbox, task)
    again = await run_reference(run and run.scope("again"), domain, toolbox, task)
    found = mark(domain, first, again.state, again.steps, "").differences
    return first._replace(varies=".".join(found[0].path)) if found else first


def mark(domain: Domain, reference: Reference, state: Changes, steps: Sequence[Step], told: str) -> Mark:
    """Any route to the reference's state passes, if each fact was told. The calls only name the kind of a failure."""
    task = reference.task
    start, expected, actual = (changed(domain.db, each) for each in (domain.start(task), reference.state, state))
    found = domain.comparer.differences(start, expected, actual, [action.arguments for action in task.actions])
    untold = [fact for fact in task.say if not states(told, fact)]
    if not found:
        return Mark(UNTOLD if untold else None, found, untold)
    wanted, made = (
        Counter((step.action.name, domain.comparer.canonical(step.action.arguments)) for step in each if step.wrote)
        for each in (reference.steps, steps)
    )
    kinds = {difference.kind for difference in found}
    if made < wanted or kinds == {"missing"}:
        return Mark(MISSING, found, untold)
    return Mark(EXTRA if made > wanted or kinds == {"extra"} else WRONG, found, untold)


def writing_tools(domain: Domain, references: Iterable[Reference]) -> set[str]:
    """The tools that were seen to change the state. One that never ran without an error is judged by its code."""
    steps = [step for reference in references for step in reference.steps if not step.failed]
    unseen = set(domain.likely_writers) - {step.action.name for step in steps}
    return {step.action.name for step in steps if step.wrote} | unseen


def why_broken(domain: Domain, reference: Reference, writers: set[str]) -> str | None:
    """A reference call to a tool that writes must not fail. A read that fails may be part of the task."""
    readers = {tool.name for tool in domain.tools} - writers
    for number, step in enumerate(reference.steps, 1):
        if step.failed and step.action.name not in readers:
            return f"reference call {number}, of {step.action.name}, fails: {shorten(step.result, 200)}"
    return None


def is_trivial(domain: Domain, reference: Reference) -> bool:
    """Whether an agent passes by doing and saying nothing."""
    return mark(domain, reference, domain.start(reference.task), [], "").failure is None


class Flaws(NamedTuple):
    """The tasks that measure nothing. Each field maps a task's id to the reason."""

    broken: dict[str, str]
    trivial: dict[str, str]
    unrepeatable: dict[str, str]

    @property
    def ids(self) -> dict[str, list[str]]:
        return {flaw: list(tasks) for flaw, tasks in self._asdict().items()}

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        return [(task, flaw, why) for flaw, tasks in self._asdict().items() for task, why in tasks.items()]

    def spares(self, reference: Reference) -> bool:
        return not any(reference.task.id in tasks for tasks in self)


def find_flaws(domain: Domain, references: Sequence[Reference]) -> Flaws:
    flaws, writers = Flaws({}, {}, {}), writing_tools(domain, references)
    for each in references:
        if why := why_broken(domain, each, writers):
            flaws.broken[each.task.id] = why
        elif is_trivial(domain, each):
            flaws.trivial[each.task.id] = "an agent passes by doing and saying nothing"
        elif each.varies:
            advice = f"If it means nothing, `ignore` it in {OPTIONS}"
            flaws.unrepeatable[each.task.id] = f"{each.varies} differs each time. {advice}"
    return flaws
