"""Finds the cluster that an executor's name stands for."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterator
from typing import Any

from sparring.engine.cluster.terms import Terms
from sparring.errors import InputError, suggestion
from sparring.plugins import require_extra
from sparring.text import shorten

EXECUTORS = ("local", "ray")
_KNOCK_SECONDS, _CONNECT_SECONDS, _LEAVE_SECONDS = 10, 90, 5
# The second would upload the working folder under `uv run`.
_RAY_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_ADVICE = (
    "Start one with `ray start --head --disable-usage-stats`, or join one with `ray start --address HOST:PORT` "
    "and name it in RAY_ADDRESS."
)
_TOKEN_ADVICE = (
    "Copy the head's ~/.ray/auth_token to this machine, and set RAY_AUTH_MODE as it was when the cluster started."
)


class Cluster:
    """The driver's end of the launcher. `host` is the address at which nodes reach this machine."""

    host = ""

    def __init__(self, orders: asyncio.StreamWriter, news: asyncio.StreamReader) -> None:
        self._orders, self._news = orders, news

    def launch(self, terms: Terms) -> None:
        self._orders.write(json.dumps(terms).encode() + b"\n")

    async def news(self) -> dict[str, Any]:
        """The launcher's next message, which is empty once it has ended."""
        message: dict[str, Any] = json.loads(await self._news.readline() or "{}")
        return message


@contextlib.asynccontextmanager
async def find_cluster(executor: str) -> AsyncIterator[Cluster | None]:
    """None for the local executor. No cluster is ever started: one that was not asked for would hide a mistake."""
    if executor not in EXECUTORS:
        raise InputError(f"executor: unknown executor '{executor}'. {suggestion(str(executor), EXECUTORS)}")
    if executor == "local":
        yield None
        return
    require_extra("ray", "executor: 'ray'", "ray")
    address = _address()
    if address != "auto":
        await _knock(address)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "sparring.engine.cluster.launcher", address),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | _RAY_SETTINGS,
        start_new_session=True,  # Ctrl-C is the driver's to handle, while calls in flight land
    )
    assert process.stdin and process.stdout
    cluster = Cluster(process.stdin, process.stdout)
    try:
        cluster.host = await _host(cluster, address)
        yield cluster
    finally:
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), _LEAVE_SECONDS if cluster.host else 0.1)
        except TimeoutError:
            process.kill()
            await process.wait()


def _address() -> str:
    """That of the cluster which this process has joined, as in a notebook, or else RAY_ADDRESS."""
    if (ray := sys.modules.get("ray")) and ray.is_initialized():
        return str(ray.get_runtime_context().gcs_address)
    return os.environ.get("RAY_ADDRESS", "").strip() or "auto"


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


async def _host(cluster: Cluster, address: str) -> str:
    try:
        news = await asyncio.wait_for(cluster.news(), _CONNECT_SECONDS)
    except TimeoutError:
        news = {"error": f"no answer in {_CONNECT_SECONDS} s"}
    if "host" not in news:
        where = "on this machine" if address == "auto" else f"at {address}"
        cause = shorten(news.get("error", "it ended without a word").strip().partition(". ")[0].rstrip("."), 300)
        advice = _TOKEN_ADVICE if "token" in cause.lower() else _ADVICE
        raise InputError(f"executor: could not join a Ray cluster {where} (Ray: {cause}). {advice}")
    return str(news["host"])
