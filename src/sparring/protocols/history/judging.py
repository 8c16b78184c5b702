"""The checklist judge. It sees the question, the reply and the checklist, and never the log."""

import re
from collections import Counter
from collections.abc import Sequence

from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.models.types import Message
from sparring.protocols.history.causes import decoy
from sparring.protocols.history.freezing import frozen_sample
from sparring.protocols.history.layout import JUDGE_AUDIT, Slot
from sparring.protocols.history.records import Attempt, Ruling
from sparring.protocols.history.simulator.mistakes import CLASSES
from sparring.steps.panel import poll
from sparring.steps.spot_check import Case, spot_check
from sparring.text import fingerprint, visible

STAGE = "history.grade"
_TAGS = ("question", "checklist", "answer")
_FAILURE = re.compile(r"failure[*_` \t]*:[*_` \t]*+([a-z_]*[a-z])", re.IGNORECASE)


def grading_prompt(run: Run, task: tuple[str, list[str]], reply: str) -> list[Message]:
    """`task` is the question and its checklist."""
    question, checklist = inert(task[0], _TAGS), [inert(item, _TAGS) for item in task[1]]
    return [Message("user", run.prompt("grade", question=question, checklist=checklist, answer=inert(reply, _TAGS)))]


async def judge(run: Run, calls: Run, player: str, panel: list[str], attempt: Attempt) -> Ruling:
    """Freezes a ruling in `run`, and asks the judges in `calls`.

    Another panel makes another ruling, in which the votes of judges who stay are not bought again.
    """

    async def rule() -> Ruling:
        sample = await frozen_sample(run, attempt.sample)
        reply = answer_text((await run.ledger.transcript(attempt.call))[-1], run.context.players[player].spec)
        cast = await poll(calls, panel, grading_prompt(run, (sample.question, sample.checklist), reply), stage=STAGE)
        named = Counter(filter(None, (_failure(text) for vote, text in cast if vote.verdict == "WRONG")))
        return Ruling([vote for vote, _ in cast], named.most_common(1)[0][0] if named else None)

    return await run.once(Ruling, rule, fingerprint(panel))


def _failure(reply: str) -> str | None:
    named = [word.lower() for word in _FAILURE.findall(visible(reply))]
    return named[-1] if named and named[-1] in CLASSES else None


async def audit_judges(run: Run, judges: Sequence[str], slots: Sequence[Slot]) -> None:
    """Show the judges these samples' right answers, and the same with the last figure changed."""
    cases = []
    for slot in slots:
        sample = await frozen_sample(run, slot.key)
        wrong = decoy(sample.answer, sample)
        task = (sample.question, sample.checklist)
        cases.append(Case(slot.key, _reply(sample.answer), True, task, wrong and _reply(wrong)))
    await spot_check(run.scope(JUDGE_AUDIT), judges, STAGE, cases, grading_prompt)


def _reply(answer: str) -> str:
    return f"I replayed the log as finally amended. The answer is {extract.box(answer)}."
