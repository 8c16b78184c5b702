"""A paid reply is never lost and never bought twice."""

import asyncio
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
from collections import Counter

import pytest

import sparring
from tests.support import authors, echo
from tests.support.command import COMMAND, sparring_json, write_config
from tests.support.command import sparring as command
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture
def server():
    with ChatServer(authors.willing(by_luck)) as started:
        yield started


@pytest.fixture
def duel(server, tmp_path):
    """Runs a duel on a pack of four, and returns its result and the requests that it made."""
    pack = echo.pack(tmp_path / "pack")

    def run(models=("ash",), table=None, top=None, out="run", **settings):
        before = len(server.asked)
        config = echo.config({name: server.model(name, **settings) for name in models}, pack, seeds=2)
        config["duel"] |= table or {}
        return sparring.run("duel", config | (top or {}), out=tmp_path / out), server.asked[before:]

    return run


def requests(asked):
    return Counter(json.dumps(each.body) for each in asked)


def test_a_second_run_makes_no_call(duel, server):
    first, asked = duel()
    second, again = duel()
    assert again == [] and server.preflights == 1 and scores(second) == scores(first)
    assert (first["calls"], second["calls"]) == (
        {"made": len(asked) + 1, "replayed": 0},
        {"made": 0, "replayed": len(asked) + 1},
    )


def test_a_model_an_environment_and_seeds_are_added_for_only_what_is_new(duel, tmp_path):
    steps = [duel(table={"hinted": False})[1], duel()[1], duel(["birch", "ash"])[1]]
    echo.write(tmp_path / "pack" / "another", author="cedar")
    steps.append(duel(["birch", "ash"])[1])
    assert duel(["birch", "ash", "cedar"], out="run")[0]["summary"][0].startswith("NO CALL WAS MADE to birch, ash:")
    extended, last = duel(["birch", "ash"], {"seeds": 3})
    at_once, everything = duel(["birch", "ash"], {"seeds": 3}, out="at once")
    assert all(steps) and sum(map(requests, [*steps, last]), Counter()) == requests(everything)
    assert scores(extended) == scores(at_once)


def test_a_model_added_to_an_authored_duel_plays_the_frozen_versions(server, tmp_path):
    def run(*names):
        before = len(server.asked)
        config = {
            "models": {n: server.model(n) for n in names},
            "duel": {"domains": ["causal"], "per_domain": 1, "seeds": 2},
        }
        return sparring.run("duel", config, out=tmp_path), server.asked[before:]

    run("ash", "birch")
    result, added = run("cedar", "ash", "birch")
    for asked in added:
        if asked.model != "cedar":
            room = echo.situation(asked.messages)[0] if asked.stage == "duel.play" else authors.room_of(asked)
            assert room.startswith("cedar")
    assert result.complete and result["solvers"]["cedar"]["coverage"]["scored"] == 6


def test_equal_requests_are_separate_samples(server, tmp_path):
    """Two environments with one source, and a placebo, ask the very same thing four times."""
    for name in ("one", "two"):
        echo.write(tmp_path / "pack" / name, code=echo.source(steps=1))
    server.script = lambda asked: echo.right_move(asked.messages) if len(server.asked) == 1 else echo.GIVE_UP
    config = echo.config(
        {"ash": server.model("ash", concurrency=1)}, tmp_path / "pack", seeds=1, hinted=False, placebo=True
    )
    for _ in range(2):
        result = sparring.run("duel", config, out=tmp_path / "run")
        assert list(requests(server.asked).values()) == [4]
        assert (result["solvers"]["ash"]["solve"]["value"], result["placebo"]["harm"]["value"]) == (0.5, 1)
    assert any("Identical code" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"temperature": 0.7}, "models.ash.temperature was unset and is now 0.7"),
        ({"max_tokens": 99}, "models.ash.max_tokens"),
        ({"model": "chat/other"}, "models.ash.model"),
        ({"options": {"top_k": 1}}, "models.ash.options"),
        ({"top": {"seed": 1}}, "seed was 0 and is now 1"),
        ({"table": {"preset": "published"}}, "duel.preset"),
        ({"table": {"reuse": False}}, "duel.reuse"),
    ],
)
def test_a_change_to_paid_requests_is_refused_by_name(duel, server, change, named):
    first, asked = duel()
    with pytest.raises(sparring.InputError, match=named):
        duel(**change)
    assert scores(duel()[0]) == scores(first) and server.asked == asked


