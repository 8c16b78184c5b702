"""Results name the model that answered, and two models are never scored under one name unasked."""

import json
import shutil
import sqlite3
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.engine.served import are_one_model, is_as_asked, model_in
from sparring.models.spec import ModelSpec
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import write_config
from tests.support.server import ChatServer, streamed

PLAYS = 4  # of one call each, for each seed


def serving(name, wins=True):
    """A script for a server whose replies give this name, or what this function makes of the one asked for."""

    def script(asked):
        text = echo.right_move(asked.messages) if wins else echo.GIVE_UP
        return streamed(text, model=name(asked.model) if callable(name) else name)

    return script


@pytest.fixture
def duel(tmp_path, no_page):
    pack = echo.pack(tmp_path / "pack", steps=1)

    def run(model, seeds=1, **others):
        config = echo.config({"ash": model, **others}, pack, seeds=seeds, hinted=False)
        return sparring.run("duel", config, out=tmp_path / "run")

    return run


def solved(result):
    return result["solvers"]["ash"]["solve"]["value"]


@pytest.mark.parametrize(
    ("asked", "served", "as_asked"),
    [
        ("openai/gpt-6.2-sol", "gpt-6.2-sol-2026-10-01", True),
        ("anthropic/claude-sonnet-5-5", "claude-sonnet-5-5-20261001", True),
        ("anthropic/claude-sonnet-5-5-20261001", "claude-sonnet-5-5", True),
        ("google/gemini-4-hydrogen", "models/gemini-4-hydrogen-002", True),
        ("google/gemini-flash-latest", "gemini-3.8-flash", True),
        ("openrouter/anthropic/claude-sonnet-5.5:nitro", "anthropic/claude-5.5-sonnet-20261001 via Alpha", True),
        ("ollama/qwen3", "qwen3:latest", True),
        ("chat/qwen3-8b", "Qwen/Qwen3-8B", True),
        ("chat/qwen", "/srv/weights/Qwen3-8B-Q4_K_M.gguf", True),
        ("chat/qwen", r"C:\weights\model", True),
        ("agent/claude/sonnet", "claude-sonnet-5-5 (claude 1.2.3)", True),
        ("agent/claude", "claude-sonnet-5-5 (claude 1.2.3)", True),
        ("agent/claude/opus", "claude-sonnet-5-5 (claude 1.2.3)", False),
        ("google/gemini-2.5-pro", "gemini-3.8-flash", False),
        ("google/gemini-pro-latest", "gemini-3.8-flash", False),
        ("openai/gpt-6", "gpt-6-mini", False),
        ("openai/gpt-6", "gpt-6.2", False),
        ("anthropic/claude-sonnet-5", "claude-sonnet-5-5", False),
        ("anthropic/claude-sonnet-4-5", "claude-sonnet-5-4", False),
        ("openai/gpt-6-2026-03-05", "gpt-6-2026-08-01", False),
        ("chat/alice/tuned", "bob/tuned", False),
        ("chat/command-r", "command-r+", False),
        ("ollama/qwen3:8b", "qwen3:4b", False),
    ],
)
def test_which_names_are_the_model_asked_for(asked, served, as_asked):
    spec = ModelSpec(asked)
    assert is_as_asked(model_in(served, spec), spec) == as_asked


@given(*[st.text("ab1-./:2026", max_size=14)] * 2)
def test_being_one_model_holds_of_a_name_itself_and_both_ways(first, second):
    assert are_one_model(first, first) and are_one_model(first, second) == are_one_model(second, first)


def test_another_model_is_named_in_the_opening_and_the_tables_as_text(tmp_path):
    name = "<b>elm</b>\x1b[2J"
    with ChatServer(serving(lambda asked: name if asked == "ash" else f"{asked}-2026-03-05")) as server:
        table = echo.config({n: server.model(n) for n in ("ash", "birch")}, echo.pack(tmp_path / "pack", steps=1))
        said = command("duel", write_config(tmp_path / "duel.toml", table), "--out", tmp_path / "run").stdout
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    page = (tmp_path / "run" / "report.html").read_text()
    assert said.startswith("ANOTHER MODEL ANSWERED: ash asked for chat/ash") and said.startswith(result["summary"][0])
    assert "<b>elm</b>" in result["summary"][0] and "birch" not in result["summary"][0]
    assert r"ash (served by <b>elm</b>\x1b[2J)" in said and "birch (served" not in said and "birch-2026-03-05" in page
    assert "ash (served by &lt;b&gt;elm" in page and "<b>elm" not in page and "\x1b" not in said + page
    assert result["players"]["ash"]["served"] == [name]
    command("verify", tmp_path / "run")


@pytest.mark.parametrize(("path", "is_told"), [("/srv/Ash-Q4.gguf", False), ("/srv/elm.gguf", True)])
def test_a_servers_file_is_recorded_and_raises_no_alarm(duel, path, is_told):
    with ChatServer(serving(path)) as server:
        result = duel(server.model("ash"))
    assert result["players"]["ash"]["served"] == [path] and (path in result["summary"][0]) == is_told
    assert "ANSWERED" not in str(result["summary"]) and "served by" not in str(result["summary"])


