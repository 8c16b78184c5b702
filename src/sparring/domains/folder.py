"""Reads a domain's folder: its policy, its state, its tools and its tasks."""

import contextlib
import functools
import json
from pathlib import Path
from typing import Any

import msgspec

from sparring import content, files, schema
from sparring.domains.backend import Action
from sparring.domains.toolbox import Module, Toolbox
from sparring.errors import InputError, suggestion
from sparring.grading.states import Comparer
from sparring.models.types import Tool
from sparring.sandbox import Sandbox
from sparring.sandbox.tool_module import Changes, changes_between
from sparring.tables import Column, read_table
from sparring.tables.json_values import as_data, parse_json
from sparring.text import fingerprint

BUNDLED = Path(content.__file__).parent / "domains"
POLICY, DB, TOOLS, TASKS, OPTIONS = "policy.md", "db.json", "tools.py", "tasks.jsonl", "domain.toml"
_LARGEST_DB = 64 * 2**20


class Task(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row of tasks.jsonl: the user's scenario, the reference calls, the facts to tell, and records to add."""

    id: str
    user: schema.Text
    actions: list[Action]
    say: list[schema.Text] = []
    db: dict[str, Any] = {}

    @property
    def key(self) -> str:
        return self.id

    @property
    def version(self) -> str:
        return fingerprint(msgspec.to_builtins(self))


class Options(msgspec.Struct, frozen=True):
    """The optional domain.toml. `ordered` and `ignore` name fields of the state."""

    sandboxed: bool = False
    python: str | None = None
    ordered: list[str] = []
    ignore: list[str] = []


class Domain(msgspec.Struct, frozen=True, dict=True):
    """A run stores all of this, so reading the run needs neither the folder nor its code.

    `likely_writers` names the tools whose code looks as if it writes.
    """

    name: str
    policy: str
    module: Module
    tasks: list[Task]
    options: Options
    tools: tuple[Tool, ...] = ()
    likely_writers: list[str] = []
    warnings: list[str] = []

    @functools.cached_property
    def db(self) -> Any:
        """The state in db.json. Other states share its parts, so it must never be changed."""
        return json.loads(self.module.db)

    @property
    def comparer(self) -> Comparer:
        return Comparer(self.options.ordered, self.options.ignore)

    def start(self, task: Task) -> Changes:
        """The state in which a task's episodes start."""
        return list(changes_between(self.db, merged(self.db, task.db)))


def merged(old: Any, new: Any, depth: int = 0) -> Any:
    """Dicts are merged key by key. A table that is a list gains the records, which replace those of the same id."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value, depth + 1) for key, value in new.items()}
    if depth == 1 and isinstance(old, list) and isinstance(new, list):
        ids = [record["id"] for record in new if isinstance(record, dict) and "id" in record]
        return [record for record in old if not (isinstance(record, dict) and record.get("id") in ids)] + new
    return new


def bundled() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{TOOLS}"))


def find_domain(name: str, folder: Path) -> Path:
    """The folder that a name leads to, or the bundled domain of that name if there is no such folder."""
    return BUNDLED / name if name in bundled() and not folder.exists() else folder


async def read_domain(folder: Path, backend: str = "auto", sandboxed: bool = False) -> Domain:
    """Reads the files, and loads tools.py in another process to learn its tools."""
    if not folder.is_dir():
        raise InputError(
            f"{folder}: is neither a domain's folder nor a bundled one. {suggestion(folder.name, bundled())}"
        )
    if lacking := [name for name in (POLICY, DB, TOOLS, TASKS) if not (folder / name).exists()]:
        raise InputError(
            f"{folder}: a domain needs {POLICY}, {DB}, {TOOLS} and {TASKS}. It lacks {', '.join(lacking)}."
        )
    written = files.read_toml(folder / OPTIONS) if (folder / OPTIONS).exists() else {}
    options, warnings = schema.convert(written, Options, str(folder / OPTIONS)), list[str]()
    python = options.python
    if python and Path(python).name != python:  # a path, and not a program's name
        python = str(folder.absolute() / Path(python).expanduser())
    path, db = folder.absolute() / TOOLS, _read_db(folder / DB)
    version = fingerprint(db, [files.sha256(each) for each in sorted(folder.glob("*.py"))])
    module = Module(files.read_text(path), str(path), db, version, sandboxed or options.sandboxed, python)
    policy, tasks = files.read_text(folder / POLICY).strip(), read_tasks(folder / TASKS, warnings)
    with contextlib.closing(Sandbox(backend)) as box:
        async with Toolbox(module, box, 1) as toolbox, toolbox.session() as session:
            tools, likely_writers = await session.describe()
    return Domain(folder.resolve().name, policy, module, tasks, options, tools, likely_writers, warnings)


def _read_db(path: Path) -> str:
    text, _ = files.decode_unmixed(files.read_bytes(path, _LARGEST_DB), path)
    values, _ = parse_json(str(path), text, [])
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InputError(f'{path}: expected one JSON object, such as {{"orders": {{...}}}}.')
    try:
        return json.dumps(as_data(values[0]), allow_nan=False)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None


def read_tasks(path: Path, warnings: list[str]) -> list[Task]:
    """Other keys of a row, such as notes, are passed over."""
    table = read_table(path, ["id", "user", "actions", Column("say", optional=True), Column("db", optional=True)])
    columns, tasks = {name: table.data(name) for name in ("user", "actions", "say", "db")}, dict[str, Task]()
    for row, name in enumerate(map(str.strip, table.text("id"))):
        fields = {key: cells[row] for key, cells in columns.items() if cells[row] is not None}
        if not name or name in tasks:
            raise table.error(row, "id", "is used twice" if name else "is empty")
        facts = fields.get("say", [])
        facts = facts if isinstance(facts, list) else [facts]
        fields["say"] = [str(fact) if type(fact) in (int, float) else fact for fact in facts]
        if isinstance(fields.get("user"), dict):
            fields["user"] = "\n".join(f"{key}: {value}" for key, value in fields["user"].items() if value)
        tasks[name] = schema.convert({"id": name, **fields}, Task, table.place(row))
        for action in fields["actions"]:
            if "arguments" not in action and len(action) > 1:
                raise table.error(row, "actions", f"has a call with {', '.join(action)}, but no `arguments`")
    warnings += table.warnings
    return list(tasks.values())
