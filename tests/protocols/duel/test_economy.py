"""The sampled feedback round, the default sizes, and adding environments until a precision is reached."""

import json
import shutil
from collections import Counter

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.protocols.duel.layout import Layout, played_seeds, slots
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from sparring.runner.stored import StoredRun
from sparring.runner.verification import verify_run
from tests.support import authors, echo
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
SEEDS = played_seeds(0, 4)
NAMES = ("ash", "birch", "cedar")


def job_of(models=9, **table):
    specs = {f"m{n}": {"model": "chat/m", "base_url": "http://127.0.0.1:1"} for n in range(models)}
    return set_up(Arguments("duel", {"models": specs, "duel": table}), None, dry=True).config


@pytest.mark.parametrize(
    ("table", "sizes"),
    [
        ({}, (12, 2, 6)),
        ({"models": 2}, (12, 2, 3)),
        ({"per_author": 3, "seeds": 1}, (3, 1, 6)),
        ({"preset": "published"}, (10, 4, "all")),
        ({"preset": "published", "per_author": 3}, (3, 4, "all")),
        ({"per_domain": 1}, (5, 4, "all")),
        ({"seeds": 3, "countermoves": 1}, (10, 3, "all")),
        ({"per_domain": 3, "seeds": 1, "scouts": 6}, (15, 1, 6)),
    ],
)
def test_a_config_in_the_published_terms_keeps_that_design(table, sizes):
    layout = Layout.of(job_of(**table))
    assert (layout.written, len(layout.seeds), layout.scouts or "all") == sizes


def test_the_defaults_are_fixed_once_a_run_has_paid_for_something(tmp_path):
    table = {"validity": "published", "password_review": False, "audit": False}

    def sizes(names, **more):
        config = {"models": {name: server.model(name) for name in names}, "duel": table | more}
        with Journal.read(tmp_path) as journal:
            layout = Layout.of(set_up(Arguments("duel", config, tmp_path), journal, dry=True).config)
        return layout.written, len(layout.seeds), layout.scouts

    with ChatServer(lambda asked: failure(400)) as server:
        assert not sparring.run("duel", {"models": {"m0": server.model("m0")}, "duel": table}, out=tmp_path).complete
        assert sizes([f"m{n}" for n in range(5)]) == (12, 2, 5) and sizes(["m0"], seeds=3) == (10, 3, 0)
    with ChatServer(lambda asked: "No plan.") as server:
        sparring.run("duel", {"models": {"m0": server.model("m0")}, "duel": table}, out=tmp_path)
        assert sizes([f"m{n}" for n in range(5)]) == (12, 2, 3) and sizes(["m0"], seeds=3) == (12, 3, 3)


def test_authors_share_their_domains_and_solvers_share_the_scouting():
    layout = Layout.of(job_of())
    for author in layout.models:
        domains = Counter(slot.domain for slot in slots(layout) if slot.author == author)
        assert domains == {"symbolic": 3, "planning": 3, "causal": 2, "adversarial": 2, "control": 2}
        assert set(Counter(solver for n in range(12) for solver in layout.scouting(author, n)).values()) == {8}
    assert all(set(slots(layout, each)) < set(slots(layout, each + 1)) for each in range(1, 12))


def test_a_pack_cannot_grow_to_a_precision():
    with pytest.raises(sparring.InputError, match="a pack has no more"):
        job_of(environments="bundled", precision=0.1)


