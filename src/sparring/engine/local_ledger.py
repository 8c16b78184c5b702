"""The ledger of a run, in the process that owns its journal."""

import asyncio
import contextlib
import itertools
import os
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, TypeVar

import msgspec

from sparring.engine.accounts import overruns, spent_so_far
from sparring.engine.batching import Batcher
from sparring.engine.budget import Budget
from sparring.engine.commits import Commits
from sparring.engine.concurrency import Slots
from sparring.engine.health import Health, Tries
from sparring.engine.journal import PREFLIGHT, Scope, Stored
from sparring.engine.ledger import CORE, Attempt, Call, Rank
from sparring.engine.model_changes import ModelChanges
from sparring.engine.players import Player
from sparring.engine.rate_limits import account_limits
from sparring.engine.scores import Score
from sparring.engine.writer import Writer
from sparring.errors import Missing, OverBudget, Stopped
from sparring.models.faults import Fault
from sparring.models.types import Message, Reply, Request

T = TypeVar("T")
_BATCHED = "batched calls"
_CLAIM_SECONDS = 10
_AddCall = Callable[[Call, Attempt, int | None, float | None], int]


class _Ticket(msgspec.Struct):
    call: Call
    worst: float | None
    rank: Rank
    tries: Tries
    reservation: int | None = None


