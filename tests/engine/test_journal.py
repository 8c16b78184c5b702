"""The journal's size, its format, and what `verify` makes of it."""

import contextlib
import json
import shutil
import sqlite3

import pytest

import sparring
from sparring.engine import journal as journal_module
from sparring.engine.journal import Journal
from sparring.engine.schema import MIGRATIONS
from sparring.engine.writer import Writer
from sparring.text import digest
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import sparring_json
from tests.support.server import ChatServer
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
RELEASED = ROOT / "tests" / "fixtures" / "duel-format-1"


@pytest.mark.parametrize(
    ("steps", "seeds", "padding"),
    [(24, 30, 0), (24, 6, 2100), (1, 400, 0)],
    ids=["long episodes of short texts", "long replies", "episodes of one call"],
)
def test_size_is_under_twice_the_distinct_text_and_300_bytes_a_call(tmp_path, steps, seeds, padding):
    texts = set()

    def script(asked):
        reply = (f"{len(server.asked)} " * padding)[:padding] + echo.right_move(asked.messages)
        texts.update([reply, *(message["content"] for message in asked.messages)])
        return reply

    with ChatServer(script) as server:
        model = server.model("a-model-with-a-long-name", price={"input": 1, "output": 2}, max_tokens=999)
        config = echo.config({"ash": model}, echo.pack(tmp_path / "pack", 1, steps=steps), seeds=seeds)
        assert sparring.run("duel", config, out=tmp_path / "run").complete
    assert len(server.asked) == 4 * seeds * steps
    size = sum(path.stat().st_size for path in (tmp_path / "run").glob("journal*"))
    scores = 2 * seeds
    assert size < 2 * sum(map(len, texts)) + 300 * len(server.asked) + 400 * scores


@pytest.fixture
def released(tmp_path):
    """A copy of a run folder of format 1. The original is never made again."""
    return shutil.copytree(RELEASED, tmp_path / "run")


def test_a_released_run_verifies_and_is_left_as_it_was(released):
    before = {path: path.read_bytes() for path in released.rglob("*") if path.is_file()}
    found = sparring_json("verify", released)
    assert found["ok"] and found["complete"] and found["replayed"] > 0
    assert {path: path.read_bytes() for path in released.rglob("*") if path.is_file()} == before


def test_a_released_run_resumes_with_no_call(released):
    stored = json.loads((released / "result.json").read_text())
    result = sparring.run("duel", out=released)
    assert result.complete and result["calls"] == {"made": 0, "replayed": stored["calls"]["made"]}


def test_a_released_runs_calls_are_found_again_by_their_digests(released):
    """With its finished plays forgotten, every one must be rebuilt from the stored replies."""
    with sqlite3.connect(released / "journal.sqlite") as db:
        assert db.execute("DELETE FROM records WHERE kind IN ('Play', 'Entry', 'Revision', 'Audit')").rowcount > 10
    db.close()
    result = sparring.run("duel", out=released)
    assert result.complete and result["calls"]["made"] == 0


def forge_reply(db):
    forged = "\\boxed{say 1}"
    db.execute("UPDATE texts SET body = ?, digest = ? WHERE body = ?", (forged, digest(forged.encode()), echo.GIVE_UP))


@pytest.mark.parametrize(
    ("tamper", "found"),
    [
        (
            lambda db: db.execute("""UPDATE records SET body = replace(body, '"lost"', '"won"') WHERE kind = 'Play'"""),
            "recorded as won",
        ),
        (
            lambda db: db.execute("UPDATE texts SET body = body || '!' WHERE body LIKE 'Good.%'"),
            "does not match its digest",
        ),
        (
            lambda db: db.execute("DELETE FROM records WHERE id = (SELECT min(id) FROM records WHERE kind = 'Play')"),
            "result.json",
        ),
        (forge_reply, "not those of the stored replies"),
    ],
)
def test_verify_finds_a_changed_journal(released, tamper, found):
    with sqlite3.connect(released / "journal.sqlite") as db:
        tamper(db)
    db.close()
    assert found in " ".join(sparring_json("verify", released, status=1)["problems"])


def test_verify_finds_a_changed_score_and_report_mends_it(released):
    result = json.loads((released / "result.json").read_text())
    result["solvers"]["ash"]["solve"]["value"] += 0.01
    (released / "result.json").write_text(json.dumps(result))
    assert "solvers.ash.solve.value" in command("verify", released, status=1).stdout
    command("report", released)
    command("verify", released)


def test_what_is_no_journal_of_ours_is_refused_and_left_alone(released, tmp_path):
    path = released / "journal.sqlite"
    with sqlite3.connect(path) as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    later = path.read_bytes()
    for content, cause in ((later, "later release"), (b"not a database" * 99, "not a database")):
        path.write_bytes(content)
        assert cause in command("verify", released, status=2).stderr
        assert cause in command("duel", "--out", released, status=2).stderr
        assert path.read_bytes() == content
    path.write_bytes((RELEASED / "journal.sqlite").read_bytes()[:30_000])
    assert "journal.sqlite" in command("verify", released, status=2).stderr
    assert "not a run folder" in command("verify", tmp_path, status=2).stderr


def test_an_older_format_is_migrated_in_memory_to_read_and_on_disk_to_resume(released, monkeypatch):
    monkeypatch.setattr(journal_module, "MIGRATIONS", (*MIGRATIONS, "CREATE TABLE added (x);"))
    before = (released / "journal.sqlite").read_bytes()
    with Journal.read(released) as journal:
        assert journal.db.execute("SELECT count(*) FROM added").fetchone() == (0,)
    assert (released / "journal.sqlite").read_bytes() == before
    assert sparring.run("duel", out=released)["calls"]["made"] == 0
    with sqlite3.connect(released / "journal.sqlite") as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS) + 1,)
    db.close()


def test_every_commit_is_synced_to_the_disk(tmp_path):
    with contextlib.closing(Writer(tmp_path)) as journal:
        assert journal.db.execute("PRAGMA synchronous").fetchone() == (2,)  # SQLite's number for FULL
