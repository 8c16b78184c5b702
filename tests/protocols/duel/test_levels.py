"""Duels at a level, adaptive play, roles, and scouting. Scripted players win up to a level of their own."""

import re

import pytest

import sparring
from sparring.adapters.playing import pack_instances
from sparring.play.environment import read_environment
from sparring.protocols.duel import calibration, layout
from sparring.stats import staircase
from tests.support import authors, echo
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")


def level_of(asked):
    """0 in a room that takes none."""
    found = re.search(r"(\d+) to go", asked.messages[1]["content"])
    return int(found[1]) if found else 0


def up_to(**limits):
    """Each model wins up to its limit, and a hint doubles that."""

    def script(asked):
        hinted = echo.situation(asked.messages)[2]
        wins = level_of(asked) <= limits[asked.model] * (1 + hinted)
        return "I will count. " + echo.right_move(asked.messages) if wins else echo.GIVE_UP

    return script


def duel(out, script, **table):
    with ChatServer(script) as server:
        models = {name: server.model(name) for name in ("ash", "birch")}
        return sparring.run("duel", {"models": models, "duel": {"audit": False, **table}}, out=out), server.asked


def path(asked, model):
    openings = [each for each in asked if each.model == model and len(each.messages) == 2]
    return [level_of(each) for each in openings if level_of(each) and not echo.situation(each.messages)[2]]


