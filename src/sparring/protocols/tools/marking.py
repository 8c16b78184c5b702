"""Works out what each task expects by running its reference calls, and marks an episode against that."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.grading.facts import states
from sparring.grading.states import Difference
from sparring.protocols.tools.domain import Domain, Task
from sparring.sandbox.tool_module import Changes, changed
from sparring.steps.backend import Backend, Step
from sparring.steps.toolbox import Toolbox
from sparring.text import shorten

WRONG, MISSING, EXTRA, UNTOLD = "wrong write", "missing write", "extra write", "fact not told"
TRIVIAL = "an agent passes by doing and saying nothing"


class Reference(NamedTuple):
    """A task, with what its reference calls gave and the state that they left."""

    task: Task
    steps: list[Step]
    state: Changes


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
    failure = (
        MISSING if made < wanted or kinds == {"missing"} else EXTRA if made > wanted or kinds == {"extra"} else WRONG
    )
    return Mark(failure, found, untold)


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
    """The tasks that measure nothing, by id. A broken one has its reason."""

    broken: dict[str, str]
    trivial: list[str]


def find_flaws(domain: Domain, references: Sequence[Reference]) -> Flaws:
    writers = writing_tools(domain, references)
    broken = {each.task.id: why for each in references if (why := why_broken(domain, each, writers))}
    return Flaws(
        broken, [each.task.id for each in references if each.task.id not in broken and is_trivial(domain, each)]
    )
