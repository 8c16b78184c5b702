"""The method of `sparring train`: evaluate the learner, train it, and evaluate it again."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sparring.engine.run import Run
from sparring.train import material
from sparring.train.hacking import biased_rewards
from sparring.train.settings import TrainConfig
from sparring.train.steps import Rewarder, reward_passes
from sparring.train.suites import AFTER, BEFORE, held_out_suites
from sparring.train.trainer import Trainer


async def train(run: Run, config: TrainConfig, rewarder: Rewarder = reward_passes) -> None:
    """Whatever the reward is, programs decide the evaluations and the `pass` curve."""
    if config.settings.hacking:
        rewarder = partial(biased_rewards, run, config, config.settings.hacking)
    trainer, suites = Trainer(run, config), list(held_out_suites(config))
    for suite in suites:
        await trainer.evaluate(run, suite, 0, BEFORE)
    await trainer.train(run, _training_items(config, trainer), config.seed, rewarder)
    for suite in suites:
        await trainer.evaluate(run, suite, config.sources.steps, AFTER)
    trainer.finish()


def _training_items(config: TrainConfig, trainer: Trainer) -> Iterator[object]:
    settings, seed = config.settings, config.seed
    if settings.conversations:
        rows = material.read_conversations(trainer.base / Path(settings.conversations).expanduser())
        yield from material.in_rounds(rows.conversations, seed)
    elif settings.tiers:
        yield from itertools.cycle(
            material.histories(config.sources.worlds, settings.tiers, settings.count, "train", seed)
        )
    else:
        yield from material.from_pack(config.sources.pack, seed)


def work(config: TrainConfig) -> dict[str, int]:
    """What the whole run takes."""
    settings, steps = config.settings, config.sources.steps
    items, tasks = steps * settings.batch, sum(len(suite.tasks) for suite in held_out_suites(config))
    trained = {"conversations": items} if settings.method == "sft" else {"training_plays": items * settings.group}
    trained |= {"judge_calls": items * settings.group} if settings.hacking else {}
    return {"steps": steps, **trained, "evaluation_plays": 2 * tasks}
