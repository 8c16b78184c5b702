"""Brings a training run's journal into line with the files beside it, before the run starts."""

import contextlib
import functools
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sparring.engine.config import Config
from sparring.engine.journal import FILE_NAME, TRAINING_FILE, Journal, Scope, stored_name
from sparring.engine.locks import Lock
from sparring.engine.writer import Writer
from sparring.errors import InputError
from sparring.models.spec import ModelSpec
from sparring.protocols.history.sources import FIRST_WORLDS, installed
from sparring.runner.stored import Origin
from sparring.train.checkpoints import checkpoint, last_saved
from sparring.train.inputs import training_lock
from sparring.train.settings import Sources
from sparring.train.steps import STEPS, Plays, Step

T = TypeVar("T")


class _Released(msgspec.Struct):
    """The `training.json` that release 0.1.0 kept in place of a journal."""

    command: str
    pins: dict[str, Any]
    prompts: dict[str, str]
    questions: dict[str, list[tuple[str, str]]]


def prepare(folder: Path) -> None:
    """Take in a folder of 0.1.0, and drop all that came after each adapter's last checkpoint, to be done again."""
    if (folder / TRAINING_FILE).is_file():
        _take_in(folder, _read(folder / TRAINING_FILE, _Released))
    if (folder / FILE_NAME).is_file():
        with contextlib.closing(Writer(folder)) as journal, journal.transaction():
            last = functools.cache(last_saved)
            for *adapter, _, step in journal.scopes_with(Step, ()):
                if int(step) > last(folder.joinpath(*adapter)):
                    journal.drop_records((*adapter, STEPS, step))


def _take_in(folder: Path, old: _Released) -> None:
    """The judge's journal becomes the run's. The origin is stored last, so a migration that was killed starts anew."""
    with contextlib.closing(Writer(folder)) as journal:
        if journal.meta("origin", Origin):
            return
        if (folder / "judge" / FILE_NAME).is_file():
            with Journal.read(folder / "judge") as judges:
                judges.db.backup(journal.db)
    with contextlib.closing(Writer(folder)) as journal, journal.transaction():  # anew, since its file was replaced
        for path in sorted(folder.glob(f"judge-*/{FILE_NAME}")):  # each further process had a journal of its own
            with Journal.read(path.parent) as other:
                journal.copy_calls(other, (path.parent.name,))
        _migrate(journal, old)


def _migrate(journal: Writer, old: _Released) -> None:
    """Make records of the logs and evaluations. The config was not stored, so the next start supplies it."""

    def add(scope: Scope, key: str, record: Step | Plays) -> None:
        journal.add_record(scope, key, stored_name(type(record)), msgspec.json.encode(record).decode())

    for folder in (journal.folder, *journal.folder.glob("sets/*/copy-*")):
        scope, saved = (*folder.relative_to(journal.folder).parts, STEPS), last_saved(folder)
        log = _read(checkpoint(folder, saved) / "steps.json", list[Step]) if saved else []
        for step in log:
            add((*scope, str(step.step)), "", step)
        for path in folder.glob("evaluations/step-*-*.json"):
            _, number, suite = path.stem.split("-", 2)
            if int(number) <= len(log):
                add((*scope, number, suite), "0", _read(path, Plays))
    locks = [training_lock(old.pins | {"train.kl": 0.0})]
    for judge in old.pins.get("the judge") or ():  # its replies are found by the digest of these very settings
        name = old.pins["train.hacking"]["judge"]
        locks.append(Lock(f"models.{name}.", judge, f"{name}@{judge['revision']}" if "revision" in judge else name))
    models = {"learner": ModelSpec(old.pins["models.*.model"])}
    config: Config = Config(protocol=old.command, models=models, settings={})
    worlds = [installed()[name] for name in FIRST_WORLDS]
    sources = Sources(worlds=worlds, held_out_worlds=worlds, questions=old.questions)
    stored = {"config": config, "sources": sources, "pins": {e.key: e.values for e in locks}}
    defaults = {"repeats": 1} if old.command == "teach" else {}
    journal.put_meta(stored | {"origin": Origin("0.1.0", 1, defaults, old.prompts)})


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{path}: damaged: {error}. Restore it, or give another --out.") from None
