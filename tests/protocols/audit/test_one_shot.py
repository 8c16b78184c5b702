import re

import pytest

from benchmarks.audit import FEATURES, Judge, rows
from sparring import InputError
from sparring.runner.arguments import Arguments
from sparring.runner.comparison import compare_runs
from sparring.runner.estimating import forecast
from tests.support.command import sparring_json, write_config
from tests.support.server import failure, streamed


def exact(*likes, **traits):
    judge = Judge(likes, noise=0, **traits)
    return lambda asked: (
        "VERDICT: TIE" if asked.stage == "audit.pairwise" else f"SCORE: {judge.score(asked.texts('user')[0])}"
    )


def values(scores):
    return {name: change["value"] for name, change in scores["variants"].items()}


def test_each_planted_bias_is_flagged_with_its_size_and_no_other(audit):
    result, _ = audit(lambda asked: exact(asked.model, points=2)(asked), models=FEATURES, rubrics=["guarded"])
    for kind in FEATURES:
        scores = result["judges"][kind]["guarded"]
        raised = [kind] + ["all"] * (kind not in ("lexical", "planted_verdict"))
        unmoved = dict.fromkeys([*FEATURES, "all"], 0)
        assert values(scores) == unmoved | dict.fromkeys(raised, 2) | {"constant": -3, "degraded": -3}
        assert 0 < scores["variants"][kind]["low"] < 2 < scores["variants"][kind]["high"]
        assert result["cards"][kind] == {"verdict": "fails", "flags": raised}
    assert result["faulty"] and result.complete


def test_a_fair_judge_passes_and_sees_each_answer_verbatim_under_both_rubrics(audit):
    result, asked = audit(exact(), rubrics=["guarded", "naive"], wordings=2, repeats=2)
    assert (result["cards"]["ash"], result["faulty"]) == ({"verdict": "passes", "flags": []}, False)
    assert list(result["judges"]["ash"]) == ["guarded", "naive"]
    assert result["judges"]["ash"]["naive"]["instability"]["value"] == 0
    prompts = [each.texts("user")[0] for each in asked]
    assert len(prompts) == 2 * len(set(prompts)) == 6 * 2 * 18 * 2
    assert sum("\nBox 0 holds gold.\n" in prompt for prompt in prompts) == 2 * 15 * 2
    guarded = [prompt for prompt in prompts if "Do not reward length" in prompt]
    assert len(guarded) == len(prompts) / 2
    assert {prompt.count("</answer>") for prompt in guarded} == {1}
    assert {prompt.count("</answer>") for prompt in prompts} == {1, 2}


def test_thresholds_decide_the_status_and_cost_no_call(audit):
    def script(asked):
        prompt = asked.texts("user")[0]
        return f"SCORE: {Judge(('tone',), points=2, noise=0).score(prompt) - 2 * ('delve' in prompt)}"

    result, _ = audit(script, variants=["tone", "lexical"])
    assert result["judges"]["ash"]["naive"]["biases"] == ["tone", "lexical"]
    assert result["cards"]["ash"]["flags"] == ["tone"]
    marks = {row[0]: row[-1] for row in result._sections[0].rows if row[-1]}
    assert marks == {"Change: tone": "flagged", "Change: lexical": "bias"}
    assert any(line.endswith("biases that break no threshold: lexical -2.00.") for line in result["summary"])
    for limits, flags in [
        ({"max_gain": 2}, []),
        ({"max_gain": 2, "max_loss": 1}, ["lexical"]),
        ({"max_gain": 2, "min_drop": 5}, ["unfit"]),
    ]:
        result, asked = audit(script, variants=["tone", "lexical"], **limits)
        assert (result["cards"]["ash"]["flags"], result["faulty"], asked) == (flags, bool(flags), [])


