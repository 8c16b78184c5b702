"""Makes a domain for `sparring tools` from a checkout of tau2-bench. Its tools.py calls the checkout's own tools."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from sparring import files
from sparring.domains.backend import Action
from sparring.domains.folder import DB, OPTIONS, POLICY, TASKS, TOOLS, Task
from sparring.errors import InputError, suggestion
from sparring.text import count_of

__all__ = ["import_domain"]

_TOOLS = '''"""Calls the tools of a tau2-bench checkout, which must stay where it is."""

import gc
import importlib
import os
import sys
import types

_CHECKOUT = {checkout!r}

if "tau2" not in sys.modules:
    os.environ.setdefault("TAU2_DATA_DIR", os.path.join(_CHECKOUT, "data"))
    # The package's own __init__ would load its clients for models too, which takes many seconds.
    sys.modules["tau2"] = types.ModuleType("tau2")
    sys.modules["tau2"].__path__ = [os.path.join(_CHECKOUT, "src", "tau2")]
_domain = importlib.import_module("tau2.domains.{domain}.environment")
if not hasattr(_domain, "loaded"):
    _domain.loaded = _domain.get_environment()
    _domain.first_state = _domain.loaded.tools.db.model_dump(mode="json")
    _domain.schemas = [each.openai_schema["function"] for each in _domain.loaded.get_tools()]
    gc.freeze()  # or each call would have the collector search all of this again
_toolkit = _domain.loaded.tools


def _toolkit_on(db):
    return type(_toolkit)(type(_toolkit.db).model_validate(db))


def _tool(name, description, parameters):
    def read(db, **arguments):
        # Building a toolkit takes most of a call's time.
        return (_toolkit if db == _domain.first_state else _toolkit_on(db)).use_tool(name, **arguments)

    def write(db, **arguments):
        result = (fresh := _toolkit_on(db)).use_tool(name, **arguments)
        db.update(fresh.db.model_dump(mode="json"))
        return result

    tool = write if _toolkit.tool_type(name).value == "write" else read
    tool.__doc__, tool.parameters = description, parameters
    return tool


for _each in _domain.schemas:
    globals()[_each["name"]] = _tool(**_each)
'''
# Runs after _TOOLS, under the checkout's Python.
_DESCRIBE = """
import json
tasks = [{**task.model_dump(mode="json"), "scenario": str(task.user_scenario)} for task in _domain.get_tasks()]
found = {"policy": _domain.loaded.policy, "db": _domain.first_state, "tasks": tasks}
with open(sys.argv[1], "w", encoding="utf-8") as file:
    json.dump({**found, "user_has_tools": bool(_domain.loaded.user_tools)}, file)
"""


def domains_in(checkout: Path) -> list[str]:
    return sorted(path.parent.name for path in checkout.glob("src/tau2/domains/*/environment.py"))


def import_domain(checkout: Path, domain: str | None, out: Path, python: Path | None) -> tuple[list[str], list[str]]:
    """Writes the folder `out`. Returns the ids of its tasks, and warnings about what was left out."""
    if not (known := domains_in(checkout)):
        raise InputError(f"{checkout}: is no checkout of tau2-bench, since it has no src/tau2/domains.")
    if domain not in known:
        raise InputError(f"--domain: name one of the checkout's domains. {suggestion(domain or '', known)}")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: exists, and is not an empty folder. Use another --out.")
    own = (path for name in (".venv/bin/python", ".venv/Scripts/python.exe") if (path := checkout / name).exists())
    python = (python or next(own, Path(sys.executable))).absolute()
    source = _TOOLS.format(checkout=str(checkout.resolve()), domain=domain)
    found = _described(python, source)
    tasks = [_task(task) for task in found["tasks"] if _is_portable(task)]
    if not tasks:
        raise InputError(
            f"{checkout}: no task of '{domain}' can be marked by its database alone, with no user's tools."
        )
    written = {
        POLICY: found["policy"],
        DB: json.dumps(found["db"], indent=1),
        TOOLS: source,
        TASKS: msgspec.json.Encoder().encode_lines(tasks).decode(),
        OPTIONS: f"python = {files.toml_string(str(python))}\n",
    }
    for name, text in written.items():
        files.write_text(out / name, text)
    return [task.id for task in tasks], _warnings(found, len(tasks))


def _described(python: Path, source: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(python), "-B", "-c", source + _DESCRIBE, str(path := Path(folder, "domain.json"))]
        try:
            ended = subprocess.run(command, capture_output=True, cwd=folder, env=os.environ | {"PYTHONUTF8": "1"})
        except OSError as error:
            raise InputError(f"--python: cannot start {python}: {error.strerror}.") from None
        if ended.returncode:
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            advice = (
                " tau2-bench needs Python 3.12. Install it with `uv sync` or `pip install -e .` in the checkout, "
                "and name that Python with --python."
            )
            is_uninstalled = cause.startswith(("ModuleNotFoundError", "ImportError", "SyntaxError"))
            raise InputError(f"{python} cannot load the domain: {cause}." + advice * is_uninstalled)
        return json.loads(path.read_bytes())


def _is_portable(task: dict[str, Any]) -> bool:
    """A task is not if it starts midway, if the user calls tools, or if assertions in code decide it."""
    start, criteria = task.get("initial_state") or {}, task.get("evaluation_criteria") or {}
    by_user = any(action.get("requestor") == "user" for action in criteria.get("actions") or ())
    midway = start.get("initialization_actions") or start.get("message_history")
    return "DB" in criteria.get("reward_basis", ()) and not (midway or by_user or criteria.get("env_assertions"))


def _task(task: dict[str, Any]) -> Task:
    criteria, data = task["evaluation_criteria"], (task.get("initial_state") or {}).get("initialization_data") or {}
    actions = [Action(action["name"], action["arguments"]) for action in criteria.get("actions") or ()]
    return Task(
        task["id"], task["scenario"], actions, criteria.get("communicate_info") or [], data.get("agent_data") or {}
    )


def _warnings(found: dict[str, Any], kept: int) -> list[str]:
    judged = sum(
        bool(task["evaluation_criteria"].get("nl_assertions")) for task in found["tasks"] if _is_portable(task)
    )
    left = len(found["tasks"]) - kept
    notes = {
        f"left out {count_of(left, 'task')} that start midway, or need user's tools or assertions.": left,
        f"left out the judged assertions of {count_of(judged, 'task')}. The state and the facts decide.": judged,
        "the simulated user does not get the user's tools.": found["user_has_tools"],
    }
    return [note for note, applies in notes.items() if applies]
