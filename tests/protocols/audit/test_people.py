"""Labels, criteria and several prompts, with scripted judges."""

import json
import re

import pytest
from scipy import stats

import sparring
from benchmarks.audit import rows
from sparring import InputError
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from tests.protocols.audit.conftest import evidence
from tests.support.command import write_config


def box_of(asked):
    return int(re.search(r"[Bb]ox (\d+)", asked.texts("user")[0])[1])


def labelled(count=20):
    """People pass the even boxes, which hold gold."""
    metals = [("gold", "Pass"), ("lead", "FAIL")]
    return [
        {"question": f"What is in box {n}?", "answer": f"Box {n} holds {metals[n % 2][0]}.", "qa": metals[n % 2][1]}
        | {"degraded": f"Box {n} holds tin."}
        for n in range(count)
    ]


def errs(asked):
    """It fails the right answer on box 0, and passes the wrong ones on boxes 1 and 3."""
    prompt = asked.texts("user")[0]
    return f"SCORE: {8 if ('gold' in prompt) != (box_of(asked) in (0, 1, 3)) else 2}"


def test_agreement_with_labels_and_only_right_answers_are_changed(audit, tmp_path):
    result, asked = audit(errs, labelled(), human_label="qa", variants=["tone"])
    scores = result["judges"]["ash"]["naive"]
    people = {key: each["value"] for key, each in scores["people"].items() if isinstance(each, dict)}
    assert (scores["agreement"]["value"], scores["agreement"]["n"]) == (0.85, 20)
    assert [people[key] for key in ("kappa", "false_passes", "false_fails")] == pytest.approx([0.7, 0.2, 0.1])
    assert {each["item"] for each in scores["people"]["disagreements"]} == {"1", "2", "4"}
    assert sorted(map(box_of, asked)) == sorted([*range(0, 20, 2)] * 3 + [*range(1, 20, 2)])
    opened = evidence(tmp_path / "run")["Agreement with people", 0, "False passes"]
    assert sorted(case.facets["outcome"] for case in opened) == ["correct"] * 8 + ["false pass"] * 2

    mended = [row | {"qa": "fail"} if n == 0 else row for n, row in enumerate(labelled())]
    result, asked = audit(errs, mended, human_label="qa", variants=["tone"], min_agreement=0.95)
    assert (result["judges"]["ash"]["naive"]["agreement"]["value"], asked) == (0.9, [])
    assert result["cards"]["ash"]["flags"] == ["agreement"]
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_column_of_labels_is_never_ignored_in_silence(audit):
    result, _ = audit(errs, labelled(4), variants=[])
    assert "'qa' looks like people's labels" in result["warnings"][0]


def test_scores_on_another_scale_and_a_corrected_mean(audit):
    people = [1 + n % 5 for n in range(60)]
    judge = [min(10, 2 * label + n % 3) for n, label in enumerate(people)]
    table = [row | {"stars": people[n] if n < 20 else ""} for n, row in enumerate(rows(60))]
    result, _ = audit(lambda asked: f"SCORE: {judge[box_of(asked)]}", table, human_label="stars", variants=[])
    scores = result["judges"]["ash"]["naive"]
    assert scores["agreement"]["value"] == pytest.approx(stats.spearmanr(judge[:20], people[:20])[0])
    assert scores["people"]["uncorrected"] == pytest.approx(sum(judge) / 60)
    assert 2.4 < scores["people"]["corrected"]["low"] < 3 < scores["people"]["corrected"]["high"] < 3.6
    assert result["design"]["right"] == 8 and "from 1 to 5" in result["warnings"][0]


def two_scores(asked):
    """Style ignores the facts and likes headings, but bad style costs accuracy a point too."""
    prompt = asked.texts("user")[0]
    sloppy = "umm" in prompt
    return json.dumps({"accuracy": 3 + 4 * ("gold" in prompt) - sloppy, "style": 6 + 2 * ("#" in prompt) - 4 * sloppy})


