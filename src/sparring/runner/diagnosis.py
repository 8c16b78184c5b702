"""What works on this machine, and how to mend what does not. No model is called, and no key is shown."""

import importlib.util
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from sparring import files
from sparring.errors import SparringError
from sparring.protocols.registry import PROTOCOLS
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from sparring.sandbox import Sandbox, SandboxUnavailable
from sparring.sandbox.wasm import cache

_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
}
_LOCAL = ("torch", "transformers", "peft")
_EXTRAS = {
    "pdf": ("matplotlib",),
    "wasm": ("componentize_py", "wasmtime"),
    "local": _LOCAL,
    "train": (*_LOCAL, "accelerate", "datasets", "reasoning_gym", "trl"),
    "frames": ("pandas", "pyarrow"),
    "hf": ("datasets",),
    "ray": ("ray",),
    "gymnasium": ("gymnasium",),
    "inspect": ("inspect_ai",),
    "verifiers": ("verifiers",),
    "openenv": ("openenv",),
}
_AGENTS = ("claude", "codex", "gemini", "opencode")
_PROBE = """
import os, socket

def open_doors(path):
    doors = {"files": lambda: open(path), "sockets": socket.socket, "processes": lambda: os.fork() or os._exit(0)}
    return [name for name, door in doors.items() if opens(door)] + ["variables"] * bool(os.environ)

def opens(door):
    try:
        door()
    except (OSError, AttributeError):  # WebAssembly has no fork
        return False
    return True
"""


class Finding(msgspec.Struct):
    """`absent` is something optional that is not set up."""

    name: str
    status: Literal["ok", "absent", "broken"]
    detail: str


async def diagnose(config: Path | None) -> list[Finding]:
    return [*await _sandboxes(), *_providers(), *_extras(), *([_config(config)] if config else [])]


async def _sandboxes() -> list[Finding]:
    """First the one that `auto` chooses. Another that cannot start is merely absent."""
    chosen = await _sandbox("sandbox", "auto", "broken")
    linux = await _sandbox("sandbox/linux", "linux", "absent")
    if _wasm_awaits_building():
        advice = "Installed, but not built yet. `sparring doctor` with SPARRING_SANDBOX=wasm builds and tries it."
        return [chosen, linux, Finding("sandbox/wasm", "absent", advice)]
    return [chosen, linux, await _sandbox("sandbox/wasm", "wasm", "absent")]


async def _sandbox(name: str, backend: str, if_unavailable: Literal["absent", "broken"]) -> Finding:
    try:
        async with Sandbox(backend) as box:
            doors = await box.call(_PROBE, "open_doors", __file__)
    except SparringError as error:
        return Finding(name, if_unavailable if isinstance(error, SandboxUnavailable) else "broken", str(error))
    if doors:
        return Finding(name, "broken", f"It lets code reach {', '.join(doors)}. Run no untrusted code here.")
    denied = "files, sockets, processes and variables were tried, and denied"
    return Finding(name, "ok", f"{box.backend}, Python {box.python}: {denied}.")


def _wasm_awaits_building() -> bool:
    try:
        build = cache.key()
    except ImportError:
        return False
    return not cache.intact(cache.folder(build), build)


def _extras() -> Iterator[Finding]:
    for extra, modules in _EXTRAS.items():
        if lacking := [name for name in modules if not importlib.util.find_spec(name)]:
            yield Finding(
                extra, "absent", f"Needs {', '.join(lacking)}: install Sparring with its extra, '.[{extra}]'."
            )
        else:
            yield Finding(extra, "ok", f"Installed: {', '.join(modules)}.")


def _providers() -> Iterator[Finding]:
    for provider, variables in _KEYS.items():
        if found := [variable for variable in variables if os.environ.get(variable, "").strip()]:
            yield Finding(provider, "ok", f"{found[0]} is set. A run's first call shows whether the key works.")
        else:
            yield Finding(provider, "absent", f"Set {' or '.join(variables)} to use {provider}/MODEL.")
    for agent in _AGENTS:
        path = shutil.which(agent)
        yield Finding(f"agent/{agent}", "ok" if path else "absent", f"Found at {path}." if path else "Not on PATH.")


def _config(path: Path) -> Finding:
    try:
        table = files.read_toml(path)
        named = [name for name in PROTOCOLS.targets() if name in table]
        protocols = [name for name in named if name != "train" or "teach" not in named] or ["duel"]
        plans = [set_up(Arguments(protocol, path), None) for protocol in protocols]
    except SparringError as error:
        return Finding("config", "broken", str(error))
    unpriced = [name for name, player in plans[0].players.items() if not player.pricing.known]
    prices = f" No price is known for {', '.join(unpriced)}, so a budget needs one." if unpriced else ""
    return Finding("config", "ok", f"{path} is valid for {' and '.join(protocols)}, and its keys are set.{prices}")
