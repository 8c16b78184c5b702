"""Writes an OpenEnv environment, which serves all the tasks. `sparring.adapters.openenv` is its server."""

from collections.abc import Sequence
from pathlib import Path

from sparring import files
from sparring.export.handoff.rendering import own_files, requirements, write_rendered
from sparring.export.handoff.tasks import Task, packed
from sparring.text import slug

TASKS, SUFFIX = "tasks", ".json.gz"
_TEMPLATES = {
    "openenv.yaml": "openenv",
    "pyproject.toml": "openenv_project",
    "README.md": "openenv_readme",
    "server/app.py": "openenv_app",
    "server/Dockerfile": "openenv_image",
    "validation/runtime.json": "openenv_probe",
}


def write_openenv(folder: Path, tasks: Sequence[Task]) -> None:
    needs = list(map(files.toml_string, requirements()))
    for name, template in _TEMPLATES.items():
        write_rendered(folder / name, template, kind=tasks[0].kind, count=len(tasks), requirements=needs)
    for task in tasks:
        files.write_bytes(folder / TASKS / f"{slug(task.name)}{SUFFIX}", packed(task))
    for name, path in own_files().items():
        files.write_bytes(folder / name, path.read_bytes())
