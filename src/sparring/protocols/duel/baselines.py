"""Programs that play a duel: the reference policy, blind play, and simulated players between the two."""

import itertools
import random
import re
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.grading.extract import box
from sparring.play.checks import play_policy
from sparring.play.environment import Environment
from sparring.protocols.duel.layout import home
from sparring.protocols.duel.records import Condition, PolicyCommands
from sparring.steps.episode import Program
from sparring.text import derive_seed, fingerprint

_DONOR_SEEDS = 4


class Slips(NamedTuple):
    """The chance on each turn of leaving the policy for blind play, for the rest of the episode."""

    plain: float
    hinted: float


def slips(name: str) -> Slips:
    """`policy`, `blind`, `slip-RATE` (a third of that when hinted) or `slip-RATE-HINTED_RATE`."""
    if name in ("policy", "blind"):
        return Slips(float(name == "blind"), float(name == "blind"))
    found = re.fullmatch(r"slip-(0(?:\.\d+)?|1(?:\.0+)?)(?:-(0(?:\.\d+)?|1(?:\.0+)?))?", name)
    if not found:
        raise InputError(f"A duel has no baseline '{name}'. It has policy, blind, and slip-RATE, such as slip-0.05.")
    return Slips(float(found[1]), float(found[2] or float(found[1]) / 3))


async def program(run: Run, name: str, salt: str, environment: Environment, seed: int, condition: Condition) -> Program:
    """A player for one episode. An instance is deterministic, so the policy's commands are known ahead."""
    rng = random.Random(derive_seed("baseline", salt, environment.name, seed, condition))
    rate = slips(name).hinted if condition == "hinted" else slips(name).plain
    script = list(itertools.takewhile(lambda _: rng.random() >= rate, await _commands(run, environment, seed)))
    donors = [donor for donor in range(_DONOR_SEEDS + 1) if donor != seed][:_DONOR_SEEDS]
    pool = [command for donor in donors for command in await _commands(run, environment, donor)]
    script += rng.choices(pool or ["wait"], k=environment.max_turns)
    return lambda turn: box(script[turn])


def policy_key(environment: Environment, seed: int) -> str:
    """Names one play of an environment's policy."""
    return fingerprint(environment.version(False), environment.policy, seed)


async def _commands(run: Run, environment: Environment, seed: int) -> list[str]:
    async def play() -> PolicyCommands:
        return PolicyCommands((await play_policy(run.sandbox, environment, seed)).trace.commands)

    shared = run.root().scope(*home(environment.name), "policy")
    return (await shared.once(PolicyCommands, play, policy_key(environment, seed))).commands
