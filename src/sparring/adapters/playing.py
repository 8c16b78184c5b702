"""A duel's rules for one episode, for harnesses that make the model calls themselves."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sparring.content.packs import read_pack
from sparring.engine.prompts import Prompts
from sparring.errors import InputError
from sparring.grading import extract
from sparring.loops import run_to_end
from sparring.models.reading import outside_reasoning
from sparring.models.types import Outcome
from sparring.play.environment import Environment
from sparring.protocols import duel
from sparring.protocols.duel.layout import played_seeds
from sparring.protocols.duel.screening import HARMLESS_CHECKS, refuse_unsound
from sparring.sandbox import Sandbox
from sparring.steps.episode import Episode

_REASONING_TAGS = ("<think>", "</think>")


class Reply(NamedTuple):
    """What a model said, and how its call ended."""

    text: str
    outcome: Outcome = Outcome.ANSWERED

    @property
    def answer(self) -> str | None:
        """The last box outside the reasoning. A reply that was cut off or refused is never searched for one."""
        return (
            extract.boxed(outside_reasoning(self.text, _REASONING_TAGS)) if self.outcome == Outcome.ANSWERED else None
        )


class SharedSandbox:
    """One sandbox for all the episodes under way. It closes with the last, so a harness needs no hook for that."""

    _box: Sandbox

    def __init__(self) -> None:
        self._users = 0

    @contextlib.contextmanager
    def episode(self, environment: Environment) -> Iterator[Episode]:
        if not self._users:
            self._box = Sandbox()
        self._users += 1
        try:
            with new_episode(self._box, environment) as episode:
                yield episode
        finally:
            self._users -= 1
            if not self._users:
                self._box.close()


def new_episode(box: Sandbox, environment: Environment) -> Episode:
    """An episode under a duel's prompts."""
    return Episode(box, environment, _prompts().render)


def system_prompt(environment: Environment, hinted: bool) -> str:
    return _prompts().render("play", max_turns=environment.max_turns, hint=environment.hint if hinted else None)


@functools.cache
def check_pack(*environments: Environment) -> None:
    """Raise InputError if one of them would give scores that mislead. A process checks a pack only once."""

    async def check() -> None:
        async with Sandbox() as box:
            await refuse_unsound(box, environments, HARMLESS_CHECKS, "`check` set to false")

    run_to_end(check())  # harnesses load their tasks inside a loop


def pack_instances(pack: str, seeds: int, seed: int, check: bool = True) -> list[tuple[Environment, int]]:
    """Each environment with each seed that a duel of this `seed` would play."""
    if seeds < 1:
        raise InputError(f"seeds must be a positive whole number, not {seeds}.")
    environments = read_pack(pack, Path())
    if check:
        check_pack(*environments)
    return [(environment, played) for played in played_seeds(seed, seeds) for environment in environments]


@functools.cache
def _prompts() -> Prompts:
    return Prompts(duel.PROTOCOL.templates())
