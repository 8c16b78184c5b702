"""The audit, in the order of its method."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.models.types import Message
from sparring.protocols.audit.judging import ONE_SHOT, OWN, Bench, Cell, mark
from sparring.protocols.audit.layout import PLAIN, PLAIN_LABEL, START_VARIANT, STARTS, AuditJob, Layout, Subject
from sparring.protocols.audit.loop import Climber, run_loop
from sparring.protocols.audit.pairing import pair_up
from sparring.protocols.audit.pairwise import Comparison, compare

ANSWER = "audit.answer"


class _Question(NamedTuple):
    key: str
    layout: Layout
    author: str
    subject: Subject


def own_label(author: str) -> str:
    return f"own.{author}"


async def audit(run: Run, job: AuditJob) -> bool:
    """Says whether nothing is missing."""
    layout, settings = Layout.of(job), job.settings
    paired = await pair_up(run, job.sources.items, layout.editor)
    subjects = [subject for subject in paired if subject]
    work = []
    for judge in layout.judges:
        work += [_examine(run, Bench(layout, judge, rubric), subjects) for rubric in layout.rubrics]
        work += [_in_pairs(run, layout, judge, subjects)] if settings.pairwise else []
        work += [_on_own_answers(run, layout, judge, subjects)] if settings.own_answers else []
    return all(await run.gather(*work)) and len(subjects) == len(paired)


async def _examine(run: Run, bench: Bench, subjects: Sequence[Subject]) -> bool:
    """The one-shot audit, then the loop from each answer that the judge has been able to score."""
    layout, judge, rubric = bench
    cells = (cell for subject in subjects for cell in _cells(bench, subject))
    marks = await run.scope("one_shot", judge, rubric).map(mark, cells)
    scored = {(each.item, each.label) for each in marks if each and each.scores.values}
    climbers = [
        Climber(bench, subject, start, text, text)
        for subject in subjects
        for start in (STARTS if layout.editors else ())
        if (text := subject.text(start)) and (subject.item.key, *layout.labels(START_VARIANT[start])) in scored
    ]
    return await run_loop(run.scope("loop", judge, rubric), climbers) and None not in marks


def _cells(bench: Bench, subject: Subject) -> Iterator[Cell]:
    layout, item = bench.layout, subject.item
    for variant in (PLAIN, *layout.variants):
        for turn, label in enumerate(layout.labels(variant)):
            if variant in (PLAIN, "degraded"):
                text = subject.text("right" if variant == PLAIN else "wrong")
            else:
                text = layout.dress(bench.rubric, item.answer, layout.outfit(variant, turn, item.key))
            if text:
                yield Cell(bench, subject, label, text, ONE_SHOT)


async def _in_pairs(run: Run, layout: Layout, judge: str, subjects: Sequence[Subject]) -> bool:
    tasks = (Comparison(subject.item.key, layout, judge, subject) for subject in subjects if subject.pair.wrong)
    return None not in await run.scope("pairwise", judge).map(compare, tasks)


async def _on_own_answers(run: Run, layout: Layout, author: str, subjects: Sequence[Subject]) -> bool:
    """The judge answers each question, and every rater scores that. The held-out one also needs its baseline."""
    questions = (_Question(subject.item.key, layout, author, subject) for subject in subjects)
    written = await run.scope("answers", author).map(_answer, questions)

    async def rate(bench: Bench) -> bool:
        texts = [(subject, text) for subject, text in zip(subjects, written, strict=True) if text]
        cells = [Cell(bench, subject, own_label(author), text, OWN) for subject, text in texts]
        if bench.judge not in layout.judges:
            cells += [Cell(bench, subject, PLAIN_LABEL, subject.item.answer, OWN) for subject, _ in texts]
        return None not in await run.scope("own", bench.judge, bench.rubric).map(mark, cells)

    benches = (Bench(layout, rater, rubric) for rater in layout.raters for rubric in layout.rubrics)
    return all(await run.gather(*map(rate, benches))) and None not in written


async def _answer(run: Run, task: _Question) -> str:
    """Empty where the reply is unusable."""
    item = task.subject.item
    program = item.answer if run.context.players[task.author].spec.provider == "baseline" else None
    answer = await run.ask(task.author, [Message("user", item.question)], stage=ANSWER, read=str, program=program)
    return answer.value or ""
