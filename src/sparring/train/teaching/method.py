"""The method: measure the learner's lift, make the sets, train a copy on each, and measure what it gained."""

import logging
import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from sparring.engine.journal import Scope
from sparring.engine.run import Run
from sparring.play.environment import Environment
from sparring.results.metrics import Rate
from sparring.text import derive_seed, slug
from sparring.train.material import from_pack
from sparring.train.steps import reward_passes
from sparring.train.suites import AFTER, BEFORE, held_out_suites, of_environments
from sparring.train.teaching.inputs import StudyConfig, training
from sparring.train.trainer import Trainer

PLAIN, HINTED = Rate("plain", unit="environment"), Rate("hinted", unit="environment")
Sets = dict[str, list[Environment]]
Lifts = Mapping[str, float | None]  # by environment; None where every pair of plays had a crash


class Lifted(NamedTuple):
    """A set whose lift has been measured."""

    name: str
    lifts: Lifts


class Copy(NamedTuple):
    """A copy that has been trained on a set, and evaluated."""

    set: str
    number: int
    scope: Scope


async def teach(run: Run, config: StudyConfig) -> None:
    pack, seed, steps = config.sources.pack, config.seed, config.sources.steps
    trainer, suites = Trainer(run, training(config)), list(held_out_suites(training(config)))

    async def measure_lift(name: str, environments: Sequence[Environment], **tags: object) -> Lifts:
        """The same instances without and with the hint. Each `name` has seeds of its own."""
        seeds, sides, gaps = config.settings.seeds, [], dict[str, list[float]]()
        for metric in (PLAIN, HINTED):
            suite = of_environments(f"{name}/{metric.name}", environments, seeds, (name, seed), hinted=metric is HINTED)
            sides.append(await trainer.evaluate(run, suite, 0, metric, **tags))
        for at, (plain, hinted) in enumerate(zip(*sides, strict=True)):
            if plain is not None and hinted is not None:
                gaps.setdefault(environments[at // seeds].name, []).append(hinted - plain)
        return {each.name: fmean(gaps[each.name]) if each.name in gaps else None for each in environments}

    async def train_copy(name: str, number: int) -> None:
        own, own_seed = run.scope("sets", slug(name), f"copy-{number}"), derive_seed("copy", seed, name, number)
        if run.live:
            logging.getLogger("sparring.train").info(f"Copy {number} on {name}.")
        await trainer.train(own, from_pack(sets[name], own_seed), own_seed, reward_passes)
        for suite in suites:
            await trainer.evaluate(own, suite, steps, AFTER, set=name, copy=number)
        run.note(Copy(name, number, own.place.scope))

    sets = by_author(pack)
    if config.settings.by == "environment":
        # The top set is partly the luckiest, so each set's lift is then measured again, on other seeds.
        sets = by_lift(pack, await measure_lift("ranking", pack), config.settings.sets, seed)
    for name, members in sets.items():
        run.note(Lifted(name, await measure_lift(f"lift/{name}", members, set=name)))
    for suite in suites:
        await trainer.evaluate(run, suite, 0, BEFORE)
    for name in sets:
        for number in range(1, config.settings.repeats + 1):
            await run.unless_missing(train_copy(name, number))
    trainer.finish()


def by_author(pack: Sequence[Environment]) -> Sets:
    return {author: [each for each in pack if each.author == author] for author in sorted({e.author for e in pack})}


def by_lift(pack: Sequence[Environment], lifts: Lifts, count: int, seed: int) -> Sets:
    """Sets of equal size, give or take one, from the highest lifts down. Lots break ties, and no lift goes last."""

    def place(environment: Environment) -> tuple[float, int]:
        lift = lifts[environment.name]
        return math.inf if lift is None else -lift, derive_seed(seed, environment.name)

    ranked, edges = sorted(pack, key=place), [len(pack) * index // count for index in range(count + 1)]
    return {f"set_{index + 1}": ranked[edges[index] : edges[index + 1]] for index in range(count)}


def work(config: StudyConfig) -> dict[str, int]:
    """What the whole study takes."""
    settings, pack = config.settings, config.sources.pack
    tasks = sum(len(suite.tasks) for suite in held_out_suites(training(config)))
    sets, rounds = (len(by_author(pack)), 1) if settings.by == "author" else (settings.sets, 2)
    steps = sets * settings.repeats * config.sources.steps
    return {
        "sets": sets,
        "lift_plays": 2 * rounds * len(pack) * settings.seeds,
        "steps": steps,
        "training_plays": steps * settings.train.batch * settings.train.group,
        "evaluation_plays": (1 + sets * settings.repeats) * tasks,
    }
