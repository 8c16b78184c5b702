"""A judge whose one reply holds a score for each of several criteria."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sparring.grading.verdicts import Reader

ONLY = ""  # the name of the one score of a judge that has no criteria

_CORRECTNESS = re.compile(
    r"correct|accura|fact|truth|faithful|ground|hallucinat|consisten|valid|right|overall", re.IGNORECASE
)
_OF_THE_WRITING = re.compile(r"gramm|spell|punctuat|styl|format|tone|copyright", re.IGNORECASE)


def criterion_readers(
    table: str, scale: tuple[float, float], parse: str | None, criteria: Mapping[str, str], words: dict[str, float]
) -> dict[str, Reader]:
    """A reader for each criterion, or else one under the name `ONLY`. `table` is the config's, such as `audit`."""
    named = {name: Reader(*scale, each, words, f"{table}.criteria.{name}") for name, each in criteria.items()}
    return named or {ONLY: Reader(*scale, parse, words, f"{table}.parse")}


def about_correctness(criteria: Iterable[str], chosen: Sequence[str] | None = None) -> list[str]:
    """The criteria that must mark a wrong answer down: those `chosen`, or else those whose names say so."""
    if chosen is not None:
        return [name for name in criteria if name in chosen]
    return [
        name for name in criteria if name == ONLY or (_CORRECTNESS.search(name) and not _OF_THE_WRITING.search(name))
    ]


def best_verdict(readers: Iterable[Reader]) -> str:
    """The top score on every criterion, as the judge would write it: one JSON object, or else a line for each."""
    verdicts = {reader.best_verdict(): reader.path for reader in readers}
    if len(verdicts) == 1 or not all(verdicts.values()):
        return "\n".join(verdicts)
    merged = None
    for verdict in verdicts:
        merged = _merged(merged, json.loads(verdict))
    return json.dumps(merged)


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return [*map(_merged, first, second), *first[len(second) :], *second[len(first) :]]
    return second
