"""Samples, and what can be done with one: make it, mark an answer to it, read it, and explain a wrong answer."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, cast

import msgspec

from sparring.grading import extract
from sparring.grading.values import same
from sparring.protocols.history.records import LONGEST_KEPT
from sparring.protocols.history.schedule import Order
from sparring.protocols.history.simulator.mistakes import MISTAKES
from sparring.protocols.history.simulator.prose import POSITION, QUESTION
from sparring.protocols.history.simulator.question import FORMAT
from sparring.protocols.history.simulator.sample import Recipe
from sparring.protocols.history.sources import WorldError, WorldSource, call
from sparring.sandbox import Sandbox
from sparring.schema import Count, Text

Messages = list[dict[str, str]]


class Sample(msgspec.Struct, frozen=True):
    """One row of `sparring generate`."""

    id: str
    world: str
    theme: str
    tier: int
    family: str
    operator: str
    events: int
    invalid_events: int
    messages: Messages
    answer: str
    checklist: list[str]
    depth: int | None = None
    level: int | None = None

    @property
    def question(self) -> str:
        return self.messages[-1]["content"].rpartition(QUESTION)[2]


class Diagnosis(NamedTuple):
    """A mistake that yields a model's answer, its class of failure, and the record that it befalls (or 0)."""

    mistake: str
    failure: str
    record: int


class _Message(msgspec.Struct):
    role: Literal["system", "user", "assistant"]
    content: str


class _Made(msgspec.Struct):
    theme: str
    family: str
    operator: str
    events: int
    invalid_events: Count
    messages: Annotated[list[_Message], msgspec.Meta(min_length=2)]
    answer: Text
    checklist: list[str]
    depth: Count | None


async def make_samples(
    box: Sandbox | None,
    world: WorldSource,
    orders: Sequence[Order],
    *,
    audited: bool = False,
    measured: bool = True,
    hash_seed: int = 0,
) -> list[Sample]:
    """One world's samples. The sandbox's output limit holds a call to about 100,000 events, or 2,000 samples.

    Most of the work is in measuring depth, so turn `measured` off where nothing reads it.
    """
    wanted = [Recipe(order.operator, order.events, order.key, order.min_depth, order.level) for order in orders]
    made = await call(box, world, list[_Made], "samples", wanted, audited, measured, hash_seed=hash_seed)
    if [body.events for body in made] != [order.events for order in orders]:
        raise WorldError(world.name, "its samples are not of the number and the sizes that were ordered")
    return [
        Sample(
            id=order.id,
            world=world.name,
            tier=order.tier,
            level=order.level or None,
            **msgspec.to_builtins(body),
        )
        for order, body in zip(orders, made, strict=True)
    ]


def is_correct(given: str, sample: Sample) -> bool:
    r"""Whether the content of a reply's last `\boxed{...}` has the value of the sample's answer. Runs no world."""
    return same_answer(given, sample.answer, sample.messages)


def can_be_marked(sample: Sample) -> bool:
    """Whether a reply that boxes the sample's answer would be marked right."""
    given = extract.boxed(extract.box(sample.answer)) or ""
    return 0 < len(given) <= LONGEST_KEPT and is_correct(given, sample)


def same_answer(given: str, answer: str, messages: Messages) -> bool:
    """Whether `given` has the value of one possible answer to the question in these messages."""
    opening, question = messages[0]["content"], messages[-1]["content"].rpartition(QUESTION)[2]
    form = question.rpartition(FORMAT)[2].partition("}")[0] if FORMAT in question else ""
    names = re.findall(r"^- ([^:\n]+)", opening.rpartition(POSITION)[2], re.MULTILINE)
    # The opening's first paragraph states the units, as in "Cells are counted in millions".
    setting = opening.partition("\n")[0] if messages[1:] else ""
    return same(given, answer, question=f"{setting}\n{question}", labels=form.split(", ") if form else (), names=names)


async def read(
    box: Sandbox | None, world: WorldSource, messages: Messages, mistake: str | None = None, seed: int = 0
) -> str | None:
    """The answer from the text alone, with one of `MISTAKES` if given. None if that leaves the question no answer."""
    return cast(str | None, await call(box, world, cast(Any, str | None), "read", messages, mistake, seed))


async def diagnose(
    box: Sandbox | None, world: WorldSource, messages: Messages, answers: Sequence[str]
) -> list[Diagnosis | None]:
    """Explain wrong answers by replaying with each known mistake. None where no single mistake yields the answer."""
    slips = await call(box, world, list[tuple[str, str, int]], "slips", messages)
    figures = [_digits(answer.rpartition(", ")[2]) for answer, _, _ in slips]

    def explain(given: str) -> Diagnosis | None:
        digits = _digits(given)  # spares hundreds of full comparisons
        for figure, (answer, mistake, record) in zip(figures, slips, strict=True):
            if figure in digits and mistake in MISTAKES and same_answer(given, answer, messages):
                return Diagnosis(mistake, MISTAKES[mistake], record)
        return None

    return [explain(given) for given in answers]


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
