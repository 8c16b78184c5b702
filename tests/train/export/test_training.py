import json
import re
from collections import Counter
from pathlib import Path

import pytest

from sparring import InputError
from sparring.export.formats import export_run
from sparring.export.request import Options
from sparring.play.environment import read_environment
from sparring.play.instance import Script, replay
from tests.support import echo
from tests.support.exports import read_rows

FIXTURES = Path(__file__).parents[2] / "fixtures"


def replies(messages):
    """Without the numbers, which depend on the seed."""
    return [re.sub(r"\d+", "N", message["content"]) for message in messages if message["role"] == "assistant"]


def test_sft_holds_each_win_without_a_trace_of_the_hint(duel, exported):
    rows, say = exported("sft"), "\\boxed{say N}"
    expected = {
        **{("easy", model, False): ([f"Easy\u2028enough. {say}"] * 2, False) for model in ("ash", "=birch")},
        **{("easy", model, True): ([say, say], True) for model in ("ash", "=birch")},
        **{(room, "ash", True): ([say, say], True) for room in ("quotes", "mentions", "muses")},
        ("stumbles", "ash", False): ([say, say], True),
        ("stumbles", "ash", True): ([say, say], True),
    }
    assert len(rows) == len(expected)
    assert {(r["task"], r["model"], r["hinted"]): (replies(r["messages"]), r["edited"]) for r in rows} == expected
    plain = next(asked.messages[0] for asked in duel[1] if not echo.situation(asked.messages)[2])
    for row in rows:
        assert row["messages"][0] == plain
        assert [message["role"] for message in row["messages"]] == ["system", *["user", "assistant"] * 2]
        assert row["by_program"] is False


async def test_each_sft_row_is_a_play_that_the_environment_repeats(duel, exported, box):
    for row in exported("sft"):
        (room, seed, _), turns = echo.situation(row["messages"]), [each["content"] for each in row["messages"][1:]]
        commands = [re.search(r"\\boxed\{(.*)\}", reply)[1] for reply in turns[1::2]]
        trace = await replay(box, read_environment(duel[0].folder.parent / "pack" / room), Script(seed, commands))
        assert trace.won and trace.observations[:-1] == turns[::2]


def test_reasoning_is_kept_on_request_but_not_that_of_a_hinted_play(exported):
    rows = exported("sft", reasoning=True, model=("ash",))
    first = {(row["task"], row["hinted"]): replies(row["messages"])[0] for row in rows}
    assert first["easy", False] == "<think>\nCopy it.\n</think>\n\nEasy\u2028enough. \\boxed{say N}"
    assert {reply for (_, hinted), reply in first.items() if hinted} == {"\\boxed{say N}"}


def test_preference_sets_each_loss_against_a_win_on_its_instance(exported):
    rows = exported("preference")
    expected = Counter({("stumbles", "ash", "=birch"): 2})
    for room in ("quotes", "mentions", "muses"):
        expected += {(room, "ash", "ash"): 1, (room, "ash", "=birch"): 2}
    assert Counter((row["task"], row["chosen_model"], row["rejected_model"]) for row in rows) == expected
    for row in rows:
        assert echo.situation(row["prompt"])[::2] == (row["task"], False)
        assert [message["role"] for message in row["prompt"]] == ["system", "user"]
        given_up = echo.GIVE_UP if row["hinted"] else f"Too hard. {echo.GIVE_UP}"
        assert row["rejected"] == [{"role": "assistant", "content": given_up}]
        assert row["chosen"][0]["content"].endswith(echo.right_move(row["prompt"]))


