"""The Sandbox and its guests."""

import asyncio
import contextlib
import math
import os
import time
from functools import partial
from typing import Any, Self

from sparring.errors import InputError, Stopped
from sparring.sandbox import wire
from sparring.sandbox.backends import Child, Choice, Helper
from sparring.sandbox.bytecode import Bytecode
from sparring.sandbox.errors import SandboxError
from sparring.text import digest, shorten, well_formed

_FAILURES = ("exception", "timeout", "memory", "output")
_NO_QUEUE, _SLOW_SHARE = contextlib.nullcontext(), 0.1
_LONGEST_TIMEOUT = 10**8  # the kernel's timers overflow not far above


class Sandbox:
    """Runs untrusted Python with no files, network, processes or environment variables.

    Args:
        backend: `linux`, `wasm`, or `auto` for the first of these that works here.
        memory_mb: Address space for each process, the interpreter included.
        output_mb: The most that one call may return or print.
        processes: The most processes alive at once.
    """

    def __init__(self, backend: str = "auto", *, memory_mb: int = 512, output_mb: int = 16, processes: int = 256):
        self._choice = Choice(backend)
        if min(memory_mb, output_mb, processes) <= 0:
            raise InputError("The sandbox's limits must be positive.")
        self._memory_bytes, self._output_bytes = int(memory_mb * 2**20), int(output_mb * 2**20)
        self._processes = processes
        self._closed = False
        self._helpers: dict[tuple[int, str], Helper] = {}
        self._alive: dict[Guest, None] = {}  # least recently used first
        self._bytecode = Bytecode()
        self._running = asyncio.Semaphore(processes)
        # Calls queue here before their clock starts, so that a crowd does not time out for want of a core.
        self._cores = asyncio.Semaphore(4 * (os.cpu_count() or 1))
        self._crowded = False

    @property
    def backend(self) -> str:
        """`linux` or `wasm`. Under `auto` it is settled once the sandbox has been entered or used."""
        return self._choice.backend.name

    @property
    def python(self) -> str:
        """The version that guests run."""
        return self._choice.backend.python

    async def __aenter__(self) -> Self:
        self._closed = False
        try:
            (await self._spawn(0, 1)).end()
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process, and start no more."""
        self._closed = True
        for guest in list(self._alive):
            guest.close()
        while self._helpers:
            self._helpers.popitem()[1].close()

    async def call(self, source: str, function: str, *arguments: object, timeout: float = 5) -> Any:
        """Load `source` in a new process and return what `function(*arguments)` returns.

        Plain data is None, bool, int, float, str, bytes, and lists, tuples, sets and dicts of these.
        `timeout` bounds the loading and the call, each in seconds of wall time.

        Raises:
            SandboxError: The code raised, passed a limit or returned anything else.
        """
        with Guest(self, source, cpu_seconds=2 * timeout) as guest:
            return await guest.call(function, *arguments, timeout=timeout)

    async def _spawn(self, hash_seed: int, cpu_seconds: float, program: str = "") -> Child:
        if self._closed:
            raise Stopped("The sandbox is closed.")
        if (key := (hash_seed, program)) not in self._helpers:
            self._helpers[key] = self._choice.helper(*key)
        return await self._helpers[key].spawn(self._memory_bytes, math.ceil(cpu_seconds) + 1, self._output_bytes)

    def _make_room(self, guest: "Guest") -> None:
        """There is always an idle guest to drop, because no more run at once than may be alive."""
        self._alive.pop(guest, None)
        if len(self._alive) >= self._processes:
            next(other for other in self._alive if not other.busy).close()
        self._alive[guest] = None


class Guest:
    """Untrusted source that keeps its state between calls, one call at a time.

    Its process may be dropped while idle, and is lost when it passes a limit. The next call rebuilds it by
    repeating the earlier ones.

    A `trusted` source is Sparring's own harness, which takes untrusted code only through its calls. It may be
    loaded outside the lockdown, once for all of its guests, and its `rehearse()` be called there.
    """

    def __init__(
        self, box: Sandbox, source: str, *, hash_seed: int = 0, cpu_seconds: float = 600, trusted: bool = False
    ) -> None:
        self._box, self._source, self._hash_seed, self._cpu_seconds = box, source, hash_seed, cpu_seconds
        self._program = source if trusted else ""
        self._child: Child | None = None
        self._history: list[tuple[bytes, float, bytes]] = []
        self._turn = asyncio.Lock()
        self.busy = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._box._alive.pop(self, None)
        if self._child:
            self._child.end()
            self._child = None

    async def call(
        self, function: str, *arguments: object, timeout: float, cpu: float | None = None, light: bool = False
    ) -> Any:
        """Call a function of the source, within `timeout` seconds of wall time and `cpu` of CPU time.

        `light` calls skip the queue for a core, which lets the host handle many at once, until one proves slow.
        """
        if not (0 < timeout <= _LONGEST_TIMEOUT and 0 < (cpu or timeout) <= _LONGEST_TIMEOUT):
            raise InputError(f"The timeout must be a positive number of seconds, at most {_LONGEST_TIMEOUT:,}.")
        try:
            frame = wire.encode(["call", [function, *arguments], cpu or timeout])
        except (TypeError, RecursionError) as error:
            raise SandboxError(f"an argument cannot enter the sandbox: {error}") from None
        box = self._box
        light = light and not box._crowded
        async with self._turn, _NO_QUEUE if light else box._cores, box._running:
            self.busy, started = True, time.monotonic()
            try:
                if self._child and self._child.gone:
                    self.close()
                box._make_room(self)
                child = self._child or await self._rebuild(timeout)
                body = await child.exchange(frame, timeout, box._output_bytes)
                kind, value = _read(body, timeout)
                if kind not in ("ok", "exception"):
                    raise SandboxError(value, kind)
            except BaseException:
                self.close()
                raise
            finally:
                self.busy = False
                box._crowded |= light and time.monotonic() - started > _SLOW_SHARE * timeout
        self._history.append((frame, timeout, digest(body)))
        if kind == "exception":
            raise SandboxError(value)
        return value

    async def _rebuild(self, timeout: float) -> Child:
        """A new process, which has loaded the source and repeated any earlier calls."""
        box = self._box
        self._child = child = await box._spawn(self._hash_seed, self._cpu_seconds, self._program)
        if not (self._program and box._choice.backend.preloads):
            compile_here = partial(self._order, child, "compile", [self._source], timeout)
            code = await box._bytecode.get(self._source, "", compile_here)
            await self._order(child, "load", [self._source, code], timeout)
        for earlier, allowed, answer in self._history:
            if digest(await child.exchange(earlier, allowed, box._output_bytes)) != answer:
                raise SandboxError("answered differently when its calls were repeated", "diverged")
        return child

    async def _order(self, child: Child, order: str, arguments: list[object], timeout: float) -> Any:
        body = await child.exchange(wire.encode([order, arguments, timeout]), timeout, self._box._output_bytes)
        kind, value = _read(body, timeout)
        if kind != "ok":
            raise SandboxError(value, kind)
        return value


def _read(body: bytes, timeout: float) -> tuple[str, Any]:
    """A guest can write anything to its socket."""
    try:
        kind, value = wire.decode(body, timeout)
    except TimeoutError:
        raise SandboxError(f"returned data that takes more than {timeout:g} s to unpack", "output") from None
    except (ValueError, TypeError):
        kind = value = None
    if kind == "ok":
        return kind, value
    if kind in _FAILURES and isinstance(value, str):
        return kind, well_formed(shorten(value, 3000))
    raise SandboxError("sent something other than plain data", "output")
