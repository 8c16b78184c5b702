"""Reads a pipeline's folder. No code in it is run here."""

import json
import keyword
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sparring import content, files, schema
from sparring.errors import InputError
from sparring.protocols.pipeline.records import Case, Pipeline, Stage, Terms, Tests
from sparring.tables import Column, Table, read_table

PIPELINES, EDITOR = Path(content.__file__).with_name("pipelines"), "editor"
BUNDLED = PIPELINES / "compiler"
MANIFEST, HELPERS = "pipeline.toml", "helpers"
_TAKEN = {*sys.stdlib_module_names, *keyword.kwlist, HELPERS, "program", "untrusted"}
_JSON = (".jsonl", ".json")
_TABLES = (*_JSON, ".csv", ".tsv", ".xlsx", ".parquet")


class _Manifest(msgspec.Struct):
    stages: Annotated[list[Any], msgspec.Meta(min_length=1)]


def is_pipeline(folder: Path) -> bool:
    """Whether a folder means to be a pipeline. A run's config may have the same name as the manifest."""
    try:
        return (folder / MANIFEST).is_file() and not {"models", "pipeline"} & files.read_toml(folder / MANIFEST).keys()
    except InputError:
        return True


def find_pipeline(name: str, base: Path) -> Path:
    """The user's folder of this name, or else the bundled pipeline."""
    path = base / Path(name).expanduser()
    bundled = {files.BUNDLED: BUNDLED, BUNDLED.name: BUNDLED, EDITOR: PIPELINES / EDITOR}
    return path if is_pipeline(path) else bundled.get(name, path)


def read_pipeline(folder: Path) -> Pipeline:
    if not (folder / MANIFEST).is_file():
        cause = f"it holds no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: not a pipeline, since {cause}.")
    origin = str(folder / MANIFEST)
    tables = schema.convert(files.read_toml(folder / MANIFEST), _Manifest, origin).stages
    listed = [schema.convert(table, Terms, origin, f"stages[{index}]") for index, table in enumerate(tables)]
    helpers = {path.stem: files.read_text(path) for path in sorted((folder / HELPERS).glob("[!.]*.py"))}
    names = [*helpers, *(terms.name for terms in listed)]
    for index, name in enumerate(names):
        where = folder / HELPERS / f"{name}.py" if name in helpers else origin
        if name in _TAKEN:
            raise InputError(f"{where}: '{name}' is the name of something else in Python or Sparring. Choose another.")
        if name in names[:index]:
            raise InputError(f"{where}: two modules are named '{name}'.")
    return Pipeline((_optional(folder / "brief.md") or "").strip(), [_stage(folder, t) for t in listed], helpers)


def _optional(path: Path) -> str | None:
    return files.read_text(path) if path.exists() else None


def _stage(root: Path, terms: Terms) -> Stage:
    folder = root / terms.name
    if not folder.is_dir():
        raise InputError(f"{root / MANIFEST}: the stage '{terms.name}' has no folder {folder}.")
    brief, reference = files.read_text(folder / "brief.md").strip(), files.read_text(folder / "reference.py")
    generator, marker = _optional(folder / "generator.py"), _optional(folder / "marker.py")
    if not brief:
        raise InputError(f"{folder / 'brief.md'}: the brief is empty.")
    for index, bug in enumerate(terms.bugs):
        if (count := reference.count(bug.old)) != 1:
            cause = f"`old` must occur once in {folder / 'reference.py'}, and occurs {count} times"
            raise InputError(f"{root / MANIFEST}: {terms.name}, bugs[{index}]: {cause}.")
    tables = {kind: _table(folder, kind, terms, marker is not None) for kind in ("visible", "hidden")}
    for kind, cases in tables.items():
        if not cases and generator is None:
            raise InputError(f"{folder}: has no {kind} tests. Add {kind}.jsonl or generator.py.")
    return Stage(terms, brief, reference, Tests(**tables), generator, marker)


def _table(folder: Path, kind: str, terms: Terms, marked: bool) -> list[Case]:
    cases = []
    names = [f"{kind}{suffix}" for suffix in _TABLES]
    for path in sorted(path for path in folder.iterdir() if path.name.lower() in names):
        table = read_table(path, ["input", Column("expected", optional=marked), Column("function", optional=True)])
        if table.warnings:  # a test that was left out would change every score
            raise InputError(f"{table.warnings[0]} Mend the file.")
        rows = zip(table.text("function"), _values(table, "input"), _values(table, "expected"), strict=True)
        for row, (function, arguments, expected) in enumerate(rows):
            if not isinstance(arguments, list):
                raise table.error(row, "input", "is not a list of arguments. Put it in square brackets")
            cases.append(Case(function.strip() or terms.function, json.dumps(arguments), json.dumps(expected)))
    return cases


def _values(table: Table, column: str) -> list[Any]:
    """A column's data. In a table whose `input` is text, as in CSV, each cell is spelled as JSON."""
    is_spelled = table.path.suffix.lower() not in _JSON and isinstance(table.data("input")[0], str)
    if not is_spelled or column not in table:
        return list(table.data(column))
    values = []
    for row, cell in enumerate(table.text(column)):
        try:
            values.append(json.loads(cell))
        except (ValueError, RecursionError):
            raise table.error(row, column, 'is not JSON. Text needs quotes, as in "text"') from None
    return values
