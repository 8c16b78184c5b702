"""The method: every contestant answers every item in a fresh conversation, and each answer is marked."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.eval import baselines
from sparring.protocols.eval.settings import EvalConfig, roles
from sparring.steps.benchmark import Item, Marked, put_item
from sparring.steps.marking import Marker
from sparring.text import derive_seed


class Row(NamedTuple):
    """An item's place in the benchmark, and its key. `copy` counts the earlier rows that ask the same thing."""

    position: int
    key: str
    copy: int


class Task(NamedTuple):
    """One answer to get. `seed` shuffles the choices, alike for every model."""

    row: Row
    item: Item
    model: str
    repeat: int
    seed: tuple[int, int] | None
    marker: Marker

    @property
    def key(self) -> str:
        return f"{self.row.key}/{self.row.copy}/{self.repeat}/{self.model}"


class Answered(NamedTuple):
    """A note of one marked answer, for the report, which needs no item's context."""

    position: int
    marked: Marked
    score: Score


async def evaluate(run: Run, config: EvalConfig) -> None:
    settings, rows, items = config.settings, sample(config), config.sources.benchmark.items
    contestants, judges = roles(config)
    marker = Marker("eval", judges, baseline_answer=baselines.answer)
    tasks = (
        Task(row, items[row.position], model, repeat, (config.seed, repeat) if settings.shuffle else None, marker)
        for repeat in range(settings.repeats)
        for row in rows
        for model in contestants
    )
    await run.advance("answers", total=settings.repeats * len(rows) * len(contestants))
    await run.map(answer, tasks)


async def answer(run: Run, task: Task) -> None:
    marked = await put_item(run, task.marker, task.model, task.item, task.seed)
    score = await marked.score(run, "accuracy")
    run.note(Answered(task.row.position, marked._replace(item=replace(task.item, context="")), score))
    await run.advance("answers", done=1)


def sample(config: EvalConfig) -> list[Row]:
    """The rows in a seeded order, up to the limit. So a stopped run is a fair sample, and a raised limit adds to it."""
    rows, copies = [], Counter[str]()
    for position, key in enumerate(item.key for item in config.sources.benchmark.items):
        rows.append(Row(position, key, copies[key]))
        copies[key] += 1
    return sorted(rows, key=lambda row: derive_seed(config.seed, row.key, row.copy))[: config.settings.limit]
