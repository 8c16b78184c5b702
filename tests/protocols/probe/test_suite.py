"""Saved questions: who marks them, and what mending the file costs."""

import csv
import json
import shutil

import pytest

import sparring
from sparring.protocols.probe.inputs import read_questions
from sparring.runner.verification import verify_run
from sparring.steps.marking import has_gold_value
from tests.support.command import sparring_json
from tests.support.quiz import element
from tests.support.server import ChatServer
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
SUM, RIVER, ROOT_OF_49 = (
    "What is 13 plus 14?",
    "Which is Peru's longest river?",
    "def check(x):\n    return x * x == 49",
)
SAID = {
    "ash": {SUM: "27", RIVER: "Rio Ucayali", ROOT_OF_49: "-7"},
    "birch": {SUM: "28", RIVER: "Amazon", ROOT_OF_49: "6"},
    "eighths": {"What is 1/8?": "0.125", "What is 3/8?": "0.375"},
}


def script(asked):
    """As a judge, birch passes everything."""
    text = asked.messages[-1]["content"]
    if asked.stage == "probe.answer":
        return f"\\boxed{{{SAID[asked.model][text]}}}"
    passed = asked.model == "birch" or element(text, "gold") in element(text, "answer")
    return f"VERDICT: {'CORRECT' if passed else 'WRONG'}"


@pytest.fixture
def examine(tmp_path):
    """Writes the rows and runs. Gives each model's right answers, the stages of the calls made, and the result."""

    def run(rows, models=("ash", "birch"), **settings):
        with (tmp_path / "questions.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [("question", "answer", "kind", "dimension", "verification")[: len(rows[0])], *rows]
            )
        server.asked.clear()
        table = {"questions": str(tmp_path / "questions.csv"), **settings}
        tables = {name: server.model(name.removesuffix("-twin")) for name in models}
        result = sparring.run("probe", {"models": tables, "probe": table}, out=tmp_path / "run")
        assert result.complete
        stages = sorted(asked.stage.removeprefix("probe.") for asked in server.asked)
        return [model["points"] for model in result["models"].values()], stages, result

    with ChatServer(script) as server:
        yield run


def test_mending_a_row_buys_only_the_requests_that_change(examine, tmp_path):
    def run(*rows):
        return examine(rows, ["ash", "birch", "oak"], judges=["oak"])[:2]

    assert run((SUM, "28", "computed"), (RIVER, "Amazon", "judged")) == ([0, 2], ["answer"] * 4 + ["grade"] * 2)
    assert run((SUM, "27", "computed"), (RIVER, "Amazon", "judged")) == ([1, 1], [])
    assert run((SUM, "27", "computed"), (RIVER, "Ucayali", "judged")) == ([2, 0], ["grade"] * 2)
    assert run((RIVER, "Amazon", "judged", "science", "See a map."), (SUM, "27", "computed", "logic", "")) == (
        [1, 1],
        [],
    )
    assert run((RIVER, "Ucayali", "judged")) == ([1, 0], [])
    assert run((SUM, "29", "computed")) == ([0, 0], [])
    # The request for a computed answer says that it must be a value, so it is another request.
    assert run((SUM, "27", "judged")) == ([1, 0], ["answer"] * 2 + ["grade"] * 2)
    assert run((SUM, "28", "computed")) == ([0, 1], [])
    assert sparring_json("verify", tmp_path / "run")["ok"]


def test_a_mended_witness_brings_a_puzzle_back(examine):
    assert examine([(ROOT_OF_49, "8", "puzzle"), (SUM, "27", "computed")])[0] == [1, 0]
    assert examine([(ROOT_OF_49, "7", "puzzle"), (SUM, "27", "computed")])[:2] == ([2, 0], ["answer"] * 2)
    assert examine([(ROOT_OF_49, "-7", "puzzle"), (SUM, "27", "computed")])[:2] == ([2, 0], [])