@pytest.mark.parametrize("name", ["env.py", "hint.txt"])
def test_an_edited_environment_is_refused_by_name(duel, tmp_path, name):
    duel()
    path = tmp_path / "pack" / "birch1" / name
    path.write_text(path.read_text() + "# more\n")
    with pytest.raises(sparring.InputError, match=f"birch1/{name} has changed"):
        duel()


def test_how_a_model_is_reached_may_change(duel):
    duel()
    settings = {"concurrency": 3, "timeout": 5, "price": {"input": 1, "output": 1}, "base_url": "http://127.0.0.1:1/v1"}
    result, asked = duel(top={"budget": 5}, **settings)
    assert result.complete and asked == []


def test_a_new_revision_is_a_new_model(duel, server):
    old, asked = duel(revision="step-1")
    server.script = lambda asked: echo.GIVE_UP
    new, _ = duel(revision="step-2")
    assert new["solvers"]["ash"]["solve"]["value"] == 0 and new["calls"]["replayed"] == 0
    back, asked = duel(revision="step-1")
    assert asked == [] and scores(back) == scores(old)


def test_a_run_resumes_from_what_it_stored(duel, server, tmp_path, monkeypatch):
    """Its pack, its prompts and its defaults outlive their files and the release."""
    _, first = duel()
    shutil.rmtree(tmp_path / "pack")
    monkeypatch.setattr("sparring.protocols.base.read_templates", lambda folder: {"play": "Another prompt."})
    _, added = duel(["ash", "birch"])
    assert {asked.model for asked in added} == {"birch"}
    assert {asked.texts("system")[0] for asked in added} == {asked.texts("system")[0] for asked in first}
    assert sparring.run("duel", out=tmp_path / "run")["calls"]["made"] == 0


def test_a_model_named_by_flag_joins_the_stored_config(duel, server, tmp_path, monkeypatch):
    duel(out="runs/duel")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sparring.InputError, match="holds a run with ash"):
        sparring.run("duel", models=["birch=chat/birch"])
    for _ in range(2):
        joined = sparring.run("duel", out="runs/duel", models=["birch=chat/birch"])
    assert scores(joined) == scores(duel(["ash", "birch"], out="at once")[0])


def test_a_run_cannot_read_the_pack_that_it_writes(duel, tmp_path):
    duel()
    with pytest.raises(sparring.InputError, match="this run writes there"):
        duel(table={"environments": str(tmp_path / "run")})


def test_errors_are_missing_not_failures_and_only_they_are_retried(duel, server):
    clean, everything = duel(["ash", "birch"], out="clean")
    playing = server.script

    def outage(asked):
        down = asked.model == "birch" and echo.situation(asked.messages)[0] != "ash0"
        return failure(500) if down else playing(asked)

    server.script = outage
    partial, _ = duel(["ash", "birch"], retries=1)
    birch = partial["solvers"]["birch"]
    passes = clean["solvers"]["birch"]["coverage"]["bounds"][0] * 8
    assert not partial.complete and partial["outcomes"]["birch"]["error"] == 12
    assert [birch["coverage"][key] for key in ("planned", "played", "scored")] == [8, 2, 2]
    low, high = birch["coverage"]["bounds"]
    assert high - low == 6 / 8 and low <= passes / 8 <= high
    assert partial["solvers"]["ash"]["solve"]["n"] == 1  # compared on what they share

    server.script = playing
    mended, second = duel(["ash", "birch"], retries=1)
    assert mended.complete and scores(mended) == scores(clean) and mended["outcomes"]["birch"]["error"] == 0
    assert requests(second) == requests(a for a in everything if a.model == "birch" and "ash0" not in str(a.messages))


class Tripwire:
    """A script that starts the command, and acts on it when a given request arrives."""

    def __init__(self, server, config, out):
        self.server, self.script, self.arguments = server, server.script, ["duel", config, "--out", out, "--json"]
        self.at = self.action = self.process = None
        server.script = self

    async def __call__(self, asked):
        if len(self.server.asked) == self.at:
            await self.action(self.process)
        await asyncio.sleep(0.002)
        return self.script(asked)

    def start(self, after, action, **options):
        self.at, self.action = len(self.server.asked) + after, action
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        self.process = subprocess.Popen([*COMMAND, *map(str, self.arguments)], **pipes, **options)
        return self.process


