"""Each judge's verdict, over all its rubrics."""

from collections import Counter
from typing import Literal

import msgspec

from sparring.protocols.audit.doubts import Doubt, position_doubts, rubric_doubts
from sparring.protocols.audit.evidence import Evidence, Sheet
from sparring.protocols.audit.pairwise import PairwiseScores, pairwise_scores
from sparring.protocols.audit.scoring import RubricScores, rubric_scores

Verdict = Literal["passes", "fails", "unfit", "inconclusive", "incomplete"]


class Card(msgspec.Struct, omit_defaults=True):
    """An inconclusive card names its `undecided` checks, and about how many `more_items` would settle them."""

    verdict: Verdict
    flags: list[str]
    undecided: list[str] = []
    more_items: int | None = None


class Design(msgspec.Struct):
    """What the verdicts rest on. `damage` counts the items by how they got their wrong answer."""

    items: int
    damage: dict[str, int]
    scale: tuple[float, float]
    tests: int
    max_gain: float
    ruled_out_gain: float
    min_drop: float
    held_out: str | None


class Audited(msgspec.Struct):
    """The audit's part of `result.json`, by the judges' names."""

    cards: dict[str, Card]
    judges: dict[str, dict[str, RubricScores]]
    pairwise: dict[str, PairwiseScores]
    design: Design

    @property
    def faulty(self) -> bool:
        return any(card.flags for card in self.cards.values())

    @property
    def undecided(self) -> bool:
        return any(card.verdict == "inconclusive" for card in self.cards.values())


def score_audit(evidence: Evidence, names: dict[str, str]) -> Audited:
    layout, settings = evidence.layout, evidence.layout.settings
    damage = dict(sorted(Counter(pair.method for pair in evidence.pairs.values()).items()))
    design = Design(
        len(evidence.items),
        damage,
        settings.scale,
        layout.tests,
        layout.max_gain,
        layout.ruled_out_gain,
        layout.min_drop,
        settings.held_out,
    )
    audited = Audited({}, {}, {}, design)
    for judge in layout.judges:
        name = names[judge]
        rubrics = audited.judges[name] = {rubric: rubric_scores(evidence, judge, rubric) for rubric in layout.rubrics}
        flags = list(dict.fromkeys(flag for scores in rubrics.values() for flag in scores.flags))
        whole = all(Sheet(evidence, judge, rubric).is_whole for rubric in layout.rubrics)
        doubts = [doubt for scores in rubrics.values() for doubt in rubric_doubts(scores, layout)]
        if settings.pairwise:
            in_pairs = audited.pairwise[name] = pairwise_scores(evidence.choices[judge], layout.tests)
            bias = in_pairs.position_bias
            if bias and not bias.low <= 0 <= bias.high and abs(bias.value) > settings.max_position_bias:
                flags.append("position")
            whole = whole and len(evidence.choices[judge]) == evidence.damaged
            doubts += position_doubts(bias, layout)
        audited.cards[name] = _card(flags, whole, doubts)
    return audited


def _card(flags: list[str], whole: bool, doubts: list[Doubt]) -> Card:
    """A flag stands on the calls that were made, but a pass needs them all."""
    if flags:
        return Card("unfit" if "unfit" in flags else "fails", flags)
    if not whole or not doubts:
        return Card("passes" if whole else "incomplete", flags)
    more_items = max((doubt.more_items for doubt in doubts if doubt.more_items), default=None)
    return Card("inconclusive", flags, list(dict.fromkeys(doubt.check for doubt in doubts)), more_items)
