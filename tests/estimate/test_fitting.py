"""A run whose budget is below its estimate."""

import pytest

import sparring
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from sparring.runner.setup import set_up
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import write_config
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
# A reply is capped at half a cent and an episode at one turn, so a seed of four environments costs two cents.
MODEL = {"price": {"input": 0, "output": 1000}, "max_tokens": 5}


@pytest.fixture
def server():
    with ChatServer(echo.player(by_luck)) as started:
        yield started


@pytest.fixture
def config(server, tmp_path):
    for number in range(4):
        echo.write(tmp_path / "pack" / f"ash{number}", steps=1, details="max_turns = 1")
    return echo.config({"ash": server.model("ash", **MODEL)}, tmp_path / "pack", hinted=False)


def seeds(result):
    return result["solvers"]["ash"]["coverage"]["planned"] / 4


def test_a_run_is_cut_down_stays_so_and_grows_with_its_budget(config, server, tmp_path):
    def run(budget, given=config):
        return sparring.run("duel", given, out=tmp_path / "run", budget=budget)

    dry = forecast(Arguments("duel", config, tmp_path / "run", budget=0.04))
    assert (dry.sizes, dry.dollars["typical"]) == ({"seeds": 1}, pytest.approx(0.02))
    first = run(0.04)
    assert first.complete and seeds(first) == 1 and first["summary"][0] == dry.sizing
    assert "duel.seeds from 4 to 1" in dry.sizing and "from $0.0800 to $0.0200" in dry.sizing
    for again in (run(0.04), run(0.03), run(None, given=None)):
        assert again["calls"]["made"] == 0 and scores(again) == scores(first) and dry.sizing in again["summary"]
    grown = run(0.06, given=None)
    assert grown.complete and seeds(grown) == 2 and "from 4 to 2" in grown["summary"][0]
    whole = run(None)
    assert seeds(whole) == 4 and "Sized" not in str(whole["summary"]) and len(server.asked) == 16


def test_the_command_says_so_first(config, tmp_path):
    path = write_config(tmp_path / "duel.toml", config)
    done = command("duel", path, "--budget", "0.06", "--out", tmp_path / "run")
    assert done.stderr.startswith("Sized down to fit the budget of $0.0600: duel.seeds from 4 to 2.")


@pytest.mark.parametrize(
    ("table", "budget", "cause"),
    [({"seeds": 4}, 0.04, "fixes the sizes"), ({"preset": "published"}, 0.04, "fixes"), ({}, 0.015, "the smallest")],
)
def test_nothing_is_cut_where_sizes_are_fixed_or_nothing_fits(config, table, budget, cause):
    told = []
    plan = set_up(Arguments("duel", config | {"duel": config["duel"] | table}, budget=budget, tell=told.append), None)
    assert plan.protocol.scale.sizes(plan.config)["seeds"] == 4 and not plan.origin.sizing
    assert len(told) == 1 and told[0].startswith("warning: ") and cause in told[0]


def test_a_run_that_has_begun_is_never_shrunk(config, tmp_path):
    stopped = sparring.run("duel", config, out=tmp_path / "run", budget=0.015)
    assert not stopped.complete and stopped["calls"]["made"] > 1
    assert forecast(Arguments("duel", config, tmp_path / "run", budget=0.04)).sizes == {"seeds": 4}
