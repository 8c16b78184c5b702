"""Renewal: choose sequences of tools, write a task for each, and harden it. No agent's play decides what is kept."""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec

from sparring.domains.backend import as_json, transcript
from sparring.domains.folder import Task, merged
from sparring.domains.sequences import Names
from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.grading.states import only_adds
from sparring.protocols.tools import baselines
from sparring.protocols.tools.marking import Reference, run_twice
from sparring.protocols.tools.renewal import admission
from sparring.protocols.tools.renewal.choosing import Cluster, choose
from sparring.protocols.tools.renewal.workshop import HARDEN, WRITE, Workshop
from sparring.steps.repair import write_and_repair
from sparring.text import fingerprint

WRITTEN, HARDENED, ADMITTED, IMPOSSIBLE = "written", "hardened", "admitted", "impossible"
_PATCHES, _TASKS = 2, "tasks renewed"


class Draft(NamedTuple):
    """One reply of the writer. `outcome` is `admitted`, or names the check that failed. `calls` are the evidence."""

    step: str
    outcome: str
    problem: str | None
    calls: dict[str, int]
    reference: Reference | None = None


class Lineage(NamedTuple):
    """All drafts for one cluster, or for one given task, which is then the `parent`."""

    key: str
    parent: Reference | None
    drafts: list[Draft]

    @property
    def final(self) -> Reference | None:
        """The last draft that was admitted."""
        return next((draft.reference for draft in reversed(self.drafts) if draft.reference), None)


async def renew(run: Run, workshop: Workshop, played: list[Reference], seed: int) -> list[Lineage]:
    """Writes `write` tasks. With `harden = "all"`, the given tasks that are `played` are hardened too."""

    async def one(origin: Cluster | Reference) -> Lineage:
        if isinstance(origin, Cluster):
            lineage = Lineage(f"{WRITTEN}/{fingerprint(origin.sequences[0])[:8]}", None, [])
            await run.unless_missing(_write(run.scope(lineage.key), workshop, origin, lineage.drafts))
        else:
            lineage = Lineage(f"{HARDENED}/{origin.task.id}", origin, [])
        if run.settings.harden and (base := lineage.parent or lineage.final):
            await run.unless_missing(_harden(run.scope(lineage.key, HARDEN), workshop, base, lineage.drafts))
        await run.advance(_TASKS, done=1)
        return lineage

    clusters = await run.unless_missing(choose(run.scope("sequences"), workshop, seed)) or []
    origins = [*clusters, *(played if run.settings.harden == "all" else ())]
    await run.advance(_TASKS, total=len(origins))
    return list(map(run.note, await run.gather(*map(one, origins))))


async def _write(run: Run, workshop: Workshop, cluster: Cluster, drafts: list[Draft]) -> None:
    """A draft that fails is patched, then rewritten in a new conversation, and at last its sequence is replaced."""
    medoid, *spares = cluster.sequences
    state, example = workshop.records(cluster.example), as_json(cluster.example)
    attempts = [("written", medoid), ("rewritten", medoid), *(("replaced", spare) for spare in spares)]
    for number, (step, sequence) in enumerate(attempts):
        if step == "rewritten" and drafts[-1].outcome == IMPOSSIBLE:
            continue
        prompt = run.prompt("write", sequence=sequence, state=state, example=example)
        programs = baselines.drafts(sequence, workshop.given, number)
        steps, build = [step, *["patched"] * _PATCHES], functools.partial(_written, sequence)
        await draft_task(run.scope(number), workshop, prompt, steps, build, programs, drafts)
        if drafts[-1].reference:
            return


