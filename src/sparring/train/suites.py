"""The held-out tasks that a learner plays before and after training, and what the two plays say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from sparring.play.environment import Environment
from sparring.stats.intervals import Estimate, Floats, Share, paired_change, share
from sparring.train.material import pack_digest
from sparring.train.tasks import HELD_OUT_SEEDS, Instance, Task, nth_seed


@dataclass(frozen=True)
class Suite:
    """Tasks that are scored together. Each `per_unit` of them in a row make one sampling `unit`."""

    name: str
    tasks: Sequence[Task]
    digest: str
    unit: str = "task"
    per_unit: int = 1


class Change(msgspec.Struct):
    """Pass rates on the `scored` tasks: those of the `planned` ones that crashed neither time."""

    before: Estimate | None
    after: Estimate | None
    gain: Estimate | None
    unit: str
    scored: int
    planned: int


def instances(pack: Sequence[Environment], seeds: int, *salt: object, hinted: bool = False) -> list[Task]:
    """Each environment on seeds that no run trains on."""
    return [
        Instance(environment, nth_seed(HELD_OUT_SEEDS, index, environment.name, *salt), hinted)
        for environment in pack
        for index in range(seeds)
    ]


def new_seeds(pack: Sequence[Environment], count: int, seed: int) -> Suite:
    """The question is about these very environments, so only the seeds are a sample."""
    return Suite("seeds", instances(pack, math.ceil(count / len(pack)), "seeds", seed), pack_digest(pack))


def of_environments(name: str, pack: Sequence[Environment], seeds: int, salt: object, hinted: bool = False) -> Suite:
    """These stand for others like them, so the environment is the unit, unless there is only one."""
    unit = ("environment", seeds) if len(pack) > 1 else ("task", 1)
    return Suite(name, instances(pack, seeds, salt, hinted=hinted), pack_digest(pack, hinted), *unit)


def change(suite: Suite, before: Floats, after: Floats) -> Change:
    """Compare two scores for each task, in which NaN marks a crash."""
    paired = ~np.isnan(before + after)
    first, second = (np.where(paired, scores, np.nan).reshape(-1, suite.per_unit) for scores in (before, after))
    gain = paired_change(first, second)
    return Change(_rate(first), _rate(second), gain, suite.unit, int(paired.sum()), len(suite.tasks))


def _rate(scores: Floats) -> Estimate | None:
    plays = (~np.isnan(scores)).sum(axis=1)
    return share(Share.of_units(np.nansum(scores, axis=1) / np.where(plays, plays, np.nan), int(plays.sum())))
