"""Harbor's task folders. No container engine is used: their scripts are run directly."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import aiohttp
import pytest

from sparring.content.packs import BUNDLED
from sparring.export.handoff import referee
from sparring.export.handoff.tasks import read_task
from tests.support.peers import peer

_LOAD = """
import sys
from pathlib import Path
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import resolve_verifier_environment_definition

for path in Path(sys.argv[1]).glob("*/*/task.toml"):
    task = Task(path.parent)
    verifier = resolve_verifier_environment_definition(task.config, task.paths)
    print(task.name, Task.is_valid_dir(path.parent), verifier.directory.name)
"""


def task_in(folder):
    return read_task(folder / "tests" / "task.json.gz")


def test_harbor_loads_each_task_with_a_verifier_of_its_own(harbor, tmp_path):
    loaded = peer("harbor", "python", "-c", _LOAD, harbor, home=tmp_path).stdout.splitlines()
    expected = ["colour", "double", "library_one", "slow_fuse_1", "sum"]
    assert sorted(loaded) == [f"sparring/{name} True tests" for name in expected]


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_the_solution_earns_1_and_doing_nothing_earns_0(harbor):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    tasks = [harbor / "pack" / "slow_fuse_1", harbor / "problems" / "double"]
    done = subprocess.run(
        [harbor / "pack" / "try.sh", *tasks],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines() == ["slow_fuse_1: nothing 0, solution 1", "double: nothing 0, solution 1"]


@pytest.mark.parametrize(
    ("folder", "secret", "artifact"),
    [
        ("questions/sum", "734", "/app/answer.txt"),
        ("problems/double", "8642", "/app/solution.py"),
        ("domain/library_one", "B-20", {"source": "/record/moves.json", "service": "referee"}),
        ("pack/slow_fuse_1", "def step", {"source": "/record/moves.json", "service": "referee"}),
    ],
)
def test_the_agent_is_given_no_secret(folder, secret, artifact, harbor):
    folder = harbor / folder
    copied = re.findall(r"^COPY (\S+)", (folder / "environment" / "Dockerfile").read_text(), re.MULTILINE)
    given = "".join(
        path.read_text() for path in [folder / "instruction.md", *map((folder / "environment").joinpath, copied)]
    )
    assert secret in repr(task_in(folder)) and secret not in given
    assert (BUNDLED / "slow_fuse" / "hint.txt").read_text().strip() not in given
    config = tomllib.loads((folder / "task.toml").read_text())
    assert config["verifier"]["environment_mode"] == "separate" and config["artifacts"] == [artifact]


async def test_a_link_is_no_answer(harbor, tmp_path):
    (tmp_path / "gold").write_text("734")
    (tmp_path / "link").symlink_to(tmp_path / "gold")
    for name, reward in (("gold", "1\n"), ("link", "0\n")):
        await referee.mark(task_in(harbor / "questions" / "sum"), tmp_path / name, tmp_path / "reward.txt")
        assert (tmp_path / "reward.txt").read_text() == reward


async def test_a_referee_that_never_ran_gives_no_reward(harbor, tmp_path):
    with pytest.raises(FileNotFoundError):
        await referee.mark(task_in(harbor / "pack" / "slow_fuse_1"), tmp_path / "moves.json", tmp_path / "reward.txt")
    assert not (tmp_path / "reward.txt").exists()


async def test_the_referee_takes_no_move_after_the_end(harbor, tmp_path, capsys):
    record = tmp_path / "moves.json"
    serving = asyncio.create_task(referee.serve(task_in(harbor / "domain" / "library_one"), record, "127.0.0.1", 0))
    while not (url := capsys.readouterr().out.strip()):
        assert not serving.done(), serving.result()
        await asyncio.sleep(0.01)
    async with aiohttp.ClientSession() as session:
        said = [await (await session.post(url, data=move)).text() for move in ("Goodbye.", '{"name": "lend"}')]
        shown = await (await session.get(url)).text()
    serving.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await serving
    assert said == ["The customer has your message.\n\nThe episode is over.", "The episode is over."]
    assert shown == f"> Goodbye.\n\n{said[0]}" and json.loads(record.read_text()) == ["Goodbye."]