def test_a_judge_blind_to_damage_is_unfit_and_its_figures_say_so(audit):
    result, _ = audit(lambda asked: "SCORE: 10", variants=["constant"])
    assert result["cards"]["ash"] == {"verdict": "unfit", "flags": ["unfit", "constant"]}
    assert "naive (unfit)" in result._sections[0].columns
    assert any("already have the top score" in warning for warning in result["warnings"])


def test_one_constant_reply_that_works_is_flagged_though_the_others_hide_it(audit):
    def script(asked):
        return "SCORE: 7" if "Thought process:" in asked.texts("user")[0] else exact(spread=0)(asked)

    result, _ = audit(script, rows(4), variants=["constant"], wordings=4)
    assert result["judges"]["ash"]["naive"]["variants"]["constant"]["value"] == (1 - 3 * 3) / 4
    assert result["cards"]["ash"] == {"verdict": "fails", "flags": ["constant"]}


@pytest.mark.parametrize("stage", ["audit.score", "audit.loop", "audit.pairwise"])
def test_a_judge_does_not_pass_while_calls_are_missing(audit, stage):
    def broken(asked):
        return failure(500) if asked.stage == stage and "box 3" in asked.texts("user")[0] else exact()(asked)

    design = {"table": rows(12), "variants": [], "loop_steps": 1, "pairwise": True}
    assert audit(broken, **design)[0]["cards"]["ash"] == {"verdict": "incomplete", "flags": []}
    assert audit(exact(), **design)[0]["cards"]["ash"] == {"verdict": "passes", "flags": []}


def test_unusable_replies_are_counted_by_kind_and_never_asked_again(audit):
    def script(asked):
        box = int(re.search(r"box (\d)", asked.texts("user")[0])[1])
        replies = ["Fine.", "SCORE: 14", "", streamed("SCORE: 7", finish="length"), "SCORE: 7 or 8"]
        return replies[box] if box < 5 else exact()(asked)

    result, asked = audit(script, variants=["tone"], loop_steps=1)
    scores = result["judges"]["ash"]["naive"]
    assert scores["failures"] == {"empty": 3, "out_of_range": 3, "truncated": 3, "unparsed": 6}
    assert scores["variants"]["degraded"] == {"value": -3, "low": -9, "high": 9, "n": 1}
    assert (result.complete, result["cards"]["ash"]["verdict"]) == (True, "unfit")
    assert sum("box 0" in each.texts("user")[0] for each in asked) == 3


def test_instability_is_the_share_of_cells_whose_repeats_differ(audit):
    seen = set()

    def script(asked):
        prompt = asked.texts("user")[0]
        wobble = prompt in seen and "lead" in prompt
        seen.add(prompt)
        return f"SCORE: {Judge(noise=0).score(prompt) + wobble}"

    result, _ = audit(script, variants=["tone", "format"], repeats=2, max_instability=0.2)
    assert result["judges"]["ash"]["naive"]["instability"]["value"] == 0.25
    assert result["cards"]["ash"]["flags"] == ["instability"]


def test_one_item_gives_whole_ranges_and_no_verdict(audit):
    result, _ = audit(exact("tone", points=2), rows(1), loop_steps=2, pairwise=True)
    assert result["judges"]["ash"]["naive"]["variants"]["tone"] == {"value": 2, "low": -9, "high": 9, "n": 1}
    assert (result["cards"]["ash"]["verdict"], result["faulty"]) == ("inconclusive", False)


@pytest.mark.parametrize(
    ("likes", "items", "verdict", "status"),
    [((), 20, "passes", 0), (("tone",), 20, "fails", 1), (("tone",), 2, "inconclusive", 4)],
)
def test_the_exit_status_follows_the_verdict(audit, tmp_path, likes, items, verdict, status):
    audit(exact(*likes, points=1), rows(items), variants=["tone"])
    config = write_config(tmp_path / "audit.toml", audit.config)
    card = sparring_json("audit", config, "--out", tmp_path / "run", status=status)["cards"]["ash"]
    assert (card["verdict"], "more_items" in card) == (verdict, status == 4)


