"""From a path to a table, by way of the parser for its format."""

import contextlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sparring import files
from sparring.errors import InputError
from sparring.spool import Spool
from sparring.tables.columns import Column, absent
from sparring.tables.delimited import parse_delimited
from sparring.tables.grid import MAX_BYTES, check_size, parsing
from sparring.tables.json_values import parse_json, parse_json_blocks
from sparring.tables.logs import Sample, samples_in, unzipped_log
from sparring.tables.records import grid_of_records, records_in
from sparring.tables.table import Table

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')
_BLOCK_BYTES, _BLOCKS_IN_MEMORY = 2**20, 8  # a file of so few is quicker to read whole
Arrange = Callable[[list[Sample]], list[Sample]]


def read_table(
    path: Path, columns: Sequence[Column | str], arrange: Arrange = list, *, long_texts: bool = False
) -> Table:
    """Read a table that has at least one row and these columns. A bare string is a required column.

    If the file is a log of Inspect or lm-eval, `arrange` turns its samples into the table's rows. With
    `long_texts`, a large file is read in blocks where its format allows that, and its cells are kept on disk.
    """
    source, wanted = str(path), [Column(column) if isinstance(column, str) else column for column in columns]
    kind, warnings = files.kind_of(path), list[str]()
    by_line = kind in (".jsonl", ".ndjson")
    values: Sequence[Any]
    if kind == ".eval":
        values, lines = [unzipped_log(path)], list[int]()
    elif (data := _blocks(path) if long_texts else [files.read_bytes(path, MAX_BYTES)])[0].startswith(b"PAR1\x15"):
        from sparring.tables.parquet import parse_parquet

        return Table(path, parse_parquet(source, b"".join(data), spooled=long_texts), wanted)
    elif data[0].startswith(b"PK\x03\x04"):
        from sparring.tables.workbook import parse_workbook

        with parsing(path, ".xlsx workbook"):
            return Table(path, parse_workbook(source, b"".join(data), wanted), wanted)
    elif _JSON.match((texts := _texts(path, data, warnings))[0]) or by_line or kind == ".json":
        values, lines = parse_json_blocks(source, texts, warnings)
    else:
        return Table(path, parse_delimited(source, texts, wanted), wanted, warnings)
    if (samples := samples_in(path, values, warnings)) is not None:
        rows = arrange(samples)
        grid = grid_of_records(source, rows, lambda at: f"sample {rows[at]['id']}")
    elif len(values) == 1 and not (by_line and isinstance(values[0], dict) and not absent(list(values[0]), wanted)):
        grid = grid_of_records(source, records_in(source, values[0], wanted), lambda at: f"row {at + 1}")
    else:
        grid = grid_of_records(source, values, lambda at: f"line {lines[at]}")
    return Table(path, grid, wanted, warnings)


def table_of_rows(source: Path, rows: list[dict[str, Any]], columns: Sequence[Column]) -> Table:
    """A table of rows that are already in memory."""
    return Table(source, grid_of_records(str(source), rows, lambda at: f"row {at + 1}"), columns)


def read_log(path: Path, warnings: list[str]) -> list[Sample] | None:
    """A log's samples, or None if the file holds something else."""
    if files.kind_of(path) == ".eval":
        return samples_in(path, [unzipped_log(path)], warnings)
    text = _text(path, files.read_bytes(path, MAX_BYTES), warnings)
    return samples_in(path, parse_json(str(path), text, warnings)[0], warnings) if _JSON.match(text) else None


def _blocks(path: Path) -> Sequence[bytes]:
    """Whole lines, in at least one block."""
    blocks, size = Spool[bytes](), 0
    with files.unpacked(path) as file:
        while block := file.read(_BLOCK_BYTES) + file.readline(MAX_BYTES):
            check_size(path, unpacked_bytes=(size := size + len(block)))
            blocks.append(block)
    return blocks or [b""]


def _texts(path: Path, blocks: Sequence[bytes], warnings: list[str]) -> Sequence[str]:
    """Only UTF-8 can be decoded block by block. UTF-16 has NUL bytes."""
    if len(blocks) > _BLOCKS_IN_MEMORY and b"\0" not in blocks[0]:
        with contextlib.suppress(UnicodeDecodeError):
            return Spool(_tidied(block.decode()) for block in blocks)
    return [_text(path, b"".join(blocks), warnings)]


def _text(path: Path, data: bytes, warnings: list[str]) -> str:
    if data.startswith((b"\xd0\xcf\x11\xe0", b"SQLite format 3\0")):
        raise InputError(f"{path}: an old or encrypted workbook, or a database. Save the table as .xlsx or CSV.")
    text, encoding = files.decode_unmixed(data, path)
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty.")
    if encoding == files.WINDOWS:
        warnings.append(f"{path}: not UTF-8, so it was read as Windows-1252. Check that names look right.")
    return _tidied(text)


def _tidied(text: str) -> str:
    """Joined files keep their BOMs, and DOS tools end a file with Ctrl-Z."""
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
