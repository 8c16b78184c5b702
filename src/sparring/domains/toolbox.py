"""Runs a module of tools in other processes, so that a tool that hangs or crashes costs only its own call."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any, Self

import msgspec

from sparring.engine.tools import documented, read_tools
from sparring.errors import InputError
from sparring.models.types import Tool
from sparring.sandbox import Guest, Sandbox, SandboxError, tool_module
from sparring.sandbox.tool_module import Changes

_PROGRAM = Path(tool_module.__file__)
_LOADING_SECONDS = 300  # a user's module may import a large library
_LONGEST_ANSWER = 2**28


class Module(msgspec.Struct, frozen=True):
    """Python source in which each public function is a tool, whose first parameter is `db`, the state.

    Attributes:
        db: The first state, as JSON.
        version: Changes with its code and its first state.
        sandboxed: Whether it runs in the sandbox. If not it is trusted, and runs in its own folder.
        python: The interpreter of a trusted module, if that is not Sparring's own.
    """

    source: str
    path: str
    db: str
    version: str
    sandboxed: bool = False
    python: str | None = None


class ToolResult(msgspec.Struct, frozen=True):
    """What the agent is told, and the state after the call. `lost` marks a call that hung or crashed."""

    text: str
    failed: bool
    state: Changes
    lost: bool = False

    def difference(self, again: Self) -> str | None:
        """Whether a call runs out of time depends on the machine."""
        return None if self == again or self.lost or again.lost else f"the tool now gives {again.text!r:.120}"


class Toolbox:
    """The processes of one module. None starts before a tool is called, so holding a toolbox runs no code."""

    def __init__(self, module: Module, box: Sandbox, timeout: float) -> None:
        self.module, self.box, self.timeout = module, box, timeout
        self.idle: list[_Process] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self.idle:
            await self.idle.pop().end()

    @contextlib.asynccontextmanager
    async def session(self) -> AsyncIterator["Session"]:
        """A fresh copy of the module, for the calls of one episode."""
        session = Session(self)
        try:
            yield session
        finally:
            await session.close()


class Session:
    """Calls to one copy of a module, one at a time."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self.module = toolbox, toolbox.module
        self._worker: Guest | _Process | None = None

    async def describe(self) -> tuple[tuple[Tool, ...], list[str]]:
        """The tools as a model is shown them, and the names of those whose code looks as if it writes."""
        try:
            found = json.loads(await (await self._loaded()).call("describe", timeout=_LOADING_SECONDS))
        except SandboxError as error:
            raise InputError(f"{self.module.path}: its tools' type hints cannot be read: {error}.") from None
        tools = read_tools([documented(each["name"], each["doc"], each["parameters"]) for each in found])
        return tools, [each["name"] for each in found if each["stores"]]

    async def call(self, state: Changes, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a tool on a state. A call that raises, hangs or crashes leaves the state as it was."""
        worker, seconds = await self._loaded(), self._toolbox.timeout
        try:
            answer = await worker.call("call", json.dumps([state, name, arguments]), timeout=seconds)
            return ToolResult(*msgspec.json.decode(answer, type=tuple[str, bool, Changes]))
        except (SandboxError, msgspec.DecodeError, TypeError) as error:
            hung = isinstance(error, SandboxError) and error.kind in ("timeout", "stalled")
        await self.close()
        cause = f"gave no result within {seconds:g} s" if hung else "crashed"
        return ToolResult(f"Error: the tool {cause}.", True, state, lost=True)

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if isinstance(worker, Guest):
            worker.close()
        elif worker and worker.is_ready:
            self._toolbox.idle.append(worker)
        elif worker:
            await worker.end()

    async def _loaded(self) -> "Guest | _Process":
        if self._worker:
            return self._worker
        module, idle = self.module, self._toolbox.idle
        if module.sandboxed:
            self._worker = Guest(self._toolbox.box, _PROGRAM.read_text(encoding="utf-8"))
        else:
            self._worker = idle.pop() if idle else await _Process.start(module)
        try:
            flaw = await self._worker.call("load", module.source, module.path, module.db, timeout=_LOADING_SECONDS)
        except SandboxError as error:
            flaw = f"it cannot be loaded: {error}"
        if flaw:
            await self.close()
            raise InputError(f"{module.path}: {flaw.rstrip('.')}." + " It runs in the sandbox." * module.sandboxed)
        return self._worker


class _Process:
    """`tool_module` as a program, which is called as a `Guest` is."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process, self.is_ready = process, True

    @classmethod
    async def start(cls, module: Module) -> Self:
        python, folder = module.python or sys.executable, Path(module.path).parent
        try:
            process = await asyncio.create_subprocess_exec(
                *(python, "-B", str(_PROGRAM)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=folder if folder.is_dir() else None,
                env=os.environ | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
                limit=_LONGEST_ANSWER,
            )
        except OSError as error:
            raise InputError(f"{module.path}: cannot start {python}: {error.strerror}.") from None
        return cls(process)

    async def call(self, function: str, *arguments: str, timeout: float) -> Any:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        self.is_ready = False
        try:
            async with asyncio.timeout(timeout):
                requests.write(msgspec.json.encode([function, arguments, timeout]) + b"\n")
                answer = json.loads(await answers.readline())
        except TimeoutError:
            raise SandboxError(f"it took more than {timeout:g} s", "stalled") from None
        except (ValueError, OSError):
            raise SandboxError("its process ended", "died") from None
        self.is_ready = True
        return answer

    async def end(self) -> None:
        """End it, with any process that a tool has started."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()
        with contextlib.suppress(TimeoutError):  # a process outside the group may hold the pipes
            await asyncio.wait_for(self._process.communicate(b""), 2)
