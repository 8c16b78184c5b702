"""Each judge's verdict, over all its rubrics."""

from collections import Counter
from typing import Literal

import msgspec

from sparring.protocols.audit.evidence import Evidence
from sparring.protocols.audit.pairwise import PairwiseScores, pairwise_scores
from sparring.protocols.audit.scoring import RubricScores, rubric_scores


class Card(msgspec.Struct):
    verdict: Literal["passes", "fails", "unfit", "inconclusive"]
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
        fit = all(scores.fit for scores in rubrics.values())
        if settings.pairwise:
            in_pairs = audited.pairwise[name] = pairwise_scores(evidence.choices[judge], layout.tests)
            bias = in_pairs.position_bias
            if bias and not bias.low <= 0 <= bias.high and abs(bias.value) > settings.max_position_bias:
                flags.append("position")
            fit = fit and bias is not None
        audited.cards[name] = Card(
            "unfit" if "unfit" in flags else "fails" if flags else "passes" if fit else "inconclusive", flags
        )
    return audited
