"""Writes Harbor's task folders.

The agent's image holds no secret. A task of several moves is played against a referee in a second container, and every
task is marked in a container of its own, which gets only the agent's answer or the referee's record of the moves.
"""

import io
import shlex
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from sparring import files
from sparring.export.handoff.rendering import own_files, requirements, write_rendered
from sparring.export.handoff.tasks import Task, packed
from sparring.text import slug

# Many agents are handed the instruction as one argument of a command, which Linux holds to 128 KB.
_LONGEST_PROMPT = 60_000
_PROMPT_FILE, _ARCHIVE = "task.txt", "sparring.zip"


def write_harbor(folder: Path, tasks: Sequence[Task]) -> None:
    """A folder for each task, and a script that tries them without containers."""
    files.write_bytes(archive := folder / _ARCHIVE, _zipped_package())
    for task in tasks:
        _write_task(folder / slug(task.name), task, archive)
    archive.unlink()
    write_rendered(folder / "try.sh", "try")


def _write_task(folder: Path, task: Task, archive: Path) -> None:
    prompt_file = _PROMPT_FILE if len(task.prompt.encode()) > _LONGEST_PROMPT else ""
    values = {"task": task, "kind": task.kind, "prompt_file": prompt_file}
    moves = [shlex.quote(move) for move in task.solution]
    write_rendered(folder / "instruction.md", "instruction", **values)
    write_rendered(folder / "task.toml", "task", name=folder.name, title=files.toml_string(task.name), **values)
    write_rendered(folder / "solution" / "solve.sh", "solve", moves=moves, **values)
    write_rendered(folder / "tests" / "test.sh", "test", **values)
    write_rendered(folder / "environment" / "Dockerfile", "agent_image", **values)
    _write_private_image(folder / "tests", task, archive, serves=False)
    if prompt_file:
        files.write_text(folder / "environment" / prompt_file, task.prompt + "\n")
    if not task.answer_file:
        # The referee's files are then not even sent to the build of the agent's image.
        files.write_text(folder / "environment" / ".dockerignore", "referee\n")
        write_rendered(folder / "environment" / "play", "play")
        write_rendered(folder / "environment" / "docker-compose.yaml", "compose")
        _write_private_image(folder / "environment" / "referee", task, archive, serves=True)


def _write_private_image(folder: Path, task: Task, archive: Path, serves: bool) -> None:
    write_rendered(folder / "Dockerfile", "private_image", serves=serves)
    files.write_text(folder / "requirements.txt", "\n".join(requirements()) + "\n")
    files.write_bytes(folder / "task.json.gz", packed(task))
    try:
        (folder / _ARCHIVE).hardlink_to(archive)  # each task stands alone, yet the disk holds one copy
    except OSError:
        shutil.copyfile(archive, folder / _ARCHIVE)


def _zipped_package() -> bytes:
    """The same files give the same bytes, so that images share their layers."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, path in own_files().items():
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return data.getvalue()
