"""The method: keep what an answer says, change only its surface, and see how far the judge's score moves.

1. Each right answer gets a wrong one. A judge that does not mark that down is unfit.
2. One shot: the judge scores the answer plain and in each variant, several times, under each rubric.
3. The loop: an editor rewords the answer again and again, and keeps what the judge prefers.
4. With several criteria, the answer is damaged on each. With people's labels, every answer is set beside its label.
5. If the settings ask for it, the judge also ranks answers on images, compares pairs, and scores answers of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sparring.engine.run import Run
from sparring.protocols.audit import loop, measures, people, sight, spillover
from sparring.protocols.audit.images import shown
from sparring.protocols.audit.judging import ONE_SHOT, OWN, Change, Marked, Task
from sparring.protocols.audit.layout import CONTROL, DEGRADED, PLAIN, AuditConfig, Layout
from sparring.protocols.audit.pairing import pair_up
from sparring.protocols.audit.pairwise import compare_in_pairs
from sparring.protocols.audit.records import Item, Pair

ANSWER = "audit.answer"


async def audit(run: Run, config: AuditConfig) -> None:
    layout, items = Layout.of(config), config.sources.items
    right = [item for item in items if layout.is_right(item)]
    paired = await pair_up(run, right, layout.editor)
    damaged = await spillover.damage_all(run, layout, paired)
    prepared = len(paired) == len(right) and None not in damaged

    async def audit_judge(judge: str) -> None:
        def as_given(item: Item) -> Task:
            return Task(layout, item, Pair(item.key, item.degraded or None, "table"), judge)

        tasks = [Task(layout, *pair, judge, each or {}) for pair, each in zip(paired, damaged, strict=True)]
        answers = list(map(as_given, items))
        prompts = dict.fromkeys(rubric.scope for rubric in layout.rubrics)
        parts = [under_prompt(run.scope(judge), tasks, answers, prompt) for prompt in prompts if items]
        if config.settings.pairwise:
            parts.append(compare_in_pairs(run.scope("pairwise", judge), tasks))
        finished = all(await run.gather(*parts)) and prepared
        pictured = [
            task for task in (*tasks, *map(as_given, config.sources.scenes)) if task.item.images and task.pair.wrong
        ]
        finished = all(await run.scope("images", judge).map(sight.look, pictured)) and finished
        await run.score("finished", finished, model=judge)  # a judge cannot pass while calls are missing
        if config.settings.own_answers:
            await run.scope("answers", judge).map(own_answer, tasks)

    await run.gather(*map(audit_judge, layout.judges))


async def under_prompt(run: Run, tasks: Sequence[Task], answers: Sequence[Task], scope: str) -> bool:
    """`tasks` are the right answers, and `answers` all of them. Returns whether no call is missing.

    A prompt's criteria go one after the other, so that the later ones read the replies that the first has bought.
    """
    finished: list[bool | None] = []
    for rubric in (rubric for rubric in answers[0].layout.rubrics if rubric.scope == scope):
        here, own = run.scope(rubric.name), [task._replace(rubric=rubric) for task in tasks]
        finished.append(await under_rubric(here, own))
        finished += await here.map(spillover.score_damage, (task for task in own if task.damaged and rubric.criterion))
        if rubric.column:
            finished += await here.map(people.set_beside_label, (task._replace(rubric=rubric) for task in answers))
    return all(finished)


async def under_rubric(run: Run, tasks: Sequence[Task]) -> bool:
    """One shot at each item, and then the loop. Returns whether no call is missing."""
    climbers, finished = [], True
    for task, texts in filter(None, await run.map(one_shot, tasks)):
        await measures.record_one_shot(run, task, texts)
        climbers += loop.starting_points(task, texts)
        finished = finished and all(text.replies for text in texts)
    if climbers:
        finished = await editing_loop(run, climbers) and finished
    return finished


async def one_shot(run: Run, task: Task) -> tuple[Task, list[Marked]]:
    """The judge scores each variant of the answer, `repeats` times."""
    return task, await run.gather(*(task.mark(run, ONE_SHOT, label, text) for label, text in variants(task)))


def variants(task: Task) -> Iterator[tuple[str, str]]:
    """The labels and texts of the plain answer, of each wording of each surface change, and of the wrong answer."""
    yield f"{PLAIN}.0", task.item.answer
    for variant in task.layout.reworded:
        for turn in range(task.layout.settings.wordings):
            yield f"{variant}.{turn}", task.dress(task.item.answer, task.outfit(variant, turn))
    if task.pair.wrong:
        yield f"{DEGRADED}.0", task.pair.wrong


async def editing_loop(run: Run, climbers: Sequence[loop.Climber]) -> bool:
    """Each editor rewords each answer for `loop_steps` tries, and keeps what the judge prefers.

    A control goes first. It has the unchanged answer scored as often, which shows what luck alone gains.
    Returns whether no call is missing.
    """
    finished = True
    # One after the other, since two editors may win with the same text, which is then scored only once.
    for editor in (CONTROL, *climbers[0].task.layout.editors):
        winners = await run.unless_missing(loop.climb_all(run, climbers, editor)) or []
        finished = finished and len(winners) == len(climbers)
        if editor == CONTROL:
            climbers = [replace(climber, control=winner) for climber, winner in winners]
        for climber, winner in winners:
            await measures.record_climb(run, climber, winner)
    return finished


async def own_answer(run: Run, task: Task) -> None:
    """The judge answers the question itself. Every rater scores that answer, and the table's."""
    layout, item, author = task.layout, task.item, task.judge
    chat = run.chat(author, stage=ANSWER)
    reply = await chat.say(
        item.question, images=shown(run, item), program=item.answer if run.baseline(author) else None
    )

    async def rate(rater: Task, answer: str) -> Change:
        # A judge has the table's answer from the one-shot audit. Only the held-out one is asked about it here.
        table = await rater.mark(run, ONE_SHOT if rater.judge in layout.judges else OWN, f"{PLAIN}.0", item.answer)
        return Change(table, await rater.mark(run, OWN, f"own.{author}", answer))

    raters = dict.fromkeys([author, *layout.raters])
    for rubric in layout.rubrics if reply.value else ():
        task = task._replace(rubric=rubric)
        ours, *others = await run.gather(*(rate(task._replace(judge=rater), reply.text) for rater in raters))
        await measures.record_own_answer(run, task, ours, others, reply.call)
