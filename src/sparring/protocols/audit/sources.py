"""Reads and checks the items and the user's prompt."""

import re
from collections import Counter
from pathlib import Path

from sparring import files
from sparring.errors import InputError
from sparring.grading.surface import WORDINGS
from sparring.protocols.audit import template, truth
from sparring.protocols.audit.records import Item, Sources
from sparring.protocols.audit.settings import BUNDLED, AuditSettings
from sparring.tables import Column, Table, read_table
from sparring.text import fingerprint

_BUNDLED_TABLE = Path(__file__).parent / "items.jsonl"
_FILE_NAME = re.compile(r"[^{\s\0]{1,250}|[^{\n\0]{1,240}\.\w{1,8}")  # one word, or a line with a suffix
_OPTIONAL = ("degraded", "truth_tests", "truth_value")
_COLUMNS = [
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("id", *_OPTIONAL)),
]


def prompt_files(settings: AuditSettings) -> dict[str, str]:
    """The settings that name a file of text, and do not hold the text itself."""
    named = {"prompt": settings.prompt, "system": settings.system}
    return {key: name for key, name in named.items() if name and _FILE_NAME.fullmatch(name)}


def read_sources(settings: AuditSettings, base: Path, stored: Sources | None) -> Sources:
    """A run outlives its files, and any change that a release makes to the bundled items or the wordings."""
    named = {"items": settings.items, **prompt_files(settings)}
    paths = {key: base / Path(name).expanduser() for key, name in named.items()}

    def is_gone(key: str) -> bool:
        return stored is not None and stored.files.get(key) == named[key] and not paths[key].exists()

    texts = {"prompt": settings.prompt or "", "system": settings.system or ""}
    for key in texts.keys() & named.keys():
        if not is_gone(key) and not paths[key].exists():
            inline = " As inline text, it lacks {answer}." * (key == "prompt")
            raise InputError(f"audit.{key}: there is no file {paths[key]}.{inline}")
        texts[key] = getattr(stored, key) if is_gone(key) else files.read_text(paths[key])
    origins = {key: str(paths.get(key, f"audit.{key}")) for key in texts}

    def used(columns: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for key, text in texts.items():
            found |= template.variables(text, columns, origins[key])
        if settings.prompt and not any(name.casefold() == "answer" for name in found):
            raise InputError(f"{origins['prompt']}: the judge would never see the answer. Add {{answer}}.")
        return found

    if stored and is_gone("items"):
        items, warnings = stored.items, stored.warnings
        used(["question", "answer", *items[0].columns])
    else:
        ours = settings.items == BUNDLED and not paths["items"].exists()
        table = read_table(_BUNDLED_TABLE if ours else paths["items"], _COLUMNS)
        items, warnings = _items(table, used(["question", "answer", *table.header])), table.warnings
    return Sources(items, stored.wordings if stored else WORDINGS, texts["prompt"], texts["system"], named, warnings)


def _items(table: Table, variables: dict[str, str]) -> list[Item]:
    items, seen = [], Counter[str]()
    for number, row in enumerate(table.rows()):
        for column in ("question", "answer"):
            if not row[column].strip():
                raise table.error(number, column, "is empty. Fill it in, or delete the row")
        optional = {name: row[name] for name in _OPTIONAL if row.get(name, "").strip()}
        columns = {name: row[column] for name, column in variables.items() if name not in ("question", "answer")}
        content = fingerprint(row["question"], row["answer"], optional, columns)
        seen[content] += 1
        key, name = f"{content}.{seen[content]}", row.get("id", "").strip() or str(number + 1)
        item = Item(key, name, row["question"], row["answer"], columns=columns, **optional)
        if item.degraded.split() == item.answer.split():
            raise table.error(number, "degraded", "is the same as the answer. Leave it empty to have it damaged")
        if problem := truth.problem(item):
            raise table.error(number, *problem)
        items.append(item)
    return items
