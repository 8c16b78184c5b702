"""Reads and checks the items and the user's prompt."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

import sparring.content
from sparring import files
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.grading import template
from sparring.grading.surface import WORDINGS
from sparring.protocols.audit import truth
from sparring.protocols.audit.judging import ONE_SHOT
from sparring.protocols.audit.layout import AuditConfig, Layout
from sparring.protocols.audit.records import Item, Sources
from sparring.protocols.audit.settings import AuditSettings
from sparring.tables import Column, Table, read_table
from sparring.text import fingerprint

_BUNDLED_TABLE = Path(sparring.content.__file__).parent / "audit_items.jsonl"
_OPTIONAL = ("degraded", "truth_tests", "truth_value")
_COLUMNS = [
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("id", *_OPTIONAL)),
]


def prompt_files(settings: AuditSettings) -> dict[str, str]:
    """The settings that name a file of text, and do not hold the text itself."""
    named = {"prompt": settings.prompt, "system": settings.system}
    return {key: name for key, name in named.items() if name and template.names_a_file(name)}


def read_checked(config: Config[AuditSettings], base: Path, stored: Sources | None) -> Sources:
    """The sources, once the models' roles and `parse` have been found sound."""
    settings = config.settings
    sources = read_sources(settings, base, stored)
    Layout.of(msgspec.structs.replace(config, sources=sources)).readers["custom"].check()
    return sources


def read_sources(settings: AuditSettings, base: Path, stored: Sources | None) -> Sources:
    """A run outlives its files, and any change that a release makes to the bundled items or the wordings."""
    named = {"items": settings.items, **prompt_files(settings)}
    unchanged = {key for key in named if stored and stored.files.get(key) == named[key]}
    texts = {"prompt": settings.prompt or "", "system": settings.system or ""}
    origins = {key: str(base / Path(named[key]).expanduser()) if key in named else f"audit.{key}" for key in texts}
    for key in prompt_files(settings):
        if key not in unchanged and not Path(origins[key]).exists():
            inline = " As inline text, it lacks {answer}." * (key == "prompt")
            raise InputError(f"audit.{key}: there is no file {origins[key]}.{inline}")
        texts[key] = files.read_source(named[key], base, files.read_text, getattr(stored, key, None))

    def used(columns: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for key, text in texts.items():
            found |= template.variables(text, ["question", "answer", *columns], origins[key])
        if settings.prompt and not any(name.casefold() == "answer" for name in found):
            raise InputError(f"{origins['prompt']}: the judge would never see the answer. Add {{answer}}.")
        return found

    def read(path: Path) -> tuple[list[Item], list[str]]:
        table = read_table(path, _COLUMNS)
        return _items(table, used(table.header)), table.warnings

    kept = (stored.items, stored.warnings) if stored and "items" in unchanged else None
    items, warnings = files.read_source(settings.items, base, read, kept, _BUNDLED_TABLE)
    used(list(items[0].columns))  # the stored items may lack a column that an edited prompt uses
    return Sources(items, stored.wordings if stored else WORDINGS, texts["prompt"], texts["system"], named, warnings)


def locks(config: AuditConfig) -> Iterator[Lock]:
    """Items are named by their content, and `parse` only reads replies, so neither is locked."""
    sources = config.sources
    if sources.prompt:
        yield Lock("audit.", {"prompt": content(sources.prompt), "system": content(sources.system)}, stage=ONE_SHOT)
    if Layout.of(config).rubrics != ["custom"]:
        yield Lock("audit.", {"scale": [float(end) for end in config.settings.scale]})


def _items(table: Table, variables: dict[str, str]) -> list[Item]:
    items, seen = [], Counter[str]()
    for number, row in enumerate(table.rows()):
        for column in ("question", "answer"):
            if not row[column].strip():
                raise table.error(number, column, "is empty. Fill it in, or delete the row")
        optional = {name: row[name] for name in _OPTIONAL if row.get(name, "").strip()}
        columns = {name: row[column] for name, column in variables.items() if name not in ("question", "answer")}
        digest = fingerprint(row["question"], row["answer"], optional, columns)
        seen[digest] += 1
        key, name = f"{digest}.{seen[digest]}", row.get("id", "").strip() or str(number + 1)
        item = Item(key, name, row["question"], row["answer"], columns=columns, **optional)
        if item.degraded.split() == item.answer.split():
            raise table.error(number, "degraded", "is the same as the answer. Leave it empty to have it damaged")
        if problem := truth.problem(item):
            raise table.error(number, *problem)
        items.append(item)
    return items
