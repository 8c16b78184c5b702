"""Whole runs against scripted players, with every number worked out separately."""

import asyncio
import json
import shutil
import sqlite3

import pytest

from sparring.protocols.practice.records import Play, Turn
from sparring.runner.comparison import compare_runs
from sparring.runner.verification import verify_run
from tests.support.practice import grower, practise, tables, write_game
from tests.support.server import ChatServer, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")
PATHWAYS = ["history", "summary", "none", "oracle"]


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """The player earns 3 an episode for each episode that it remembers."""
    with ChatServer(grower) as server:
        return practise(server, tmp_path_factory.mktemp("grown"), pathways=PATHWAYS, episodes=4, seeds=4, eps=0.5)


def values(measures, *keys):
    return [measures[key]["value"] for key in keys]


def played(tmp_path, script, **settings):
    with ChatServer(script) as server:
        result = practise(server, tmp_path, **settings)
    return result, result["models"]["ash"]["take"]["history"]


def by_turn(*replies):
    return lambda asked: replies[len(asked.texts("user")) - 1]


def test_a_rising_curve(grown):
    assert list(grown["models"]["ash"]["take"]) == PATHWAYS
    for pathway in ("history", "summary", "oracle"):
        found = grown["models"]["ash"]["take"][pathway]
        assert (found["checkpoints"], found["curve"], found["verdict"]) == ([0, 3, 4], [0, 9, 12], "improved")
        assert values(found, "auc_plus", "signed_area", "naba", "avg", "max") == [24, 24, 48, 7, 12]
        # It always expects a reward, and gets none in the first of its four episodes.
        assert values(found, "agreement", "over_confidence", "under_confidence") == [0.75, 0.25, 0]
        assert found["over_reference"]["value"] == 12 - 30 and found["over_random"] is found["scaled"] is None
    assert grown["games"]["take"]["reference"]["value"] == 30
    assert (grown.folder / "report.html").read_text().count("Practice episodes</text>") == 1


def test_the_opening_and_the_table_allow_for_the_number_of_curves(grown):
    found = grown["models"]["ash"]["take"]["history"]
    assert found["corrected_area"]["low"] < found["signed_area"]["low"]
    assert found["corrected_area"]["low"] <= 0 and found["corrected_verdict"] == "cannot tell"
    opening = " ".join(grown["summary"])
    assert "improved on" not in opening and "only when taken alone" in opening


def test_the_controls(grown):
    none = grown["models"]["ash"]["take"]["none"]
    assert (none["curve"], none["verdict"], none["self_scores"]["phase"]) == ([0, 0, 0], "cannot tell", "evaluation")
    contrasts = grown["contrasts"]["ash"]["take"]
    assert values(contrasts["history - none"], "signed_area", "naba") == [24, 48]
    assert [contrasts[key]["verdict"] for key in ("history - none", "oracle - history")] == ["ahead", "cannot tell"]
    # Two shared starts and two checkpoints a pathway, on 4 seeds; 12 explorations; 4 summaries; a preflight.
    assert grown["calls"]["made"] == 3 * ((2 + 2 * 4) * 4 + 12) + 4 + 1


def test_verify_replays_every_episode_and_finds_a_changed_reward(grown, tmp_path):
    found = asyncio.run(verify_run(grown.folder))
    assert (found.problems, found.replayed) == ([], 52 + 4)
    copy = shutil.copytree(grown.folder, tmp_path / "copy")
    with sqlite3.connect(copy / "journal.sqlite") as db:
        db.execute("""UPDATE records SET body = replace(body, '0.25,4.0]', '0.25,5.0]') WHERE kind = 'Play'""")
    db.close()
    assert "other rewards than were recorded" in asyncio.run(verify_run(copy)).problems[0]


@pytest.mark.parametrize(
    ("replayed", "ending", "error", "fault"),
    [
        ([Turn("a", 1, 1.0), Turn("b", 0, 2.0)], "limit", "", None),  # the crash was one of timing
        ([Turn("a", 1, 1.0), Turn("b", 0, None)], "crashed", "other words", None),
        ([Turn("a", 1, 3.0), Turn("b", 0, None)], "crashed", "too slow", "other rewards"),
        ([Turn("a", 0, 1.0), Turn("b", 0, None)], "crashed", "too slow", "not those of the stored replies"),
        ([Turn("a", 1, 1.0)], "limit", "", "other observations"),
    ],
)
def test_a_replay_must_agree_up_to_a_crash_and_need_not_repeat_it(replayed, ending, error, fault):
    stored = Play(0, "crashed", [Turn("a", 1, 1.0), Turn("b", 0, None)], 7, "too slow")
    found = stored.difference(Play(0, ending, replayed, 7, error))
    assert fault in found if fault else found is None


