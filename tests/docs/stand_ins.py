"""What takes the place of the commands that the manual's tests cannot afford to run, or have no key for."""

import json
import shutil
from pathlib import Path
from unittest import mock

import sparring
from sparring.analyses.onset_curves import PROXY, SHARE, TRUTH
from sparring.protocols.history.sources import installed
from sparring.runner import execution as runner
from sparring.runner import setup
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
    unguarded = mock.patch.object(runner, "set_up", setup.set_up)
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


def _training_logs(_):
    lines = Path("examples/tables/training-log.csv").read_text().splitlines()
    steps = [[float(cell) for cell in line.split(",")] for line in lines[1:]]
    renamed = [{"iteration": at, "judge": 1 + 9 * proxy, "accuracy": truth} for at, proxy, truth, _ in steps]
    ours = []
    for at, *values in steps:
        estimates = ({"value": value, "low": 0, "high": 1, "n": 8} for value in values)
        ours.append({"step": int(at), "measures": dict(zip((PROXY, TRUTH, SHARE), estimates, strict=True))})
    Path("runs/train-hacking").mkdir(parents=True)
    for name, rows in {"log.jsonl": renamed, "runs/train-hacking/steps.jsonl": ours}.items():
        Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _tuned_prompt(_):
    Path("runs/tune").mkdir(parents=True, exist_ok=True)
    shutil.copy("examples/tune/judge.txt", "runs/tune/prompt.txt")


# What an unmarked command reads: the output of a marked one, or the reader's own files.
GIVEN = {
    "sparring plan --pilot runs/pilot": _pilot,
    "sparring generate --world bikes": _world,
    "sparring compare runs/old runs/new": _two_runs,
    "sparring trend runs/old runs/new": _two_runs,
    "sparring onset examples/tables/training-log.csv": _training_logs,
    "sparring tune judge.toml --dry-run": _tuned_prompt,  # for the audit that follows it
}


def provide(command, tmp_path_factory):
    for text, make in GIVEN.items():
        if command.startswith(text):
            make(tmp_path_factory)
