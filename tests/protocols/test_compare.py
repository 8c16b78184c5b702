import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import sparring
from sparring.protocols.duel.layout import played_seeds
from sparring.runner.comparison import compare_items
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import sparring_json
from tests.support.server import ChatServer, failure

SEEDS = played_seeds(0, 8)
PLAYERS = {
    "good": echo.player(lambda model, room, seed, hinted: seed != SEEDS[0]),
    "worse": echo.player(lambda model, room, seed, hinted: seed not in SEEDS[1:4]),
    "slips": echo.player(lambda model, room, seed, hinted: seed not in SEEDS[1 : 2 + room.startswith("ash")]),
    "flaky": lambda asked: failure(500) if echo.situation(asked.messages)[0] == "ash0" else PLAYERS["good"](asked),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    pack = echo.pack(folder / "pack", count=5, steps=1)
    with ChatServer(lambda asked: PLAYERS[asked.model](asked)) as server:
        for out, models, seed in (
            ("old", {"ash": "good", "birch": "good"}, 0),
            ("new", {"ash": "good", "birch": "worse"}, 0),
            ("renamed", {"cedar": "flaky"}, 0),
            ("slipped", {"ash": "good", "birch": "slips"}, 0),
            ("halved", {"ash": "good"}, 0),
            ("reseeded", {"ash": "good"}, 1),
        ):
            config = echo.config(
                {n: server.model(m, retries=0) for n, m in models.items()}, pack, seeds=8, hinted=False
            )
            sparring.run("duel", config | {"seed": seed}, out=folder / out)
    return folder


def test_a_planted_drop_fails_and_its_items_are_listed(runs):
    found = sparring_json("compare", runs / "old", runs / "new", "--max-drop", "0.05", status=1)
    ash, birch = found["models"]["ash"], found["models"]["birch"]
    assert (ash["verdict"], ash["change"]["value"], ash["broken"]) == ("held", 0, [])
    assert (birch["verdict"], birch["shared"], birch["before"], birch["after"]) == ("regressed", 80, 7 / 8, 5 / 8)
    assert birch["change"]["low"] < birch["change"]["value"] == -0.25 < birch["change"]["high"] < 0
    assert (len(birch["broken"]), len(birch["fixed"])) == (30, 10) and birch["fixed"][0].endswith(f"seed {SEEDS[0]}")
    assert 0 < ash["detectable_drop"] < birch["detectable_drop"]
    assert "birch did worse on" in command("compare", runs / "old", runs / "new", status=1).stdout


def test_a_tolerated_drop_and_a_gain_pass(runs):
    assert not sparring_json("compare", runs / "old", runs / "new", "--max-drop", "0.25")["regression"]
    birch = sparring_json("compare", runs / "new", runs / "old")["models"]["birch"]
    assert (birch["verdict"], birch["change"]["value"]) == ("improved", 0.25)


def test_a_drop_within_noise_is_no_pass_and_says_what_would_decide_it(runs):
    found = sparring_json("compare", runs / "old", runs / "slipped", status=4)
    birch = found["models"]["birch"]
    assert (found["verdict"], birch["verdict"], birch["change"]["value"]) == ("cannot tell", "cannot tell", -5 / 80)
    assert birch["change"]["high"] > 0 and found["level"] == 0.975
    said = " ".join(command("compare", runs / "old", runs / "slipped", status=4).stdout.split())
    assert "unhinted pass rate fell from 87.5 to 81.2" in said and f"About {birch['more_items']} more items" in said
    assert sparring_json("compare", runs / "old", runs / "slipped", "--max-drop", "0.1")["verdict"] == "held"


@pytest.mark.parametrize(("old", "new"), [("old", "halved"), ("halved", "old")])
def test_a_model_with_no_partner_is_no_pass_unless_the_pairs_are_named(runs, old, new):
    assert list(sparring_json("compare", runs / old, runs / new, status=4)["not_compared"]) == ["birch"]
    assert sparring_json("compare", runs / old, runs / new, "--pair", "ash=ash")["verdict"] == "held"


def test_a_judge_that_passed_and_now_fails_has_regressed_though_its_margin_held(tmp_path, no_page):
    for out, judge in (("old", "fair"), ("new", "lexical-1")):
        audit = {"rubrics": ["naive"], "variants": ["lexical"], "loop_steps": 0}
        sparring.run("audit", {"models": {"j": {"model": f"baseline/{judge}"}}, "audit": audit}, out=tmp_path / out)
    found = sparring_json("compare", tmp_path / "old", tmp_path / "new", "--max-drop", "0.5", status=1)["models"]["j"]
    assert (found["verdict"], found["own_verdicts"]) == ("regressed", ["passes", "fails"])


def test_an_incomplete_run_is_compared_on_shared_items_and_does_not_pass(runs):
    found = sparring_json("compare", runs / "old", runs / "renamed", "--pair", "ash=cedar", status=3)
    assert [found["models"]["cedar"][key] for key in ("old", "shared", "unshared")] == ["ash", 72, 8]


@pytest.mark.parametrize(
    ("new", "flags", "cause"),
    [
        ("renamed", [], "--pair ash=cedar"),
        ("reseeded", [], "share no item"),
        ("new", ["--max-drop", "5"], "0.05 for five points"),
        ("new", ["--pair", "ash=brich"], "Did you mean 'birch'"),
        ("pack", [], "not a run folder"),
    ],
)
def test_what_cannot_be_compared_is_bad_input(runs, new, flags, cause):
    assert cause in command("compare", runs / "old", runs / new, *flags, status=2).stderr


def as_items(passes):
    return {str(unit): {str(item): float(x) for item, x in enumerate(row)} for unit, row in enumerate(passes)}


def alarms(environments, seeds, drop=0.0):
    """The share of simulated pairs of runs that are called a regression."""
    rng, count = np.random.default_rng(0), 0
    for _ in range(500):
        logit = rng.normal(0.5, 1.5, (environments, 1)) + rng.normal(0, 1, (environments, seeds))
        old, new = (as_items(logit - shift > rng.logistic(size=logit.shape)) for shift in (0, drop))
        count += compare_items(old, new, max_drop=0).verdict == "regressed"
    return count / 500


@pytest.mark.parametrize(("environments", "seeds"), [(1, 8), (2, 20), (10, 4), (60, 2)])
def test_false_alarms_are_rare(environments, seeds):
    assert alarms(environments, seeds) <= 0.05


def test_a_real_drop_is_usually_caught():
    assert alarms(40, 4, drop=1.2) >= 0.8


@pytest.mark.parametrize("after", [[0], [0, 0, 0, 1, 1]])
def test_environments_that_break_outright_are_a_regression_however_few(after):
    old, new = np.ones((len(after), 20)), np.array(after)[:, None] * np.ones(20)
    assert compare_items(as_items(old), as_items(new), max_drop=0.05).verdict == "regressed"


@given(arrays(float, st.tuples(st.just(2), st.just(1), st.integers(1, 30)), elements=st.sampled_from([0, 0.5, 1])))
def test_the_interval_shown_decides_the_verdict(both):
    found = compare_items(*map(as_items, both), max_drop=None, level=0.99)
    assert (found.verdict == "regressed") == (found.change.high < 0)
    assert (found.verdict == "improved") == (found.change.low > 0)
    assert (found.verdict == "cannot tell") == (found.change.high >= 0 and found.change.value < -0.05 - 1e-9)


@pytest.mark.parametrize(("broken", "fixed", "same"), [(3, 0, 17), (9, 5, 26), (2, 0, 0), (30, 19, 151)])
def test_as_many_more_items_as_it_asks_for_decide_it(broken, fixed, same):
    old, new = [1] * broken + [0] * fixed + [1] * same, [0] * broken + [1] * fixed + [1] * same
    found = compare_items(as_items([old]), as_items([new]), max_drop=None)
    copies = 1 + math.ceil(found.more_items / len(old))
    assert found.verdict == "cannot tell" and copies < 10
    assert compare_items(as_items([old] * copies), as_items([new] * copies), max_drop=None).verdict == "regressed"
