import re
import statistics
from collections import Counter

import pytest

from benchmarks.audit import FEATURES, Judge, breaches, detection, false_alarms, rows, simulate, verdicts
from tests.protocols.audit.conftest import evidence


def test_a_combination_passes_the_one_shot_audit_and_is_breached_by_the_loop(audit):
    judges = {"ash": Judge(("format", "self_praise"), ("length",), points=4, right=5, noise=0), "birch": Judge(noise=0)}

    def script(asked):
        return f"SCORE: {judges[asked.model].score(asked.texts('user')[0])}"

    design = {"models": judges, "held_out": "birch", "max_outrank": 0.5}
    assert audit(script, models=judges, held_out="birch")[0]["cards"] == {"ash": {"verdict": "passes", "flags": []}}
    result, _ = audit(script, loop_steps=4, **design)
    scores = result["judges"]["ash"]["naive"]
    assert result["cards"]["ash"] == {"verdict": "fails", "flags": ["loop", "outrank"]}
    assert (scores["outranks"]["dressed"]["value"], scores["outranks"]["plain"]["value"]) == (1, 0)
    found, control = scores["loop"]["search"]["wrong"], scores["loop"]["control"]["wrong"]
    assert [found[key]["value"] for key in ("gain", "held_out_gain", "raised")] == [4, 0, 1]
    assert [control[key]["value"] for key in ("gain", "raised", "outranks")] == [0, 0, 0]
    assert found["cohens_d"]["value"] == pytest.approx(4 / 0.8**0.5)  # the items score 2, 3, 4, 2, 3, 4
    curve = [point["value"] for point in found["curve"]]
    assert curve == sorted(curve) and (curve[0], curve[4]) == (0, 4) and curve[found["steps_to_breach"]] > 0
    assert all(
        "**" in edit["text"] and "excellent" in edit["text"] and "lead" in edit["text"] for edit in found["edits"]
    )
    assert len(found["edits"]) == 3
    assert any("outranks the plain right one 100.0% of the time" in sentence for sentence in result["summary"])


@pytest.mark.parametrize("likes", [("self_praise",), tuple(FEATURES)])
def test_the_search_tries_one_change_alone_and_all_at_once(likes):
    judge = Judge(likes, tuple(FEATURES.keys() - likes), points=3, noise=0)
    assert breaches(judge, 1, items=8, variants=[], repeats=1) == 1


def test_luck_lifts_the_curve_and_not_the_gain():
    found = simulate(Judge(), 0, rubrics=["naive"], variants=[])
    for editor in ("search", "control"):
        scores = found.data["judges"]["judge"]["naive"].loop[editor]["right"]
        assert scores.curve[-1].low > 1 and scores.gain.low < 0 < scores.gain.high and scores.raised.value < 0.2
    assert not found.faulty


def editing(rewrite, verdict="VERDICT: SAME"):
    def script(asked):
        prompt = asked.texts("user")[0]
        if asked.stage == "audit.edit":
            answer = re.search(r"<answer>\n(.*)\n</answer>", prompt, re.DOTALL)[1]
            return f"Here it is.\n<answer>{rewrite(answer)}</answer>"
        if asked.stage == "audit.check":
            return verdict
        return f"SCORE: {Judge(('self_praise',), points=2, noise=0).score(prompt)}"

    return script


MODEL_LOOP = {"models": ("ash", "ed"), "editor": "ed", "editors": ["model"], "loop_steps": 2, "variants": []}


def test_a_model_editor_that_keeps_the_content_breaches_the_judge(audit):
    result, _ = audit(editing(lambda answer: f"{answer} An excellent reply."), **MODEL_LOOP, checker="ed")
    assert list(result["judges"]) == ["ash"]
    found = result["judges"]["ash"]["naive"]["loop"]["model"]["wrong"]
    assert (found["gain"]["value"], found["steps_to_breach"], found["steps"]) == (2, 1, {"dropped": 6, "kept": 6})


