"""The WebAssembly back end, as the event loop sees it."""

import asyncio
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sparring.errors import Stopped
from sparring.sandbox import wire
from sparring.sandbox.errors import SandboxError, SandboxUnavailable
from sparring.sandbox.wasm import cache, engine
from sparring.sandbox.wasm.machine import Instance, Machine

T = TypeVar("T")
_START_SECONDS = 60
_MOST_THREADS = 4096  # the Sandbox bounds the calls that run at once
_machines: dict[int, Machine] = {}  # by process, since a fork has none of its parent's threads
_building: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()
_starting_thread = threading.Lock()


class Child:
    """One WebAssembly instance."""

    def __init__(self, helper: "Helper", instance: Instance) -> None:
        self._helper, self._instance = helper, instance

    @property
    def gone(self) -> bool:
        return self._instance.ended.is_set()

    async def exchange(self, frame: bytes, timeout: float, output_bytes: int) -> bytes:
        """Send a frame and return the body of the answer."""
        cpu = float(frame[frame.rindex(b",") + 1 : -1])  # a request ends with its CPU time, which a guest cannot keep
        body = await self._helper.on_thread(self._instance.exchange, frame[wire.HEADER.size :], timeout, cpu)
        if len(body) > output_bytes:
            raise SandboxError(f"returned more than {output_bytes} bytes", "output")
        return body

    def end(self) -> None:
        self._instance.end()


class Helper:
    """Starts the instances of one hash seed, and lends them threads."""

    def __init__(self, hash_seed: int) -> None:
        self._hash_seed = hash_seed
        self._closed = False
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "wasm guest")

    async def spawn(self, memory_bytes: int, cpu_seconds: int, output_bytes: int) -> Child:
        instance = Instance(await _machine(), memory_bytes, cpu_seconds)
        try:
            await self.on_thread(instance.start, self._hash_seed, output_bytes, _START_SECONDS)
            self._check_open()
        except BaseException as error:
            instance.end()
            if isinstance(error, SandboxError):
                raise Stopped(f"The sandbox could not start a guest: {error}.") from None
            raise
        return Child(self, instance)

    def on_thread(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        self._check_open()
        with _starting_thread:  # the size is a setting of the whole process, read if a thread is started
            usual = threading.stack_size(engine.THREAD_STACK_BYTES)
            try:
                return asyncio.wrap_future(self._threads.submit(work, *arguments))
            except RuntimeError as error:
                raise Stopped(f"The sandbox could not start a thread: {error}.") from None
            finally:
                threading.stack_size(usual)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False)

    def _check_open(self) -> None:
        if self._closed:
            raise Stopped("The sandbox is closed.")


async def _machine() -> Machine:
    if os.getpid() not in _machines:
        async with _building.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            if os.getpid() not in _machines:
                _machines[os.getpid()] = await load_machine()
    return _machines[os.getpid()]


async def load_machine() -> Machine:
    """From the cache, where it is built first if need be."""
    build = cache.key()
    folder = cache.folder(build)
    if not (machine := _cached(folder, build)):
        print(f"Building the wasm sandbox in {folder}. This is done once, and can take a minute.", file=sys.stderr)
        cause = await _build(folder, build)
        if not (machine := _cached(folder, build)):
            raise SandboxUnavailable(f"The wasm sandbox could not be built in {folder} ({cause}), so no code was run.")
    return machine


def _cached(folder: Path, build: str) -> Machine | None:
    path, runner = cache.intact(folder, build), engine.new_engine()
    component = engine.load(runner, path) if path else None
    return Machine(runner, component) if component else None


async def _build(folder: Path, build: str) -> str:
    """The builder's last words. Not every event loop on Windows can wait for a process, so this one is polled."""
    command = [sys.executable, "-Pm", "sparring.sandbox.wasm.build", str(folder), build]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while process.poll() is None:
                await asyncio.sleep(0.1)
        finally:
            process.kill()
            process.wait()
        log.seek(0)
        lines = log.read().decode("utf-8", "replace").strip().splitlines()
    return lines[-1] if lines else f"the builder ended with status {process.returncode}"
