"""`sparring plan`."""

import datetime
import tomllib
from pathlib import Path

import pytest

import sparring
from sparring.cli.plan import seconds_until
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import Question, forecast, propose
from sparring.runner.setup import read_pilot
from tests.support import echo
from tests.support.command import sparring_json, write_config
from tests.support.server import ChatServer, streamed
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
SPEC = {"model": "chat/m-thinking", "base_url": "http://127.0.0.1:1/v1", "price": {"input": 1, "output": 10}}
THREE = {"models": dict.fromkeys(("ash", "org/birch-1.5", 'ce"dar'), SPEC)}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(found):
    return tomllib.loads(Path(found.config).read_text("utf-8"))


def agrees(found):
    dry = forecast(Arguments(found.protocol, found.config))
    figures = ("sizes", "calls", "dollars", "seconds", "intervals", "by_model")
    return not dry.sizing and all(getattr(dry, key) == getattr(found, key) for key in figures)


def test_which_of_three_models_for_100_dollars_by_tonight(tmp_path):
    config = write_config(tmp_path / "models.toml", THREE)
    found = sparring_json("plan", config, "--budget", 100, "--deadline", "8h", cwd=tmp_path)
    table = tomllib.loads((tmp_path / found["config"]).read_text("utf-8"))
    assert table["models"] == THREE["models"] and table["budget"] == 100
    assert table["duel"] == found["sizes"] | {"hinted": False, "countermoves": 0, "placebo": False, "audit": False}
    assert 80 < found["dollars"]["typical"] <= 90 and found["seconds"] < 8 * 3600
    assert found["intervals"]["gap"] < found["detectable_gap"] < 0.2 and found["assumptions"]


@pytest.mark.parametrize(
    ("protocol", "table", "budget", "size"),
    [
        ("duel", {}, 60, "per_author"),
        ("duel", {"environments": "bundled"}, 25, "seeds"),
        ("probe", {}, 30, "matchups"),
        ("history", {"tiers": [1]}, 2, "count"),
        ("practice", {"games": "trust", "episodes": 3}, 12, "seeds"),
        ("audit", {"loop_steps": 0}, 25, "repeats"),
        ("evolve", {"generations": 0}, 1, "limit"),
        ("pipeline", {"folder": str(ROOT / "examples" / "pipeline-spans")}, 8, "repeats"),
    ],
)
def test_each_protocol_is_planned_and_its_dry_run_agrees(protocol, table, budget, size):
    found = propose(Question(protocol, THREE | {protocol: table}, budget=budget))
    assert found.fits and 0.4 * budget < found.dollars["typical"] <= budget and agrees(found)
    assert written(found)[protocol][size] == found.sizes[size] > 1 and 0 < max(found.intervals.values()) < 1


def test_a_precision_gets_the_cheapest_design_that_reaches_it():
    found = propose(Question("duel", THREE, precision=0.1))
    assert found.precise_enough and max(found.intervals.values()) <= 0.1 and "budget" not in written(found)
    fewer = forecast(Arguments("duel", found.config, overrides=[f"duel.per_author={found.sizes['per_author'] - 1}"]))
    assert max(fewer.intervals.values()) > 0.1
    poor = propose(Question("duel", THREE, precision=0.1, budget=20))
    assert poor.fits and poor.precise_enough is False and poor.dollars["typical"] <= 20
    assert f"is not reached. That would take ${found.dollars['typical']:.2f}" in " ".join(poor.summary)
    assert "cannot rank" in " ".join(poor.summary) and "--rank-only" in " ".join(poor.summary)


def test_a_deadline_binds_and_more_calls_in_flight_loosen_it():
    narrow = THREE | {"duel": {"level_plays": 0}}  # scouting plays wait for each other, however many seats there are
    slow = propose(Question("duel", narrow, seconds=7200))
    wide = narrow | {"models": {name: spec | {"concurrency": 64} for name, spec in THREE["models"].items()}}
    fast = propose(Question("duel", wide, seconds=7200))
    assert 6000 < slow.seconds <= 7200 and fast.calls["typical"] > 2 * slow.calls["typical"]
    assert "deadline is what limits" in slow.summary[-1]


def test_where_nothing_fits_nothing_is_written(tmp_path):
    found = propose(Question("duel", THREE, budget=1))
    assert not found.fits and found.summary[0].startswith("Nothing fits the budget") and not list(tmp_path.iterdir())


def test_a_configs_sizes_give_way_and_those_of_set_hold():
    config = THREE | {"duel": {"per_domain": 9, "seeds": 9, "max_turns": 6}}
    found = propose(Question("duel", config, overrides=("duel.per_domain=1", "duel.scouts=4"), budget=500))
    assert written(found)["duel"] == {"per_author": 5, "seeds": 4, "scouts": 4, "max_turns": 6} and agrees(found)