@pytest.mark.parametrize(
    ("models", "settings"),
    [
        (["birch"], {}),
        (["birch", "ash"], {}),
        (["birch", "ash"], {"players": ["birch", "ash"], "judges": ["birch"]}),
        (["birch", "birch-twin"], {"judges": ["birch-twin"]}),
    ],
)
def test_no_model_that_answers_judges(examine, models, settings):
    right, stages, result = examine([(SUM, "27"), (RIVER, "Amazon")], models, **settings)
    assert right == [1] * len(right) and set(stages) == {"answer"} and result["anchor"] == "executed"
    assert any(f"might have credited {len(right)} more" in warning for warning in result["warnings"])


def test_a_judge_that_joins_later_marks_the_stored_answers(examine):
    rows = [(RIVER, "Ucayali")]
    examine(rows)
    right, stages, result = examine(rows, ["ash", "birch", "oak"], judges=["oak"])
    assert (right, stages, result["anchor"]) == ([1, 0], ["grade"] * 2, "judged")


def test_answers_that_only_a_judge_can_mark_are_refused_without_one(examine, tmp_path):
    with pytest.raises(sparring.InputError, match=r"only a judge can mark.*name it in probe\.judges"):
        examine([(RIVER, "The one that joins the Maranon near Nauta")])
    assert not (tmp_path / "run").exists()


def test_a_report_marks_by_todays_comparer(examine, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sparring.steps.marking.same", lambda given, gold, question: given == gold)
        assert examine([(SUM, "27.0", "computed")])[0] == [0, 0]
    assert sparring_json("report", tmp_path / "run")["models"]["ash"]["accuracy"]["value"] == 1
    assert examine([(SUM, "27.0", "computed")])[:2] == ([1, 0], [])


async def test_a_released_suite_verifies_resumes_and_can_be_mended(tmp_path):
    """The release made it, with two built-in programs that judged for themselves. Its first gold answer is wrong."""
    folder = shutil.copytree(ROOT / "tests/fixtures/probe-suite-format-2", tmp_path / "run")
    assert (await verify_run(folder)).problems == []
    before = await sparring.arun("probe", out=folder)
    rows = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    rows[0]["answer"] = "54"
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in reversed(rows)))
    after = await sparring.arun("probe", out=folder)
    assert after.complete and before["calls"]["made"] == after["calls"]["made"] == 0
    assert after["models"]["ash"]["points"] == before["models"]["ash"]["points"] + 1
    assert (await verify_run(folder)).problems == []


def test_decimal_commas_are_read(tmp_path):
    file = tmp_path / "questions.csv"
    file.write_text("question;answer;kind\nWhat is 1/8?;0,125;computed\nWhat is 3/8?;0,375;computed\n")
    with ChatServer(script) as server:
        config = {"models": {"m": server.model("eighths")}, "probe": {"questions": str(file)}}
        assert sparring.run("probe", config, out=tmp_path / "run")["models"]["m"]["accuracy"]["value"] == 1


def test_a_file_of_questions_is_not_misread_in_silence(tmp_path):
    file = tmp_path / "questions.csv"
    file.write_text('Question,Answer,Kind\nHalve 11.,"5,5",Computed\nDouble 625.,"1,250",computed\n')
    questions, warnings = read_questions(file)
    assert [question.kind for question in questions] == ["computed", "computed"]
    halve, double = questions
    assert [has_gold_value(halve, answer) for answer in ("5.5", "5,5", "55", "5")] == [True, True, False, False]
    assert [has_gold_value(double, answer) for answer in ("1250", "1.25")] == [True, False] and not warnings
    file.write_text("question,answer,kind\nHalve 12.,6,exact\n")
    with pytest.raises(sparring.InputError, match="row 2: kind 'exact' is none of judged, computed, puzzle"):
        read_questions(file)


def test_one_question_has_one_gold_answer(tmp_path):
    file = tmp_path / "questions.csv"
    file.write_text("question,answer\nHalve 12.,6\nHalve 14.,7\nHalve 12.,6.0\n")
    questions, warnings = read_questions(file)
    assert [question.answer for question in questions] == ["6", "7"] and "left out: 1" in warnings[0]
    file.write_text("question,answer\nHalve 12.,6\nHalve 14.,7\nHalve 12.,5\n")
    with pytest.raises(sparring.InputError, match=r"row 4: answer '5' conflicts.*row 2.*'6'"):
        read_questions(file)
