"""Programs that practise: the reference players, which never learn, and a learner with its forgetful twin."""

import contextlib
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence

from sparring.engine.run import Run
from sparring.errors import InputError, suggestion
from sparring.models.spec import ModelSpec
from sparring.models.types import Message
from sparring.play.instance import Policy
from sparring.protocols.practice import snake_learner
from sparring.protocols.practice.layout import Arena, within_course
from sparring.protocols.practice.replies import END, write_move
from sparring.sandbox import SandboxError
from sparring.text import derive_seed

# A baseline's reply to the conversation so far.
Program = Callable[[Sequence[Message]], Awaitable[str]]
_LEARNERS, _REFERENCES = ("learner", "forgetful"), ("random", "reference")


def check(name: str, spec: ModelSpec, arena: Arena) -> None:
    """Refuse a baseline that cannot play a game."""
    kind, game = spec.remote_name, arena.game
    if kind not in _LEARNERS + _REFERENCES:
        raise InputError(
            f"models.{name}: practice has no baseline '{kind}'. {suggestion(kind, _LEARNERS + _REFERENCES)}"
        )
    if kind in _LEARNERS and game.entry != "snake":
        raise InputError(
            f"models.{name}: baseline/{kind} plays only the built-in snake, not '{game.entry}'. "
            'Set practice.games = ["snake"], or use baseline/random or baseline/reference.'
        )
    if kind in _REFERENCES and kind not in arena.references:
        cause = "only the built-in games have a random player" if kind == "random" else "it has no policy.py"
        raise InputError(f"models.{name}: baseline/{kind} cannot play {game.name}, since {cause}.")


@contextlib.contextmanager
def program(run: Run, model: str, arena: Arena) -> Iterator[Program | None]:
    """The player of one episode, or None for a language model."""
    spec = run.context.players[model].spec
    if spec.provider != "baseline":
        yield None
    elif spec.remote_name in _LEARNERS:
        # Every pathway gets the same luck, so that only their memories set them apart.
        luck = random.Random(derive_seed(arena.seed, model, within_course(run.place.scope)))
        yield _learner(luck, spec.remote_name == "learner")
    else:
        with Policy(run.sandbox, arena.references[spec.remote_name]) as policy:
            yield _follower(policy)


def notes(spec: ModelSpec, prompt: str) -> str | None:
    """A baseline's reply to what a memory asks, or None for a language model."""
    if spec.provider != "baseline":
        return None
    return snake_learner.notes(prompt) if spec.remote_name in _LEARNERS else "This program takes no notes."


def _learner(rng: random.Random, remembers: bool) -> Program:
    async def reply(messages: Sequence[Message]) -> str:
        return snake_learner.move(messages, rng, remembers)

    return reply


def _follower(policy: Policy) -> Program:
    """A policy gives no self-scores, and ends the episode where it gives up."""

    async def reply(messages: Sequence[Message]) -> str:
        try:
            return write_move(await policy.act(messages[-1].content), None)
        except SandboxError:
            return write_move(END, None)

    return reply
