"""A run's tables as CSV or Parquet: the report's, each item's score and each call's account."""

import csv
import datetime
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sparring.engine.lookups import all_calls
from sparring.errors import InputError
from sparring.export.request import Export
from sparring.outputs import many_files, one_file
from sparring.plugins import require_extra
from sparring.report.frames import Plain, Row, tables
from sparring.runner.result import build_result

ITEMS, SCORES, CALLS = "item_scores", "scores", "calls"
_ITEM_COLUMNS = {"model": str, "item": str, "score": float, "unit": str, "by_program": bool}
_SCORE_COLUMNS = {"metric": str, "model": str, "value": float, "unit": str, "item": str, "decided_by": str, "call": int}
_TOKENS = ("input_tokens", "cached_tokens", "cache_written_tokens", "output_tokens", "reasoning_tokens")
_CALL_COLUMNS = {
    "call": int,
    "model": str,
    "by_program": bool,
    **dict.fromkeys(("stage", "scope", "outcome", "finish", "served"), str),
    **dict.fromkeys(_TOKENS, int),
    "cost": float,
    "seconds": float,
    "finished": str,
}
# Spreadsheets skip leading blanks, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r"-|[-+]\d+(\.\d+)?([eE][-+]?\d+)?")
_BATCH = 20_000


class Table(NamedTuple):
    """Rows may be lazy, so each column states its type."""

    columns: Mapping[str, type]
    rows: Iterable[Sequence[Plain]]


def export_tables(export: Export) -> int:
    """A folder of tables, or the items' alone if `out` names a file. Returns the number of rows."""
    out, format = export.out, export.format
    write = _write_csv if format == "csv" else _write_parquet
    if format == "parquet":
        require_extra("frames", "Parquet", "pyarrow")
    items = list(_item_rows(export))
    if out.suffix.lower() == f".{format}" and not out.is_dir():
        if not items:
            raise export.nothing("no scored item")
        with one_file(out, "export") as path:
            return write(path, Table(_ITEM_COLUMNS, items))
    if out.suffix.lower() in (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".xlsx") and not out.is_dir():
        raise InputError(f"{out}: name a folder for all the tables, or a .{format} file for the items' scores.")

    found = {ITEMS: Table(_ITEM_COLUMNS, items)} if items else {}
    found |= {SCORES: _score_table(export)} if export.results.scores else {}
    found[CALLS] = Table(_CALL_COLUMNS, _call_rows(export))
    for name, rows in tables(build_result(export.run, export.results)._sections).items():
        found[f"report_{name}" if name in (ITEMS, SCORES, CALLS) else name] = _typed(rows)
    with many_files(out, format) as folder:
        count = sum(write(folder / f"{name}.{format}", table) for name, table in found.items())
    export.details["files"] = [f"{name}.{format}" for name in found]
    return count


def _item_rows(export: Export) -> Iterator[Sequence[Plain]]:
    """An item's name holds its unit's, so that the table reads rightly with or without that column."""
    config = export.config
    programs = set(config.program_names)
    for model, units in export.protocol.compared(export.results)[1].items():
        for unit, scores in units.items():
            for item, score in scores.items():
                yield model, item if item == unit else f"{unit} {item}", float(score), unit, model in programs


def _score_table(export: Export) -> Table:
    """Every score of every metric, with a column for each tag."""
    tags = sorted({tag for score in export.results for tag in score.tags})
    rows = ([*(getattr(s, name) for name in _SCORE_COLUMNS), *map(s.tags.get, tags)] for s in export.results)
    return Table(_SCORE_COLUMNS | {f"tag_{tag}" if tag in _SCORE_COLUMNS else tag: str for tag in tags}, rows)


def _call_rows(export: Export) -> Iterator[Sequence[Plain]]:
    """Every attempt, failed ones too. Unknown tokens and costs stay empty."""
    names, programs = export.config.names, export.config.programs
    for row in all_calls(export.journal):
        who = names.get(row.model, f"{row.model} (earlier)"), row.model in programs
        what = row.stage, "/".join(row.scope), row.outcome, row.finish, row.served
        when = datetime.datetime.fromtimestamp(row.finished, datetime.UTC).isoformat()
        yield row.call, *who, *what, *(getattr(row, name) for name in _TOKENS), row.cost, row.millis / 1000, when


def _typed(rows: Sequence[Row]) -> Table:
    def kind(column: str) -> type:
        seen = {type(row[column]) for row in rows if row[column] is not None}
        return str if str in seen else seen.pop() if len(seen) == 1 else float

    return Table({column: kind(column) for column in rows[0]}, [list(row.values()) for row in rows])


def as_text(cell: Plain) -> Plain:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it. Numbers stay as they are."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _write_csv(path: Path, table: Table) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, table.columns))
        for row in table.rows:
            writer.writerow(map(as_text, row))
            count += 1
    return count


def _write_parquet(path: Path, table: Table) -> int:
    import pyarrow
    from pyarrow import parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in table.columns.items()])
    count, rows = 0, iter(table.rows)
    with parquet.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(rows, _BATCH)):
            columns = zip(table.columns.values(), zip(*batch, strict=True), strict=True)
            cells = [[None if cell is None else kind(cell) for cell in column] for kind, column in columns]
            writer.write_table(pyarrow.table(cells, schema=schema))
            count += len(batch)
    return count