def test_an_edited_file_is_not_replaced(tmp_path):
    path = tmp_path / "duel-plan.toml"
    for budget in (50, 60):
        propose(Question("duel", THREE, budget=budget))
    path.write_text(edited := path.read_text("utf-8") + "reuse = false\n", "utf-8")
    with pytest.raises(sparring.InputError, match="already exists"):
        propose(Question("duel", THREE, budget=70))
    assert path.read_text("utf-8") == edited and "budget = 60" in edited


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"protocol": "duell", "budget": 5}, "duel"),
        ({"protocol": "author", "budget": 5}, "no protocol that can be planned"),
        ({}, "Say what the run must fit"),
        ({"precision": 5}, "0.05"),
        ({"precision": float("nan")}, "0.05"),
        ({"budget": -1}, "budget"),
        ({"budget": 5, "pilot": sparring.__path__[0]}, "not a run folder"),
        ({"budget": 5, "config": THREE | {"duel": {}, "probe": {}}}, "Name one"),
        ({"budget": 5, "config": THREE | {"duel": 3}}, "expected a table"),
        ({"budget": 5, "config": THREE | {"pilot": 3}}, "pilot: expected"),
        ({"budget": 5, "models": ("openai/no-such-model",)}, "no price is known"),
    ],
)
def test_bad_input_is_refused(tmp_path, asked, cause):
    asked = asked | {key: tmp_path / asked[key] for key in asked.keys() & {"pilot"}}
    with pytest.raises(sparring.InputError, match=cause):
        propose(Question(**{"config": THREE} | asked))
    assert not list(tmp_path.iterdir())


def test_deadlines():
    now = datetime.datetime(2030, 1, 1, 20, 30, tzinfo=datetime.UTC)
    texts = ("8h", "1h 30min", "0.5d", "45s", "22:00", "6:30")
    assert [seconds_until(text, now) for text in texts] == [28800, 5400, 43200, 45, 5400, 36000]
    for text in ("8", "0h", "-1h", "tonight", "25:00", ""):
        with pytest.raises(sparring.InputError, match="such as 8h"):
            seconds_until(text, now)


def test_a_pilot_gives_tokens_latency_and_spread_and_the_config_runs_as_planned(tmp_path):
    """Ash passes every seed of half of the environments, and none of the rest, so more seeds are no use."""
    player = echo.player(lambda model, room, *_: int(room[-1]) % 2)
    with ChatServer(lambda asked: streamed(player(asked), usage=(1000, 100))) as server:
        echo.pack(tmp_path / "pack", 8, ["ash"], steps=1)
        config = echo.config({"ash": server.model("ash", price=SPEC["price"])}, "pack", seeds=2, hinted=False)
        sparring.run("duel", config, out="pilot")
        assumed = propose(Question("duel", config, overrides=("duel.seeds=3",), budget=50))
        out = tmp_path / "plans" / "next.toml"
        found = propose(Question(pilot=tmp_path / "pilot", overrides=("duel.seeds=3",), budget=50, out=out))
        assert (found.calls["typical"], found.dollars["typical"]) == (8 * 3 + 1, pytest.approx(24 * 0.002))
        assert agrees(found) and found.seconds < assumed.seconds / 10
        real = sparring.run("duel", out, out="run")
    assert real.complete and real["cost"]["by_stage"]["duel.play"]["total"] == pytest.approx(found.dollars["typical"])
    # Eight parts of the measured variance, 2/7, and two of the assumed one.
    variance = (8 * 2 / 7 + 2 * (0.0491 + 0.0948 / 3)) / 10
    assert found.intervals["solve"] == pytest.approx(2.3646 * (variance / 8) ** 0.5, abs=1e-3)
    assert "pilot's 8 environments" in found.assumptions[0]
    (tmp_path / "pilot" / "journal.sqlite").unlink()
    assert "rest on assumptions" in forecast(Arguments("duel", out)).warnings[0]


@pytest.mark.parametrize("protocol", ["history", "practice", "audit", "evolve", "pipeline"])
def test_a_released_run_serves_as_a_pilot_and_programs_give_no_tokens(protocol):
    folder = ROOT / "tests" / "fixtures" / f"{protocol}-format-1"
    pilot = read_pilot(folder, protocol)
    assert pilot.programs and not pilot.habits and pilot.corrections["score"].units >= 2
    with pytest.raises(sparring.InputError, match="no pilot for 'duel'"):
        propose(Question("duel", THREE, budget=5, pilot=folder))
