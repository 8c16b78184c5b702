"""One process's copy of the learner. Only the leader runs the method, and it has every copy do a share of the work."""

import contextlib
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sparring.engine.prompts import Prompts
from sparring.errors import InputError, Stopped
from sparring.models.spec import ModelSpec
from sparring.models.tuning import Passage
from sparring.sandbox import Sandbox
from sparring.text import derive_seed
from sparring.train import sampling
from sparring.train.rollouts import Arena, Rollout
from sparring.train.settings import TrainSettings
from sparring.train.tasks import Task
from sparring.train.workers import Workers

if TYPE_CHECKING:
    from sparring.models.learner import Learner, Loss

T = TypeVar("T")


class Blueprint(NamedTuple):
    """All that a process needs to make its copy. Paths start from `base`."""

    spec: ModelSpec
    base: Path
    settings: TrainSettings
    seed: int
    templates: Mapping[str, str]
    sandbox: str


class Replica:
    """The weights are loaded only once there is work for them."""

    def __init__(self, blueprint: Blueprint, sandbox: Sandbox) -> None:
        self.blueprint, self._sandbox, self.workers = blueprint, sandbox, Workers()

    @cached_property
    def learner(self) -> "Learner":
        spec, base, settings, seed, *_ = self.blueprint
        return sampling.load(spec, base, settings, seed, self.workers)

    @cached_property
    def _arena(self) -> Arena:
        spec, _, settings, _, templates, _ = self.blueprint
        sampler = sampling.sampler_for(self.learner, spec, settings, self.workers)
        return Arena(spec, self.learner, sampler, self._sandbox, Prompts(templates))

    async def everywhere(self, method: Callable[..., Awaitable[Sequence[T]]], *arguments: Any) -> list[T]:
        """Have every copy run one of the methods below, and join what they return. The leader calls this."""
        self.workers.broadcast((self.blueprint, method, arguments))
        return await self.perform(method, arguments)

    async def perform(self, method: Callable[..., Awaitable[Sequence[T]]], arguments: Sequence[Any]) -> list[T]:
        """This copy's part in `everywhere`."""
        try:
            with contextlib.redirect_stdout(sys.stderr):  # libraries print
                return self.workers.gather(await method(self, *arguments))
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
                raise
            advice = "Lower the model's concurrency, or start anew with a lower max_tokens"
            raise Stopped(f"Out of memory. {advice}.") from None

    async def restore(self, checkpoint: Path | None) -> Sequence[None]:
        """Take a checkpoint's weights, or else those that were loaded."""
        self.learner.forget()
        try:
            if checkpoint:
                self.learner.restore(checkpoint)
        except Exception as error:  # torch and safetensors raise errors of many kinds for a damaged file
            cause = f"cannot be read ({type(error).__name__})"
            raise InputError(f"{checkpoint}: {cause}. Delete it to resume from the checkpoint before.") from None
        return []

    async def play(self, tasks: Sequence[Task], times: int, *salt: object) -> list[Rollout]:
        """Play this copy's share of the tasks, each so many times. `salt` decides the samples."""
        mine = [task for task in self.workers.share(tasks) for _ in range(times)]
        rollouts = await self._arena.play(mine, derive_seed(*salt, self.workers.rank))
        return [replace(rollout, worker=self.workers.rank) for rollout in rollouts]

    async def learn(
        self, groups: Sequence[Sequence[tuple[Passage, float]]], temperature: float, penalty: float
    ) -> list["Loss"]:
        """Add this copy's share of the weighted passages to the gradient, update the weights, and return its loss."""
        mine = [weighted for group in self.workers.share(groups) for weighted in group]
        losses = [self.learner.accumulate(mine, temperature, penalty)] if mine else []
        self.workers.add_up(self.learner.gradients())
        self.learner.update()
        return losses


async def follow() -> None:
    """The life of a process that does not lead: do as the leader asks, until it has finished."""
    workers = Workers()
    if request := workers.broadcast():
        async with Sandbox(request[0].sandbox) as sandbox:
            replica = Replica(request[0], sandbox)
            while request:
                await replica.perform(*request[1:])
                request = workers.broadcast()
