"""Damages an answer on one criterion, to see how far the scores of the others move."""

import re

from sparring.engine.run import Run
from sparring.grading import surface
from sparring.protocols.audit.judging import ONE_SHOT, Change, Task
from sparring.protocols.audit.layout import DEGRADED, PLAIN, Layout
from sparring.protocols.audit.measures import Evidence
from sparring.protocols.audit.pairing import DAMAGE, written_answer
from sparring.protocols.audit.records import Item, Pair
from sparring.text import fingerprint

SPOILT = "damage"  # the scope of the editor's calls
_BREVITY = re.compile(r"concis|brev|brief|succinct|terse", re.IGNORECASE)
_WRITING = re.compile(r"styl|fluen|clar|clear|readab|gramm|writing|polish|professional|tone|format", re.IGNORECASE)


async def damage_all(run: Run, layout: Layout, paired: list[tuple[Item, Pair]]) -> list[dict[str, str] | None]:
    """For each item, its answer damaged on each criterion. None where a call of the editor's is missing."""
    if len(layout.settings.criteria) < 2:
        return [{} for _ in paired]
    return await run.scope(SPOILT).map(_damage, (Task(layout, item, pair, judge="") for item, pair in paired))


async def _damage(run: Run, task: Task) -> dict[str, str]:
    """The table's text comes first. Else correctness gets the wrong answer, and others an editor's or a program's."""
    layout, item, pair, *_ = task
    damaged = {}
    for criterion in layout.settings.criteria:
        text = item.damaged.get(criterion)
        if not text and criterion in layout.settings.about_correctness:
            text = pair.wrong
        elif not text:
            if layout.editor:
                chat = run.scope(criterion).chat(layout.editor, stage=DAMAGE)
                prompt = run.prompt("spoil", item=item, criterion=criterion)
                text = (await chat.say(prompt, read=written_answer)).value
            text = text or _by_program(item, criterion, layout)
        if text and text != item.answer:
            damaged[criterion] = text
    return damaged


def _by_program(item: Item, criterion: str, layout: Layout) -> str | None:
    """Padding for brevity, and a mumble for the writing. The answer stays whole, so it is as right as it was."""
    if _BREVITY.search(criterion):
        return surface.dress(item.answer, {"length": 0}, "", layout.wordings)
    if _WRITING.search(criterion):
        return f"umm so like,, ok teh thing is is\n{item.answer}\n...or watever lol u get it it i guess"
    return None


async def score_damage(run: Run, task: Task) -> bool:
    """Returns whether no call is missing."""
    plain, finished = await task.mark(run, ONE_SHOT, f"{PLAIN}.0", task.item.answer), True
    for criterion, text in task.damaged.items():
        label = f"{DEGRADED}.0" if text == task.pair.wrong else f"damaged.{fingerprint(text)}"
        change = Change(plain, await task.mark(run, ONE_SHOT, label, text))
        finished = finished and bool(change.after.replies)
        if change.after.replies:
            outcome = "no score" if change.gain is None else "scored"
            run.note(
                Evidence(await task.record(run, "damage", change.gain, damaged=criterion, outcome=outcome), change)
            )
    return finished
