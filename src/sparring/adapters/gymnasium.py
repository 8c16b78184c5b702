"""An environment's folder as a Gymnasium environment. Its code stays in Sparring's sandbox."""

import asyncio
import concurrent.futures
import contextlib
import os
import string
import threading
import weakref
from collections.abc import Coroutine
from typing import Any, TypeVar

from sparring.adapters.extras import require
from sparring.adapters.playing import Reply, check_pack, new_episode, system_prompt
from sparring.content.packs import read_one
from sparring.play.environment import Environment
from sparring.play.harness import MAX_OBSERVATION
from sparring.sandbox import Sandbox
from sparring.steps.episode import Episode
from sparring.text import well_formed

with require("gymnasium"):
    import gymnasium

__all__ = ["SparringEnv"]

T = TypeVar("T")
_SEEDS = 2**31


class _AnyText(gymnasium.spaces.Text):  # type: ignore[misc]
    """Holds every string, and samples short printable ones."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def contains(self, x: object) -> bool:
        return isinstance(x, str)


class _Driver:
    """The sandbox is asynchronous. On a thread of its own, it also serves callers inside a loop, as in a notebook."""

    def __init__(self) -> None:
        self._loop, self._box, self._open = asyncio.new_event_loop(), Sandbox(), contextlib.ExitStack()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with contextlib.closing(self._loop):
            self._loop.run_forever()
            self._open.close()
            self._box.close()
            self._loop.run_until_complete(asyncio.sleep(0))  # lets the sockets close

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future: concurrent.futures.Future[T] = asyncio.run_coroutine_threadsafe(work, self._loop)
        return future.result()

    async def begin(self, environment: Environment, seed: int) -> tuple[Episode, str]:
        self._open.close()
        episode = self._open.enter_context(new_episode(self._box, environment))
        return episode, await episode.start(seed)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        if threading.current_thread() is not self._thread:  # the collector may call from there
            self._thread.join()


class SparringEnv(gymnasium.Env):  # type: ignore[misc]
    r"""Observations and actions are text. The reward is Sparring's score: 1 on the step that wins, and else 0.

    Args:
        environment: An environment's folder, or the name of a bundled one. Add `@5` for level 5.
        replies: Take a model's whole reply as the action, and read its last `\boxed{...}` as a duel does.
            Otherwise the action is the bare command.
        hinted: Put the hint in `system_prompt`, which holds a duel's instructions to its players.
        check: Refuse an environment that fails the checks of `sparring check`.
    """

    def __init__(
        self, environment: str | os.PathLike[str], *, replies: bool = False, hinted: bool = False, check: bool = True
    ) -> None:
        self._environment, self._replies = read_one(os.fspath(environment)), replies
        if check:
            check_pack(self._environment)
        self.system_prompt = system_prompt(self._environment, hinted)
        self.observation_space, self.action_space = _AnyText(MAX_OBSERVATION), _AnyText(40)
        self._driver: _Driver | None = None
        self._episode: Episode | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """A seed gives the instance that it gives in a duel. Without one, `info["seed"]` says which was drawn."""
        super().reset(seed=seed)
        if self._driver is None:
            self._driver = _Driver()
            self._stop = weakref.finalize(self, self._driver.close)
        played = int(self.np_random.integers(_SEEDS)) if seed is None else seed
        self._episode = None
        self._episode, observation = self._driver.run(self._driver.begin(self._environment, played))
        return observation, {"seed": played}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Raises `sparring.SandboxError` if the environment fails, so that this is never learnt as a loss."""
        if not isinstance(action, str):
            raise gymnasium.error.InvalidAction(f"An action is a str, not {type(action).__name__}.")
        episode, self._episode, text = self._episode, None, well_formed(str(action))
        if self._driver is None or episode is None:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() first.")
        step = self._driver.run(episode.step(Reply(text).answer if self._replies else text))
        self._episode = None if step.over else episode
        return step.observation, float(step.won), step.terminated, step.truncated, {"own_reward": step.reward}

    def close(self) -> None:
        """End the sandbox's processes. A later `reset` starts new ones."""
        if self._driver:
            self._stop()
        self._driver = self._episode = None


gymnasium.register("sparring/Environment-v0", f"{__name__}:SparringEnv")
