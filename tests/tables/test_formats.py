"""Workbooks and Parquet."""

import datetime
import decimal
import json
import re
import zipfile

import msgspec
import openpyxl
import pytest
from arro3.core import Array, DataType
from arro3.core import Table as ArrowTable
from arro3.io import write_parquet

from sparring.cli.generate import generate
from sparring.errors import InputError
from sparring.grading.corpus.collection import Collection
from sparring.grading.corpus.statements import StatementReader
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.history.sample_file import index_samples, sample_at
from sparring.protocols.pipeline.folders import read_pipeline
from sparring.protocols.probe.inputs import read_questions
from sparring.tables import grid, read_table
from sparring.train.material import read_conversations
from tests.support.pipelines import copy_spans

HEADER = ["model", "item", "score"]
ROWS = [["ash", 1, 0.5], ["elm", 2, 1]]


def workbook(path, sheets, hidden=(), **formats):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cell, number_format in formats.items():
        sheet[cell].number_format = number_format
    book.save(path := path / "book.xlsx")
    return path


def edited(path, member, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    members[member], count = re.subn(pattern, replacement, members[member])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def parquet(path, rows):
    columns = {key: Array([row[key] for row in rows], DataType.string()) for key in rows[0]}
    write_parquet(ArrowTable.from_pydict(columns), path := path / "rows.parquet", compression="zstd(3)")
    return path


def sheet_of(path, rows):
    return workbook(path, {"Rows": [list(rows[0]), *(list(row.values()) for row in rows)]})


def test_the_table_is_found_among_sheets_titles_notes_and_totals(tmp_path):
    body = [[None, *row] for row in (HEADER, ROWS[0], [], [*ROWS[1], None, "a note"], ["Total", None, "=SUM(D4:D6)"])]
    sheets = {"Read me": [["Exported on Monday"]], "Old": [HEADER, ["oak", 1, 0]], "Scores": [["Results"], [], *body]}
    table = read_table(workbook(tmp_path, sheets, hidden=["Old"], K3="0.0"), HEADER)
    assert (table.text("model"), table.numbers("score").tolist()) == (["ash", "elm"], [0.5, 1])
    assert table.place(1).endswith("row 6") and "'Total'" in table.warnings[0]
    with pytest.raises(InputError, match="the sheets 'Old' and 'Scores' both fit"):
        read_table(workbook(tmp_path, sheets), HEADER)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7.0, "General", "7"),
        (123456789012345, "General", "123456789012345"),
        (7, "000", "007"),
        (1.5, "0.00", "1.50"),
        (0.125, "0.0", "0.125"),
        (0.1 + 0.2, "General", "0.3"),
        (0.073, "0%", "7.3%"),
        (50, '0"%"', "50"),
        (True, "General", "True"),
        (datetime.datetime(2024, 1, 31), "dd/mm/yyyy", "2024-01-31"),
        (datetime.datetime(2024, 1, 31, 9, 30), "dd/mm/yyyy hh:mm", "2024-01-31 09:30:00"),
        ("a_x000D_\nb 00:00:00", "@", "a\r\nb 00:00:00"),
        ("#DIV/0!", "General", "#DIV/0!"),
    ],
)
def test_a_cell_is_read_as_it_is_shown_but_not_rounded(tmp_path, value, number_format, text):
    path = workbook(tmp_path, {"Scores": [HEADER, ["ash", value, 1]]}, B2=number_format)
    assert read_table(path, HEADER).text("item") == [text]


@pytest.mark.parametrize(("stored", "expected"), [("", None), ("0", None), ("0.25", 0.25)])
def test_a_formula_gives_its_stored_result_and_is_refused_without_one(tmp_path, stored, expected):
    path = workbook(tmp_path, {"Scores": [HEADER, ROWS[0], ["elm", 1, "=C2/2"]]})
    edited(path, "xl/worksheets/sheet1.xml", r"</f><v ?(/>|></v>)", f"</f><v>{stored}</v>")
    if expected:
        assert read_table(path, HEADER).numbers("score").tolist() == [0.5, expected]
        return
    with pytest.raises(InputError, match="row 3: a formula has no result"):
        read_table(path, HEADER)
    if stored:  # a spreadsheet program has calculated it
        edited(path, "xl/workbook.xml", 'fullCalcOnLoad="1"', "")
        assert read_table(path, HEADER).numbers("score").tolist() == [0.5, 0]


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    path = workbook(tmp_path, {"Scores": [["Results"], HEADER, [7, 1, 1], [None, 2, 0], ["elm", 1, 0]]}, A3="000")
    book = openpyxl.load_workbook(path)
    for span in ("A1:C1", "A3:A4"):
        book.active.merge_cells(span)
    book.save(path)
    assert read_table(path, HEADER).text("model") == ["007", "007", "elm"]


