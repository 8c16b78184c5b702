"""The checks that run a program or ask the checker, who answers without having seen the gold answer.

Each returns the fault that it finds, and notes its calls in the review.
"""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.chat import Chat
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.protocols.renew import baselines
from sparring.protocols.renew.records import Review
from sparring.protocols.renew.settings import Team
from sparring.steps.benchmark import Item, put_item
from sparring.steps.drafts import Draft, Fault
from sparring.steps.marking import CPU_SECONDS, Marker, Printed, run_solution
from sparring.text import fingerprint, shorten

TAGS = ("passage", "example", "earlier", "question", "answer", "evidence", "quote", "program", "problem", "skip")
_BLIND = Marker("renew.blind", baseline_answer=baselines.answer)
_NO_QUESTION = "The question has been withheld. Pick the choice that is most likely to be its right answer."
_SHUFFLES = 3  # luck picks one of four choices every time for 1 item in 64
_LONGEST_REASONING, _LONGEST_SOLUTION = 800, 4000


def shown(file: str, text: str) -> str:
    """A document's words, made safe to put in a prompt."""
    return inert(f"[{file}]\n{text}", TAGS)


async def program_fault(run: Run, draft: Draft) -> Fault | None:
    if not draft.program or (printed := await _printed(run, draft, draft.program)).agrees:
        return None
    if printed.error:
        return Fault("program failed", f"The program failed: {printed.error}")
    return Fault("program disagrees", f"The program prints {printed.output}, and the answer given is {draft.answer}.")


async def disagreement(run: Run, team: Team, draft: Draft, review: Review) -> Fault | None:
    """A checker's miss can be appealed, but not its finding that the question cannot be answered."""
    chat = run.scope("check", team.checker).chat(team.checker, stage="renew.check")
    reading = await _answer_afresh(run, chat, team.checker, draft)
    review.checks["with the evidence"] = reading.reply.call
    if reading.agrees:
        return None
    said = f"answered {shorten(reading.given, 200)}" if reading.given else "reached no answer"
    fault = _disagrees(f"A second model, given the question and any quotes, {said}.", reading.reply)
    if not team.appeals or "unanswerable" in reading.given.lower():
        return fault

    fresh = run.scope("appeal", team.writer).chat(team.writer, stage="renew.check")
    second = await _answer_afresh(run, fresh, team.writer, draft)
    review.appeal = second.reply.call
    if not second.agrees:
        return fault
    # A model may repeat its own mistake, so the checker has the last word.
    chat.stage = "renew.appeal"
    solution = inert(second.reply.text[-_LONGEST_SOLUTION:], TAGS)
    prompt = run.prompt("appeal", answer=inert(draft.answer, TAGS), reply=solution)
    verdict = await chat.say(prompt, read=extract.boxed, program=extract.box("sound"))
    review.checks["on the second answer"] = verdict.call
    is_sound = re.fullmatch(r"(\\text\w*)?\W*sound\W*", verdict.value or "", re.IGNORECASE)
    return None if is_sound else _disagrees("A second model did not accept the answer.", verdict)


class _Reading(NamedTuple):
    reply: Answer[Any]
    given: str
    agrees: bool


async def _answer_afresh(run: Run, chat: Chat, model: str, draft: Draft) -> _Reading:
    """The model gets the question and its quotes. It writes its own program, since the writer's gives the gold."""
    item, seed = draft.item(), "check"
    posed, quotes = item.posed(seed), [shown(each.file, each.quote) for each in draft.evidence]
    prompt = run.prompt("check", question=inert(posed.question, TAGS), quotes=quotes, seconds=CPU_SECONDS)
    name = run.baseline(model)
    reply = await chat.say(prompt, read=_answer_or_program, program=baselines.answer(name, posed) if name else None)
    given, source = reply.value or ("", "")
    if source and not given:
        printed = await _printed(run, draft, source)
        if printed.agrees:
            return _Reading(reply, printed.output, True)
        given = printed.output
    meant = item.meant(given, seed) if given else None
    return _Reading(reply, meant or given, bool(meant and item.accepts(meant)))


def _disagrees(finding: str, reply: Answer[Any]) -> Fault:
    return Fault("checker disagrees", f"{finding} Its reply ends:\n{reply.text[-_LONGEST_REASONING:]}")


async def shortcut(run: Run, checker: str, draft: Draft, review: Review) -> Fault | None:
    """Whether the checker finds the answer without the question, or without the documents."""

    async def solves(what: str, item: Item) -> bool:
        for shuffle in range(_SHUFFLES if item.choices else 1):
            marked = await put_item(run.scope(what, checker, shuffle), _BLIND, checker, item, (draft.key, shuffle))
            review.checks[what] = marked.attempt.call
            if not marked.attempt.correct:
                return False
        return True

    if draft.choices and await solves("with the choices alone", replace(draft.item(), question=_NO_QUESTION)):
        return Fault("answerable from choices", "A model picked the right choice without seeing the question.")
    if draft.evidence and await solves("without the evidence", draft.item()):
        return Fault("answerable without evidence", "A model answered rightly without seeing any passage.")
    return None


def _answer_or_program(reply: str) -> tuple[str, str] | None:
    """A program's result overrules the checker's own arithmetic."""
    if source := extract.code(reply, "program"):
        return "", source
    return (answer, "") if (answer := extract.boxed(reply)) else None


async def _printed(run: Run, draft: Draft, source: str) -> Printed:
    return await run.once(
        Printed, lambda: run_solution(run.sandbox, source, draft.answer, draft.question), fingerprint(source)
    )
