"""Two runs of one protocol, paired on the items that they share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, get_args

import msgspec
import numpy as np

from sparring.engine.journal import Journal
from sparring.engine.scores import DecidedBy
from sparring.errors import UNDECIDED, InputError, Stopped, suggestion
from sparring.report.ci import Check
from sparring.report.sections import Amount, Cell, Section, percent
from sparring.report.sentences import listed
from sparring.results.metrics import Metric
from sparring.results.results import Items, rescaled
from sparring.runner.item_names import UNNAMED, ItemNames, read_names
from sparring.runner.stored import Execution, StoredRun
from sparring.stats.intervals import Estimate, Share, difference, paired_change
from sparring.stats.means import scaled
from sparring.stats.power import DETECTABLE, units_to_decide
from sparring.text import count_of

Verdict = Literal["regressed", "cannot tell", "held", "improved"]

_WORST_FIRST: tuple[Verdict, ...] = ("regressed", "cannot tell", "held", "improved")
_FAULTS: dict[Verdict, Literal["failure", "error"]] = {"regressed": "failure", "cannot tell": "error"}
_FAILED = ("fails", "unfit")
_USUAL_DROP = 0.05  # a measured drop over this is never called `held`, unless the user tolerates more


class Change(msgspec.Struct):
    """One model's scores in two runs. `old` is its name in the older one."""

    old: str
    program: bool
    shared: int
    unshared: int
    before: float
    after: float
    change: Estimate  # the interval that decides the verdict
    change_by_unit: Estimate | None  # what to expect on other tasks of the kind
    detectable_drop: float
    verdict: Verdict
    more_items: int | None  # about how many more would decide a `cannot tell`
    broken: list[str]
    fixed: list[str]
    own_verdicts: tuple[str, str] | None = None  # the protocol's, such as an audit's, in the older and the newer run


class Comparison(msgspec.Struct):
    """`level` is the confidence of each interval. `not_compared` says why a model has no verdict."""

    protocol: str
    metric: str
    complete: bool
    max_drop: float
    level: float
    verdict: Verdict
    regression: bool
    models: dict[str, Change]
    not_compared: dict[str, str]
    warnings: list[str]
    is_rate: bool = True  # if not, figures are on the metric's own scale

    def shown(self, value: float) -> str:
        return percent(value) if self.is_rate else f"{value:.4g}"

    @property
    def status(self) -> int:
        """The exit status. Finishing an incomplete run comes before adding items to it."""
        if self.regression:
            return 1
        return Stopped.status if not self.complete else UNDECIDED if self.verdict == "cannot tell" else 0


class Side(NamedTuple):
    """What a comparison needs of one run."""

    protocol: str
    metric: Metric
    other_metrics: list[str]
    items: dict[str, Items]
    verdicts: Mapping[str, str]
    programs: list[str]
    execution: Execution
    trains: bool
    decided_by: DecidedBy
    names: ItemNames


def read_side(folder: Path, name: str | None, with_names: bool = False) -> Side:
    with Journal.read(folder) as journal:
        _, protocol, config, _ = run = StoredRun.of(journal)
        programs, results = config.program_names, run.results()
        metric, items = protocol.compared(results, name)
        verdicts = protocol.verdicts(results) if protocol.verdicts and items else {}
        deciders = {score.decided_by for score in results if score.metric == metric.name} or {protocol.decided_by}
        decider = max(deciders, key=get_args(DecidedBy).index)
        others = [] if name or protocol.replayed else [each for each in results.metrics if each != metric.name]
        names = read_names(results.where(metric.name), protocol.cases(results)) if with_names and items else UNNAMED
        return Side(
            protocol.name, metric, others, items, verdicts, programs, run.execution, protocol.trains, decider, names
        )


