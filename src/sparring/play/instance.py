"""A running environment or policy, each in its own sandboxed process."""

import contextlib
import json
import re
from collections.abc import Sequence
from functools import partial
from importlib import resources
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from sparring.play.environment import Environment
from sparring.sandbox import Guest, Sandbox, SandboxError
from sparring.text import well_formed

T = TypeVar("T")
CPU_SECONDS, WALL_SECONDS = 5.0, 10
_BATCH_SECONDS = 2
_HARNESS_TRACES = re.compile(r"^untrusted\.| \(<source>, line .*")
_HARNESS = (resources.files("sparring.play") / "harness.py").read_text(encoding="utf-8")
_OTHER_CLOCK = (resources.files("sparring.play") / "other_clock.py").read_text(encoding="utf-8")


class Step(NamedTuple):
    """What one command brought."""

    observation: str
    reward: float
    terminated: bool
    truncated: bool

    @property
    def over(self) -> bool:
        return self.terminated or self.truncated

    @property
    def won(self) -> bool:
        return self.terminated and self.reward > 0


class Script(NamedTuple):
    """Commands to send on a seed, until the episode ends."""

    seed: int
    commands: Sequence[str]


class Trace(msgspec.Struct):
    """An episode played by a program. If the environment failed, the last command has no step."""

    seed: int
    opening: str = ""
    commands: list[str] = []
    steps: list[Step] = []
    error: str | None = None

    @property
    def won(self) -> bool:
        return bool(self.steps) and self.steps[-1].won

    @property
    def script(self) -> Script:
        return Script(self.seed, self.commands)

    @property
    def observations(self) -> list[str]:
        return [self.opening, *(step.observation for step in self.steps)]


def _typed(value: Any, kind: type[T]) -> T:
    """The harness shares its process with untrusted code, so what it sends is checked again."""
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError):
        raise SandboxError("sent an answer that the contract does not allow") from None


def _text(value: object) -> str:
    return well_formed(value) if isinstance(value, str) else _typed(value, str)


def _step(value: Any) -> Step:
    if isinstance(value, list) and value:
        value[0] = _text(value[0])
    return _typed(value, Step)


def _episodes(packed: str) -> list[tuple[str, list[Step]]]:
    try:
        return msgspec.json.decode(packed, type=list[tuple[str, list[Step]]])
    except ValueError:  # it refuses lone surrogates
        return [(_text(opening), [_step(step) for step in steps]) for opening, steps in json.loads(packed)]


class _Driven:
    def __init__(self, box: Sandbox, role: str, source: str, *settings: object, hash_seed: int = 0) -> None:
        self._box, self._guest = box, Guest(box, _HARNESS, hash_seed=hash_seed, trusted=True)
        self._loading: tuple[str, str, tuple[object, ...]] | None = role, source, settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._guest.close()

    async def _load(self) -> None:
        if self._loading:
            (role, source, settings), self._loading = self._loading, None
            code = await self._box._bytecode.get(source, role, partial(self._compile, role, source))
            await self._call(f"load_{role}", source, code, *settings)

    async def _compile(self, role: str, source: str) -> bytes:
        """In a process of its own, so that no episode differs for being the first."""
        with contextlib.suppress(SandboxError), Guest(self._box, _HARNESS) as guest:  # loading says what is wrong
            return bytes(await guest.call("bytecode", role, source, timeout=WALL_SECONDS, cpu=CPU_SECONDS))
        return b""

    async def _call(self, function: str, *arguments: object) -> Any:
        if self._loading:
            await self._load()
        try:
            try:
                light = function == "step"
                return await self._guest.call(function, *arguments, timeout=WALL_SECONDS, cpu=CPU_SECONDS, light=light)
            except SandboxError as error:
                if error.kind not in ("died", "stalled"):
                    raise
            # A busy machine or a kill from outside is not the code's fault. A real fault comes back.
            return await self._guest.call(function, *arguments, timeout=WALL_SECONDS, cpu=CPU_SECONDS)
        except SandboxError as error:
            raise SandboxError(_HARNESS_TRACES.sub("", str(error)), error.kind) from None


class Instance(_Driven):
    """An environment in the sandbox. Its methods raise SandboxError when the environment fails."""

    def __init__(self, box: Sandbox, environment: Environment, *, hash_seed: int = 0, other_clock: bool = False):
        prelude = _OTHER_CLOCK if other_clock else None
        arguments = {"max_turns": environment.max_turns} | ({"level": environment.level} if environment.levels else {})
        super().__init__(box, "env", environment.source, arguments, environment.boxed, prelude, hash_seed=hash_seed)

    async def reset(self, seed: int, *, reuse: bool = False) -> str:
        """Start an episode on a new object, or with `reuse` on that of the last episode."""
        return _text(await self._call("reset", seed, reuse))

    async def step(self, command: str) -> Step:
        return _step(await self._call("step", command))

    async def hidden_state(self) -> str:
        """The attributes of the environment's object, as text."""
        return _text(await self._call("hidden_state"))

    async def play(self, script: Script, *, reuse: bool = False) -> Trace:
        """Play a script, and keep any failure in the trace."""
        trace = Trace(script.seed)
        try:
            trace.opening = await self.reset(script.seed, reuse=reuse)
            for command in script.commands:
                trace.commands.append(command)
                trace.steps.append(await self.step(command))
                if trace.steps[-1].over:
                    break
        except SandboxError as error:
            trace.error = str(error)
        return trace

    async def play_batch(self, scripts: Sequence[Script], *, reuse: bool = False) -> list[Trace]:
        """Many scripts in one round trip. A failure, or mere slowness, raises without saying where."""
        await self._load()
        batch = [[seed, list(commands)] for seed, commands in scripts]
        packed = await self._guest.call("play_scripts", batch, reuse, timeout=2 * _BATCH_SECONDS, cpu=_BATCH_SECONDS)
        try:
            return [
                Trace(seed, opening, list(commands[: len(steps)]), steps)
                for (seed, commands), (opening, steps) in zip(scripts, _episodes(packed), strict=True)
            ]
        except (ValueError, TypeError, RecursionError):
            raise SandboxError("sent an answer that the contract does not allow") from None


class Policy(_Driven):
    """A policy in a process of its own, for one episode."""

    def __init__(self, box: Sandbox, source: str) -> None:
        super().__init__(box, "policy", source)

    async def act(self, observation: str) -> str:
        return _text(await self._call("act", observation))


async def replay(box: Sandbox, environment: Environment, script: Script) -> Trace:
    """Play a script in a new process, as a real episode would run."""
    with Instance(box, environment) as instance:
        return await instance.play(script)
