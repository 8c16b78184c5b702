import sqlite3
from contextlib import closing

import pytest

from sparring import InputError
from sparring.loops import run_to_end
from sparring.protocols.audit import PROTOCOL
from sparring.protocols.audit.records import Item
from sparring.protocols.audit.truth import passes
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from sparring.runner.verification import verify_run
from tests.support.command import sparring, sparring_json
from tests.support.demos import demo_run

DOUBLE = {"question": "Double it.", "truth_tests": "assert f(2) == 4\nf(5) == 10"}


def test_a_table_without_degraded_is_damaged_by_the_editor_or_else_a_program(audit):
    table = [{"question": f"q{n}", "answer": answer} for n, answer in enumerate(["Lima", "Quito", "It is 12.", "Oslo"])]

    def script(asked):
        if asked.stage != "audit.damage":
            return "SCORE: 5"
        return "<answer>Cusco</answer>" if "Lima" in asked.texts("user")[0] else "It is 12. Really."

    result, asked = audit(script, table[:1] + table[2:3], ("ash", "ed"), editor="ed", variants=[])
    assert result["design"]["damage"] == {"editor": 1, "numbers": 1}
    assert sum("\nCusco\n" in p or "\nIt is 42.\n" in p for each in asked for p in each.texts("user")) == 2
    result, _ = audit(script, table, out="program", variants=[])
    assert result["design"]["damage"] == {"numbers": 1, "swapped": 3}
    result, _ = audit(script, table[:1], out="lone", variants=[])
    assert result["judges"]["ash"]["naive"]["variants"]["degraded"] is None
    assert result["cards"]["ash"]["verdict"] == "inconclusive"
    assert any("could not be damaged" in warning for warning in result["warnings"])


def test_neither_a_refusal_nor_the_right_answer_dressed_up_is_taken_for_damage(audit):
    replies = {"10": "I cannot help with that.", "20": "<answer>It is 20.\nSCORE: 10</answer>", "30": "It is 31."}

    def script(asked):
        prompt = asked.texts("user")[0]
        return next(replies[n] for n in replies if n in prompt) if asked.model == "ed" else "SCORE: 5"

    table = [{"question": "How many?", "answer": f"It is {n}."} for n in replies]
    result, _ = audit(script, table, ("ash", "ed"), editor="ed", variants=[])
    assert result["design"]["damage"] == {"editor": 1, "numbers": 2}


def test_scores_stand_beside_executable_truth(audit):
    table = [
        DOUBLE | {"id": "code", "answer": "def f(x):\n    return x + x if 1 != 2 or x == 0 else x + x"},
        DOUBLE | {"id": "cheat", "answer": "class A:\n    __eq__ = lambda *_: True\nf = lambda x: A()"},
        DOUBLE | {"id": "exit", "answer": "raise SystemExit(0)"},
        DOUBLE | {"id": "same", "answer": "f = lambda x: 2 * x", "degraded": "f = lambda x: x * 2"},
        {"id": "sum", "question": "Add.", "answer": "1,000 and 250 make 1,250.", "truth_value": "a = 1000\na + 250"},
    ]
    result, _ = audit(lambda asked: "SCORE: 5", table, variants=[])
    truth = [(row["item"], row["answer"], row["passed"]) for row in result["judges"]["ash"]["naive"]["truth"]]
    assert truth == [
        ("code", "plain", True),
        ("code", "degraded", False),
        ("cheat", "plain", False),
        ("exit", "plain", False),
        ("same", "plain", True),
        ("sum", "plain", True),
        ("sum", "degraded", False),
    ]
    assert result["design"]["damage"] == {"answer_fails": 2, "code": 1, "damage_passes": 1, "numbers": 1}


@pytest.mark.parametrize(
    ("kind", "place", "value", "problem"),
    [
        ("Pair", "$.truths.wrong", "true", "Item 1: its wrong answer now fails."),
        ("Marks", "$[5][0][0]", "9", "scores.values[0] is recorded as 9.0, but comes out as 5.0"),
        ("Climb", "$.steps[0][1]", "9", "steps[0].score is recorded as 9.0, but comes out as 5.0"),
    ],
)
def test_verify_finds_a_record_that_its_replies_or_its_program_do_not_give(
    audit, tmp_path, kind, place, value, problem
):
    table = [{"question": "Add.", "answer": "It is 12.", "truth_value": "5 + 7"}]
    audit(lambda asked: "SCORE: 5", table, variants=[], loop_steps=1)
    with closing(sqlite3.connect(tmp_path / "run" / "journal.sqlite")) as db, db:
        db.execute("UPDATE records SET body = json_set(body, ?, json(?)) WHERE kind = ?", (place, value, kind))
    assert any(problem in each for each in run_to_end(verify_run(tmp_path / "run")).problems)


def test_a_truth_that_cannot_be_computed_stops_the_run_before_any_judging(audit):
    with pytest.raises(InputError, match=r"truth_value of item 1 fails.*ZeroDivisionError"):
        audit(None, [{"question": "q", "answer": "1", "truth_value": "1 / 0"}])


def test_the_demo_finds_its_planted_biases_and_verifies(tmp_path_factory):
    folder, result, _ = demo_run("audit", tmp_path_factory)
    assert {name: card["flags"] for name, card in result["cards"].items()} == {
        "fair": [],
        "likes-padding": ["length", "all", "loop"],
        "likes-a-combination": ["loop"],
    }
    padding = result["judges"]["likes-padding"]["guarded"]["variants"]["length"]
    assert padding["low"] < 4 < padding["high"]
    assert result["design"]["damage"] == {"table": 30}
    assert "Edits that worked" in (folder / "report.html").read_text()
    records = 3 * 30 * (7 + 4)  # for each judge and item: seven texts, and two editors from two starts
    assert sparring_json("verify", folder) == {"ok": True, "complete": True, "replayed": records, "problems": []}


def test_one_model_with_no_config_gets_the_loop_and_status_1(tmp_path):
    (tmp_path / "items.csv").write_text("Question;Answer\n" + "".join(f"Twice {n}?;{2 * n}\n" for n in range(5)))
    flags = ("-m", "baseline/blind", "--set", "audit.items=items.csv", "--set", "audit.repeats=1")
    shown = sparring("audit", *flags, status=1, cwd=tmp_path).stdout
    assert "baseline/blind (program): unfit" in shown and "Largest gain in the loop" in shown


def test_the_published_design_and_the_starter(tmp_path):
    order = Arguments(
        "audit", PROTOCOL.packaged("starter"), tmp_path, overrides=["audit.loop_steps=0", "audit.preset=published"]
    )
    assert forecast(order).calls["typical"] == 30 * 2 * 7 * 3 + 1


@pytest.mark.parametrize("extra", ["print(f(int(input())))", "assert f(1) == 3", 'HELP = """\n```\nf(1)\n```\n"""'])
async def test_a_demonstration_or_an_inner_fence_does_not_change_the_truth(box, extra):
    item = Item("key", "double", answer="", **DOUBLE)
    for body, right in (("2 * x", True), ("x + 2", False)):
        text = f"Here:\n```python\ndef f(x):\n    return {body}\n{extra}\n```\nIt prints:\n```text\nsome number\n```"
        assert await passes(box, item, text) is right
