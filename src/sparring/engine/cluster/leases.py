"""What the ledger has lent to one worker, so that all of it can be freed if the worker is lost."""

import asyncio
from collections import Counter
from typing import Any

from sparring.engine.journal import Scope
from sparring.engine.local_ledger import LocalLedger

HANG_UP_SECONDS = 1.0  # for a provider to notice that a dead worker's calls have ended


class Leases:
    """One worker's tickets, claims and slots."""

    def __init__(self, ledger: LocalLedger) -> None:
        self._ledger = ledger
        self._tickets: set[int] = set()
        self._batched: set[int] = set()
        self._claims: set[tuple[Scope, str]] = set()
        self._slots: Counter[tuple[str, int]] = Counter()

    async def forward(self, method: str, arguments: tuple[Any, ...]) -> Any:
        """Call the ledger. What is given back is struck off before the call, and what is taken is noted after it."""
        match method, arguments:
            case "commit" | "retry", (ticket, *_):
                self._tickets.remove(ticket)
            case "store" | "abandon", (scope, key, *_):
                self._claims.remove((scope, key))
            case "release_slot", (model, calls):
                self._slots[model, calls] -= 1
        result = await getattr(self._ledger, method)(*arguments)
        match method, arguments:
            case "admit", (call, *_):
                self._tickets.add(result)
                if call.batched:
                    self._batched.add(result)
            case "retry", (ticket, *_):
                self._tickets.add(ticket)
            case "claim", (scope, key) if result is None:
                self._claims.add((scope, key))
            case "acquire_slot", (model, _, calls):
                self._slots[model, calls] += 1
        return result

    async def release(self) -> None:
        """Free all that a lost worker held. Its calls in flight count as spent."""
        for scope, key in self._claims:
            await self._ledger.abandon(scope, key)
        for model, calls in self._slots.elements():
            await self._ledger.release_slot(model, calls)
        for ticket in self._tickets & self._batched:  # at once, since the job's next run takes this money back
            self._ledger.forfeit(ticket)
        if live := self._tickets - self._batched:
            await asyncio.sleep(HANG_UP_SECONDS)
        for ticket in live:
            self._ledger.forfeit(ticket)
