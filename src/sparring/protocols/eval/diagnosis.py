"""What the answers say of the benchmark itself: whether it is used up, and which gold answers look wrong."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sparring.grading.values import same
from sparring.protocols.eval.method import Answered
from sparring.protocols.eval.settings import EvalConfig, EvalResults, roles
from sparring.results.ceiling import AT_CEILING, is_high
from sparring.results.commands import Harder
from sparring.spool import Spool
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place
from sparring.steps.benchmark import Columns
from sparring.text import count_of

_NEAR_CEILING = 0.9


class Verdict(NamedTuple):
    name: Literal["saturated", "separates", "too small to tell"]
    sentence: str


def verdict(places: Sequence[Place], scores: Sequence[Estimate], items: int) -> Verdict:
    """`scores` are those of the `places`, best first. The best two decide whether the benchmark is used up."""
    separates = any(place.low > 1 or place.high < len(places) for place in places)
    floor = AT_CEILING if places and places[0].clear_of_next else _NEAR_CEILING
    if scores and all(is_high(score, floor) for score in scores[:2]):
        who = "the best two models score" if places[1:] else "the model scores"
        weaker = " It still tells weaker models from them." * (separates and len(places) > 2)
        cause = f"{who} {floor:.0%} or more, so it has little room to show a better one"
        advice = "`sparring renew` writes harder items from it."
        return Verdict("saturated", f"The benchmark is saturated: {cause}.{weaker} {advice}")
    if separates:
        whom = "these models" if all(place.clear_of_next for place in places[:-1]) else "some of these models"
        return Verdict("separates", f"The benchmark separates {whom}: their gaps are more than chance would give.")
    cause = "no two models differ by more than chance"
    if len(places) < 2:
        cause = "the one model is not surely near full marks, and there is no other to compare it with"
    return Verdict("too small to tell", f"The run is too small to tell: on {count_of(items, 'item')}, {cause}.")


def harder(config: EvalConfig) -> Harder | None:
    """A renewal of the same data, read in the same way. Eval's built-in programs cannot take part in one."""
    given = {key: getattr(config.settings, key) for key in ("data", *Columns.__struct_fields__)}
    settings = {key: value for key, value in given.items() if value is not None}
    return None if config.programs else Harder("renew", settings, "--config")


def in_order(results: EvalResults) -> Spool[Answered]:
    """The answers in the order of the benchmark's rows."""
    return Spool(results.each(Answered)).sorted(lambda each: (each.position, each.score.scope))


def likely_wrong_labels(results: EvalResults, ordered: Sequence[Answered]) -> Iterator[Answered]:
    """One answer to each item on which all models, two or more, agree with each other and not with the gold answer."""
    models = len(roles(results.config)[0])
    for _, group in itertools.groupby(ordered, lambda each: each.position):
        answers = list(group)
        if len({each.score.model for each in answers}) == models > 1 and _agree_on_a_wrong_answer(answers):
            yield answers[0]


def _agree_on_a_wrong_answer(answers: Sequence[Answered]) -> bool:
    item, (first, *others) = answers[0].marked.item, [each.marked.meant or "" for each in answers]
    if not first or item.kind == "puzzle" or any(each.score.value for each in answers):
        return False
    return all(other == first or (not item.choices and same(other, first, question=item.question)) for other in others)
