"""`eval` from a file to its result. All models are scripted."""

import json
import re
from collections import Counter

import PIL.Image
import pytest

import sparring
from tests.support import command
from tests.support.demos import demo_run
from tests.support.server import ChatServer, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")
RIVER = {"id": "river", "question": "Which river?", "answer": "Amazon"}


def doubles(count):
    return [{"id": f"d{n}", "question": f"Double {n}.", "answer": 2 * n} for n in range(count)]


def script(asked):
    """`upto-N` doubles the numbers below N. The judge credits any answer that names the gold one."""
    text = asked.texts("user")[0]
    if asked.stage == "eval.grade":
        gold, given = (re.search(f"<{tag}>\n(.*)", text)[1] for tag in ("gold", "answer"))
        return f"VERDICT: {'CORRECT' if gold in given else 'WRONG'}"
    if "river" in text:
        return r"\boxed{Amazon}" if asked.model == "upto-99" else r"\boxed{It must be the Amazon basin's}"
    if "tree" in text:
        return rf"\boxed{{{re.search(r'(.). ash', text)[1]}}}" if asked.model == "upto-99" else r"\boxed{A}"
    number, reach = int(re.search(r"\d+", text)[0]), int(asked.model.removeprefix("upto-"))
    return rf"\boxed{{{2 * number if number < reach else -reach}}}"


@pytest.fixture
def server():
    with ChatServer(script) as server:
        yield server


