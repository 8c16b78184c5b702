"""Rows that are objects: finding them in a JSON document, and turning them into columns."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from sparring.errors import InputError
from sparring.spool import like
from sparring.tables.columns import Column, absent
from sparring.tables.grid import Grid, check_size
from sparring.text import well_formed


def grid_of_records(source: str, rows: Sequence[Any], place: Callable[[int], str]) -> Grid:
    """A column for each key. Empty objects are left out."""
    for at, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InputError(f"{source}, {place(at)}: expected an object with a key for each column.")
    kept, keys = list(itertools.compress(itertools.count(), rows)), dict.fromkeys(itertools.chain.from_iterable(rows))
    check_size(source, len(keys), len(kept))
    cells = like(rows)
    cells.extend(row.get(key) for row in rows if row for key in keys)
    columns = [cells[at :: len(keys)] for at in range(len(keys))]
    return Grid([*map(well_formed, keys)], columns, lambda at: place(kept[at]))


def records_in(source: str, document: Any, wanted: Sequence[Column]) -> list[Any]:
    """The rows of a document, which may hold them under a key, or by column as pandas does."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts, has_columns = list(document.values()), not absent(list(document), wanted)
    if not has_columns or not any(column.required for column in wanted):
        lists = {key: part for key, part in document.items() if isinstance(part, list) and part}
        tables = [key for key, part in lists.items() if isinstance(part[0], dict)]
        fitting = [key for key in tables if not absent(list(lists[key][0]), wanted)] or tables
        if len(fitting) > 1:
            raise InputError(f"{source}: both '{fitting[0]}' and '{fitting[1]}' hold rows. Keep one of them.")
        if fitting:
            return lists[fitting[0]]
        if lists.keys() - {"index"} == {"columns", "data"}:
            header = [*map(str, lists["columns"])]
            for number, row in enumerate(lists["data"], 1):
                if not isinstance(row, list) or len(row) != len(header):
                    raise InputError(f"{source}, row {number}: expected a list of {len(header)} cells.")
            return [dict(zip(header, row, strict=True)) for row in lists["data"]]
        if len(parts) == 1 and isinstance(parts[0], dict) and not absent(list(parts[0]), wanted):
            return records_in(source, parts[0], wanted)
    if parts and all(isinstance(part, list) for part in parts):
        if len(lengths := set(map(len, parts))) > 1:
            raise InputError(f"{source}: its columns differ in length, from {min(lengths)} to {max(lengths)}.")
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if not has_columns and not absent(list(parts[0]), wanted):
            return parts  # rows by their ids
        ids = dict.fromkeys(itertools.chain(*parts))
        check_size(source, len(parts), len(ids))
        return [{name: cells.get(id_) for name, cells in document.items()} for id_ in ids]
    return [document]
