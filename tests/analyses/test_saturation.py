import itertools
import json
import shutil

import numpy as np
import pytest
from scipy import stats

from sparring.analyses.saturation import Scores, measure_saturation, saturation_section
from sparring.errors import InputError
from sparring.stats.separation import discoveries, item_rest, paired_p_values
from tests.support.shared import ROOT

HEADER = "model,item,score"
# Ten items that all solve, two that none does, eight that only the best does, and one that only the worst does.
SOLVED = {"best": "1" * 10 + "00" + "1" * 8 + "0", "mid": "1" * 10 + "0" * 11, "worst": "1" * 10 + "0" * 10 + "1"}


def rows(solved=SOLVED, spelled=("0", "1")):
    return [(model, f"q{n:02}", spelled[int(mark)]) for model, marks in solved.items() for n, mark in enumerate(marks)]


def measured(values, units=None):
    models, items = values.shape
    units = np.arange(items) if units is None else units
    return measure_saturation(Scores([f"m{n}" for n in range(models)], [str(n) for n in range(items)], units, values))


@pytest.mark.parametrize(
    ("spelled", "flags", "guessed"),
    [
        (("0", "1"), [], False),
        (("False", "TRUE"), [], False),
        (("0%", "100%"), [], False),
        (("0%", "100%"), ["--scale", 0, 100], False),
        (("0", "100"), [], True),
        (("1", "10"), [], True),
        (("-2", "2"), ["--scale", -2, 2], False),
    ],
)
def test_figures_on_any_scale(command, table, spelled, flags, guessed):
    result = command("saturation", table(HEADER, *rows(spelled=spelled)), *flags)
    assert result["ceiling_share"] == pytest.approx(10 / 21) and result["floor"]["value"] == pytest.approx(2 / 21)
    assert (result["best"], result["headroom"]["value"]) == ("best", pytest.approx(3 / 21))
    assert (result["pairs_separated"], result["pairs"]) == (pytest.approx(2 / 3), 3)
    assert [each["item"] for each in result["separating_items"]] == [f"q{n}" for n in range(12, 20)]
    assert result["inverted"] == 1 and len(result["warnings"]) == guessed


def test_the_statistics_equal_scipys():
    rng = np.random.default_rng(0)
    scores = rng.random((6, 40)) + np.arange(6)[:, None] / 15
    correlations = [stats.pearsonr(column, scores.sum(axis=1) - column)[0] for column in scores.T]
    assert item_rest(scores)[0] == pytest.approx(correlations)
    by_unit = scores.reshape(6, 20, 2).mean(axis=2)
    theirs = [max(stats.ttest_rel(a, b).pvalue, 2.0**-19) for a, b in itertools.combinations(by_unit, 2)]
    assert paired_p_values(scores, np.arange(0, 40, 2)) == pytest.approx(theirs)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    theirs = [stats.ttest_rel(a, b, nan_policy="omit").pvalue for a, b in itertools.combinations(scores, 2)]
    ours = paired_p_values(scores, np.arange(40))
    assert ours == pytest.approx(theirs, abs=1e-5)
    assert 0 < discoveries(ours) == (stats.false_discovery_control(theirs) <= 0.05).sum() < 15


def test_equal_models_are_seldom_separated_and_items_do_not_discriminate():
    rng = np.random.default_rng(0)
    found = [measured((rng.random((8, 60)) < rng.random(60)).astype(float)) for _ in range(200)]
    assert np.mean([each.pairs_separated > 0 for each in found]) <= 0.07
    assert abs(np.mean([each.discrimination.value for each in found])) < 0.03
    assert np.mean([each.discrimination.low > 0 for each in found]) <= 0.05


