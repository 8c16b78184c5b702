"""Writes one item: drafts are checked and repaired, and a sound one that the panel solves is made harder."""

import functools
from typing import NamedTuple

from sparring.engine.asking import Answer
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.protocols.renew import baselines, checking
from sparring.protocols.renew.records import Order, Review, Written, context_of
from sparring.protocols.renew.settings import Team
from sparring.steps.benchmark import put_item
from sparring.steps.documents import text_of
from sparring.steps.documents.screening import GIVES_ORDERS, screen
from sparring.steps.drafts import DECLINED, Draft, Fault, Seen, plain_fault, read_draft
from sparring.steps.marking import CPU_SECONDS, Attempt, Marker
from sparring.steps.repair import write_and_repair

_PANEL = Marker("renew.panel", baseline_answer=baselines.answer)


class Task(NamedTuple):
    """An order, with all that its writing needs. `seen` has the old items and those of earlier rounds."""

    order: Order
    brief: str
    lessons: list[str]
    team: Team
    seen: Seen

    @property
    def key(self) -> str:
        return f"item {self.order.number}"


async def write_item(run: Run, task: Task) -> Written:
    """A finished item stays as its own team left it, whatever the models and the settings are now."""
    if stored := await run.peek(Written):
        run, task = run.with_former_models(), task._replace(team=stored.team)
    return await run.once(Written, functools.partial(_write, run, task))


async def _write(run: Run, task: Task) -> Written:
    """A passage that gives orders is shown neither to the writer nor to any solver."""
    order, team = task.order, task.team
    if not (team.screen and order.passages):
        return Written(team, await _drafts(run, task))
    chat = run.scope("screen", team.checker).chat(team.checker, stage="renew.screen")
    call, left_out = await screen(run, chat, [*order.passages, *filter(None, [order.spare])])
    reviews = [Review(call, fault=Fault(GIVES_ORDERS, text_of(left_out)))] if left_out else []
    if (order := order.without(left_out)).passages:
        reviews += await _drafts(run, task._replace(order=order))
    for review in reviews:
        review.checks["on the passages"] = call
    return Written(team, reviews, left_out)


async def _drafts(run: Run, task: Task) -> list[Review]:
    order, team, reviews = task.order, task.team, list[Review]()

    async def check(reply: Answer[str], _: int) -> Review:
        reviews.append(await _review(run, task, reply))
        return reviews[-1]

    def feedback(review: Review, _: int) -> str | None:
        faults = sum(bool(each.fault) for each in reviews)
        if review.fault:
            ended = faults > team.repairs or review.fault.reason == DECLINED
            return None if ended else run.prompt("repair", fault=inert(review.fault.detail, checking.TAGS))
        hardens = 2 * review.missed < len(review.panel) and len(reviews) - faults <= team.hardenings
        return run.prompt("harden", missed=review.missed) if hardens else None

    prompt = run.prompt(
        "write",
        number=order.number,
        brief=task.brief,
        topic=order.topic,
        technique=order.technique,
        passages=[checking.shown(each.file, each.text) for each in order.passages],
        examples=[inert(text, checking.TAGS) for text in order.examples],
        lessons=[inert(text, checking.TAGS) for text in task.lessons],
        seconds=CPU_SECONDS,
    )
    await write_and_repair(
        run.scope(team.writer).chat(team.writer, stage="renew.write"),
        prompt,
        read=str,
        check=check,
        feedback=feedback,
        repairs=team.repairs + team.hardenings,
        programs=baselines.drafts(order.number),
    )
    return reviews


async def _review(run: Run, task: Task, reply: Answer[str]) -> Review:
    """The free checks come first, then the checker's. The panel tries only a draft that passes all."""
    if reply.value is None:
        return Review(reply.call, fault=Fault("unreadable", f"The reply was {reply.outcome.replace('_', ' ')}."))
    if isinstance(draft := read_draft(reply.value, task.order.passages), Fault):
        return Review(reply.call, fault=draft)
    run, review = run.scope(draft.key), Review(reply.call, draft)
    review.fault = (
        plain_fault(draft, needs_quotes=bool(task.order.passages))
        or await _duplicate(run, task.seen, draft)
        or await checking.program_fault(run, draft)
        or await checking.disagreement(run, task.team, draft, review)
        or await checking.shortcut(run, task.team.checker, draft, review)
    )
    if not review.fault:
        review.panel = await _panel_attempts(run, task, draft)
    return review


async def _duplicate(run: Run, seen: Seen, draft: Draft) -> Fault | None:
    """The verdict is frozen, since the old items may be mended after the writer has been told it."""
    reason, detail = await run.freeze(
        [fault.reason, fault.detail] if (fault := seen.fault_of(draft)) else ["", ""], "like"
    )
    return Fault(reason, detail) if reason else None


async def _panel_attempts(run: Run, task: Task, draft: Draft) -> list[Attempt]:
    item = draft.item(context_of(task.order, draft))
    attempts = (put_item(run.scope("panel", model), _PANEL, model, item, "panel") for model in task.team.panel)
    return [marked.attempt for marked in await run.gather(*attempts)]
