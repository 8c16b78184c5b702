"""Writes the items that stand to benchmark.jsonl, which `sparring eval` reads."""

import json
import re
from string import ascii_uppercase
from typing import Any

import msgspec

from sparring.protocols.renew.records import Entry, Renewal, context_of
from sparring.protocols.renew.settings import RenewResults
from sparring.run_files import RunFiles

FILE_NAME = "benchmark.jsonl"


def renewal_in(results: RenewResults) -> Renewal:
    """It is empty for a run that stopped before its topics were planned."""
    return next(iter(results.records(Renewal)), Renewal([], [], [], []))


def save_benchmark(results: RenewResults, folder: RunFiles) -> None:
    if (entries := renewal_in(results).entries) or FILE_NAME in folder.names:
        folder.replace(FILE_NAME, "".join(json.dumps(_row(entry)) + "\n" for entry in entries))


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
