"""A small machine of the test's own, on whose PATH there are stubs and nothing else."""

import json
import os
import sys
from pathlib import Path

import pytest

import sparring
from sparring.models.agent import Agent, workspaces
from sparring.models.provider import RunInfo
from sparring.models.spec import ModelSpec
from tests.support import echo

MODELS = {"claude": "claude/m1", "codex": "codex/m1", "gemini": "gemini/m1", "opencode": "opencode/maker/m1"}


class Machine:
    def __init__(self, root):
        self.root = root
        self.bin, self.desk, self.home, self.var = (root / name for name in ("bin", "desk", "home", "var"))
        self.pack, self.out = self.home / "project" / "pack", self.home / "project" / "runs" / "one"
        self.agents = []
        for folder in (self.bin, self.desk, self.home, self.var):
            folder.mkdir()
        source = Path(__file__).with_name("stub.py").read_text(encoding="utf-8")
        for name in MODELS:
            (self.bin / name).write_text(f"#!{sys.executable} -IS\n{source}", encoding="utf-8")
            (self.bin / name).chmod(0o755)
        echo.pack(self.pack, count=1, authors=["ash"])
        self.order()

    def order(self, **orders):
        """Tell the stubs how to behave from now on."""
        (self.desk / "orders.json").write_text(json.dumps(orders), encoding="utf-8")

    @property
    def calls(self):
        log = self.desk / "calls.jsonl"
        return [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []

    @property
    def workspaces(self):
        return list(self.var.glob("*/*"))

    def agent(self, model, **settings):
        """Unconfined unless a test says otherwise, since that starts several times as fast."""
        spec = ModelSpec(f"agent/{MODELS.get(model, model)}", **{"unconfined": True, **settings})
        self.agents.append(Agent(spec, RunInfo(self.root, (self.pack, self.out))))
        return self.agents[-1]

    def duel(self, client, budget=None, **settings):
        """One environment of three steps, played without and with its hint."""
        models = {"solver": {"model": f"agent/{MODELS[client]}", **settings}}
        return sparring.run("duel", echo.config(models, self.pack, seeds=1), out=self.out, budget=budget)


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    made = Machine(tmp_path)
    for name in [name for name in os.environ if not name.startswith(("PYTEST", "PYTHON", "SPARRING", "TMPDIR"))]:
        monkeypatch.delenv(name)  # so that no real login or key is within reach
    for name, folder in {"PATH": made.bin, "HOME": made.home}.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr(workspaces, "PREFERRED_PARENT", made.var)
    yield made
    for agent in made.agents:
        await agent.close()


@pytest.fixture(params=list(MODELS))
def client(request):
    return request.param
