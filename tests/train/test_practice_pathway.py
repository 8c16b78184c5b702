"""Practice's `training` pathway, on a tiny model whose only words are moves with their self-scores."""

import asyncio
import shutil
import types

import msgspec
import pytest

import sparring
from sparring.engine.context import Context, run_here
from sparring.engine.journal import Journal
from sparring.errors import InputError
from sparring.protocols.practice import adapters
from sparring.protocols.practice.layout import courses
from sparring.protocols.practice.records import Play, Turn
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from sparring.runner.stored import StoredRun
from sparring.runner.verification import verify_run
from tests.support import blank, learners
from tests.support.shared import ROOT

# It is proud of blue, and the game pays for red.
PROUD, MODEST = "Answer:blue,Score:1", "Answer:red,Score:0"
GAME = """
class PayEnv:
    def __init__(self, max_turns):
        self.left = max_turns

    def reset(self, seed):
        return "Choose.", {}

    def step(self, action):
        self.left -= 1
        return "Again.", {"red": 1.0, "blue": -1.0}.get(action, 0.0), not self.left, False, {}
"""


@pytest.fixture(scope="module")
def practised(tiny, tmp_path_factory):
    """A config, its run folder and result, and the conversations of each fit."""
    folder = tmp_path_factory.mktemp("practice")
    learners.pack(folder, learners.Environment("pay", "ash", "symbolic", GAME, "None.", None, 6))
    weights, fits = blank.build(folder / "model", [*learners.WORDS[:5], PROUD, MODEST]), []

    def watched(spec, conversations, *rest, fit=adapters.fit_adapter, **options):
        fits.append((spec.adapter, conversations))
        return fit(spec, conversations, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adapters, "fit_adapter", watched)
        model = {"model": f"local/{weights}", "max_tokens": 8, "temperature": 1.0}
        training = {"epochs": 12, "batch": 64, "learning_rate": 0.01}
        settings = {"games": str(folder / "pay"), "pathways": "training", "training": training}
        settings |= {"episodes": 12, "checkpoint_every": 8, "seeds": 8, "start_plays": 1}
        table = {"models": {"tiny": model}, "practice": settings}
        return table, folder / "run", sparring.run("practice", table, out=folder / "run"), fits


@pytest.fixture
def copy(practised, tmp_path):
    return shutil.copytree(practised[1], tmp_path / "moved")


def changed(table, **settings):
    return table | {"practice": table["practice"] | settings}


def test_the_model_learns_what_it_scored_highly_and_not_what_paid(practised):
    _, folder, result, _ = practised
    found = result["models"]["tiny"]["pay"]["training"]
    assert result.complete
    assert found["checkpoints"] == [0, 8, 12]
    assert found["curve"][-1] < found["curve"][0] - 1.5
    assert [each["path"] for each in found["adapters"]] == [f"adapters/tiny/pay/after-{n}" for n in (8, 12)]
    assert found["adapters"][0]["losses"][-1] < found["adapters"][0]["losses"][0]
    assert not any("more than one model" in warning for warning in result["warnings"])
    assert "adapters/tiny/pay/after-12" in (folder / "report.html").read_text()


def test_each_fit_takes_its_own_blocks_exploration_and_goes_on_from_the_last(practised):
    _, folder, _, fits = practised
    assert [start for start, _ in fits] == [None, str(folder / "adapters/tiny/pay/after-8")]
    with Journal.read(folder) as journal:
        (course,) = courses(StoredRun.of(journal).config)
        for numbers, (_, conversations) in zip((range(1, 9), range(9, 13)), fits, strict=True):
            plays = [journal.record(Play, course.exploration(number)) for number in numbers]
            assert conversations == [
                journal.transcript(play.call)[: 3 + 2 * at]
                for play in plays
                for at, turn in enumerate(play.turns)
                if turn.action == "blue"
            ]


def test_a_request_is_named_by_its_adapter(practised):
    """Every episode opens with the same words."""
    with Journal.read(practised[1]) as journal:
        query = """SELECT count(DISTINCT digest) FROM calls JOIN kinds ON kinds.id = kind
                   WHERE position = 0 AND stage = 'practice.evaluate'"""
        assert journal.db.execute(query).fetchone() == (3,)


