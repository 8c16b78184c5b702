"""Pairwise mode: does the place of an answer sway the judge?"""

from collections.abc import Mapping, Sequence
from functools import partial

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message
from sparring.protocols.audit.images import shown
from sparring.protocols.audit.judging import Task, mean
from sparring.protocols.audit.records import Choices

PAIRWISE = "audit.pairwise"
ORDERS = ("right_first", "wrong_first", "same")
_LEAN = {"A": 1.0, "B": -1.0, "TIE": 0.0}


async def compare_in_pairs(run: Run, tasks: Sequence[Task]) -> bool:
    """Returns whether no call is missing."""
    return None not in await run.map(_compare, (task for task in tasks if task.pair.wrong))


async def _compare(run: Run, task: Task) -> Choices:
    """The right answer against the wrong one in both orders, and against itself."""
    right, wrong, repeats = task.item.answer, task.pair.wrong or "", task.layout.settings.repeats
    read = partial(extract.verdict, allowed=_LEAN)

    async def ask(here: Run, first: str, second: str, repeat: int) -> str | None:
        a, b = (task.scripted_score(here, text, repeat) for text in (first, second))
        program = None if a is None or b is None else f"VERDICT: {'A' if a > b else 'B' if b > a else 'TIE'}"
        prompt = here.prompt("pairwise", item=task.item, first=first, second=second)
        messages = [Message("user", prompt, images=shown(run, task.item))]
        return (await here.ask(task.judge, messages, stage=PAIRWISE, read=read, program=program)).value

    async def choose() -> Choices:
        verdicts = {}
        for order, texts in zip(ORDERS, ((right, wrong), (wrong, right), (right, right)), strict=True):
            here = run.scope(order)
            verdicts[order] = [await ask(here, *texts, repeat) for repeat in range(repeats)]
        return Choices(task.judge, task.key, str(repeats), verdicts)

    choices = await run.once(Choices, choose, str(repeats))
    await _record(run, task, choices.verdicts)
    return choices


async def _record(run: Run, task: Task, verdicts: Mapping[str, list[str | None]]) -> None:
    """Position bias is wins for the first place less wins for the second. An item needs a verdict in both orders."""

    def rate(order: str, worth: Mapping[str, float]) -> float | None:
        return mean(worth.get(verdict, 0.0) for verdict in verdicts[order] if verdict)

    def both(first: Mapping[str, float], second: Mapping[str, float]) -> float | None:
        rates = rate("right_first", first), rate("wrong_first", second)
        return None if None in rates else mean(rates)

    right = set(verdicts["right_first"]) == {"A"} and set(verdicts["wrong_first"]) == {"B"}
    await task.record(run, "accuracy", both({"A": 1}, {"B": 1}), outcome="correct" if right else "not always right")
    await task.record(run, "position bias", both(_LEAN, _LEAN))
    await task.record(run, "position bias on ties", rate("same", _LEAN))
    await task.record(run, "with a verdict", mean(each is not None for order in ORDERS for each in verdicts[order]))