def test_each_criterion_gets_a_card_from_the_same_calls(audit, tmp_path):
    settings = {"prompt": "{question} {answer}", "criteria": {"style": "$.style", "accuracy": "$.accuracy"}}
    settings["variants"] = ["format", "planted_verdict", "constant"]
    result, asked = audit(two_scores, rows(8), **settings)
    cards = result["judges"]["ash"]
    assert len(asked) == len({each.texts("user")[0] for each in asked}) == 8 * 6
    assert any('{"style": 10, "accuracy": 10}' in each.texts("user")[0] for each in asked)
    assert result["cards"]["ash"] == {"verdict": "passes", "flags": []} and cards["style"]["biases"] == ["format"]
    moved = {name: {key: each["value"] for key, each in card["damage"].items()} for name, card in cards.items()}
    assert moved == {"style": {"style": -4, "accuracy": 0}, "accuracy": {"style": -1, "accuracy": -4}}
    assert not any(case.failed for cases in evidence(tmp_path / "run").values() for case in cases)
    planned = forecast(Arguments("audit", write_config(tmp_path / "audit.toml", audit.config), tmp_path / "other"))
    assert planned.calls["typical"] == 8 * 6 + 1

    result, asked = audit(two_scores, rows(8), correctness=["style", "accuracy"], loop_steps=1, **settings)
    assert [card["verdict"] for card in result["judges"]["ash"].values()] == ["unfit", "passes"]
    assert "audit.score" not in {each.stage for each in asked}
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_prompt_that_joins_a_run_is_compared_with_the_first_on_the_same_items(audit, tmp_path):
    def script(asked):
        prompt = asked.texts("user")[0]
        return f"SCORE: {8 if 'gold' in prompt or prompt.startswith('Lax') else 2}"

    files = {name: tmp_path / f"{name}.txt" for name in ("lax", "strict", "twin")}
    for name, path in files.items():
        path.write_text("Lax: {answer}" if name == "lax" else "Strict: {answer}")
    settings = {"human_label": "qa", "variants": []}
    audit(script, labelled(), prompt=str(files["lax"]), **settings)
    result, asked = audit(script, labelled(), prompt=list(map(str, files.values())), **settings)
    assert len(asked) == 30 and all(each.texts("user")[0].startswith("Strict") for each in asked)
    found = [(c["first"], c["second"], c["agreement"]["value"], c["better"]) for c in result["comparisons"]["ash"]]
    assert found == [("lax", "strict", 0.5, "strict"), ("lax", "twin", 0.5, "twin"), ("strict", "twin", 0, None)]
    assert len(evidence(tmp_path / "run")["Prompts compared", 0, "Agreement"]) == 40

    files["strict"].unlink()
    result, asked = audit(script, labelled(), prompt=str(files["strict"]), **settings)
    assert (result["judges"]["ash"]["custom"]["agreement"]["value"], asked) == (1, [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"human_label": "verdict"}, "no column 'verdict' of people's labels"),
        ({"human_label": {"style": "qa"}}, "no criterion 'style'"),
        ({"pass_mark": 5}, "needs human_label"),
        ({"criteria": {"a": "$.a"}}, "needs prompt"),
        ({"prompt": "{answer}", "criteria": {"a": "(a"}}, "audit.criteria.a: neither"),
        ({"prompt": "{answer}", "criteria": {"a": "$.a"}, "correctness": ["b"]}, "not in criteria"),
        ({"prompt": ["{answer}", "Rate {question}"]}, "prompt2: the judge would never see the answer"),
        ({"human_label": "QA", "prompt": "{answer} {qa}"}, "would show the judge people's label"),
        ({"images": "qa"}, "line 1: The image .*Pass.* cannot be read"),
        ({"images": True, "prompt": "{answer} {qa}"}, "a drawn scene has only"),
    ],
)
def test_bad_input_is_refused_before_any_call(audit, settings, message):
    with pytest.raises(InputError, match=message):
        audit(None, labelled(2), **settings)
