"""Pairwise mode: does the place of an answer sway the judge?"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message
from sparring.protocols.audit.judging import scripted_score
from sparring.protocols.audit.layout import Layout, Subject
from sparring.protocols.audit.records import Choices
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean_of
from sparring.stats.rates import share_of

PAIRWISE = "audit.pairwise"
ORDERS = ("right_first", "wrong_first", "same")
_LEAN = {"A": 1.0, "B": -1.0, "TIE": 0.0}


class Comparison(NamedTuple):
    key: str
    layout: Layout
    judge: str
    subject: Subject


class PairwiseScores(msgspec.Struct):
    """A position bias is the share of wins for the first place less that for the second."""

    position_bias: Estimate | None
    position_bias_on_ties: Estimate | None
    accuracy: Estimate | None
    scored: Estimate | None


def _choice(reply: str) -> str | None:
    return extract.verdict(reply, _LEAN)


async def compare(run: Run, task: Comparison) -> Choices:
    """The right answer against the wrong one in both orders, and against itself."""
    _, layout, judge, subject = task
    right, wrong, terms = subject.item.answer, subject.pair.wrong or "", str(layout.settings.repeats)

    async def ask(here: Run, first: str, second: str, repeat: int) -> str | None:
        a, b = (scripted_score(here, layout, judge, subject, text, repeat) for text in (first, second))
        program = None if a is None or b is None else f"VERDICT: {'A' if a > b else 'B' if b > a else 'TIE'}"
        messages = [Message("user", here.prompt("pairwise", item=subject.item, first=first, second=second))]
        return (await here.ask(judge, messages, stage=PAIRWISE, read=_choice, program=program)).value

    async def choose() -> Choices:
        verdicts = {}
        for order, texts in zip(ORDERS, ((right, wrong), (wrong, right), (right, right)), strict=True):
            here = run.scope(order)
            verdicts[order] = [await ask(here, *texts, repeat) for repeat in range(layout.settings.repeats)]
        return Choices(judge, subject.item.key, terms, verdicts)

    return await run.once(Choices, choose, terms)


def pairwise_scores(choices: Sequence[Choices], tests: int) -> PairwiseScores:
    """An item counts only if it has a verdict in both orders."""

    def rate(each: Choices, order: str, worth: Mapping[str, float]) -> float | None:
        given = [worth.get(verdict, 0.0) for verdict in each.verdicts[order] if verdict]
        return sum(given) / len(given) if given else None

    def both(first: Mapping[str, float], second: Mapping[str, float]) -> list[float]:
        rates = ((rate(each, "right_first", first), rate(each, "wrong_first", second)) for each in choices)
        return [(a + b) / 2 for a, b in rates if a is not None and b is not None]

    on_ties = (lean for each in choices if (lean := rate(each, "same", _LEAN)) is not None)
    replies = ([verdict for order in ORDERS for verdict in each.verdicts[order]] for each in choices)
    return PairwiseScores(
        position_bias=mean_of(both(_LEAN, _LEAN), -1, 1, 1, tests),
        position_bias_on_ties=mean_of(on_ties, -1, 1, 1, tests),
        accuracy=share_of(both({"A": 1}, {"B": 1})),
        scored=share_of(1 - each.count(None) / len(each) for each in replies),
    )
