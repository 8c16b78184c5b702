"""The held-out tasks that a learner plays before and after training, and what the two plays say."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from sparring.engine.scores import Score
from sparring.play.environment import Environment
from sparring.protocols.history.sources import WorldSource
from sparring.results.metrics import Rate, Units
from sparring.stats.intervals import Estimate
from sparring.text import fingerprint
from sparring.train.material import histories
from sparring.train.settings import TrainConfig
from sparring.train.tasks import HELD_OUT_SEEDS, Instance, Question, Task, nth_seed

BEFORE = Rate("before", title="Pass rate before training", unit="task")
AFTER = Rate("after", title="Pass rate after training", unit="task")


class Suite(NamedTuple):
    """Tasks that are scored together. `digest` changes with what they are made from, and `unit` is what is sampled."""

    name: str
    tasks: Sequence[Task]
    digest: str
    unit: str = "task"


class Change(NamedTuple):
    """Two pass rates and their paired difference, on the `scored` tasks: those that crashed neither time."""

    before: Estimate | None
    after: Estimate | None
    gain: Estimate | None
    scored: int


def held_out_suites(config: TrainConfig) -> Iterator[Suite]:
    """New seeds of the pack that is trained on, and then what [train.evaluate] names."""
    wanted, sources, seed = config.settings.evaluate, config.sources, config.seed
    if pack := sources.known_pack:  # the question is about these very environments, so only the seeds are a sample
        yield of_environments("seeds", pack, math.ceil(wanted.count / len(pack)), "seeds", seed)._replace(unit="task")
    if pack := sources.held_out_pack:
        yield of_environments("environments", pack, math.ceil(wanted.count / len(pack)), seed)
    if worlds := sources.held_out_worlds:
        for tier in sorted(set(wanted.tiers or config.settings.tiers or ())):
            samples = list(histories(worlds, [tier], wanted.count, "test", seed))
            yield Suite(f"history/{tier}", samples, worlds_digest(worlds))
    for name, pairs in sources.questions.items():
        questions = [Question(f"{name}, question {number}", *pair) for number, pair in enumerate(pairs, 1)]
        yield Suite(f"reasoning_gym/{name}", questions, fingerprint(pairs))


def of_environments(name: str, pack: Sequence[Environment], seeds: int, *salt: object, hinted: bool = False) -> Suite:
    """Each environment on seeds that no run trains on. They stand for others like them, unless there is only one."""
    tasks = [
        Instance(environment, nth_seed(HELD_OUT_SEEDS, index, environment.name, *salt), hinted)
        for environment in pack
        for index in range(seeds)
    ]
    return Suite(name, tasks, pack_digest(pack), "environment" if len(pack) > 1 else "task")


def change(first: Iterable[Score], second: Iterable[Score]) -> Change:
    """From the first scores to the second, on the same tasks. Where several copies played a task, their mean counts."""
    crashed = {score.item for score in (*first, *second) if score.value is None}
    paired = ({score.item for score in first} & {score.item for score in second}) - crashed
    before, after = _units(first, paired), _units(second, paired)
    return Change(BEFORE.estimate(before), AFTER.estimate(after), AFTER.difference(after, before), len(paired))


def _units(scores: Iterable[Score], items: Container[str]) -> Units:
    values = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))
    for score in scores:
        if score.item in items and score.value is not None:
            values[score.unit][score.item].append(score.value)
    return {unit: [fmean(plays) for plays in each.values()] for unit, each in values.items()}


def pack_digest(pack: Sequence[Environment], hinted: bool = False) -> str:
    return fingerprint([(environment.name, environment.version(hinted)) for environment in pack])


def worlds_digest(worlds: Sequence[WorldSource]) -> str:
    return fingerprint([(world.name, world.text) for world in worlds])
