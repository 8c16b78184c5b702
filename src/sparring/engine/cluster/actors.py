"""Joins a Ray cluster, and starts and calls the actors that are its workers. Only this file uses Ray."""

import asyncio
import concurrent.futures
import contextlib
import os
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sparring.errors import InputError, suggestion
from sparring.plugins import require_extra
from sparring.text import shorten

T = TypeVar("T")
EXECUTORS = ("local", "ray")
_KNOCK_SECONDS, _JOIN_SECONDS, _HEAD_SECONDS, _LEAVE_SECONDS = 10, 90, 30, 5
_RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # it would upload the working folder
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}
_ADVICE = (
    "Start one with `ray start --head --disable-usage-stats`, or join one with `ray start --address HOST:PORT` "
    "and name it in RAY_ADDRESS."
)
_TOKEN_ADVICE = (
    "Copy the head's ~/.ray/auth_token to this machine, and set RAY_AUTH_MODE as it was when the cluster started."
)
_joined: set["Cluster"] = set()  # the runs for which we joined. The last of them leaves
_joining = threading.Lock()


class Lost(Exception):
    """A worker has died, or has been given up."""


class Node(NamedTuple):
    """A live node. `is_local` says that it is on the driver's machine."""

    id: str
    name: str
    cpus: int
    is_local: bool


class Actor:
    """An instance of a class, in a process of its own on a node. Ray ends it if the driver dies."""

    def __init__(self, kind: type, node: Node) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        on_node = NodeAffinitySchedulingStrategy(node.id, soft=False)
        # Workers mostly wait for models. Reserving CPUs would stall the cluster's other jobs for hours, or be stalled.
        self._handle = ray.remote(num_cpus=0, max_concurrency=10**6, scheduling_strategy=on_node)(kind).remote()
        self.killed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def call(self, method: str, *arguments: object) -> Any:
        """What the method returns or raises. Raises Lost if the actor is gone, and then it stays gone."""
        from ray.exceptions import RayError, RayTaskError

        answer = asyncio.ensure_future(getattr(self._handle, method).remote(*arguments))
        try:
            await asyncio.wait([answer, self.killed], return_when=asyncio.FIRST_COMPLETED)
        finally:
            answer.cancel()
        if not answer.done() or answer.cancelled():
            raise Lost("it was given up")
        try:
            return answer.result()
        except RayTaskError as error:
            error.cause.add_note(str(error))  # the traceback on the worker
            raise error.cause from None
        except RayError as error:
            self.kill()
            raise Lost(str(error).strip().rpartition("\n")[2]) from None

    def kill(self) -> None:
        import ray

        if not self.killed.done():
            self.killed.set_result(None)
            ray.kill(self._handle)


class Cluster:
    """The Ray cluster that this process has joined."""

    start = Actor

    async def nodes(self) -> list[Node]:
        """Raises TimeoutError if the cluster's head has gone."""
        import ray

        nodes, here = [], ray.util.get_node_ip_address()
        for node in await _in_thread(ray.nodes, _HEAD_SECONDS):
            key, host = node["NodeID"], node["NodeManagerAddress"]
            if node["Alive"]:
                nodes.append(Node(key, f"{host} ({key[:8]})", int(node["Resources"].get("CPU", 0)), host == here))
        return nodes


@contextlib.asynccontextmanager
async def find_cluster(executor: str) -> AsyncIterator[Cluster | None]:
    """None for the local executor. No cluster is ever started: one that was not asked for would hide a mistake."""
    if executor not in EXECUTORS:
        raise InputError(f"executor: unknown executor '{executor}'. {suggestion(str(executor), EXECUTORS)}")
    if executor == "local":
        yield None
        return
    require_extra("ray", "executor: 'ray'", "ray")
    cluster, address = Cluster(), os.environ.get("RAY_ADDRESS", "").strip() or "auto"
    if address != "auto":
        await _knock(address)
    try:
        await _in_thread(partial(_join, cluster, address), _JOIN_SECONDS)
    except Exception as error:
        where = "on this machine" if address == "auto" else f"at {address}"
        cause = shorten(str(error).strip().partition(". ")[0].rstrip(".") or f"no answer in {_JOIN_SECONDS} s", 300)
        advice = _TOKEN_ADVICE if "token" in cause.lower() else _ADVICE
        raise InputError(f"executor: could not join a Ray cluster {where} (Ray: {cause}). {advice}") from None
    try:
        yield cluster
    finally:
        with contextlib.suppress(TimeoutError):
            await _in_thread(partial(_leave, cluster), _LEAVE_SECONDS)


def _join(cluster: Cluster, address: str) -> None:
    """A program that has joined a cluster by itself, as a notebook may, stays in that one."""
    os.environ.update(_RAY_SETTINGS)
    import ray

    with _joining:
        if not ray.is_initialized():
            # Any other job has the working folder on its workers' import path, and that may hold untrusted code.
            job = ray.job_config.JobConfig(_client_job=True)
            ray.init(address, job_config=job, log_to_driver=False, logging_level="error")
        elif not _joined:
            return
        _joined.add(cluster)


def _leave(cluster: Cluster) -> None:
    import ray

    with _joining:
        if _joined == {cluster}:
            ray.shutdown()
        _joined.discard(cluster)


async def _knock(address: str) -> None:
    """Ray would try a dead address for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise InputError(
            f"RAY_ADDRESS: expected the head's HOST:PORT, such as 10.0.0.5:6379, not '{address}'. "
            "Sparring must run on one of the cluster's nodes."
        )
    try:
        async with asyncio.timeout(_KNOCK_SECONDS):
            (await asyncio.open_connection(host.strip("[]"), int(port)))[1].close()
    except (OSError, UnicodeError):
        raise InputError(f"RAY_ADDRESS: no Ray cluster answers at {address}. {_ADVICE}") from None


async def _in_thread(work: Callable[[], T], seconds: float) -> T:
    """Ray blocks while its head is silent, so the thread is a daemon. There it also leaves our signals alone."""
    result: concurrent.futures.Future[T] = concurrent.futures.Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    async with asyncio.timeout(seconds):
        return await asyncio.wrap_future(result)
