"""A result opens by saying that most of a model's replies were of no use, and quotes one."""

import json
import sqlite3
import zlib

import pytest

import sparring
from tests.support import authors, echo
from tests.support.command import sparring as command
from tests.support.command import write_config
from tests.support.runs import by_luck
from tests.support.server import ChatServer, failure, streamed
from tests.support.shared import ROOT

ALARM = "MOST REPLIES WERE UNUSABLE:"


@pytest.fixture
def duel(tmp_path, no_page):
    """Eight plays of one turn, by a model that fails in so many and by one that never does."""
    code = echo.source(steps=1).replace("max_turns=24", "max_turns=1")
    echo.write(tmp_path / "pack" / "room", code=code, details="max_turns = 1\n")

    def run(server, seeds=8, **settings):
        models = {name: server.model(name, **{"retries": 0} | settings) for name in ("ash", "birch")}
        return sparring.run(
            "duel", echo.config(models, tmp_path / "pack", seeds=seeds, hinted=False), out=tmp_path / "run"
        )

    return run


def failing(count, *replies):
    made = []

    def script(asked):
        if asked.model == "birch" or len(made) >= count:
            return echo.right_move(asked.messages)
        made.append(asked)
        return replies[len(made) % len(replies)]()

    return script


@pytest.mark.parametrize(
    ("reply", "kind", "shown"),
    [
        (lambda: "I would say a number.", "5 unparsed", '"I would say a number."'),
        (lambda: streamed(" "), "5 empty", '" "'),
        (lambda: streamed("", reasoning_content="Let me see"), "5 empty", '"Let me see"'),
        (lambda: streamed("First, I", finish="length"), "5 cut off", '"First, I"'),
        (lambda: streamed("I must decline.", finish="content_filter"), "5 refused", '"I must decline."'),
        (lambda: failure(400, "prompt is too long"), "5 too long", "prompt is too long"),
        (lambda: failure(503, "the backend is gone"), "5 lost to the service", "the backend is gone"),
    ],
)
def test_each_kind_of_unusable_reply_opens_the_result(duel, reply, kind, shown):
    with ChatServer(failing(5, reply)) as server:
        first, *rest = duel(server)["summary"]
    assert first.startswith(f"{ALARM} 5 of ash's 8 calls at duel.play") and kind in first and shown in first
    assert ALARM not in str(rest)


@pytest.mark.parametrize(("count", "alarms"), [(4, False), (6, True)])
def test_kinds_add_up_and_half_is_not_most(duel, count, alarms):
    with ChatServer(failing(count, lambda: "No box.", lambda: streamed("Cut", finish="length"))) as server:
        assert duel(server)["summary"][0].startswith(f"{ALARM} 6 of") == alarms


def test_a_model_that_fails_in_one_stage_alone_is_named_with_that_stage(tmp_path, no_page):
    willing = authors.willing(by_luck)
    with ChatServer(lambda a: "No plan." if (a.model, a.stage) == ("ash", "duel.plan") else willing(a)) as server:
        models = {name: server.model(name) for name in ("ash", "birch")}
        table = {"domains": ["causal", "control"], "per_domain": 1, "seeds": 2}
        result = sparring.run("duel", {"models": models, "duel": table}, out=tmp_path)
    counts = result["outcomes"]["ash"]
    assert counts["answered"] > counts["unparsed"] > 0
    assert result["summary"][0].startswith(ALARM) and "calls at duel.plan gave" in result["summary"][0]


SMALL = {
    "probe": {"matchups": 1, "rounds": 2},
    "history": {"count": 2, "tiers": [1], "repeats": 1},
    "practice": {
        "games": ["trust"],
        "seeds": 1,
        "pathways": ["none"],
        "episodes": 1,
        "checkpoint_every": 1,
        "max_steps": 3,
    },
    "audit": {"repeats": 1},
    "evolve": {"limit": 2, "generations": 0},
    "pipeline": {"folder": ROOT / "examples/pipeline-spans", "repeats": 1},
}