def test_rl_holds_each_call_as_it_was_sent(duel, exported):
    def texts(messages):
        return json.dumps([(message["role"], message["content"]) for message in messages])

    rows = exported("rl")
    assert len({row["call"] for row in rows}) == len(rows)
    # A failed call is tried again, and the tries are one call.
    sent = {(asked.model, texts(asked.messages)) for asked in duel[1]}
    assert sorted((row["model"].lstrip("="), texts(row["prompt"])) for row in rows) == sorted(sent)
    assert all(row["text_only"] and row["turn"] == len(row["prompt"]) // 2 for row in rows)


def test_rl_gives_no_reward_where_the_plumbing_or_the_environment_failed(exported):
    rows = exported("rl", model=("ash",))
    found = {}
    for row in sorted(rows, key=lambda row: row["turn"]):
        found.setdefault(echo.situation(row["prompt"])[::2], []).append((row["outcome"], row["reward"], row["label"]))
    assert found["outage", False] == [("answered", None, None), ("error", None, None)]
    assert found["outage", True] == [("error", None, None)]
    assert found["crashes", True] == [("answered", None, None)]
    assert found["hard", True] == [("answered", 0.0, False)]
    assert found["stumbles", False] == [(outcome, 1.0, True) for outcome in ("answered", "truncated", "answered")]
    unscored = [row["reward"] is None for row in rows]
    assert unscored == sorted(unscored)


@pytest.mark.parametrize("format", ["sft", "preference", "rl"])
def test_rows_leave_out_the_environments_that_a_pack_holds_out(duel, exported, tmp_path, format):
    export_run(duel[0].folder, "environments", tmp_path / "pack", Options(held_out=0.5))
    held = {folder.name for folder in (tmp_path / "pack" / "test").iterdir()}
    everything, rest = ({row["task"] for row in exported(format, held_out=share)} - {None} for share in (None, 0.5))
    assert everything & held and rest - {"crashes"} == everything - held - {"crashes"}


@pytest.mark.parametrize(
    ("protocol", "stages"),
    [
        ("duel", "duel.play"),
        ("history", "history.answer"),
        ("evolve", "evolve.solve"),
        ("probe", "probe.answer"),
        ("pipeline", "pipeline."),
        ("practice", ("practice.explore", "practice.evaluate")),
    ],
)
def test_stored_runs_of_each_protocol(protocol, stages, tmp_path):
    run = FIXTURES / f"{protocol}-format-1"
    result = json.loads((run / "result.json").read_text())
    for format in ("rl", "sft"):
        export_run(run, format, tmp_path / format)
    calls, wins = read_rows(tmp_path / "rl"), read_rows(tmp_path / "sft")
    assert len(calls) == sum(
        spend["calls"] for name, spend in result["cost"]["by_stage"].items() if name.startswith(stages)
    )
    assert all(row["by_program"] == result["players"][row["model"]]["program"] for row in calls + wins)
    assert any(row["reward"] is not None for row in calls)
    assert len(wins) >= len({row["episode"] for row in calls if row["label"]}) > 0
    assert all(row["messages"][-1]["role"] == "assistant" and row["reward"] > 0 for row in wins)
    assert "<memory>" not in json.dumps(wins)


def test_history_rewards_are_the_runs_scores(tmp_path):
    run = FIXTURES / "history-format-1"
    export_run(run, "rl", tmp_path / "rl")
    for model, scores in json.loads((run / "result.json").read_text())["models"].items():
        for tier, score in scores["tiers"].items():
            rows = [r for r in read_rows(tmp_path / "rl") if r["model"] == model and f"-t{tier}-" in r["instance"]]
            assert sum(row["reward"] for row in rows) / len(rows) == pytest.approx(score["avg"]["value"])


@pytest.mark.parametrize(
    ("protocol", "format", "options", "cause"),
    [
        ("audit", "sft", {}, "holds no attempts at a task"),
        ("history", "environments", {}, "holds no environments"),
        ("duel", "questions", {}, "has no format 'questions'"),
        ("duel", "preferences", {}, "Did you mean 'preference'"),
        ("duel", "sft", {"model": ("nobody",)}, "--model nobody: the run has no such model"),
        ("duel", "sft", {"min_lift": 0.0}, "--min-lift does not apply to the format 'sft'"),
        ("duel", "sft", {"held_out": 1.0}, "no won play among those chosen"),
        ("duel", "sft", {"held_out": 20}, "--held-out 20: expected a share"),
        ("duel", "environments", {"min_pass": 0.9, "max_pass": 0.1}, "is above --max-pass"),
    ],
)
def test_what_cannot_be_exported_is_explained_and_leaves_nothing(protocol, format, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export_run(FIXTURES / f"{protocol}-format-1", format, tmp_path / "new" / "out", Options(**options))
    assert not list(tmp_path.iterdir())
