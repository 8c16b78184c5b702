"""What a protocol's method holds: a place in the journal from which to chat, score, freeze and fan out."""

import asyncio
import contextlib
import contextvars
import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from sparring.engine.asking import Answer, Caller
from sparring.engine.chat import Chat
from sparring.engine.context import Context, K
from sparring.engine.journal import PREFLIGHT, Scope, stored_name
from sparring.engine.ledger import Ledger, Rank
from sparring.engine.scores import DecidedBy, Score, Vote, checked_decider, checked_tags, checked_value, label
from sparring.engine.tools import ToolSource
from sparring.errors import InputError, Missing, suggestion
from sparring.models.types import Message
from sparring.text import well_formed

T = TypeVar("T")

_WIDTH = 256
_MAKING_A_RECORD = contextvars.ContextVar("making a record", default=False)


class Place(NamedTuple):
    """All that another process needs, beside a ledger, to carry on from a Run. `held` is a model whose slot it has."""

    scope: Scope = ()
    rank: Rank = ()
    held: str | None = None


class Run:
    """One scope of a run. The same method runs live, offline to read a stored run, and to verify one.

    Attributes:
        sandbox: Runs untrusted code.
        prompt: Renders one of the protocol's templates, as in `run.prompt("ask", question=text)`.
        settings: The protocol's table of the config.
    """

    def __init__(self, ledger: Ledger, context: Context, place: Place | None = None) -> None:
        self.ledger, self.context, self.place = ledger, context, place or Place()
        self.sandbox, self.prompt, self.settings = context.sandbox, context.prompts.render, context.settings
        self._caller, self._scored = Caller(), 0

    @property
    def models(self) -> list[str]:
        """The models' names, in the config's order."""
        return list(map(self.context.name_of, self.context.players))

    @property
    def live(self) -> bool:
        """False while a stored run is read or verified. Then no model can be called, and nothing may be written."""
        return self.context.reader is None

    def scope(self, *names: object) -> "Run":
        """A scope below this one. Its name must be the same each time that the method runs."""
        return Run(self.ledger, self.context, self.place._replace(scope=(*self.place.scope, *map(label, names))))

    def root(self) -> "Run":
        """The top scope, from which to reach work that other items share."""
        return Run(self.ledger, self.context, self.place._replace(scope=()))

    def with_former_models(self) -> "Run":
        """This scope, where the stored replies of models that have left the run can be read too."""
        players = {**self.context.players, **self.context.former}
        return Run(self.ledger, dataclasses.replace(self.context, players=players), self.place)

    def baseline(self, model: str) -> str | None:
        """The name of the built-in program that plays as this model, or None for a language model."""
        spec = self.context.players[self.model_id(model)].spec
        return spec.remote_name if spec.provider == "baseline" else None

    def model_id(self, model: str) -> str:
        """The id under which the journal knows a model, from that id or from its name."""
        if isinstance(model, str) and model in self.context.players:
            return model
        if model not in self.models:
            raise InputError(f"There is no model {model!r:.80} in this run. {suggestion(str(model), self.models)}")
        return list(self.context.players)[self.models.index(model)]

    def chat(
        self,
        model: str,
        *,
        stage: str = "ask",
        system: str | None = None,
        tools: Sequence[ToolSource] | None = None,
        history: Sequence[Message] = (),
    ) -> Chat:
        """Start a conversation.

        Args:
            model: One of `models`.
            stage: The step of the method that these calls belong to. Costs are reported by stage.
            system: The system message.
            tools: What the model may call: OpenAI-style dicts, or functions with type hints and docstrings.
            history: Messages that come after the system message and before the first `say`.
        """
        if not isinstance(stage, str) or not stage.strip() or not stage.isprintable() or stage == PREFLIGHT:
            raise InputError(f"A chat's stage must be a name other than '{PREFLIGHT}', not {stage!r:.80}.")
        opening = [Message("system", well_formed(system))] if system else []
        return Chat(self, self.model_id(model), stage, [*opening, *history], tools or ())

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
        """One call on messages that the caller keeps. The keywords are those of `Chat.say`.

        Such calls are numbered in order within their scope, so concurrent ones need a scope each.
        """
        return await self._caller.ask(
            self, self.model_id(model), messages, stage=stage, read=read, continues=continues, program=program
        )

    async def score(
        self,
        metric: str,
        value: float | None,
        *,
        model: str,
        item: object = None,
        unit: object = None,
        call: int | None = None,
        decided_by: DecidedBy | None = None,
        votes: Sequence[Vote] = (),
        tags: Mapping[str, object] | None = None,
        **more_tags: object,
    ) -> Score:
        """Record a score. The method records it again each time that it runs, so it never goes stale.

        Args:
            metric: What is measured, such as `right`.
            value: True, False or a number. None records an attempt that does not count.
            model: Whose score it is.
            item: What was asked. Models and runs are paired on it. By default, the scope without models' names.
            unit: The sampling unit, where several items are not independent. By default, the item.
            call: The last call of the conversation that is the evidence.
            decided_by: `executed`, `corpus` or `judged`. By default `judged` with votes, and else `executed`.
            votes: The votes of the judges who decided it.
            tags: Whatever else results may be sliced by. Other keywords are tags too.
        """
        number = checked_value(metric, value, self.context.bounds)
        if _MAKING_A_RECORD.get():
            raise InputError(f"Record the score '{metric}' after run.once has returned. Inside, a rerun would skip it.")
        if item is None:
            names = {*self.models, *self.context.players}
            item = "/".join(name for name in self.place.scope if name not in names) or "all"
        score = Score(
            metric,
            self.context.name_of(self.model_id(model)),
            number,
            label(item if unit is None else unit),
            label(item),
            checked_tags(metric, {**(tags or {}), **more_tags}),
            checked_decider(metric, decided_by or ("judged" if votes else "executed")),
            call,
            tuple(votes),
            self.place.scope,
            self._scored,
        )
        self._scored += 1
        await self.ledger.score(score)
        return score

    def note(self, value: T) -> T:
        """Hand the report something that is no score, such as a lineage. `Results.records` finds it by its type."""
        if self.context.reader and not _MAKING_A_RECORD.get():
            self.context.reader.found(self.place.scope, value)
        return value

    async def once(self, kind: type[T], make: Callable[[], Awaitable[T]], key: str = "", *, verify: bool = True) -> T:
        """The record of this scope and key. It is made once, and then frozen for good.

        `sparring verify` makes it again from the stored replies, and compares. Turn that off with `verify` only
        where `make` cannot be repeated, as when it trains weights.
        """
        scope, reader = self.place.scope, self.context.reader
        if (body := await self.ledger.claim(scope, key)) is not None:
            value = msgspec.json.decode(body, type=kind)
            if reader and verify:
                await reader.check(scope, key, value, lambda: _made(make))
            return self.note(value)
        try:
            value = await _made(make)
            body = msgspec.json.encode(value).decode()
        except BaseException:
            await self.ledger.abandon(scope, key)
            raise
        await self.ledger.store(scope, key, stored_name(kind), body)
        return value

    async def verify(self, check: Callable[[], Awaitable[str | None]], key: str | None = None) -> None:
        """A check that only `sparring verify` makes, beyond making records again. It returns a fault, or None.

        With `key`, it takes the place of making this scope's record of that key again: it runs once, and is counted.
        """
        if self.context.reader:
            await self.context.reader.examine(self.place.scope, key, check)

    async def freeze(self, value: T, key: str = "") -> T:
        """The first value that this scope and key were ever given."""

        async def given() -> T:
            return value

        return await self.once(type(value), given, key, verify=False)

    async def peek(self, kind: type[T], key: str = "") -> T | None:
        """The record of this scope and key, if it has been made."""
        body = await self.ledger.peek(self.place.scope, key)
        return None if body is None else msgspec.json.decode(body, type=kind)

    def stored_scopes(self, kind: type) -> list[Scope]:
        """While a stored run is read or verified: the scopes that hold a record of a type, relative to this one.

        They come oldest first. So a method can reach records made inside another, or by a model that has left.
        """
        return self.context.reader.scopes_with(kind, self.place.scope) if self.context.reader else []

    async def advance(self, label: str, done: int = 0, total: int = 0) -> None:
        """Add to a count that the progress display shows, as in `12/40 rounds`."""
        await self.ledger.advance(label, done, total)

    @contextlib.asynccontextmanager
    async def hold(self, model: str, calls: int = 1) -> AsyncIterator[None]:
        """Keep one of a model's concurrency slots across several calls, so that started work finishes first.

        While it is held, ask no other model: two tasks could wait for each other's slot.
        """
        held = self.place.held
        if held == model:
            yield
            return
        await self.ledger.acquire_slot(model, self.place.rank, calls)
        self.place = self.place._replace(held=model)
        try:
            yield
        finally:
            self.place = self.place._replace(held=held)
            await self.ledger.release_slot(model, calls)

    async def gather(self, *work: Awaitable[T]) -> list[T]:
        """Await all. A failure is raised only when the rest have ended, so no paid reply is cancelled."""
        results = await asyncio.gather(*map(self._watched, work), return_exceptions=True)
        _raise_worst([result for result in results if isinstance(result, BaseException)])
        return cast(list[T], results)

    async def unless_missing(self, work: Awaitable[T]) -> T | None:
        """The work's result, or None where it raised Missing. The method goes on, and the run is incomplete."""
        try:
            return await self._watched(work)
        except Missing:
            await self.ledger.mark_incomplete()
            return None

    async def map(
        self,
        function: Callable[["Run", K], Awaitable[T]],
        items: Iterable[K],
        *,
        width: int | None = None,
        hold: str | None = None,
        calls: int = 1,
    ) -> list[T | None]:
        """`function(run.scope(item.key), item)` for each item, in order, and each as in `unless_missing`.

        Items are drawn lazily, `width` at a time, and earlier ones have the first claim on slots. With `hold`,
        each waits for a slot of that model, and keeps it for about `calls` calls. On a cluster, `function` must be
        module-level, and items and results small and picklable.
        """
        players = self.context.players
        width = width or max([_WIDTH, *(player.open_work for player in players.values() if player.spec.batch)])
        if hold and calls == 1 and hold in players and players[hold].spec.batch:
            hold = None
        results: list[T | None] = []
        errors: list[BaseException] = []
        running: set[asyncio.Task[None]] = set()
        room = asyncio.Semaphore(width)

        async def work(index: int, item: K, place: Place) -> None:
            try:
                run = Run(self.ledger, self.context, place)
                results[index] = await self.unless_missing(self.context.executor(function, run, item))
            except Exception as error:
                errors.append(error)
            finally:
                room.release()
                if hold is not None:
                    await self.ledger.release_slot(hold, calls)

        try:
            for index, item in enumerate(items):
                await room.acquire()
                if errors:
                    break
                place = Place((*self.place.scope, item.key), (*self.place.rank, index), hold)
                if hold is not None:
                    await self.ledger.acquire_slot(hold, place.rank, calls)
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


async def _made(make: Callable[[], Awaitable[T]]) -> T:
    token = _MAKING_A_RECORD.set(True)
    try:
        return await make()
    finally:
        _MAKING_A_RECORD.reset(token)


def _raise_worst(errors: Sequence[Any]) -> None:
    if errors:
        raise next((error for error in errors if not isinstance(error, Missing)), errors[0])
