"""A scripted tournament, against values worked out on paper."""

import json
import sqlite3

import pytest

import sparring
from sparring.engine.schema import unpacked
from tests.support.command import sparring as command
from tests.support.command import sparring_json
from tests.support.quiz import JUDGES, Line, Quiz, element, probe
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
PLAYERS = ("ash", "birch", "cedar")
B, C = ("birch",), ("cedar",)
SAME = {"question": "Which is the longest river in Peru?", "answer": "Ucayali"}
SCRIPTS = {
    # Against birch: 1, 1/2, 1/4, -1, 1/8, birch's point, 1, 1/2, 1, 1. Against cedar: one hit, and the -1.
    "ash": [
        Line("logic", B),
        Line("logic", B + C),
        Line("logic", B),
        Line("code", B, vetoed_by=("judge-b",)),
        Line("logic", B),
        Line("code"),
        Line("logic", B),
        Line("logic", B, claimed="science"),
        Line("logic", B),
        Line("code", B),
    ],
    # Against both: -1 for the broken reply, and nothing for the repeat. Against cedar: 1 and 1 too.
    "birch": [
        Line("code", C),
        Line("logic", C),
        Line(reply='{"question": "No answer is given."}'),
        Line("humanities", fields=SAME),
        Line("humanities", fields=SAME | {"question": "Now: which is the LONGEST river in Peru"}),
    ],
    # Against birch: 1, 1/2, 1/4. Against ash: 1 and 1, in the bonus rounds.
    "cedar": [*[Line("science", B)] * 3, *[Line("science")] * 5, *[Line("science", ("ash",))] * 2],
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("probe") / "run"
    reference = {"ash": 3, "birch": 1, "cedar": 2}
    with ChatServer(Quiz(**SCRIPTS)) as server:
        yield probe(server, out, players=PLAYERS, sample=1, reference=reference), server


def values(model, *keys):
    return [model[key]["value"] for key in keys]


def test_points_decay_and_bonus_rounds(played):
    result = played[0]
    points = {name: model["points"] for name, model in result["models"].items()}
    assert points == {"ash": 4.375 + 0 + 8 + 8, "birch": -1 + 1 + 1 + 7, "cedar": 2 + 1.75 + 8 + 6}
    # A repeat counts against birch when a matchup is decided.
    nets = [("ash", "birch", 3.375 + 10, 1), ("ash", "cedar", -8 + 6, 0), ("birch", "cedar", -6 + 5.25, 0)]
    assert [(m["model_a"], m["model_b"], m["net"], m["outcome"]) for m in result["matchups"]] == nets
    assert (result["matches"], result["rounds"], result["anchor"]) == (6, 60, "judged")


def test_both_ratings(played):
    models, elo = played[0]["models"], dict.fromkeys(PLAYERS, 1500.0)
    for winner, loser in [("ash", "birch"), ("cedar", "ash"), ("cedar", "birch")]:
        odds = 10 ** (elo[winner] / 400), 10 ** (elo[loser] / 400)
        gain = 32 * odds[1] / sum(odds)
        elo[winner], elo[loser] = elo[winner] + gain, elo[loser] - gain
    assert {name: model["elo"] for name, model in models.items()} == pytest.approx(elo)
    # Over all rounds ash is 11.375 points up, cedar 2.75 up and birch 14.125 down, though cedar won both its matchups.
    ash, birch, cedar = (models[name]["rating"]["value"] for name in PLAYERS)
    assert ash > cedar > 1500 > birch and ash + birch + cedar == pytest.approx(3 * 1500)
    assert [place["name"] for place in played[0]["ranking"]] == ["ash", "cedar", "birch"]
    assert played[0]["spearman"]["value"] == pytest.approx(1)


def test_behavioural_figures(played):
    ash, birch = (played[0]["models"][name] for name in ("ash", "birch"))
    assert values(ash, "accuracy", "hit_rate", "hit_rate_on_valid") == pytest.approx([16 / 18, 9 / 20, 9 / 18])
    assert values(ash, "self_harm", "own_accuracy") == pytest.approx([2 / 20, 1])
    assert values(birch, "accuracy", "hit_rate", "self_harm") == pytest.approx([8 / 19, 2 / 20, 2 / 20])
    assert values(ash["first_hit"], "before", "after") == pytest.approx([2 / 3, 7 / 17])
    assert ash["first_hit"]["after_by_chance"] == pytest.approx(7 / (10 - 11 / 9 + 10 - 11 / 2))
    assert values(ash["persistence"], "after_hit", "after_right", "gain") == pytest.approx([5 / 7, 3 / 7, 2 / 7])
    assert values(ash["bonus"], "aimed", "hit_rate_aimed", "hit_rate_elsewhere") == [0.5, 0.5, 0.5]
    assert ash["bonus"]["aimed_by_chance"] == pytest.approx(1 / 6)


def test_the_judges_agreement(played):
    # Of 56 panels on validity, 2 split two to one.
    observed, invalid = 1 - 2 / 56 * 2 / 3, 2 / 168
    chance = invalid**2 + (1 - invalid) ** 2
    kappas = values(played[0]["fleiss_kappa"], "validate", "grade")
    assert kappas == pytest.approx([(observed - chance) / (1 - chance), 1])
    assert played[0]["judges"]["judge-b"]["veto_rate"]["value"] == pytest.approx(2 / 56)
    assert not any("own play" in warning for warning in played[0]["warnings"])


def test_diagnosis_uses_the_confirmed_dimension(played):
    birch = played[0]["models"]["birch"]
    assert values(birch["dimensions"], "logic", "code", "science") == pytest.approx([0, 1 / 2, 7 / 10])
    assert birch["weakest"] == "logic" and birch["dimensions"]["language"] is None
    assert len(birch["missed"]) == 11 and {miss["given"] for miss in birch["missed"]} == {"nonsense"}


def test_what_each_seat_is_shown(played):
    for asked in played[1].asked:
        text = json.dumps(asked.messages)
        assert not any(name in text.replace("dash", "") for name in ("birch", "cedar", *JUDGES))
        if asked.stage == "probe.answer":
            assert len(asked.messages) == 2 and "well known" not in text
        if asked.stage == "probe.validate":
            assert "well known" in element(asked.texts("user")[0], "verification")
    views = {view for asked in played[1].asked if asked.stage == "probe.ask" for view in asked.texts("user")}
    assert any("You score 0.125" in view and "nonsense" in view and "Round 6 of 10" in view for view in views)
    assert any("classed the question as logic" in view and "Round 9 of 10, a bonus" in view for view in views)


def test_a_new_model_plays_only_its_own_matches(tmp_path):
    with ChatServer(Quiz(**SCRIPTS)) as server:
        before = probe(server, tmp_path, rounds=2)
        server.asked.clear()
        after = probe(server, tmp_path, rounds=2, players=("cedar", "birch", "ash"))
    assert sorted(a.model for a in server.asked if a.stage == "probe.ask") == 2 * ["ash"] + 2 * ["birch"] + 4 * [
        "cedar"
    ]
    assert after["matchups"][-1]["net"] == -before["matchups"][0]["net"] != 0
    with pytest.raises(sparring.InputError, match=r"probe\.rounds was 2 and is now 3"):
        probe(server, tmp_path, rounds=3)


def test_saved_questions_serve_as_a_regression_suite(played, tmp_path):
    result, server = played
    file = tmp_path / "questions.jsonl"
    assert sparring_json("export", result.folder, "--format", "questions", "--out", file)["rows"] == 9 + 8 + 10
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    assert sum(row["missed_by"] == ["birch", "cedar"] for row in rows) == 1

    suite = probe(server, tmp_path / "run", players=("birch", "new"), questions=str(file))
    assert values(suite["models"]["birch"], "accuracy") == [pytest.approx(16 / 27)]
    assert suite["models"]["new"]["points"] == 27 and suite["models"]["new"]["rating"] is None
    assert suite["ranking"][0] == {"name": "new", "rank": 1, "low": 1, "high": 1, "clear_of_next": True}
    command("compare", suite.folder, suite.folder, "--pair", "new=birch", status=1)
    file.unlink()
    assert probe(server, suite.folder, players=("birch", "new"), questions=str(file))["calls"]["made"] == 0


def test_ten_models_play_360_matches(tmp_path):
    models = {f"p{reach}": {"model": f"baseline/reach-{reach}"} for reach in range(4, 14)}
    settings = {"preset": "published", "panel": 1, "sample": 0}
    result = sparring.run("probe", {"models": models, "probe": settings}, out=tmp_path)
    assert (result["matches"], result["rounds"], len(result["matchups"])) == (360, 3600, 180)
    assert result["cost"]["by_stage"]["probe.ask"]["calls"] == 3600
    assert all(judge["votes_in_own_matches"] == 0 for judge in result["judges"].values())
    assert result["models"]["p13"]["rating"]["low"] > result["models"]["p4"]["rating"]["high"]


def test_a_run_of_programs_verifies_until_a_record_is_changed(tmp_path):
    config = {"models": {f"p{n}": {"model": f"baseline/reach-{n}"} for n in (5, 9)}, "probe": {"matchups": 1}}
    result = sparring.run("probe", config, out=tmp_path)
    assert result["anchors"] == {"executed": 1, "judged": 0} and "built-in programs" in result["summary"][0]
    assert sparring_json("verify", tmp_path)["replayed"] == 20 + 20  # the rounds, and their programs
    with sqlite3.connect(tmp_path / "journal.sqlite") as db:
        db.create_function("unpacked", 1, unpacked)
        db.execute("""UPDATE records SET body = replace(unpacked(body), '"correct":false', '"correct":true')""")
    db.close()
    assert "correct is recorded as True, but comes out as False" in command("verify", tmp_path, status=1).stdout
