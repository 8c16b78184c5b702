"""The back end of one episode: its state, and the calls that have been made on it."""

import copy
import functools
from collections.abc import Sequence
from random import Random
from typing import Any, Self

import msgspec

from sparring.domains.toolbox import Session, ToolResult
from sparring.engine.run import Run
from sparring.sandbox.tool_module import Changes
from sparring.text import fingerprint, shorten


class Action(msgspec.Struct, frozen=True):
    """A call of a tool."""

    name: str
    arguments: dict[str, Any] = {}


class Step(msgspec.Struct, frozen=True):
    """A call that was made, with what the caller was told."""

    action: Action
    result: str
    failed: bool
    wrote: bool


class Backend:
    """Each result is stored, so resuming or reading a run calls no tool. Once the tools are mended, they run again."""

    def __init__(self, run: Run | None, session: Session, state: Changes) -> None:
        """Without a `run`, nothing is stored."""
        self._run, self._session = run, session
        self.state, self.steps = state, list[Step]()

    def copy(self) -> Self:
        """One whose calls leave this one as it is."""
        return copy.copy(self)

    async def call(self, name: str, arguments: dict[str, Any]) -> Step:
        make = functools.partial(self._session.call, self.state, name, arguments)
        key = fingerprint(self._session.module.version, len(self.steps), self.state, name, arguments)
        # Trusted code may reach anything, so `sparring verify` runs only what is sandboxed.
        stored = self._run and self._run.once(ToolResult, make, key, verify=self._session.module.sandboxed)
        result = await (stored or make())
        step = Step(Action(name, arguments), result.text, result.failed, result.state != self.state)
        self.state, self.steps = result.state, [*self.steps, step]
        return step


def transcript(steps: Sequence[Step], longest: int = 300) -> str:
    """Each call, with the first characters of its result below it."""
    calls = (f"{step.action.name} {shorten(as_json(step.action.arguments), 2000)}" for step in steps)
    lines = (f"{call}\n    {shorten(step.result, longest)}" for call, step in zip(calls, steps, strict=True))
    return "\n".join(lines) or "None."


def as_hints(actions: Sequence[Action], withheld: float, random: Random) -> list[Action]:
    """The calls in another order, without a share of their arguments."""
    places = [(at, key) for at, action in enumerate(actions) for key in action.arguments]
    gone = random.sample(places, round(withheld * len(places)))
    hints = [
        Action(action.name, {key: value for key, value in action.arguments.items() if (at, key) not in gone})
        for at, action in enumerate(actions)
    ]
    return random.sample(hints, len(hints))


def as_json(value: object) -> str:
    """Calls, tasks or states as compact JSON."""
    return msgspec.json.encode(value).decode()