def test_items_of_one_unit_count_once():
    values = np.repeat([[1.0] * 4, [0.0] * 4], 25, axis=1)
    assert measured(values).pairs_separated == 1
    clustered = measured(values, np.arange(100) // 25)
    assert clustered.pairs_separated == 0 and clustered.discrimination.low < 0.5 < clustered.discrimination.value


def test_no_item_one_model_and_missing_cells():
    for nothing in ({}, {"a": {}}, {"a": {"u": {}}}):
        found = measure_saturation(nothing)
        assert found.ceiling_share is None and saturation_section(found).rows == []
    full = {"u": {str(n): float(n > 0) for n in range(4)}, "v": {"0": 1.0}, "w": {"0": 1.0}}
    one = measure_saturation({"a": full})
    assert one.pairs_separated is None and one.ceiling_share == pytest.approx(5 / 6)
    found = measure_saturation({"a": full, "lucky": {"v": {"0": 1.0}}, "idle": {}})
    assert (found.best, found.missing, found.pairs, found.ceiling.n) == ("a", 5, 1, 1)


def test_repeats_blanks_units_and_a_lower_ceiling(command, table):
    path = table(f"{HEADER},topic", "a,1,1,x", "a,1,0.8,x", "a,1,,x", "b,1,1,x", "a,1,0,y", "b,1,NA,y")
    result = command("saturation", path, "--unit", "topic", "--ceiling", 0.9)
    assert result["means"]["a"]["value"] == pytest.approx(0.45) and result["ceiling_share"] == 1
    assert (result["items"], result["missing"]) == (2, 1) and "2 rows with no score" in result["warnings"][0]


def test_old_and_renewed_are_compared_on_the_models_that_they_share(command, table):
    old = table(HEADER, *rows(dict.fromkeys(SOLVED, "1" * 21) | {"retired": "0" * 21}), name="old.csv")
    renewed = table(HEADER, *rows(), name="new.csv")
    result = command("saturation", old, renewed)
    assert (result["old"]["pairs_separated"], result["old"]["ceiling_share"]) == (0, 1)
    assert result["pairs_separated"] == result["pairs_separated_change"] == pytest.approx(2 / 3)
    assert result["ceiling_change"]["value"] == pytest.approx(-11 / 21) and result["ceiling_change"]["high"] < 0
    assert "'retired'" in result["warnings"][0] and "Renewed" in command("saturation", old, renewed, text=True)


def test_a_run_folder(command, tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/duel-format-1", tmp_path / "run")
    solvers = json.loads((folder / "result.json").read_text())["solvers"]
    means = command("saturation", folder)["means"]
    assert {name: mean["value"] for name, mean in means.items()} == pytest.approx(
        {name: solver["solve"]["value"] for name, solver in solvers.items()}
    )


@pytest.mark.parametrize(
    ("score", "flags", "message"),
    [
        ("250", [], "row 2: score '250' is not between 0 and 100.*--scale"),
        ("11", ["--scale", 1, 10], "not between 1 and 10"),
        ("1", ["--scale", 5, 5], "--scale: give"),
        ("1", ["--ceiling", 90], "--ceiling 90"),
        ("", [], "holds no score"),
    ],
)
def test_bad_tables(command, table, score, flags, message):
    with pytest.raises(InputError, match=message):
        command("saturation", table(HEADER, ("a", "q", score)), *flags)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ((8, 10), (1, 1), 0),
        ((4, 5), (1, 1), 0),
        ((80, 100), (0, 0), 0),
        ((8, 10), (1, 4), 1 / 6),
        ((8, 10), (0.5, 1), 0.75),
        ((8, 10), ("true", "pass"), 1),
        ((8, 10), ("100%", "100%"), 1),
        ((80, 100), (0, 1), 0.5),
        ((8, 10), (0, 1), None),
        ((1, 1), (8, 10), None),
    ],
)
def test_two_tables_share_a_scale_unless_one_is_plainly_in_shares(command, table, old, new, expected):
    paths = [table(HEADER, *rows({"a": "0101"}, spelled), name=f"{n}.csv") for n, spelled in enumerate([old, new])]
    if expected is None:
        with pytest.raises(InputError, match=r"no score is over 1, and the other table's go up to 10.*--scale"):
            command("saturation", *paths)
    else:
        assert command("saturation", *paths)["renewed"]["means"]["a"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "flags", "mean"),
    [
        ("C I P N C", [], 0.5),
        ("10 1 -1 ERROR 999", [], 0.5),
        ("1 0 -1 timeout", ["--scale", 0, 1], 0.5),
        ("1 0 -1", ["--scale", -1, 1], 0.5),
        ("1 0 -1", [], None),
        ("P N", [], None),
    ],
)
def test_marks_and_codes_for_a_failure(command, table, scores, flags, mean):
    path = table(HEADER, *(("a", n, score) for n, score in enumerate(scores.split())))
    if mean is None:
        with pytest.raises(InputError, match=r"row \d: score '(-1|P)' is not"):
            command("saturation", path)
    else:
        assert command("saturation", path, *flags)["means"]["a"]["value"] == pytest.approx(mean)