def compare_runs(
    old_folder: Path, new_folder: Path, max_drop: float | None, pairs: Sequence[str], metric: str | None = None
) -> Comparison:
    """`pairs` are `OLD=NEW` names. Without them, models pair by name, or with each other if each run has one."""
    old, new = read_side(old_folder, metric), read_side(new_folder, metric, with_names=True)
    for folder, side in ((old_folder, old), (new_folder, new)):
        if not side.items:
            raise InputError(f"{folder}: this '{side.protocol}' run has no scored items to compare.")
    if old.protocol != new.protocol:
        raise InputError(f"{old_folder} is a '{old.protocol}' run and {new_folder} a '{new.protocol}' run.")
    if old.metric.name != new.metric.name:
        old = read_side(old_folder, new.metric.name)
    low, high = common_range(old, new)
    is_rate, span = (low, high) == (0, 1), high - low
    check_max_drop(max_drop, is_rate)
    before, after = (rescaled(side.items, new.metric, low, high) for side in (old, new))
    olds = _pairing(old.items, new.items, pairs)
    level = 1 - 0.05 / len(olds)  # so that all the models together raise at most 5% false alarms
    unpaired = {name: f"only {old_folder} has it" for name in old.items if name not in olds.values()}
    unpaired |= {name: f"nothing in {old_folder} pairs with it" for name in new.items if name not in olds}
    changes, not_compared = {}, {} if pairs else dict(unpaired)
    for name, old_name in olds.items():
        if found := compare_items(before[old_name], after[name], max_drop and max_drop / span, level, new.names):
            found = _on_own_scale(found, *((high, -span) if new.metric.lower_is_better else (low, span)))
            found = msgspec.structs.replace(found, old=old_name, program=name in new.programs)
            changes[name] = _with_own_verdicts(found, old.verdicts.get(old_name), new.verdicts.get(name))
        else:
            not_compared[name] = "the runs share none of its items"
    verdicts = {change.verdict for change in changes.values()} | ({"cannot tell"} if not_compared else set())
    if not changes:
        raise InputError(f"{old_folder} and {new_folder} share no item. Both must play the same tasks with one seed.")

    warnings = [f"{name} is not compared: {reason}." for name, reason in (unpaired | not_compared).items()]
    for name, change in changes.items():
        if change.unshared:
            warnings.append(f"{name}: left out {count_of(change.unshared, 'item')} that only one run has.")
    for folder, side in ((old_folder, old), (new_folder, new)):
        warnings += [f"{folder} is incomplete."] * (not side.execution.complete)
    warnings += reminders(str(new_folder), new)
    return Comparison(
        protocol=new.protocol,
        metric=new.metric.title or new.metric.name,
        complete=old.execution.complete and new.execution.complete,
        max_drop=max_drop or 0.0,
        level=level,
        verdict=next(verdict for verdict in _WORST_FIRST if verdict in verdicts),
        regression="regressed" in verdicts,
        models=changes,
        not_compared=not_compared,
        warnings=warnings,
        is_rate=is_rate,
    )


def check_max_drop(max_drop: float | None, is_rate: bool) -> None:
    if max_drop is not None and not 0 <= max_drop < (1 if is_rate else math.inf):
        expected = "a share from 0 to under 1, such as 0.05 for five points" if is_rate else "0 or more"
        raise InputError(f"--max-drop {max_drop:g}: expected {expected}.")


def reminders(name: str, newest: Side) -> Iterator[str]:
    """Warnings that a comparison may not measure what its user thinks."""
    if newest.execution.complete and not newest.execution.asked and not newest.trains:
        yield f"{name} made no call when it last ran. New weights need a new revision or folder."
    if newest.other_metrics:
        yield f"Only '{newest.metric.name}' is compared. For {listed(newest.other_metrics)}, give --metric."


def common_range(*sides: Side) -> tuple[float, float]:
    """The ends of the metric's scale. Where it has none, those of the scores in all the runs stand in."""
    lows, highs = zip(*(side.metric.bounds for side in sides), strict=True)
    seen = [v for side in sides for units in side.items.values() for items in units.values() for v in items.values()]
    low = min(lows) if math.isfinite(min(lows)) else min([0.0, *seen])
    high = max(highs) if math.isfinite(max(highs)) else max([low, *seen])
    return low, high if high > low else low + 1


def _on_own_scale(change: Change, worst: float, span: float) -> Change:
    """A change in shares, on a scale whose best is `worst + span`."""
    return msgspec.structs.replace(
        change,
        before=worst + span * change.before,
        after=worst + span * change.after,
        change=scaled(change.change, span),
        change_by_unit=change.change_by_unit and scaled(change.change_by_unit, span),
        detectable_drop=abs(span) * change.detectable_drop,
    )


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


