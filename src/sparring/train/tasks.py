"""What a learner plays. A program decides how each play ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

from sparring.engine.asking import Answer
from sparring.engine.prompts import Prompts
from sparring.grading import extract
from sparring.grading.values import same
from sparring.models.types import Message, Outcome, Tool
from sparring.play.environment import Environment
from sparring.protocols.history.samples import is_correct, make_samples
from sparring.protocols.history.schedule import Order
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.sandbox import Sandbox
from sparring.steps.episode import Ending, Episode
from sparring.text import derive_seed

# Apart from each other, and from the seeds of a duel, whose plays may have been trained on.
HELD_OUT_SEEDS = range(1_100_000_000, 1_500_000_000)
TRAINING_SEEDS = range(1_500_000_000, 2**31)


class Ask(Protocol):
    """Gets the learner's reply to a conversation. `read` takes its value, which is the last box by default."""

    async def __call__(
        self, messages: Sequence[Message], read: Callable[[str], Any] = extract.boxed, tools: Sequence[Tool] = ()
    ) -> Answer[Any]: ...


class Task(Protocol):
    """Something that can be played any number of times."""

    @property
    def name(self) -> str: ...

    async def play(self, ask: Ask, box: Sandbox, prompts: Prompts) -> tuple[Ending, str]:
        """How a play ended, and the error if the task crashed."""


@dataclass(frozen=True)
class Instance:
    """An environment on one seed, under a duel's prompts and turn rules."""

    environment: Environment
    seed: int
    hinted: bool = False

    @property
    def name(self) -> str:
        return f"{self.environment.name}, seed {self.seed}"

    async def play(self, ask: Ask, box: Sandbox, prompts: Prompts) -> tuple[Ending, str]:
        hint = self.environment.hint if self.hinted else None
        messages = [Message("system", prompts.render("play", max_turns=self.environment.max_turns, hint=hint))]

        async def reply(observation: str) -> Answer[str]:
            messages.append(Message("user", observation))
            answer = await ask(messages)
            messages.append(answer.message)
            return answer

        episode = await Episode(box, self.environment, prompts.render).play(self.seed, reply)
        return episode.ending, episode.error


@dataclass(frozen=True)
class Question:
    """A question whose last boxed answer is compared with `gold` by value."""

    name: str
    text: str
    gold: str

    def is_right(self, given: str) -> bool:
        return same(given, self.gold, question=self.text)

    async def play(self, ask: Ask, box: Sandbox, prompts: Prompts) -> tuple[Ending, str]:
        messages = [Message("system", prompts.render("question")), Message("user", self.text)]
        return _marked(await ask(messages), self.is_right)


@dataclass(frozen=True)
class History:
    """An event history, which is written only when it is played."""

    world: WorldSource
    order: Order

    @property
    def name(self) -> str:
        return self.order.id

    async def play(self, ask: Ask, box: Sandbox, prompts: Prompts) -> tuple[Ending, str]:
        try:
            (sample,) = await make_samples(box, self.world, [self.order], measured=False)
        except WorldError as error:
            return "crashed", str(error)
        messages = [Message(cast(Any, message["role"]), message["content"]) for message in sample.messages]
        return _marked(await ask(messages), lambda given: is_correct(given, sample))


def _marked(answer: Answer[str], is_right: Callable[[str], bool]) -> tuple[Ending, str]:
    if answer.outcome == Outcome.TOO_LONG:
        return "too_long", ""
    return "won" if answer.value and is_right(answer.value) else "lost", ""


def nth_seed(seeds: range, position: int, *salt: object) -> int:
    """Consecutive from a start that `salt` decides, so that no two positions share a seed."""
    return seeds[(derive_seed(*salt) + position) % len(seeds)]
