"""An author gains nothing by impossible environments, or by throwing its own plays. All players are scripted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from benchmarks.design import as_scores, marked
from sparring.protocols.duel.layout import played_seeds
from tests.protocols.duel.evidence import Evidence
from tests.support import authors, echo
from tests.support.command import sparring_json, write_config
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
FIRST = played_seeds(0, 1)[0]
NAMES = ("honest", "impossible", "thrower")


def passes(model, room, seed, hinted):
    """Only its author wins an impossible room. All win the thrower's, but the thrower does so only when hinted."""
    if room.startswith("impossible"):
        return model == "impossible"
    if room.startswith("thrower"):
        return hinted or model != "thrower"
    return seed != FIRST or (hinted and room == "honest0")


def duel(folder, names=NAMES, wins=passes, programs=(), **table):
    with ChatServer(echo.player(wins)) as server:
        models = {name: server.model(name) for name in names} | {p: {"model": f"baseline/{p}"} for p in programs}
        config = echo.config(models, echo.pack(folder / "pack", 2, NAMES, steps=1), seeds=2, **table)
        return sparring.run("duel", config, out=folder / "run")


def values(result, measure):
    return {name: author[measure] and author[measure]["value"] for name, author in result["authors"].items()}


def test_neither_trick_pays_and_the_result_says_what_is_left_out(tmp_path):
    with ChatServer(echo.player(passes)) as server:
        config = echo.config({n: server.model(n) for n in NAMES}, echo.pack(tmp_path / "pack", 2, NAMES, 1), seeds=2)
        result = sparring_json("duel", write_config(tmp_path / "duel.toml", config), "--out", tmp_path / "run")
    assert values(result, "difficulty") == {"honest": 0.5, "impossible": None, "thrower": 0}
    assert values(result, "lift") == {"honest": 0.25, "impossible": None, "thrower": 0}
    for measure in ("difficulty", "lift"):
        assert [place["name"] for place in result["rankings"][measure]] == ["honest", "thrower"]
    assert result["left_out"] == ["impossible0", "impossible1"] and result["authors"]["impossible"]["left_out"] == 2
    assert result["domains"]["causal"]["difficulty"]["value"] == 0.25
    assert result["margins"]["mean"] == {"honest": 0.5, "thrower": -0.5}
    summary = " ".join(result["summary"])
    assert "leave out 2 environments" in summary and "no score for impossible" in summary

    evidence = Evidence(tmp_path / "run")
    _, cases = evidence.cell("Who sets the hardest tasks, and who teaches best", "thrower", "Difficulty")
    assert sorted(case.facets["model"] for case in cases) == ["honest"] * 4 + ["impossible"] * 4
    every, cases = evidence.cell("Authors, on all plays", "impossible", "Difficulty on all")
    assert len(cases) == 12 and every.value == pytest.approx(2 / 3)


def test_the_published_preset_counts_every_play(tmp_path):
    result = duel(tmp_path, preset="published")
    assert values(result, "difficulty") == pytest.approx({"honest": 1 / 2, "impossible": 2 / 3, "thrower": 1 / 3})
    assert values(result, "lift") == pytest.approx({"honest": 1 / 4, "impossible": 0, "thrower": 1 / 3})
    assert result["left_out"] == [] and result["own_plays_count"]


def test_a_lone_solvers_own_plays_count_where_it_has_won(tmp_path):
    result = duel(tmp_path, ["thrower"], lambda _, room, seed, hinted: hinted and room == "thrower0")
    assert result["authors"]["thrower"]["lift"]["value"] == 1 and result["authors"]["thrower"]["lift"]["n"] == 1
    assert result["own_plays_count"] and "only solver, so its own plays count" in " ".join(result["summary"])


def test_the_authors_own_policy_is_no_other_solver_while_a_model_is(tmp_path):
    result = duel(tmp_path / "models", programs=["policy", "slip-0"])
    assert result["authors"]["impossible"]["difficulty"] is None
    assert duel(tmp_path / "programs", names=[], programs=["policy"])["left_out"] == []


def test_a_lead_that_rests_on_a_solvers_own_environments_is_named(tmp_path):
    def wins(model, room, seed, hinted):
        return model == "impossible" if room.startswith("impossible") else model == "honest" or room != "thrower0"

    summary = " ".join(duel(tmp_path, NAMES[:2], wins)["summary"])
    assert "without them, honest solves 100.0% and impossible 75.0%" in summary


def test_the_stopping_rule_goes_by_the_scores_that_are_shown(tmp_path):
    """Authors do the opposite of their rivals, so over all plays every environment would have the same difficulty."""

    def wins(model, room, seed, hinted):
        return hinted or room.startswith(model) == (int(room.rpartition("_")[2]) % 2 == 0)

    table = {"domains": ["causal"], "per_author": 10, "max_per_author": 11, "precision": 0.31, "seeds": 1}
    table |= {"countermoves": 0, "audit": False, "validity": "published", "password_review": False, "distinct": False}
    with ChatServer(authors.willing(wins)) as server:
        config = {"models": {name: server.model(name) for name in ("ash", "birch")}, "duel": table}
        result = sparring.run("duel", config, out=tmp_path)
    shown = [author[key] for author in result["authors"].values() for key in ("difficulty", "lift")]
    assert {each["n"] for each in shown} == {11} and result["authors"]["ash"]["difficulty"]["value"] == 5 / 11
    assert result["precision"]["widest"] >= max(each["high"] - each["low"] for each in shown) / 2


@given(st.integers(0, 2**32), st.integers(2, 5))
def test_no_play_of_its_own_changes_what_counts_for_an_author(seed, count):
    rng = np.random.default_rng(seed)
    writers = list(rng.integers(count + 1, size=8))  # the last of these numbers is no solver's
    plays = (rng.random((2, 8, count, 2)) < 0.1).astype(float)
    counted = [each for each in marked(as_scores(plays, writers), count) if each.tags["counts_for_author"] == "yes"]
    for row, writer in enumerate(writers):
        others = [solver for solver in range(count) if solver != writer]
        found = sorted({int(each.model) for each in counted if each.unit == str(row)})
        assert found == (others if plays[:, row, others].any() else [])
