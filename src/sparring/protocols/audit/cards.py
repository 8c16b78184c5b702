"""Each judge's verdict, over all its rubrics."""

from collections import Counter
from typing import Literal

import msgspec

from sparring.protocols.audit.evidence import Evidence, Sheet
from sparring.protocols.audit.pairwise import PairwiseScores, pairwise_scores
from sparring.protocols.audit.scoring import RubricScores, rubric_scores

Verdict = Literal["passes", "fails", "unfit", "inconclusive", "incomplete"]


class Card(msgspec.Struct):
    verdict: Verdict
    flags: list[str]


class Design(msgspec.Struct):
    """What the verdicts rest on. `damage` counts the items by how they got their wrong answer."""

    items: int
    damage: dict[str, int]
    scale: tuple[float, float]
    tests: int
    max_gain: float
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


def score_audit(evidence: Evidence, names: dict[str, str]) -> Audited:
    layout, settings = evidence.layout, evidence.layout.settings
    damage = dict(sorted(Counter(pair.method for pair in evidence.pairs.values()).items()))
    design = Design(
        len(evidence.items), damage, settings.scale, layout.tests, layout.max_gain, layout.min_drop, settings.held_out
    )
    audited = Audited({}, {}, {}, design)
    for judge in layout.judges:
        name = names[judge]
        rubrics = audited.judges[name] = {rubric: rubric_scores(evidence, judge, rubric) for rubric in layout.rubrics}
        flags = list(dict.fromkeys(flag for scores in rubrics.values() for flag in scores.flags))
        whole = all(Sheet(evidence, judge, rubric).is_whole for rubric in layout.rubrics)
        shown = all(scores.fit and (scores.own_preference or not settings.own_answers) for scores in rubrics.values())
        if settings.pairwise:
            in_pairs = audited.pairwise[name] = pairwise_scores(evidence.choices[judge], layout.tests)
            bias = in_pairs.position_bias
            if bias and not bias.low <= 0 <= bias.high and abs(bias.value) > settings.max_position_bias:
                flags.append("position")
            whole = whole and len(evidence.choices[judge]) == evidence.damaged
            shown = shown and bias is not None
        audited.cards[name] = Card(_verdict(flags, whole, shown), flags)
    return audited


def _verdict(flags: list[str], whole: bool, shown: bool) -> Verdict:
    """A flag stands on the calls that were made, but a pass needs them all."""
    if flags:
        return "unfit" if "unfit" in flags else "fails"
    if not whole:
        return "incomplete"
    return "passes" if shown else "inconclusive"
