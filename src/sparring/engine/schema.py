"""The journal's tables. Migrations are only ever appended, so that every stored run opens."""

import sqlite3
import zlib
from collections.abc import Iterable

import msgspec

from sparring.models.types import Role

APPLICATION_ID = int.from_bytes(b"SPAR")
_PACKED_FROM = 1000

MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL);
    -- Paths such as environment / solver / seed. The root is 0.
    CREATE TABLE scopes (
        parent INTEGER NOT NULL, name TEXT NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (parent, name)
    ) WITHOUT ROWID;
    CREATE TABLE texts (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body TEXT NOT NULL);
    -- What many calls have in common. `cap` is the output cap that was sent, or 0.
    CREATE TABLE kinds (
        id INTEGER PRIMARY KEY, model TEXT NOT NULL, stage TEXT NOT NULL, outcome TEXT NOT NULL,
        finish TEXT NOT NULL, served TEXT NOT NULL, cap INTEGER NOT NULL, warning TEXT NOT NULL
    );
    -- One row an attempt. The request is the conversation of `parent`, then `prompt`: a JSON list of
    -- StoredMessage. `cost` is NULL where unknown, and `held` is what was
    -- reserved, kept where the cost is unknown or above it.
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, scope INTEGER NOT NULL, position INTEGER NOT NULL, digest BLOB NOT NULL,
        kind INTEGER NOT NULL, parent INTEGER, prompt TEXT NOT NULL,
        content INTEGER, reasoning INTEGER, native INTEGER, detail INTEGER,
        input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER, cache_written_tokens INTEGER,
        reasoning_tokens INTEGER, cost REAL, held REAL, finished INTEGER NOT NULL, millis INTEGER NOT NULL
    );
    CREATE INDEX calls_by_place ON calls (scope, position);
    -- Priced calls in flight, with their worst cost if they have a cap. One left by a crash counts as spent.
    CREATE TABLE reservations (
        id INTEGER PRIMARY KEY, model TEXT NOT NULL, stage TEXT NOT NULL, held REAL
    );
    -- Frozen values, as JSON of the type that `kind` names.
    CREATE TABLE records (
        id INTEGER PRIMARY KEY, scope INTEGER NOT NULL, key TEXT NOT NULL, kind TEXT NOT NULL,
        body NOT NULL, UNIQUE (scope, key)
    );
    """,
    """
    -- A reservation with a `label` has been submitted in a batch, under the name `request`, at the time `sent`.
    -- `batch` is the provider's id, once that is known.
    ALTER TABLE reservations ADD COLUMN label TEXT;
    ALTER TABLE reservations ADD COLUMN request TEXT;
    ALTER TABLE reservations ADD COLUMN sent REAL;
    ALTER TABLE reservations ADD COLUMN batch TEXT;
    ALTER TABLE kinds ADD COLUMN batched INTEGER NOT NULL DEFAULT 0;
    """,
    """
    -- The scores of the last execution. `tags`, `votes` and `scope` are JSON, and `value` is NULL where it does not
    -- count. A row replaces an earlier one that has the same `key`.
    CREATE TABLE scores (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, metric TEXT NOT NULL, model TEXT NOT NULL, value REAL,
        unit TEXT NOT NULL, item TEXT NOT NULL, tags TEXT NOT NULL, decided_by TEXT NOT NULL, call INTEGER,
        votes TEXT NOT NULL, scope TEXT NOT NULL, position INTEGER NOT NULL
    );
    CREATE TABLE images (
        id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, media_type TEXT NOT NULL, data BLOB NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL
    );
    -- The ids of two texts, each a JSON list: the reply's tool calls, and the tools that the request offered.
    ALTER TABLE calls ADD COLUMN tool_calls INTEGER;
    ALTER TABLE calls ADD COLUMN tools INTEGER;
    """,
)


class StoredMessage(msgspec.Struct, array_like=True):
    """A message, with ids in place of its texts and images."""

    role: Role
    content: int | None
    reasoning: int | None = None
    native: int | None = None
    tool_calls: int | None = None
    tool_call_id: str = ""
    images: list[int] = []


decode_prompt = msgspec.json.Decoder(list[StoredMessage]).decode


def encode_prompt(messages: Iterable[StoredMessage]) -> str:
    """Most messages have only a role and a content, so the other fields are then left out."""
    rows = map(msgspec.structs.astuple, messages)
    return msgspec.json.encode([row if any(row[2:]) else row[:2] for row in rows]).decode()


def packed(value: str) -> str | bytes:
    """A value of `meta` or `records`. Long ones mostly repeat source code, and are stored as zlib blobs."""
    return value if len(value) < _PACKED_FROM else zlib.compress(value.encode())


def unpacked(value: str | bytes) -> str:
    try:
        return value if isinstance(value, str) else zlib.decompress(value).decode()
    except (zlib.error, UnicodeError) as error:
        raise sqlite3.DatabaseError(f"a record is damaged: {error}") from None
