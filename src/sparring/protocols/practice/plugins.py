"""Loads users' memory classes. They are trusted code, and run in this process."""

import contextlib
import importlib
import inspect
import re
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path

from sparring.errors import InputError, Missing, Stopped, suggestion
from sparring.protocols.practice.memory import Memory
from sparring.protocols.practice.records import Plugin
from sparring.protocols.practice.settings import PATHWAYS, TRAINING
from sparring.text import digest, fingerprint, shorten, well_formed

_OURS = (*PATHWAYS, TRAINING)
_METHODS = {"learn": ("episode", "ask"), "recall": ()}


def read_plugins(pathways: list[str], base: Path) -> dict[str, Plugin]:
    """Each pathway that is not ours is built once here, so that a fault shows before any call."""
    plugins = {}
    for pathway in pathways:
        if pathway in _OURS:
            continue
        if not re.fullmatch(r".+:\w+", pathway):
            own = "Name your own memory as package.module:Class or file.py:Class."
            raise InputError(f"practice.pathways: unknown pathway '{pathway}'. {suggestion(pathway, _OURS)} {own}")
        folder = str(base.resolve())
        with printing_aside():
            memory = build_memory(pathway, folder)
        plugins[pathway] = Plugin(folder, version_of(memory))
    return plugins


def version_of(memory: Memory) -> str:
    """The fingerprint of the file that defines a memory's class."""
    file = getattr(sys.modules.get(type(memory).__module__), "__file__", None)
    return digest(Path(file).read_bytes()).hex()[:12] if file else ""


def check_unedited(pathway: str, before: str, now: str) -> None:
    """Refuse a second version of a memory, since one curve would then measure both."""
    if before != now:
        raise InputError(
            f"practice.pathways: {pathway}: its code has changed since this run began to use it. Change it back, "
            "or name a copy of the edited file as a new pathway, or use another --out."
        )


def build_memory(pathway: str, folder: str, owner: str = "") -> Memory:
    place, _, name = pathway.rpartition(":")
    with blamed(pathway, "importing it"):
        module = _import(place, Path(folder), owner)
    if not callable(kind := getattr(module, name, None)):
        classes = [key for key, value in vars(module).items() if isinstance(value, type) and hasattr(value, "recall")]
        hint = suggestion(name, classes) if classes else ""
        raise InputError(f"practice.pathways: {pathway}: there is no class '{name}'. {hint}".rstrip())
    with blamed(pathway, f"{name}()"):
        memory: Memory = kind()
    for method, arguments in _METHODS.items():
        try:
            inspect.signature(getattr(memory, method)).bind(*arguments)
        except (AttributeError, TypeError):
            wanted = f"{method}({', '.join(['self', *arguments])})"
            raise InputError(f"practice.pathways: {pathway}: a memory needs the method {wanted}.") from None
    return memory


@contextlib.contextmanager
def blamed(pathway: str, doing: str) -> Iterator[None]:
    """Turns a failure of the user's code into a message that says where it was."""
    try:
        yield
    except (Missing, Stopped):
        raise
    except (Exception, SystemExit) as error:
        ours = (str(Path(__file__).parents[2]), "<frozen", importlib.__file__)
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        cause = well_formed(shorten(f"{type(error).__name__}: {error}", 500)).rstrip(".")
        raise InputError(f"practice.pathways: {pathway}: {doing} raised {cause}{where}.") from None


def printing_aside() -> contextlib.AbstractContextManager[object]:
    """Sends what a memory prints to standard error, where it cannot spoil `--json`."""
    return contextlib.nullcontext() if sys.stdout is sys.stderr else contextlib.redirect_stdout(sys.stderr)


def _import(place: str, folder: Path, owner: str) -> types.ModuleType:
    """A file beside the config comes first. It runs afresh for each memory, so that no global joins two of them."""
    is_path = place.lower().endswith(".py")
    file = folder / (Path(place).expanduser() if is_path else f"{place}.py")
    is_file = is_path or file.is_file()
    # Last on the path, so that no neighbour of the config hides an installed module.
    if (home := str(file.parent if is_file else folder)) not in sys.path:
        sys.path.append(home)
    importlib.invalidate_caches()
    if not is_file:
        return importlib.import_module(place)
    name = f"sparring_memory_{fingerprint(str(file), owner)}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
