"""Writes what a user names with `--out`, whole, and replaces only what the same command wrote and nobody has edited."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sparring import files
from sparring.errors import InputError

# In an exported folder: the digest of each file that was written, by format.
RECEIPT = ".sparring-export.json"
_Receipt = dict[str, dict[str, str]]
_ADVICE = "Remove it, or use another --out."


@contextlib.contextmanager
def one_file(out: Path, command: str) -> Iterator[Path]:
    """A path to write, which then becomes `out`. A hidden file beside it keeps its digest."""
    if out.exists() and not out.is_file():
        raise InputError(f"{out}: not a file that can be replaced. Use another --out.")
    target = out.resolve()  # a link stays a link
    receipt = target.with_name(f".{target.name}.sparring")

    def present() -> list[str]:
        """The receipt's line for the file that is there, if any."""
        lines = [f"{command} {_digest(target)}"] if target.exists() and target.stat().st_size else []
        if lines and not (receipt.is_file() and lines[0] in receipt.read_text("ascii", "replace").splitlines()):
            cause = f"`sparring {command}` did not write it, or it has been edited since"
            raise InputError(f"{out}: exists, and {cause}. {_ADVICE}")
        return lines

    present()
    with _aside(target) as stage:
        yield (new := stage / target.name)
        line = f"{command} {_digest(new)}"
        # The file may have been edited meanwhile. The receipt names both versions while either may be there.
        files.write_text(receipt, "\n".join([*present(), line]))
        new.replace(target)
        files.write_text(receipt, line + "\n")


@contextlib.contextmanager
def many_files(out: Path, kind: str) -> Iterator[Path]:
    """A folder to fill, whose files then take the place of those that this `kind` last wrote in `out`."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: a file, and this export is a folder. Use another --out.")
    with _aside(out.resolve()) as stage:
        yield stage
        made = {path.relative_to(stage).as_posix(): _digest(path) for path in stage.rglob("*") if path.is_file()}
        receipt = _read_receipt(out)
        ours = {name for name, digest in receipt.get(kind, {}).items() if _is_untouched(out, name, digest)}
        for name in sorted(made.keys() - ours):
            _refuse_if_taken(out, name)
        if not out.exists():
            files.write_text(stage / RECEIPT, json.dumps({kind: made}, sort_keys=True))
            out.resolve().parent.mkdir(parents=True, exist_ok=True)
            stage.rename(out.resolve())
            return
        # In this order the receipt covers every file at every moment, so an export that is cut short can be redone.
        for name in ours:
            _remove(out, name)
        files.write_text(out / RECEIPT, json.dumps(receipt | {kind: made}, sort_keys=True))
        for name in made:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(out / name)


@contextlib.contextmanager
def _aside(out: Path) -> Iterator[Path]:
    """A hidden folder on the same disk. An export that fails leaves nothing, not even the parents of `out`."""
    home = next(path for path in (out, *out.parents) if path.exists() and (path != out or out.is_dir()))
    if not home.is_dir():
        raise InputError(f"{home}: a file, so it cannot hold {out.name}.")
    stage = home / f".sparring-{os.urandom(6).hex()}"
    try:
        stage.mkdir()
    except OSError as error:
        raise InputError(f"{home}: {error.strerror}.") from None
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _read_receipt(out: Path) -> _Receipt:
    try:
        return msgspec.json.decode((out / RECEIPT).read_bytes(), type=_Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_untouched(out: Path, name: str, digest: str) -> bool:
    path = out / name
    return path.is_file() and path.resolve().is_relative_to(out.resolve()) and _digest(path) == digest


def _refuse_if_taken(out: Path, name: str) -> None:
    blocking = [out / parent for parent in Path(name).parents if (out / parent).is_file()]
    if os.path.lexists(out / name) or blocking:
        path = blocking[0] if blocking else out / name
        raise InputError(f"{path}: exists, and is not as an earlier export left it. {_ADVICE}")


def _remove(out: Path, name: str) -> None:
    (out / name).unlink()
    for parent in Path(name).parents[:-1]:
        with contextlib.suppress(OSError):  # it holds something else
            (out / parent).rmdir()
