"""Keeps one worker for each CPU of a cluster, shares out the jobs, and runs those of a lost worker again."""

import asyncio
import contextlib
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from sparring.engine.cluster.actors import Actor, Cluster, Lost, Node, find_cluster
from sparring.engine.cluster.worker import HEARTBEAT_SECONDS, Numbered, Worker, release
from sparring.errors import InputError, Missing, Stopped
from sparring.sandbox import Sandbox
from sparring.text import count_of

T = TypeVar("T")
log = logging.getLogger("sparring.cluster")

MISSED_HEARTBEATS = 12
EMPTY_SECONDS = 120.0  # to wait with no worker at all
_STRAGGLER_SECONDS, _NODES_SECONDS, _POLL_SECONDS = 20, 1, 0.05
_MOST_LOSSES = 5  # of one job, which may be what kills its workers


@dataclass(eq=False)
class Member:
    """One worker. `load` counts its jobs by kind."""

    actor: Actor
    node: Node
    load: Counter[str] = field(default_factory=Counter)

    async def questions(self) -> list[Numbered]:
        """Raises Lost once it is silent. Waits are counted, so that a pause of the driver's own counts as one."""
        collecting = asyncio.ensure_future(self.actor.call("collect"))
        try:
            for _ in range(MISSED_HEARTBEATS):
                if (await asyncio.wait([collecting], timeout=HEARTBEAT_SECONDS))[0]:
                    return list(collecting.result())
            raise Lost("it fell silent")
        finally:
            collecting.cancel()


class Pool:
    """Its workers have the same sandbox as `box`."""

    def __init__(self, cluster: Cluster, box: Sandbox) -> None:
        self._cluster, self._box = cluster, box
        self._members: list[Member] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._launched: Counter[Node] = Counter()
        self._refusals: dict[Node, str] = {}
        self._warned: set[str] = set()
        self._done: Counter[Node] = Counter()
        self._gone: Stopped | None = None

    @property
    def size(self) -> int:
        return max(1, len(self._members))

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Raises InputError if every node is refused."""
        try:
            self._start(self._keep_workers())
            await self._gather_workers()
            yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
        for node, jobs in sorted(self._done.items()):
            log.info(f"Node {node.name} did {count_of(jobs, 'job')}.")

    async def call(self, function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """`function(sandbox, *arguments)` on a worker. The function is module-level, and all can be pickled."""
        try:
            result: T = await self._dispatch(function.__qualname__, "call", function, *arguments)
        except Missing as lost:
            raise Stopped(str(lost)) from None
        return result

    async def _dispatch(self, kind: str, method: str, *arguments: object) -> Any:
        """Balanced by kind, since a job that waits for others weighs nothing beside one that computes."""
        for _ in range(_MOST_LOSSES):
            members = await self._some_members()
            member = min(members, key=lambda each: (each.load[kind], each.load.total(), self._done[each.node]))
            member.load[kind] += 1
            try:
                result = await member.actor.call(method, *arguments)
            except Lost:
                self._refuse_if_halted()
                continue
            finally:
                member.load[kind] -= 1
            self._done[member.node] += 1
            return result
        log.warning(cause := f"{_MOST_LOSSES} workers in turn died with one job, perhaps for want of memory.")
        raise Missing(cause)

    def _halt(self, reason: Stopped) -> None:
        self._gone = reason

    def _refuse_if_halted(self) -> None:
        if self._gone:
            raise self._gone

    async def _some_members(self) -> list[Member]:
        deadline = time.monotonic() + EMPTY_SECONDS
        while not (members := [member for member in self._members if not member.actor.killed.done()]):
            self._refuse_if_halted()
            if self._refusals and not self._launched.total() and not self._done:
                causes = "\n".join(f"Node {node.name}: {cause}." for node, cause in self._refusals.items())
                raise InputError(f"executor: no node of the cluster can take part.\n{causes}")
            if time.monotonic() > deadline:
                raise Stopped(f"The Ray cluster has had no worker for {EMPTY_SECONDS:g} s. It needs a node with CPUs.")
            await asyncio.sleep(_POLL_SECONDS)
        return members

    async def _gather_workers(self) -> None:
        """The first to join would otherwise get all the early jobs."""
        await self._some_members()
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while len(self._members) < self._launched.total() and time.monotonic() < deadline:
            self._refuse_if_halted()
            await asyncio.sleep(_POLL_SECONDS)
        nodes = {member.node for member in self._members}
        log.info(f"Running on {count_of(len(self._members), 'worker')} of {count_of(len(nodes), 'node')}.")

    async def _keep_workers(self) -> None:
        """Start workers on new nodes, and in place of lost ones."""
        while True:
            try:
                nodes = await self._cluster.nodes()
            except Exception:
                return self._halt(Stopped("The Ray cluster has gone."))
            if not any(node.cpus for node in nodes):
                self._warn_once("The cluster has no node with CPUs. Waiting for one.")
            for node in nodes:
                while node not in self._refusals and self._launched[node] < node.cpus:
                    self._launched[node] += 1
                    self._start(self._attend(Member(self._cluster.start(Worker, node), node)))
            await asyncio.sleep(_NODES_SECONDS)

    async def _attend(self, member: Member) -> None:
        """One worker's life. If it cannot even start, its node gets no others."""
        try:
            await self._prepare(member)
        except Exception as error:
            cause = self._refusals[member.node] = str(error).rstrip(".")
            self._warn_once(f"Node {member.node.name} is left out: {cause}.")
        else:
            self._members.append(member)
            self._resized()
            with contextlib.suppress(Lost):
                await self._serve(member)
            self._members.remove(member)
            self._resized()
            self._warn_once(f"Lost a worker on node {member.node.name}. Its jobs run again elsewhere.")
        finally:
            member.actor.kill()
            self._launched[member.node] -= 1

    async def _prepare(self, member: Member) -> None:
        await member.actor.call("start", release(), self._box.backend, self._box.python)

    async def _serve(self, member: Member) -> None:
        """Listen to a worker until it is lost."""
        while True:
            await member.questions()

    def _resized(self) -> None:
        """The number of workers has changed."""

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that ends with the pool."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning(warning)


@contextlib.asynccontextmanager
async def pool_for(executor: str) -> AsyncIterator[Pool | None]:
    """Workers for jobs that call no model, or None for the local executor."""
    async with find_cluster(executor) as cluster:
        if cluster is None:
            yield None
        else:
            async with Sandbox() as box, Pool(cluster, box).open() as pool:
                yield pool
