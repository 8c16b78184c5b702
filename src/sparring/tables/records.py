"""JSON and JSON Lines. Numbers keep their spelling until a caller asks for data."""

import itertools
import json
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sparring.errors import InputError
from sparring.tables.columns import Column, absent, require
from sparring.tables.grid import MAX_DEPTH, Grid, most_rows, too_long
from sparring.text import shorten, well_formed

_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[\]{])')
_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Numeral(str):
    """A JSON number as it was written, so that a model named 1.50 keeps its name."""

    __slots__ = ()


def looks_like_json(data: bytes) -> bool:
    return bool(_START.match(data))


def as_data(value: Any, depth: int = 0) -> Any:
    """A cell as `json.loads` would give it. Raises ValueError past the limits."""
    if isinstance(value, str):
        return json.loads(value) if isinstance(value, Numeral) else well_formed(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, list):
        return [as_data(part, depth + 1) for part in value]
    return {well_formed(key): as_data(part, depth + 1) for key, part in value.items()}


def as_text(value: Any) -> str:
    """A cell as text. `null` is empty, and so is the NaN that pandas writes for it."""
    if isinstance(value, Numeral):
        return "" if value == "NaN" else str(value)
    if isinstance(value, str):
        return well_formed(value)
    return "" if value is None else json.dumps(as_data(value), ensure_ascii=False)


def parse_records(source: str, data: bytes, wanted: Sequence[Column], by_line: bool) -> Grid:
    """`by_line` says that the file's name promises JSON Lines, which settles what a lone object is."""
    stream = _Stream(source, data.decode())
    values = iter(stream)
    first = list(itertools.islice(values, 2))
    document = len(first) == 1 and not (by_line and isinstance(first[0], dict) and not absent(list(first[0]), wanted))
    rows = _rows_of(source, first[0], wanted) if document else itertools.chain(first, values)

    def place(at: int) -> str:
        return f"row {at + 1}" if document else f"line {stream.lines[at]}"

    columns: dict[str, list[Any]] = {}
    kept, most = array("q"), most_rows(source, 1)
    for at, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InputError(f"{source}, {place(at)}: expected an object with a key for each column.")
        count = len(kept)
        for key, value in row.items():
            column = columns.get(key)
            if column is None:
                column, most = columns.setdefault(key, []), most_rows(source, len(columns))
            if len(column) < count:
                column.extend([None] * (count - len(column)))
            column.append(value)
        if count >= most:
            raise too_long(source)
        if row:
            kept.append(at)
    for column in columns.values():
        column.extend([None] * (len(kept) - len(column)))
    header = list(map(well_formed, columns))
    if kept:
        require(source, header, wanted)
    return Grid(header, list(columns.values()), lambda at: place(kept[at]), warnings=stream.warnings)


def _rows_of(source: str, document: Any, wanted: Sequence[Column]) -> Iterable[Any]:
    """The rows of a list, of a dict of columns, or of an object that wraps them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    if absent(list(document), wanted) or not any(column.required for column in wanted):
        lists = {key: part for key, part in document.items() if isinstance(part, list) and part}
        tables = {key: part for key, part in lists.items() if isinstance(part[0], dict)}
        fitting = {key: part for key, part in tables.items() if not absent(list(part[0]), wanted)} or tables
        if len(fitting) > 1:
            one, other, *_ = fitting
            raise InputError(f"{source}: both '{one}' and '{other}' hold rows. Keep one of them.")
        if fitting:
            return fitting.popitem()[1]
        if len(parts) == 1 and isinstance(parts[0], dict) and not absent(list(parts[0]), wanted):
            return _rows_of(source, parts[0], wanted)
    if parts and all(isinstance(part, list) for part in parts):
        if len(lengths := {len(part) for part in parts}) > 1:
            raise InputError(f"{source}: its columns differ in length, from {min(lengths)} to {max(lengths)}.")
        return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    if parts and all(isinstance(part, dict) for part in parts):
        if absent(list(document), wanted) and not absent(list(parts[0]), wanted):
            return parts  # rows by their ids
        index = dict.fromkeys(key for part in parts for key in part)  # columns, as pandas writes them
        return ({name: part.get(key) for name, part in document.items()} for key in index)
    return [document]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"an object has two values for the key '{shorten(key, 40)}'")
    return found


class _Stream:
    """The JSON values in a text, one after another, with the line that each starts on."""

    def __init__(self, source: str, text: str) -> None:
        self.source, self.text = source, text
        self.lines = array("q")
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[Any]:
        decode = json.JSONDecoder(
            parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral, object_pairs_hook=_object
        ).raw_decode
        text, line, previous, end = self.text, 1, 0, 0
        while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
            line += text.count("\n", previous, start)
            try:
                value, end = decode(text, start)
            except json.JSONDecodeError as error:
                if self.lines and text[start] == "{" and "\n" not in text[start:]:
                    self.warnings.append(f"{self.source}, line {line}: the last line is cut off, and was left out.")
                    return
                begun = f", in the value that starts on line {line}" * (error.lineno != line and bool(self.lines))
                place = f"line {error.lineno}, column {error.colno}"
                raise InputError(f"{self.source}, {place}: not valid JSON{begun}: {error.msg}.") from None
            except (ValueError, RecursionError) as error:
                cause = _TOO_DEEP if isinstance(error, RecursionError) else error
                raise InputError(f"{self.source}, from line {line}: {cause}.") from None
            self.lines.append(line)
            previous = start
            yield value
