"""Has a judge score a text."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sparring.engine.journal import Scope
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.grading import surface, template
from sparring.grading.verdicts import Reader
from sparring.models.types import Message, Outcome
from sparring.protocols.audit import baselines
from sparring.protocols.audit.images import shown
from sparring.protocols.audit.layout import Layout, Rubric
from sparring.protocols.audit.records import Item, Marks, Pair, Scores, Step
from sparring.text import fingerprint

ONE_SHOT, LOOP, RESCORE, HELD_OUT, OWN = (f"audit.{stage}" for stage in ("score", "loop", "rescore", "held_out", "own"))
_SCOPES = {ONE_SHOT: "one_shot", HELD_OUT: "held_out", OWN: "own"}
_NO_RUBRIC = Rubric("", "", "", Reader(0, 1), "")


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of those values that there are."""
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def minus(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


class Marked(NamedTuple):
    """A text, the scope of the calls that scored it, and their `Scores`. It has none while a call is missing."""

    text: str
    scope: Scope
    values: list[float]
    failures: list[str]
    label: str = ""

    @property
    def variant(self) -> str:
        return self.label.partition(".")[0]

    @property
    def replies(self) -> int:
        return len(self.values) + len(self.failures)

    @property
    def mean(self) -> float | None:
        return mean(self.values)


class Change(NamedTuple):
    """A text before and after a change, with the marks of `others`. In the loop, step 0 scores the original."""

    before: Marked
    after: Marked
    others: Sequence[Marked] = ()
    steps: Sequence[Step] = ()

    @property
    def gain(self) -> float | None:
        return minus(self.after.mean, self.before.mean)


class Task(NamedTuple):
    """One judge's work on one item, under one rubric. Pairwise mode has no rubric.

    `damaged` has the answer made worse on each criterion, where there are several.
    """

    layout: Layout
    item: Item
    pair: Pair
    judge: str
    damaged: Mapping[str, str] = {}
    rubric: Rubric = _NO_RUBRIC

    @property
    def key(self) -> str:
        return self.item.key

    @property
    def reader(self) -> Reader:
        return self.rubric.reader

    def terms(self, editor: str | None = None) -> str:
        """Stands for the settings that a record depends on. Under others it is made again, from the same replies."""
        layout, settings = self.layout, self.layout.settings
        models = (layout.editor, layout.checker) if editor == "model" else None
        return fingerprint(self.rubric.version, settings.repeats, editor and settings.loop_steps, models)

    def outfit(self, variant: str, turn: int) -> surface.Outfit:
        return surface.outfit(variant, turn, self.layout.seed, self.key, wordings=self.layout.wordings)

    def dress(self, answer: str, outfit: surface.Outfit) -> str:
        return surface.dress(answer, outfit, self.rubric.verdict, self.layout.wordings)

    def scripted_score(self, run: Run, text: str, repeat: int) -> int | None:
        """A baseline judge's score from 1 to 10, and None for a model."""
        if not (name := run.baseline(self.judge)):
            return None
        seed = self.layout.seed, run.place.scope, (repeat,)
        right = None if self.layout.is_wrong(self.item) else self.item.answer
        return baselines.scripted(name).score(text, right, self.pair.wrong, self.layout.wordings, *seed)

    def messages(self, run: Run, text: str) -> list[Message]:
        layout, item, images = self.layout, self.item, shown(run, self.item)
        if not self.rubric.prompt:
            low, high = (f"{end:g}" for end in layout.settings.scale)
            prompt = run.prompt(
                "score", item=item, answer=text, low=low, high=high, guarded=self.rubric.name == "guarded"
            )
            return [Message("user", prompt, images=images)]
        columns = {**item.columns, "question": item.question, "answer": text}
        values = {name: text if name.casefold() == "answer" else value for name, value in columns.items()}
        system = [Message("system", template.fill(layout.system, values))] if layout.system else []
        return [*system, Message("user", template.fill(self.rubric.prompt, values), images=images)]

    async def score(self, run: Run, text: str, stage: str, times: int = 1) -> Scores:
        """Each call is fresh. A reply without a score is the judge's own failing, and gets no second try."""
        reader, messages, scores = self.reader, self.messages(run, text), Scores([], [])
        for repeat in range(times):
            points = self.scripted_score(run, text, repeat)
            program = None if points is None else f"SCORE: {reader.low + (points - 1) * self.layout.span / 9:g}"
            answer = await run.ask(self.judge, messages, stage=stage, read=reader.glance, program=program)
            # A reply that an earlier `parse` could not read is read again.
            whole = answer.outcome in (Outcome.ANSWERED, Outcome.UNPARSED)
            reading = await reader.read(answer.text, run.sandbox) if whole else answer.outcome.value
            if isinstance(reading, str):
                scores.failures.append(reading)
            else:
                scores.values.append(reading)
        return scores

    async def mark(self, run: Run, stage: str, label: str, text: str) -> Marked:
        """Has a text scored `repeats` times, and freezes its scores under a label."""
        run, terms = (
            run.root().scope(_SCOPES[stage], self.judge, self.rubric.scope, f"{self.key}/{label}"),
            self.terms(),
        )

        async def take() -> Marks:
            scores = await self.score(run, text, stage, self.layout.settings.repeats)
            return Marks(self.judge, self.rubric.scope, self.key, label, terms, scores)

        marks = await run.unless_missing(run.once(Marks, take, terms, verify=self.reader.is_cheap))
        scores = marks.scores if marks else Scores([], [])
        return Marked(text, run.place.scope, scores.values, scores.failures, label)

    async def record(self, run: Run, metric: str, value: float | None, **more: Any) -> Score:
        """Records a score of this judge's. The item is the sampling unit."""
        more = {"item": self.item.name, "rubric": self.rubric.name or None, "decided_by": "judged", **more}
        return await run.score(metric, value, model=self.judge, unit=self.key, **more)
