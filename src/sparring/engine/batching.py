"""Gathers calls into batches, and sees each batch through, in this execution or a later one."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import msgspec

from sparring.engine.commits import Commits
from sparring.engine.ledger import Call
from sparring.engine.players import Player
from sparring.engine.writer import Writer
from sparring.errors import InputError, Stopped
from sparring.models.batches import BatchResults, Submission
from sparring.models.faults import Fault
from sparring.models.types import Reply, Request
from sparring.text import count_of, digest

T = TypeVar("T")
_QUIET_SECONDS, _LONGEST_GATHERING = 1.0, 60
_MOST_CALLS, _MOST_BYTES = 5000, 50 * 2**20
_FIRST_POLL, _LONGEST_POLL = 0.5, 60
_TRY_SECONDS = 1800
_KEPT_SECONDS = 29 * 86400  # by both providers
_NO_SUCH_ROUTE = ("HTTP 404", "HTTP 405", "HTTP 501")


@dataclass
class Entry:
    """A call in a batch. It has a reservation from just before the batch is sent."""

    batch: "_Batch"
    held: float | None
    reservation: int | None = None


@dataclass
class _Batch:
    model: str
    label: str
    sent: float = 0.0
    remote: str | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    unsent: dict[str, Request] = field(default_factory=dict)
    size: int = 0
    ending: asyncio.Task[BatchResults] | None = None


class _Gone(Exception):
    """A batch can never be read, so its calls count as spent and are tried again."""


def _name(call: Call) -> str:
    return digest(repr((call.scope, call.position)).encode("ascii", "backslashreplace") + call.digest).hex()


class Batcher:
    """`pause` waits so many seconds, and raises Stopped once the run has been halted."""

    def __init__(
        self,
        journal: Writer,
        commits: Commits,
        players: Mapping[str, Player],
        pause: Callable[[float], Awaitable[None]],
    ) -> None:
        self._journal, self._commits, self._players, self._pause = journal, commits, players, pause
        self._gathering: dict[str, _Batch] = {}
        self._entries: dict[str, Entry] = {}
        self._most_calls = dict.fromkeys(players, _MOST_CALLS)
        earlier: dict[str, _Batch] = {}
        for reservation, model, held, label, name, sent, remote in journal.submitted():
            batch = earlier.setdefault(label, _Batch(model, label, sent, remote))
            self._entries[name] = batch.entries[name] = Entry(batch, held, reservation)
        for batch in earlier.values():
            if batch.model in players and not players[batch.model].spec.batch:
                waiting = f"{count_of(len(batch.entries), 'call')} that a batch has already bought"
                raise InputError(f"{journal.folder}: {batch.model} has {waiting}. Keep batch = true to collect them.")

    @property
    def has_calls(self) -> bool:
        return bool(self._entries)

    def entry(self, call: Call) -> Entry | None:
        """Where this call is already in a batch."""
        return self._entries.get(_name(call))

    def forget(self, call: Call) -> int | None:
        """The call's try is over. Returns its reservation."""
        return self._entries.pop(_name(call)).reservation

    async def result(self, call: Call, request: Request, held: float | None) -> Reply | Fault:
        name = _name(call)
        batch = (self._entries.get(name) or self._gather(call.model, name, request, held)).batch
        batch.ending = batch.ending or asyncio.create_task(self._see_through(batch))
        results = await asyncio.shield(batch.ending)
        return results.named.get(f"{batch.label}-{name}", results.otherwise)

    async def close(self) -> None:
        """Stop waiting. What was sent stays in the journal."""
        tasks = {entry.batch.ending for entry in self._entries.values() if entry.batch.ending}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _gather(self, model: str, name: str, request: Request, held: float | None) -> Entry:
        batch = self._gathering.get(model)
        if batch is None or len(batch.unsent) >= self._most_calls[model] or batch.size >= _MOST_BYTES:
            batch = self._gathering[model] = _Batch(model, secrets.token_hex(6))
        batch.unsent[name] = request
        batch.size += len(msgspec.json.encode((request.messages, request.tools)))
        entry = self._entries[name] = batch.entries[name] = Entry(batch, held)
        return entry

    async def _see_through(self, batch: _Batch) -> BatchResults:
        try:
            if batch.unsent and (refusal := await self._send(batch)):
                return BatchResults({}, refusal)
            results = await (self._collect(batch, batch.remote) if batch.remote else self._recover(batch))
        except _Gone as gone:
            return BatchResults({}, Fault("transient", str(gone), billed=True))
        if results.otherwise.kind == "throttled":  # the account's queue may never hold one so large
            self._most_calls[batch.model] = min(self._most_calls[batch.model], (len(batch.entries) + 1) // 2)
        return results

    async def _send(self, batch: _Batch) -> Fault | None:
        """The fault, if the batch surely did not start. It is journalled first, so a crash cannot hide it."""
        seen, give_up = 0, time.monotonic() + _LONGEST_GATHERING
        while seen < (seen := len(batch.unsent)) and time.monotonic() < give_up:
            await self._pause(_QUIET_SECONDS)
        if self._gathering.get(batch.model) is batch:
            del self._gathering[batch.model]
        requests, batch.unsent, batch.sent = batch.unsent, {}, time.time()

        def reserve() -> None:
            for name, entry in batch.entries.items():
                place = (batch.label, name, batch.sent)
                entry.reservation = self._journal.reserve(batch.model, requests[name].stage, entry.held, place)

        await self._commits.add(reserve)
        named = {f"{batch.label}-{name}": request for name, request in requests.items()}
        try:
            await self._know(
                batch, await _in_time(self._players[batch.model].model.batches().submit(_submission(batch), named))
            )
        except Fault as fault:
            if fault.kind not in ("transient", "timeout"):
                own = fault.kind in ("too_long", "refused", "unparsed")  # of a whole batch, that is no model's doing
                return Fault("rejected" if own else fault.kind, fault.detail, fault.retry_after)
            await self._pause(_QUIET_SECONDS)
        return None

    async def _know(self, batch: _Batch, remote: str) -> None:
        batch.remote = remote
        await self._commits.add(partial(self._journal.identify_batch, batch.label, remote))

    async def _recover(self, batch: _Batch) -> BatchResults:
        """Nobody saw the answer to this batch's submission, so it may be running."""

        async def candidates() -> list[str]:
            try:
                return await self._players[batch.model].model.batches().find(_submission(batch))
            except Fault as fault:
                if fault.detail.startswith(_NO_SUCH_ROUTE):
                    raise _Gone("the server cannot say whether this call's batch started") from None
                raise

        for remote in await self._poll(batch, candidates):
            results = await self._collect(batch, remote)
            if any(name.startswith(batch.label) for name in results.named):
                await self._know(batch, remote)
                return results
        return BatchResults({}, Fault("transient", "the batch did not start"))

    async def _collect(self, batch: _Batch, remote: str) -> BatchResults:
        return await self._poll(batch, partial(self._players[batch.model].model.batches().results, remote))

    async def _poll(self, batch: _Batch, look: Callable[[], Awaitable[T | None]]) -> T:
        """A batch that cannot be read stops the run, since to try its calls again would buy them twice."""
        player, wait, failures = self._players[batch.model], _FIRST_POLL, 0
        while True:
            try:
                if (found := await _in_time(look())) is not None:
                    return found
                failures = 0
            except Fault as fault:
                if fault.kind == "denied" and time.time() - batch.sent > _KEPT_SECONDS:
                    raise _Gone("the provider no longer keeps this call's batch") from None
                failures += 1
                if failures > player.spec.retries or fault.kind == "denied":
                    cause = player.without_keys(fault.detail).rstrip(".")
                    raise Stopped(
                        f"{batch.model}: batch {batch.remote or batch.label} cannot be read: {cause}."
                    ) from None
            await self._pause(wait)
            wait = min(_LONGEST_POLL, 1.5 * wait)


def _submission(batch: _Batch) -> Submission:
    return Submission(batch.label, len(batch.entries), batch.sent)


async def _in_time(work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, _TRY_SECONDS)
    except TimeoutError:
        raise Fault("timeout", f"no answer in {_TRY_SECONDS} s") from None
