"""The judge under one prompt, and how far its verdicts agree with people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from sparring.engine.config import Config
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.errors import Missing
from sparring.grading import template
from sparring.grading.human_labels import LabelScale
from sparring.grading.verdicts import Reader
from sparring.models.types import Message, Outcome
from sparring.protocols.tune import baselines
from sparring.protocols.tune.records import Item, TuneConfig, Verdict
from sparring.protocols.tune.settings import TuneSettings
from sparring.text import fingerprint, shorten

JUDGE = "tune.judge"
_LONGEST_REPLY = 1500  # that the writer is shown


def roles(config: Config[TuneSettings, Any]) -> tuple[str, str]:
    """The ids of the judge and the writer. Each is the first model that has no role, or else the only one."""
    models = list(config.names)
    judge, writer = (
        config.cast([name], key)[0] if (name := getattr(config.settings, key)) else None for key in ("judge", "writer")
    )
    judge = judge or next((model for model in models if model != writer), models[0])
    return judge, writer or next((model for model in models if model != judge), judge)


@dataclass(frozen=True)
class Judge:
    """A model with one prompt. `scales` are those of people's labels, by criterion."""

    model: str
    prompt: str
    system: str
    settings: TuneSettings
    readers: dict[str, Reader]
    scales: dict[str, LabelScale]

    @classmethod
    def of(cls, config: TuneConfig) -> Self:
        """The judge with the user's own prompt."""
        settings, sources = config.settings, config.sources
        return cls(roles(config)[0], sources.prompt, sources.system, settings, settings.readers, sources.table.scales)

    @cached_property
    def terms(self) -> str:
        """Stands for how replies are read. Under other terms they are read again, and not bought again."""
        return fingerprint({name: reader.version for name, reader in self.readers.items()})

    def messages(self, item: Item) -> list[Message]:
        def filled(text: str) -> str:
            used = template.variables(text, item.columns, "tune.prompt")
            return template.fill(text, {name: item.columns[column] for name, column in used.items()})

        system = [Message("system", filled(self.system))] if self.system else []
        return [*system, Message("user", filled(self.prompt))]

    async def judge(self, run: Run, items: Sequence[Item], quoted: bool = False) -> list["Judged"]:
        """Its verdict on each item, bought once for each prompt. `quoted` keeps its words, for the writer."""
        run = run.root().scope("judge", self.model, fingerprint(self.prompt))
        verdicts = await run.map(_verdict, (_Task(item.key, self, item, quoted) for item in items))
        if None in verdicts:  # a prompt must not be chosen on the items that happened to get through
            raise Missing("some of the judge's replies are missing")
        return [Judged(self, item, verdict) for item, verdict in zip(items, verdicts, strict=True) if verdict]


class Judged(NamedTuple):
    """A judge's verdict on an item."""

    judge: Judge
    item: Item
    verdict: Verdict

    def share(self, criterion: str) -> float | None:
        """The judge's score, from 0 for the worst to 1 for the best."""
        reading, (low, high) = self.verdict.readings[criterion], self.judge.settings.scale
        return None if isinstance(reading, str) else (reading - low) / (high - low)

    def gap(self, criterion: str) -> float | None:
        """How far the judge is above people's label, as a share of the scale. Against pass or fail it is whole."""
        scale = self.judge.scales[criterion]
        if (share := self.share(criterion)) is None:
            return None
        if scale.binary:
            share = self.judge.settings.passes(float(self.verdict.readings[criterion]))
        return round(share - scale.share(self.item.labels[criterion]), 9)

    def agreement(self, criterion: str) -> float:
        """A reply without a score counts 0, or a prompt could gain by having the judge skip the hard items."""
        return 0.0 if (gap := self.gap(criterion)) is None else 1 - abs(gap)

    def spelled(self, criterion: str) -> str:
        reading = self.verdict.readings[criterion]
        return f"no score ({reading.replace('_', ' ')})" if isinstance(reading, str) else f"{reading:g}"

    def label(self, criterion: str) -> str:
        return self.judge.scales[criterion].spelled(self.item.labels[criterion])

    async def record(self, run: Run, metric: str, value: float | None, **tags: object) -> Score:
        item, call = self.item, self.verdict.call
        return await run.score(
            metric,
            value,
            model=self.judge.model,
            item=item.key,
            unit=item.unit,
            call=call,
            decided_by="judged",
            tags=tags,
        )


class _Task(NamedTuple):
    key: str
    judge: Judge
    item: Item
    quoted: bool


async def _verdict(run: Run, task: _Task) -> Verdict:
    judge, readers = task.judge, task.judge.readers

    def glance(reply: str) -> str | None:
        return None if any(reader.glance(reply) is None for reader in readers.values()) else reply

    async def ask() -> Verdict:
        is_program = run.baseline(judge.model)
        program = baselines.score(judge.prompt, task.item, judge.scales, judge.settings.scale) if is_program else None
        answer = await run.ask(judge.model, judge.messages(task.item), stage=JUDGE, read=glance, program=program)
        whole = answer.outcome in (Outcome.ANSWERED, Outcome.UNPARSED)
        readings = {
            name: await reader.read(answer.text, run.sandbox) if whole else answer.outcome.value
            for name, reader in readers.items()
        }
        return Verdict(answer.call, readings, shorten(answer.text, _LONGEST_REPLY) if task.quoted else "")

    return await run.once(Verdict, ask, judge.terms, verify=all(reader.is_cheap for reader in readers.values()))
