"""One duel over HTTP with every turn of the method in it, against scores worked out separately.

Scripted authors, two slots each:

    ash    causal   `mended`: crashes, is repaired, and is then made harder by its countermove
    ash    control  `secret` hides a password and is caught; `second` is admitted and gets a better hint
    birch  causal   three designs that never run, so the slot is dropped
    birch  control  `wall`, which nobody passes unhinted; its revision fails the checks
    cedar  causal   `muddle` fails its author's review; `easy` is admitted and left unchanged
    cedar  control  `trap`, which crashes on a command that only a solver thinks of, and so is void
"""

import json
import shutil
import sqlite3
from collections import Counter

import pytest

from sparring.protocols.duel.layout import played_seeds
from tests.protocols.duel.evidence import Evidence
from tests.support import authors, echo
from tests.support.command import sparring, sparring_json, write_config
from tests.support.server import ChatServer

SEEDS = played_seeds(0, 4)
BETTER_HINT = "Say the figure back, and mind that it climbs."
DESIGNS = {
    ("ash", "causal"): ["mended"],
    ("ash", "control"): ["secret", "second"],
    ("birch", "causal"): ["broken", "broken", "broken"],
    ("birch", "control"): ["wall"],
    ("cedar", "causal"): ["muddle", "easy"],
    ("cedar", "control"): ["trap"],
}
# For ash, birch and cedar: the result on each seed without the hint, and with it.
PLAYS = {
    "mended": ("1111 1111", "1110 1111", "1100 1110"),
    "harder": ("1100 1111", "1000 1110", "0000 1000"),
    "second": ("1110 1110", "1010 0110", "0001 0001"),
    "second, better hint": ("1110 1111", "1010 1111", "0001 0110"),
    "wall": ("0000 1110", "0000 1100", "0000 1000"),
    "easy": ("1111 1111", "1111 0111", "1101 1101"),
    "trap": ("1111 1111", "1111 1111", "1111 1111"),
}


def implement(asked):
    room, repairing = authors.room_of(asked), len(asked.messages) > 1
    source = echo.source(room)
    if room == "broken" or (room == "mended" and not repairing):
        source = source.replace('if action == "give up":', 'if action.split()[0] == "give":')
    if room == "secret":
        source = source.replace('f"say {self.number}"', 'f"say {str(self.number)[::-1]}"')
        return authors.code(source, echo.POLICY.replace("[1]", "[1][::-1]"))
    if room == "trap":
        source = source.replace("self.turn += 1", "self.turn += 1 // (action[::-1] != 'rewot eht bmilc')")
    return authors.code(source, None if repairing else echo.POLICY)


def play(asked):
    room, seed, hinted = echo.situation(asked.messages)
    if room == "trap" and asked.model == "birch" and seed == SEEDS[2]:
        return "\\boxed{climb the tower}"
    if room == "second" and BETTER_HINT in asked.messages[0]["content"]:
        room = "second, better hint"
    result = PLAYS[room][["ash", "birch", "cedar"].index(asked.model)].split()[hinted][SEEDS.index(seed)]
    return echo.right_move(asked.messages) if result == "1" else echo.GIVE_UP


def script(asked):
    prompt = asked.messages[0]["content"]
    match asked.stage:
        case "duel.plan":
            room = DESIGNS[asked.model, authors.domain_of(asked)][prompt.count("<failed_design>")]
            return authors.plan(room, "Say its digits backwards." if room == "secret" else echo.HINT)
        case "duel.implement":
            return implement(asked)
        case "duel.review" if "Room " not in prompt:  # a control
            return authors.VALID
        case "duel.review":
            caught = "secret" if "hides a password" in prompt else "muddle"
            return authors.INVALID if authors.room_of(asked) == caught else authors.VALID
        case "duel.analyse":
            return "They found it easy."
        case "duel.revise":
            return {
                "mended": authors.code(echo.source("harder"), None),
                "second": f"<hint>{BETTER_HINT}</hint>",
                "wall": authors.code(echo.source("wall").replace("1.0, True", "0.0, True"), None),
                "easy": "<unchanged/>",
            }[authors.room_of(asked)]
        case "duel.audit":
            number = int(prompt.split("number = ")[-1].split()[0])
            commands = "\n".join(f"say {number + step}" for step in range(3))
            unfair = authors.room_of(asked) == "wall" and f"seed {SEEDS[3]}." in prompt
            return f"<commands>\n{commands}\n</commands>\n{authors.INVALID if unfair else authors.VALID}"
    return play(asked)


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duel")
    with ChatServer(script) as server:
        models = {name: server.model(name, price={"input": 2, "output": 10}) for name in ("ash", "birch", "cedar")}
        table = {"domains": ["causal", "control"], "per_domain": 1, "distinct": False}
        config = write_config(folder / "duel.toml", {"models": models, "duel": table})
        result = sparring_json("duel", config, "--out", folder / "run")
        asked = list(server.asked)
        again = sparring_json("duel", config, "--out", folder / "run")
        assert server.asked == asked and server.preflights == 3
    return folder / "run", result, again, server