class LocalLedger:
    """Implements Ledger. Its public attributes are what a progress display reads."""

    def __init__(
        self, journal: Writer, players: Mapping[str, Player], limit: float | None, stores_scores: bool = True
    ) -> None:
        """Without `stores_scores`, scores are dropped, since the caller will read them all from the journal later."""
        self._stores_scores, self.scored, self.complete = stores_scores, 0, True
        self._journal, self._commits = journal, Commits(journal, self.stop)
        self._batcher = Batcher(journal, self._commits, players, self._pause)
        self._priced = {name for name, player in players.items() if player.pricing.known and not player.pricing.free}
        for name in self._priced:
            journal.price_earlier_calls(name, players[name].cost)
        guesses = {name: player.first_guess for name, player in players.items()}
        self.budget = Budget(limit, spent_so_far(journal, guesses), guesses)
        self.budget.overrun.update(overruns(journal))
        shared = account_limits(players)
        self.health = {
            name: Health(each.concurrency, each.spec.retries, shared.get(name)) for name, each in players.items()
        }
        self._changes = ModelChanges(journal, players)
        for name, health in self.health.items():
            health.down = self._changes.objection_to_asking(name)
        slots = {name: player.concurrency for name, player in players.items()}
        self._slots = Slots(slots | {CORE: min(8, os.cpu_count() or 1)}, self.budget)
        self.made = self.replayed = self.failed = self.unpriced = 0
        self.asked: set[str] = set()  # the models that have answered in this execution
        self.resting: dict[str, Sequence[str]] = {}  # by model, patterns of the stages at which it is not asked
        self.counts: dict[str, tuple[int, int]] = {}
        self.last_failure: dict[str, Attempt] = {}
        self.halted: BaseException | None = None
        self._tickets: dict[int, _Ticket] = {}
        self._short_of_money: dict[int, Rank] = {}
        self._numbers, self._requests = itertools.count(), itertools.count(1)
        self._claims: dict[tuple[Scope, str], asyncio.Event] = {}
        self._settled, self._halt = asyncio.Event(), asyncio.Event()
        (self.last_earlier_call,) = journal.db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
        self._used = bytearray(self.last_earlier_call + 1)
        self._work: asyncio.Future[Any] | None = None
        self._claims_due: float | None = None

    @property
    def in_flight(self) -> int:
        return sum(health.in_flight for health in self.health.values())

    def stop(self, reason: BaseException) -> None:
        """The first reason stands."""
        self.halted = self.halted or reason
        self._slots.refuse_all(Stopped(str(self.halted)))
        self._halt.set()
        self._wake()

    def abort(self, reason: Stopped) -> None:
        """Stop without waiting for the calls in flight."""
        self.stop(reason)
        if self._work:
            self._work.cancel()

    async def supervise(self, work: Awaitable[T]) -> T:
        """Await a run's work. An abort comes out as Stopped."""
        self._work = task = asyncio.ensure_future(work)
        try:
            return await task
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise Stopped(str(self.halted)) from None
        except Exception as error:
            # A method that fans out with asyncio's own tools may have left calls in flight, which are paid for.
            if self._tickets:
                self.stop(error)
                self._work = asyncio.ensure_future(self._until_landed())
                await asyncio.wait([self._work])
            raise
        finally:
            await self._batcher.close()
            self._commits.flush()

    async def _until_landed(self) -> None:
        while self.in_flight:
            await self._settled.wait()

    async def halt(self, reason: BaseException) -> None:
        self.stop(reason)

    def _refuse_if_halted(self) -> None:
        if self.halted:
            raise Stopped(str(self.halted))

    def _count_replay(self, call: int) -> None:
        if call < len(self._used) and not self._used[call]:
            self._used[call] = 1
            self.replayed += 1

    async def recall(self, call: Call) -> Stored | None:
        if stored := self._journal.recall(call.scope, call.position, call.digest):
            self._count_replay(stored.call)
        return stored

    async def transcript(self, call: int) -> list[Message]:
        return self._journal.transcript(call)

    async def admit(self, call: Call, worst: float | None, rank: Rank) -> int:
        resting = self.resting.get(call.model)
        if resting and call.stage != PREFLIGHT and any(fnmatchcase(call.stage, each) for each in resting):
            raise Missing(f"{call.model} sits this round out")
        number = next(self._numbers)
        await self._open(number, _Ticket(call, worst, rank, Tries()))
        return number

    async def _open(self, number: int, ticket: _Ticket) -> None:
        model = ticket.call.model
        if ticket.call.batched and (bought := self._batcher.entry(ticket.call)):
            self.budget.take_back(number, model, bought.held)
            self._tickets[number] = ticket
            self._wake()
            return
        try:
            held = await self._turn(number, ticket)
        finally:
            if self._short_of_money.pop(number, None) is not None:
                self._wake()
        if held:
            self.budget.hold(number, held)
        self._tickets[number] = ticket
        if ticket.call.batched:
            return
        self.health[model].send(ticket.tries, next(self._requests))
        if model in self._priced:
            try:
                reserve = partial(self._journal.reserve, model, ticket.call.stage, held or None)
                ticket.reservation = await self._commits.add(reserve)
            except BaseException as error:  # a cancelled wait does not cancel the write
                self._release(number, None if isinstance(error, asyncio.CancelledError) else 0.0)
                raise

    async def _turn(self, number: int, ticket: _Ticket) -> float:
        """Wait for the endpoint and for money, which goes to the earliest work. Returns the amount to hold."""
        model = ticket.call.model
        health, budget = self.health[model], self.budget
        while True:
            self._refuse_if_halted()
            if health.down:
                raise Missing(f"{model}: {health.down}")
            held = ticket.worst + budget.overrun[model] if ticket.worst else 0.0
            first = not held or all(ticket.rank <= rank for rank in self._short_of_money.values())
            if (pause := health.paused_until - time.monotonic()) > 0:
                await self._sleep(pause)
            elif not (self._has_room(model) or ticket.call.batched):
                await self._settled.wait()
            elif first and budget.fits(held):
                return held
            elif first and not budget.held and (patience := self._time_to_claim()) > 0:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(patience):
                        await self._settled.wait()
            elif first and not budget.held:
                left = f"${max(0, budget.limit - budget.spent):.4f} of the ${budget.limit:g} budget is left"
                self.stop(OverBudget(f"{left}, and a call to {model} could cost ${held:.4f}. Raise --budget."))
            else:
                self._short_of_money[number] = ticket.rank
                await self._settled.wait()

    def _has_room(self, model: str) -> bool:
        """One call at a time is risked on what may turn out to be another model."""
        health = self.health[model]
        return health.has_room and not (health.in_flight and model in self._changes.unconfirmed)

    def _time_to_claim(self) -> float:
        """An earlier batch counts at its worst until its calls are asked again, which a stop now would prevent."""
        if not self._batcher.has_calls:
            return 0.0
        self._claims_due = self._claims_due or time.monotonic() + _CLAIM_SECONDS
        return self._claims_due - time.monotonic()

    def _release(self, number: int, cost: float | None) -> _Ticket:
        ticket = self._tickets.pop(number)
        if not ticket.call.batched:
            self.health[ticket.call.model].land()
        self.budget.settle(number, ticket.call.model, cost)
        self._wake()
        return ticket

    def _close(self, number: int, attempt: Attempt, add: _AddCall) -> tuple[_Ticket, Awaitable[int]]:
        """The ticket, and the id that its attempt will have once it is committed."""
        held = self.budget.held.get(number)
        ticket = self._release(number, attempt.cost)
        reservation = self._batcher.forget(ticket.call) if ticket.call.batched else ticket.reservation
        return ticket, self._commits.add(partial(add, ticket.call, attempt, reservation, held))

    def forfeit(self, ticket: int) -> None:
        """Its holder has died. As after a crash, the reservation stays in the journal and counts as spent."""
        self._release(ticket, None)

    def use_cores(self, cores: int) -> None:
        self._slots.resize(CORE, cores)

    def _wake(self) -> None:
        self._settled.set()
        self._settled.clear()
        if self.budget.limit < float("inf"):
            self._slots.review()

    async def batch(self, ticket: int, request: Request) -> Reply | Fault:
        await self.advance(_BATCHED, 0, 1)
        waiting = self._tickets[ticket]
        result = await self._batcher.result(waiting.call, request, self.budget.held.get(ticket, waiting.worst))
        await self.advance(_BATCHED, 1, 0)
        return result

    async def commit(self, ticket: int, attempt: Attempt) -> int:
        asked = self._tickets[ticket].call
        add: _AddCall = self._journal.add_call
        if self._changes.needs_review(asked, attempt.reply):
            add = self._changes.add_call
            if objection := self._changes.review(asked.model, attempt.reply.served):
                self.health[asked.model].down = objection
                await self._close(ticket, attempt, partial(self._changes.set_aside, objection))[1]
                raise Missing(f"{asked.model}: {objection}")
        closed, call = self._close(ticket, attempt, add)
        self.health[closed.call.model].succeed(closed.tries)
        self.made += 1
        self.unpriced += attempt.cost is None
        if closed.call.stage != PREFLIGHT:
            self.asked.add(closed.call.model)
            self.budget.learn(closed.call.model, (closed.worst or 0.0) if attempt.cost is None else attempt.cost)
        return await call

    async def retry(self, ticket: int, attempt: Attempt) -> None:
        closed, stored = self._close(ticket, attempt, self._journal.add_call)
        model = closed.call.model
        self.failed += 1
        self.last_failure[model] = attempt
        patient = closed.call.stage != PREFLIGHT or attempt.fault == "throttled"
        wait = self.health[model].fail(attempt, closed.tries, patient)
        await stored
        if wait is None:
            raise Missing(f"{model}: {attempt.reply.detail}")
        await self._sleep(wait)
        await self._open(ticket, closed)

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._halt.wait(), seconds)

    async def _pause(self, seconds: float) -> None:
        await self._sleep(seconds)
        self._refuse_if_halted()

    async def peek(self, scope: Scope, key: str) -> str | None:
        return self._journal.record_body(scope, key)

    async def claim(self, scope: Scope, key: str) -> str | None:
        while (scope, key) in self._claims:
            await self._claims[scope, key].wait()
        body = self._journal.record_body(scope, key)
        if body is None:
            self._refuse_if_halted()
            self._claims[scope, key] = asyncio.Event()
        else:
            for call in self._journal.calls_under(scope):
                self._count_replay(call)
        return body

    async def store(self, scope: Scope, key: str, kind: str, body: str) -> None:
        try:
            await self._commits.add(partial(self._journal.add_record, scope, key, kind, body))
        finally:
            await self.abandon(scope, key)

    async def abandon(self, scope: Scope, key: str) -> None:
        self._claims.pop((scope, key)).set()

    async def score(self, score: Score) -> None:
        """An execution's first score replaces all of the last one's, so that no result mixes two methods."""
        if self._stores_scores:
            write = self._journal.add_scores if self.scored else self._journal.replace_scores
            self.scored += 1
            await self._commits.add(partial(write, [score]))

    async def mark_incomplete(self) -> None:
        self.complete = False

    async def acquire_slot(self, model: str, rank: Rank, calls: int) -> None:
        self._refuse_if_halted()
        await self._slots.take(model, rank, calls)

    async def release_slot(self, model: str, calls: int) -> None:
        self._slots.leave(model, calls)

    async def advance(self, label: str, done: int, total: int) -> None:
        so_far, planned = self.counts.get(label, (0, 0))
        self.counts[label] = (so_far + done, planned + total)
