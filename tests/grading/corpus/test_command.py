import json
import sys

import pytest

from sparring import InputError
from tests.support.command import sparring

SENTENCES = {
    "Marie Curie was born in Warsaw.": (20, 0.1),
    "The Nile is in Egypt.": (19, 0.0),
    "Peru is governed from Lima.": (5, 0.0),
    "Mozart left Salzburg.": (4, 0.0),
    "Dvorak lived in Iowa.": (1, 0.0),
    "Mozart died in Lima.": (0, -0.3),
    "He was young.": (None, 0.0),
}


def graded(result):
    return [(row["count"], row["reward"]) for row in result["sentences"]]


def test_arguments_text_files_and_tables_give_the_same_rewards(corpus, facts, tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(SENTENCES), encoding="utf-16")
    (tmp_path / "a.csv").write_text("\n".join(["subject,Sentence", *(f"history,{text}" for text in SENTENCES)]))
    for inputs in ([facts, *SENTENCES], [tmp_path / "a.txt", "--index", facts], [facts, tmp_path / "a.csv"]):
        result = corpus("score", *inputs)
        assert graded(result) == list(SENTENCES.values())
    assert result["anchor"] == "corpus" and "not truth" in result["caveat"]
    assert result["reward"]["low"] < result["reward"]["value"] == pytest.approx(-0.2 / 7)
    assert result["coverage"]["value"] == pytest.approx(6 / 7)


def test_each_command_takes_the_published_preset(corpus, facts, tmp_path):
    rare, published = "Mozart left Salzburg.", ("--preset", "published")
    (tmp_path / "a.csv").write_text(f"sentence,label,completion,answer\n{rare},true,{rare} <answer>7</answer>,7\n")
    assert graded(corpus("score", facts, rare, *published)) == [(4, -0.1)]
    assert corpus("calibrate", facts, tmp_path / "a.csv", *published)["buckets"][1]["reward"] == -0.1
    assert corpus("reward", facts, tmp_path / "a.csv", *published)["completions"][0]["reward"] == 1.5
    assert corpus("reward", facts, tmp_path / "a.csv")["completions"][0]["reward"] == 1.6


def test_the_control_deals_objects_to_other_subjects(corpus, facts):
    result = corpus("score", facts, "Marie Curie was born in Warsaw. The Nile is in Egypt.")
    assert (result["reward"]["value"], result["control"]["value"]) == (0.05, -0.3)


def test_a_table_may_give_the_pair(corpus, facts, tmp_path):
    (tmp_path / "a.csv").write_text("sentence,subject,object\nShe left it.,Curie,Warsaw\nMozart left Salzburg.,,\n")
    assert graded(corpus("score", facts, tmp_path / "a.csv")) == [(20, 0.1), (4, 0.0)]
    assert graded(corpus("score", facts, tmp_path / "a.csv", "--window", 3)) == [(0, -0.3), (0, -0.3)]


def test_another_extractor_can_be_plugged_in(corpus, facts, tmp_path, monkeypatch):
    (tmp_path / "my_pairs.py").write_text("def ends(s):\n    return s.split()[0], s.split()[-1]\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert graded(corpus("score", facts, "lima peru", "--extractor", "my_pairs:ends")) == [(5, 0.0)]
    for name, message in (
        ("my_pairs:absent", "cannot be loaded"),
        ("builtins:len", "two strings"),
        ("math:exp", "failed"),
    ):
        with pytest.raises(InputError, match=message):
            corpus("score", facts, "lima peru", "--extractor", name)


def test_calibration_by_bucket(corpus, facts, tmp_path):
    rows = [("Marie Curie was born in Warsaw.", label) for label in ("true", "1", "Yes", "0")]
    rows += [("Mozart died in Lima.", label) for label in ("FALSE", "no", "0.0", "wrong", "1.0", "")]
    rows += [("He was young.", "true")]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, [("sentence", "label"), *rows])))
    result = corpus("calibrate", facts, tmp_path / "a.csv")
    found = [
        (row["bucket"], row["sentences"], row["accuracy"] and row["accuracy"]["value"]) for row in result["buckets"]
    ]
    assert found == [("0", 5, 0.2), ("1-4", 0, None), ("5-19", 0, None), ("20+", 4, 0.75), ("no pair", 1, 1.0)]
    assert result["separation"]["low"] < 0 < result["separation"]["value"] == pytest.approx(0.55)
    assert "left out 1" in result["warnings"][0]


def test_whole_completions(corpus, facts, tmp_path):
    rows = [{"completion": text, "answer": ["Lima"]} for text in (r"Mozart died in Lima. \boxed{Lima}", "")]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert corpus("reward", facts, tmp_path / "a.jsonl")["completions"] == [
        {"reward": 1.3, "corpus": -0.3, "answer": 2, "format": 1, "pairs": 1},
        {"reward": -1.3, "corpus": 0, "answer": -1, "format": -1, "pairs": 0},
    ]


@pytest.mark.parametrize(
    ("command", "table", "message"),
    [
        ("score", None, r"a\.csv: No such file"),
        ("score", "id,words\n1,a\n", "no column 'sentence'"),
        ("score", "sentence,subject,object\nA b.,Curie,\n", "row 2: 'object' is empty"),
        ("calibrate", "sentence,label\nA b.,-1\n", "row 2: label '-1' is neither"),
        ("reward", "completion,answer\nA b.,x\nA c.,\nA d.,x\n", "row 3: 'answer' is empty"),
    ],
)
def test_bad_tables_are_refused(corpus, facts, tmp_path, command, table, message):
    if table:
        (tmp_path / "a.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        corpus(command, facts, tmp_path / "a.csv")


def test_the_terminal_says_that_cooccurrence_is_not_truth(facts):
    shown = sparring("corpus", "score", facts, "-", input="Marie Curie was not born in Warsaw.").stdout
    assert "Warsaw 20 0.1" in " ".join(shown.split())
    assert "Anchor: corpus" in shown and "Co-occurrence is not truth" in shown


def test_repeating_a_fact_narrows_no_interval(corpus, facts, tmp_path):
    found = []
    for times in (1, 30):
        (tmp_path / "a.csv").write_text("sentence,label\n" + "".join(f"{text},true\n" for text in SENTENCES) * times)
        scores, calibration = (corpus(command, facts, tmp_path / "a.csv") for command in ("score", "calibrate"))
        found.append([scores["reward"], scores["coverage"], calibration["accuracy"], calibration["separation"]])
    assert found[1] == [pytest.approx(estimate) for estimate in found[0]]