def test_two_players_served_by_one_model_are_named_unless_they_asked_for_it(duel):
    with ChatServer(serving("birch")) as server:
        warm = server.model("birch", temperature=1)
        assert "ONE MODEL" not in str(duel(server.model("birch"), warm=warm)["summary"])
        summary = duel(server.model("birch"), cedar=server.model("cedar"))["summary"]
    assert summary[1].startswith("ONE MODEL ANSWERED FOR SEVERAL: ash, cedar asked for different models")


def test_a_model_may_move_to_another_port_and_the_result_says_so(duel):
    with ChatServer(serving("elm-7b")) as first, ChatServer(serving("elm-7b")) as second:
        duel(first.model("ash"))
        assert "addresses" not in str(duel(second.model("ash"))["summary"])  # nothing came from there yet
        result = duel(second.model("ash"), seeds=3)
    assert result.complete and len(second.asked) == 2 * PLAYS
    assert any("2 addresses" in line and first.origin in line and second.origin in line for line in result["summary"])


@pytest.mark.parametrize("name", ["oak", "ash-2026-08-01", None])
def test_another_model_at_another_address_is_stopped_after_one_call_and_never_scored(duel, name):
    with ChatServer(serving("ash-2026-03-05")) as first, ChatServer(serving(name, wins=False)) as second:
        price = {"price": {"input": 0, "output": 1e6}}
        duel(first.model("ash", **price))
        stopped = duel(second.model("ash", **price), seeds=3)
        assert not stopped.complete and len(second.asked) == 1 and solved(stopped) == 1
        assert "models.ash.revision" in stopped["stopped"] and "models.ash.same_model=true" in stopped["stopped"]
        assert stopped["players"]["ash"]["served"] == ["ash-2026-03-05"]
        assert stopped["cost"]["total"] == 5 * (PLAYS + 1) + 1  # five tokens a reply, and one for the preflight

        renewed = duel(second.model("ash", revision="new"), seeds=3)
        assert renewed.complete and solved(renewed) == 0
        back = duel(first.model("ash"), seeds=3)
        assert back.complete and solved(back) == 1 and len(first.asked) == 3 * PLAYS
        assert solved(duel(second.model("ash", same_model=True), seeds=3)) == 1


def test_a_change_in_the_middle_stops_the_model_and_same_model_goes_on_with_nothing_bought_twice(duel, tmp_path):
    def script(asked):
        swapped = asked.model == "ash" and sum(each.model == "ash" for each in server.asked) > 5
        return serving("oak" if swapped else asked.model, wins=not swapped)(asked)

    with ChatServer(script) as server:
        birch = server.model("birch")
        stopped = duel(server.model("ash", concurrency=2), seeds=4, birch=birch)
        assert not stopped.complete and "came from 'ash', and 'oak' now answers" in stopped["stopped"]
        assert stopped["outcomes"]["ash"]["answered"] == 5 and stopped["outcomes"]["birch"]["answered"] == 16
        command("verify", tmp_path / "run")
        result = duel(server.model("ash", same_model=True), seeds=4, birch=birch)
    assert result.complete and len(server.asked) == 2 * 16 and solved(result) == 5 / 16
    assert result["summary"][0] == 'SEVERAL MODELS ANSWERED: the scores of ash mix the replies of "ash", "oak".'
    assert result["outcomes"]["ash"]["error"] == 0
    command("verify", tmp_path / "run")


def test_a_name_with_no_date_does_not_bridge_two_snapshots(duel):
    names = ["ash", "ash-0301", "ash", "ash-0801"]
    with ChatServer(serving(lambda _: names[len(server.asked) - 1])) as server:
        result = duel(server.model("ash", concurrency=1))
    assert result["players"]["ash"]["served"] == ["ash", "ash-0301"] and not result.complete


def test_another_command_is_not_run_until_it_is_said_to_be_the_same_model(duel, tmp_path):
    def model(weights, **settings):
        program = f"open('{tmp_path / weights}', 'a').write('.'); print(r'{echo.GIVE_UP}')"
        return {"model": "command/ash", "command": [sys.executable, "-I", "-S", "-c", program], **settings}

    duel(model("old"))
    assert duel(model("new")).complete
    stopped = duel(model("new"), seeds=2)
    assert not stopped.complete and "same_model" in stopped["stopped"] and not (tmp_path / "new").exists()
    result = duel(model("new", same_model=True), seeds=2)
    assert result.complete and "came from 2 commands" in result["summary"][0]
    assert (tmp_path / "new").read_text() == "." * PLAYS


def test_a_run_that_kept_no_addresses_has_its_last_one_in_its_config(duel, tmp_path):
    with ChatServer(serving(None)) as first, ChatServer(serving(None)) as second:
        duel(first.model("ash"))
        with sqlite3.connect(tmp_path / "run" / "journal.sqlite") as db:
            db.execute("DELETE FROM meta WHERE key = 'addresses'")
        db.close()
        shutil.copytree(tmp_path / "run", tmp_path / "copy")
        assert duel(first.model("ash"), seeds=2).complete
        shutil.copytree(tmp_path / "copy", tmp_path / "run", dirs_exist_ok=True)
        for _ in range(2):
            assert first.origin in duel(second.model("ash"), seeds=2)["stopped"] and second.asked == []