def values(group, *path):
    found = {}
    for name, scores in group.items():
        for key in path:
            scores = scores[key]
        found[name] = scores and scores["value"]
    return found


def test_solvers(duel):
    solvers = duel[1]["solvers"]
    # Unhinted passes on harder, second, wall and easy: 2+3+0+4, 1+2+0+4 and 0+1+0+3.
    assert values(solvers, "solve") == pytest.approx({"ash": 9 / 16, "birch": 7 / 16, "cedar": 4 / 16})
    assert values(solvers, "rescue") == pytest.approx({"ash": 6 / 7, "birch": 6 / 9, "cedar": 4 / 12})
    assert values(solvers, "harm") == pytest.approx({"ash": 0, "birch": 1 / 7, "cedar": 1 / 4})
    assert values(solvers, "solve_on_others") == pytest.approx({"ash": 4 / 8, "birch": 7 / 12, "cedar": 1 / 12})
    assert values(solvers, "by_domain", "causal") == pytest.approx({"ash": 6 / 8, "birch": 5 / 8, "cedar": 3 / 8})
    assert [place["name"] for place in duel[1]["rankings"]["solve"]] == ["ash", "birch", "cedar"]
    assert {solver["solve"]["n"] for solver in solvers.values()} == {4}


def test_authors(duel):
    found = duel[1]["authors"]
    assert values(found, "difficulty") == pytest.approx({"ash": 12 / 16, "birch": 1, "cedar": 0})
    assert values(found, "lift") == pytest.approx({"ash": 6 / 16, "birch": 4 / 8, "cedar": -1 / 8})
    assert values(found, "fixed") == pytest.approx({"ash": 7 / 16, "birch": 4 / 8, "cedar": 0})
    assert values(found, "broken") == pytest.approx({"ash": 1 / 16, "birch": 0, "cedar": 1 / 8})
    assert values(found, "all_plays", "difficulty") == pytest.approx({"ash": 15 / 24, "birch": 1, "cedar": 1 / 12})
    assert values(found, "all_plays", "lift") == pytest.approx({"ash": 9 / 24, "birch": 6 / 12, "cedar": -1 / 12})
    assert values(found["ash"]["by_solver"], "lift") == pytest.approx({"ash": 3 / 8, "birch": 4 / 8, "cedar": 2 / 8})
    assert values(found, "without_own_plays", "difficulty") == pytest.approx({"ash": 12 / 16, "birch": 1, "cedar": 0})
    assert found["birch"]["difficulty"] == {"value": 1, "low": 0, "high": 1, "n": 1}


def test_scores_without_the_environment_that_nobody_passed(duel):
    assert duel[1]["unsolved"] == ["birch-control-1"]
    without = values(duel[1]["authors"], "without_unsolved", "difficulty")
    assert without == {"ash": pytest.approx(12 / 16), "birch": None, "cedar": 0}


def test_before_the_countermove(duel):
    before = duel[1]["before_countermove"]
    assert values(before["solvers"], "solve") == pytest.approx({"ash": 11 / 16, "birch": 9 / 16, "cedar": 6 / 16})
    ash = {measure: estimate["value"] for measure, estimate in before["authors"]["ash"].items()}
    assert ash == pytest.approx({"difficulty": 8 / 16, "lift": 2 / 16, "difficulty_change": 4 / 16})


def test_margins_and_who_is_helped(duel):
    margins, helped = duel[1]["margins"], duel[1]["helped"]
    assert values(margins["pairs"]["ash"]) == pytest.approx({"birch": 0 - 3 / 8, "cedar": 1 - 1 / 8})
    assert margins["mean"] == pytest.approx({"ash": 1 / 4, "birch": 11 / 16, "cedar": -15 / 16})
    assert (margins["order"], margins["triples"], margins["cycles"]) == (["birch", "ash", "cedar"], 1, [])
    assert helped["tiers"] == {"strong": ["ash"], "middle": ["birch"], "weak": ["cedar"]}
    assert values(helped["harm"]["strong"]) == {"strong": 0, "middle": 0, "weak": 1}
    assert helped["median_actions"] == {"unhinted_win": 3, "hinted_failure": 1}


