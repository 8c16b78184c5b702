"""Samples, and what can be done with one: make it, mark an answer to it, read it, and explain a wrong answer."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, cast

import msgspec

from sparring.protocols.history.schedule import Order
from sparring.protocols.history.simulator.answers import same_answer
from sparring.protocols.history.simulator.mistakes import MISTAKES
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.sources import WorldError, WorldSource, call
from sparring.sandbox import Sandbox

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
    events: int
    invalid_events: int
    messages: list[_Message]
    answer: str
    checklist: list[str]


async def make_samples(
    box: Sandbox | None, world: WorldSource, orders: Sequence[Order], *, audited: bool = False, hash_seed: int = 0
) -> list[Sample]:
    """One world's samples. The sandbox's output limit holds a call to about 100,000 events, or 2,000 samples."""
    wanted = [(order.operator, order.events, order.key) for order in orders]
    made = await call(box, world, list[_Made], "samples", wanted, audited, hash_seed=hash_seed)
    if len(made) != len(orders):
        raise WorldError(world.name, f"it gave {len(made)} samples for {len(orders)} orders")
    return [
        Sample(
            id=order.id,
            world=world.name,
            tier=order.tier,
            family=OPERATORS[order.operator].family,
            operator=order.operator,
            **msgspec.to_builtins(body),
        )
        for order, body in zip(orders, made, strict=True)
    ]


def is_correct(given: str, sample: Sample) -> bool:
    r"""Whether the content of a reply's last `\boxed{...}` has the value of the sample's answer. Runs no world."""
    return same_answer(given, sample.answer, sample.messages)


async def read(
    box: Sandbox | None, world: WorldSource, messages: Messages, mistake: str | None = None, seed: int = 0
) -> str | None:
    """The answer from the text alone, with one of `MISTAKES` if given. None if that leaves the question no answer."""
    return cast(str | None, await call(box, world, cast(Any, str | None), "read", messages, mistake, seed))


async def diagnose(box: Sandbox | None, world: WorldSource, messages: Messages, given: str) -> Diagnosis | None:
    """Explain a wrong answer by replaying with each known mistake. None if no single mistake yields it."""
    found = await call(box, world, cast(Any, tuple[str, int] | None), "diagnose", messages, given)
    return Diagnosis(found[0], MISTAKES[found[0]], found[1]) if found and found[0] in MISTAKES else None