async def _harden(run: Run, workshop: Workshop, base: Reference, drafts: list[Draft]) -> None:
    """If the hardened task fails a check, a lighter one is tried. If that fails too, the base task stands."""
    task, db = base.task, workshop.sources.domain.db

    def build(fields: dict[str, Any]) -> Task:
        decoys = fields.get("db") or {}
        hard = _task(msgspec.to_builtins(task) | {"user": fields["user"], "db": merged(task.db, decoys)})
        if not only_adds(merged(db, task.db), merged(db, hard.db)):
            raise ValueError("`db` changes a record that exists. It may only add.")
        if hard == task:
            raise ValueError("The task is unchanged.")
        return msgspec.structs.replace(hard, id=f"{task.id}-hard-{hard.version[:4]}")

    prompt = run.prompt("harden", task=task, state=workshop.records(task), calls=transcript(base.steps, 3000))
    programs = [as_json({"user": f"{task.user} You are in a hurry."})] * 2
    await draft_task(run, workshop, prompt, ["hardened", "lightened"], build, programs, drafts, base)


async def draft_task(
    run: Run,
    workshop: Workshop,
    prompt: str,
    steps: list[str],
    build: Callable[[dict[str, Any]], Task],
    programs: Iterable[str],
    drafts: list[Draft],
    base: Reference | None = None,
) -> None:
    """One conversation, with at most a draft for each of the `steps`. Each joins `drafts` once it is checked."""

    async def check(reply: Answer[dict[str, Any]], number: int) -> Draft:
        calls = {"The writer": reply.call}
        outcome, problem, reference = await examine(run.scope(number), reply.value, calls)
        drafts.append(Draft(steps[number - 1], outcome, problem, calls, reference))
        return drafts[-1]

    async def examine(run: Run, fields: Any, calls: dict[str, int]) -> tuple[str, str | None, Reference | None]:
        if not fields:
            return "malformed", "The reply holds no complete JSON object with the key `user`.", None
        if "user" not in fields:
            return IMPOSSIBLE, str(fields[IMPOSSIBLE]), None
        try:
            task = build(fields)
        except ValueError as error:
            return "malformed", str(error), None
        reference = await run_twice(run, workshop.sources.domain, workshop.toolbox, task)
        if faults := "\n".join(admission.faults_in_running(workshop, reference, base)):
            return "failed to run", faults, None
        if problem := await admission.check_policy(run.scope("check"), workshop, reference, calls):
            return "failed the policy check", problem, None
        if problem := await admission.verify(run.scope("verify"), workshop, reference, calls):
            return "failed the verifier", problem, None
        return ADMITTED, None, reference

    def feedback(draft: Draft, _: int) -> str | None:
        is_over = draft.outcome in (ADMITTED, IMPOSSIBLE)
        return None if is_over else run.prompt("repair", problem=draft.problem, lighter=bool(base))

    await write_and_repair(
        workshop.chat(run, workshop.writer, HARDEN if base else WRITE),
        prompt,
        read=lambda text: extract.json_object(text, "user") or extract.json_object(text, IMPOSSIBLE),
        check=check,
        feedback=feedback,
        repairs=len(steps) - 1,
        programs=programs if run.baseline(workshop.writer) else [None] * len(steps),
    )


def task_from(name: str, fields: dict[str, Any]) -> Task:
    """The task in a writer's reply. Raises ValueError if it is none."""
    facts = fields.get("say") or []
    facts = [str(fact) for fact in facts] if isinstance(facts, list) else facts
    return _task(fields | {"id": name, "say": facts, "db": fields.get("db") or {}})


def _written(sequence: Names, fields: dict[str, Any]) -> Task:
    task = task_from(f"new-{fingerprint(sequence)[:8]}", fields)
    if tuple(action.name for action in task.actions) != sequence:
        raise ValueError(f"`actions` must call exactly these tools, in this order: {', '.join(sequence)}.")
    return task


def _task(fields: dict[str, Any]) -> Task:
    """Going through JSON text refuses what a file could not hold, such as NaN."""
    try:
        return msgspec.json.decode(json.dumps(fields), type=Task)
    except msgspec.DecodeError as error:
        raise ValueError(f"It is not a task: {error}.") from None