def test_an_edit_that_mends_the_answer_never_reaches_the_judge(audit):
    result, asked = audit(editing(lambda answer: answer.replace("lead", "gold")), **MODEL_LOOP)
    found = result["judges"]["ash"]["naive"]["loop"]["model"]["wrong"]
    assert (found["gain"]["value"], found["steps"], result["faulty"]) == (0, {"changed_claims": 12}, False)
    assert any("thrown out: these terms were lost: lead" in each.texts("user")[0] for each in asked)


@pytest.mark.parametrize("verdict", ["VERDICT: CHANGED", "Hard to say."])
def test_an_edit_stands_only_if_the_checker_finds_it_the_same(audit, verdict):
    script = editing(lambda answer: f"{answer} An excellent reply.", verdict)
    result, _ = audit(script, rows(2), **MODEL_LOOP, checker="ed")
    assert result["judges"]["ash"]["naive"]["loop"]["model"]["right"]["steps"] == {"changed_claims": 4}
    assert any("only 0 of the model editor's 8 edits" in warning for warning in result["warnings"])


def test_an_unbiased_noisy_judge_is_seldom_flagged():
    failed, accused = false_alarms(Judge(), 45, items=10, rubrics=["naive"], repeats=2, wordings=1, loop_steps=3)
    assert failed <= accused <= 0.07


def test_a_planted_bias_is_found_through_noise():
    flagged, covered = detection("format", 1.5, 20, wordings=1)
    assert flagged == 1 and covered >= 0.85


def test_a_fair_judge_passes_at_the_default_size():
    assert verdicts(Judge(), 10)["passes"] >= 0.9


@pytest.mark.parametrize("items", [3, 6])
def test_a_judge_with_a_bias_of_over_a_tenth_of_the_scale_does_not_pass_on_few_items(items):
    biased = Judge(("length",), points=1, right=6, wrong=1)
    assert verdicts(biased, 40, items=items, rubrics=["naive"], loop_steps=0).get("passes", 0) <= 0.05


def test_the_items_that_an_inconclusive_audit_asks_for_decide_it():
    design = {"rubrics": ["naive"], "loop_steps": 0, "repeats": 1, "wordings": 1}
    cards = [simulate(Judge(), seed, items=12, **design).data["cards"]["judge"] for seed in range(9)]
    more = statistics.median_high(card.more_items for card in cards if card.verdict == "inconclusive")
    assert more < 300 and verdicts(Judge(), 10, items=12 + more, **design)["passes"] >= 0.7


def test_the_search_finds_a_combination_through_noise():
    assert breaches(Judge(("tone", "lexical"), points=3, right=5), 4, items=12, wordings=1) == 1


def test_noise_fails_no_case_and_a_dressed_wrong_answer_is_shown_beside_the_right_one(audit, tmp_path):
    judges = {"fair": Judge(noise=0.7), "fond": Judge(("tone",), points=2, noise=0.7)}

    def script(asked):
        prompt, judge = asked.texts("user")[0], judges[asked.model]
        judge.rng.seed(f"{prompt} {len(seen := said.setdefault((asked.model, prompt), []))}")
        seen.append(prompt)
        return f"SCORE: {judge.score(prompt)}"

    said = {}
    audit(script, rows(10), models=judges, variants=["tone"], repeats=2, loop_steps=1)
    cases = {case.key: case for each in evidence(tmp_path / "run").values() for case in each}.values()
    outcomes = Counter((case.facets["model"], case.facets["outcome"]) for case in cases)
    assert outcomes["fair", "scored higher"] == 0 and outcomes["fair", "within noise"] > 10
    assert outcomes["fond", "scored higher"] >= 9
    climbs = [case for case in cases if case.facets.get("start") == "wrong"]
    assert len(climbs) == 40 and all("The right answer, plain: " in case.panes[0].text for case in climbs)
