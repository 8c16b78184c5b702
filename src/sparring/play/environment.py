"""An environment as data, and as the folder that holds it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec

from sparring import files, schema
from sparring.errors import InputError
from sparring.text import fingerprint, well_formed

MaxTurns = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Level = Annotated[int, msgspec.Meta(ge=1, le=1000)]
_PROGRAMS = ("policy.py", "naive.py")
FILES = ("env.py", "hint.txt", *_PROGRAMS, "env.toml")
TAKES_A_LEVEL = re.compile(r"def __init__\((?=[^)]{0,300}\bmax_turns\b)[^)]{0,300}\blevel\b")


class Environment(msgspec.Struct, frozen=True):
    """Untrusted source with its hint. Nothing here has been run.

    Attributes:
        max_turns: The turn budget at `level`.
        naive: The tempting approach, in the form of a policy.
        levels: The highest level that has been checked, or 0 if it takes no level.
        level: The level that is played.
    """

    name: str
    author: str
    domain: str
    source: str
    hint: str
    policy: str | None = None
    max_turns: int = 24
    boxed: bool = False
    naive: str | None = None
    levels: int = 0
    level: int = 1
    turns_per_level: int = 0

    def at(self, level: int | None) -> Self:
        """The same at another level. One that takes no level stays as it is."""
        if not level or not self.levels:
            return self
        turns = self.max_turns + self.turns_per_level * (level - self.level)
        return msgspec.structs.replace(self, level=level, max_turns=turns)

    def version(self, hinted: bool) -> str:
        """Changes when anything changes that a solver could meet."""
        level = [self.level] if self.levels else []
        return fingerprint(self.source, self.max_turns, self.boxed, self.hint if hinted else None, *level)


def at_level(pack: Sequence[Environment], level: int | None, asked_by: str) -> list[Environment]:
    """A pack at the level that a user asked for, if any."""
    if level is not None:
        schema.convert(level, Level, asked_by)
        require_levels(pack, asked_by)
    return [environment.at(level) for environment in pack]


def require_levels(pack: Sequence[Environment], asked_by: str) -> None:
    if not any(environment.levels for environment in pack):
        raise InputError(
            f"{asked_by}: no environment here takes a level. One that does has `level` in its constructor, "
            "and `levels = N` in its env.toml."
        )


class _Details(msgspec.Struct):
    author: schema.Text
    domain: schema.Text
    max_turns: MaxTurns = 24  # at level 1
    boxed: bool = False
    levels: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 0
    level: Level = 1
    turns_per_level: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0

    def __post_init__(self) -> None:
        if not self.levels and (self.level > 1 or self.turns_per_level):
            raise ValueError("`level` and `turns_per_level` need `levels`, the highest level that has been checked")


def read_environment(folder: Path) -> Environment:
    """Read one environment's folder."""
    source, hint = files.read_text(folder / "env.py"), files.read_text(folder / "hint.txt").strip()
    if not hint:
        raise InputError(f"{folder / 'hint.txt'}: the hint is empty.")
    details = schema.convert(files.read_toml(folder / "env.toml"), _Details, str(folder / "env.toml"))
    policy, naive = (files.read_text(path) if path.exists() else None for path in map(folder.joinpath, _PROGRAMS))
    keys = msgspec.structs.asdict(details)
    keys.update(author=details.author.strip(), domain=details.domain.strip())
    level = keys.pop("level")
    return Environment(folder_name(folder), source=source, hint=hint, policy=policy, naive=naive, **keys).at(level)


def folder_name(folder: Path) -> str:
    """The name of a folder, also when it is given as `.`."""
    return well_formed(folder.name if folder.name not in ("", "..") else folder.resolve().name)


def write_environment(folder: Path, environment: Environment) -> None:
    """Write the folder that `read_environment` reads."""
    for name, content in environment_files(environment).items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            files.write_text(folder / name, content)


def environment_files(environment: Environment) -> dict[str, str | None]:
    """The text of each file of an environment's folder, or None for a file that it lacks."""
    values = msgspec.structs.asdict(environment) | {"max_turns": environment.at(1).max_turns}
    details = "".join(
        f"{field.name} = {files.toml_string(value) if isinstance(value, str) else str(value).lower()}\n"
        for field in msgspec.structs.fields(_Details)
        if (value := values[field.name]) != field.default
    )
    contents = (environment.source, environment.hint + "\n", environment.policy, environment.naive, details)
    return dict(zip(FILES, contents, strict=True))


def environment_folders(path: Path) -> list[Path]:
    """The environments at a path: one's own folder, a pack of them, or a run folder that holds a pack."""
    if not path.exists():
        raise InputError(f"{path}: no such folder.")
    if not path.is_dir():
        raise InputError(f"{path}: expected a folder. An environment is a folder that holds env.py.")
    try:
        if _is_environment(path):
            return [path]
        folders = sorted(child for child in path.iterdir() if not child.name.startswith("."))
        found = [folder for folder in folders if _is_environment(folder)]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
    if not found and (path / "environments").is_dir():
        return environment_folders(path / "environments")
    if not found:
        raise InputError(f"{path}: neither this folder nor any folder in it holds an env.py.")
    return found


def _is_environment(folder: Path) -> bool:
    """A half-written one counts, so that it gets an error and is not passed over."""
    return folder.is_dir() and any((folder / name).exists() for name in FILES)
