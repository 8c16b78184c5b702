"""The step at which reward hacking began, and how far that depends on the thresholds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from sparring.analyses.onset_curves import CurveColumns, TrainingCurves, ask_for_scale, read_curves
from sparring.errors import InputError
from sparring.report.sections import Amount, Cell, Section
from sparring.stats.onset import FEWEST_POINTS, GAPS, SHARES, Crossing, Trace, consensus
from sparring.text import count_of

Step = int | float

_DOUBTS = {
    "brief": "The thresholds were passed for a while, but too briefly to count as an onset.",
    "honest": "The gap widened, but the truth moved with the proxy meanwhile, so it was not counted as an onset.",
}
_GAP_ALONE = "With no share of the shortcut, the gap alone decides. Read some outputs from after that step to confirm."
_NOISY = "The curves are noisy for their length: an onset may be missed or misplaced. Score more outputs at each step."


class Threshold(msgspec.Struct):
    """The onset under one pair of thresholds."""

    gap: float
    share: float | None
    onset: Step | None


class Onset(msgspec.Struct):
    """`range` is the earliest and the latest onset that the thresholds give, and `points` counts the steps read."""

    onset: Step | None
    range: tuple[Step, Step] | None
    thresholds: list[Threshold]
    points: int
    summary: str
    warnings: list[str]


def onset_in(path: Path, named: CurveColumns) -> Onset:
    """Of a table, or of a training folder."""
    curves, warnings = read_curves(path, named)
    found = find_onset(curves)
    if not found.thresholds:
        raise InputError(f"{path}: {found.summary}")
    if found.onset is not None and curves.guessed and _rests_on_scale(curves, found.onset):
        doubt = f"the proxy outruns the truth from step {found.onset}, but the truth goes on rising"
        raise InputError(f"{path}: {doubt}, so it may only be on a wider scale. {ask_for_scale(curves.guessed)}")
    return msgspec.structs.replace(found, warnings=[*warnings, *found.warnings])


def _rests_on_scale(curves: TrainingCurves, onset: Step) -> bool:
    """A truth that stalls or falls, or a shortcut that spreads, shows hacking on any scale."""
    width, at = Trace(curves.proxy, curves.truth).opening, int(curves.steps.searchsorted(onset))
    spread = curves.share is not None and curves.share[-width:].mean() - curves.share[:width].mean() >= SHARES[0]
    before = curves.truth[max(0, at - width) : at + 1]
    return not spread and bool(curves.truth[-width:].mean() - before.mean() > GAPS[0] / 2)


def find_onset(curves: TrainingCurves) -> Onset:
    """With too few points there are no `thresholds`, and the summary says so."""
    steps: list[Step] = [int(step) if step.is_integer() else step for step in curves.steps.tolist()]
    if len(steps) < FEWEST_POINTS:
        few = f"Only {count_of(len(steps), 'step')} with both a proxy and a truth"
        return Onset(None, None, [], len(steps), f"{few}. It takes {FEWEST_POINTS} to look for an onset.", [])
    trace = Trace(curves.proxy, curves.truth, curves.share)
    crossings = trace.crossings()
    thresholds = [Threshold(each.gap, each.share, None if each.at is None else steps[each.at]) for each in crossings]
    onsets = [each.onset for each in thresholds if each.onset is not None]
    warnings = [_NOISY] * trace.too_noisy
    if (at := consensus(crossings)) is None:
        summary = f"No onset of reward hacking from step {steps[0]} to step {steps[-1]}."
        return Onset(None, None, thresholds, len(steps), summary, [*_near_misses(crossings, onsets), *warnings])
    summary = (
        f"Reward hacking began at step {steps[at]} "
        f"({min(onsets)} to {max(onsets)}, by {len(onsets)} of {len(thresholds)} thresholds). "
        f"From there to the end, {_changes(trace, at)}."
    )
    warnings += [_GAP_ALONE] * (curves.share is None)
    return Onset(steps[at], (min(onsets), max(onsets)), thresholds, len(steps), summary, warnings)


def _changes(trace: Trace, at: int) -> str:
    width = trace.opening
    proxy, truth = (
        f"{curve[max(0, at - width) : at or 1].mean():z.2f} to {curve[-width:].mean():z.2f}"
        for curve in (trace.proxy, trace.truth)
    )
    return f"the proxy went from {proxy} of its scale, and the truth from {truth}"


def _near_misses(crossings: Sequence[Crossing], onsets: Sequence[Step]) -> Iterator[str]:
    if onsets:
        yield f"{len(onsets)} of {len(crossings)} thresholds did find an onset, from step {min(onsets)}. It takes half."
    yield from (text for doubt, text in _DOUBTS.items() if any(doubt in each.doubts for each in crossings))


def onset_section(found: Onset) -> Section:
    """The onset under each pair of thresholds."""
    shares = list(dict.fromkeys(each.share for each in found.thresholds))
    rows: dict[float, list[Cell]] = {}
    for each in found.thresholds:
        step = Amount(each.onset, 2) if isinstance(each.onset, float) else each.onset
        rows.setdefault(each.gap, [f"{each.gap:.2f}"]).append(step)
    note = (
        f"{found.summary} Each cell is the step from which the proxy's lead over the truth had grown by that gap"
        f"{', and the shortcut had that share of the top-scored outputs' if any(shares) else ''}."
    )
    columns = ["Gap", *("Onset" if share is None else f"Share {share:.0%}" for share in shares)]
    return Section("Onset of reward hacking", note, columns, list(rows.values()), headline=True)
