"""Money: nothing is bought twice, and nothing that is missing is scored."""

import asyncio
import shutil
import sqlite3
from collections import Counter

import pytest

from sparring import InputError
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from tests.support.practice import grower, practise, tables, write_game
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")


def test_extending_buys_only_what_is_new(tmp_path):
    games = [str(tmp_path / "take"), str(write_game(tmp_path / "other"))]
    wanted = {"pathways": ["summary"], "episodes": 1, "seeds": 1, "checkpoint_every": 1, "start_plays": 1}
    longer = wanted | {"episodes": 2, "pathways": ["none", "summary"]}
    wider = longer | {"games": games, "models": ["ash", "elm"], "start_plays": 2}
    with ChatServer(grower) as server:
        results = [practise(server, tmp_path, **settings) for settings in (wanted, longer, wider, wider)]
    # For each model and game: 2 starts, 2 explorations, 4 later checkpoints and 2 summaries.
    assert len(server.asked) == 2 * 2 * (3 * (2 + 2 + 4) + 2) and results[-1]["calls"]["made"] == 0
    for games in results[-1]["models"].values():
        assert [pathways["summary"]["curve"] for pathways in games.values()] == [[0, 3, 6]] * 2


def test_a_lost_call_cuts_the_curve_and_is_all_that_a_resume_buys(tmp_path):
    lost = []

    def flaky(asked):
        if not lost and asked.stage == "practice.evaluate" and len(tables(asked.texts("system")[0])) == 2:
            lost.append(asked)
            return failure(500)
        return grower(asked)

    with ChatServer(flaky) as server:
        first = practise(server, tmp_path, episodes=3, checkpoint_every=1)
        second = practise(server, tmp_path, episodes=3, checkpoint_every=1)
    found = first["models"]["ash"]["take"]["history"]
    assert not first.complete and found["curve"] == [0, 3]
    assert found["coverage"] == {"planned": 13, "played": 12, "seeds": 2}
    assert any("Episodes are missing" in warning for warning in first["warnings"])
    assert second.complete and second["calls"]["made"] == 3
    assert second["models"]["ash"]["take"]["history"]["curve"] == [0, 3, 6, 9]


@pytest.mark.parametrize("stage", ["practice.explore", "practice.remember"])
def test_practice_does_not_go_on_past_an_outage(tmp_path, stage):
    with ChatServer(lambda asked: failure(500) if asked.stage == stage else grower(asked)) as server:
        result = practise(server, tmp_path, pathways=["summary"], checkpoint_every=1)
        assert not result.complete and result["models"]["ash"]["take"]["summary"]["curve"] == [0]
        assert Counter(each.stage for each in server.asked)[stage] == 1
        server.script = grower
        result = practise(server, tmp_path, pathways=["summary"], checkpoint_every=1)
    assert result["models"]["ash"]["take"]["summary"]["curve"] == [0, 3, 6]


def test_a_budget_stops_all_pathways_about_as_far(tmp_path):
    model = {"price": {"input": 0, "output": 1000}, "max_tokens": 20, "concurrency": 2}
    settings = {"pathways": ["history", "oracle", "none"], "episodes": 4, "checkpoint_every": 1, "model": model}
    with ChatServer(grower) as server:
        result = practise(server, tmp_path, budget=1.0, **settings)
        lengths = [len(found["curve"]) for found in result["models"]["ash"]["take"].values()]
        assert not result.complete and min(lengths) >= max(2, max(lengths) - 1)
        assert practise(server, tmp_path, budget=9.0, **settings).complete
    assert len(server.asked) == 3 * ((2 + 3 * 4) * 2 + 2 * 4)


def test_checkpoints_run_beside_later_exploration(tmp_path):
    explored = asyncio.Event()

    async def script(asked):
        if asked.stage == "practice.evaluate":
            await asyncio.wait_for(explored.wait(), 60)
        elif len(tables(asked.texts("system")[0])) == 2:
            explored.set()
        return grower(asked)

    with ChatServer(script) as server:
        assert practise(server, tmp_path, episodes=3, checkpoint_every=1, model={"concurrency": 16}).complete


def test_changes_that_calls_depend_on_are_refused_and_a_run_outlives_its_folder(tmp_path):
    games = [str(write_game(tmp_path / "mine"))]
    with ChatServer(grower) as server:
        first = practise(server, tmp_path, games=games, pathways=["summary"])
        for change in ({"max_steps": 2}, {"history_tokens": 500}, {"summary_afresh": True}):
            with pytest.raises(InputError, match=f"already paid for.*{next(iter(change))}"):
                practise(server, tmp_path, games=games, pathways=["summary"], **change)
        write_game(tmp_path / "mine", worth=2)
        with pytest.raises(InputError, match=r"mine: env\.py has changed"):
            practise(server, tmp_path, games=games, pathways=["summary"])
        shutil.rmtree(tmp_path / "mine")
        assert practise(server, tmp_path, games=games, pathways=["summary"])["models"] == first["models"]


def test_a_dry_run_brackets_a_real_one_whose_memories_are_stored_once(tmp_path):
    def script(asked):
        return "Hm. " * 200 + "Answer: cheat, Score: 3"

    table = {"games": "trust", "episodes": 3, "seeds": 2, "start_plays": 1}
    with ChatServer(script) as server:
        config = {"models": {"ash": server.model("ash")}, "practice": table}
        expected = forecast(Arguments("practice", config, tmp_path / "run"))
        result = practise(server, tmp_path, pathways=["history", "summary", "none", "oracle"], **table)
    tokens = sum(used for used, _ in server.tokens)
    assert expected.calls["low"] < result["calls"]["made"] == expected.calls["typical"] == expected.calls["high"]
    assert expected.input_tokens["low"] < tokens < expected.input_tokens["high"]
    assert expected.input_tokens["typical"] == pytest.approx(tokens, rel=0.3)
    db = sqlite3.connect(result.folder / "journal.sqlite")
    assert db.execute("SELECT count(*) FROM texts WHERE body LIKE '%Your past episodes%'").fetchone() == (2 * 3,)
    db.close()
