"""A duel's evidence and its score against cost, on a pack with a sampled feedback round and a placebo."""

from collections import Counter

import pytest

import sparring
from sparring.protocols.duel.layout import played_seeds
from tests.protocols.duel.evidence import Evidence
from tests.support import authors, echo
from tests.support.runs import by_luck
from tests.support.server import ChatServer, failure

MODELS, ROOMS, SEEDS = ("ash", "birch"), ("ash0", "ash1", "birch0", "birch1"), played_seeds(0, 3)
PRICES = {"ash": {"input": 1, "output": 1}, "birch": {"input": 20, "output": 20}}


def run(folder, script, prices=PRICES, **duel):
    with ChatServer(script) as server:
        models = {name: server.model(name, **({"price": price} if price else {})) for name, price in prices.items()}
        config = echo.config(models, echo.pack(folder / "pack", steps=1), **duel)
        return sparring.run("duel", config, out=folder / "run"), server


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    settings = {"seeds": 3, "placebo": True, "countermoves": 1, "scouts": 2}
    result, server = run(tmp_path_factory.mktemp("duel"), authors.willing(by_luck), **settings)
    return Evidence(result.folder), server


def instances(cases):
    return sorted((case.facets["model"], case.facets["environment"], int(case.facets["seed"])) for case in cases)


def test_a_case_shows_its_own_plays_side_by_side(duel):
    evidence, _ = duel
    scored = evidence.select(kind="play", scored="yes")
    assert instances(scored) == [(model, room, seed) for model in MODELS for room in ROOMS for seed in SEEDS]
    assert len({case.key for case in evidence.cases}) == len(evidence.cases)
    for case, (model, room, seed) in ((case, instances([case])[0]) for case in scored):
        plain, hinted = (by_luck(model, room, seed, hinted) for hinted in (False, True))
        assert case.facets["outcome"] == ("won" if plain else "lost")
        assert case.facets["hint"] == {(False, True): "fixed", (True, False): "broken"}.get(
            (plain, hinted), "no change"
        )
        for pane, has_hint, won in zip(case.panes, (False, True, False), (plain, hinted, plain), strict=False):
            system, opening, *_ = evidence.transcripts[pane.call]
            assert (echo.HINT in system.content, pane.verdict.startswith("won")) == (has_hint, won)
            assert f"Room {room}, seed {seed}." in opening.content
    assert Counter(len(case.panes) for case in scored)[3] == len(evidence.select(placebo="no change")) > 0


def test_every_conversation_is_in_one_case(duel):
    evidence, server = duel
    calls = [pane.call for case in evidence.cases for pane in case.panes if pane.call]
    assert len(calls) == len(set(calls)) == sum(asked.stage in ("duel.play", "duel.revise") for asked in server.asked)
    assert not evidence.select(kind="unscored")


def test_a_number_opens_the_plays_that_it_counts(duel):
    evidence, _ = duel
    for model in MODELS:
        for author in MODELS:
            difficulty, cases = evidence.cell("Difficulty by solver and author", model, author)
            assert instances(cases) == [(model, f"{author}{n}", seed) for n in (0, 1) for seed in SEEDS]
            assert difficulty.value == pytest.approx(sum(not by_luck(*each, False) for each in instances(cases)) / 6)
        others = [
            (solver, f"{model}{n}", seed) for solver in MODELS if solver != model for n in (0, 1) for seed in SEEDS
        ]
        fixed, cases = evidence.cell("Fixed against broken", model, "Fixed")
        assert instances(cases) == [each for each in others if by_luck(*each, True) > by_luck(*each, False)]
        assert fixed.value == pytest.approx(len(cases) / 6)


def test_before_a_countermove_a_number_opens_the_sample(duel):
    before, cases = duel[0].cell("Before and after the countermove", "ash", "Difficulty before")
    assert len(cases) == 2 and {(case.facets["model"], case.facets["scored"]) for case in cases} == {("birch", "no")}
    assert before.value == pytest.approx(sum(not by_luck(*each, False) for each in instances(cases)) / 2)
    assert "small sample" in duel[0].sections["Before and after the countermove"].note


def test_score_is_set_against_the_cost_of_playing_alone(duel):
    evidence, server = duel
    (figure,) = evidence.sections["Score against cost"].figures
    for name, cost, score in figure.points:
        used = zip(server.asked, server.tokens[len(MODELS) :], strict=True)
        tokens = sum(sum(both) for asked, both in used if (asked.model, asked.stage) == (name, "duel.play"))
        assert cost == pytest.approx(tokens * PRICES[name]["input"] / 1e6, rel=0.02)
        assert score.value == pytest.approx(sum(by_luck(name, r, s, False) for r in ROOMS for s in SEEDS) / 12)
    assert len(evidence.cell("Score against cost", "ash", "Solve rate (%)")[1]) == 12


def test_an_unfinished_run_shows_what_it_has_and_says_what_is_missing(tmp_path):
    def script(asked):
        lost = asked.model == "birch" and echo.situation(asked.messages)[::2] == ("ash0", False)
        return failure(400) if lost else echo.player(by_luck)(asked)

    result, _ = run(tmp_path, script, {"ash": PRICES["ash"], "birch": None}, seeds=1)
    evidence = Evidence(result.folder)
    assert "Still missing: 1 of 8 unhinted plays." in " ".join(result["summary"])
    ash, birch = evidence.select(kind="play", environment="ash0")
    assert [pane.title for pane in birch.panes] == ["With the hint"] and "hint" not in birch.facets
    assert (birch.facets["outcome"], birch.facets["scored"], ash.facets["scored"]) == ("missing", "no", "no")
    cost = evidence.sections["Score against cost"]
    assert "no price, so tokens stand in" in cost.note and cost.figures[0].axis.startswith("Tokens")
