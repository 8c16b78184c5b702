"""A program for test_executor.py: one duel locally, then on two Ray nodes, of which one is killed half way."""

import asyncio
import contextlib
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import sparring
import sparring.report.page
from sparring.engine.preflight import preflight
from tests.support import echo
from tests.support.ray_nodes import Node, clients_of
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer

CONCURRENCY = 4


class Meter:
    """A scripted player that counts what it is asked, and kills a node at the call numbered `kill_at`."""

    def __init__(self, victim=None, kill_at=None):
        self.victim, self.kill_at, self.port = victim, kill_at, None
        self.requests, self.open, self.most, self.nodes, self.in_flight = Counter(), set(), 0, set(), set()

    async def __call__(self, asked):
        self.requests[request := json.dumps([asked.model, asked.messages])] += 1
        self.open.add(token := (request, self.requests.total()))
        self.most = max(self.most, len(self.open))
        if self.requests.total() == self.kill_at:
            await asyncio.sleep(0)
            self.nodes = clients_of(self.port)
            self.victim.kill()
        await asyncio.sleep(0.03)
        self.open.remove(token)
        return echo.player(by_luck)(asked)


def duel(folder, name, executor, meter, budget=50):
    with ChatServer(meter) as server:
        meter.port = server.runner.addresses[0][1]
        models = {"ash": server.model("ash", concurrency=CONCURRENCY, max_tokens=20, price={"input": 1, "output": 2})}
        config = {"budget": budget, **echo.config(models, folder / "pack", seeds=4)}
        result = sparring.run("duel", config, out=folder / name, executor=executor)
    found = {"complete": result.complete, "scores": scores(result), "requests": meter.requests, "most": meter.most}
    return found | {"nodes": len(meter.nodes), "cost": result["cost"]}


async def preflight_once_both_have_joined(run, ledger, **options):
    """A run starts with its first worker, which on a busy machine could reach the kill alone."""
    async with asyncio.timeout(180):
        while run.context.executor.size < 2:
            await asyncio.sleep(0.05)
    await preflight(run, ledger, **options)


def main(folder):
    sparring.report.page.render_page = lambda *_, **__: ""
    echo.pack(folder / "pack")
    found = {"local": duel(folder, "local", "local", Meter())}
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as temporary:  # sockets need a short path
        Node(temporary, head=True)
        meter = Meter(Node(temporary), len(found["local"]["requests"]) // 2)
        (folder / "aiohttp.py").write_text("raise SystemExit('a worker imported from the working folder')")
        waiting = mock.patch("sparring.runner.execution.preflight", preflight_once_both_have_joined)
        with waiting, contextlib.chdir(folder):
            found["ray"] = duel(folder, "ray", "ray", meter)
        found["poor"] = duel(folder, "poor", "ray", Meter(), budget=0.002)
    found["resumed"] = duel(folder, "ray", "local", Meter())
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
