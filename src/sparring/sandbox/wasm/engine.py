"""wasmtime's settings, which must be the same where the guest is compiled and where it runs."""

from pathlib import Path

import wasmtime
from wasmtime import _ffi
from wasmtime.component import Component

# A guest runs on its thread's own stack, and must trap well before that is full.
THREAD_STACK_BYTES = 24 * 2**20
_GUEST_STACK_BYTES = 20 * 2**20


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.epoch_interruption = True
    config.macos_use_mach_ports = False  # they do not survive a fork
    _ffi.wasmtime_config_async_stack_size_set(config.ptr(), THREAD_STACK_BYTES)  # unused, but it caps the next
    config.max_wasm_stack = _GUEST_STACK_BYTES
    return wasmtime.Engine(config)


def load(engine: wasmtime.Engine, path: Path) -> Component | None:
    """None if the file was compiled for another processor."""
    try:
        return Component.deserialize_file(engine, str(path))
    except (wasmtime.WasmtimeError, UnicodeError):
        try:
            return Component.deserialize(engine, path.read_bytes())  # as on a disk mounted noexec
        except (wasmtime.WasmtimeError, OSError):
            return None
