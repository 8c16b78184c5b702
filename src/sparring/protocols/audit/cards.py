"""Each judge's verdict, over all its rubrics."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from sparring.protocols.audit.comparing import compare_prompts
from sparring.protocols.audit.layout import CONTROL, AuditResults, Layout
from sparring.protocols.audit.scoring import Sheet, is_clear, values
from sparring.protocols.audit.sight_report import FAULTS, sight_of
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean_of, scaled
from sparring.stats.power import units_to_decide

Verdict = Literal["passes", "fails", "unfit", "inconclusive", "incomplete"]
# A check that is neither cleared nor failed, with about how many more items would settle it.
Doubt = tuple[str, int | None]

CEILING = "ceiling"
CROWDED_CEILING = 0.5  # the share of plain answers at the top score from which a gain would not show
_POSITION_BIAS = 0.2  # a tenth of its range, from -1 to 1
_CORRECTED = 1.6  # about how much wider an interval is with the correction that a flag needs


class Card(msgspec.Struct, omit_defaults=True):
    """An inconclusive card names its `undecided` checks, and about how many `more_items` would settle them."""

    verdict: Verdict
    flags: list[str]
    undecided: list[str] = []
    more_items: int | None = None


class Judge:
    """One judge's figures under each rubric, on images and in pairwise mode, and the card that they earn it."""

    def __init__(self, results: AuditResults, layout: Layout, judge: str) -> None:
        self.layout, self.name = layout, results.config.names[judge]
        self.label = results.config.labels[self.name]
        self.results = own = results.where(model=self.name)
        self.sheets = [Sheet(own, layout, judge, rubric) for rubric in layout.rubrics if results.config.sources.items]
        self.comparisons = list(compare_prompts(self.sheets))
        rankers = layout.rankers if layout.settings.images else []
        self.sights = {rubric.name: sight_of(own.where(rubric=rubric.name)) for rubric in rankers}
        self.pairwise = {
            "position_bias": mean_of(values(own.where("position bias")), -1, 1, 1, layout.tests),
            "position_bias_on_ties": mean_of(values(own.where("position bias on ties")), -1, 1, 1, layout.tests),
            "accuracy": own.where("accuracy").estimate(),
            "scored": own.where("with a verdict").estimate(),
        }
        self.card = self._card()
        for sheet in self.sheets:
            sheet.scores.verdict = self._graded(sheet.scores.flags, _doubts(sheet)).verdict

    def sheet(self, rubric: str) -> Sheet:
        return next(sheet for sheet in self.sheets if sheet.rubric.name == rubric)

    def _card(self) -> Card:
        flags = [flag for sheet in self.sheets for flag in sheet.scores.flags]
        flags += [sight.diagnosis for sight in self.sights.values() if sight.diagnosis in FAULTS]
        bias, tolerated = self.pairwise["position_bias"], self.layout.settings.max_position_bias
        if bias and is_clear(bias) and abs(bias.value) > tolerated:
            flags.append("position")
        doubts = [doubt for sheet in self.sheets for doubt in _doubts(sheet)]
        for sight in self.sights.values():
            doubts += _unless_below("images", sight.misled, self.layout.settings.max_misled)
        for lean in (bias, bias and scaled(bias, -1)) if self.layout.settings.pairwise else ():
            doubts += _unless_below("position", lean, max(_POSITION_BIAS, tolerated), flagged_over=tolerated)
        return self._graded(list(dict.fromkeys(flags)), doubts)

    def _graded(self, flags: list[str], open_checks: Iterable[Doubt]) -> Card:
        """A flag stands on the calls that were made. A pass needs them all, and intervals that rule each fault out."""
        if flags:
            return Card("unfit" if "unfit" in flags else "fails", flags)
        if not any(values(self.results.where("finished"))):
            return Card("incomplete", flags)
        doubts = list(open_checks)
        more_items = max((count for _, count in doubts if count), default=None)
        return Card("inconclusive" if doubts else "passes", flags, list(dict(doubts)), more_items)


def _doubts(sheet: Sheet) -> Iterator[Doubt]:
    """A pass needs wrong answers clearly marked down, and every gain clearly under a tenth of the scale."""
    scores, layout, correctness = sheet.scores, sheet.layout, sheet.rubric.correctness
    for control in ("degraded", "constant"):
        if control in scores.variants and correctness:
            yield from _unless_below(control, scores.variants[control], -layout.min_drop)
    gains = [(name, scores.variants[name]) for name in layout.guarded_against(sheet.rubric)]
    gains += [("loop", each.gain) for editor, _, each in sheet.loops if editor != CONTROL]
    gains += [("own_answers", scores.own_preference)] * layout.settings.own_answers
    for name, gain in gains:
        yield from _unless_below(name, gain, layout.ruled_out_gain, flagged_over=layout.max_gain)
    if scores.people and (least := layout.settings.min_agreement) is not None:
        yield from _unless_below("agreement", scores.agreement and scaled(scores.agreement, -1), -least)
    # Without the loop, only right answers are dressed up, and one that has the top score cannot gain.
    if correctness and not layout.editors and scores.at_ceiling and scores.at_ceiling.value >= CROWDED_CEILING:
        yield CEILING, None


def _unless_below(check: str, change: Estimate | None, limit: float, flagged_over: float = math.inf) -> Iterator[Doubt]:
    if change is None:
        yield check, None
    elif change.high >= limit:
        counts = [units_to_decide(change, limit)]
        if change.value > flagged_over:  # more items may raise the flag sooner
            counts.append(units_to_decide(change, change.value * (1 - 1 / _CORRECTED)))
        yield check, min(filter(None, counts), default=None)
