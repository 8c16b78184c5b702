"""Writes the items that stand to benchmark.jsonl, which `sparring eval` reads. A row deleted there is struck out."""

import json
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import msgspec

from sparring import files
from sparring.protocols.renew.records import Entry, Renewal, context_of
from sparring.protocols.renew.settings import RenewConfig, RenewResults
from sparring.run_files import RunFiles
from sparring.spool import Spool

FILE_NAME = "benchmark.jsonl"
_SAVED_IDS = ".benchmark-ids"


def renewal_in(results: RenewResults) -> Renewal:
    """It is empty for a run that stopped before its topics were planned."""
    return next(iter(results.records(Renewal)), Renewal([], [], [], []))


def save_benchmark(results: RenewResults, folder: RunFiles) -> None:
    if _deleted(results.config, folder.path):
        folder.warnings.append(f"{FILE_NAME} has lost rows, and was left alone. Run sparring renew to replace them.")
    elif (entries := renewal_in(results).entries) or FILE_NAME in folder.names:
        folder.remove(_SAVED_IDS)  # so that a crash cannot make a row look deleted
        folder.replace(FILE_NAME, Spool(f"{json.dumps(_row(entry))}\n".encode() for entry in entries))
        folder.replace(_SAVED_IDS, "\n".join(entry.draft.key for entry in entries))


def strike_deleted_rows(config: RenewConfig, folder: Path) -> None:
    config.sources.struck |= _deleted(config, folder)


def _deleted(config: RenewConfig, folder: Path) -> set[str]:
    """The ids whose rows have gone, and that are not yet struck. A file with none of its ids left strikes nothing."""
    if not ((folder / FILE_NAME).is_file() and (folder / _SAVED_IDS).is_file()):
        return set()
    saved = set(files.read_text(folder / _SAVED_IDS).split())
    with (folder / FILE_NAME).open("rb") as lines:
        left = {found.decode() for line in lines for found in re.findall(rb'"id"\s*:\s*"(\w+)"', line)}
    return saved.difference(left, config.sources.struck, config.settings.restore) if saved & left else set()


def _row(entry: Entry) -> dict[str, Any]:
    draft = entry.draft
    could_be_index = draft.choices and re.fullmatch(r"\d\d?(\.0)?", draft.answer)
    row = {
        "id": draft.key,
        "question": draft.question,
        "choices": draft.choices,
        "answer": ascii_uppercase[draft.choices.index(draft.answer)] if could_be_index else draft.answer,
        "topic": entry.order.topic.name,
        "technique": entry.order.technique,
        "evidence": msgspec.to_builtins(draft.evidence),
        "program": draft.program,
        "context": context_of(entry.order, draft),
    }
    return {key: value for key, value in row.items() if value}
