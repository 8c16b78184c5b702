"""Finds environments by path, or by name among the bundled ones."""

import re
from collections.abc import Callable
from pathlib import Path

from sparring.errors import InputError, suggestion
from sparring.play.environment import Environment, at_level, environment_folders, read_environment

BUNDLED = Path(__file__).parent / "environments"


def find_environment(name: str) -> Path:
    """The folder of one environment, given as a path or as the name of a bundled one."""
    if Path(name).exists():
        folders = environment_folders(Path(name))
        if len(folders) > 1:
            raise InputError(f"{name} holds {len(folders)} environments. Name one, such as {folders[0]}.")
        return folders[0]
    bundled = {folder.name: folder for folder in environment_folders(BUNDLED)}
    if name not in bundled:
        raise InputError(f"{name}: neither a folder nor a bundled environment. {suggestion(name, bundled)}")
    return bundled[name]


def pack_folders(name: str, base: Path) -> list[Path]:
    """The folders of a pack. `bundled` is ours, unless the user has a folder of that name."""
    path = base / Path(name).expanduser()
    return environment_folders(BUNDLED if name == "bundled" and not path.exists() else path)


def read_pack(name: str, base: Path, find: Callable[[str, Path], list[Path]] = pack_folders) -> list[Environment]:
    """The environments of a pack. `NAME@5` is the pack `NAME` at level 5."""
    found = None if (base / Path(name).expanduser()).exists() else re.fullmatch(r"(.+)@(\d{1,9})", name)
    pack = [read_environment(folder) for folder in find(found[1] if found else name, base)]
    return at_level(pack, int(found[2]) if found else None, name)


def read_one(name: str) -> Environment:
    """As `read_pack`, for what `find_environment` finds."""
    return read_pack(name, Path(), lambda name, _: [find_environment(name)])[0]