@pytest.fixture
def evaluate(server, tmp_path):
    """Runs or resumes. Returns the result, and how many calls each stage made."""

    def evaluate(rows, *models, out="run", seed=0, **settings):
        (data := tmp_path / "data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        server.asked.clear()
        config = {"models": {name: server.model(name) for name in models}, "eval": {"data": str(data), **settings}}
        result = sparring.run("eval", config | {"seed": seed}, out=tmp_path / out)
        return result, Counter(asked.stage.removeprefix("eval.") for asked in server.asked)

    return evaluate


def accuracies(result):
    return [own["accuracy"]["value"] for own in result["models"].values()]


@pytest.mark.parametrize(
    ("items", "models", "verdict"),
    [
        (30, ["upto-99", "upto-98"], "saturated"),
        (30, ["upto-99"], "saturated"),
        (30, ["upto-99", "upto-10"], "separates"),
        (30, ["upto-15", "upto-16"], "too small to tell"),
        (30, ["upto-15"], "too small to tell"),
        (4, ["upto-99", "upto-98"], "too small to tell"),
    ],
)
def test_the_verdict_on_the_benchmark(evaluate, items, models, verdict):
    result, calls = evaluate(doubles(items), *models)
    assert result["saturation"]["verdict"] == verdict and verdict in " ".join(result["summary"])
    assert accuracies(result) == pytest.approx([min(1, int(name[5:]) / items) for name in models])
    assert calls == {"answer": items * len(models)}


def test_a_wrong_label_is_found_and_mended_for_nothing(evaluate, tmp_path):
    rows = doubles(6)
    rows[1]["answer"] = "seven"
    result, _ = evaluate(rows, "upto-4", "upto-5")
    assert [(row["id"], row["gold"], row["answer"]) for row in result["likely_wrong_labels"]] == [("d1", "seven", "2")]
    assert [row["id"] for row in result["models"]["upto-4"]["missed"]] == ["d1", "d4", "d5"]
    result, calls = evaluate(doubles(5)[::-1], "upto-4", "upto-5")
    assert (accuracies(result), result["likely_wrong_labels"], calls) == ([0.8, 1], [], {})
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_judge_sees_only_the_words_that_do_not_match(evaluate, tmp_path):
    rows = [RIVER, *doubles(3)]
    result, _ = evaluate(rows, "upto-99", "upto-2")
    assert accuracies(result) == [1, 0.5] and [own["unjudged"] for own in result["models"].values()] == [0, 1]
    assert "A judge might have credited 1 answer" in " ".join(result["summary"]) and result["anchor"] == "executed"
    result, calls = evaluate(rows, "upto-99", "upto-2", "oak", judges=["oak"])
    assert (accuracies(result), calls, result["anchor"]) == ([1, 0.75], {"grade": 1}, "judged")
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_judge_that_is_replaced_does_not_compete(evaluate):
    evaluate([RIVER], "upto-2", "oak", judges=["oak"])
    result, calls = evaluate([RIVER], "upto-2", "oak", "elm", judges=["elm"])
    assert list(result["models"]) == ["upto-2"] and calls == {"grade": 1}
    assert any("'oak' was a judge" in warning for warning in result["warnings"])


def test_a_contestant_cannot_judge_under_another_name(server, tmp_path):
    config = {"models": {"a": server.model("oak"), "b": server.model("oak", temperature=0)}, "eval": {"judges": ["b"]}}
    with pytest.raises(sparring.InputError, match="'b' is the same model as the contestant 'a'"):
        sparring.run("eval", config, out=tmp_path / "run")


def test_choices_move_with_the_seed_and_not_with_the_gold_answer(evaluate, server):
    def rows(right, *wrong):
        wrong = {f"Incorrect Answer {n}": text for n, text in enumerate(wrong, 1)}
        return [
            {"context": f"Wood {n}.", "Question": f"A tree {n}?", "Correct Answer": right, **wrong} for n in range(24)
        ]

    def shown():
        return sorted(asked.texts("user")[0] for asked in server.asked if asked.model == "upto-99")

    perfect, always_a = accuracies(evaluate(rows("ash", "cod", "eel"), "upto-99", "upto-0")[0])
    first = shown()
    assert perfect == 1 and 0 < always_a == sum("A. ash" in text for text in first) / 24 < 0.7
    assert re.fullmatch(r"Wood 0.\n\nA tree 0\?\n\nA. \w+\nB. \w+\nC. \w+", first[0])
    result, calls = evaluate(rows("cod", "eel", "ash"), "upto-99", "upto-0")
    assert accuracies(result)[0] == 0 and not calls
    evaluate(rows("ash", "cod", "eel"), "upto-99", seed=1, out="other")
    assert shown() != first


def test_a_larger_run_buys_only_what_is_new(evaluate):
    rows = [*doubles(9), {"id": "again", "question": "Double 0.", "answer": 0}]
    assert evaluate(rows, "upto-5", limit=4)[1] == {"answer": 4}
    assert evaluate(rows, "upto-5")[1] == {"answer": 6}
    result, calls = evaluate(rows, "upto-5", "upto-9", repeats=2)
    assert calls == {"answer": 30} and accuracies(result) == [0.6, 1]


def test_a_services_fault_is_not_scored_and_a_models_is(evaluate, server):
    replies = {"Double 0.": failure(400), "Double 1.": streamed(r"\boxed{2}", "length"), "Double 2.": "4"}
    server.script = lambda asked: replies.get(asked.texts("user")[0]) or script(asked)
    result, _ = evaluate(doubles(5), "upto-9")
    assert not result.complete and accuracies(result) == [0.5]
    assert [row["outcome"] for row in result["models"]["upto-9"]["missed"]] == ["truncated", "unparsed"]
    replies.clear()
    result, calls = evaluate(doubles(5), "upto-9")
    assert result.complete and accuracies(result) == [0.6] and calls == {"answer": 1}


def test_images_are_sent_and_the_run_outlives_their_files(tmp_path):
    def look(messages):
        parts = messages[-1]["content"]
        return rf"\boxed{{{sum(part['type'] == 'image_url' for part in parts)}}}" if isinstance(parts, list) else "OK"

    for colour in ("red", "blue"):
        PIL.Image.new("RGB", (4, 4), colour).save(tmp_path / f"{colour}.png")
    (tmp_path / "a.csv").write_text("question,images,answer\nHow many?,red.png,1\nHow many?,red.png|blue.png,2\n")
    config = {"models": {"eye": look}, "eval": {"data": str(tmp_path / "a.csv")}}
    assert accuracies(sparring.run("eval", config, out=tmp_path / "run")) == [1]
    for name in ("red.png", "blue.png", "a.csv"):
        (tmp_path / name).unlink()
    result = sparring.run("eval", config, out=tmp_path / "run")
    assert accuracies(result) == [1] and result["calls"]["made"] == 0
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_puzzle_is_marked_by_its_predicate(evaluate, server):
    server.script = lambda _: r"\boxed{-7}"
    rows = [
        {"question": f"def check(x):\n    return {test}", "answer": 7, "kind": "puzzle"}
        for test in ("x * x == 49", "x == 7")
    ]
    assert [row["id"] for row in evaluate(rows, "ash")[0]["models"]["ash"]["missed"]] == ["2"]


def test_the_command(server, tmp_path):
    rows = (
        "nr;frage;antwort;fach;context\n7;Double 2.;4;maths;x\n8;Which river?;Amazon;maps;x\n9;Double 6.;12;maths;x\n"
    )
    (tmp_path / "quiz.csv").write_text(rows)
    models = ["-m", "ash=chat/upto-5", "--judge", "chat/oak", "--base-url", server.url]
    flags = ["--question", "frage", "--answer", "antwort", "--id", "nr", "--by", "fach", "--context", ""]
    result = command.sparring_json("eval", "quiz.csv", *models, *flags, cwd=tmp_path)
    assert list(result["models"]) == ["ash"] and [row["id"] for row in result["models"]["ash"]["missed"]] == ["9"]
    slices = result["metrics"]["accuracy"]["by"]["fach"]
    assert {name: own["ash"]["value"] for name, own in slices.items()} == {"maps": 1, "maths": 0.5}
    assert "Double 2." in [asked.texts("user")[0] for asked in server.asked]
    assert "also a contestant" in command.sparring("eval", "-m", "chat/a", "--judge", "chat/a", status=2).stderr


def test_the_demo_finds_its_planted_label(tmp_path_factory):
    result = demo_run("eval", tmp_path_factory).result
    assert [(row["question"], row["answer"]) for row in result["likely_wrong_labels"]] == [("What is 65 + 87?", "152")]
    assert result["saturation"]["verdict"] == "separates"