def test_a_sheet_that_understates_its_size_keeps_its_rows(tmp_path):
    path = edited(
        workbook(tmp_path, {"Scores": [HEADER, *ROWS]}), "xl/worksheets/sheet1.xml", 'ref="A1:C3"', 'ref="A1"'
    )
    assert len(read_table(path, HEADER)) == 2


@pytest.mark.parametrize("save", [sheet_of, parquet])
def test_limits_and_damage(tmp_path, monkeypatch, save):
    path = save(tmp_path, [{"model": "ash", "item": "x" * 30_000 + str(n), "score": "1"} for n in range(40)])
    assert path.stat().st_size < 2**16
    with pytest.raises(InputError, match="no column 'winner'"):
        read_table(path, ["winner"])
    for limit, value, message in (("MAX_ROWS", 39, "more than 39 rows"), ("MAX_BYTES", 2**20, "1 MB once unpacked")):
        with monkeypatch.context() as patch, pytest.raises(InputError, match=message):
            patch.setattr(grid, limit, value)
            read_table(path, HEADER)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cannot be read as a whole"):
        read_table(path, HEADER)


@pytest.mark.parametrize("save", [sheet_of, parquet])
def test_every_taker_of_tables_takes_them(tmp_path, save):
    (question,), _ = read_questions(save(tmp_path, [{"question": "What is 6 times 7?", "answer": "42"}]))
    assert (question.question, question.answer) == ("What is 6 times 7?", "42")
    problem = {"text": "Double it.", "code": "def f(x):\n    return 2 * x", "test_list": '["assert f(1) == 2"]'}
    (((_, read),), _) = read_problems(save(tmp_path, [problem]))
    assert (read.solution, read.asserts) == (problem["code"], "assert f(1) == 2")
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    (conversation,) = read_conversations(save(tmp_path, [{"messages": json.dumps(messages)}])).conversations
    assert [message.content for message in conversation] == ["Hello", "Hi"]
    for path in tmp_path.iterdir():
        path.unlink()
    path = save(tmp_path, [{"id": str(n), "text": f"Dvořák was in Iowa on day {n}."} for n in range(600)])
    assert [*map("".join, Collection([tmp_path]))][599:] == ["Dvořák was in Iowa on day 599."]
    assert len(StatementReader().read([str(path)])) == 600


@pytest.mark.parametrize("save", [sheet_of, parquet])
def test_a_historys_samples_and_a_stages_tests_may_be_either(tmp_path, save):
    generate(count=3, out=tmp_path / "rows.jsonl", tier=[1], workers=1)
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text("utf-8").splitlines()]
    path = save(tmp_path, [{k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()} for row in rows])
    assert [msgspec.to_builtins(sample_at(path, row)) for row in index_samples(path)[0]] == rows

    folder = copy_spans(tmp_path, {"spans/hidden.jsonl": None})
    path = save(tmp_path, [{"input": '["12"]', "expected": "[[12, 12]]"}])
    path.rename(folder / "spans" / f"hidden{path.suffix}")
    (case,) = read_pipeline(folder).stages[0].tables.hidden
    assert (case.input, case.expected) == ('["12"]', "[[12, 12]]")


def test_the_types_of_parquet(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "model": pa.array(["ash", "elm"]).dictionary_encode(),
        "item": [2**60 + 1, None],
        "score": pa.array([0.9, float("nan")], pa.float32()),
        "cost": [decimal.Decimal("1.50"), None],
        "day": [datetime.date(2024, 1, 31), None],
        "messages": [[{"role": "user", "content": "Hi"}], []],
    }
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    table = read_table(tmp_path / "rows.parquet", HEADER)
    first, second = ([*row.values()][:5] for row in table.rows())
    assert first == ["ash", "1152921504606846977", "0.9", "1.50", "2024-01-31"] and second == ["elm", "", "", "", ""]
    assert table.data("messages") == columns["messages"]