async def test_scouts_inform_the_author_and_are_never_scored(tmp_path):
    """Only ash passes a first version. All pass ash0 once revised, and ash1 and ash2 are left as they are."""

    def script(asked):
        if asked.stage == "duel.revise" and authors.room_of(asked) == "ash0":
            return authors.code(echo.source("eased", 1), None)
        return authors.willing(lambda model, room, *_: model == "ash" or room == "eased")(asked)

    pack = echo.pack(tmp_path / "pack", 3, ["ash"], steps=1)
    with ChatServer(script) as server:

        async def duel(names):
            table = {"seeds": 2, "scouts": 2, "countermoves": 1, "validity": "published"}
            config = echo.config({name: server.model(name) for name in names}, pack, **table)
            return await sparring.arun("duel", config, out=tmp_path / "run")

        result, asked = await duel(NAMES), list(server.asked)
        assert (await verify_run(tmp_path / "run")).problems == []
        await duel([*NAMES, "damson"])
        added = server.asked[len(asked) :]

    plays = [(each.model, *echo.situation(each.messages)) for each in asked if each.stage == "duel.play"]
    assert Counter(model for model, _, seed, _ in plays if seed not in SEEDS) == dict.fromkeys(NAMES, 4)
    assert Counter(room for _, room, seed, _ in plays if seed in SEEDS) == {"eased": 12, "ash1": 12, "ash2": 12}
    shown = [each.messages[0]["content"] for each in asked if each.stage == "duel.analyse"]
    assert len(shown) == 3 and all(text.count("on one instance") == 2 and str(SEEDS[0]) not in text for text in shown)

    before = result["before_countermove"]
    assert result["authors"]["ash"]["all_plays"]["difficulty"]["value"] == pytest.approx(4 / 9)
    assert result["left_out"] == ["ash1", "ash2"] and result["authors"]["ash"]["difficulty"]["value"] == 0
    assert before["sampled"] and before["authors"]["ash"]["difficulty"]["value"] == 1
    assert before["authors"]["ash"]["difficulty_change"]["value"] == -1
    assert Counter((each.model, echo.situation(each.messages)[1]) for each in added) == {
        ("damson", seed): 6 for seed in SEEDS[:2]
    }


def test_environments_are_added_until_the_precision_or_the_limit(tmp_path):
    table = {"per_author": 2, "seeds": 1, "countermoves": 0, "hinted": False, "audit": False}
    table |= {"validity": "published", "password_review": False}
    with ChatServer(authors.willing(by_luck)) as server:

        def duel(budget=None, **more):
            model = server.model("ash", price={"input": 0, "output": 100}, max_tokens=500)
            config = {"models": {"ash": model}, "duel": table | more}
            return sparring.run("duel", config, out=tmp_path / "run", budget=budget)

        stopped = duel(precision=0.27, budget=0.3)
        assert "--budget" in stopped["stopped"] and stopped["solvers"]["ash"]["solve"]["n"] >= 2
        assert not stopped["precision"]["reached"]
        first = duel(precision=0.27)
        size = len(first["environments"])
        solve = first["solvers"]["ash"]["solve"]
        assert first.complete and first["precision"]["reached"] and solve["n"] == size > 10
        assert first["precision"]["widest"] == pytest.approx((solve["high"] - solve["low"]) / 2)
        looser = duel(precision=0.5)
        assert looser["calls"]["made"] == 0 and scores(looser) == scores(first)
        capped = duel(precision=0.01, max_per_author=size + 1)
    assert capped.complete and not capped["precision"]["reached"]
    assert sum(asked.stage == "duel.plan" for asked in server.asked) == len(capped["environments"]) == size + 1


def test_a_released_duel_keeps_its_design_and_buys_nothing(tmp_path):
    """Its config is given again with the sizes left to the defaults, which the run keeps from its release."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "duel-format-1", tmp_path / "run")
    stored = json.loads((folder / "result.json").read_text())
    with Journal.read(folder) as journal:
        run = StoredRun.of(journal)
        config, defaults = run.config.as_table(), run.origin.defaults
    config["duel"] = {key: value for key, value in config["duel"].items() if value != defaults.get(key)}
    result = sparring.run("duel", config, out=folder, budget=0.5)
    assert result.complete and result["calls"]["made"] == 0
    assert result["environments"] == {name: each | {"level": None} for name, each in stored["environments"].items()}
    assert result["before_countermove"]["sampled"] is False
    for name in ("ash", "birch"):
        author, released = result["authors"][name], stored["authors"][name]
        assert result["solvers"][name]["solve"]["value"] == stored["solvers"][name]["solve"]["value"]
        for measure in ("difficulty", "lift"):
            assert author["all_plays"][measure]["value"] == pytest.approx(released[measure]["value"])
            assert author[measure]["value"] == pytest.approx(released["without_own_plays"][measure]["value"])
    with Journal.read(folder) as journal:
        unnamed = {key: value for key, value in config["duel"].items() if key not in ("seeds", "per_domain")}
        settings = set_up(Arguments("duel", config | {"duel": unnamed}, folder, budget=0.5), journal).config.settings
    assert (settings.per_domain, settings.per_author, settings.seeds, settings.scouts) == (2, None, 4, "all")
    assert settings.size_limits is False
