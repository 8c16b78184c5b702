"""Programs that practise: the reference players, which never learn, and a learner with its forgetful twin."""

import contextlib
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from sparring.content.games import snake_learner
from sparring.engine.run import Run
from sparring.errors import InputError, suggestion
from sparring.models.types import Message
from sparring.play.instance import Policy
from sparring.protocols.practice.layout import GameSetup
from sparring.protocols.practice.records import Game
from sparring.protocols.practice.replies import END, write_move
from sparring.sandbox import SandboxError
from sparring.text import derive_seed

# A baseline's reply to the conversation so far.
Program = Callable[[Sequence[Message]], Awaitable[str]]
LEARNERS, _REFERENCES = ("learner", "forgetful"), ("random", "reference")


def check_name(kind: str) -> None:
    if kind not in LEARNERS + _REFERENCES:
        raise InputError(f"practice has no baseline '{kind}'. {suggestion(kind, LEARNERS + _REFERENCES)}")


def check_game(name: str, kind: str, game: Game) -> None:
    """Refuse a baseline that cannot play a game."""
    if kind in LEARNERS and game.entry != "snake":
        raise InputError(
            f"models.{name}: baseline/{kind} plays only the built-in snake, not '{game.entry}'. "
            'Set practice.games = ["snake"], or use baseline/random or baseline/reference.'
        )
    if kind in _REFERENCES and kind not in game.reference_players:
        cause = "only the built-in games have a random player" if kind == "random" else "it has no policy.py"
        raise InputError(f"models.{name}: baseline/{kind} cannot play {game.name}, since {cause}.")


@contextlib.contextmanager
def program(run: Run, model: str, setup: GameSetup) -> Iterator[Program | None]:
    """The player of one episode. None for a language model, and where the replies are already stored."""
    kind = run.baseline(model)
    if not kind or not run.live:
        yield None
    elif kind in LEARNERS:
        # The scope is cut after the pathway's name: all get the same luck, so only their memories set them apart.
        luck = random.Random(derive_seed(setup.run_seed, model, run.place.scope[5:]))
        yield partial(_learn, luck, kind == "learner")
    else:
        with Policy(run.sandbox, setup.game.reference_players[kind]) as policy:
            yield partial(_follow, policy)


def notes(kind: str | None, prompt: str) -> str | None:
    """A baseline's reply to what a memory asks, or None for a language model."""
    return kind and (snake_learner.notes(prompt) if kind in LEARNERS else "This program takes no notes.")


async def _learn(luck: random.Random, remembers: bool, messages: Sequence[Message]) -> str:
    return snake_learner.move(messages, luck, remembers)


async def _follow(policy: Policy, messages: Sequence[Message]) -> str:
    """A policy gives no self-scores, and ends the episode where it gives up."""
    try:
        return write_move(await policy.act(messages[-1].content), None)
    except SandboxError:
        return write_move(END, None)
