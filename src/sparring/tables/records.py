"""JSON and JSON Lines: finding the rows, and turning them into columns."""

import itertools
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sparring.errors import InputError
from sparring.tables.columns import Column, absent, require
from sparring.tables.grid import Grid, most_rows, too_long
from sparring.tables.json_values import Stream
from sparring.text import well_formed

_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[\]{])')
_BATCH = 1_000

Columns = dict[str, list[Any]]


def looks_like_json(data: bytes) -> bool:
    return bool(_START.match(data))


def parse_records(source: str, data: bytes, wanted: Sequence[Column], by_line: bool) -> Grid:
    """`by_line` says that the file's name promises JSON Lines, which settles what a lone object is."""
    stream = Stream(source, data)
    values = itertools.chain.from_iterable(stream)
    first = list(itertools.islice(values, 2))
    document = len(first) == 1 and not (by_line and isinstance(first[0], dict) and not absent(list(first[0]), wanted))
    table = _table_in(source, first[0], wanted) if document else itertools.chain(first, values)

    def place(at: int) -> str:
        return f"row {at + 1}" if document else f"line {stream.lines[at]}"

    kept: Sequence[int]
    if isinstance(table, dict):
        columns, kept = table, range(len(next(iter(table.values()))))
    else:
        columns, kept = _columns(source, table, place)
    header = list(map(well_formed, columns))
    if kept:
        require(source, header, wanted)
    return Grid(header, list(columns.values()), lambda at: place(kept[at]), warnings=stream.warnings)


def _columns(source: str, rows: Iterable[Any], place: Callable[[int], str]) -> tuple[Columns, Sequence[int]]:
    """The columns of the rows that are not empty, and where those rows were."""
    columns: Columns = {}
    kept, seen, rows = array("q"), 0, iter(rows)
    while batch := list(itertools.islice(rows, _BATCH)):
        if set(map(type, batch)) != {dict}:
            at = next(at for at, row in enumerate(batch, seen) if not isinstance(row, dict))
            raise InputError(f"{source}, {place(at)}: expected an object with a key for each column.")
        before, filled = len(kept), list(filter(None, batch))
        kept.fromlist(list(itertools.compress(itertools.count(seen), batch)))
        seen += len(batch)
        new = set().union(*filled) - columns.keys()
        _check_size(source, len(columns) + len(new), len(kept))
        if new:
            columns |= {key: [None] * before for key in dict.fromkeys(itertools.chain(*filled)) if key in new}
        for key, column in columns.items():
            column += map(dict.get, filled, itertools.repeat(key))
    return columns, kept


def _check_size(source: str, columns: int, rows: int) -> None:
    if rows > most_rows(source, columns):
        raise too_long(source)


def _table_in(source: str, document: Any, wanted: Sequence[Column]) -> list[Any] | Columns:
    """The rows or the columns in a document, which may be wrapped in an object."""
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
        if lists.keys() - {"index"} == {"columns", "data"}:
            return _split(source, lists["columns"], lists["data"])
        if len(parts) == 1 and isinstance(parts[0], dict) and not absent(list(parts[0]), wanted):
            return _table_in(source, parts[0], wanted)
    if parts and all(isinstance(part, list) for part in parts):
        if len(lengths := {len(part) for part in parts}) > 1:
            raise InputError(f"{source}: its columns differ in length, from {min(lengths)} to {max(lengths)}.")
        _check_size(source, len(parts), len(parts[0]))
        return document
    if parts and all(isinstance(part, dict) for part in parts):
        if absent(list(document), wanted) and not absent(list(parts[0]), wanted):
            return parts  # rows by their ids
        return _aligned(source, document)
    return [document]


def _split(source: str, header: list[Any], rows: list[Any]) -> list[Any]:
    """A header beside rows of cells, as pandas writes them with `orient="split"`."""
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise InputError(f"{source}, row {number}: expected a list of {len(header)} cells, one for each column.")
    names = list(map(str, header))
    return [dict(zip(names, row, strict=True)) for row in rows]


def _aligned(source: str, columns: dict[str, dict[str, Any]]) -> Columns:
    """Columns that hold their cells by each row's id, as pandas writes them."""
    first, *others = map(list, columns.values())
    in_step = all(ids == first for ids in others)
    index = first if in_step else list(dict.fromkeys(itertools.chain(first, *others)))
    _check_size(source, len(columns), len(index))
    return {name: list(cells.values() if in_step else map(cells.get, index)) for name, cells in columns.items()}
