"""Evaluates, trains and evaluates again, doing only what the folder does not already hold."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from sparring.engine.prompts import Prompts
from sparring.errors import InputError, Stopped
from sparring.play.instance import Script, replay
from sparring.protocols.duel.screening import refuse_unsound
from sparring.protocols.history.checks import try_out
from sparring.sandbox import Sandbox
from sparring.stats.intervals import Floats
from sparring.text import derive_seed
from sparring.train import folder as stored
from sparring.train import sampling
from sparring.train.plan import Plan, Setup
from sparring.train.rollouts import Arena
from sparring.train.steps import Rewarder, Step, Tally, grpo_step, sft_step
from sparring.train.suites import Suite
from sparring.train.tasks import TRAINING_SEEDS
from sparring.train.workers import Workers

if TYPE_CHECKING:
    from sparring.models.learner import Learner

_PLAYS_A_SAVE = 128  # of an evaluation, for each worker


@dataclass(frozen=True)
class Bench:
    """What all the adapters of one command share. `tell` takes a line of progress."""

    setup: Setup
    workers: Workers
    sandbox: Sandbox
    tell: Callable[[str], None]

    @cached_property
    def learner(self) -> "Learner":
        """Loaded only if there is work for it."""
        return sampling.load(
            self.setup.spec, self.setup.base, self.setup.settings, self.setup.config.seed, self.workers
        )

    @cached_property
    def arena(self) -> Arena:
        sampler = sampling.sampler_for(self.learner, self.setup.spec, self.setup.settings, self.workers)
        return Arena(self.setup.spec, self.learner, sampler, self.sandbox, Prompts(self.setup.manifest.prompts))


class Scores(msgspec.Struct):
    """A suite's plays so far: 1, 0, or None for a crash."""

    passes: list[float | None] = []
    tally: Tally = msgspec.field(default_factory=Tally)

    @property
    def array(self) -> Floats:
        return np.array(self.passes, dtype=float)


@contextlib.asynccontextmanager
async def open_bench(setup: Setup, workers: Workers, tell: Callable[[str], None]) -> AsyncIterator[Bench]:
    """Check the untrusted code, and claim the folder."""
    async with contextlib.AsyncExitStack() as stack:
        sandbox = Sandbox(setup.config.sandbox)
        stack.callback(sandbox.close)
        for environment in [] if setup.stored else setup.environments:
            if error := (await replay(sandbox, environment, Script(TRAINING_SEEDS[0], []))).error:
                raise InputError(f"The environment '{environment.name}' cannot start: {error}. Try `sparring check`.")
        if setup.settings.check and not setup.stored:
            # A play ends at the turn limit whatever the environment says.
            await refuse_unsound(sandbox, setup.environments, ("truncation",), "train.check = false")
        await try_out(sandbox, setup.worlds)
        workers.wait()  # until all have read the folder as it was
        if workers.leads:
            stack.enter_context(stored.claimed(setup.folder, setup.manifest))
        try:
            yield Bench(setup, workers, sandbox, tell if workers.leads else lambda line: None)
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
                raise
            advice = "Lower the model's concurrency, and run the same command again to resume"
            raise Stopped(f"Out of memory. {advice}; or start anew with a lower max_tokens.") from None


class Trainer:
    """One adapter and its folder. Trainers share their bench's learner, so each must finish before the next starts."""

    def __init__(self, bench: Bench, folder: Path) -> None:
        self._bench, self._setup, self._workers, self._folder = bench, bench.setup, bench.workers, folder
        self.log: list[Step] = stored.saved_steps(folder)
        self._in_place = False

    def _take_learner(self) -> None:
        """Give the learner this adapter's weights, before the first work that needs them."""
        if self._in_place:
            return
        learner, self._in_place = self._bench.learner, True
        learner.forget()
        if self.log:
            saved = stored.checkpoint(self._folder, len(self.log))
            self._bench.tell(f"Resuming from {saved}.")
            try:
                learner.restore(saved)
            except Exception as error:  # torch and safetensors raise errors of many kinds for a damaged file
                cause = f"cannot be read ({type(error).__name__})"
                raise InputError(f"{saved}: {cause}. Delete it to resume from the checkpoint before.") from None

    async def score(self, suite: Suite, step: int) -> Scores:
        """The suite's plays after `step` steps. Every step samples from the same seeds, which tightens the pairing."""
        path = stored.evaluation(self._folder, step, suite.name)
        scores = stored.read_json(path, Scores) or Scores()
        self._workers.wait()
        while (done := len(scores.passes)) < len(suite.tasks):
            if step != len(self.log):
                raise InputError(f"{path}: missing or cut short, and training has moved on. Give another --out.")
            self._bench.tell(f"Evaluating at step {step}: {suite.name}, {done} of {len(suite.tasks)}.")
            tasks = self._workers.share(suite.tasks[done : done + _PLAYS_A_SAVE * self._workers.count])
            seed = derive_seed("evaluate", self._setup.config.seed, suite.name, done, self._workers.rank)
            self._take_learner()
            played = self._workers.gather([(r.passed, Tally.of(r)) for r in await self._bench.arena.play(tasks, seed)])
            scores.passes += [passed for passed, _ in played]
            scores.tally = Tally.total([scores.tally, *(tally for _, tally in played)])
            if self._workers.leads:
                stored.write_json(path, scores)
        return scores

    async def train(self, plan: Plan, rewarder: Rewarder) -> None:
        """Take the steps that are left, and write `adapter/`."""
        if len(self.log) > plan.steps:
            raise InputError(f"{self._folder} is at step {len(self.log)}, and the config asks for {plan.steps}.")
        self._workers.wait()
        self._write(stored.rewind, self.log)
        for number in range(len(self.log) + 1, plan.steps + 1):
            step = await self._step(plan, number, rewarder)
            self.log.append(step)
            if number % self._setup.settings.save_every == 0 or number == plan.steps:
                self._write(stored.save_checkpoint, self._bench.learner, self.log)
            self._write(stored.log_step, step)
            self._bench.tell(f"Step {number} of {plan.steps}: {_progress(step, self._setup.settings.method)}.")
            await asyncio.sleep(0)  # where Ctrl-C takes effect
        self._write(stored.publish_adapter, plan.steps)

    async def _step(self, plan: Plan, number: int, rewarder: Rewarder) -> Step:
        self._take_learner()
        bench, settings = self._bench, self._setup.settings
        batch = plan.material.batch(number, settings.batch)
        if settings.method == "sft":
            return sft_step(bench.learner, bench.workers, number, batch, settings.last_turn_only)
        return await grpo_step(
            bench.learner, bench.arena, bench.workers, number, batch, settings.group, plan.seed, rewarder
        )

    def _write(self, write: Callable[..., object], *arguments: object) -> None:
        try:
            if self._workers.leads:
                write(self._folder, *arguments)
        except Exception as error:  # on a full disk, torch and safetensors raise errors of their own
            raise Stopped(f"Cannot write to {self._folder}: {error}. Free some space, and run again.") from None


def _progress(step: Step, method: str) -> str:
    if method == "sft":
        return f"loss {step.loss:.3f}" if step.updated else "no turn fits the context"
    measures = [f"{name} {estimate.value:.2f}" for name, estimate in step.measures.items()]
    return ", ".join([*measures, f"{step.mixed} mixed groups"])
