"""Look-ups in an SQLite FTS5 index."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sparring.engine.journal import sqlite_uri
from sparring.errors import InputError
from sparring.grading.corpus import layout
from sparring.grading.corpus.index import WINDOW, Index, Unreadable, checked_window
from sparring.grading.corpus.layout import Positions
from sparring.grading.corpus.nearness import Mentions, any_between, cooccurrences
from sparring.grading.corpus.tokens import tokens

_REBUILD = "Build one with `sparring corpus index PATH... --out INDEX`."
_NOWHERE: Positions = np.empty(0, dtype=np.int64)


class FtsIndex(Index):
    """The file that `sparring corpus index` writes. Its counts are exact."""

    engine = "fts5"

    def __init__(self, path: Path) -> None:
        try:
            found = layout.stored_format(path)
        except OSError as error:
            raise InputError(f"The index '{path}': {error.strerror}. {_REBUILD}") from None
        if found is None:
            raise InputError(f"{path}: not a corpus index. {_REBUILD}")
        if found > layout.FORMAT:
            raise InputError(f"{path}: an index of format {found}, from a later release. Upgrade Sparring.")
        self._path = path.resolve()
        self._threads = threading.local()
        self.fingerprint = ""
        with self._reading():
            self.fingerprint, documents, size = self._db.execute("SELECT * FROM about").fetchone()
            self._boundaries = np.append(self._positions(layout.BOUNDARY), documents + size)

    def count(self, first: str, second: str, window: int = WINDOW) -> int:
        window = min(checked_window(window), int(self._boundaries[-1]))
        names = tokens(first), tokens(second)
        if not all(names):
            return 0
        with self._reading():
            rare, common = sorted(names, key=lambda name: min(map(self._commonness, name)))
            anchors = self._mentions(rare)
            nearby = self._mentions(common, anchors.starts, window + len(rare) + len(common))
        return cooccurrences(anchors, nearby, self._boundaries, window)

    def close(self) -> None:
        """Close this thread's connection. The others close as their threads end."""
        if db := vars(self._threads).pop(str(os.getpid()), None):
            db.close()

    def _mentions(self, name: list[str], near: Positions | None = None, reach: int = 0) -> Mentions:
        """A name's mentions, from its rarest word outwards. Those beyond `reach` of `near` may be left out."""
        (offset, word), *others = sorted(enumerate(name), key=lambda placed: self._commonness(placed[1]))
        starts = self._positions(word, near, reach + len(name)) - offset
        for offset, word in others:
            wanted = starts + offset
            starts = starts[any_between(self._positions(word, wanted), wanted, wanted)]
        return Mentions(name, starts)

    def _commonness(self, word: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM runs WHERE term = ?", (word,)).fetchone()[0])

    def _positions(self, word: str, near: Positions | None = None, reach: int = 0) -> Positions:
        """A word's positions. Packed runs that lie beyond `reach` of all of `near` are not read."""
        if near is not None and not near.size:
            return _NOWHERE
        listed = self._db.execute("SELECT rowid, first, last FROM runs WHERE term = ? ORDER BY first", (word,))
        runs = np.array(listed.fetchall(), dtype=np.int64)
        if not runs.size:
            return np.fromiter(layout.instances(self._db, word), np.int64)
        if near is not None:
            runs = runs[any_between(near, runs[:, 1] - reach, runs[:, 2] + reach)]
        rows = (self._db.execute("SELECT first, gaps FROM runs WHERE rowid = ?", (n,)) for n in runs[:, 0].tolist())
        return np.concatenate([_NOWHERE, *(layout.unpacked(*row.fetchone()) for row in rows)])

    @property
    def _db(self) -> sqlite3.Connection:
        """A connection must cross neither threads nor a fork."""
        connections: dict[str, sqlite3.Connection] = vars(self._threads)
        process = str(os.getpid())
        if process not in connections:
            connections[process] = self._connect()
        return connections[process]

    def _connect(self) -> sqlite3.Connection:
        # An index is replaced and never changed, so it needs no locks, which network disks often lack.
        db = sqlite3.connect(f"{sqlite_uri(self._path)}?mode=ro&immutable=1", uri=True)
        if self.fingerprint not in ("", *db.execute("SELECT fingerprint FROM about").fetchone()):
            db.close()
            raise Unreadable(f"{self._path}: the index was replaced while it was in use.")
        return db

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise Unreadable(f"{self._path}: the index cannot be read: {error}. {_REBUILD}") from None
