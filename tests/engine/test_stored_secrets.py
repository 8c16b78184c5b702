"""A secret in a model's settings is never stored or shown, and its run still resumes. All of these are made up."""

import json
import pickle
import shutil
import sqlite3
import sys
import zlib

import pytest

import sparring
from sparring.engine.cluster.relay import profiles
from sparring.errors import InputError
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import write_config
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT

KEY, NEW_KEY = "open-sesame-17", "open-barley-18"
IN_PATH = "q7Zx0Lp2Vb9KtR4mWc8YhN3d"


def stored(folder):
    """Every byte of a run, and the journal's compressed values as well."""
    found = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    db = sqlite3.connect(folder / "journal.sqlite")
    values = [value for (value,) in db.execute("SELECT value FROM meta UNION ALL SELECT body FROM records")]
    db.close()
    return (found + b"".join(zlib.decompress(each) for each in values if isinstance(each, bytes))).decode("latin-1")


@pytest.fixture
def server():
    with ChatServer(lambda asked: echo.right_move(asked.messages)) as running:
        yield running


@pytest.fixture
def config(tmp_path, server):
    """One call for each seed."""
    pack = echo.pack(tmp_path / "pack", 1, authors=["ash"], steps=1)

    def table(key=KEY, seeds=1, top_k=5, **settings):
        model = server.model("ash", options={"headers": {"X-Api-Key": key}, "top_k": top_k}, **settings)
        return json.loads(json.dumps(echo.config({"ash": model}, pack, seeds=seeds, hinted=False), default=str))

    return table


def keys_sent(server):
    return [asked.body["headers"]["X-Api-Key"] for asked in server.asked]


def test_no_secret_is_stored_or_shown_though_services_echo_them(tmp_path, server, config):
    server.script = lambda asked: failure(500, f"{asked.body} at {IN_PATH}") if len(server.asked) > 1 else KEY
    table = config(seeds=2, retries=0, base_url=f"{server.origin}/{IN_PATH}/v1")
    program = [sys.executable, "-I", "-S", "-c", "import sys; print(sys.argv)", "--token", NEW_KEY]
    table["models"]["birch"] = {"model": "command/birch", "command": program}
    done = command("duel", write_config(tmp_path / "duel.toml", table), "--out", tmp_path / "run", status=3)
    everything = stored(tmp_path / "run") + done.stdout + done.stderr
    assert [secret for secret in (KEY, NEW_KEY, IN_PATH) if secret in everything] == []
    assert set(keys_sent(server)) == {KEY} and "'X-Api-Key': '[key]'" in done.stderr


def test_a_new_key_buys_nothing_twice_and_the_result_tells_of_it(tmp_path, no_page, server, config):
    sparring.run("duel", config(), out=tmp_path / "run")
    assert "A secret" not in str(sparring.run("duel", config(seeds=2), out=tmp_path / "run")["summary"])
    result = sparring.run("duel", config(NEW_KEY, seeds=3), out=tmp_path / "run")
    assert result.complete and keys_sent(server) == [KEY, KEY, NEW_KEY]
    assert result["summary"][0].startswith("A secret in the settings of ash changed")
    with pytest.raises(InputError, match=r'options was .*"top_k": 5.* and is now .*"top_k": 6') as refusal:
        sparring.run("duel", config(top_k=6), out=tmp_path / "run")
    assert KEY not in str(refusal.value) and NEW_KEY not in str(refusal.value)


def test_the_folder_alone_resumes_with_the_secret_in_the_config_that_began_it(tmp_path, server, config):
    path, run = write_config(tmp_path / "duel.toml", config()), ("duel", "--out", tmp_path / "run")
    sparring.run("duel", path, out=tmp_path / "run")
    command(*run, "--set", "duel.seeds=2")
    assert keys_sent(server) == [KEY, KEY]

    write_config(path, config(NEW_KEY, base_url=f"{server.origin}/another/v1"))  # its key is not this address's
    assert sparring.run("duel", out=tmp_path / "run").complete
    assert "models.ash.options held a secret" in command(*run, "--set", "duel.seeds=3", status=3).stderr
    path.unlink()
    command(*run, "--set", f"models.ash.options.headers.X-Api-Key={KEY}")
    assert keys_sent(server) == [KEY] * 3 and KEY not in stored(tmp_path / "run")


def test_a_script_that_indexes_by_key_lacks_no_secret(tmp_path, no_page, config):
    program = [sys.executable, "-I", "-S", "-c", f"key = 0; print([r'{echo.GIVE_UP}'][key])"]
    table = config() | {"models": {"ash": {"model": "command/ash", "command": program}}}
    assert sparring.run("duel", table, out=tmp_path / "run").complete


def test_a_plan_copies_no_secret_and_still_runs(tmp_path, no_page, server, config):
    source, plan = write_config(tmp_path / "duel.toml", config()), tmp_path / "plans" / "plan.toml"
    for start in (source, plan):
        said = command("plan", start, "--out", plan, "--deadline", "1h", "--set", "duel.seeds=1")
        assert KEY not in plan.read_text() + said.stdout + said.stderr
    assert sparring.run("duel", plan, out=tmp_path / "run").complete and keys_sent(server) == [KEY]
    source.unlink()
    with pytest.raises(InputError, match=r"models\.ash\.options held a secret"):
        sparring.run("duel", plan, out=tmp_path / "other")


def test_a_mistake_in_a_command_is_named_without_its_secret(tmp_path, config):
    table = config() | {"models": {"ash": {"model": "command/ash", "command": [f"no-such-client --token {KEY}"]}}}
    with pytest.raises(InputError, match=r"'no-such-client --token \[key\]' is not a program"):
        sparring.run("duel", table, out=tmp_path / "run")


def test_a_clusters_workers_are_sent_no_secret(tmp_path, server, config):
    plan = set_up(Arguments("duel", config(base_url=f"{server.origin}/{IN_PATH}/v1"), tmp_path / "run"), None)
    sent = pickle.dumps((plan.config, profiles(plan.players, b"signing"))).decode("latin-1")
    assert "X-Api-Key" in sent and KEY not in sent and IN_PATH not in sent


def test_a_secret_that_the_last_release_stored_is_erased_and_nothing_is_bought_again(tmp_path, no_page):
    """The fixture was made by 0.1.0, against a scripted server on loopback. No call is made to its address."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "secret-format-2", tmp_path / "run")
    assert KEY in stored(folder)
    for _ in range(2):
        result = sparring.run("duel", out=folder)
        assert result.complete and result["calls"]["made"] == 0 and KEY not in stored(folder)