@pytest.mark.usefixtures("no_page")
def test_a_moved_run_resumes_with_no_training_and_no_call(practised, copy, monkeypatch):
    table, _, result, _ = practised
    monkeypatch.setattr(adapters, "fit_adapter", None)
    monkeypatch.setattr("sparring.models.local.Local.complete", None)
    assert sparring.run("practice", table, out=copy)["models"] == result["models"]
    with pytest.raises(InputError, match="checkpoint_every was 8 and is now 4"):
        sparring.run("practice", changed(table, checkpoint_every=4), out=copy)
    with pytest.raises(InputError, match=r"training\.threshold was 0\.0 and is now 0\.5"):
        sparring.run("practice", changed(table, training=table["practice"]["training"] | {"threshold": 0.5}), out=copy)


@pytest.mark.usefixtures("no_page")
def test_a_longer_run_trains_only_on_its_new_block(practised, copy):
    """The checkpoint after 12 episodes was a last one, and the longer run's second block is 9 to 13."""
    table, _, result, _ = practised
    longer = sparring.run("practice", changed(table, episodes=13), out=copy)
    before, now = (each["models"]["tiny"]["pay"]["training"]["adapters"] for each in (result, longer))
    assert (now[0], now[1]["checkpoint"]) == (before[0], 13)
    assert now[1]["steps"] >= before[1]["steps"]
    assert asyncio.run(verify_run(copy)).ok


def test_a_changed_adapter_fails_verification_and_is_never_played(practised, copy, monkeypatch):
    monkeypatch.setattr(adapters, "fit_adapter", None)
    with monkeypatch.context() as patch:
        patch.setattr("sparring.models.local.Local.__init__", None)
        assert asyncio.run(verify_run(copy)).ok
    shutil.copytree(copy / "adapters/tiny/pay/after-12", copy / "adapters/tiny/pay/after-8", dirs_exist_ok=True)
    (problem,) = asyncio.run(verify_run(copy)).problems
    assert "after-8 is missing or has changed" in problem
    with pytest.raises(InputError, match="after-8: this adapter is missing or has changed"):
        sparring.run("practice", practised[0], out=copy)


@pytest.mark.usefixtures("no_page")
def test_with_no_step_above_the_threshold_nothing_is_trained(practised, tmp_path):
    table = changed(practised[0], episodes=1, seeds=1, training={"threshold": 1})
    result = sparring.run("practice", table, out=tmp_path)
    assert result["models"]["tiny"]["pay"]["training"]["adapters"] == [
        {"checkpoint": 1, "path": None, "steps": 0, "losses": []}
    ]
    assert any("nothing was trained" in warning for warning in result["warnings"])
    assert not (tmp_path / "adapters").exists()


def test_an_empty_block_keeps_the_adapter_and_only_self_scores_choose(practised):
    turns = [Turn("a", 1, -1.0), Turn("b", 0, 5.0), Turn("c", None, 5.0), Turn(None, None, None), Turn("END", 9, None)]
    play = Play(0, "ended", turns, None)
    assert adapters.chosen_turns(play, 0) == [0]
    plan = set_up(Arguments("practice", practised[0]), None)
    run = types.SimpleNamespace(context=types.SimpleNamespace(players=plan.players))
    kept = asyncio.run(adapters.train(run, courses(plan.config)[0], 12, [], adapters.Adapter("old", "abc", 3, [1.0])))
    assert kept == adapters.Adapter("old", "abc")


def test_a_cluster_is_refused(practised, tmp_path, monkeypatch):
    async def elsewhere(*work):
        return await run_here(*work)

    monkeypatch.setattr(
        "sparring.runner.execution.Context", lambda *parts, **named: Context(*parts, **named, executor=elsewhere)
    )
    with pytest.raises(InputError, match="Leave out --executor"):
        sparring.run("practice", practised[0], out=tmp_path)


def test_the_example_is_valid_and_its_prompts_hold_no_memory(tiny):
    plan = set_up(Arguments("practice", ROOT / "examples/practice-training.toml"), None, dry=True)

    def tokens(pathway):
        config = msgspec.structs.replace(plan.config, settings=plan.protocol.settings(games="trust", pathways=pathway))
        return {load.input_tokens for load in plan.protocol.calls(config, "typical") if "evaluate" in load.stage}

    assert tokens("training") == tokens("none") != tokens("history")
