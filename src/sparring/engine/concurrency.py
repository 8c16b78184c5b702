"""Who goes next: each model has so many slots, and the earliest work gets a free one."""

import asyncio
import heapq
import itertools
from collections.abc import Mapping

from sparring.engine.budget import Budget
from sparring.engine.ledger import Rank

_Waiter = tuple[Rank, int, int, asyncio.Future[None]]


class Slots:
    """One queue a model, so that a slow model delays only its own work."""

    def __init__(self, slots: Mapping[str, int], budget: Budget) -> None:
        self._free, self._budget = dict(slots), budget
        self._queues: dict[str, list[_Waiter]] = {model: [] for model in slots}
        self._total = dict(slots)
        self._order = itertools.count()
        self._due = False

    async def take(self, model: str, rank: Rank, calls: int) -> None:
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queues[model], (rank, next(self._order), calls, granted))
        self.review()
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled() and granted.exception() is None:
                self.leave(model, calls)
            raise

    def leave(self, model: str, calls: int) -> None:
        self._free[model] += 1
        self._budget.promise(model, -calls)
        self.review()

    def resize(self, model: str, slots: int) -> None:
        self._free[model] += slots - self._total[model]
        self._total[model] = slots
        self.review()

    def refuse_all(self, reason: BaseException) -> None:
        for queue in self._queues.values():
            while queue:
                if not (granted := queue.pop()[-1]).done():
                    granted.set_exception(reason)

    def review(self) -> None:
        """Look again soon, since a slot or money may have come free."""
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._grant)

    def _grant(self) -> None:
        """One slot a turn of the loop, so that its taker can queue again before later work is served."""
        self._due = False
        for queue in self._queues.values():
            while queue and queue[0][-1].done():
                heapq.heappop(queue)
        ready = sorted((queue[0], model) for model, queue in self._queues.items() if queue and self._free[model] > 0)
        money_is_short = False
        for (_, _, calls, granted), model in ready:
            if self._budget.costs_money(model):
                # Cheaper work must not slip past earlier work that waits for money.
                money_is_short = money_is_short or not self._budget.may_open(model, calls)
                if money_is_short:
                    continue
            heapq.heappop(self._queues[model])
            self._free[model] -= 1
            self._budget.promise(model, calls)
            granted.set_result(None)
            self.review()
            return
