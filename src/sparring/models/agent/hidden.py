"""Finds the places on this machine that may hold answers, other conversations or secrets."""

import contextlib
import importlib.metadata
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sparring.models.agent.events import read_object
from sparring.models.agent.home import LOCATING_VARIABLES, Home

PACKAGE = Path(__file__).resolve().parents[2]
_CACHES = ("UV_CACHE_DIR", "PIP_CACHE_DIR", "CODEX_SQLITE_HOME")


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, it survives a loop of links


def search_path() -> list[Path]:
    return [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]


def answers(private: Iterable[Path]) -> set[Path]:
    """The run's own files and every copy of this package, with what they link to and the git stores around them."""
    named = [real(path) for path in private]
    found = {*named, *(target for path in named for target in _linked_from(path)), *_packages()}
    if sys.pycache_prefix:
        found.add(real(sys.pycache_prefix))
    return found | {store for path in found for store in _git_stores(path)}


def personal(client_state: Iterable[str]) -> set[Path]:
    """The home folder, what variables have moved out of it, and the checkouts of this package's source."""
    state = [path for name in client_state for path in (Path.home() / name, Home().locate(name))]
    linked = [path for folder in state for path in folder.glob("*/") if path.is_symlink()]
    moved = [Path(os.environ[name]) for name in (*LOCATING_VARIABLES, *_CACHES) if os.environ.get(name)]
    # Programs are installed in .local, which also holds the data of all others.
    return set(map(real, (Path.home(), Path.home() / ".local", *state, *linked, *moved, *_checkouts()))) - {Path("/")}


def _packages() -> set[Path]:
    """This copy, and those that another Python on the search path would import."""
    found = [PACKAGE, *(Path(folder, PACKAGE.name) for folder in sys.path)]
    for programs in search_path():
        with contextlib.suppress(OSError):  # it may be another user's
            found += programs.parent.glob(f"lib/python*/*-packages/{PACKAGE.name}")
    return {real(path) for path in found if os.access(path / "__init__.py", os.F_OK)}


def _checkouts() -> Iterator[Path]:
    """The source that a copy runs from, or that it was installed from. Its tests and examples hold answers too."""
    for package in _packages():
        if package.parent.name == "src" and os.access(package.parents[1] / "pyproject.toml", os.F_OK):
            yield package.parents[1]
    for installed in importlib.metadata.distributions(name=PACKAGE.name):
        source = urlsplit(read_object(installed.read_text("direct_url.json") or "").text("url"))
        if source.scheme == "file":
            yield Path(unquote(source.path))


def _linked_from(folder: Path) -> Iterator[Path]:
    """A pack may be made of links to environments, or to their files."""
    with contextlib.suppress(OSError):
        for entry in folder.iterdir():
            inner = entry.glob("*") if entry.is_dir() else []
            yield from (real(path) for path in (entry, *inner) if path.is_symlink())


def _git_stores(path: Path) -> Iterator[Path]:
    """The stores of the repositories around a path, which may hold copies of it."""
    for folder in path.parents:
        git = folder / ".git"
        with contextlib.suppress(OSError, ValueError):
            if git.is_dir():
                yield real(git)
            elif (pointer := git.read_text(encoding="utf-8")).startswith("gitdir:"):  # a worktree or a submodule
                store = real(folder / pointer.removeprefix("gitdir:").strip())
                yield store.parent.parent if store.parent.name == "worktrees" else store
