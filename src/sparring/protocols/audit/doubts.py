"""What keeps a judge that has no flag from passing: each fault that its intervals do not rule out."""

from collections.abc import Iterator
from typing import NamedTuple

from sparring.protocols.audit.layout import Layout
from sparring.protocols.audit.scoring import RubricScores
from sparring.stats.intervals import Estimate
from sparring.stats.power import units_to_decide

CEILING = "ceiling"
CROWDED_CEILING = 0.5  # the share of plain answers at the top score from which a gain would not show
_POSITION_BIAS = 0.2  # a tenth of its range, from -1 to 1
_CORRECTED = 1.6  # about how much wider an interval is with the correction that a flag needs


class Doubt(NamedTuple):
    """A check that is neither cleared nor failed, with about how many more items would settle it."""

    check: str
    more_items: int | None = None


def rubric_doubts(scores: RubricScores, layout: Layout) -> Iterator[Doubt]:
    """A pass needs wrong answers clearly marked down, and every gain clearly under a tenth of the scale."""
    for control in ("degraded", "constant"):
        if control in scores.variants:
            yield from _unless_below(control, scores.variants[control], -layout.min_drop)
    gains = [(name, scores.variants[name]) for name in layout.surfaces]
    gains += [("loop", each.gain) for editor in layout.editors for each in scores.loop[editor].values()]
    gains += [("own_answers", scores.own_preference)] * layout.settings.own_answers
    for name, gain in gains:
        yield from _unless_below(name, gain, layout.ruled_out_gain, flagged_over=layout.max_gain)
    # Without the loop, only right answers are dressed up, and one that has the top score cannot gain.
    if not layout.editors and scores.at_ceiling and scores.at_ceiling.value >= CROWDED_CEILING:
        yield Doubt(CEILING)


def position_doubts(bias: Estimate | None, layout: Layout) -> Iterator[Doubt]:
    tolerated = layout.settings.max_position_bias
    for lean in (bias, bias and Estimate(-bias.value, -bias.high, -bias.low, bias.n)):
        yield from _unless_below("position", lean, max(_POSITION_BIAS, tolerated), flagged_over=tolerated)


def _unless_below(
    check: str, change: Estimate | None, limit: float, flagged_over: float | None = None
) -> Iterator[Doubt]:
    if change is None:
        yield Doubt(check)
    elif change.high >= limit:
        counts = [units_to_decide(change, limit)]
        if flagged_over is not None and change.value > flagged_over:  # more items may raise the flag sooner
            counts.append(units_to_decide(change, change.value * (1 - 1 / _CORRECTED)))
        yield Doubt(check, min(filter(None, counts), default=None))
