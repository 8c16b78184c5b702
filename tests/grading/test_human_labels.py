import pytest

from sparring import InputError
from sparring.grading.criteria import about_correctness, best_verdict, criterion_readers
from sparring.grading.human_labels import LabelScale, label_columns, looks_like_labels, read_labels
from sparring.tables import read_table


@pytest.fixture
def column(tmp_path):
    def write(cells, heading="Human"):
        path = tmp_path / "items.csv"
        path.write_text(f"id,{heading}\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells.split("|"))))
        return read_table(path, [])

    return write


@pytest.mark.parametrize(
    ("cells", "words", "labels", "scale", "warns"),
    [
        ("Pass| FAIL.||N/A|TRUE", {}, [1, 0, None, None, 1], LabelScale(0, 1, True), False),
        ("1.0|0|", {}, [1, 0, None], LabelScale(0, 1, True), False),
        ("1|-1", {}, [1, -1], LabelScale(-1, 1, True), False),
        ("9|7|2.5", {}, [9, 7, 2.5], LabelScale(1, 10, False), False),
        ("5|2|3", {}, [5, 2, 3], LabelScale(1, 5, False), True),
        ("Good|fair", {"good": 10, "fair": 6, "bad": 1}, [10, 6], LabelScale(1, 10, False), False),
    ],
)
def test_labels_beside_a_judge_that_scores_from_1_to_10(column, cells, words, labels, scale, warns):
    table = column(cells)
    assert read_labels(table, "human", (1, 10), words) == (labels, scale)
    assert bool(table.warnings) == warns


@pytest.mark.parametrize(
    ("cells", "name", "message"),
    [
        ("pass|maybe", "human", "row 3: Human 'maybe' is no label"),
        ("pass|4", "human", "row 3: Human '4' is off the labels' scale of 0 to 1"),
        ("|", "human", "holds no label"),
        ("1|0", "Humans", "no column 'Humans'.*'Human'"),
    ],
)
def test_bad_labels_are_refused(column, cells, name, message):
    with pytest.raises(InputError, match=message):
        read_labels(column(cells), name, (1, 10), {})


def test_which_columns_look_like_labels(column):
    cases = {("qa", "pass|fail"): True, ("x", "0|1"): True, ("Expert rating", "3|4"): True, ("year", "3|4"): False}
    assert {(name, cells): looks_like_labels(column(cells, name), name) for name, cells in cases} == cases


def test_a_lone_column_labels_the_criteria_about_correctness():
    criteria = ["Factuality", "style", "grammatical_correctness"]
    assert label_columns("h", criteria, about_correctness(criteria), "") == {"Factuality": "h"}
    assert label_columns("h", criteria, about_correctness(criteria, ["style"]), "") == {"style": "h"}
    with pytest.raises(InputError, match="no criterion 'stlye'"):
        label_columns({"stlye": "h"}, criteria, [], "")


@pytest.mark.parametrize(
    ("criteria", "verdict"),
    [
        ({"a": "$.marks.a", "b": "$.marks.b"}, '{"marks": {"a": 5, "b": 5}}'),
        ({"a": r"A: (\d)", "b": r"B: (\d)"}, "A: 5\nB: 5"),
    ],
)
def test_a_planted_verdict_holds_every_criterion(criteria, verdict):
    assert best_verdict(criterion_readers("audit", (1, 5), None, criteria, {}).values()) == verdict
