"""The workers that have joined the driver: who gets a job, and what happens when one is lost."""

import asyncio
import contextlib
import logging
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from sparring.engine.cluster.channel import Channel, Lost
from sparring.engine.cluster.finding import Cluster, find_cluster
from sparring.engine.cluster.terms import Terms, release
from sparring.errors import InputError, Missing, Stopped
from sparring.sandbox import Sandbox
from sparring.text import count_of

T = TypeVar("T")
log = logging.getLogger("sparring.cluster")

PING_SECONDS, MISSED_PINGS = 5.0, 12
EMPTY_SECONDS = 120.0  # to wait with no worker at all
_STRAGGLER_SECONDS, _POLL_SECONDS = 20, 0.05
_MOST_LOSSES = 5  # of one job, which may be what kills its workers


@dataclass(eq=False)
class Member:
    """One worker process. `load` counts its jobs by kind."""

    channel: Channel
    node: str = ""
    load: Counter[str] = field(default_factory=Counter)


class Pool:
    """Its workers have the same sandbox as `box`."""

    def __init__(self, cluster: Cluster, box: Sandbox) -> None:
        self._cluster, self._box = cluster, box
        self._secret = secrets.token_bytes(32)
        self._members: list[Member] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._launched: int | None = None
        self._refusals: dict[str, str] = {}
        self._warned: set[str] = set()
        self._done: Counter[str] = Counter()
        self._cluster_gone = self._closing = False

    @property
    def size(self) -> int:
        return max(1, len(self._members))

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Raises InputError if every node is refused."""
        server = await asyncio.start_server(self._accept, self._cluster.host, 0, backlog=4096)
        try:
            port, box = server.sockets[0].getsockname()[1], self._box
            self._cluster.launch(
                Terms(self._cluster.host, port, self._secret.hex(), release(), box.backend, box.python)
            )
            self._start(self._follow_news())
            await self._gather_workers()
            yield self
        finally:
            self._closing = True
            server.close()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
        for node, jobs in sorted(self._done.items()):
            log.info(f"Node {node} did {count_of(jobs, 'job')}.")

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
                result = await member.channel.call(method, *arguments)
            except Lost:
                self._refuse_if_halted()
                continue
            finally:
                member.load[kind] -= 1
            self._done[member.node] += 1
            return result
        log.warning(cause := f"{_MOST_LOSSES} workers in turn died with one job, perhaps for want of memory.")
        raise Missing(cause)

    def _refuse_if_halted(self) -> None:
        """Raises Stopped where there is no point in waiting for a worker."""

    async def _some_members(self) -> list[Member]:
        deadline = time.monotonic() + EMPTY_SECONDS
        while not (members := [member for member in self._members if not member.channel.closed]):
            self._refuse_if_halted()
            if self._cluster_gone:
                raise Stopped("The Ray cluster has gone.")
            if self._refusals and not self._launched and not self._done:
                causes = "\n".join(f"Node {node}: {cause}." for node, cause in self._refusals.items())
                raise InputError(f"executor: no node of the cluster can take part.\n{causes}")
            if time.monotonic() > deadline:
                raise Stopped(f"The Ray cluster has had no worker for {EMPTY_SECONDS:g} s. It needs a node with CPUs.")
            await asyncio.sleep(_POLL_SECONDS)
        return members

    async def _gather_workers(self) -> None:
        """The first to join would otherwise get all the early jobs."""
        await self._some_members()
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while len(self._members) < (self._launched or 0) and time.monotonic() < deadline:
            self._refuse_if_halted()
            await asyncio.sleep(_POLL_SECONDS)
        nodes = {member.node for member in self._members}
        log.info(f"Running on {count_of(len(self._members), 'worker')} of {count_of(len(nodes), 'node')}.")

    async def _follow_news(self) -> None:
        while news := await self._cluster.news():
            self._launched = news.get("workers", self._launched)
            if "refused" in news:
                self._refusals[news["node"]] = news["refused"]
                self._warn_once(f"Node {news['node']} is left out: {news['refused']}.")
            elif self._launched == 0 and not self._refusals:
                self._warn_once("The cluster has no node with CPUs. Waiting for one.")
        self._cluster_gone = True

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that ends with the pool."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._start(self._attend(Member(Channel(reader, writer)))).add_done_callback(lambda _: writer.close())

    async def _attend(self, member: Member) -> None:
        with contextlib.suppress(Lost):
            await member.channel.greet(self._secret, "driver")
            watching = self._start(self._watch(member))
            try:
                await self._serve(member)
            finally:
                watching.cancel()

    async def _serve(self, member: Member) -> None:
        """Answer a worker until it is gone."""
        await member.channel.serve(_no_answer)

    async def _prepare(self, member: Member) -> None:
        """Give a worker what it needs before its first job."""

    def _resized(self) -> None:
        """The number of workers has changed."""

    async def _watch(self, member: Member) -> None:
        """Admit a worker, and cut it off when it falls silent."""
        try:
            member.node = await member.channel.call("node")
            await self._prepare(member)
            self._members.append(member)
            self._resized()
            while await _answers(member.channel):
                await asyncio.sleep(PING_SECONDS)
        except Lost:
            pass
        except Exception as error:
            self._warn_once(f"A worker on node {member.node} could not start: {error}")
        finally:
            member.channel.close()
            self._drop(member)

    def _drop(self, member: Member) -> None:
        if member in self._members and not self._closing:
            self._members.remove(member)
            self._resized()
            self._warn_once(f"Lost a worker on node {member.node}. Its jobs run again elsewhere.")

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


async def _answers(channel: Channel) -> bool:
    """Counts waits and not seconds, so that a pause of the driver's own is not held against a worker."""
    ping = asyncio.ensure_future(channel.call("node"))
    try:
        for _ in range(MISSED_PINGS):
            if (await asyncio.wait([ping], timeout=PING_SECONDS))[0]:
                return ping.exception() is None
        return False
    finally:
        if not ping.cancel():
            ping.exception()


async def _no_answer(method: str, arguments: tuple[Any, ...]) -> None:
    raise RuntimeError(f"a worker asked for '{method}' outside a run")
