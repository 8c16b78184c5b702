"""Reads a run's journal."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, get_args

import msgspec

from sparring.engine.schema import APPLICATION_ID, MIGRATIONS, StoredMessage, decode_prompt, unpacked
from sparring.engine.scores import Score
from sparring.errors import InputError
from sparring.models.types import Image, Message, Outcome, Tool, ToolCall
from sparring.spool import Spool
from sparring.text import digest

T = TypeVar("T")
Scope = tuple[str, ...]
FILE_NAME = "journal.sqlite"
TRAINING_FILE = "training.json"  # what `train` and `teach` of 0.1.0 kept in its place
PREFLIGHT = "preflight"  # the one stage that belongs to no protocol

BELOW = """
WITH RECURSIVE below(id) AS (SELECT ? UNION ALL SELECT scopes.id FROM scopes JOIN below ON parent = below.id)
"""
_TURNS = """
WITH RECURSIVE chain(id) AS (
    SELECT ? UNION ALL SELECT parent FROM calls JOIN chain USING (id) WHERE parent < calls.id)
SELECT parent, calls.id, model, stage, outcome, tools, prompt, content, reasoning, native, tool_calls
FROM chain JOIN calls USING (id) JOIN kinds ON kinds.id = kind ORDER BY calls.id
"""
_TEXTS = "SELECT id, body FROM texts WHERE id IN (SELECT value FROM json_each(?))"
# A method that runs offline uses the connection from a thread of its own, while the thread that opened it waits.
CONNECTION: dict[str, Any] = {"isolation_level": None, "check_same_thread": False}
_CACHED_SCOPES = 20_000


class Stored(NamedTuple):
    """A reply in the journal."""

    call: int
    message: Message
    outcome: Outcome


class Turn(NamedTuple):
    """One call of a conversation. `shown` are the messages that it added before the reply, and `player` is an id."""

    call: int
    player: str
    stage: str
    outcome: Outcome
    shown: list[Message]
    reply: Message
    tools: tuple[Tool, ...] = ()


class Journal:
    """Everything that a run has paid for or frozen."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self.db = folder, db
        self._scopes: dict[Scope, int] = {}

    @staticmethod
    def read(folder: Path) -> "Journal":
        """Open a run without changing it, even while it runs."""
        path = folder / FILE_NAME
        if not path.is_file() and (folder / TRAINING_FILE).is_file():
            raise released_training(folder)
        if not path.is_file():
            raise InputError(f"{folder}: not a run folder, since it holds no {FILE_NAME}.")
        # With no log to merge, `immutable` needs no right to write and leaves no file behind.
        mode = "mode=ro" if path.with_name(f"{FILE_NAME}-wal").exists() else "immutable=1"
        try:
            db = sqlite3.connect(f"{sqlite_uri(path.absolute())}?{mode}", uri=True, **CONNECTION)
            db.execute("BEGIN")  # one snapshot for all that is read
            if schema_version(db, path) < len(MIGRATIONS):
                db, older = sqlite3.connect(":memory:", **CONNECTION), db
                older.backup(db)
                older.close()
                migrate(db, path)
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot be read: {error}.") from None
        return Journal(folder, db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.DatabaseError | msgspec.DecodeError):
            raise InputError(f"{self.folder / FILE_NAME}: cannot be read: {error}.") from None

    def close(self) -> None:
        self.db.close()

    def meta(self, key: str, kind: type[T]) -> T | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return msgspec.json.decode(unpacked(row[0]), type=kind, dec_hook=self._spool) if row else None

    def _spool(self, kind: type, texts: list[int]) -> object:
        """A spool is stored as a text for each of its values, so that it is never in memory whole."""
        if kind is object:  # the caller takes the value as it is stored
            return texts
        (element,) = get_args(kind)
        return Spool(map(msgspec.json.Decoder(element).decode, map(self.text, texts)))

    def scope_id(self, scope: Scope) -> int | None:
        if not scope:
            return 0
        if scope not in self._scopes:
            query = "SELECT id FROM scopes WHERE parent = ? AND name = ?"
            row = self.db.execute(query, (self.scope_id(scope[:-1]), scope[-1])).fetchone()
            if row is None:
                return None
            if len(self._scopes) > _CACHED_SCOPES:
                self._scopes.clear()
            self._scopes[scope] = row[0]
        return self._scopes[scope]

    def children(self, scope: Scope) -> list[str]:
        return [
            name for (name,) in self.db.execute("SELECT name FROM scopes WHERE parent = ?", (self.scope_id(scope),))
        ]

    def record_body(self, scope: Scope, key: str) -> str | None:
        query = "SELECT body FROM records WHERE scope = ? AND key = ?"
        row = self.db.execute(query, (self.scope_id(scope), key)).fetchone()
        return unpacked(row[0]) if row else None

    def record(self, kind: type[T], scope: Scope, key: str = "") -> T | None:
        body = self.record_body(scope, key)
        return None if body is None else msgspec.json.decode(body, type=kind)

    def records(self, kind: type[T], under: Scope = ()) -> Iterator[T]:
        """Every record of a type in a scope and below it, oldest first."""
        query = f"{BELOW} SELECT body FROM records WHERE scope IN below AND kind = ? ORDER BY id"
        for (body,) in self.db.execute(query, (self.scope_id(under), stored_name(kind))):
            yield msgspec.json.decode(unpacked(body), type=kind)

    def has_records(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM records").fetchone())

    def scopes_with(self, kind: type, under: Scope) -> list[Scope]:
        """The scope of each record that `records` gives, in its order, and relative to `under`."""
        query = """WITH RECURSIVE below(id, path) AS (SELECT ?, '[]' UNION ALL
                       SELECT scopes.id, json_insert(path, '$[#]', name) FROM scopes JOIN below ON parent = below.id)
                   SELECT path FROM below JOIN records ON scope = below.id WHERE kind = ? ORDER BY records.id"""
        rows = self.db.execute(query, (self.scope_id(under), stored_name(kind)))
        return [tuple(json.loads(path)) for (path,) in rows]

    def scores(self) -> list[Score]:
        """The scores that the last execution stored, in the order in which it recorded them."""
        query = """SELECT json_object('metric', metric, 'model', model, 'unit', unit, 'item', item, 'call', call,
                          'decided_by', decided_by, 'position', position, 'value', NULL,
                          'tags', json(tags), 'votes', json(votes), 'scope', json(scope)), value
                   FROM scores ORDER BY id"""
        decode = msgspec.json.Decoder(Score).decode  # SQLite's JSON would round the value
        return [msgspec.structs.replace(decode(row), value=value) for row, value in self.db.execute(query)]

    def calls_under(self, scope: Scope) -> list[int]:
        """The calls in a scope and below it that got a reply."""
        query = f"{BELOW} SELECT id FROM calls WHERE scope IN below AND content IS NOT NULL"
        return [call for (call,) in self.db.execute(query, (self.scope_id(scope),))]

    def paid_stages(self) -> set[tuple[str, str]]:
        """Each model and stage that has a reply on which scores may rest, or a batch that will bring one."""
        query = """SELECT model, stage FROM kinds WHERE outcome != 'error' AND stage != ?
                   UNION SELECT model, stage FROM reservations WHERE label IS NOT NULL"""
        return set(self.db.execute(query, (PREFLIGHT,)))

    def recall(self, scope: Scope, position: int, request: bytes) -> Stored | None:
        query = """SELECT calls.id, outcome, content, reasoning, native, tool_calls
                   FROM calls JOIN kinds ON kinds.id = kind
                   WHERE scope = ? AND position = ? AND digest = ? AND content IS NOT NULL"""
        row = self.db.execute(query, (self.scope_id(scope), position, request)).fetchone()
        return Stored(row[0], self._message(StoredMessage("assistant", *row[2:]), {}), Outcome(row[1])) if row else None

    def turns(self, last: int) -> list[Turn]:
        """The calls of the conversation that ends with this one. A failed call has an empty reply."""
        rows = self.db.execute(_TURNS, (last,)).fetchall()
        if not rows or rows[0][0] is not None:
            raise sqlite3.DatabaseError(f"call {last} is missing or damaged")
        said = [[*decode_prompt(row[6]), StoredMessage("assistant", *row[7:])] for row in rows]
        # A report reads every conversation, and a query for each text would cost more than all the rest.
        wanted = [text for messages in said for each in messages for text in (each.content, each.reasoning)]
        bodies = dict(self.db.execute(_TEXTS, (msgspec.json.encode(wanted).decode(),)))
        turns = []
        for (_, call, player, stage, outcome, tools, *_), messages in zip(rows, said, strict=True):
            *shown, reply = [self._message(each, bodies) for each in messages]
            offered = msgspec.json.decode(self.text(tools), type=tuple[Tool, ...]) if tools else ()
            turns.append(Turn(call, player, stage, Outcome(outcome), shown, reply, offered))
        return turns

    def transcript(self, call: int | None) -> list[Message]:
        """The messages of the conversation that ends with a call's reply."""
        return [] if call is None else [message for turn in self.turns(call) for message in (*turn.shown, turn.reply)]

    def _message(self, stored: StoredMessage, bodies: Mapping[int | None, str]) -> Message:
        """`bodies` holds the texts that have been read already."""
        content, calls = bodies.get(stored.content) or self.text(stored.content), stored.tool_calls
        if not (stored.reasoning or stored.native or stored.images or calls or stored.tool_call_id):
            return Message(stored.role, content)
        return Message(
            stored.role,
            content,
            bodies.get(stored.reasoning) or self.text(stored.reasoning),
            self.text(stored.native),
            tuple(map(self._image, stored.images)),
            msgspec.json.decode(self.text(calls), type=tuple[ToolCall, ...]) if calls else (),
            stored.tool_call_id,
        )

    def image(self, digest: bytes) -> Image | None:
        """The image with this digest, if a model was sent it."""
        row = self.db.execute("SELECT id FROM images WHERE digest = ?", (digest,)).fetchone()
        return self._image(row[0]) if row else None

    def _image(self, image: int) -> Image:
        row = self.db.execute("SELECT media_type, data, width, height FROM images WHERE id = ?", (image,)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError(f"image {image} is missing")
        return Image(*row)

    def text(self, text: int | None) -> str:
        if text is None:
            return ""
        row = self.db.execute("SELECT body FROM texts WHERE id = ?", (text,)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError(f"text {text} is missing")
        return str(row[0])

    def damage(self) -> list[str]:
        """What is wrong with the file itself."""
        found = [f"SQLite: {line}" for (line,) in self.db.execute("PRAGMA integrity_check") if line != "ok"]
        query = """SELECT 'Text', id, digest, CAST(body AS BLOB) FROM texts
                   UNION ALL SELECT 'Image', id, digest, CAST(data AS BLOB) FROM images"""
        rows = self.db.execute(query)
        return found + [f"{noun} {n} does not match its digest." for noun, n, key, data in rows if digest(data) != key]


def released_training(folder: Path) -> InputError:
    return InputError(
        f"{folder}: a training run of release 0.1.0, which did not store its config. Its result.json and report.html "
        "stand. For more, run the command that made it again, which repeats no finished work."
    )


def stored_name(kind: type) -> str:
    """The name under which records of a type are stored. A type that is renamed keeps it in `stored_as`."""
    return str(getattr(kind, "stored_as", kind.__name__))


def sqlite_uri(path: Path) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows network path is written as part of the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri())


def schema_version(db: sqlite3.Connection, path: Path) -> int:
    """Refuses a file that is not ours, or that a later release wrote."""
    (version,), (application,) = (db.execute(f"PRAGMA {p}").fetchone() for p in ("user_version", "application_id"))
    if application != APPLICATION_ID and db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InputError(f"{path}: not a Sparring journal.")
    if version > len(MIGRATIONS):
        raise InputError(f"{path}: written by a later release (format {version}). Upgrade Sparring to open it.")
    return int(version)


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring a journal up to this release's format, one transaction a step."""
    for version in range(schema_version(db, path), len(MIGRATIONS)):
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version + 1};"
        db.executescript(f"BEGIN; {MIGRATIONS[version]} {marks} COMMIT;")
