"""Evaluates and trains the learner. Each piece of that work is a record, so a resumed run does only what is left."""

import itertools
import logging
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.models.tuning import OPTIMIZER_FILE
from sparring.results.metrics import Metric
from sparring.text import slug
from sparring.train import checkpoints
from sparring.train.replica import Blueprint, Replica
from sparring.train.settings import TrainConfig
from sparring.train.steps import STEPS, Plays, Rewarder, Step, Tally, grpo_step, sft_step
from sparring.train.suites import Suite
from sparring.train.tasks import Instance

_PLAYS_A_RECORD = 128  # of an evaluation, for each worker
_log = logging.getLogger("sparring.train")


class Trainer:
    """The learner of a run. Each method takes the scope of one adapter, which also names that adapter's folder."""

    def __init__(self, run: Run, config: TrainConfig) -> None:
        self._run, self._config, self._model = run, config, run.model_id(config.settings.learner(config))
        self._holds: tuple[Path, int] | None = None  # the adapter and the step whose weights the learner has

    @cached_property
    def _replica(self) -> Replica:
        config, context = self._config, self._run.context
        spec, templates = context.players[self._model].spec, context.prompts.templates
        own = Blueprint(spec, self.base, config.settings, config.seed, templates, config.sandbox)
        return Replica(own, self._run.sandbox)

    @property
    def base(self) -> Path:
        """Where the config's paths start. It is known only in a live run."""
        return self._run.context.players[self._model].model.run_info.base

    async def evaluate(self, run: Run, suite: Suite, step: int, metric: Metric, **tags: object) -> list[float | None]:
        """Score the suite's plays after `step` steps, and return each: 1, 0, or None for a crash."""
        scope, passes = run.scope(STEPS, step, slug(suite.name)), list[float | None]()
        while (done := len(passes)) < len(suite.tasks):
            plays = await scope.once(Plays, partial(self._play, run, suite, step, done), str(done), verify=False)
            run.scope(metric.name).note(plays.tally)
            passes += plays.passes
            for task, passed in zip(suite.tasks[done:], plays.passes, strict=False):
                item = unit = f"{task.name} ({suite.digest[:8]})"
                if isinstance(task, Instance) and suite.unit == "environment":
                    unit = task.environment.name
                await scope.score(
                    metric.name, passed, model=self._model, item=item, unit=unit, tags={"suite": suite.name, **tags}
                )
        return passes

    async def train(self, run: Run, items: Iterator[Any], seed: int, rewarder: Rewarder) -> None:
        """Take the steps that are left on a stream of tasks or conversations, and write `adapter/`."""
        steps, settings = self._config.sources.steps, self._config.settings
        if not run.live:
            for number in range(1, steps + 1):
                await self._recorded_step(run, number, [], seed, rewarder)
            return
        folder = self._folder(run)
        if (saved := checkpoints.last_saved(folder)) > steps:
            raise InputError(f"{folder} is at step {saved}, and the config asks for {steps}.")
        checkpoints.write_log(folder, b"", "wb")
        await run.advance("steps", total=steps)
        for number in range(1, steps + 1):
            step = await self._recorded_step(run, number, list(itertools.islice(items, settings.batch)), seed, rewarder)
            if number > saved and (number % settings.save_every == 0 or number == steps):
                checkpoints.save_checkpoint(folder, self._replica.learner, number)
            checkpoints.write_log(folder, msgspec.json.encode(step) + b"\n", "ab")
            await run.advance("steps", done=1)
        checkpoints.publish_adapter(folder, steps)

    def finish(self) -> None:
        """Let the other processes go. After a failure they may be in mid-step, and the launcher ends them."""
        if self._run.live:
            self._replica.workers.broadcast(None)

    async def _play(self, run: Run, suite: Suite, step: int, done: int) -> Plays:
        """Every step samples from the same seeds, which tightens the pairing."""
        await self._take_weights(run, step)
        _log.info(f"Evaluating at step {step}: {suite.name}, {done} of {len(suite.tasks)}.")
        tasks = suite.tasks[done : done + _PLAYS_A_RECORD * self._replica.workers.count]
        salt = "evaluate", self._config.seed, suite.name, done
        rollouts = await self._replica.everywhere(Replica.play, tasks, 1, *salt)
        return Plays([rollout.passed for rollout in rollouts], Tally.of(rollouts))

    async def _recorded_step(self, run: Run, number: int, batch: list[Any], seed: int, rewarder: Rewarder) -> Step:
        take = partial(self._step, run, number, batch, seed, rewarder)
        return await run.scope(STEPS, number).once(Step, take, verify=False)

    async def _step(self, run: Run, number: int, batch: list[Any], seed: int, rewarder: Rewarder) -> Step:
        await self._take_weights(run, number - 1)
        if self._config.settings.method == "sft":
            step = await sft_step(self._replica, number, batch)
            progress = [f"loss {step.loss:.3f}" if step.updated else "no turn fits the context"]
        else:
            step = await grpo_step(self._replica, number, batch, seed, rewarder)
            progress = [*(f"{name} {e.value:.2f}" for name, e in step.measures.items()), f"{step.mixed} mixed groups"]
            progress += [] if step.kl is None else [f"KL {step.kl:.4f}"]
        self._holds = self._folder(run), number
        _log.info(f"Step {number} of {self._config.sources.steps}: {', '.join(progress)}.")
        return step

    async def _take_weights(self, run: Run, step: int) -> None:
        if self._holds == (wanted := (self._folder(run), step)):
            return
        if saved := checkpoints.checkpoint(*wanted) if step else None:
            if not (saved / OPTIMIZER_FILE).exists():
                raise InputError(f"{saved}: only a run's last two checkpoints can be resumed. Give another --out.")
            _log.info(f"Resuming from {saved}.")
        await self._replica.everywhere(Replica.restore, saved)
        self._holds = wanted

    def _folder(self, run: Run) -> Path:
        return run.context.players[self._model].model.run_info.run.joinpath(*run.place.scope)
