"""Runs guests in wasmtime. A guest can reach the functions in `_IMPORTS`, and every other import traps."""

import ctypes
import os
import threading
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import wasmtime
from wasmtime import _ffi
from wasmtime.component import Component, Func, Linker

from sparring.sandbox.errors import SandboxError

_TICK_SECONDS = 0.01
_MOST_RANDOM_BYTES = 4096  # the guest's C library asks for 256 at a time
_WASI = "@0.2.9"
_here = threading.local()


class Machine:
    """The compiled guest, and a clock that makes running guests look at their limits."""

    def __init__(self, engine: wasmtime.Engine, component: Component) -> None:
        self.engine, self.component, self.linker = engine, component, Linker(engine)
        with self.linker.root() as root:
            root.add_func("leave", lambda _, body: _here.instance.leave(body))
            root.add_func("pause", lambda _, seconds: _here.instance.pause(seconds))
            for name, functions in _IMPORTS.items():
                with root.add_instance(name + _WASI) as interface:
                    for function_name, function in functions.items():
                        interface.add_func(function_name, function)
        self.linker.define_unknown_imports_as_traps(component)
        self.running: set[Instance] = set()
        self.wanted = threading.Event()
        threading.Thread(target=self._tick, name="wasm clock", daemon=True).start()

    def _tick(self) -> None:
        while self.wanted.wait():
            self.wanted.clear()
            while self.running:
                time.sleep(_TICK_SECONDS)
                self.engine.increment_epoch()


class Instance:
    """One guest. `start` and `exchange` block, so they belong on a worker thread. Any thread may call `end`."""

    def __init__(self, machine: Machine, memory_bytes: int, cpu_seconds: float) -> None:
        self.ended = threading.Event()
        self._machine, self._lifetime_cpu = machine, cpu_seconds
        self._in_use = threading.Lock()
        self._store = wasmtime.Store(machine.engine)
        self._store.set_limits(memory_size=memory_bytes)
        _ffi.wasmtime_store_epoch_deadline_callback(self._store.ptr(), _on_tick, None, _NO_FINALISER)
        self._answer: Func | None = None
        self._outcome: str | SandboxError | None = None
        self._timeout = self._cpu = self._began = self._began_cpu = 0.0

    def start(self, hash_seed: int, output_bytes: int, timeout: float) -> None:
        def work() -> str:
            instance = self._machine.linker.instantiate(self._store, self._machine.component)
            start, self._answer = (instance.get_func(self._store, name) for name in ("start", "answer"))
            assert start
            start(self._store, hash_seed, output_bytes)
            return ""

        self._run(work, timeout, timeout)

    def exchange(self, body: bytes, timeout: float, cpu: float) -> bytes:
        def work() -> str:
            assert self._answer
            answer: str = self._answer(self._store, body.decode("latin-1"))
            return answer

        return self._run(work, timeout, cpu).encode("latin-1", "replace")

    def end(self) -> None:
        """If the guest is running, it stops at the next tick, and its own thread comes back here."""
        self.ended.set()
        if self._in_use.acquire(blocking=False):
            self._store.close()
            self._in_use.release()

    def leave(self, body: str) -> NoReturn:
        self._outcome = body
        raise wasmtime.WasmtimeError("left")

    def pause(self, seconds: float) -> None:
        left = self._began + self._timeout - time.monotonic()
        self.ended.wait(seconds if 0 <= seconds < left else min(max(left, 0) + _TICK_SECONDS, threading.TIMEOUT_MAX))
        if self.must_stop():
            raise wasmtime.WasmtimeError("stopped")

    def must_stop(self) -> bool:
        used = time.thread_time() - self._began_cpu
        if self.ended.is_set() or used > self._lifetime_cpu:
            self._outcome = _died()
        elif time.monotonic() - self._began > self._timeout:
            self._outcome = SandboxError(f"gave no answer in {self._timeout:g} s", "stalled")
        elif used > self._cpu:
            self._outcome = SandboxError(f"used more than {self._cpu:g} s of CPU time", "timeout")
        return self._outcome is not None

    def _run(self, work: Callable[[], str], timeout: float, cpu: float) -> str:
        try:
            with self._in_use:
                if self.ended.is_set():
                    raise _died()
                return self._watched(work, timeout, cpu)
        finally:
            if self.ended.is_set():
                self.end()

    def _watched(self, work: Callable[[], str], timeout: float, cpu: float) -> str:
        self._timeout, self._cpu, self._began, self._began_cpu = timeout, cpu, time.monotonic(), time.thread_time()
        _here.instance = self
        self._store.set_epoch_deadline(1)
        self._machine.running.add(self)
        self._machine.wanted.set()
        try:
            return work()
        except wasmtime.WasmtimeError as trap:
            self.ended.set()
            if isinstance(self._outcome, str):
                return self._outcome
            raise self._outcome or _died(f" ({str(trap).strip().splitlines()[-1].strip()[:200]})") from None
        finally:
            self._machine.running.discard(self)
            self._lifetime_cpu -= time.thread_time() - self._began_cpu


def _died(cause: str = "") -> SandboxError:
    return SandboxError(f"its process ended without an answer{cause}", "died")


# The binding offers only a deadline for all guests at once, and they must be stopped one by one.
@ctypes.CFUNCTYPE(  # type: ignore[untyped-decorator]
    ctypes.c_size_t,
    ctypes.POINTER(_ffi.wasmtime_context_t),
    ctypes.c_void_p,
    ctypes.POINTER(ctypes.c_uint64),
    ctypes.POINTER(ctypes.c_uint8),
)
def _on_tick(_context: object, _data: object, ticks_to_next: Any, _kind: object) -> int | None:
    ticks_to_next[0] = 1
    return ctypes.cast(_ffi.wasmtime_error_new(b"stopped"), ctypes.c_void_p).value if _here.instance.must_stop() else 0


def _moment(nanoseconds: int) -> SimpleNamespace:
    return SimpleNamespace(seconds=nanoseconds // 10**9, nanoseconds=nanoseconds % 10**9)


def _random_bytes(_: object, count: int) -> bytes:
    if count > _MOST_RANDOM_BYTES:
        raise wasmtime.WasmtimeError("asked for too many random bytes")
    return os.urandom(count)


_NO_FINALISER = ctypes.cast(0, ctypes.CFUNCTYPE(None, ctypes.c_void_p))
_IMPORTS: dict[str, dict[str, Callable[..., object]]] = {
    "wasi:clocks/monotonic-clock": {"now": lambda _: time.monotonic_ns(), "resolution": lambda _: 1},
    "wasi:clocks/wall-clock": {"now": lambda _: _moment(time.time_ns()), "resolution": lambda _: _moment(1)},
    "wasi:random/random": {"get-random-bytes": _random_bytes},
    "wasi:cli/environment": {"get-environment": lambda _: [], "get-arguments": lambda _: []},
    **{f"wasi:cli/terminal-{name}": {f"get-terminal-{name}": lambda _: None} for name in ("stdin", "stdout", "stderr")},
    "wasi:filesystem/preopens": {"get-directories": lambda _: []},
    "wasi:sockets/tcp-create-socket": {"create-tcp-socket": lambda *_: "access-denied"},
    "wasi:sockets/udp-create-socket": {"create-udp-socket": lambda *_: "access-denied"},
}
