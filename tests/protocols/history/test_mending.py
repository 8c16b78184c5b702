"""A stored reply is marked again, and never bought again, when its gold answer or the comparer changes."""

import json

import pytest

import sparring
from sparring.protocols.history import method
from sparring.runner.verification import verify_run
from tests.support.histories import boxed, generated, row_of
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("rows") / "rows.jsonl", 1, 3)


@pytest.fixture
def server(rows):
    """The player is always right. The judge passes an answer unless the checklist is mistyped."""

    def script(asked):
        if asked.stage == "history.answer":
            return boxed(row_of(rows, asked)["answer"])
        return "VERDICT: WRONG" if "MISTYPED" in asked.texts("user")[0] else "VERDICT: CORRECT"

    with ChatServer(script) as running:
        yield running


async def play(server, folder, rows, **settings):
    """How many answers are right, and how many the player has been asked for so far."""
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    history = {"samples": str(folder / "rows.jsonl"), "repeats": 2, **settings}
    table = {"models": {"ash": server.model("ash")}, "history": history}
    result = await sparring.arun("history", table, out=folder / "run")
    return result["models"]["ash"]["correct"], sum(asked.stage == "history.answer" for asked in server.asked)


async def test_mending_a_gold_answer_buys_no_reply(tmp_path, server, rows):
    for slip in ("987654", "456789"):
        assert await play(server, tmp_path, [rows[0] | {"answer": slip}, *rows[1:]]) == (4, 6)
    assert await play(server, tmp_path, rows[1:]) == (4, 6)
    assert await play(server, tmp_path, rows[::-1]) == (6, 6)
    assert await play(server, tmp_path, rows, repeats=3) == (9, 9)
    assert (await verify_run(tmp_path / "run")).problems == []
    assert await play(server, tmp_path, [rows[0] | {"answer": "987654"}, *rows[1:]], repeats=3) == (6, 9)


async def test_mending_a_checklist_buys_only_its_verdicts(tmp_path, server, rows):
    slipped = [rows[0] | {"checklist": ["MISTYPED"]}, rows[1] | {"answer": "987654"}, rows[2]]
    assert await play(server, tmp_path, slipped, scoring="checklist") == (4, 6)
    before = len(server.asked)
    assert await play(server, tmp_path, rows, scoring="checklist") == (6, 6)
    assert len(server.asked) - before == 2
    assert (await verify_run(tmp_path / "run")).problems == []


async def test_resuming_marks_stored_replies_with_todays_comparer(tmp_path, server, rows, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(method, "is_correct", lambda given, sample: False)
        assert await play(server, tmp_path, rows) == (0, 6)
    for _ in range(2):
        assert await play(server, tmp_path, rows) == (6, 6)
    assert (await verify_run(tmp_path / "run")).problems == []
