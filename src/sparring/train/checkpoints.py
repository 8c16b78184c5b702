"""An adapter's files. Whatever is there under its own name is whole, however the last process ended."""

import contextlib
import filecmp
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sparring.engine.writer import disk_trouble
from sparring.models.tuning import OPTIMIZER_FILE, whole_folder
from sparring.run_files import set_aside

if TYPE_CHECKING:
    from sparring.models.learner import Learner


def saved_steps(folder: Path) -> list[int]:
    """The steps that have a checkpoint, in order."""
    names = (re.fullmatch(r"step-([1-9]\d*)", path.name) for path in folder.glob("checkpoints/step-*"))
    return sorted(int(name[1]) for name in names if name)


def last_saved(folder: Path) -> int:
    """The step from which training can go on, or 0."""
    return max(saved_steps(folder), default=0)


def checkpoint(folder: Path, step: int) -> Path:
    return folder / "checkpoints" / f"step-{step}"


def save_checkpoint(folder: Path, learner: "Learner", step: int) -> None:
    """The last two can be resumed. Earlier ones keep only their adapters."""
    with _writing(folder), whole_folder(checkpoint(folder, step)) as partial:
        learner.save_state(partial)
    for earlier in saved_steps(folder)[:-2]:
        (checkpoint(folder, earlier) / OPTIMIZER_FILE).unlink(missing_ok=True)
    for leftover in folder.glob("checkpoints/.step-*"):
        shutil.rmtree(leftover, ignore_errors=True)


def publish_adapter(folder: Path, step: int) -> None:
    """Copy a checkpoint's adapter to `adapter/`. One that holds anything but such copies is first moved aside."""

    def is_copy(path: Path) -> bool:
        originals = (checkpoint(folder, each) / path.name for each in reversed(saved_steps(folder)))
        return any(original.is_file() and filecmp.cmp(original, path, shallow=False) for original in originals)

    if not all(map(is_copy, (folder / "adapter").glob("*"))):
        set_aside(folder / "adapter")
    with _writing(folder), whole_folder(folder / "adapter") as partial:
        for path in checkpoint(folder, step).glob("adapter_*"):
            shutil.copy(path, partial)


def write_log(folder: Path, line: bytes, mode: str) -> None:
    """`steps.jsonl` is for watching. Each start writes it afresh, so a torn line does no harm."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "steps.jsonl").open(mode) as file:
            file.write(line)


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # on a full disk, torch and safetensors raise errors of their own
        raise disk_trouble(folder, error) from None
