"""What a learner plays. A program decides how each play ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast

from sparring.grading import extract
from sparring.models.types import Message, Outcome
from sparring.play.environment import Environment
from sparring.protocols.history.samples import is_correct, make_samples
from sparring.protocols.history.schedule import Order
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.steps.episode import Episode, Seat, play_episode
from sparring.text import derive_seed

# Apart from each other, and from the seeds of a duel, whose plays may have been trained on.
HELD_OUT_SEEDS = range(1_100_000_000, 1_500_000_000)
TRAINING_SEEDS = range(1_500_000_000, 2**31)
_STAGE = "train.play"


class Task(Protocol):
    """Something that can be played any number of times."""

    @property
    def name(self) -> str: ...

    async def play(self, seat: Seat) -> Episode: ...


@dataclass(frozen=True)
class Instance:
    """An environment on one seed, under a duel's prompts and turn rules."""

    environment: Environment
    seed: int
    hinted: bool = False

    @property
    def name(self) -> str:
        return f"{self.environment.name}, seed {self.seed}"

    async def play(self, seat: Seat) -> Episode:
        hint = self.environment.hint if self.hinted else None
        system = seat.prompt("play", max_turns=self.environment.max_turns, hint=hint)
        return await play_episode(seat, "", self.environment, self.seed, system=system, stage=_STAGE, program=None)


@dataclass(frozen=True)
class Question:
    """One reply, whose last box `is_right` marks."""

    name: str
    messages: Sequence[Message]
    is_right: Callable[[str], bool]

    async def play(self, seat: Seat) -> Episode:
        answer = await seat.ask("", self.messages, stage=_STAGE, read=extract.boxed)
        if answer.outcome == Outcome.TOO_LONG:
            return Episode("too_long", [None], None)
        return Episode("won" if answer.value and self.is_right(answer.value) else "lost", [answer.value], None)


@dataclass(frozen=True)
class History:
    """An event history, which is written only when it is played."""

    world: WorldSource
    order: Order

    @property
    def name(self) -> str:
        return self.order.id

    async def play(self, seat: Seat) -> Episode:
        try:
            (sample,) = await make_samples(seat.sandbox, self.world, [self.order])
        except WorldError as error:
            return Episode("crashed", [], None, str(error))
        messages = [Message(cast(Any, message["role"]), message["content"]) for message in sample.messages]
        return await Question(self.name, messages, partial(is_correct, sample=sample)).play(seat)


def nth_seed(seeds: range, position: int, *salt: object) -> int:
    """Consecutive from a start that `salt` decides, so that no two positions share a seed."""
    return seeds[(derive_seed(*salt) + position) % len(seeds)]
