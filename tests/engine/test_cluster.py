"""The cluster without Ray: real workers and real connections, in this process."""

import asyncio
import sys

import pytest

import sparring
from sparring.engine.cluster import finding, pool, tab
from sparring.engine.cluster.channel import Channel, Lost
from sparring.engine.cluster.worker import join
from sparring.errors import InputError
from sparring.runner.arguments import Arguments
from sparring.runner.execution import _execute
from tests.support import authors, echo
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer


class Nodes:
    """Stands in for the launcher. `changes` alter the terms that its nodes are given."""

    host = "127.0.0.1"

    def __init__(self, count, **changes):
        self.count, self.changes, self.workers, self.messages = count, changes, [], asyncio.Queue()
        self.news = self.messages.get

    def launch(self, terms):
        self.terms = terms._replace(**self.changes)
        self.messages.put_nowait({"workers": self.count})
        for _ in range(self.count):
            self.add()

    def add(self):
        self.workers.append(asyncio.create_task(self._work(str(len(self.workers)))))

    async def _work(self, node):
        if cause := await join(self.terms, node):
            self.messages.put_nowait({"node": node, "refused": cause})
            self.messages.put_nowait({"workers": 0})

    async def duel(self, config, out):
        ended = await _execute(Arguments("duel", config, out), None, self)
        await asyncio.wait_for(asyncio.gather(*self.workers, return_exceptions=True), 30)  # none outlives its driver
        return ended


async def test_a_late_node_takes_over_the_claims_and_seats_of_a_lost_one(tmp_path, no_page, monkeypatch):
    monkeypatch.setattr(tab, "HANG_UP_SECONDS", 0)
    nodes, loop, willing, deadly = Nodes(1), asyncio.get_running_loop(), authors.willing(by_luck), []

    async def script(asked):
        if deadly and asked.stage == "duel.implement":
            deadly.clear()
            loop.call_soon_threadsafe(nodes.workers[0].cancel)
            loop.call_soon_threadsafe(nodes.add)
            await asyncio.Event().wait()
        return willing(asked)

    with ChatServer(script) as server:
        models = {name: server.model(name, price={"input": 1, "output": 2}, concurrency=1) for name in ("ash", "birch")}
        config = {"budget": 9, "models": models, "duel": {"domains": ["causal"], "per_domain": 1, "seeds": 2}}
        here = await sparring.arun("duel", config, out=tmp_path / "here")
        deadly.append(True)
        there = (await nodes.duel(config, tmp_path / "there")).result
    assert len(nodes.workers) == 2 and there.complete and scores(there) == scores(here)
    assert there["cost"] != here["cost"]  # the lost call counts


async def test_the_driver_runs_its_own_programs_for_a_worker(tmp_path, no_page):
    models = {"ash": {"model": "command/ash", "command": [sys.executable, "-Sc", "print('no box')"]}}
    echo.write(tmp_path / "pack/one", details="max_turns = 2\n")
    config = echo.config(models, tmp_path / "pack", seeds=1)
    here = await sparring.arun("duel", config, out=tmp_path / "here")
    there = (await Nodes(1).duel(config, tmp_path / "there")).result
    assert there.complete and there["calls"] == here["calls"] and "unparsed" in str(there.to_dict())


async def test_the_budget_stops_every_worker_and_the_run_resumes_locally(tmp_path, no_page):
    with ChatServer(echo.player(by_luck)) as server:
        models = {"ash": server.model("ash", price={"input": 100, "output": 100}, max_tokens=20)}
        config = echo.config(models, echo.pack(tmp_path / "pack", 1), seeds=4)
        result, stopped = await Nodes(2).duel(config | {"budget": 0.4}, tmp_path / "run")
        assert not result.complete and "Raise --budget" in str(stopped)
        assert 0 < sum(map(sum, server.tokens)) * 100 / 1e6 <= 0.4
        assert (await sparring.arun("duel", config | {"budget": 99}, out=tmp_path / "run")).complete
    assert len({str(asked.messages) for asked in server.asked}) == len(server.asked)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"release": "0.0.1"}, "driver has 0.0.1"), ({"python": "2.7"}, "runs 2.7"), ({"secret": "00"}, "cannot reach")],
)
async def test_a_node_that_differs_is_refused(box, change, cause):
    with pytest.raises(InputError, match=cause):
        async with pool.Pool(Nodes(1, **change), box).open():
            pass


async def test_nothing_is_read_from_a_worker_that_was_given_up(box, monkeypatch):
    monkeypatch.setattr(pool, "PING_SECONDS", 0.01)
    monkeypatch.setattr(pool, "MISSED_PINGS", 50)
    nodes = Nodes(1)
    async with pool.Pool(nodes, box).open():
        silent = Channel(*await asyncio.open_connection(nodes.host, nodes.terms.port))
        await silent.greet(bytes.fromhex(nodes.terms.secret), "worker")
        names = ["silent"]

        async def answer_once(*_):
            return names.pop() if names else await asyncio.Event().wait()

        await asyncio.wait_for(silent.serve(answer_once), 30)
        with pytest.raises(Lost):
            await silent.call("commit")
    await nodes.workers[0]


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("Could not find any running Ray instance", "ray start --head"),
        ("Token authentication is enabled", "auth_token"),
    ],
)
async def test_a_cluster_that_cannot_be_joined_gets_fitting_advice(said, advice):
    (nodes := Nodes(0)).messages.put_nowait({"error": f"{said}. And so on."})
    with pytest.raises(InputError, match=rf"\(Ray: {said}\).*{advice}"):
        await finding._host(nodes, "auto")


async def test_without_ray_the_extra_is_named_and_no_folder_is_left(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install .*\[ray\]"):
        await sparring.arun("duel", out=tmp_path / "run", executor="ray")
    assert not (tmp_path / "run").exists()


async def test_an_unknown_executor_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'ray'"):
        await sparring.arun("duel", out=tmp_path / "run", executor="rey")
    assert not (tmp_path / "run").exists()
