"""The index file.

The collection is one stream of tokens, with `BOUNDARY` before each document. FTS5 holds the stream in rows whose rowid
is the position of their first token, so its `instance` table gives each word's positions. It gives them one at a time,
which is slow for common words, so theirs are also kept packed, in `runs`.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"SpCo")
BOUNDARY = "\u00b6"  # no token holds it, and FTS5's ascii tokenizer takes it for a letter

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE VIRTUAL TABLE stream USING fts5(tokens, content='', columnsize=0, tokenize='ascii');
CREATE VIRTUAL TABLE instances USING fts5vocab(stream, instance);
CREATE VIRTUAL TABLE terms USING fts5vocab(stream, row);
CREATE TABLE runs (term TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, gaps BLOB NOT NULL);
CREATE INDEX runs_of_term ON runs (term, first, last);
CREATE TABLE about (fingerprint TEXT NOT NULL, documents INTEGER NOT NULL, tokens INTEGER NOT NULL);
"""


def stored_format(path: Path) -> int | None:
    """The format of an index, or None for any other file. SQLite's header is read without opening the database."""
    with path.open("rb") as file:
        header = file.read(72)
    ours = header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == APPLICATION_ID
    return int.from_bytes(header[60:64]) if ours else None


def instances(db: sqlite3.Connection, term: str) -> Iterator[int]:
    """A term's positions, in order."""
    return (row[0] for row in db.execute("SELECT doc + offset FROM instances WHERE term = ?", (term,)))


def packed(positions: Positions) -> bytes:
    """The gaps between positions in the narrowest type that holds them, after a byte that gives its width."""
    gaps = np.diff(positions, prepend=positions[0])
    width = np.min_scalar_type(int(gaps.max())).itemsize
    return bytes([width]) + gaps.astype(f"<u{width}").tobytes()


def unpacked(first: int, gaps: bytes) -> Positions:
    positions = np.frombuffer(gaps, f"<u{gaps[0]}", offset=1).astype(np.int64)
    positions[0] = first
    return positions.cumsum()
