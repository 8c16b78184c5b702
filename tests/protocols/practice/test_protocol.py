"""Settings, baselines, the demo, and the simulation behind the verdict."""

import importlib.util
import random
from pathlib import Path

import numpy as np
import pytest

import sparring
from benchmarks.practice_verdicts import measure
from sparring import InputError
from sparring.content.games import PUBLISHED, snake_learner
from sparring.models.types import Message
from sparring.protocols.practice import PROTOCOL
from sparring.protocols.practice.measures import contrast, learning
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from sparring.stats.curves import Curve, direction
from tests.real.conftest import need
from tests.support.demos import demo_run
from tests.support.practice import grower, practise, write_game
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("practice-*.toml"))


def programs(folder, *names, **table):
    return sparring.run(
        "practice", {"practice": table}, models=[f"{name}=baseline/{name}" for name in names], out=folder
    )


def test_the_demo_tells_the_learner_from_its_forgetful_twin(tmp_path_factory):
    result = demo_run("practice", tmp_path_factory).result
    verdicts = {name: [each["verdict"] for each in games["snake"].values()] for name, games in result["models"].items()}
    assert verdicts == {"learner": ["improved", "cannot tell"], "forgetful": ["cannot tell"] * 2}
    assert len(set(result["models"]["learner"]["snake"]["none"]["curve"])) > 1  # it is asked afresh
    assert "not language models" in result["summary"][0] and not result["warnings"]


def test_the_learner_follows_the_scores_in_its_memory_wherever_they_lead():
    board = "0 # # # # # #\n1 # A . H . #\n2 # . . ^ . #\n3 # # # # # #\n"
    for praised in ("left", "right"):
        steps = (
            f"<observation>\n{board}</observation>\nAction: {a}\nScore: {int(a == praised)}"
            for a in ("left", "right", "up")
        )
        history = "".join(f"## Episode 1\n{step}\n" for step in steps) * 20
        for memory in (history, snake_learner.notes(history)):
            messages = [Message("system", memory), Message("user", board)]
            assert snake_learner.move(messages, random.Random(0), True) == f"Answer: {praised}, Score: 0"


def test_the_reference_players_mark_the_ends_of_the_scale_on_every_game(tmp_path):
    table = {"episodes": 0, "seeds": 1, "start_plays": 1, "pathways": "none", "max_steps": 8}
    result = programs(tmp_path, "random", "reference", **table)
    for game in PUBLISHED:
        for name, place in (("random", 0), ("reference", 1)):
            found = result["models"][name][game]["none"]
            assert found["curve"] == [result["games"][game][name]["value"]] and found["agreement"] is None
            assert found["scaled"]["value"] == place if found["scaled"] else game != "snake"


@pytest.mark.parametrize(
    ("baseline", "table", "message"),
    [
        ("random", {"games": ["snak"]}, "no built-in game.*Did you mean 'snake'"),
        ("random", {"games": []}, "practice.games"),
        ("random", {"games": ["trust", "trust"]}, "names 'trust' twice"),
        ("random", {"pathways": ["histroy"]}, "Did you mean 'history'"),
        ("random", {"pathways": ["training"]}, "needs a local/ model, and 'random' is baseline/random"),
        ("random", {"pathways": ["absent.py:Mine"]}, "No such file"),
        ("random", {"episodes": -1}, "practice.episodes"),
        ("random", {"checkpoint_every": 0}, "practice.checkpoint_every"),
        ("random", {"eps": 0}, "practice.eps"),
        ("random", {"games": ["take"]}, "only the built-in games have a random player"),
        ("reference", {"games": ["take"]}, "no policy.py"),
        ("reference", {"games": ["take", "./take"]}, "both give a game named 'take'"),
        ("learner", {"games": ["trust"]}, "plays only the built-in snake"),
        ("lerner", {}, "Did you mean 'learner'"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(tmp_path, monkeypatch, baseline, table, message):
    monkeypatch.chdir(write_game(tmp_path / "take", policy=None).parent)
    with pytest.raises(InputError, match=message):
        programs(tmp_path / "run", baseline, **table)
    assert not (tmp_path / "run").exists()


def test_a_game_that_does_not_start_is_refused_before_any_episode(tmp_path):
    write_game(tmp_path / "take", worth="1 / 0")
    with ChatServer(grower) as server, pytest.raises(InputError, match=r"take does not start.*ZeroDivisionError"):
        practise(server, tmp_path)
    assert not server.asked


def test_the_published_design_has_its_size(tmp_path):
    config = {"practice": {"preset": "published", "games": "trust"}}
    calls = forecast(Arguments("practice", config, tmp_path, ["baseline/random"])).calls["ceiling"]
    assert calls == 10 * (3 + 2 * (30 + 10 * 3)) + 30


@pytest.mark.parametrize("config", [PROTOCOL.packaged("starter"), *EXAMPLES], ids=lambda path: path.stem)
def test_shipped_configs_are_valid(tmp_path, config):
    need(config.stem != "practice-training" or importlib.util.find_spec("peft"), "peft, from the `local` extra")
    calls = forecast(Arguments("practice", config, tmp_path)).calls
    assert 0 < calls["low"] < calls["typical"] <= calls["high"]


@pytest.mark.parametrize("scores", ["normal", "lognormal", "0/1 at 30%"])
def test_verdicts_in_simulation(scores):
    flat, rising = measure(scores, False, 100), measure(scores, True, 40)
    assert flat.improved <= 0.07 and flat.worsened <= 0.07 and rising.improved >= 0.8
    assert min(flat.area_covered, flat.auc_plus_covered, rising.area_covered, rising.auc_plus_covered) >= 0.9


def test_verdicts_on_a_player_that_repeats_its_start():
    assert measure("0/1 at 10%", False, 100, greedy=True).improved <= 0.05
    assert measure("normal", True, 60, greedy=True).improved >= 0.8


def test_a_learner_that_is_deterministic_on_each_seed_is_called_improved():
    starts = np.random.default_rng(0).normal(10, 5, (12, 1))
    curve = Curve(np.arange(0.0, 31, 3), starts.repeat(2, axis=1), (starts + 5).repeat(10, axis=1), 25)
    assert learning(curve, 1).verdict == "improved"


def test_rare_wins_are_not_ahead_of_a_control_that_replays_the_start():
    places, starts, later = np.arange(0.0, 31, 3), np.zeros((12, 2)), np.eye(10)[np.arange(12) % 10]
    assert contrast(Curve(places, starts, later, 1), Curve(places, starts, 0 * later, 1), 1).verdict == "cannot tell"


def test_a_memory_that_changes_play_without_helping_is_not_called_learning():
    assert measure("persistent", False, 100).improved <= 0.07


def test_among_many_curves_noise_gets_few_runs_a_verdict_and_a_learner_still_gets_one():
    rng, places = np.random.default_rng(0), np.arange(0.0, 31, 3)

    def curve(lift):
        return Curve(places, rng.normal(10, 5, (12, 2)), rng.normal(10 + lift, 5, (12, 10)), 30)

    runs = [[curve(0) for _ in range(28)] for _ in range(10)]
    assert sum(any(direction(each.area) for each in run) for run in runs) >= 3
    assert sum(any(direction(each.area_among(28)) for each in run) for run in runs) <= 1
    assert sum(learning(curve(10), 1, 28).corrected_verdict == "improved" for _ in range(10)) >= 9
