"""Finds worlds, and calls the simulator on them: in process if they are installed, and else in the sandbox."""

import functools
import importlib.util
import json
import re
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sparring.content import worlds
from sparring.errors import InputError, suggestion
from sparring.files import read_text
from sparring.plugins import Registry
from sparring.protocols.history.simulator import contract, service
from sparring.sandbox import Guest, Sandbox, SandboxError

T = TypeVar("T")
WORLD_FILE = "world.py"
# Training runs of release 0.1.0 stored no worlds, and go on with these.
FIRST_WORLDS = (
    *("access", "bookings", "budget", "campaign", "clinic", "fleet"),
    *("lab", "league", "payments", "review", "tickets", "warehouse"),
)
_HERE = Path(__file__).parent
_LOADING: dict[str, Any] = {"cpu": 10, "timeout": 45}  # seconds
_WORKING: dict[str, Any] = {"cpu": 30, "timeout": 180}
_OUR_TRACES = re.compile(r"^[\w.]*(?:ContractError|Unreadable): | \(<source>, line .*")


class WorldError(InputError):
    """A world broke the contract, raised or passed a limit. `cause` says how, without the world's name."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, _OUR_TRACES.sub("", cause)

    def __str__(self) -> str:
        return f"The world '{self.name}' failed: {self.cause}"


@dataclass(frozen=True)
class WorldSource:
    """A world's file. Only one that is `trusted` runs outside the sandbox."""

    name: str
    text: str
    trusted: bool = False


@functools.cache
def installed() -> dict[str, WorldSource]:
    """The bundled worlds, and the modules that other packages name in the entry point group `sparring.worlds`."""
    paths = {path.stem: path for path in Path(worlds.__file__).parent.glob("[!_]*.py")}
    for name, module in Registry("world", "sparring.worlds", {}).targets().items():
        spec = importlib.util.find_spec(module)
        if not spec or not spec.origin:
            raise InputError(f"The entry point '{name}' in sparring.worlds must name a module, not '{module}'.")
        paths.setdefault(name, Path(spec.origin))
    return {name: WorldSource(name, read_text(paths[name]), trusted=True) for name in sorted(paths)}


def stored(name: str, text: str) -> WorldSource:
    """A world whose text a run kept. It is trusted only if it is still, letter for letter, an installed one."""
    return WorldSource(name, text, any(world.text == text for world in installed().values()))


def find_worlds(names: Iterable[str], base: Path = Path()) -> list[WorldSource]:
    """Each is an installed world, a folder that holds world.py, that file, or a folder of such folders."""
    found: dict[str, WorldSource] = {}
    for name in names:
        for world in _worlds_at(name, base):
            if found.setdefault(world.name, world).text != world.text:
                raise InputError(f"Two different worlds are named '{world.name}'. Rename the folder of one.")
    return [found[name] for name in sorted(found)]


def _worlds_at(name: str, base: Path) -> list[WorldSource]:
    path = base / Path(name).expanduser()
    if name in installed():
        if (path / WORLD_FILE).exists():
            advice = f"Write {name}/{WORLD_FILE}, or rename the folder."
            raise InputError(f"'{name}' is both an installed world and a folder. {advice}")
        return [installed()[name]]
    if not name or not path.exists():
        raise InputError(f"'{name}' is neither a world nor a folder. {suggestion(name, installed())}")
    files = [path] if path.is_file() else [*path.glob(WORLD_FILE)] or sorted(path.glob(f"*/{WORLD_FILE}"))
    if not files:
        raise InputError(f"{path}: holds no {WORLD_FILE}, and no folder that does.")
    return [WorldSource(world_name(file), read_text(file)) for file in files]


def world_name(file: Path) -> str:
    """A world.py goes by its folder's name, and any other file by its own."""
    return file.resolve().parent.name if file.name == WORLD_FILE else file.stem


def call_here(world: WorldSource, function: str, *arguments: object) -> Any:
    """Call a function of `simulator.service` on a trusted world."""
    if not world.trusted:
        raise ValueError(f"the world '{world.name}' may only run in the sandbox")
    try:
        return getattr(service, function)(world.text, *arguments)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == contract.FILE]
        place = f" ({contract.FILE}, line {frames[-1].lineno})" if frames else ""
        raise WorldError(world.name, f"{type(error).__name__}: {error}{place}") from error


async def call(
    box: Sandbox | None, world: WorldSource, returns: type[T], function: str, *arguments: object, hash_seed: int = 0
) -> T:
    """Call a function of `simulator.service` on any world. A trusted one needs no `box`."""
    if world.trusted or box is None:
        return msgspec.convert(call_here(world, function, *arguments), returns)
    harness, modules = _shipment()
    try:
        with Guest(box, harness, hash_seed=hash_seed) as guest:
            await guest.call("load", modules, service.__name__, world.text, **_LOADING)
            reply = await guest.call(
                "call", service.__name__, function, json.dumps([world.text, *arguments]), **_WORKING
            )
        return msgspec.json.decode(reply, type=returns)
    except SandboxError as error:
        raise WorldError(world.name, str(error)) from None
    except (msgspec.DecodeError, TypeError, UnicodeError) as error:
        raise WorldError(world.name, f"its output has the wrong shape: {error}") from None


@functools.cache
def _shipment() -> tuple[str, dict[str, str]]:
    """The harness, and the simulator's modules by name. The packages above it are sent empty."""
    above = __name__.split(".")[:-1]
    modules = {".".join(above[:depth]): "" for depth in range(1, len(above) + 1)}
    for path in (_HERE / "simulator").rglob("*.py"):
        name = ".".join([*above, *path.relative_to(_HERE).with_suffix("").parts])
        modules[name.removesuffix(".__init__")] = read_text(path)
    return read_text(_HERE / "harness.py"), modules
