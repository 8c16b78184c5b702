"""Writes an FTS5 index in constant memory, and puts it in place only when it is whole."""

import contextlib
import hashlib
import itertools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.errors import InputError
from sparring.grading.corpus import layout
from sparring.grading.corpus.tokens import streamed_tokens

ROW_TOKENS = 2**16
# A word with this many mentions has its positions packed, in runs of this length.
RUN_LENGTH = 4096

Document = Iterable[str]
"""A document's text, in pieces of any size."""


@dataclass
class Built:
    """What an index holds. Documents with no token are left out, and counted as `empty`."""

    documents: int = 0
    tokens: int = 0
    empty: int = 0
    fingerprint: str = ""


def build_index(documents: Iterable[Document], out: Path) -> Built:
    """Index the documents at `out`, which must be new or an index."""
    if out.exists() and (not out.is_file() or layout.stored_format(out) is None):
        raise InputError(f"{out}: exists and is not a corpus index, so it was left alone. Name a new file with --out.")
    target = out.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        partial.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(partial)) as db:
            built = _fill(db, documents)
        partial.replace(target)
    except sqlite3.Error as error:
        raise InputError(f"{out}: the index cannot be written: {error}.") from None
    finally:
        partial.unlink(missing_ok=True)
    return built


def _fill(db: sqlite3.Connection, documents: Iterable[Document]) -> Built:
    db.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {layout.SCHEMA}")
    db.execute("INSERT INTO stream (stream, rank) VALUES ('hashsize', ?)", (32 * 2**20,))
    built, content = Built(), hashlib.blake2b(digest_size=6)
    stream = itertools.chain.from_iterable(_token_lists(documents, built))
    for position in itertools.count(0, ROW_TOKENS):
        if not (row := " ".join(itertools.islice(stream, ROW_TOKENS))):
            break
        content.update(f"{row} ".encode())
        db.execute("INSERT INTO stream (rowid, tokens) VALUES (?, ?)", (position, row))
    if not built.documents:
        raise InputError("No text was found, so no index was written.")
    db.execute("INSERT INTO stream (stream) VALUES ('optimize')")
    _pack_common_words(db)
    built.fingerprint = content.hexdigest()
    db.execute("INSERT INTO about VALUES (?, ?, ?)", (built.fingerprint, built.documents, built.tokens))
    db.commit()
    return built


def _token_lists(documents: Iterable[Document], built: Built) -> Iterator[list[str]]:
    for document in documents:
        before = built.tokens
        for part in filter(None, streamed_tokens(document)):
            if built.tokens == before:
                yield [layout.BOUNDARY]
            built.tokens += len(part)
            yield part
        built.documents += built.tokens > before
        built.empty += built.tokens == before


def _pack_common_words(db: sqlite3.Connection) -> None:
    for (term,) in db.execute("SELECT term FROM terms WHERE cnt >= ?", (RUN_LENGTH,)).fetchall():
        positions = layout.instances(db, term)
        while (run := np.fromiter(itertools.islice(positions, RUN_LENGTH), np.int64)).size:
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", (term, int(run[0]), int(run[-1]), layout.packed(run)))
