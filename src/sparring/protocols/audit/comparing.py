"""Compares one judge's prompts in pairs, on the same items."""

import itertools
from collections.abc import Iterator, Sequence

import msgspec

from sparring.protocols.audit.scoring import Sheet, is_clear
from sparring.stats.agreement import spearman_difference
from sparring.stats.intervals import Estimate


class Comparison(msgspec.Struct):
    """The `second` rubric's figures less the `first` one's. `better` names the one that is clearly ahead, if any is.

    People's labels decide that where there are some, and the margin otherwise.
    """

    first: str
    second: str
    agreement: Estimate | None
    margin: Estimate | None
    better: str | None


def compare_prompts(sheets: Sequence[Sheet]) -> Iterator[Comparison]:
    """Each two of the user's prompts on each criterion. The intervals are widened for the number of comparisons."""
    own = [sheet for sheet in sheets if sheet.rubric.prompt]
    pairs = [(a, b) for a, b in itertools.combinations(own, 2) if a.rubric.criterion == b.rubric.criterion]
    for first, second in pairs:
        level = 1 - 0.05 / len(pairs)
        agreement = _agreement(first, second, level)
        margin = second.results.where("margin").difference(first.results.where("margin"), level)
        lead = agreement if first.scores.people else margin
        better = (second if lead.value > 0 else first).rubric.name if lead and is_clear(lead) else None
        if agreement or margin:
            yield Comparison(first.rubric.name, second.rubric.name, agreement, margin, better)


def _agreement(first: Sheet, second: Sheet, level: float) -> Estimate | None:
    if not first.scores.people:
        return None
    if first.scores.people.binary:
        return second.results.where("agreement").difference(first.results.where("agreement"), level)
    before = {each.score.unit: each.text.mean for each in first.labelled}
    rows = [(each.text.mean, before.get(each.score.unit), each.label) for each in second.labelled]
    return spearman_difference(rows, level)
