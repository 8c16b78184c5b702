"""A model writes a policy, a database and tools, and mends them until a trial of every tool runs in the sandbox."""

import logging
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from sparring.domains.backend import Action, as_json
from sparring.domains.folder import TOOLS, Domain, Options, Task
from sparring.domains.toolbox import Module, Toolbox
from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.grading import extract
from sparring.protocols.tools.marking import Reference, run_twice
from sparring.steps.repair import write_and_repair
from sparring.text import fingerprint, shorten, well_formed

DESIGN = "workflow.design"
TOOL_SECONDS = 30
_PARTS = ("policy", "db", "tools", "trial")
_FEWEST_TOOLS = 3
_log = logging.getLogger(__name__)


class Design(msgspec.Struct):
    """One draft of the domain. If it has no `problem`, it has the `domain` and what its `trial` calls gave."""

    call: int
    problem: str = ""
    domain: Domain | None = None
    trial: Reference | None = None

    def difference(self, again: "Design") -> str | None:
        """The words of a problem may hold a time or an address."""
        return None if (self.domain, self.trial) == (again.domain, again.trial) else "it now fares otherwise"


async def write_design(run: Run, writer: str, brief: str) -> Design:
    """The first draft that passes, or else the last. A repair may send only the parts that it changes."""
    parts: dict[str, str] = {}

    async def check(answer: Answer[dict[str, str]], number: int) -> Design:
        parts.update(answer.value or {})

        async def examine() -> Design:
            design = await _examine(run, parts, answer)
            if run.live and design.problem:
                _log.info("Draft %d of the domain is rejected: %s", number, shorten(design.problem, 300))
            return design

        return await run.once(Design, examine, str(number))

    drafts = await write_and_repair(
        run.chat(writer, stage=DESIGN),
        run.prompt("design", brief=brief),
        read=_read_parts,
        check=check,
        feedback=lambda design, _: run.prompt("redesign", problem=design.problem) if design.problem else None,
        repairs=run.settings.repairs,
    )
    return drafts[-1]


def _read_parts(reply: str) -> dict[str, str] | None:
    found = {tag: (extract.element if tag == "policy" else extract.code)(reply, tag) for tag in _PARTS}
    return {tag: text for tag, text in found.items() if text} or None


async def _examine(run: Run, parts: dict[str, str], answer: Answer[dict[str, str]]) -> Design:
    if lacking := [f"<{tag}>" for tag in _PARTS if tag not in parts or not answer.value]:
        return Design(answer.call, f"The reply was {answer.outcome}, and has no complete {', '.join(lacking)}.")
    try:
        db, calls = as_json(_json(parts, "db", dict[str, Any])), _json(parts, "trial", list[Action])
        module = Module(parts["tools"], TOOLS, db, fingerprint(db, parts["tools"]), sandboxed=True)
        async with Toolbox(module, run.sandbox, TOOL_SECONDS) as toolbox:
            async with toolbox.session() as session:
                tools, _ = await session.describe()
            domain = Domain("workflow", parts["policy"], module, [], Options(sandboxed=True), tools)
            trial = await run_twice(None, domain, toolbox, Task("trial", "A trial of every tool.", calls))
    except InputError as error:
        return Design(answer.call, shorten(well_formed(str(error)), 2000))
    if problem := "\n".join(_faults(domain, trial)):
        return Design(answer.call, problem)
    writers = sorted({step.action.name for step in trial.steps if step.wrote})
    return Design(answer.call, "", replace(domain, likely_writers=writers), trial)


def _json(parts: dict[str, str], tag: str, kind: Any) -> Any:
    try:
        return msgspec.json.decode(parts[tag], type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"<{tag}> is not the JSON that was asked for: {error}.") from None


def _faults(domain: Domain, trial: Reference) -> Iterator[str]:
    names = [tool.name for tool in domain.tools]
    if len(names) < _FEWEST_TOOLS:
        yield f"It needs at least {_FEWEST_TOOLS} tools."
    if untried := sorted(set(names) - {step.action.name for step in trial.steps}):
        yield f"The trial never calls {', '.join(untried)}."
    for number, step in enumerate(trial.steps, 1):
        if step.failed:
            yield f"Call {number} of the trial, of {step.action.name}, fails: {shorten(step.result, 300)}"
    if not any(step.wrote for step in trial.steps):
        yield "No call of the trial changes the database."
    if trial.varies:
        yield f"{trial.varies} differs each time that the trial is run. Use no clock and no randomness."
