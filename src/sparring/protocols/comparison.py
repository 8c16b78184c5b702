"""Two runs of one protocol, paired on the items that they share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from sparring.engine.journal import Journal
from sparring.errors import InputError, suggestion
from sparring.protocols.base import Items
from sparring.protocols.planning import stored_job
from sparring.protocols.results import Execution
from sparring.report.sections import Cell, Section, percent
from sparring.stats.intervals import Estimate, bounded_mean, paired_change

# An interval's half-width is 1.96 standard errors. A drop is seen four times in five at 0.84 more.
_FOR_POWER = (1.96 + 0.84) / 1.96


class Change(msgspec.Struct):
    """One model's scores in two runs. `old` is its name in the older one."""

    old: str
    program: bool
    shared: int
    unshared: int
    before: float
    after: float
    change: Estimate
    change_by_unit: Estimate | None  # what to expect on other tasks of the kind
    detectable_drop: float
    verdict: Literal["regressed", "cannot tell", "held"]
    broken: list[str]
    fixed: list[str]


class Comparison(msgspec.Struct):
    protocol: str
    complete: bool
    max_drop: float
    regression: bool
    models: dict[str, Change]
    warnings: list[str]


class _Side(NamedTuple):
    protocol: str
    items: dict[str, Items]
    programs: list[str]
    execution: Execution


def _read(folder: Path) -> _Side:
    with Journal.read(folder) as journal:
        protocol, job = stored_job(journal)
        programs = [job.config.names[player] for player in job.config.programs]
        execution = journal.meta("execution", Execution) or Execution()
        if not (items := protocol.items(journal, job)):
            raise InputError(f"{folder}: this '{job.config.protocol}' run has no scored items to compare.")
        return _Side(job.config.protocol, items, programs, execution)


def compare_runs(old_folder: Path, new_folder: Path, max_drop: float, pairs: Sequence[str]) -> Comparison:
    """`pairs` are `OLD=NEW` names. Without them, models pair by name, or with each other if each run has one."""
    if not 0 <= max_drop < 1:
        raise InputError(f"--max-drop {max_drop:g}: expected a share from 0 to under 1, such as 0.05 for five points.")
    old, new = _read(old_folder), _read(new_folder)
    if old.protocol != new.protocol:
        raise InputError(f"{old_folder} is a '{old.protocol}' run and {new_folder} a '{new.protocol}' run.")
    olds = _pairing(old.items, new.items, pairs)
    changes = {}
    warnings = [f"{name} is not compared: nothing pairs with it." for name in old.items if name not in olds.values()]
    for name, old_name in olds.items():
        found = compare_items(old.items[old_name], new.items[name], max_drop, tests=len(olds))
        if found is None:
            warnings.append(f"{name} is not compared: the runs share none of its items.")
            continue
        changes[name] = msgspec.structs.replace(found, old=old_name, program=name in new.programs)
        if found.verdict == "cannot tell":
            warnings.append(f"{name} dropped past --max-drop, but within noise. More items would tell.")
        if found.unshared:
            warnings.append(f"{name}: {found.unshared:,} items are in one run only, and are left out.")
    if not changes:
        raise InputError(f"{old_folder} and {new_folder} share no item. Both must play the same tasks with one seed.")
    for folder, side in ((old_folder, old), (new_folder, new)):
        warnings += [f"{folder} is incomplete."] * (not side.execution.complete)
    if new.execution.complete and not new.execution.asked:
        warnings.append(f"{new_folder} made no call when it last ran. New weights need a new revision or folder.")
    regression = any(change.verdict == "regressed" for change in changes.values())
    complete = old.execution.complete and new.execution.complete
    return Comparison(new.protocol, complete, max_drop, regression, changes, warnings)


def _pairing(old: Mapping[str, Items], new: Mapping[str, Items], pairs: Sequence[str]) -> dict[str, str]:
    """The old name for each new one."""
    chosen = {}
    for pair in pairs:
        before, _, after = pair.partition("=")
        for name, known, run in ((before, old, "old"), (after, new, "new")):
            if name not in known:
                raise InputError(f"--pair {pair}: the {run} run has no model '{name}'. {suggestion(name, known)}")
        chosen[after] = before
    chosen = chosen or {name: name for name in new if name in old}
    if not chosen and not len(old) == len(new) == 1:
        example = f"{next(iter(old))}={next(iter(new))}"
        raise InputError(f"The runs share no model's name. Say which to compare, as in --pair {example}.")
    return chosen or dict(zip(new, old, strict=True))


def compare_items(old: Items, new: Items, max_drop: float, tests: int = 1) -> Change | None:
    """A regression is a drop past `max_drop` that noise does not explain, allowing for so many tests."""
    shared = {unit: both for unit, items in old.items() if (both := sorted(items.keys() & new.get(unit, {}).keys()))}
    before, after = (np.array([run[unit][item] for unit in shared for item in shared[unit]]) for run in (old, new))
    # Both runs met the same items, so only sampling is noise, and the item is the unit.
    change, strict = (paired_change(before, after, 1 - 0.05 / count) for count in (1, tests))
    if change is None or strict is None:
        return None
    moves = {f"{unit} {item}": new[unit][item] - old[unit][item] for unit in shared for item in shared[unit]}
    past = -change.value > max_drop + 1e-12
    return Change(
        old="",
        program=False,
        shared=len(moves),
        unshared=sum(len(items) for run in (old, new) for items in run.values()) - 2 * len(moves),
        before=float(before.mean()),
        after=float(after.mean()),
        change=change,
        change_by_unit=bounded_mean([np.mean([new[u][i] - old[u][i] for i in shared[u]]) for u in shared], -1, 1),
        detectable_drop=min(1.0, max(max_drop, _FOR_POWER * (strict.high - strict.low) / 2)),
        verdict="held" if not past else "regressed" if strict.high < 0 else "cannot tell",
        broken=[item for item, move in moves.items() if move < 0],
        fixed=[item for item, move in moves.items() if move > 0],
    )


def comparison_section(comparison: Comparison) -> Section:
    def row(name: str, c: Change) -> list[Cell]:
        label = (name if c.old == name else f"{c.old} to {name}") + " (program)" * c.program
        return [label, c.shared, c.before, c.after, c.change, c.detectable_drop, c.verdict]

    return Section(
        "Change on shared items",
        f"Percent, with 95% intervals. A regression is a drop of over {percent(comparison.max_drop)} points that noise "
        "does not explain. Detectable: the smallest drop that these items would show about four times in five.",
        ["Model", "Items", "Old", "New", "Change", "Detectable", "Verdict"],
        [row(*each) for each in comparison.models.items()],
    )
