"""Finds the documents in a user's files and folders, and streams them."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sparring.errors import InputError
from sparring.files import WINDOWS, kind_of
from sparring.grading.corpus import layout
from sparring.grading.corpus.building import Document
from sparring.grading.corpus.textfiles import TextFile
from sparring.tables import Column, read_table
from sparring.tables.columns import matching, require
from sparring.tables.delimited import find_header
from sparring.tables.json_values import as_text

TEXTS = (".txt", ".text", ".md", ".markdown", ".rst")
JSON_LINES = (".jsonl", ".ndjson")
TEXT_TABLES = (".csv", ".tsv", ".json")
TABLES = (*TEXT_TABLES, ".xlsx", ".parquet", ".eval")
# Larger tables are streamed, by a reader that forgives less.
_WHOLE_TABLE_BYTES = 32 * 2**20


@dataclass
class Collection:
    """A text file is one document, or one a line with `by_line`. So is each row of a table.

    Once the documents have been read, `skipped` says what was left out and `warnings` what was assumed.
    """

    paths: Iterable[Path]
    text_column: str | None = None
    encoding: str | None = None
    by_line: bool = False
    skip_unreadable: bool = False
    files: int = 0
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._column = Column("text", ("content", "contents", "body"), chosen=self.text_column, flag="--text-column")
        self._seen: set[Path] = set()
        try:
            "text".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"Unknown encoding '{self.encoding}'.") from None
        for path in self.paths:
            if not path.exists():
                raise InputError(f"{path}: no such file or folder.")

    def __iter__(self) -> Iterator[Document]:
        # Listed at once, before an index is begun, since it may be written into one of the folders.
        files = [file for path in self.paths for file in self._files(path, named=True)]
        return (document for file in files for document in self._documents(file))

    def _files(self, path: Path, named: bool = False) -> Iterator[Path]:
        """Each file once, however many links or arguments lead to it."""
        try:
            if (real := path.resolve()) in self._seen:
                return
            if not named and path.name.startswith("."):
                self.skipped.append(f"{path}: hidden.")
            elif path.is_dir():
                self._seen.add(real)
                for child in sorted(path.iterdir()):
                    yield from self._files(child)
            elif named or kind_of(path) in TEXTS + JSON_LINES + TABLES:
                self._seen.add(real)
                yield path
            elif not path.is_file() or layout.stored_format(path) is None:
                self.skipped.append(f"{path}: not a known kind of text file. Name it by itself to read it as text.")
        except (OSError, RuntimeError) as error:  # a loop of links is a RuntimeError
            self._unreadable(f"{path}: {getattr(error, 'strerror', None) or error}.")

    def _documents(self, path: Path) -> Iterator[Document]:
        try:
            yield from self._read(path)
        except _Refused:
            raise
        except InputError as error:
            self._unreadable(str(error))
        else:
            self.files += 1

    def _read(self, path: Path) -> Iterable[Document]:
        kind = kind_of(path)
        if kind == ".parquet":
            return self._parquet(path)
        if kind in TABLES and kind not in TEXT_TABLES:
            return self._table(path)
        file, is_packed = TextFile.checked(path, self.encoding), kind != path.suffix.lower()
        if kind in TABLES and not self.encoding and not is_packed and path.stat().st_size <= _WHOLE_TABLE_BYTES:
            return self._table(path)
        if file.encoding == WINDOWS and not self.encoding:
            self.warnings.append(f"{path}: not UTF-8, so it was read as Windows-1252. --encoding names another.")
        if kind in (*JSON_LINES, ".json"):
            return self._records(file)
        if kind in TABLES:
            return self._rows(file)
        return _lines(file) if self.by_line else [file.pieces()]

    def _table(self, path: Path) -> Iterable[Document]:
        table = read_table(path, [self._column])
        self.warnings += table.warnings
        return ([text] for text in table.text("text"))

    def _parquet(self, path: Path) -> Iterator[Document]:
        from sparring.tables.parquet import parquet_batches

        for columns, _ in parquet_batches(str(path), path):
            yield from ([as_text(cell)] for cell in [*columns.values()][self._position([*columns], str(path))])

    def _records(self, file: TextFile) -> Iterator[Document]:
        with file.open() as lines:
            for number, line in enumerate(lines, start=1):
                if not line.isspace():
                    try:
                        yield [self._text_of(line.lstrip("\ufeff"), f"{file.path}, line {number}")]
                    except InputError as error:
                        self._unreadable(str(error))

    def _text_of(self, line: str, place: str) -> str:
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place}: not one JSON value: {getattr(error, 'msg', error)}.") from None
        if isinstance(record, dict):
            key = self._column.spellings[0]
            record = record[key] if key in record else list(record.values())[self._position(list(record), place)]
        if record is not None and not isinstance(record, str):
            raise InputError(f"{place}: expected an object whose '{self._column.spellings[0]}' is a string.")
        return record or ""

    def _rows(self, file: TextFile) -> Iterator[Document]:
        titles, header, options = find_header(next(file.pieces(), ""), [self._column])
        position = self._position(header, str(file.path))
        with file.open(newline="") as lines:
            rows = csv.reader(itertools.islice(lines, titles + 1, None), strict=True, **options)
            try:
                for row in filter(None, rows):
                    if len(row) == len(header):
                        yield [row[position]]
                    else:
                        cause = f"{len(row)} cells under a header of {len(header)}"
                        self._unreadable(f"{file.path}, line {titles + rows.line_num + 1}: {cause}.")
            except csv.Error as error:
                raise InputError(
                    f"{file.path}, from line {titles + rows.line_num + 1} on: bad quoting ({error})."
                ) from None

    def _position(self, header: list[str], place: str) -> int:
        require(place, header, [self._column])
        return matching(header, [self._column])["text"][0]

    def _unreadable(self, message: str) -> None:
        if not self.skip_unreadable:
            raise _Refused(f"{message} No index was written; --skip-unreadable leaves out what cannot be read.")
        self.skipped.append(message)


class _Refused(InputError):
    """Something cannot be read, and the user has not allowed leaving it out."""


def _lines(file: TextFile) -> Iterator[Document]:
    with file.open() as lines:
        yield from ([line] for line in lines if not line.isspace())