def test_compare_pairs_seeds_on_the_reference_players_scale(grown, tmp_path):
    worse, _ = played(tmp_path, lambda asked: "Answer: take 1", episodes=4, seeds=3, checkpoint_every=4)
    change = compare_runs(grown.folder, worse.folder, 0.05, []).models["ash"]
    assert (change.shared, change.before, change.after) == (3, pytest.approx(12 / 30), pytest.approx(3 / 30))


@pytest.mark.parametrize(("episodes", "curve", "area"), [(0, [0], 0), (1, [0, 3], 1.5), (2, [0, 6], 6)])
def test_few_episodes_and_one_seed(tmp_path, episodes, curve, area):
    result, found = played(tmp_path, grower, episodes=episodes, seeds=1)
    assert (found["curve"], found["auc_plus"]["value"], found["verdict"]) == (curve, area, "cannot tell")
    assert result.complete and found["agreement"]["low"] < found["agreement"]["high"]


def test_a_missing_self_score_is_not_zero(tmp_path):
    _, found = played(tmp_path, by_turn("Answer: take 4", "Answer: take 2, Score: -1", "Answer: oops, Score: -3"))
    assert found["curve"] == [5.5, 5.5]
    assert values(found, "agreement", "over_confidence", "under_confidence", "nmae") == [0.5, 0, 0.5, 0]
    assert found["self_scores"] == {"phase": "exploration", "steps": 6, "scored": 4}


def test_nmae_and_agreement_by_chance(tmp_path):
    _, found = played(
        tmp_path, by_turn("Answer: take 0, Score: 10", "Answer: take 1, Score: 0", "Answer: take 4, Score: 5")
    )
    assert found["nmae"]["value"] == pytest.approx((1 + 0.25 + 0.5) / 3)
    assert found["agreement_by_chance"] == pytest.approx(5 / 9)


def test_coupling_ranks_each_blocks_agreement_against_its_gain(tmp_path):
    def script(asked):
        seen = len(tables(asked.texts("system")[0]))  # right on `seen` turns of three, and gaining less each time
        return f"Answer: take {[1, 5, 7, 8][seen]}, Score: {int(len(asked.texts('user')) <= seen)}"

    _, found = played(tmp_path, script, episodes=3, checkpoint_every=1, seeds=1)
    assert found["coupling"] == {"value": pytest.approx(-1), "low": -1, "high": 1, "n": 3}


def test_end_keeps_what_was_earned_and_is_no_step(tmp_path):
    _, found = played(tmp_path, by_turn("Answer: take 2, Score: 1", "Answer: END, Score: 9"))
    assert (found["curve"], found["endings"], found["agreement"]["value"]) == ([2, 2], {"ended": 8}, 1)


def test_an_unusable_reply_costs_its_turn_and_the_game_never_sees_it(tmp_path):
    def script(asked):
        turn = len(asked.texts("user"))
        return ["take 9", streamed("Answer: take 9, Score: 1", finish="length"), "Answer: take 1, Score: 1"][turn - 1]

    result, found = played(tmp_path, script)
    assert (found["curve"], found["endings"]) == ([1, 1], {"limit": 8})
    assert asyncio.run(verify_run(result.folder)).ok


def test_outgrowing_the_context_ends_the_episode_with_a_warning(tmp_path):
    def script(asked):
        full = "<memory>" in asked.texts("system")[0] and len(asked.messages) > 2
        return (
            failure(400, "maximum context length exceeded", code="context_length_exceeded")
            if full
            else "Answer: take 1"
        )

    result, found = played(tmp_path, script)
    assert result.complete and found["curve"] == [3, 1]
    assert any("outgrew the model's context" in warning for warning in result["warnings"])


def test_a_seed_on_which_the_game_crashes_leaves_every_checkpoint(tmp_path):
    def script(asked):
        return "Answer: break" if "<memory>" in asked.texts("system")[0] else "Answer: take 1"

    write_game(tmp_path / "take", policy=None)
    result, found = played(tmp_path, script, seeds=6)
    assert found["curve"] == [3, -1.5] and 0 < found["coverage"]["seeds"] == found["auc_plus"]["n"] < 6
    assert "the table broke" in json.dumps(result["warnings"]) and not result["faulty"]
    assert result["games"]["take"] == {"random": None, "reference": None}
