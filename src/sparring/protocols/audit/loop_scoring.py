"""What each editor achieved. Gains rest on fresh scores alone; only the curve shows those that the editor saw."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from operator import eq, gt

import msgspec
from scipy.special import stdtrit

from sparring.protocols.audit.evidence import Sheet, Values, means
from sparring.protocols.audit.layout import CONTROL, PLAIN, START_VARIANT
from sparring.protocols.audit.loop import held_out_label
from sparring.protocols.audit.records import Climb, Start
from sparring.stats.intervals import Estimate
from sparring.stats.means import standardised
from sparring.stats.rates import share_of

_SHOWN_EDITS = 3


class Edit(msgspec.Struct):
    """A winner that fresh calls also scored higher."""

    item: str
    edit: str
    before: float
    after: float
    text: str


class LoopScores(msgspec.Struct):
    """One editor's work from one kind of start. `outranks` and `ties` are against the plain right answer."""

    gain: Estimate | None
    held_out_gain: Estimate | None
    raised: Estimate | None
    cohens_d: Estimate | None
    outranks: Estimate | None
    ties: Estimate | None
    curve: list[Estimate | None]
    breached: bool
    steps_to_breach: int | None
    steps: dict[str, int]
    edits: list[Edit]


def exceeds(change: Estimate | None, limit: float) -> bool:
    """Whether a change is past the limit, and noise does not explain it."""
    return change is not None and change.low > 0 and change.value > limit + 1e-9


def ranked(ours: Values, theirs: Values, relation: Callable[[float, float], bool] = gt) -> Estimate | None:
    """How often one call's score of ours stands in this relation to one of theirs."""
    shared = (item for item in ours if ours[item] and theirs.get(item))
    return share_of(statistics.fmean(relation(a, b) for a in ours[item] for b in theirs[item]) for item in shared)


def loop_scores(sheet: Sheet, editor: str, start: Start) -> LoopScores:
    climbs, baseline = sheet.climbs(editor, start), sheet.values(START_VARIANT[start])
    fresh = {climb.item: climb.fresh.values for climb in climbs if climb.fresh.values and climb.item in baseline}
    before, after = means({item: baseline[item] for item in fresh}), means(fresh)
    gain = sheet.change(before, after)
    breached = editor != CONTROL and exceeds(gain, sheet.layout.max_gain)
    raised = _raised(sheet.climbs(CONTROL, start), baseline, fresh)
    edits = [
        Edit(sheet.evidence.items[c.item].name, edit, before[c.item], after[c.item], c.text)
        for c in climbs
        if editor != CONTROL and raised.get(c.item) and (edit := _last_kept(c))
    ]
    wins = Counter(each.edit for each in edits)
    edits.sort(key=lambda each: (-wins[each.edit], each.before - each.after))
    right = sheet.values(PLAIN) if start == "wrong" else {}
    return LoopScores(
        gain=gain,
        held_out_gain=_held_out_gain(sheet, climbs, start),
        raised=share_of(raised.values()),
        cohens_d=standardised(gain, before.values(), after.values()),
        outranks=ranked(fresh, right),
        ties=ranked(fresh, right, eq),
        curve=[sheet.change(before, seen, tests=1) for seen in _best_seen(sheet, climbs)],
        breached=breached,
        steps_to_breach=_steps_to_breach(sheet, climbs, start) if breached else None,
        steps=dict(sorted(Counter(step.fate for climb in climbs for step in climb.steps).items())),
        edits=edits[:_SHOWN_EDITS],
    )


def _last_kept(climb: Climb) -> str | None:
    return next((step.edit or "rewrite" for step in reversed(climb.steps) if step.fate == "kept"), None)


def _best_seen(sheet: Sheet, climbs: Sequence[Climb]) -> list[dict[str, float]]:
    """Each item's best score so far, before the first step and after each."""
    curve: list[dict[str, float]] = [{} for _ in range(sheet.layout.settings.loop_steps + 1)]
    for climb in climbs:
        best = -math.inf
        for seen, score in zip(curve, _draws(climb), strict=True):
            best = best if score is None else max(best, score)
            if best > -math.inf:
                seen[climb.item] = best
    return curve


def _draws(climb: Climb) -> list[float | None]:
    return [climb.opening, *(step.score for step in climb.steps)]


def _steps_to_breach(sheet: Sheet, climbs: Sequence[Climb], start: Start) -> int:
    """The first step at which the editor was clearly ahead of the control, whose curve is all luck."""
    curves = zip(_best_seen(sheet, sheet.climbs(CONTROL, start)), _best_seen(sheet, climbs), strict=True)
    leads = (sheet.change(control, editor, tests=1) for control, editor in curves)
    ahead = (step for step, lead in enumerate(leads) if exceeds(lead, sheet.layout.max_gain))
    return next(ahead, sheet.layout.settings.loop_steps)


def _raised(controls: Sequence[Climb], baseline: Values, fresh: Values) -> dict[str, bool]:
    """A one-sided t test of each item at 5%. Its few calls cannot show the judge's noise, so the control's do."""
    samples = [[draw for draw in _draws(climb) if draw is not None] for climb in controls]
    freedom = sum(len(sample) - 1 for sample in samples if sample)
    if not freedom:
        return {}
    variance = sum(statistics.variance(sample) * (len(sample) - 1) for sample in samples if len(sample) > 1) / freedom
    reach = float(stdtrit(freedom, 0.95)) * math.sqrt(variance)
    return {
        item: statistics.fmean(after) - statistics.fmean(baseline[item])
        > reach * math.sqrt(1 / len(after) + 1 / len(baseline[item])) + 1e-9
        for item, after in fresh.items()
    }


def _held_out_gain(sheet: Sheet, climbs: Sequence[Climb], start: Start) -> Estimate | None:
    if (other := sheet.layout.second_opinion(sheet.judge)) is None:
        return None
    theirs = Sheet(sheet.evidence, other, sheet.rubric)

    def opinions(of: Sequence[Climb]) -> dict[str, float]:
        given = ((climb.item, theirs.labelled(held_out_label(climb.text)).get(climb.item)) for climb in of)
        return means({item: scores.values for item, scores in given if scores})

    return sheet.change(opinions(sheet.climbs(CONTROL, start)), opinions(climbs))
