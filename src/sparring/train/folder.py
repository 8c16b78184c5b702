"""A training run's folder. Whatever is in it under its own name is whole, however the last process ended."""

import contextlib
import filecmp
import json
import re
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sparring import files
from sparring.engine.journal import FILE_NAME, TRAINING_FILE
from sparring.engine.private import make_private_folder
from sparring.errors import InputError
from sparring.models.secret_finding import hidden_like
from sparring.models.tuning import OPTIMIZER_FILE, whole_folder
from sparring.run_files import set_aside
from sparring.text import slug
from sparring.train.steps import Step

if TYPE_CHECKING:
    from sparring.models.learner import Learner

T = TypeVar("T")
_FORMAT = 1
_LOG, _CHECKPOINTS, _EVALUATIONS = "steps.jsonl", "checkpoints", "evaluations"


class Manifest(msgspec.Struct):
    """What a run's work rests on. A resumed run must have the same `pins`, and uses these prompts and questions."""

    command: str
    pins: dict[str, Any] = {}
    prompts: dict[str, str] = {}
    questions: dict[str, list[tuple[str, str]]] = {}
    format: int = _FORMAT


def read_json(path: Path, kind: type[T]) -> T | None:
    """A file that a run wrote, or None if it has not."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged: {error}. Restore it, or give another --out.") from None


def write_json(path: Path, value: object) -> None:
    files.write_text(path, msgspec.json.encode(value).decode() + "\n")


def stored_manifest(folder: Path, command: str) -> Manifest | None:
    """None until some work is saved, so that a run that never started can be mended in place."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Give another --out.")
    manifest = read_json(folder / TRAINING_FILE, Manifest)
    if manifest is None:
        taken = (FILE_NAME, "result.json", "adapter", _CHECKPOINTS, _EVALUATIONS)
        if found := [name for name in taken if (folder / name).exists()]:
            raise InputError(f"{folder} holds a {found[0]} that is no training run's. Give another --out.")
        return None
    if manifest.format > _FORMAT:
        raise InputError(f"{folder} was made by a later release of Sparring. Upgrade to resume it.")
    if manifest.command != command:
        raise InputError(f"{folder} holds a run of `sparring {manifest.command}`. Give another --out.")
    return manifest if checkpoints(folder) or any((folder / _EVALUATIONS).glob("[!.]*")) else None


def check_unchanged(folder: Path, was: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Refuse to mix two runs. A setting that a later release adds is not in `was`, and is let through."""
    # A secret that is hidden in only one of the two is no difference.
    was = hidden_like(dict(was), dict(now))
    now = hidden_like(dict(now), was)
    if changed := [key for key in was if was[key] != now.get(key)]:
        settings = [key for key in changed if " " not in key]
        told = [f"{key} was {json.dumps(was[key])} and is now {json.dumps(now.get(key))}" for key in settings]
        told = told or [f"{key} changed" for key in changed]
        raise InputError(f"{folder} cannot resume: {'; '.join(told)}. Undo that, or give another --out.")


@contextlib.contextmanager
def claimed(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Keep other runs out of the folder, with SQLite's lock, which ends with the process however that ends."""
    make_private_folder(folder)
    with contextlib.ExitStack() as stack:
        try:
            lock = sqlite3.connect(folder / ".lock", timeout=0, isolation_level=None)
            stack.callback(lock.close)
            lock.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            cause = "another run is using it" if "locked" in str(error) else f"cannot be written to: {error}"
            raise InputError(f"{folder}: {cause}.") from None
        write_json(folder / TRAINING_FILE, manifest)
        yield


def checkpoints(folder: Path) -> list[int]:
    """The steps that have one, in order."""
    names = (re.fullmatch(r"step-([1-9]\d*)", path.name) for path in (folder / _CHECKPOINTS).glob("step-*"))
    return sorted(int(name[1]) for name in names if name)


def checkpoint(folder: Path, step: int) -> Path:
    return folder / _CHECKPOINTS / f"step-{step}"


def saved_steps(folder: Path) -> list[Step]:
    """The records up to the last checkpoint."""
    if not (steps := checkpoints(folder)):
        return []
    last = checkpoint(folder, steps[-1])
    if (log := read_json(last / "steps.json", list[Step])) is None:
        raise InputError(f"{last}: only a run's last two checkpoints can be resumed. Give another --out.")
    return log


def save_checkpoint(folder: Path, learner: "Learner", log: Sequence[Step]) -> None:
    """The last two can be resumed. Earlier ones keep only their adapters."""
    earlier = checkpoints(folder)[:-1]
    with whole_folder(checkpoint(folder, len(log))) as partial:
        learner.save_state(partial)
        write_json(partial / "steps.json", log)
    for step in earlier:
        for name in (OPTIMIZER_FILE, "steps.json"):
            (checkpoint(folder, step) / name).unlink(missing_ok=True)
    for leftover in (folder / _CHECKPOINTS).glob(".step-*"):
        shutil.rmtree(leftover, ignore_errors=True)


def publish_adapter(folder: Path, step: int) -> None:
    """Copy a checkpoint's adapter to `adapter/`. One that holds anything but such copies is first moved aside."""

    def is_copy(path: Path) -> bool:
        originals = (checkpoint(folder, each) / path.name for each in reversed(checkpoints(folder)))
        return any(original.is_file() and filecmp.cmp(original, path, shallow=False) for original in originals)

    if not all(map(is_copy, (folder / "adapter").glob("*"))):
        set_aside(folder / "adapter")
    with whole_folder(folder / "adapter") as partial:
        for path in checkpoint(folder, step).glob("adapter_*"):
            shutil.copy(path, partial)


def evaluation(folder: Path, step: int, suite: str) -> Path:
    return folder / _EVALUATIONS / f"step-{step}-{slug(suite)}.json"


def rewind(folder: Path, log: Sequence[Step]) -> None:
    """Drop all that came after the last checkpoint, since those steps will be taken again."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _LOG).write_bytes(msgspec.json.Encoder().encode_lines(log))
    for path in (folder / _EVALUATIONS).glob("step-*"):
        if (step := re.match(r"step-(\d+)-", path.name)) and int(step[1]) > len(log):
            path.unlink()


def log_step(folder: Path, step: Step) -> None:
    """The log is for watching. `rewind` writes it afresh, so a torn line does no harm."""
    with (folder / _LOG).open("ab") as file:
        file.write(msgspec.json.encode(step) + b"\n")
