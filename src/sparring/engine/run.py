"""What a protocol holds: a place in the journal from which to ask, freeze and fan out."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

import msgspec

from sparring.engine.journal import PREFLIGHT, Scope, Stored
from sparring.engine.ledger import Call, Ledger, Rank
from sparring.engine.players import Player
from sparring.engine.prompts import Prompts
from sparring.errors import Missing
from sparring.models.reading import answer_text
from sparring.models.types import Message, Outcome, Request
from sparring.sandbox import Sandbox
from sparring.text import digest, fingerprint


class Keyed(Protocol):
    """An item of `Run.map`. Its key names its scope, so it must not depend on what else is in the run."""

    @property
    def key(self) -> str: ...


_WIDTH = 256
T = TypeVar("T")
K = TypeVar("K", bound=Keyed)


class Place(NamedTuple):
    """All that another process needs, beside a ledger, to carry on from a Run."""

    scope: Scope = ()
    rank: Rank = ()
    seat: str | None = None


class Executor(Protocol):
    """Decides where an item of `Run.map` runs."""

    async def __call__(self, function: Callable[["Run", K], Awaitable[T]], run: "Run", item: K) -> T: ...


async def run_here(function: Callable[["Run", K], Awaitable[T]], run: "Run", item: K) -> T:
    """The local executor."""
    return await function(run, item)


@dataclass(frozen=True)
class Tools:
    """What each process builds for itself."""

    players: Mapping[str, Player]
    sandbox: Sandbox
    prompts: Prompts
    executor: Executor = run_here


@dataclass(frozen=True)
class Answer(Generic[T]):
    """A reply. `value` is None unless the outcome is `answered`; `message` joins the conversation.

    `bought` is false for a reply from the journal. It may only decide whether to try again.
    """

    value: T | None
    outcome: Outcome
    text: str
    message: Message
    call: int
    bought: bool


class _Thread(NamedTuple):
    """A conversation so far. Keeping it spares hashing, measuring and storing each message again."""

    messages: list[Message]
    digest: bytes
    words: int = 0
    size: int = 0  # in bytes
    call: int | None = None

    def extended(self, added: Sequence[Message], call: int | None) -> "_Thread":
        _, chain, words, size, _ = self
        for message in added:
            chain = digest(chain + f"{message.role}:{message.content}".encode())
            words += 0 if message.role == "assistant" else len(message.content.split())
            size += message.size
        return _Thread([*self.messages, *added], chain, words, size, call)


class Run:
    """One scope of a run. Its calls are numbered in order, so concurrent work takes a scope each."""

    def __init__(self, ledger: Ledger, tools: Tools, place: Place | None = None) -> None:
        self.ledger, self.tools, self.place = ledger, tools, place or Place()
        self.sandbox, self.prompt = tools.sandbox, tools.prompts.render
        self._position = 0
        self._bought: int | None = None
        self._thread: tuple[str, _Thread] | None = None

    def scope(self, *names: str) -> "Run":
        return Run(self.ledger, self.tools, self.place._replace(scope=(*self.place.scope, *names)))

    def root(self) -> "Run":
        """The top scope, from which to reach work that other items share."""
        return Run(self.ledger, self.tools, self.place._replace(scope=()))

    async def ask(
        self,
        model: str,
        messages: Sequence[Message],
        *,
        stage: str,
        read: Callable[[str], T | None],
        continues: bool = False,
        program: str | None = None,
    ) -> Answer[T]:
        """The journal's reply to this call, or else the model's, committed first.

        `read` takes the value from the text outside the reasoning, and returns None where there is none.
        `continues` says that the conversation is likely to go on, so that caching the prompt pays.

        Raises:
            Missing: The plumbing failed, even after retries.
        """
        player, position = self.tools.players[model], self._position
        self._position += 1
        before = self._thread[1] if self._thread and self._thread[0] == model else None
        if before is None or list(messages[: len(before.messages)]) != before.messages:
            before = _Thread([], player.digest)
        added = list(messages[len(before.messages) :])
        asked = before.extended(added, None)
        request_digest = digest(asked.digest + stage.encode())
        # Work that keeps a seat, or goes on, would wait for a batch at every step.
        single = not continues and before.call is None
        batched = player.spec.batch and single and self.place.seat is None and stage != PREFLIGHT
        call = Call(
            self.place.scope, position, request_digest, model, stage, player.cap or 0, before.call, added, batched
        )
        # What follows a reply that has only just come cannot be in the journal.
        stored = None if before.call is not None and before.call == self._bought else await self.ledger.recall(call)
        bought, read = stored is None, _remembering(read)
        if stored is None:
            request = Request(stage, asked.messages, player.cap, self._conversation, continues, player.rates, program)
            if batched or self.place.seat == model:
                stored = await self._buy(player, call, request, asked, read)
            else:
                async with self.seat(model):
                    stored = await self._buy(player, call, request, asked, read)
            self._bought = stored.call
        self._thread = model, asked.extended([stored.message], stored.call)
        text = answer_text(stored.message, player.spec)
        value = read(text) if stored.outcome == Outcome.ANSWERED else None
        return Answer(value, stored.outcome, text, stored.message, stored.call, bought)

    @functools.cached_property
    def _conversation(self) -> str:
        return fingerprint(self.place.scope)

    async def _buy(
        self, player: Player, call: Call, request: Request, asked: _Thread, read: Callable[[str], object]
    ) -> Stored:
        worst = player.worst(len(asked.messages), asked.size, call.batched)
        ticket = await self.ledger.admit(call, worst, self.place.rank)
        batch = functools.partial(self.ledger.batch, ticket) if call.batched else None
        while (attempt := await player.attempt(request, asked.words, read, batch)).reply.outcome == Outcome.ERROR:
            await self.ledger.retry(ticket, attempt)
        return Stored(await self.ledger.commit(ticket, attempt), attempt.reply.message, attempt.reply.outcome)

    async def once(self, kind: type[T], make: Callable[[], Awaitable[T]], key: str = "") -> T:
        """The record of this scope and key. It is made once, and then frozen for good."""
        scope = self.place.scope
        if (body := await self.ledger.claim(scope, key)) is not None:
            return msgspec.json.decode(body, type=kind)
        try:
            value = await make()
            body = msgspec.json.encode(value).decode()
        except BaseException:
            await self.ledger.abandon(scope, key)
            raise
        await self.ledger.store(scope, key, kind.__name__, body)
        return value

    async def freeze(self, value: T, key: str = "") -> T:
        """The first value that this scope and key were ever given."""

        async def given() -> T:
            return value

        return await self.once(type(value), given, key)

    async def peek(self, kind: type[T], key: str = "") -> T | None:
        """The record of this scope and key, if it has been made."""
        body = await self.ledger.peek(self.place.scope, key)
        return None if body is None else msgspec.json.decode(body, type=kind)

    @contextlib.asynccontextmanager
    async def seat(self, model: str, calls: int = 1) -> AsyncIterator[None]:
        """Keep one of a model's seats across several calls, so that started work finishes first.

        While it is held, ask no other model: two tasks could wait for each other's seat.
        """
        held = self.place.seat
        if held == model:
            yield
            return
        await self.ledger.take_seat(model, self.place.rank, calls)
        self.place = self.place._replace(seat=model)
        try:
            yield
        finally:
            self.place = self.place._replace(seat=held)
            await self.ledger.leave_seat(model, calls)

    async def gather(self, *work: Awaitable[T]) -> list[T]:
        """Await all. A failure is raised only when the rest have ended, so no paid reply is cancelled."""
        results = await asyncio.gather(*map(self._watched, work), return_exceptions=True)
        _raise_worst([result for result in results if isinstance(result, BaseException)])
        return cast(list[T], results)

    async def map(
        self,
        function: Callable[["Run", K], Awaitable[T]],
        items: Iterable[K],
        *,
        width: int | None = None,
        seat: str | None = None,
        calls: int = 1,
    ) -> list[T | None]:
        """`function(run.scope(item.key), item)` for each item, in order; None where it raised Missing.

        Items are drawn lazily, `width` at a time, and earlier ones have the first claim on seats. With
        `seat`, each waits for a seat of that model, and keeps it for about `calls` calls. `function` must be
        module-level, and items and results small and picklable.
        """
        players = self.tools.players
        width = width or max([_WIDTH, *(player.concurrency for player in players.values() if player.spec.batch)])
        if seat and calls == 1 and seat in players and players[seat].spec.batch:
            seat = None
        results: list[T | None] = []
        errors: list[BaseException] = []
        running: set[asyncio.Task[None]] = set()
        room = asyncio.Semaphore(width)

        async def work(index: int, item: K, place: Place) -> None:
            try:
                run = Run(self.ledger, self.tools, place)
                results[index] = await self._watched(self.tools.executor(function, run, item))
            except Missing:
                pass
            except Exception as error:
                errors.append(error)
            finally:
                room.release()
                if seat is not None:
                    await self.ledger.leave_seat(seat, calls)

        try:
            for index, item in enumerate(items):
                await room.acquire()
                if errors:
                    break
                place = Place((*self.place.scope, item.key), (*self.place.rank, index), seat)
                if seat is not None:
                    await self.ledger.take_seat(seat, place.rank, calls)
                results.append(None)
                running.add(task := asyncio.create_task(work(index, item, place)))
                task.add_done_callback(running.discard)
        except Exception as error:
            errors.append(error)
            await self.ledger.halt(error)
        except BaseException:
            for task in running:
                task.cancel()
            raise
        finally:
            await asyncio.gather(*running, return_exceptions=True)
        _raise_worst(errors)
        return results

    async def _watched(self, work: Awaitable[T]) -> T:
        """Any failure but Missing ends the run, so the other tasks should stop spending now."""
        try:
            return await work
        except Missing:
            raise
        except Exception as error:
            await self.ledger.halt(error)
            raise


def _remembering(read: Callable[[str], T]) -> Callable[[str], T]:
    """A new reply is read for its outcome, and then again for its value."""
    values: dict[str, T] = {}
    return lambda text: values[text] if text in values else values.setdefault(text, read(text))


def _raise_worst(errors: Sequence[Any]) -> None:
    if errors:
        raise next((error for error in errors if not isinstance(error, Missing)), errors[0])