def test_killed_at_random_points_it_ends_with_the_same_scores(server, tmp_path):
    models = {name: server.model(name, concurrency=2, price={"input": 1, "output": 1}) for name in ("ash", "birch")}
    table = {"domains": ["causal", "control"], "per_domain": 1, "seeds": 3, "placebo": True}
    config = write_config(tmp_path / "duel.toml", {"models": models, "duel": table})
    clean = sparring.run("duel", config, out=tmp_path / "clean")
    needed = requests(server.asked)
    server.asked.clear()

    async def kill(process):
        process.kill()

    wire, rng = Tripwire(server, config, tmp_path / "run"), random.Random(7)
    points = [3, 1, *(rng.randint(4, needed.total() // 7) for _ in range(6))]
    for point in points:
        wire.start(point, kill).communicate(timeout=300)
        assert wire.process.returncode == -signal.SIGKILL
    result = sparring_json(*wire.arguments[:-1])
    assert scores(result) == scores(clean)
    paid = requests(server.asked)
    assert not needed - paid and len(points) <= (paid - needed).total() <= 4 * len(points)
    # What a crash left in flight may have been billed, so it is not taken to be free.
    assert result["cost"]["known"] == pytest.approx(clean["cost"]["total"]) and result["cost"]["total"] is None
    command("verify", tmp_path / "run")


@pytest.fixture
def wire(server, tmp_path):
    table = echo.config({"ash": server.model("ash", concurrency=4)}, echo.pack(tmp_path / "pack", count=3))
    config = write_config(tmp_path / "duel.toml", table)
    clean = sparring.run("duel", config, out=tmp_path / "clean")
    wire = Tripwire(server, config, tmp_path / "run")
    wire.needed = requests(server.asked)
    server.asked.clear()
    yield wire
    assert scores(sparring_json(*wire.arguments[:-1])) == scores(clean)
    assert (requests(server.asked) - wire.needed).total() <= wire.may_lose


def test_ctrl_c_lets_calls_land_and_leaves_a_result(wire):
    async def interrupt(process):
        os.killpg(process.pid, signal.SIGINT)
        await asyncio.sleep(0.5)

    output, errors = wire.start(60, interrupt).communicate(timeout=300)
    partial = json.loads(output)
    assert wire.process.returncode == 130 and "Traceback" not in errors and "resume" in errors
    assert not partial["complete"] and partial["solvers"]["ash"]["solve"]
    wire.may_lose = 0


def test_a_second_ctrl_c_abandons_a_call_that_hangs(wire):
    async def interrupt_twice(process):
        for _ in range(2):
            os.killpg(process.pid, signal.SIGINT)
            await asyncio.sleep(1)
        await asyncio.sleep(3600)

    _, errors = wire.start(10, interrupt_twice).communicate(timeout=300)
    assert wire.process.returncode == 130 and "Traceback" not in errors
    wire.may_lose = 4


def test_a_second_process_is_refused(wire):
    arrived, refused = threading.Event(), threading.Event()

    async def hold(process):
        arrived.set()
        await asyncio.to_thread(refused.wait, 300)

    first = wire.start(5, hold)
    assert arrived.wait(300)
    try:
        assert "another process" in command(*wire.arguments, status=2).stderr
    finally:
        refused.set()
    first.communicate(timeout=300)
    assert first.returncode == 0
    wire.may_lose = 0


def test_a_file_size_limit_stops_the_run_resumably(wire):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    _, errors = wire.start(-1, None, preexec_fn=limit).communicate(timeout=300)
    assert wire.process.returncode == 3 and "Cannot write" in errors and "Traceback" not in errors
    assert 0 < len(wire.server.asked) < wire.needed.total()
    wire.may_lose = 4


def test_a_full_disk_loses_no_reply(wire, tmp_path):
    wire.may_lose = 0
    disk = tmp_path / "run"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted without root")

    async def fill(process):
        subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k"], capture_output=True)

    try:
        _, errors = wire.start(5, fill).communicate(timeout=300)
        shutil.copytree(disk, tmp_path / "moved", ignore=shutil.ignore_patterns("filler"))
    finally:
        subprocess.run(["umount", disk], check=True)
    assert wire.process.returncode == 3 and "disk is full" in errors and "Traceback" not in errors
    shutil.copytree(tmp_path / "moved", disk, dirs_exist_ok=True)
