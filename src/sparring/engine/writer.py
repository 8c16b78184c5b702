"""The one writer of a run's journal."""

import contextlib
import functools
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import NoneType

import msgspec

from sparring.engine.journal import BELOW, CONNECTION, FILE_NAME, Journal, Scope, migrate
from sparring.engine.ledger import Attempt, Call
from sparring.engine.private import make_private_database
from sparring.engine.schema import StoredMessage, encode_prompt, packed
from sparring.engine.scores import Score
from sparring.errors import InputError, SparringError, Stopped
from sparring.models.types import Image, Message, Outcome, Reply, Usage
from sparring.spool import Spool
from sparring.text import digest

_PACKED_PAGES, _RECENT_TEXTS = 2000, 16
_SPARE_BYTES = 4 * 2**20
_DISK_TROUBLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_NOMEM")


def disk_trouble(folder: Path, cause: object) -> Stopped:
    return Stopped(f"Cannot write to {folder}: {cause}. Free some space there.")


class Writer(Journal):
    """A second writer on the same folder is refused.

    Records, reservations and calls are written inside a `transaction`, which many of them may share.
    """

    def __init__(self, folder: Path) -> None:
        path, lock = folder / FILE_NAME, folder / ".lock"
        with contextlib.ExitStack() as undo:
            try:
                # SQLite's own lock is portable, and ends with the process however that ends.
                make_private_database(lock)
                self._lock = sqlite3.connect(lock, timeout=0, isolation_level=None)
                undo.callback(self._lock.close)
                self._lock.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
                make_private_database(path)
                db = sqlite3.connect(path, **CONNECTION)
                undo.callback(db.close)
                migrate(db, path)
                # FULL syncs the log at each commit, so a stored reply survives a power cut.
                db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
                (self._last_scope,) = db.execute("SELECT coalesce(max(id), 0) FROM scopes").fetchone()
                self._kinds = {tuple(row[1:]): row[0] for row in db.execute("SELECT * FROM kinds")}
            except sqlite3.Error as error:
                raise _explained(error, folder) from None
            undo.pop_all()
        super().__init__(folder, db)
        self._spare = folder / ".spare"
        self._text_id = functools.lru_cache(_RECENT_TEXTS)(self._stored_text)  # such as a system message, in every call

    def keep_spare_space(self) -> None:
        """Set some disk aside, so that replies in flight still fit when the disk fills."""
        try:
            self._spare.write_bytes(bytes(_SPARE_BYTES))
        except OSError:
            self.free_spare_space()

    def free_spare_space(self) -> None:
        with contextlib.suppress(OSError):
            self._spare.unlink()

    def close(self) -> None:
        self.free_spare_space()
        # Half-filled index pages weigh most in a small journal, where packing them is also quick.
        with contextlib.suppress(sqlite3.Error):
            if self.db.total_changes and self.db.execute("PRAGMA page_count").fetchone()[0] < _PACKED_PAGES:
                self.db.execute("VACUUM")
        super().close()
        self._lock.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes within, or none."""
        kinds = len(self._kinds)
        try:
            self.db.execute("BEGIN")
            yield
            self.db.execute("COMMIT")
        except BaseException as error:
            with contextlib.suppress(sqlite3.Error):
                self.db.rollback()
            self._scopes.clear()
            self._text_id.cache_clear()
            self._kinds = dict(list(self._kinds.items())[:kinds])
            if isinstance(error, sqlite3.Error):
                raise _explained(error, self.folder) from None
            raise

    def set_meta(self, values: Mapping[str, object]) -> None:
        with self.transaction():
            self.put_meta(values)

    def put_meta(self, values: Mapping[str, object]) -> None:
        """`set_meta` within a transaction that is already open."""
        encode = msgspec.json.Encoder(enc_hook=self._spooled_texts).encode
        rows = [(key, packed(encode(value).decode())) for key, value in values.items()]
        self.db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def _spooled_texts(self, spool: Spool[object]) -> list[int]:
        return [self._text_id(msgspec.json.encode(value).decode()) for value in spool]

    def erase_old_values(self) -> None:
        """SQLite keeps what was replaced in its free pages and its log, until the file is written afresh."""
        try:
            self.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            raise _explained(error, self.folder) from None

    def add_record(self, scope: Scope, key: str, kind: str, body: str) -> None:
        row = (self._made_scope(scope), key, kind, packed(body))
        self.db.execute("INSERT INTO records (scope, key, kind, body) VALUES (?, ?, ?, ?)", row)

    def add_scores(self, scores: Iterable[Score]) -> None:
        """Each replaces any that has its key."""
        values = ", ".join("?" * len(Score.__struct_fields__))
        rows = ([score.digest, *map(_column, msgspec.structs.astuple(score))] for score in scores)
        self.db.executemany(f"INSERT OR REPLACE INTO scores VALUES (NULL, ?, {values})", rows)

    def replace_scores(self, scores: Iterable[Score]) -> None:
        self.db.execute("DELETE FROM scores")
        self.add_scores(scores)

    def reserve(self, model: str, stage: str, held: float | None, place: tuple[str, str, float] | None = None) -> int:
        """`place` is the label of a batch, the call's name in it, and the time at which it is sent."""
        return self._insert("reservations", model, stage, held, *(place or (None, None, None)), None)

    def identify_batch(self, label: str, batch: str) -> None:
        self.db.execute("UPDATE reservations SET batch = ? WHERE label = ?", (batch, label))

    def submitted(self) -> list[tuple[int, str, float | None, str, str, float, str | None]]:
        """The reservations of calls that are in batches."""
        query = "SELECT id, model, held, label, request, sent, batch FROM reservations WHERE label IS NOT NULL"
        return self.db.execute(query).fetchall()

    def price_earlier_calls(self, model: str, price: Callable[[Usage, bool], float | None]) -> None:
        """A price that is given late also prices the tokens already counted. It is told if a call was batched."""
        query = """SELECT calls.id, batched, input_tokens, output_tokens, cached_tokens, cache_written_tokens
                   FROM calls JOIN kinds ON kinds.id = kind WHERE model = ? AND cost IS NULL AND input_tokens > 0"""
        with self.transaction():
            rows = self.db.execute(query, (model,))
            costs = [(price(Usage(*tokens), bool(batched)), call) for call, batched, *tokens in rows]
            self.db.executemany("UPDATE calls SET cost = ? WHERE id = ?", costs)

    def add_call(self, call: Call, attempt: Attempt, reservation: int | None, held: float | None) -> int:
        """Turn a reservation into its attempt."""
        reply, usage, cost = attempt.reply, attempt.reply.usage, attempt.cost
        if reservation is not None:
            self.db.execute("DELETE FROM reservations WHERE id = ?", (reservation,))
        kind = self._kind_id(call.model, call.stage, reply, call.cap, call.batched)
        said = StoredMessage("assistant", None) if reply.outcome == Outcome.ERROR else self._stored(reply.message)
        return self._insert(
            "calls",
            *(self._made_scope(call.scope), call.position, call.digest, kind, call.parent),
            encode_prompt(map(self._stored, call.added)),
            *(said.content, said.reasoning, said.native),
            self._text_id(reply.detail) if reply.detail else None,
            *(msgspec.structs.astuple(usage) if usage else [None] * 5),
            cost,
            held if cost is None or cost > (held or 0) else None,
            int(time.time()),
            round(1000 * attempt.seconds),
            said.tool_calls,
            self._list_id(call.tools),
        )

    def fill_call(self, call: int, reply: Reply) -> bool:
        """Give a call that is stored as failed its reply after all, unless another try has brought one."""
        query = """SELECT model, stage, cap, batched, scope, position, digest
                   FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?"""
        model, stage, cap, batched, *place = self.db.execute(query, (call,)).fetchone()
        answered = "SELECT 1 FROM calls WHERE scope = ? AND position = ? AND digest = ? AND content IS NOT NULL"
        if self.db.execute(answered, place).fetchone():
            return False
        detail = self._text_id(reply.detail) if reply.detail else None
        kind, said = self._kind_id(model, stage, reply, cap, batched), self._stored(reply.message)
        self.db.execute(
            """UPDATE calls SET kind = ?, content = ?, reasoning = ?, native = ?, tool_calls = ?, detail = ?
               WHERE id = ?""",
            (kind, said.content, said.reasoning, said.native, said.tool_calls, detail, call),
        )
        return True

    def fail_call(self, call: int, fault: str, detail: str) -> None:
        """Make a failed try of a call that is stored as answered. Its cost stays."""
        query = "SELECT model, stage, cap, batched FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?"
        model, stage, cap, batched = self.db.execute(query, (call,)).fetchone()
        kind = self._kind_id(model, stage, Reply(Message("assistant", ""), Outcome.ERROR, fault), cap, batched)
        self.db.execute(
            "UPDATE calls SET kind = ?, content = NULL, native = NULL, detail = ? WHERE id = ?",
            (kind, self._text_id(detail), call),
        )

    def copy_calls(self, other: Journal, under: Scope) -> None:
        """Put another journal's calls and their cost below a scope. None of them may continue another."""
        scopes = {0: under}
        for parent, name, scope in other.db.execute("SELECT parent, name, id FROM scopes ORDER BY id"):
            scopes[scope] = (*scopes[parent], name)
        kinds = {row[0]: self._stored_kind(row[1:]) for row in other.db.execute("SELECT * FROM kinds")}
        query = """SELECT id, scope, position, digest, kind, content, detail, input_tokens, output_tokens,
                          cached_tokens, cache_written_tokens, reasoning_tokens, cost, held, finished, millis
                   FROM calls"""
        for call, scope, position, request, kind, content, detail, *amounts in other.db.execute(query):
            (turn,) = other.turns(call)
            said = StoredMessage("assistant", None) if content is None else self._stored(turn.reply)
            self._insert(
                "calls",
                *(self._made_scope(scopes[scope]), position, request, kinds[kind], None),
                encode_prompt(map(self._stored, turn.shown)),
                *(said.content, said.reasoning, said.native),
                detail and self._text_id(other.text(detail)),
                *amounts,
                *(said.tool_calls, self._list_id(turn.tools)),
            )
        for _, *reservation in other.db.execute("SELECT * FROM reservations"):
            self._insert("reservations", *reservation)

    def drop_records(self, scope: Scope) -> None:
        """Those in a scope and below it."""
        self.db.execute(f"{BELOW} DELETE FROM records WHERE scope IN below", (self.scope_id(scope),))

    def _kind_id(self, model: str, stage: str, reply: Reply, cap: int, batched: bool) -> int:
        kind = model, stage, reply.outcome.value, reply.finish, reply.served, cap, reply.warning, batched
        return self._stored_kind(kind)

    def _stored_kind(self, kind: tuple[object, ...]) -> int:
        if kind not in self._kinds:
            self._kinds[kind] = self._insert("kinds", *kind)
        return int(self._kinds[kind])

    def _insert(self, table: str, *values: object) -> int:
        given = [value for value in values if value is not None]
        return self.db.execute(_insertion(table, *map(type, values)), given).lastrowid or 0

    def _stored(self, message: Message) -> StoredMessage:
        return StoredMessage(
            message.role,
            self._text_id(message.content),
            self._text_id(message.reasoning) if message.reasoning else None,
            self._text_id(message.native) if message.native else None,
            self._list_id(message.tool_calls),
            message.tool_call_id,
            [self._image_id(image) for image in message.images],
        )

    def _list_id(self, values: Sequence[object]) -> int | None:
        return self._text_id(msgspec.json.encode(values).decode()) if values else None

    def _stored_text(self, text: str) -> int:
        return self._stored_once("texts", digest(text.encode()), text)

    def _image_id(self, image: Image) -> int:
        return self._stored_once("images", digest(image.data), *msgspec.structs.astuple(image))

    def _stored_once(self, table: str, key: bytes, *values: object) -> int:
        added = self.db.execute(f"INSERT OR IGNORE INTO {table} VALUES (NULL, ?{', ?' * len(values)})", (key, *values))
        if added.rowcount:
            return added.lastrowid or 0
        return int(self.db.execute(f"SELECT id FROM {table} WHERE digest = ?", (key,)).fetchone()[0])

    def _made_scope(self, scope: Scope) -> int:
        if (found := self.scope_id(scope)) is not None:
            return found
        parent = self._made_scope(scope[:-1])
        self._last_scope += 1
        self.db.execute("INSERT INTO scopes VALUES (?, ?, ?)", (parent, scope[-1], self._last_scope))
        return int(self._last_scope)


@functools.cache
def _insertion(table: str, *kinds: type) -> str:
    """NULL is spelled out, since Python's sqlite3 takes several times as long to bind None as a number."""
    return f"INSERT INTO {table} VALUES (NULL, {', '.join('NULL' if kind is NoneType else '?' for kind in kinds)})"


def _column(value: object) -> object:
    return msgspec.json.encode(value).decode() if isinstance(value, dict | tuple) else value


def _explained(error: sqlite3.Error, folder: Path) -> SparringError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return InputError(f"{folder}: another process is running this run. Wait for it, or use another --out.")
    if name.startswith(_DISK_TROUBLE):
        return disk_trouble(folder, error)
    return InputError(f"{folder / FILE_NAME}: cannot be used: {error}.")
