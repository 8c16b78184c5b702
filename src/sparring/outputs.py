"""Writes what a user names with `--out`, whole, and replaces only what the same command wrote and nobody has edited."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sparring import files
from sparring.errors import InputError
from sparring.written import Written

LEDGER = ".exported"  # not a run's, since an export may go in a run's folder
_FIRST_RECEIPT = ".sparring-export.json"  # where 0.1.0 kept the SHA-256 of each file, by format
_ADVICE = "Remove it, or use another --out."


@contextlib.contextmanager
def one_file(out: Path, command: str) -> Iterator[Path]:
    """A path to write, which then becomes `out`. A hidden file beside it keeps its digest."""
    if out.exists() and not out.is_file():
        raise InputError(f"{out}: not a file that can be replaced. Use another --out.")
    target = out.resolve()  # a link stays a link
    written = Written(target.with_name(f".{target.name}.sparring"), command)

    def refuse_if_taken() -> None:
        if target.exists() and target.stat().st_size and not written.is_untouched(target.name):
            cause = f"`sparring {command}` did not write it, or it has been edited since"
            raise InputError(f"{out}: exists, and {cause}. {_ADVICE}")

    refuse_if_taken()
    with _aside(target) as stage:
        yield (new := stage / target.name)
        written.record([(target.name, new)])
        refuse_if_taken()  # it may have been edited meanwhile
        new.replace(target)


@contextlib.contextmanager
def many_files(out: Path, kind: str) -> Iterator[Path]:
    """A folder to fill, whose files then take the place of those that this `kind` last wrote in `out`."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: a file, and this export is a folder. Use another --out.")
    with _aside(out.resolve()) as stage:
        yield stage
        made = {path.relative_to(stage).as_posix(): path for path in stage.rglob("*") if path.is_file()}
        if not out.exists():
            Written(stage / LEDGER, kind).record(made.items())
            out.resolve().parent.mkdir(parents=True, exist_ok=True)
            stage.rename(out.resolve())
            return
        written = Written(out / LEDGER, kind)
        ours = {*filter(written.is_untouched, written.names), *filter(written.is_inside, _first_exported(out, kind))}
        for name in sorted(made.keys() - ours):
            if path := written.obstacle(name):
                raise InputError(f"{path}: exists, and is not as an earlier export left it. {_ADVICE}")
        written.record(made.items())
        for name in ours:
            written.remove(name)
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


def _first_exported(out: Path, kind: str) -> list[str]:
    """The files that 0.1.0 exported, and that nobody has edited."""
    try:
        digests = msgspec.json.decode((out / _FIRST_RECEIPT).read_bytes(), type=dict[str, dict[str, str]]).get(kind, {})
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return [name for name, digest in digests.items() if (out / name).is_file() and files.sha256(out / name) == digest]
