import csv
import importlib.util

import pytest

from sparring import InputError
from sparring.analyses.scores import ScoreColumns, read_scores
from sparring.export.formats import export_run
from sparring.export.tabular import as_text
from tests.real.conftest import need


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", " \n=1", "\uff1d1", "-1\n=1"])
def test_formulas_stay_text(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", [-0.25, -3, "-0.25", "-", "a=b", "", None])
def test_other_cells_are_untouched(cell):
    assert as_text(cell) == cell


def test_csv_agrees_with_the_result(duel, tmp_path):
    result, asked = duel
    export_run(result.folder, "csv", tmp_path)
    tables = {path.stem: read(path) for path in tmp_path.glob("*.csv")}
    cells = {cell for rows in tables.values() for row in rows for cell in (*row, *row.values())}
    assert "'=birch" in cells and not any(cell.startswith("=") for cell in cells)
    assert {repr(result["solvers"]["ash"]["solve"][part]) for part in ("value", "low", "high")} <= cells
    plays = [row for row in tables["calls"] if row["stage"] == "duel.play"]
    assert len(plays) == len(asked)
    assert sum(int(row["output_tokens"] or 0) for row in tables["calls"]) == result["cost"]["output_tokens"]
    assert {row["scope"].split("/")[1] for row in plays if row["outcome"] == "error"} == {"outage"}


def test_one_csv_file_is_what_saturation_reads(duel, tmp_path):
    for _ in range(2):
        export_run(duel[0].folder, "csv", tmp_path / "scores.csv")
    (scores,), warnings = read_scores([[tmp_path / "scores.csv"]], ScoreColumns())
    won = {(row["model"], row["unit"].split("@")[0]) for row in read(tmp_path / "scores.csv") if row["score"] == "1.0"}
    assert won == {("ash", "easy"), ("ash", "stumbles"), ("'=birch", "easy")}
    assert (len(scores.models), len(scores.items), warnings) == (2, 7, [])


def test_parquet_holds_the_same_tables_with_names_as_they_are(duel, tmp_path):
    need(importlib.util.find_spec("pyarrow"), "pyarrow, from the `frames` extra")
    from pyarrow import parquet

    for format, out in (("csv", ""), ("parquet", ""), ("parquet", "one.parquet"), ("parquet", "one.parquet")):
        export_run(duel[0].folder, format, tmp_path / out)
    for path in tmp_path.glob("*.csv"):
        assert parquet.read_table(path.with_suffix(".parquet")).num_rows == len(read(path))
    rows = parquet.read_table(tmp_path / "one.parquet").to_pylist()
    assert {(row["model"], row["score"], row["by_program"]) for row in rows if row["unit"].startswith("stumbles")} == {
        ("ash", 1.0, False),
        ("=birch", 0.0, False),
    }


def test_a_file_of_the_other_kind_is_refused(duel, tmp_path):
    with pytest.raises(InputError, match=r"name a folder for all the tables, or a \.csv file"):
        export_run(duel[0].folder, "csv", tmp_path / "scores.parquet")


def test_figures_come_as_svg_and_pdf(duel, tmp_path):
    names = export_run(duel[0].folder, "figures", tmp_path).details["files"]
    drawings = list(tmp_path.glob("*.svg"))
    assert len(names) == 2 * len(drawings) > 0
    assert all(
        "<svg" in path.read_text() and path.with_suffix(".pdf").read_bytes()[:5] == b"%PDF-" for path in drawings
    )