def test_yield_repairs_and_fates(duel):
    found, environments = duel[1]["authors"], duel[1]["environments"]
    assert values(found, "yield") == {"ash": 1, "birch": 0.5, "cedar": 0.5}
    assert [(a["repairs"], a["restarts"]) for a in found.values()] == [(1, 1), (6, 2), (0, 1)]
    assert found["ash"]["designs"] == {"admitted": 2, "password": 1}
    assert found["cedar"]["designs"] == {"admitted": 2, "rejected": 1}
    assert {name: (e["status"], e["countermoves"]) for name, e in environments.items()} == {
        "ash-causal-1": ("admitted", ["revised"]),
        "ash-control-1": ("admitted", ["revised"]),
        "birch-causal-1": ("dropped", []),
        "birch-control-1": ("admitted", ["failed_checks"]),
        "cedar-causal-1": ("admitted", ["unchanged"]),
        "cedar-control-1": ("void", []),
    }
    assert "ZeroDivisionError" in environments["cedar-control-1"]["reason"]


def test_a_revision_buys_only_the_plays_that_it_changed(duel):
    openings = [asked for asked in duel[3].asked if asked.stage == "duel.play" and len(asked.messages) == 2]
    bought = Counter(echo.situation(asked.messages)[::2] for asked in openings)
    assert [bought["second", False], bought["second", True]] == [12, 24]
    assert [bought[room, hinted] for room in ("mended", "harder", "wall", "easy") for hinted in (0, 1)] == [12] * 8


def test_what_models_are_shown(duel):
    asked = duel[3].asked
    reviews = [a for a in asked if a.stage == "duel.review" and "Room secret" in a.messages[0]["content"]]
    assert [each.model == "ash" for each in reviews] == [True, False, False]
    for each in asked:
        text = json.dumps(each.messages)
        assert not any(name in text for name in ("birch", "cedar")), each.stage
        assert each.stage != "duel.play" or "Echo it" not in text
    feedback = next(a for a in asked if a.stage == "duel.analyse" and authors.room_of(a) == "mended").texts("user")[0]
    assert feedback.count("on one instance") == 3 and "passed 2 of 4 without the hint and 3 of 4 with it" in feedback
    repair = next(a for a in asked if a.stage == "duel.implement" and len(a.messages) > 1).messages[-1]["content"]
    assert "IndexError" in repair and "Reproduce with seed" in repair


def test_calls_and_cost(duel):
    _, result, again, server = duel
    assert result["calls"] == {"made": len(server.asked) + 3, "replayed": 0}
    assert again["calls"]["made"] == 0 and "NO CALL WAS MADE" in again["summary"][0]
    assert again["solvers"] == result["solvers"]
    assert result["cost"]["total"] == pytest.approx(sum(2 * i + 10 * o for i, o in server.tokens) / 1e6)
    stages = {stage: spend["calls"] for stage, spend in result["cost"]["by_stage"].items()}
    assert stages == {**Counter(asked.stage for asked in server.asked), "preflight": 3}
    assert (stages["duel.plan"], stages["duel.implement"]) == (10, 17)


def test_artefacts_are_kept_in_the_pack_format(duel):
    run = duel[0]
    checked = sparring_json("check", run / "environments")["checked"]
    assert [each["name"] for each in checked] == ["ash-causal-1", "ash-control-1", "birch-control-1", "cedar-causal-1"]
    assert (run / "environments/ash-causal-1/env.py").read_text() == echo.source("harder")
    assert (run / "drafts/ash-causal-1/design-1.2/env.py").read_text() == echo.source("mended")
    assert "backwards" in (run / "drafts/ash-control-1/design-1.1/hint.txt").read_text()
    assert len(list(run.glob("drafts/birch-causal-1/*/env.py"))) == 9
    assert "Build room second" in (run / "environments/ash-control-1/notes.md").read_text()


