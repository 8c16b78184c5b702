"""The executor of a run on a cluster. Every item of every `Run.map`, however deep, is placed by the driver."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from sparring.engine.cluster.finding import Cluster
from sparring.engine.cluster.parcels import Parcel, Unreadable, pack
from sparring.engine.cluster.pool import Member, Pool
from sparring.engine.cluster.relay import PORTABLE, profiles
from sparring.engine.cluster.tab import Tab
from sparring.engine.context import Context, K
from sparring.engine.journal import Scope
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.run import Run
from sparring.errors import Stopped

T = TypeVar("T")


class ClusterExecutor(Pool):
    """An item that holds an object of a `driver_only` type runs on the driver, and its own items travel."""

    def __init__(
        self,
        cluster: Cluster,
        ledger: LocalLedger,
        context: Context,
        templates: Mapping[str, str],
        driver_only: Sequence[type] = (),
    ) -> None:
        super().__init__(cluster, context.sandbox)
        self.context = replace(context, executor=self)
        self._ledger, self._templates, self._driver_only = ledger, templates, driver_only
        self._latest: dict[tuple[str, Scope], asyncio.Task[Any]] = {}

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[Run]:
        """The run's top scope. Unless it is cancelled, the items that lost their parent land their calls too."""
        async with self.open():
            try:
                yield Run(self._ledger, self.context)
            except Exception as error:
                self._ledger.stop(error)
                await self._drain()
                raise
            await self._drain()

    async def _drain(self) -> None:
        while self._latest:
            await asyncio.wait(list(self._latest.values()))

    async def __call__(self, function: Callable[[Run, K], Awaitable[T]], run: Run, item: K) -> T:
        parcel = pack(function, run, item, self._driver_only)
        result: T = await (self._place(parcel) if parcel else function(run, item))
        return result

    async def _place(self, parcel: Parcel) -> Any:
        """An item outlives its parent's worker. When the parent runs again, the item's second run waits for it."""
        key = parcel.kind, parcel.scope

        def forget(task: asyncio.Task[Any]) -> None:
            if self._latest.get(key) is task:
                del self._latest[key]
            if not task.cancelled():
                task.exception()  # nobody may be waiting, and a second run meets the same error

        self._latest[key] = task = self._start(self._run_after(self._latest.get(key), parcel))
        task.add_done_callback(forget)
        return await asyncio.shield(task)

    async def _run_after(self, earlier: asyncio.Task[Any] | None, parcel: Parcel) -> Any:
        if earlier:
            await asyncio.wait([earlier])
        try:
            return await self._dispatch(parcel.kind, "run", parcel)
        except Unreadable as error:
            self._warn_once(f"Some jobs run on the driver, since a node cannot load them: {error}.")
            return await parcel.run(self._ledger, self.context)

    def _refuse_if_halted(self) -> None:
        if self._ledger.halted:
            raise Stopped(str(self._ledger.halted))

    def _resized(self) -> None:
        self._ledger.use_cores(self.size)

    async def _prepare(self, member: Member) -> None:
        players, budgeted = self.context.players, self._ledger.budget.limit < float("inf")
        relayed = await member.channel.call("prepare", profiles(players, self._secret), budgeted, self._templates)
        for name in relayed:
            if players[name].spec.provider in PORTABLE:
                self._warn_once(f"The driver calls {name} for nodes that lack its key or its address.")

    async def _serve(self, member: Member) -> None:
        tab = Tab(self._ledger)
        await member.channel.serve(partial(self._answer, tab))
        await tab.release()

    async def _answer(self, tab: Tab, method: str, arguments: tuple[Any, ...]) -> Any:
        match method, arguments:
            case "place", (parcel,):
                return await self._place(parcel)
            case "attempt", (name, request, words):
                return await self.context.players[name].attempt(request, words, str)
        return await tab.forward(method, arguments)