@pytest.mark.parametrize("protocol", SMALL)
def test_every_protocol_opens_with_it(tmp_path, no_page, protocol):
    with ChatServer(lambda asked: "Lorem ipsum dolor sit amet, and so on.") as server:
        models = {name: server.model(name) for name in ("ash", "birch")}
        result = sparring.run(protocol, {"models": models, protocol: SMALL[protocol]}, out=tmp_path)
    assert result["summary"][0].startswith(ALARM) and "Lorem ipsum" in result["summary"][0]


def test_the_terminal_and_the_page_open_with_the_reply_as_text(tmp_path):
    reply = '"\n<script>alert(1)</script>\x1b[2J[bold]\u202e' + "x" * 5000 + "the end"
    with ChatServer(lambda asked: reply) as server:
        table = echo.config({"ash": server.model("ash")}, echo.pack(tmp_path / "pack", 1), seeds=1, hinted=False)
        said = command("duel", write_config(tmp_path / "duel.toml", table), "--out", tmp_path / "run").stdout
    opening = json.loads((tmp_path / "run" / "result.json").read_text())["summary"][0]
    assert said.splitlines()[0] == opening and len(opening) < 700 and opening.endswith('the end".')
    assert r'"\"\n<script>alert(1)</script>\u001b[2J[bold]\u202e' in opening
    top = (tmp_path / "run" / "report.html").read_text().partition('<div class="summary">')[2].partition("</p>")[0]
    assert 'class="caution"' in top and ALARM in top and "&lt;script&gt;alert(1)" in top


def test_tries_that_mostly_fail_are_told_of_though_none_is_scored(duel, monkeypatch):
    monkeypatch.setattr("sparring.engine.health._FIRST_WAIT", 0.001)
    with ChatServer(failing(12, lambda: failure(502, "nothing came"))) as server:
        result = duel(server, retries=20)
    assert result.complete and result["solvers"]["ash"]["solve"]["value"] == 1
    assert result["summary"][0].startswith("MOST TRIES FAILED") and "12 of ash's 20 tries" in result["summary"][0]


def test_responses_with_nothing_generated_that_the_last_release_scored_are_told_of(duel, tmp_path):
    with ChatServer(failing(2, lambda: streamed(""))) as server:
        assert "EMPTY RESPONSES" not in str(duel(server)["summary"])
        with sqlite3.connect(tmp_path / "run" / "journal.sqlite") as db:  # as that release stored them
            db.execute(
                "UPDATE calls SET output_tokens = 0 WHERE kind IN (SELECT id FROM kinds WHERE outcome = 'empty')"
            )
            (origin,) = db.execute("SELECT value FROM meta WHERE key = 'origin'").fetchone()
            origin = json.dumps(json.loads(zlib.decompress(origin)) | {"release": "0.1.0"})
            db.execute("UPDATE meta SET value = ? WHERE key = 'origin'", (origin,))
        db.close()
        assert command("report", tmp_path / "run").stdout.startswith("EMPTY RESPONSES WERE SCORED: 2 calls to ash")
        resumed = duel(server)
    assert "EMPTY RESPONSES" not in str(resumed["summary"]) and resumed["solvers"]["ash"]["solve"]["value"] == 1


def test_a_complete_run_forgets_failed_calls_that_its_config_no_longer_asks_for(duel, tmp_path):
    with ChatServer(failing(0)) as server:
        duel(server, seeds=2)
        server.script = lambda asked: failure(503)
        assert duel(server, seeds=8)["outcomes"]["ash"]["error"] == 6
        result = duel(server, seeds=2)
        assert result.complete and result["outcomes"]["ash"]["error"] == 0
        assert "failed" not in str(result["warnings"]) and "MOST" not in str(result["summary"])
        command("verify", tmp_path / "run")
        assert duel(server, seeds=3)["outcomes"]["ash"]["error"] == 1