def compare_items(
    old: Items, new: Items, max_drop: float | None, level: float = 0.95, names: ItemNames = UNNAMED
) -> Change | None:
    """One model's change on the items that both runs scored, or None if there are none."""
    shared = {unit: both for unit, items in old.items() if (both := sorted(items.keys() & new.get(unit, {}).keys()))}
    before, after = (np.array([run[unit][item] for unit in shared for item in shared[unit]]) for run in (old, new))
    # Both runs met the same items, so only sampling is noise, and the item is the unit.
    if (change := paired_change(before, after, level)) is None:
        return None
    named = names.of((unit, item) for unit in shared for item in shared[unit])
    moves = {name: new[unit][item] - old[unit][item] for (unit, item), name in named.items()}
    later, earlier = (
        Share.of_units([fmean(run[unit][item] for item in shared[unit]) for unit in shared], len(moves))
        for run in (new, old)
    )
    verdict = _verdict(change, max_drop)
    return Change(
        old="",
        program=False,
        shared=len(moves),
        unshared=sum(len(items) for run in (old, new) for items in run.values()) - 2 * len(moves),
        before=float(before.mean()),
        after=float(after.mean()),
        change=change,
        change_by_unit=difference(later, earlier),
        detectable_drop=min(1.0, max(max_drop or 0.0, DETECTABLE * (change.high - change.low) / 2)),
        verdict=verdict,
        more_items=units_to_decide(change, 0.0) if verdict == "cannot tell" else None,
        broken=[item for item, move in moves.items() if move < 0],
        fixed=[item for item, move in moves.items() if move > 0],
    )


def _verdict(change: Estimate, max_drop: float | None) -> Verdict:
    drop = round(-change.value, 12)
    if change.high < 0:
        return "regressed" if drop > (max_drop or 0.0) else "held"
    if change.low > 0:
        return "improved"
    return "cannot tell" if drop > (_USUAL_DROP if max_drop is None else max_drop) else "held"


def _with_own_verdicts(change: Change, before: str | None, after: str | None) -> Change:
    """Whatever its score, a judge that now fails has regressed, and one that no longer passes is not cleared."""
    if before is None or after is None:
        return change
    verdict = change.verdict
    if after in _FAILED and before not in _FAILED:
        verdict = "regressed"
    elif before == "passes" != after and verdict != "regressed":
        verdict = "cannot tell"
    more_items = change.more_items if verdict == "cannot tell" else None
    return msgspec.structs.replace(change, verdict=verdict, more_items=more_items, own_verdicts=(before, after))


def _sentence(comparison: Comparison, name: str) -> str:
    change = comparison.models[name]
    moved = f"{comparison.metric} {'fell' if change.change.value < 0 else 'rose' if change.change.value else 'went'}"
    moved += f" from {comparison.shown(change.before)} to {comparison.shown(change.after)}"
    before, after = change.own_verdicts or ("", "")
    if before != after and change.verdict in ("regressed", "cannot tell"):
        return f"{name}: {change.verdict}. Its {comparison.protocol} went from '{before}' to '{after}'."
    if change.more_items:
        more = count_of(change.more_items, "more item")
        return f"{name}: cannot tell. Its {moved}, which noise could explain. About {more} would decide it."
    return f"{name}: {change.verdict}. Its {moved}."


def checks(comparison: Comparison) -> list[Check]:
    """A check for each model. All pass only where the exit status is 0."""
    found = [
        Check(name, _FAULTS.get(change.verdict), _sentence(comparison, name), change.broken)
        for name, change in comparison.models.items()
    ]
    found += [Check(name, "error", f"Not compared: {why}.") for name, why in comparison.not_compared.items()]
    return found + [Check("complete", "error", "A run is incomplete.")] * (not comparison.complete)


def conclusions(comparison: Comparison) -> Iterator[str]:
    """A sentence for each model that did not simply hold."""
    yield from (_sentence(comparison, name) for name, change in comparison.models.items() if change.verdict != "held")
    if comparison.not_compared:
        names = ", ".join(comparison.not_compared)
        yield f"Cannot tell for {names}, which could not be compared. To judge only some models, name them with --pair."


def comparison_section(comparison: Comparison) -> Section:
    def row(name: str, c: Change) -> list[Cell]:
        label = (name if c.old == name else f"{c.old} to {name}") + " (program)" * c.program
        figures: list[float | Estimate] = [c.before, c.after, c.change, c.detectable_drop]
        return [label, c.shared, *(each if comparison.is_rate else Amount(each, 3) for each in figures), c.verdict]

    together = ", which together hold at 95%" * (comparison.level > 0.95)
    return Section(
        f"Change in {comparison.metric} on shared items",
        f"{'Percent' if comparison.is_rate else 'Means'}, with {100 * comparison.level:.4g}% intervals{together}. "
        f"A regression is a change for the worse of over {comparison.shown(comparison.max_drop)} points whose interval "
        "leaves out 0. Detectable: the smallest such change that these items would show about four times in five.",
        ["Model", "Items", "Old", "New", "Change", "Detectable", "Verdict"],
        [row(*each) for each in comparison.models.items()],
    )
