"""The checks that run a program or ask the checker, who is never shown the gold answer.

Each returns the fault that it finds, and adds the checker's calls to `calls`.
"""

from msgspec.structs import replace

from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.protocols.renew import baselines
from sparring.steps.benchmark import Item, put_item
from sparring.steps.drafts import Draft, Fault
from sparring.steps.marking import CPU_SECONDS, Marker, Printed, run_solution
from sparring.text import fingerprint, shorten

TAGS = ("passage", "example", "earlier", "question", "answer", "evidence", "quote", "program", "problem", "skip")
_BLIND = Marker("renew.blind", baseline_answer=baselines.answer)
_NO_QUESTION = "The question has been withheld. Pick the choice that is most likely to be its right answer."
_SHUFFLES = 3  # luck picks one of four choices every time for 1 item in 64
_LONGEST_REASONING = 800


def shown(file: str, text: str) -> str:
    """A document's words, made safe to put in a prompt."""
    return inert(f"[{file}]\n{text}", TAGS)


async def program_fault(run: Run, draft: Draft) -> Fault | None:
    if not draft.program or (printed := await _printed(run, draft, draft.program)).agrees:
        return None
    if printed.error:
        return Fault("program failed", f"The program failed: {printed.error}")
    return Fault("program disagrees", f"The program prints {printed.output}, and the answer given is {draft.answer}.")


async def disagreement(run: Run, checker: str, draft: Draft, calls: dict[str, int]) -> Fault | None:
    """The checker gets the question and its quotes. It writes its own program, since the writer's gives the gold."""
    item, seed = draft.item(), "check"
    posed, quotes = item.posed(seed), [shown(each.file, each.quote) for each in draft.evidence]
    prompt = run.prompt("check", question=inert(posed.question, TAGS), quotes=quotes, seconds=CPU_SECONDS)
    chat = run.scope("check", checker).chat(checker, stage="renew.check")
    name = run.baseline(checker)
    reply = await chat.say(prompt, read=_answer_or_program, program=baselines.answer(name, posed) if name else None)
    calls["with the evidence"] = reply.call
    given, source = reply.value or ("", "")
    if source and not given:
        printed = await _printed(run, draft, source)
        if printed.agrees:
            return None
        given = printed.output
    if given and (meant := item.meant(given, seed)) and item.accepts(meant):
        return None
    said = f"answered {shorten(item.meant(given, seed) or given, 200)}" if given else "reached no answer"
    ending = f"Its reply ends:\n{reply.text[-_LONGEST_REASONING:]}"
    return Fault("checker disagrees", f"A second model, given the question and any quotes, {said}. {ending}")


async def shortcut(run: Run, checker: str, draft: Draft, calls: dict[str, int]) -> Fault | None:
    """Whether the checker finds the answer without the question, or without the documents."""

    async def solves(what: str, item: Item) -> bool:
        for shuffle in range(_SHUFFLES if item.choices else 1):
            marked = await put_item(run.scope(what, checker, shuffle), _BLIND, checker, item, (draft.key, shuffle))
            calls[what] = marked.attempt.call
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
