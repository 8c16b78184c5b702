"""The method: plan topics, write items in rounds until enough stand, and then score every model afresh."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.renew import baselines
from sparring.protocols.renew.ordering import Ordering
from sparring.protocols.renew.records import Plan, Renewal, Round
from sparring.protocols.renew.settings import RenewConfig, Team, team_of
from sparring.protocols.renew.stock import Stock
from sparring.protocols.renew.topics import old_sample, plan_topics
from sparring.protocols.renew.writing import Task, write_item
from sparring.spool import Spool
from sparring.steps.benchmark import Item, put_item
from sparring.steps.marking import Marker
from sparring.text import fingerprint

_SOLVER = Marker("renew", baseline_answer=baselines.answer)


class Exam(NamedTuple):
    """One answer to get, which counts towards each of `metrics`. A first draft has the `unit` of its item."""

    model: str
    item: Item
    unit: str
    metrics: tuple[str, ...]
    seed: int

    @property
    def key(self) -> str:
        return fingerprint(self.model, self.item.key, self.unit)


class Answered(NamedTuple):
    """A note of one marked answer, for the report. `unjudged` is set for words that a judge might have credited."""

    score: Score
    name: str
    question: str
    gold: str
    given: str | None
    unjudged: bool


async def renew(run: Run, config: RenewConfig) -> None:
    team, models, seed = team_of(config, config.settings), list(config.names), config.seed
    old = Spool(Exam(model, item, item.key, ("before",), seed) for item in old_sample(config) for model in models)
    await run.advance("answers", total=len(old))
    marks = await run.scope("old").map(sit, old)
    misses = {exam.unit for exam, right in zip(old, marks, strict=True) if right is False and exam.model in team.panel}

    # The plan cannot be made again to verify it, since the files that it came from may have been mended.
    plan = await run.once(Plan, lambda: plan_topics(run.scope("plan"), config, team.writer), "plan", verify=False)
    renewal = run.note(await write_items(run, config, team, Stock(config, plan.topics), misses))

    await run.advance("answers", total=sum(1 for _ in fresh_exams(config, renewal)))
    await run.scope("new").map(sit, fresh_exams(config, renewal))


async def write_items(run: Run, config: RenewConfig, team: Team, stock: Stock, old_misses: set[str]) -> Renewal:
    """Each round is frozen before it is written. So a struck item or a raised count only adds rounds at the end."""
    ordering = Ordering(config, team, stock, old_misses)
    await run.advance("items", total=config.settings.count)
    for key in (f"round {number}" for number in itertools.count(1)):
        if (round_ := await run.peek(Round, key)) is None:
            proposed = ordering.next_round()
            if proposed is None or (round_ := await run.unless_missing(run.freeze(proposed, key))) is None:
                break
        tasks = [Task(each, round_.brief, round_.lessons[each.topic.name], team, stock.seen) for each in round_.orders]
        standing = len(stock.entries)
        for order, written in zip(round_.orders, await run.map(write_item, tasks), strict=True):
            stock.add(order, written, is_current=round_.setup == ordering.setup)
        await run.advance("items", done=len(stock.entries) - standing)
    return stock.renewal()


def fresh_exams(config: RenewConfig, renewal: Renewal) -> Iterable[Exam]:
    """With no old items, the first sound drafts show how the models did before the panel had shaped an item."""
    for entry in renewal.entries:
        items: list[tuple[Item, tuple[str, ...]]] = [(entry.item(), ("after",))]
        if not config.sources.old and entry.first == entry.draft:
            items = [(entry.item(), ("after", "first_draft"))]
        elif not config.sources.old:
            items.append((entry.item(entry.first), ("first_draft",)))
        for (item, metrics), model in itertools.product(items, config.names):
            yield Exam(model, item, entry.draft.key, metrics, config.seed)


async def sit(run: Run, exam: Exam) -> bool:
    marked = await put_item(run, _SOLVER, exam.model, exam.item, (exam.seed, 0))
    item, given = exam.item, marked.meant or marked.attempt.answer
    for metric in exam.metrics:
        score = await marked.score(run, metric, unit=exam.unit)
        run.note(Answered(score, item.name, item.question, item.answer, given, marked.is_unjudged))
    await run.advance("answers", done=1)
    return marked.attempt.correct
