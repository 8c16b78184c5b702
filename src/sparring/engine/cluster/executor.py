"""The executor of a run on a cluster. Every item of every `Run.map`, however deep, is placed by the driver."""

import asyncio
import contextlib
import pickle
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from sparring.engine.cluster.actors import Cluster, Lost
from sparring.engine.cluster.jobs import Job, Unreadable, pack
from sparring.engine.cluster.leases import Leases
from sparring.engine.cluster.pool import Member, Pool
from sparring.engine.cluster.relay import PORTABLE, profiles
from sparring.engine.cluster.worker import Numbered, take_all
from sparring.engine.context import Context, K
from sparring.engine.journal import Scope
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.run import Run
from sparring.errors import Missing, SparringError, Stopped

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
        job = pack(function, run, item, self._driver_only)
        result: T = await (self._place(job) if job else function(run, item))
        return result

    async def _place(self, job: Job) -> Any:
        """An item outlives its parent's worker. When the parent runs again, the item's second run waits for it."""
        key = job.kind, job.scope

        def forget(task: asyncio.Task[Any]) -> None:
            if self._latest.get(key) is task:
                del self._latest[key]
            if not task.cancelled():
                task.exception()  # nobody may be waiting, and a second run meets the same error

        self._latest[key] = task = self._start(self._run_after(self._latest.get(key), job))
        task.add_done_callback(forget)
        return await asyncio.shield(task)

    async def _run_after(self, earlier: asyncio.Task[Any] | None, job: Job) -> Any:
        if earlier:
            await asyncio.wait([earlier])
        try:
            return await self._dispatch(job.kind, "run", job)
        except Unreadable as error:
            self._warn_once(f"Some jobs run on the driver, since a node cannot load them: {error}.")
            return await job.run(self._ledger, self.context)

    def _halt(self, reason: Stopped) -> None:
        self._ledger.stop(reason)

    def _refuse_if_halted(self) -> None:
        if self._ledger.halted:
            raise Stopped(str(self._ledger.halted))

    def _resized(self) -> None:
        self._ledger.use_cores(self.size)

    async def _prepare(self, member: Member) -> None:
        await super()._prepare(member)
        players, salt = self.context.players, secrets.token_bytes(32)
        budgeted = self._ledger.budget.limit < float("inf")
        needs = profiles(players, salt), budgeted, self._templates, salt, member.node.is_local
        for name in await member.actor.call("prepare", *needs):
            if players[name].spec.provider in PORTABLE:
                self._warn_once(f"The driver calls {name} for nodes that lack its key or its address.")

    async def _serve(self, member: Member) -> None:
        """Answer a worker until it is lost, and then free what it held. Nothing that it asks later is read."""
        leases, answers = Leases(self._ledger), asyncio.Queue[Numbered]()

        async def answer(number: int, question: bytes) -> None:
            answers.put_nowait((number, await self._pickled_answer(leases, question)))

        async def deliver() -> None:
            while True:
                await member.actor.call("deliver", await take_all(answers))

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(deliver())
                while True:
                    for question in await member.questions():
                        tasks.create_task(answer(*question))
        except* Lost:
            member.actor.kill()
        await leases.release()

    async def _pickled_answer(self, leases: Leases, question: bytes) -> bytes:
        """The result and the error, of which one is None."""
        try:
            return pickle.dumps((await self._answer(leases, *pickle.loads(question)), None))
        except (SparringError, Missing) as error:
            return pickle.dumps((None, error))
        except Exception as error:  # a bug ends the run, and is raised on the driver
            self._ledger.stop(error)
            return pickle.dumps((None, Stopped(str(error))))

    async def _answer(self, leases: Leases, method: str, arguments: tuple[Any, ...]) -> Any:
        match method, arguments:
            case "place", (job,):
                return await self._place(job)
            case "attempt", (name, request, words):
                return await self.context.players[name].attempt(request, words, str)
        return await leases.forward(method, arguments)