def test_an_instance_is_excluded_only_when_the_audit_and_the_user_reject_it(duel, tmp_path):
    run = tmp_path / "run"
    shutil.copytree(duel[0], run)
    flagged = {(f["environment"], SEEDS.index(f["seed"])): f["audit"] for f in duel[1]["flagged"]}
    assert flagged == {
        ("ash-causal-1", 2): "upheld",
        ("ash-causal-1", 3): "upheld",
        **{("birch-control-1", seed): "upheld" for seed in range(3)},
        ("birch-control-1", 3): "rejected",
    }
    listed = (run / "exclusions.toml").read_text()
    assert listed.count("[[instance]]") == 1
    entry = listed[listed.index("[[instance]]") :].replace("exclude = false", "exclude = true")
    edited = listed.replace("exclude = false", "exclude = true") + entry.replace(str(SEEDS[3]), str(SEEDS[0]))
    (run / "exclusions.toml").write_text(edited)

    sparring("verify", run, status=1)
    result = sparring_json("report", run)
    assert result["authors"]["birch"]["lift"]["value"] == pytest.approx(4 / 6)
    assert [f["seed"] for f in result["flagged"] if f["excluded"]] == [SEEDS[3]]
    assert any("still counts" in warning for warning in result["warnings"])
    assert (run / "exclusions.toml").read_text() == edited
    sparring("verify", run)


def test_the_journal_keeps_to_its_size(duel):
    run, server = duel[0], duel[3]
    with sqlite3.connect(run / "journal.sqlite") as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        replies = {body for (body,) in db.execute("SELECT body FROM texts WHERE id IN (SELECT content FROM calls)")}
    texts = replies | {message["content"] for asked in server.asked for message in asked.messages}
    assert (run / "journal.sqlite").stat().st_size < 2 * sum(map(len, texts)) + 300 * len(server.asked)


@pytest.fixture(scope="module")
def evidence(duel):
    return Evidence(duel[0])


def test_an_environment_shows_its_whole_story(evidence):
    (case,) = evidence.cell("Environments", "ash-causal-1", "Environment")[1]
    panes = {pane.title: pane.text for pane in case.panes}
    assert (panes["Plan"], panes["Hint"], panes["Source"]) == ("Build room mended.", echo.HINT, echo.source("harder"))
    assert "IndexError" in panes["Checks"] and "Solvability is proven" in panes["Checks"]
    assert panes["Review by ash"] == authors.VALID
    changed = [line for line in panes["Countermove 1: change to the source"].split("\n")[2:] if line[0] in "+-"]
    assert [(line[0], "Room harder" in line) for line in changed] == [("-", False), ("+", True)]
    replies = [evidence.transcripts[pane.call][-1].content for pane in case.panes if pane.call]
    assert replies[0] == authors.plan("mended") and replies[5] == authors.code(echo.source("harder"), None)
    (dropped,) = evidence.cell("Authoring", "birch", "Dropped")[1]
    assert [pane.title for pane in dropped.panes if pane.call] == [f"Design {n}" for n in (1, 1, 2, 2, 3, 3)]
    assert len(evidence.select(kind="audit", outcome="rejected", environment="birch-control-1")) == 1


def test_plays_that_a_countermove_left_alone_stay_one_case(evidence):
    def rounds(name):
        cases = evidence.select(kind="play", environment=name)
        return Counter((case.facets["round"], case.facets["scored"]) for case in cases)

    assert rounds("cedar-causal-1") == rounds("birch-control-1") == {("1", "yes"): 12}
    assert rounds("ash-causal-1") == rounds("ash-control-1") == {("1", "no"): 12, ("2", "yes"): 12}
    assert set(rounds("cedar-control-1")) == {("1", "no")}
    broken = evidence.cell("Who solves best", "birch", "Harm")[1]
    assert [(case.facets["environment"], case.facets["seed"]) for case in broken] == [("cedar-causal-1", str(SEEDS[0]))]


def test_the_opening_says_what_is_left_out_and_the_mean_margin_has_an_interval(duel):
    result = duel[1]
    assert "Not scored: 1 that never passed authoring, 1 that crashed in play." in " ".join(result["summary"])
    # ash passes 0 of 4 on birch's and 4 of 4 on cedar's; on ash's, birch passes 3 of 8 and cedar 1 of 8.
    margins = result["margins"]
    assert margins["overall"]["ash"]["value"] == pytest.approx((0 - 3 / 8 + 1 - 1 / 8) / 2)
    assert values(margins["overall"]) == pytest.approx(margins["mean"])
    assert all(each["low"] < each["value"] < each["high"] for each in margins["overall"].values())
