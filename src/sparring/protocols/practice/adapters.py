"""The `training` pathway: what an agent learns from, the adapters that come of it, and playing with one."""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from sparring.engine.config import Config
from sparring.engine.players import Player
from sparring.engine.run import Run
from sparring.errors import InputError, Stopped
from sparring.files import sha256
from sparring.models.local import Local
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.tuning import fit_adapter, require_training
from sparring.models.types import Message, Reply, Request
from sparring.protocols.practice.layout import Course
from sparring.protocols.practice.records import Adapter, Play
from sparring.protocols.practice.replies import END
from sparring.text import derive_seed, shorten


def check_trainable(config: Config) -> None:
    for name, spec in config.models.items():
        if spec.provider != "local":
            cause = f"'training' changes a model's weights, so it needs a local/ model, and '{name}' is {spec.model}"
            raise InputError(f"practice.pathways: {cause}. Give the other models a run of their own.")
    require_training()


def chosen_turns(play: Play, threshold: float) -> list[int]:
    """The steps that the agent itself scored above the threshold. No true reward is read."""
    return [
        index
        for index, turn in enumerate(play.turns)
        if turn.action != END and turn.self_score is not None and turn.self_score > threshold
    ]


async def train(run: Run, course: Course, after: int, block: Sequence[Play], adapter: Adapter) -> Adapter:
    """Go on from `adapter`, on a block of exploration. With nothing to learn from, it stays."""
    settings, player = course.arena.settings.training, run.context.players[course.model]
    conversations = [each for play in block for each in await _conversations(run, play, settings.threshold)]
    if not conversations:
        return Adapter(adapter.path, adapter.digest)
    path = course.adapter_path(after)
    folder = player.model.site.run / path
    try:
        losses = await asyncio.to_thread(
            fit_adapter,
            _with_adapter(player, adapter),
            conversations,
            folder,
            base=player.model.site.base,
            lora=settings.lora,
            epochs=settings.epochs,
            batch=settings.batch,
            seed=derive_seed("practice", course.arena.seed, course.key, after),
            last_turn_only=True,
        )
    except (MemoryError, OSError, RuntimeError) as error:  # torch's, for want of memory or of disk
        raise Stopped(f"Training {folder} failed: {shorten(str(error) or 'out of memory', 300)}.") from None
    return Adapter(path, weights_digest(folder), len(conversations), losses)


async def _conversations(run: Run, play: Play, threshold: float) -> list[list[Message]]:
    """Each chosen reply, after all that it followed."""
    if play.call is None:
        return []
    messages = await run.ledger.transcript(play.call)
    replies = [at for at, message in enumerate(messages) if message.role == "assistant"]
    return [messages[: replies[turn] + 1] for turn in chosen_turns(play, threshold)]


@contextlib.asynccontextmanager
async def wearing(run: Run, model: str, adapter: Adapter) -> AsyncIterator[Run]:
    """A run in which the model plays with this adapter, under its own name, seats and accounts."""
    if not adapter.path:
        yield run
        return
    plain = run.context.players[model]
    if not is_intact(plain.model.site.run, adapter):
        folder = plain.model.site.run / adapter.path
        raise InputError(f"{folder}: this adapter is missing or has changed. Restore it, or use another --out.")
    tuned = _Tuned(_with_adapter(plain, adapter), plain)
    # Requests are named by the adapter's content, and not by its place, so a run folder may be moved.
    player = Player(replace(plain.spec, adapter=adapter.digest), tuned, plain.rates is not None, Secrets([]))
    player.cap = plain.cap
    try:
        yield Run(
            run.ledger, dataclasses.replace(run.context, players={**run.context.players, model: player}), run.place
        )
    finally:
        await tuned.close()


class _Tuned(Local):
    """Answers under the plain model's name, since a change of name would be reported as a swapped model."""

    def __init__(self, spec: ModelSpec, plain: Player) -> None:
        super().__init__(spec, plain.model.site)
        self._served = " + ".join(filter(None, (plain.spec.remote_name, plain.spec.adapter)))

    async def complete(self, request: Request) -> Reply:
        return replace(await super().complete(request), served=self._served)


def weights_digest(folder: Path) -> str:
    return sha256(folder / "adapter_model.safetensors")


def is_intact(run_folder: Path, adapter: Adapter) -> bool:
    try:
        return weights_digest(run_folder / adapter.path) == adapter.digest
    except OSError:
        return False


def _with_adapter(player: Player, adapter: Adapter) -> ModelSpec:
    return replace(player.spec, adapter=str(player.model.site.run / adapter.path)) if adapter.path else player.spec
