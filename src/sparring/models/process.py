"""Runs a program to its end, and leaves nothing of it behind."""

import asyncio
import contextlib
import os
import shutil
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sparring.errors import InputError
from sparring.models.faults import Fault

_MAX_BYTES = 64 * 2**20
_DRAIN_SECONDS = 2


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.received = {1: bytearray(), 2: bytearray()}
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.flooded = False

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.received[fd]) < _MAX_BYTES:
            self.received[fd] += data
        else:
            self.flooded = True
            self.exited.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def found_command(command: Sequence[str], base: Path) -> list[str]:
    """The command with its program as an absolute path. A relative one starts from `base`."""
    program = command[0]
    is_bare = Path(program).name == program
    found = shutil.which(program if is_bare else str(base.absolute() / Path(program).expanduser()))
    if found is None:
        raise InputError(
            f"command: '{program}' is not a program that can be run here. Install it, or name it with command = [...]."
        )
    return [str(Path(found).absolute()), *command[1:]]


async def run_program(
    arguments: Sequence[str], given: bytes, folder: Path, variables: Mapping[str, str] | None = None
) -> Finished:
    """Run with `given` on standard input. Its process group ends with it, and also on cancellation."""
    try:
        transport, collector = await asyncio.get_running_loop().subprocess_exec(
            _Collector, *arguments, cwd=folder, env=variables, start_new_session=True
        )
    except (FileNotFoundError, PermissionError) as error:
        raise Fault("denied", f"cannot start {arguments[0]}: {error.strerror}") from None
    except OSError as error:
        raise Fault("transient", f"cannot start {arguments[0]}: {error.strerror}") from None
    try:
        stdin = transport.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(given)
        stdin.write_eof()
        await collector.exited.wait()
    finally:
        if hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(transport.get_pid(), signal.SIGKILL)
        try:
            with contextlib.suppress(TimeoutError):  # a process outside the group may hold the pipes
                await asyncio.wait_for(collector.drained.wait(), _DRAIN_SECONDS)
        finally:
            transport.close()
    if collector.flooded:
        raise Fault("rejected", f"{arguments[0]} wrote more than {_MAX_BYTES // 2**20} MB", billed=True)
    output, errors = (data.decode("utf-8", "replace") for data in collector.received.values())
    return Finished(transport.get_returncode() or 0, output, errors)
