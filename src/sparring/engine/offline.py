"""The two ledgers under which a method runs on a stored journal: one reads the run, and one verifies it."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any, NoReturn, TypeVar, cast

import msgspec

from sparring.engine.config import Config
from sparring.engine.context import Context
from sparring.engine.journal import Journal, Scope, Stored, stored_name
from sparring.engine.ledger import Call, Ledger, Rank
from sparring.engine.locks import stored_digests
from sparring.engine.players import Player
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.errors import Missing
from sparring.models.spec import ModelSpec
from sparring.models.types import Image, Message
from sparring.sandbox import Sandbox
from sparring.spool import Spool

T = TypeVar("T")
_Found = tuple[Scope, Any]

_AT_ONCE = min(8, os.cpu_count() or 1)  # pieces of work that hold one model's slot, and so perhaps a sandbox


class Misreading(str):
    """A difference that newer readers or checks could explain. In an earlier release's run it is no fault."""


class OfflineLedger:
    """Gives a method the stored replies and records, and raises Missing for all else. Nothing is bought or written.

    Attributes:
        scores: Those that the method recorded, by digest.
        records: The records that it reached and the notes that it made, with their scopes, by type. Those of the
            types `spooled` are kept on disk.
        complete: Whether it found all that it asked for.
    """

    def __init__(self, journal: Journal, spooled: Iterable[type] = ()) -> None:
        self._journal, self.folder = journal, journal.folder
        self.scores: dict[bytes, Score] = {}
        self.records: defaultdict[type, list[_Found] | Spool[_Found]] = defaultdict(list)
        self.records.update((kind, Spool()) for kind in spooled)
        self.complete = True

    def start(
        self, config: Config, settings: object, prompts: Prompts, sandbox: Sandbox | None, counts_repeats: bool
    ) -> Run:
        """The run's top scope. No provider is loaded, so this needs no key and runs none of the config's code."""
        digests = stored_digests(self._journal)
        players = {
            model: _StoredPlayer(config.models[name], digests.get(model, b"")) for model, name in config.names.items()
        }
        unknown = ModelSpec(model="chat/former")
        former = {model: _StoredPlayer(unknown, digest) for model, digest in digests.items() if model not in players}
        box = sandbox or cast(Sandbox, _NoSandbox())
        context = Context(
            players, box, prompts, settings=settings, counts_repeats=counts_repeats, reader=self, former=former
        )
        return Run(cast(Ledger, self), context)

    async def recall(self, call: Call) -> Stored:
        if (stored := self._journal.recall(call.scope, call.position, call.digest)) is None:
            raise Missing(f"the journal has no reply of {call.model} to this request at {call.stage}")
        return stored

    async def transcript(self, call: int) -> list[Message]:
        return self._journal.transcript(call)

    def image(self, digest: bytes) -> Image:
        if (image := self._journal.image(digest)) is None:
            raise Missing("the journal has no such image")
        return image

    async def peek(self, scope: Scope, key: str) -> str | None:
        return self._journal.record_body(scope, key)

    async def claim(self, scope: Scope, key: str) -> str:
        if (body := self._journal.record_body(scope, key)) is None:
            raise Missing(f"the journal has no record at {_place(scope, key)}")
        return body

    async def score(self, score: Score) -> None:
        self.scores[score.digest] = score

    async def mark_incomplete(self) -> None:
        self.complete = False

    def scopes_with(self, kind: type, under: Scope) -> list[Scope]:
        return self._journal.scopes_with(kind, under)

    def found(self, scope: Scope, value: object) -> None:
        self.records[type(value)].append((scope, value))

    async def check(self, scope: Scope, key: str, stored: T, make: Callable[[], Awaitable[T]]) -> None:
        return

    async def examine(self, scope: Scope, key: str | None, check: Callable[[], Awaitable[str | None]]) -> None:
        return

    async def acquire_slot(self, model: str, rank: Rank, calls: int) -> None:
        return

    async def release_slot(self, model: str, calls: int) -> None:
        return

    async def advance(self, label: str, done: int, total: int) -> None:
        return

    async def halt(self, reason: BaseException) -> None:
        return


class VerifyingLedger(OfflineLedger):
    """Also makes each record again from the stored replies, and lists those that come out otherwise.

    The method goes on with the stored record, so one difference causes no others. A record's type may define
    `difference(self, again)`, which returns a sentence or None, where plain equality is too strict or too vague.
    """

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.checked: set[tuple[Scope, str]] = set()
        self.differences: list[str] = []
        self._slots: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))

    def found(self, scope: Scope, value: object) -> None:
        return

    async def check(self, scope: Scope, key: str, stored: T, make: Callable[[], Awaitable[T]]) -> None:
        if (scope, key) in self.checked:
            return
        self.checked.add((scope, key))
        try:
            again = await make()
        except Missing as missing:
            found: str | None = Misreading(f"it cannot be made again, since {missing}")
        else:
            found = getattr(type(stored), "difference", first_difference)(stored, again)
        if found:
            self.differences.append(type(found)(f"{stored_name(type(stored))} at {_place(scope, key)}: {found}."))

    async def examine(self, scope: Scope, key: str | None, check: Callable[[], Awaitable[str | None]]) -> None:
        if key is not None:
            if (scope, key) in self.checked:
                return
            self.checked.add((scope, key))
        if found := await check():
            self.differences.append(found)

    async def acquire_slot(self, model: str, rank: Rank, calls: int) -> None:
        await self._slots[model].acquire()

    async def release_slot(self, model: str, calls: int) -> None:
        self._slots[model].release()


def first_difference(stored: object, again: object) -> Misreading | None:
    """Names the first field in which a record differs from the same one made again."""
    return next(map(Misreading, _differences(stored, again, "")), None)


def _differences(stored: Any, again: Any, path: str) -> Iterator[str]:
    if isinstance(stored, msgspec.Struct) and type(again) is type(stored):
        for name in stored.__struct_fields__:
            yield from _differences(getattr(stored, name), getattr(again, name), f"{path}.{name}")
    elif isinstance(stored, list | tuple) and isinstance(again, list | tuple) and len(stored) == len(again):
        for index, pair in enumerate(zip(stored, again, strict=True)):
            yield from _differences(pair[0], pair[1], f"{path}[{index}]")
    elif (was := _as_stored(stored)) != (now := _as_stored(again)):
        yield f"{path.lstrip('.') or 'it'} is recorded as {was!r:.120}, but comes out as {now!r:.120}"


def _as_stored(value: object) -> object:
    return msgspec.json.decode(msgspec.json.encode(value))


def _place(scope: Scope, key: str) -> str:
    return " / ".join([*scope, key] if key else scope) or "the top scope"


class _StoredPlayer(Player):
    """As much of a model as finds its replies in the journal."""

    def __init__(self, spec: ModelSpec, digest: bytes) -> None:
        self.spec, self.digest, self.cap = spec, digest, None
        self.concurrency = self.open_work = _AT_ONCE


class _NoSandbox:
    def __getattr__(self, name: str) -> NoReturn:
        raise RuntimeError("A method may use the sandbox only inside run.once, since reading a run must run no code.")