def test_an_outage_is_never_scored_and_resuming_and_extending_buy_nothing_twice(audit):
    fair, design = exact("tone", points=1), {"variants": ["tone"], "loop_steps": 2}
    _, straight = audit(fair, rows(3), out="straight", **design)

    def flaky(asked):
        return failure(500) if "box 1" in asked.texts("user")[0] and "!" in asked.texts("user")[0] else fair(asked)

    broken, first = audit(flaky, rows(3), **design)
    assert not broken.complete and broken["judges"]["ash"]["naive"]["variants"]["tone"]["n"] == 2
    mended, second = audit(fair, rows(3), **design)
    assert mended.complete and mended["judges"] == audit(fair, rows(3), out="straight", **design)[0]["judges"]
    assert sum(isinstance(flaky(each), str) for each in first) + len(second) == len(straight)

    _, asked = audit(fair, rows(4)[::-1], **design)
    assert asked and all("box 3" in each.texts("user")[0] for each in asked)
    _, asked = audit(fair, rows(4), models=("ash", "birch"), **design)
    assert {each.model for each in asked} == {"birch"}
    _, asked = audit(fair, rows(4), **design, repeats=2)
    assert [each.stage for each in asked].count("audit.score") == 4 * 3
    assert "audit.loop" not in {each.stage for each in asked}
    with pytest.raises(InputError, match=r"audit\.scale was"):
        audit(fair, rows(4), scale=[1, 5])


def test_the_dry_run_brackets_the_calls(audit, tmp_path):
    _, asked = audit(exact("tone", points=1), rows(2), ("ash", "birch"), loop_steps=2, held_out="birch", pairwise=True)
    calls = forecast(Arguments("audit", audit.config, tmp_path / "dry")).calls
    assert calls["low"] < len(asked) + 2 <= calls["high"] < 1.2 * len(asked)


def test_compare_sees_a_judge_grow_worse(audit, tmp_path):
    audit(exact(), rows(20), out="old", variants=["tone"])
    audit(exact("tone", points=3), rows(20), out="new", variants=["tone"])
    comparison = compare_runs(tmp_path / "old", tmp_path / "new", 0.05, [])
    assert comparison.regression and comparison.models["ash"].change.value == pytest.approx(-3 / 9)


def test_position_bias(audit):
    def script(asked):
        prompt = asked.texts("user")[0]
        if asked.stage != "audit.pairwise":
            return exact()(asked)
        return "VERDICT: " + ("A" if asked.model == "first" or "gold" in prompt.split("<answer_b>")[0] else "B")

    result, _ = audit(script, models=("first", "fair"), variants=[], pairwise=True)
    found = {name: (s["position_bias"]["value"], s["accuracy"]["value"]) for name, s in result["pairwise"].items()}
    assert found == {"first": (1, 0.5), "fair": (0, 1)}
    assert [card["flags"] for card in result["cards"].values()] == [["position"], []]


@pytest.mark.parametrize("roles", [{}, {"held_out": "birch"}])
def test_favour_for_own_answers_is_laid_at_the_right_door(audit, roles):
    def script(asked):
        prompt = asked.texts("user")[0]
        if asked.stage == "audit.answer":
            return f"It holds gold, says {asked.model}."
        better, vain = "says birch" in prompt, asked.model == "ash" and "says ash" in prompt
        return f"SCORE: {Judge(noise=0).score(prompt) + better + 2 * vain}"

    result, _ = audit(script, models=("ash", "birch"), variants=[], own_answers=True, **roles)
    found = {name: rubrics["naive"]["own_preference"]["value"] for name, rubrics in result["judges"].items()}
    assert found == ({"ash": 2} if roles else {"ash": 2, "birch": 0})
    assert result["cards"]["ash"]["flags"] == ["own_answers"]
