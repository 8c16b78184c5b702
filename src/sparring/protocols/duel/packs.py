"""Where a duel's ready-made environments and its brief come from."""

from pathlib import Path

from sparring import files
from sparring.content.packs import pack_folders
from sparring.errors import InputError
from sparring.play.environment import Environment, read_environment
from sparring.protocols.duel.records import Sources


def read_pack(name: str, base: Path, stored: Sources | None) -> list[Environment]:
    """A run outlives its pack's folder, and any change that a release makes to the bundled one."""
    if stored and stored.pack_name == name and not (base / Path(name).expanduser()).exists():
        return stored.pack
    return [read_environment(folder) for folder in pack_folders(name, base)]


def read_brief(name: str | None, base: Path, stored: Sources | None) -> str:
    if name is None:
        return ""
    path = base / Path(name).expanduser()
    if stored and stored.brief and not path.exists():
        return stored.brief
    if not (brief := files.read_text(path).strip()):
        raise InputError(f"{path}: the brief is empty.")
    return brief
