"""An environment as data, and as the folder that holds it."""

from pathlib import Path
from typing import Annotated

import msgspec

from sparring import files, schema
from sparring.errors import InputError
from sparring.text import fingerprint, well_formed

MaxTurns = Annotated[int, msgspec.Meta(ge=1, le=1000)]
FILES = ("env.py", "hint.txt", "policy.py", "env.toml")


class Environment(msgspec.Struct, frozen=True):
    """Untrusted source with its hint. Nothing here has been run."""

    name: str
    author: str
    domain: str
    source: str
    hint: str
    policy: str | None = None
    max_turns: int = 24
    boxed: bool = False

    def version(self, hinted: bool) -> str:
        """Changes when anything changes that a solver could meet."""
        return fingerprint(self.source, self.max_turns, self.boxed, self.hint if hinted else None)


class _Details(msgspec.Struct):
    author: schema.Text
    domain: schema.Text
    max_turns: MaxTurns = 24
    boxed: bool = False


def read_environment(folder: Path) -> Environment:
    """Read one environment's folder."""
    source, hint = files.read_text(folder / "env.py"), files.read_text(folder / "hint.txt").strip()
    if not hint:
        raise InputError(f"{folder / 'hint.txt'}: the hint is empty.")
    details = schema.convert(files.read_toml(folder / "env.toml"), _Details, str(folder / "env.toml"))
    policy = files.read_text(folder / "policy.py") if (folder / "policy.py").exists() else None
    author, domain = details.author.strip(), details.domain.strip()
    return Environment(folder_name(folder), author, domain, source, hint, policy, details.max_turns, details.boxed)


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
    details = [
        f"author = {files.toml_string(environment.author)}",
        f"domain = {files.toml_string(environment.domain)}",
        *([f"max_turns = {environment.max_turns}"] if environment.max_turns != 24 else []),
        *(["boxed = true"] if environment.boxed else []),
    ]
    contents = (environment.source, environment.hint + "\n", environment.policy, "\n".join(details) + "\n")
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
