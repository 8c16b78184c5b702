"""The Linux back end, as the host sees it: a helper process and a socket to each of its children."""

import asyncio
import contextlib
import itertools
import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

from sparring.errors import Stopped
from sparring.sandbox import wire
from sparring.sandbox.channel import Channel
from sparring.sandbox.errors import SandboxError, SandboxUnavailable

# Stand-in packages let the helper import its own files and none of the host's.
_BOOT = """
import sys, types
for name in ("sparring", "sparring.sandbox"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [sys.argv[1]]
from sparring.sandbox.helper import main
main(int(sys.argv[2]), sys.argv[3])
"""
_START_SECONDS = 60


def _refusal(cause: str) -> SandboxUnavailable:
    return SandboxUnavailable(
        f"Untrusted code cannot be locked down here ({cause}), so none was run. Sparring needs 64-bit Linux "
        "5.13 or later on x86-64 or arm64, with Landlock and seccomp enabled."
    )


class Helper:
    """Starts on first use, and again if something has killed it."""

    def __init__(self, hash_seed: int, program: str) -> None:
        if sys.platform != "linux":
            raise _refusal(f"this system is {sys.platform}")
        self._hash_seed, self._program = hash_seed, program
        self._closed = False
        self._names = itertools.count()
        self._starting = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None

    async def spawn(self, memory_bytes: int, cpu_seconds: int, output_bytes: int) -> Channel:
        """A child that has confirmed its lockdown. No untrusted source has reached it yet."""
        cause: Exception
        for _ in range(2):
            try:
                return await self._spawn([memory_bytes, cpu_seconds, output_bytes])
            except (OSError, SandboxError) as error:
                cause = error
                await asyncio.sleep(0.1)
        raise Stopped(f"The sandbox could not start a process: {cause}.")

    async def _spawn(self, limits: list[int]) -> Channel:
        control, name = await self._running(), next(self._names)
        # On a stream, the kernel would wake the child for nothing each time that an answer of its own is read.
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            child = Channel(ours, partial(self.end_child, name))
            try:
                socket.send_fds(control, [wire.ORDER.pack(name, *limits)], [theirs.fileno()])
                theirs.close()
                status, cause = wire.decode(await child.exchange(b"", _START_SECONDS, 4096))
                if status != "ok":
                    raise _refusal(cause)
            except BaseException:
                child.end()
                raise
        return child

    def end_child(self, name: int) -> None:
        if self._control:
            with contextlib.suppress(OSError):  # children die with their helper
                self._control.send(wire.ORDER.pack(name, 0, 0, 0))

    async def _running(self) -> socket.socket:
        async with self._starting:
            if self._control and self._process and self._process.poll() is None:
                return self._control
            if self._closed:
                raise Stopped("The sandbox is closed.")
            self._stop()
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            try:
                with theirs:
                    self._process = self._launch(theirs.fileno())
                ours.setblocking(False)
                async with asyncio.timeout(_START_SECONDS):
                    greeting = await asyncio.get_running_loop().sock_recv(ours, 4096)
                if self._closed:
                    raise Stopped("The sandbox is closed.")
                if greeting != b"ready":
                    raise _refusal(greeting.decode() or f"{sys.executable} did not start")
            except BaseException:
                ours.close()
                self._stop()
                raise
            ours.setblocking(True)
            self._control = ours
            return ours

    def _launch(self, control: int) -> subprocess.Popen[bytes]:
        variables = {"PYTHONHASHSEED": str(self._hash_seed), "TZ": "UTC0", "LD_BIND_NOW": "1"}
        # Some interpreters cannot start without these. The helper clears its environment at once.
        variables |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}
        return subprocess.Popen(
            [sys.executable, "-SPBX", "utf8", "-c", _BOOT, str(Path(__file__).parent), str(control), self._program],
            env=variables,
            pass_fds=[control],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C in the terminal must not look like a crash of untrusted code
        )

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        if self._control:
            self._control.shutdown(socket.SHUT_RDWR)  # a fork of the host may hold the socket too
            self._control.close()
        elif self._process:
            self._process.kill()  # still starting, so it has no children to collect
        if self._process:
            try:
                self._process.wait(2)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._control = self._process = None
