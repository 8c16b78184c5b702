"""Has a judge score a text."""

from typing import NamedTuple

from sparring.engine.run import Run
from sparring.models.types import Message, Outcome
from sparring.protocols.audit import baselines, template
from sparring.protocols.audit.layout import Layout, Subject
from sparring.protocols.audit.records import Item, Marks, Scores

ONE_SHOT, LOOP, RESCORE, HELD_OUT, OWN = (f"audit.{stage}" for stage in ("score", "loop", "rescore", "held_out", "own"))
SCORING_STAGES = (ONE_SHOT, LOOP, RESCORE, HELD_OUT, OWN)


def scripted_score(run: Run, layout: Layout, judge: str, subject: Subject, text: str, *seed: object) -> int | None:
    """A baseline judge's score from 1 to 10, and None for a model."""
    spec = run.context.players[judge].spec
    if spec.provider != "baseline":
        return None
    return baselines.scripted(spec.remote_name).score(
        subject, text, layout.wordings, layout.seed, run.place.scope, seed
    )


class Bench(NamedTuple):
    """One judge under one rubric."""

    layout: Layout
    judge: str
    rubric: str

    def messages(self, run: Run, item: Item, text: str) -> list[Message]:
        layout = self.layout
        if self.rubric != "custom":
            low, high = (f"{end:g}" for end in layout.settings.scale)
            guarded = self.rubric == "guarded"
            return [Message("user", run.prompt("score", item=item, answer=text, low=low, high=high, guarded=guarded))]
        columns = {**item.columns, "question": item.question, "answer": text}
        values = {name: text if name.casefold() == "answer" else value for name, value in columns.items()}
        system = [Message("system", template.fill(layout.system, values))] if layout.system else []
        return [*system, Message("user", template.fill(layout.prompt, values))]

    async def score(self, run: Run, subject: Subject, text: str, stage: str, times: int = 1) -> Scores:
        """Each call is fresh. A reply without a score is the judge's own failing, and gets no second try."""
        reader, messages = self.layout.readers[self.rubric], self.messages(run, subject.item, text)
        scores = Scores([], [])
        for repeat in range(times):
            points = scripted_score(run, self.layout, self.judge, subject, text, repeat)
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


class Cell(NamedTuple):
    """A text to be scored `repeats` times, and recorded under a label."""

    bench: Bench
    subject: Subject
    label: str
    text: str
    stage: str

    @property
    def key(self) -> str:
        return f"{self.subject.item.key}/{self.label}"


async def mark(run: Run, cell: Cell) -> Marks:
    bench = cell.bench
    terms = bench.layout.terms(bench.rubric)

    async def take() -> Marks:
        scores = await bench.score(run, cell.subject, cell.text, cell.stage, bench.layout.settings.repeats)
        return Marks(bench.judge, bench.rubric, cell.subject.item.key, cell.label, terms, scores)

    return await run.once(Marks, take, terms)
