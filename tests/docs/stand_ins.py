"""What takes the place of the commands that the manual's tests cannot afford to run, or have no key for."""

import shutil
from pathlib import Path
from unittest import mock

import sparring
from sparring.protocols import planning, runner
from sparring.protocols.history.sources import installed
from tests.support import authors
from tests.support.demos import demo_run
from tests.support.server import ChatServer

# Unmarked commands that are run elsewhere: the file that runs each, and what it must hold.
RUN_ELSEWHERE = {
    "make test": (".ci/run", "make test"),
    "make lint": (".ci/run", "make lint"),
    "pip install .": (".ci/run", "build --quiet --wheel"),
    "sparring check bundled": ("tests/play/test_checks.py", "def test_the_bundled_ten_pass("),
    "python -m docs.tools.references": ("tests/docs/test_references.py", "def test_it_is_current("),
}


def demo(protocol, folder, tmp_path_factory):
    """The session's one real run of that demo."""
    shutil.copytree(demo_run(protocol, tmp_path_factory).folder, folder)


def _pilot(_):
    unguarded = mock.patch.object(runner, "make_plan", planning.make_plan)
    with unguarded, ChatServer(authors.willing(lambda model, room, seed, hinted: hinted or model == "ash")) as server:
        models = {name: server.model(name, price={"input": 1, "output": 4}) for name in ("ash", "birch")}
        table = {"preset": "published", "domains": ["causal"], "per_domain": 1, "seeds": 1}
        assert sparring.run("duel", {"models": models, "duel": table}, out="runs/pilot").complete


def _world(_):
    Path("bikes").mkdir()
    Path("bikes/world.py").write_text(installed()["warehouse"].text, encoding="utf-8")


def _two_runs(tmp_path_factory):
    for name in ("old", "new"):
        demo("duel", f"runs/{name}", tmp_path_factory)


# What an unmarked command reads: the output of a marked one, or the reader's own runs.
GIVEN = {"plan --pilot runs/pilot": _pilot, "generate --world bikes": _world, "compare runs/old runs/new": _two_runs}


def provide(command, tmp_path_factory):
    for text, make in GIVEN.items():
        if text in command:
            make(tmp_path_factory)
