"""The cluster without Ray: real workers in this process, reached as Ray would reach them, through pickles."""

import asyncio
import contextlib
import pickle
import sys

import pytest

import sparring
from sparring.engine.cluster import actors, leases, pool, worker
from sparring.engine.cluster.actors import Lost, Node
from sparring.errors import InputError, Stopped
from sparring.protocols.base import load_protocol
from sparring.runner.arguments import Arguments
from sparring.runner.execution import _execute
from tests.support import authors, echo
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer


class Actor:
    """Stands in for a Ray actor. Killing it ends all that it does."""

    def __init__(self, kind):
        self.worker, self.calls, self.killed = kind(), [], asyncio.get_running_loop().create_future()

    async def call(self, method, *arguments):
        if not self.killed.done():
            self.calls.append(task := asyncio.create_task(getattr(self.worker, method)(*copied(arguments))))
            await asyncio.wait([task, self.killed], return_when=asyncio.FIRST_COMPLETED)
        if self.killed.done():
            raise Lost("it was killed")
        return copied(task.result())

    def kill(self):
        if not self.killed.done():
            self.killed.set_result(None)

    async def clean_up(self):
        while running := [task for task in self.calls if task.cancel()]:
            await asyncio.wait(running, timeout=0.01)
        await asyncio.gather(*self.calls, return_exceptions=True)
        with contextlib.suppress(AttributeError):  # it may not have got so far
            self.worker._box.close()
            await asyncio.gather(*(player.model.close() for player in self.worker._context.players.values()))


def copied(value):
    return pickle.loads(pickle.dumps(value))


class Nodes:
    """Stands in for a cluster whose nodes have one CPU each."""

    def __init__(self, count):
        self.alive, self.actors = [Node(str(n), f"number {n}", 1, True) for n in range(count)], []

    async def nodes(self):
        if self.alive is None:
            raise TimeoutError
        return self.alive

    def start(self, kind, node):
        self.actors.append(Actor(kind))
        return self.actors[-1]

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        assert all(actor.killed.done() for actor in self.actors), "none outlives its run"
        await asyncio.gather(*(actor.clean_up() for actor in self.actors))

    async def run(self, protocol, config, out):
        async with self:
            return await _execute(Arguments(protocol, config, out), None, self)


async def test_a_new_worker_takes_over_the_claims_and_slots_of_a_lost_one(tmp_path, no_page, monkeypatch):
    monkeypatch.setattr(leases, "HANG_UP_SECONDS", 0)
    nodes, loop, willing, deadly = Nodes(1), asyncio.get_running_loop(), authors.willing(by_luck), []

    async def script(asked):
        if deadly and asked.stage == "duel.implement":
            deadly.clear()
            loop.call_soon_threadsafe(nodes.actors[0].kill)
            await asyncio.Event().wait()
        return willing(asked)

    with ChatServer(script) as server:
        models = {name: server.model(name, price={"input": 1, "output": 2}, concurrency=1) for name in ("ash", "birch")}
        config = {"budget": 9, "models": models, "duel": {"domains": ["causal"], "per_domain": 1, "seeds": 2}}
        here = await sparring.arun("duel", config, out=tmp_path / "here")
        deadly.append(True)
        there = (await nodes.run("duel", config, tmp_path / "there")).result
    assert len(nodes.actors) == 2 and there.complete and scores(there) == scores(here)
    assert there["cost"] != here["cost"]  # the lost call counts


async def test_the_driver_runs_its_own_programs_for_a_worker(tmp_path, no_page):
    models = {"ash": {"model": "command/ash", "command": [sys.executable, "-Sc", "print('no box')"]}}
    echo.write(tmp_path / "pack/one", details="max_turns = 2\n")
    config = echo.config(models, tmp_path / "pack", seeds=1)
    here = await sparring.arun("duel", config, out=tmp_path / "here")
    there = (await Nodes(1).run("duel", config, tmp_path / "there")).result
    assert there.complete and there["calls"] == here["calls"] and "unparsed" in str(there.to_dict())


async def test_the_budget_stops_every_worker_and_the_run_resumes_locally(tmp_path, no_page):
    with ChatServer(echo.player(by_luck)) as server:
        models = {"ash": server.model("ash", price={"input": 100, "output": 100}, max_tokens=20)}
        config = echo.config(models, echo.pack(tmp_path / "pack", 1), seeds=4)
        result, stopped = await Nodes(2).run("duel", config | {"budget": 0.4}, tmp_path / "run")
        assert not result.complete and "Raise --budget" in str(stopped)
        assert 0 < sum(map(sum, server.tokens)) * 100 / 1e6 <= 0.4
        assert (await sparring.arun("duel", config | {"budget": 99}, out=tmp_path / "run")).complete
    assert len({str(asked.messages) for asked in server.asked}) == len(server.asked)


async def test_a_job_finds_the_settings_of_its_run_on_a_worker(tmp_path, no_page):
    config = load_protocol("mediate").packaged("demo")
    assert (await Nodes(1).run("mediate", config, tmp_path / "run")).result.complete


async def test_a_node_with_other_code_is_refused(box, monkeypatch):
    monkeypatch.setattr(pool, "release", lambda: "0.0.1")
    with pytest.raises(InputError, match=r"Node number 0: .* the driver has 0.0.1"):
        async with Nodes(1) as nodes, pool.Pool(nodes, box).open():
            pass
    assert len(nodes.actors) == 1


async def test_a_node_with_another_python_is_refused(box):
    async with Nodes(1) as nodes:
        actor = nodes.start(worker.Worker, None)
        with pytest.raises(InputError, match=r"the driver's runs 2.7"):
            await actor.call("start", worker.release(), box.backend, "2.7")
        actor.kill()


async def hang(box):
    await asyncio.Event().wait()


async def test_a_silent_worker_is_given_up_and_a_job_that_keeps_losing_its_worker_stops(box, monkeypatch):
    monkeypatch.setattr(pool, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(pool, "_NODES_SECONDS", 0.01)
    monkeypatch.setattr(worker.Worker, "collect", hang)
    with pytest.raises(Stopped, match="5 workers in turn died"):
        async with Nodes(1) as nodes, pool.Pool(nodes, box).open() as workers:
            await workers.call(hang)


async def test_work_stops_when_the_cluster_has_gone(box):
    with pytest.raises(Stopped, match="cluster has gone"):
        async with Nodes(1) as nodes, pool.Pool(nodes, box).open() as workers:
            nodes.alive = None
            nodes.actors[0].kill()
            await workers.call(hang)


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("Could not find any running Ray instance", "ray start --head"),
        ("Token authentication is enabled", "auth_token"),
    ],
)
async def test_a_cluster_that_cannot_be_joined_gets_fitting_advice(said, advice, monkeypatch):
    def refuse(*_):
        raise ConnectionError(f"{said}. And so on.")

    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(actors, "require_extra", lambda *_: None)
    monkeypatch.setattr(actors, "_join", refuse)
    with pytest.raises(InputError, match=rf"\(Ray: {said}\).*{advice}"):
        async with actors.find_cluster("ray"):
            pass


async def test_without_ray_the_extra_is_named_and_no_folder_is_left(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install .*\[ray\]"):
        await sparring.arun("duel", out=tmp_path / "run", executor="ray")
    assert not (tmp_path / "run").exists()


async def test_an_unknown_executor_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'ray'"):
        await sparring.arun("duel", out=tmp_path / "run", executor="rey")
    assert not (tmp_path / "run").exists()
