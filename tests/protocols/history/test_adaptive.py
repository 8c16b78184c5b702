"""Adaptive play, with scripted players that are right up to a level and wrong above it."""

import pytest

import sparring
from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.reader import Reader
from sparring.protocols.history.sources import installed
from sparring.runner.verification import verify_run
from tests.support.histories import boxed, config
from tests.support.server import ChatServer, failure

EDGES = {"ash": 5, "birch": 2}
TABLE = {"level": "adaptive", "worlds": ["fleet"], "count": 10, "classify_events": 0}


def level_of(asked):
    return sum(text.count("\n#") for text in asked.texts("user")) // 30


def play(asked):
    if level_of(asked) > EDGES[asked.model]:
        return boxed("none")
    return boxed(Reader(load(installed()["fleet"].text), asked.messages).answer())


async def test_each_models_level_is_found_and_extending_buys_only_what_is_new(tmp_path):
    with ChatServer(play) as server:
        await sparring.arun("history", config(server, ["ash"], **TABLE | {"count": 4}), out=tmp_path)
        assert [level_of(asked) for asked in server.asked] == [4, 8, 5, 7]
        result = await sparring.arun("history", config(server, ["ash", "birch"], **TABLE), out=tmp_path)
        assert len(server.asked) == 20
    for name, edge in EDGES.items():
        level = result["models"][name]["level"]
        assert (level["low"] < edge + 0.5 < level["high"], round(level["value"]) - edge in (0, 1), level["n"]) == (
            True,
            True,
            10,
        )
    assert "How sure: ash is clearly above birch." in result["summary"]
    assert "Level at which half are right" in (tmp_path / "report.html").read_text()
    assert (await verify_run(tmp_path)).problems == []


async def test_a_lost_call_is_no_loss_and_the_climb_resumes(tmp_path, no_page):
    down = True
    with ChatServer(lambda asked: failure(500) if down and level_of(asked) == 5 else play(asked)) as server:
        table = config(server, **TABLE | {"count": 4})
        result = await sparring.arun("history", table, out=tmp_path)
        assert (result.complete, result["models"]["ash"]["scored"]) == (False, 2)
        assert (await verify_run(tmp_path)).problems == []
        down, before = False, len(server.asked)
        assert (await sparring.arun("history", table, out=tmp_path)).complete
        assert [level_of(asked) for asked in server.asked[before:]] == [5, 7]


def test_a_model_that_wins_at_the_top_is_told_how_to_go_on(tmp_path, no_page):
    with ChatServer(play) as server:
        result = sparring.run("history", config(server, **TABLE | {"count": 4, "max_level": 2}), out=tmp_path)
    assert result["models"]["ash"]["level_is_bound"] and result["models"]["ash"]["level"]["value"] == 2
    assert "--set history.max_level=4" in " ".join(result["summary"])


@pytest.mark.parametrize(
    ("table", "said"), [({"level": "adaptiv"}, r"history\.level"), ({"min_depth": 9}, "sets the depth")]
)
def test_bad_settings_are_refused(tmp_path, table, said):
    models = {"r": {"model": "baseline/careful"}}
    with pytest.raises(sparring.InputError, match=said):
        sparring.run("history", {"models": models, "history": TABLE | table}, out=tmp_path)
