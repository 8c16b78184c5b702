import re
from pathlib import Path

import pytest

from sparring.grading import extract
from sparring.grading.values import same
from tests.support.shared import ROOT


def pairs():
    question = ""
    for line in Path(__file__).with_name("answer-pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("?"):
            question = line[1:].strip().replace("\\n", "\n")
        elif line and not line.startswith("#"):
            answer, sign, gold = re.fullmatch("(.*) (==|!=) (.*)", line).groups()
            yield question, answer, gold, sign == "=="


@pytest.mark.parametrize("right", [True, False])
def test_each_pair_is_marked_as_labelled_both_bare_and_from_a_box(right):
    mismarked = [
        (text, gold)
        for question, answer, gold, label in pairs()
        for text in {answer, extract.boxed(extract.box(answer))}
        if label is right and same(text, gold, question=question) is not right
    ]
    assert mismarked == []


def test_the_manuals_table_is_true():
    rows = [
        line.split("|")[2:5] for line in (ROOT / "docs/answers.md").read_text("utf-8").splitlines() if "| `" in line
    ]
    assert rows
    for row in rows:
        (gold,), right, wrong = (re.findall("`(.*?)`", cell) for cell in row)
        assert [answer for answer in right + wrong if same(answer, gold)] == right
