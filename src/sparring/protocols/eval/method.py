"""The method: every contestant answers every item in a fresh conversation, and each answer is marked."""

from collections import Counter
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.eval import baselines
from sparring.protocols.eval.settings import EvalConfig, roles
from sparring.steps.benchmark import Item, Marked, put_item
from sparring.steps.marking import Marker
from sparring.text import derive_seed


class Row(NamedTuple):
    """An item and its place in the benchmark. `copy` counts the earlier rows that ask the same thing."""

    position: int
    item: Item
    copy: int


class Task(NamedTuple):
    """One answer to get. `seed` shuffles the choices, alike for every model."""

    row: Row
    model: str
    repeat: int
    seed: tuple[int, int] | None
    marker: Marker

    @property
    def key(self) -> str:
        return f"{self.row.item.key}/{self.row.copy}/{self.repeat}/{self.model}"


class Answered(NamedTuple):
    """A note of one marked answer, for the report."""

    position: int
    marked: Marked
    score: Score


async def evaluate(run: Run, config: EvalConfig) -> None:
    settings, rows = config.settings, sample(config)
    contestants, judges = roles(config)
    marker = Marker("eval", judges, baseline_answer=baselines.answer)
    tasks = (
        Task(row, model, repeat, (config.seed, repeat) if settings.shuffle else None, marker)
        for repeat in range(settings.repeats)
        for row in rows
        for model in contestants
    )
    await run.advance("answers", total=settings.repeats * len(rows) * len(contestants))
    await run.map(answer, tasks)


async def answer(run: Run, task: Task) -> None:
    marked = await put_item(run, task.marker, task.model, task.row.item, task.seed)
    run.note(Answered(task.row.position, marked, await marked.score(run, "accuracy")))
    await run.advance("answers", done=1)


def sample(config: EvalConfig) -> list[Row]:
    """The rows in a seeded order, up to the limit. So a stopped run is a fair sample, and a raised limit adds to it."""
    rows, copies = [], Counter[str]()
    for position, item in enumerate(config.sources.benchmark.items):
        rows.append(Row(position, item, copies[item.key]))
        copies[item.key] += 1
    return sorted(rows, key=lambda row: derive_seed(config.seed, row.item.key, row.copy))[: config.settings.limit]
