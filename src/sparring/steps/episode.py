"""The rules of one episode in an environment, whoever supplies the replies: a chat, a trainer or another harness."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, Self

from sparring.engine.asking import Answer
from sparring.models.refusals import ends_conversation
from sparring.models.types import Outcome
from sparring.play.environment import Environment
from sparring.play.instance import Instance, Step
from sparring.play.limits import Meter
from sparring.sandbox import Sandbox, SandboxError

# Why an episode stopped. `over`: the environment ended it. `ended`: the player did. `limit`: it ran out of turns.
Stop = Literal["over", "ended", "limit", "too_long", "refused", "crashed"]
# The same, for a method that counts only wins.
Ending = Literal["won", "lost", "too_long", "crashed"]
# A baseline's reply on a turn, counted from 0.
Program = Callable[[int], str]


class Episode:
    """One episode. Call `play`, or else call `start` and `step` inside a `with` block.

    An unusable reply costs its turn, and the environment never sees it: no move is made up.

    Args:
        prompt: Renders the template `unusable`, which tells the player that its reply was.
        meter: Makes an environment that shows too much text fail, before the player is sent that text.
        end_action: An action with which the player may end the episode.

    Attributes:
        observation: What the player is to be shown next.
        actions: One for each turn, None where the reply gave none.
        rewards: One for each turn, None where the environment took no step.
        stop: Why it stopped, or None while it goes on.
        call: The last call that `play` saw, which leads to the transcript.
        error: How the environment failed, if it did so in `play`.
    """

    def __init__(
        self,
        box: Sandbox,
        environment: Environment,
        prompt: Callable[..., str],
        *,
        meter: Meter | None = None,
        end_action: str | None = None,
    ) -> None:
        self._instance, self._left = Instance(box, environment), environment.max_turns
        self._prompt, self._meter, self._end_action = prompt, meter, end_action
        self._outcomes: list[Outcome] = []
        self.observation = self.error = ""
        self.actions: list[str | None] = []
        self.rewards: list[float | None] = []
        self.stop: Stop | None = None
        self.won = False
        self.call: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._instance.__exit__(*error)

    @property
    def ending(self) -> Ending:
        """An episode that ran out of turns, or kept being refused, is lost."""
        if self.stop == "too_long" or self.stop == "crashed":
            return self.stop
        return "won" if self.won else "lost"

    async def play(self, seed: int, reply: Callable[[str], Awaitable[Answer[str]]]) -> Self:
        """Play to the end. `reply` is given each observation, and the value of its answer is the action."""
        try:
            with self:
                # In a task of their own, the turns wake without passing through all the callers' frames.
                await asyncio.create_task(self._take_turns(seed, reply))
        except SandboxError as error:
            self.stop, self.error = "crashed", str(error)
        return self

    async def _take_turns(self, seed: int, reply: Callable[[str], Awaitable[Answer[str]]]) -> None:
        await self.start(seed)
        while not self.stop:
            answer = await reply(self.observation)
            self.call = answer.call
            await self.step(answer.value, answer.outcome)

    async def start(self, seed: int) -> str:
        """The first observation. This and `step` raise SandboxError if the environment fails, which is no loss."""
        self.observation = await self._instance.reset(seed)
        self._measure(None)
        return self.observation

    async def step(self, action: str | None, outcome: Outcome = Outcome.ANSWERED) -> Step:
        """Take a turn. `action` is None if the reply gave none, and `outcome` says how the reply's call ended."""
        self._left -= 1
        self._outcomes.append(outcome)
        self.actions.append(action)
        self.rewards.append(None)
        if action is None:
            step = Step(self._prompt("unusable", outcome=outcome.value, left=self._left), 0.0, False, False)
            if outcome == Outcome.TOO_LONG:
                self.stop = "too_long"
            elif ends_conversation(self._outcomes):
                self.stop = "refused"
        elif action == self._end_action:
            step, self.stop = Step("", 0.0, False, False), "ended"
        else:
            step = await self._instance.step(action)
            self.rewards[-1], self.won, self.stop = step.reward, step.won, "over" if step.over else None
        self.observation = step.observation
        if not self.stop and self._left <= 0:
            self.stop = "limit"
        if self.stop:
            return step._replace(truncated=not step.terminated)
        if action is not None:
            self._measure(action)
        return step

    def _measure(self, action: str | None) -> None:
        if self._meter and (excess := self._meter.excess(self.observation, action)):
            raise SandboxError(f"{excess}.", "output")


def commands(actions: Sequence[str | None]) -> list[str]:
    """What the environment was sent."""
    return [action for action in actions if action is not None]
