"""The server of an environment that `sparring export --format openenv` wrote."""

import asyncio
import functools
import random
import threading
import uuid
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from sparring.adapters.extras import require
from sparring.errors import InputError, suggestion
from sparring.export.handoff.openenv import SUFFIX, TASKS
from sparring.export.handoff.rendering import render
from sparring.export.handoff.tasks import Game, Play, read_task
from sparring.sandbox import Sandbox
from sparring.text import well_formed

with require("openenv"):
    from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

T = TypeVar("T")
_MOST_SESSIONS = 256


class Reply(Action):  # type: ignore[misc]
    """What the model said."""

    text: str


class Shown(Observation):  # type: ignore[misc]
    """What the model is to be told next."""

    text: str


class _Table:
    """The tasks, and the one sandbox and event loop of all sessions. OpenEnv calls from many threads."""

    def __init__(self, folder: Path) -> None:
        self.paths = {path.name.removesuffix(SUFFIX): path for path in sorted((folder / TASKS).glob(f"*{SUFFIX}"))}
        self.box, self._loop = Sandbox(), asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def wait_for(self, work: Awaitable[T]) -> T:
        async def awaited() -> T:
            return await work

        return asyncio.run_coroutine_threadsafe(awaited(), self._loop).result()


class SparringEnvironment(Environment):  # type: ignore[misc]
    """One session. Its state names the task, and holds nothing else of it."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, table: _Table) -> None:
        super().__init__()
        self._table, self._state = table, State()
        self._play: Play | None = None

    @property
    def state(self) -> State:
        return self._state

    def reset(self, seed: int | None = None, episode_id: str | None = None, task: str | None = None) -> Shown:
        """Without a `task`, seeds take the tasks in turn. A seed also draws the instance of an environment."""
        self.close()
        paths = self._table.paths
        if task is None:
            seed = random.randrange(2**31) if seed is None else seed
            task = list(paths)[seed % len(paths)]
        elif task not in paths:
            raise InputError(f"There is no task '{task}'. {suggestion(task, paths)}")
        chosen = read_task(paths[task])
        if isinstance(chosen, Game) and seed is not None:
            chosen = replace(chosen, seed=seed)
        play = chosen.play(self._table.box)
        opening = self._table.wait_for(anext(play))
        self._play, self._state = play, State(episode_id=episode_id or str(uuid.uuid4()), task=task)
        return Shown(text=render("opening", task=chosen, kind=chosen.kind, shown=opening.text), reward=0.0)

    def step(self, action: Reply, timeout_s: float | None = None) -> Shown:
        """An environment that fails raises, since that is no loss."""
        play, self._play = self._play, None
        if play is None:
            raise InputError("No episode is under way. Call reset first, on the same WebSocket.")
        turn = self._table.wait_for(play.asend(well_formed(action.text)))
        self._play, self._state.step_count = play, self._state.step_count + 1
        if turn.done:
            self.close()
        return Shown(text=turn.text, reward=float(turn.reward or 0), done=turn.done)

    def close(self) -> None:
        play, self._play = self._play, None
        if play:
            self._table.wait_for(play.aclose())


def create_app(folder: Path) -> Any:
    """The FastAPI application for an export's folder."""
    session = functools.partial(SparringEnvironment, _Table(folder))
    return create_fastapi_app(session, Reply, Shown, max_concurrent_envs=_MOST_SESSIONS)
