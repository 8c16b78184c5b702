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
from sparring.protocols.history.checks import try_out
from sparring.sandbox import Sandbox
from sparring.stats.intervals import Floats
from sparring.text import derive_seed, slug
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


class Scores(msgspec.Struct):
    """A suite's plays so far: 1, 0, or None for a crash."""

    passes: list[float | None] = []
    tally: Tally = msgspec.field(default_factory=Tally)

    @property
    def array(self) -> Floats:
        return np.array(self.passes, dtype=float)


@contextlib.asynccontextmanager
async def open_bench(setup: Setup, workers: Workers, tell: Callable[[str], None]) -> AsyncIterator[Bench]:
    """Try the untrusted code, and claim the folder."""
    async with contextlib.AsyncExitStack() as stack:
        sandbox = Sandbox(setup.config.sandbox)
        stack.callback(sandbox.close)
        for environment in [] if setup.stored else setup.environments:
            if error := (await replay(sandbox, environment, Script(TRAINING_SEEDS[0], []))).error:
                raise InputError(f"The environment '{environment.name}' cannot start: {error}. Try `sparring check`.")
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
    """One copy of the learner, which is loaded only if there is work for it."""

    def __init__(self, bench: Bench, folder: Path, seed: int) -> None:
        self._bench, self._setup, self._workers = bench, bench.setup, bench.workers
        self._folder, self._seed = folder, seed
        self.log: list[Step] = stored.saved_steps(folder)

    @cached_property
    def _learner(self) -> "Learner":
        setup = self._setup
        learner = sampling.load(setup.spec, setup.base, setup.settings, self._seed, self._workers)
        if self.log:
            saved = stored.checkpoint(self._folder, len(self.log))
            self._bench.tell(f"Resuming from {saved}.")
            try:
                learner.restore(saved)
            except Exception as error:  # torch and safetensors raise errors of many kinds for a damaged file
                raise InputError(f"{saved}: damaged: {' '.join(str(error).split())}") from None
        return learner

    @cached_property
    def _arena(self) -> Arena:
        setup = self._setup
        sampler = sampling.sampler_for(self._learner, setup.spec, setup.settings, self._workers)
        return Arena(setup.spec, self._learner, sampler, self._bench.sandbox, Prompts(setup.manifest.prompts))

    async def score(self, suite: Suite, step: int) -> Scores:
        """The suite's plays after `step` steps. Every step samples from the same seeds, which tightens the pairing."""
        path = self._folder / stored.EVALUATIONS / f"step-{step}-{slug(suite.name)}.json"
        scores = stored.read_json(path, Scores) or Scores()
        self._workers.wait()
        while (done := len(scores.passes)) < len(suite.tasks):
            if step != len(self.log):
                raise InputError(f"{path}: missing or cut short, and training has moved on. Give another --out.")
            self._bench.tell(f"Evaluating at step {step}: {suite.name}, {done} of {len(suite.tasks)}.")
            tasks = self._workers.share(suite.tasks[done : done + _PLAYS_A_SAVE * self._workers.count])
            seed = derive_seed("evaluate", self._setup.config.seed, suite.name, done, self._workers.rank)
            played = self._workers.gather([(r.passed, Tally.of(r)) for r in await self._arena.play(tasks, seed)])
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
        self._write(self._folder.mkdir, parents=True, exist_ok=True)
        self._write(stored.log_steps, self._folder, self.log, afresh=True)
        for number in range(len(self.log) + 1, plan.steps + 1):
            step = await self._step(plan, number, rewarder)
            self.log.append(step)
            if number % self._setup.settings.save_every == 0 or number == plan.steps:
                self._write(stored.save_checkpoint, self._folder, self._learner, self.log)
            self._write(stored.log_steps, self._folder, [step])
            self._bench.tell(f"Step {number} of {plan.steps}: {_progress(step, self._setup.settings.method)}.")
            await asyncio.sleep(0)  # where Ctrl-C takes effect
        self._write(stored.publish_adapter, self._folder, plan.steps)

    async def _step(self, plan: Plan, number: int, rewarder: Rewarder) -> Step:
        settings, workers = self._setup.settings, self._workers
        batch = plan.material.batch(number, settings.batch)
        if settings.method == "sft":
            return sft_step(self._learner, workers, number, batch)
        return await grpo_step(
            self._learner, self._arena, workers, number, batch, group=settings.group, seed=plan.seed, rewarder=rewarder
        )

    def _write(self, write: Callable[..., object], /, *arguments: object, **options: object) -> None:
        try:
            if self._workers.leads:
                write(*arguments, **options)
        except Exception as error:  # on a full disk, torch and safetensors raise errors of their own
            raise Stopped(f"Cannot write to {self._folder}: {error}. Free some space, and run again.") from None


def _progress(step: Step, method: str) -> str:
    if method == "sft":
        return f"loss {step.loss:.3f}" if step.updated else "no turn fits the context"
    measures = [f"{name} {estimate.value:.2f}" for name, estimate in step.measures.items()]
    return ", ".join([*measures, f"{step.mixed} mixed groups"])
