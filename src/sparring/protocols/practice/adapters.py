"""The `training` pathway: what an agent learns from, the adapters that come of it, and playing with one."""

import asyncio
import contextlib
import copy
import dataclasses
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sparring.engine.players import Player, spec_digest
from sparring.engine.run import Run
from sparring.errors import InputError, Stopped
from sparring.files import sha256
from sparring.models.local import Local
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.tuning import fit_adapter
from sparring.models.types import Message, Reply, Request
from sparring.protocols.practice.layout import ADAPTERS, Course
from sparring.protocols.practice.records import Adapter, Play
from sparring.protocols.practice.replies import END
from sparring.text import derive_seed, shorten, slug

_WEIGHTS = "adapter_model.safetensors"


def chosen_turns(play: Play, threshold: float) -> list[int]:
    """The steps that the agent itself scored above the threshold. No true reward is read."""
    return [
        index
        for index, turn in enumerate(play.turns)
        if turn.action != END and turn.self_score is not None and turn.self_score > threshold
    ]


async def trained_once(run: Run, course: Course, after: int, block: Sequence[Play], earlier: Adapter) -> Adapter:
    """Verifying trains nothing again, since the weights need not come out the same on another machine."""
    adapter = await run.once(Adapter, partial(train, run, course, after, block, earlier), verify=False)

    async def check() -> str | None:
        place, threshold = " / ".join(run.place.scope), course.setup.settings.training.threshold
        if adapter.steps != sum(len(chosen_turns(play, threshold)) for play in block):
            return f"{place}: it was not trained on the steps that its block scored highly."
        if adapter.steps and run.context.reader and not _is_intact(run.context.reader.folder, adapter):
            return f"{place}: {adapter.path} is missing or has changed."
        return None

    await run.verify(check)
    return adapter


async def train(run: Run, course: Course, after: int, block: Sequence[Play], adapter: Adapter) -> Adapter:
    """Go on from `adapter`, on a block of exploration. With nothing to learn from, it stays."""
    settings, player = course.setup.settings.training, run.context.players[course.model]
    conversations = [each for play in block for each in await _conversations(run, play, settings.threshold)]
    if not conversations:
        return Adapter(adapter.path, adapter.digest)
    path = f"{ADAPTERS}/{slug(course.model)}/{slug(course.setup.key)}/after-{after}"
    folder = player.model.run_info.run / path
    try:
        losses = await asyncio.to_thread(
            fit_adapter,
            _with_adapter(player, adapter),
            conversations,
            folder,
            base=player.model.run_info.base,
            lora=settings.lora,
            epochs=settings.epochs,
            batch=settings.batch,
            seed=derive_seed("practice", course.setup.run_seed, course.key, after),
            last_turn_only=True,
        )
    except (MemoryError, OSError, RuntimeError) as error:  # torch's, for want of memory or of disk
        raise Stopped(f"Training {folder} failed: {shorten(str(error) or 'out of memory', 300)}.") from None
    return Adapter(path, sha256(folder / _WEIGHTS), len(conversations), losses)


async def _conversations(run: Run, play: Play, threshold: float) -> list[list[Message]]:
    """Each chosen reply, after all that it followed."""
    if play.call is None:
        return []
    messages = await run.ledger.transcript(play.call)
    replies = [at for at, message in enumerate(messages) if message.role == "assistant"]
    return [messages[: replies[turn] + 1] for turn in chosen_turns(play, threshold)]


@contextlib.asynccontextmanager
async def applied(run: Run, model: str, adapter: Adapter) -> AsyncIterator[Run]:
    """A run in which the model plays with this adapter, under its own name, slots and accounts."""
    player = plain = run.context.players[model]
    # Requests are named by the adapter's content, and not by its place, so a run folder may be moved.
    spec = replace(plain.spec, adapter=adapter.digest)
    async with contextlib.AsyncExitStack() as stack:
        if adapter.path and run.live:
            if not _is_intact(plain.model.run_info.run, adapter):
                cause = f"{plain.model.run_info.run / adapter.path}: this adapter is missing or has changed"
                raise InputError(f"{cause}. Restore it, or use another --out.")
            player = Player(spec, _Tuned(_with_adapter(plain, adapter), plain), plain.rates is not None, Secrets([]))
            player.cap = plain.cap
            stack.push_async_callback(player.model.close)
        elif adapter.path:  # its stored replies are found by the digest alone, so no weights are loaded
            player = copy.copy(plain)
            player.digest = spec_digest(spec)
        context = dataclasses.replace(run.context, players={**run.context.players, model: player})
        yield Run(run.ledger, context, run.place)


class _Tuned(Local):
    """Answers under the plain model's name, since a change of name would be reported as a swapped model."""

    def __init__(self, spec: ModelSpec, plain: Player) -> None:
        super().__init__(spec, plain.model.run_info)
        self._served = " + ".join(filter(None, (plain.spec.remote_name, plain.spec.adapter)))

    async def complete(self, request: Request) -> Reply:
        return replace(await super().complete(request), served=self._served)


def _is_intact(run_folder: Path, adapter: Adapter) -> bool:
    try:
        return sha256(run_folder / adapter.path / _WEIGHTS) == adapter.digest
    except OSError:
        return False


def _with_adapter(player: Player, adapter: Adapter) -> ModelSpec:
    return replace(player.spec, adapter=str(player.model.run_info.run / adapter.path)) if adapter.path else player.spec
