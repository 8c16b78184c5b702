"""What renewal adds to a run's results: the drop, the coverage, and each task with its lineage."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import msgspec

from sparring.domains.backend import as_json
from sparring.domains.folder import TASKS
from sparring.domains.sequences import substitution
from sparring.protocols.tools.renewal.choosing import Choice
from sparring.protocols.tools.renewal.method import HARDENED, WRITTEN, Lineage
from sparring.protocols.tools.renewal.workshop import Workshop
from sparring.report.evidence import Case, Pane
from sparring.report.result import Findings
from sparring.report.sections import Section
from sparring.results.drops import Drops, coverage_table
from sparring.results.results import Results
from sparring.results.tables import Row, linked, table
from sparring.run_files import RunFiles
from sparring.stats.sequences import coverage
from sparring.text import count_of


def add_renewal(results: Results, found: Findings, workshop: Workshop) -> None:
    """Puts renewal first in the details, and its tables after the first table."""
    config, lineages = results.config, results.records(Lineage)
    written = [each.final for each in lineages if each.final and not each.parent]
    parents = {each.final.task.id: each.parent.task.id for each in lineages if each.final and each.parent}
    given, new = ([[step.action.name for step in each.steps] for each in side] for side in (workshop.given, written))
    covered = coverage(given, new, substitution(workshop.writes))
    pairings = {kind: pairs for kind, pairs in ((WRITTEN, None), (HARDENED, parents)) if results.where(kind)}
    drops = {kind: Drops(results.where("pass"), results.where(kind), pairs) for kind, pairs in pairings.items()}
    found.data["renewal"] = {
        WRITTEN: len(written),
        HARDENED: len(parents),
        "samples": next((choice.lessons for choice in results.records(Choice)), {}),
        "drafts": Counter(draft.outcome for each in lineages for draft in each.drafts),
        "coverage": covered,
        "drop": {kind: each.models for kind, each in drops.items()},
        "lineage": {each.final.task.id: _history(each) for each in lineages if each.final},
    }
    done = [f"Admitted {len(new):,} of {count_of(config.settings.write, 'new task')}."] * bool(config.settings.write)
    if new:
        done.append(f"They average {fmean(map(len, new)):.1f} calls, and the given ones {fmean(map(len, given)):.1f}.")
    if tried := sum(bool(each.parent) for each in lineages):
        done.append(f"Hardened {len(parents):,} of {count_of(tried, 'given task')}.")
    found.summary[:0] = [" ".join(done), *(each.sentence() for each in drops.values())]
    steps = lineage_table(lineages)
    tables = [*(each.section() for each in drops.values()), coverage_table(covered) if covered else None, steps]
    found.sections[1:1] = filter(None, tables)
    for model in sorted({workshop.writer, workshop.verifier}.intersection(config.sources.agents)):
        found.warnings.append(f"{config.names[model]} wrote or verified the new tasks, so they may favour it.")


def lineage_table(lineages: list[Lineage]) -> Section:
    note = f"The admitted tasks are in {TASKS}. A step that failed has its cause in brackets."
    return table("Lineage", note, ["Task", "From", "Drafts", "Steps"], map(_row, lineages))


def _row(lineage: Lineage) -> Row:
    steps = ", ".join(draft.step + f" ({draft.outcome})" * (not draft.reference) for draft in lineage.drafts)
    task, parent = (each.task.id if each else "(none)" for each in (lineage.final, lineage.parent))
    return [task, parent, *linked({"lineage": lineage.key}, len(lineage.drafts)), steps]


def _history(lineage: Lineage) -> dict[str, Any]:
    """`base` is a written task as it stood before it was hardened."""
    *earlier, _ = (draft.reference.task for draft in lineage.drafts if draft.reference)
    steps = [{"step": draft.step, "outcome": draft.outcome} for draft in lineage.drafts]
    return {"parent": lineage.parent and lineage.parent.task.id, "steps": steps, "base": next(iter(earlier), None)}


def draft_cases(results: Results) -> Iterator[Case]:
    for lineage in results.records(Lineage):
        writer = results.config.names[results.config.sources.writer]
        for number, draft in enumerate(lineage.drafts, 1):
            panes = [Pane("Why it was not admitted", text=draft.problem)] if draft.problem else []
            panes += [Pane(title, call) for title, call in draft.calls.items()]
            facets = {"kind": "draft", "model": writer, "outcome": draft.outcome, "lineage": lineage.key}
            yield Case(f"{lineage.key}/{number}", f"{lineage.key}, {draft.step}: {draft.outcome}", facets, panes)


def save(results: Results, files: RunFiles) -> None:
    """Writes the renewed tasks as a domain's tasks.jsonl, each with its lineage."""
    lineages = results.records(Lineage)
    if rows := [msgspec.to_builtins(each.final.task) | {"lineage": _history(each)} for each in lineages if each.final]:
        files.replace(TASKS, "".join(f"{as_json(row)}\n" for row in rows))