def test_a_duel_plays_at_the_level_asked_for(tmp_path):
    room = echo.write_levelled(tmp_path / "pack" / "room")
    table = {"environments": room, "check": False, "seeds": 1, "level": 3}
    result, asked = duel(tmp_path / "run", up_to(ash=3, birch=2), **table)
    assert set(map(level_of, asked)) == {3}
    assert [(each["solve"]["value"], each["hinted"]["value"]) for each in result["solvers"].values()] == [
        (1, 1),
        (0, 1),
    ]
    with pytest.raises(sparring.InputError, match="level was 3 and is now 2"):
        duel(tmp_path / "run", up_to(), **table | {"level": 2})
    assert [environment.level for environment, _ in pack_instances(f"{room}@7", 1, 0, check=False)] == [7]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"level": 2}, "no environment here takes a level"),
        ({"level": "adaptive"}, "no environment here takes a level"),
        ({"level": "adaptive", "placebo": True}, "cannot go with"),
        ({"solvers": ["elm"]}, "there is no model 'elm'"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(tmp_path, table, message):
    with pytest.raises(sparring.InputError, match=message):
        duel(tmp_path / "run", up_to(), environments=echo.write(tmp_path / "room"), **table)


def test_adaptive_play_finds_each_edge_and_passes_up_an_unwinnable_level(tmp_path):
    room = echo.write_levelled(tmp_path / "pack" / "room", details="max_turns = 7\n", levels=7)
    echo.write(room.parent / "plain")
    table = {"environments": room.parent, "check": False, "level": "adaptive", "seeds": 4}
    script, out = up_to(ash=99, birch=2), tmp_path / "run"
    _, asked = duel(out, script, **table)
    assert (path(asked, "ash"), path(asked, "birch")) == ([4, 6, 7, 7], [4, 2, 3, 2])

    result, asked = duel(out, script, **table | {"seeds": 6})
    assert (path(asked, "ash"), path(asked, "birch")) == ([7, 7], [3, 2])
    ash, birch = (each["level"] for each in result["solvers"].values())
    assert result.complete and ash["low"] <= ash["value"] == 7 and ash["high"] == 1000 and 2 < birch["value"] < 3
    assert [each["level_is_bound"] for each in result["solvers"].values()] == [True, False]
    summary = " ".join(result["summary"])
    assert "ash wins over half at level 7" in summary and "only that it is at least 7.0" in summary
    assert "no higher level of room could be proven" in summary
    assert any("At level 8: The policy lost" in warning for warning in result["warnings"])
    assert "These take no level, and were played as they are: plain." in result["warnings"]
    assert sparring.verify(out).ok


def test_a_level_is_only_a_bound_if_one_environment_runs_out_of_proven_levels(tmp_path):
    echo.write_levelled(tmp_path / "pack" / "deep", levels=8)
    (echo.write_levelled(tmp_path / "pack" / "shallow", levels=2) / "policy.py").unlink()
    table = {"environments": tmp_path / "pack", "check": False, "hinted": False, "level": "adaptive", "seeds": 8}
    result, _ = duel(tmp_path / "run", up_to(ash=5, birch=2), **table)
    ash, (ratio,) = result["solvers"]["ash"], result["ratios"]
    assert ash["beyond"] == {"shallow": 2} and 5 < ash["level_by_environment"]["deep"]["value"] < 6
    assert ash["level_is_bound"] and (2 * 5) ** 0.5 < ash["level"]["value"] < (2 * 6) ** 0.5
    assert "at the highest level that it played in shallow (2)" in " ".join(result["summary"])
    assert not ratio["is_bound"] and ratio["ratio"]["low"] < 5.5 / 2.5 < ratio["ratio"]["high"]


def test_a_design_with_levels_needs_no_naive_player(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "AUTHORED_LEVELS", 1)
    replies = {"duel.plan": authors.plan("steep"), "duel.implement": authors.code(echo.levelled("steep"))}
    table = {"authors": ["ash"], "per_author": 1, "seeds": 1, "countermoves": 0, "hinted": False, "level": 1}
    result, _ = duel(tmp_path, lambda asked: replies.get(asked.stage, authors.VALID), max_turns=2, **table)
    assert [(each["status"], each["level"]) for each in result["environments"].values()] == [("admitted", 1)]


def test_scouts_send_back_an_easy_design_and_set_the_level_and_the_countermove_raises_it(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "AUTHORED_LEVELS", 4)

    def script(asked):
        match asked.stage:
            case "duel.plan":
                return authors.plan("steep" if "<failed_design>" in asked.messages[0]["content"] else "flat")
            case "duel.implement":
                return authors.code(echo.levelled(authors.room_of(asked))) + f"\n<naive>\n{echo.NAIVE}</naive>"
            case "duel.review" | "duel.analyse":
                return authors.VALID
            case "duel.revise":
                return "<level>\n4\n</level>"
        return up_to(birch=99 if echo.situation(asked.messages)[0] == "flat" else 2)(asked)

    table = {"authors": ["ash"], "solvers": ["birch"], "domains": ["causal"], "per_author": 1, "seeds": 1, "scouts": 1}
    result, asked = duel(tmp_path, script, **table)
    assert all((each.model == "birch") == (each.stage in ("duel.scout", "duel.play")) for each in asked)
    assert path([each for each in asked if each.stage == "duel.scout"], "birch") == [4, 4, 4, 2, 3, 2]
    assert path([each for each in asked if each.stage == "duel.play"], "birch") == [3, 4]
    shown_reasoning = [each.stage for each in asked if "| I will count." in each.messages[-1]["content"]]
    assert shown_reasoning == ["duel.plan", "duel.analyse"]
    assert result["authors"]["ash"]["designs"] == {"admitted": 1, "easy": 1}
    assert list(result["solvers"]) == ["birch"] and result["solvers"]["birch"]["coverage"]["scored"] == 1
    saved = read_environment(tmp_path / "environments" / "ash-causal-1")
    assert (saved.level, saved.levels, saved.naive.strip()) == (4, 4, echo.NAIVE.strip())
    assert sparring.verify(tmp_path).ok


@pytest.mark.parametrize(
    ("scouted", "level"),
    [([(4, 1), (8, 0), (5, 0)], 5), ([(4, 0), (2, 1), (3, 1), (4, 1)], 5), ([(4, 0), (2, 0), (1, 0)], 1), ([], 1)],
)
def test_a_design_is_admitted_above_every_level_that_a_scout_won(scouted, level):
    assert calibration._unbeaten_level([staircase.Play(*each) for each in scouted], top=8) == level
