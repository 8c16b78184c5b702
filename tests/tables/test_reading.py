import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.errors import InputError
from sparring.tables import Column, grid, read_table, reading

HEADER = ["model", "item", "score"]
ROWS = [
    ["NA", "q1", "0.5"],
    ["null", "q2", "1"],
    ["007", "q3", "0.125"],
    ["1.50", "q4", "0"],
    ["Zoë, 7B", "q5", "0.073"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [row[name] for row in OBJECTS] for name in HEADER}
LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)


def delimited(rows, delimiter=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **{"lineterminator": "\n"} | options).writerows(rows)
    return out.getvalue()


CLEAN = delimited([HEADER, *ROWS])


@pytest.fixture
def read(tmp_path):
    def read(content, columns=HEADER, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns)

    return read


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": delimited([HEADER, *ROWS], "\t"),
    "all quoted": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "spaces after commas": delimited([HEADER, *ROWS], "|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "decimal commas": delimited([HEADER, *([m, i, s.replace(".", ",")] for m, i, s in ROWS)], ";"),
    "percent": delimited([HEADER, *([m, i, f"{100 * float(s):.1f} %"] for m, i, s in ROWS)]),
    "sep line": "sep=:\n" + delimited([HEADER, *ROWS], ":"),
    "header's case": delimited([[" MODEL", "Item ", "Score (%)"], *ROWS]),
    "titles": 'Results, by model\n"Unclosed title\n,,\n\n' + CLEAN,
    "empty rows and columns": delimited([["", *row, ""] for row in [HEADER, ROWS[0], [""] * 3, [" "] * 3, *ROWS[1:]]]),
    "repeated header": delimited([HEADER, *ROWS[:2]]) + "\ufeff" + delimited([["Model", "Item", "Score"], *ROWS[2:]]),
    "short rows": delimited([[*HEADER, "comment"], *ROWS]).rstrip(),
    "padded names": delimited([HEADER, *([f"\u00a0{m}\u200b ", i, f" {s} "] for m, i, s in ROWS)]),
    "guarded names": delimited([HEADER, *([f'="{m}"', i, s] for m, i, s in ROWS)]),
    "decomposed letters": CLEAN.replace("ë", "e\u0308"),
    "twin columns": delimited([[*row, row[2]] for row in [HEADER, *ROWS]]),
    "json": json.dumps(OBJECTS, indent=2),
    "json in utf-16": json.dumps(OBJECTS).encode("utf-16"),
    "json with bare numbers": json.dumps(OBJECTS).replace('"1.50"', "1.50").replace('"0.5"', "5e-1"),
    "wrapped": json.dumps({"version": 1, "tags": [{"a": 1}], "results": OBJECTS}),
    "columns": json.dumps(COLUMNS),
    "wrapped columns": json.dumps({"data": COLUMNS}),
    "pandas columns": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
    "rows by id": json.dumps(dict(enumerate(OBJECTS))),
    "json lines": LINES.replace("\n", "\r\n\n") + "{}\n",
    "json lines with mixed keys": LINES.replace('"score"', '"Score"', 2),
    "line separators": LINES.replace("}", ', "note": "a\u2028b\u0085c"}'),
}
WARNED = {
    "cp1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "totals and notes": (CLEAN + "Total,,1.698\n\nExported on Monday\n", "2 rows .* line 7: 'Total'"),
    "torn csv": (CLEAN + "ash,q", "line 7: 'ash'"),
    "torn json lines": (LINES + '{"model": "a', "line 6: the last line is cut off"),
}


def assert_clean(table):
    names, (codes,) = table.labels("model")
    assert [names[code] for code in codes] == ["NA", "null", "007", "1.50", "Zoë, 7B"]
    assert table.numbers("score").tolist() == [0.5, 1, 0.125, 0, 0.073]


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_table(read, way):
    table = read(SAVED[way])
    assert_clean(table)
    assert table.warnings == []


@pytest.mark.parametrize("way", WARNED)
def test_what_is_assumed_or_left_out_is_said(read, way):
    table = read(WARNED[way][0])
    assert_clean(table)
    (warning,) = table.warnings
    assert re.search(WARNED[way][1], warning)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("model,item,score\n\n", "no rows"),
        ("[]", "no rows"),
        ("Title\nmodel;task;points\na;b;1\n", "no column 'item' or 'score'. Its columns: 'model', 'task', 'points'"),
        (CLEAN + "a,q,0,5\n", "row 7: 4 cells under a header of 3"),
        ('model,item,score\na,"two\nlines",1\nb,"q,1\nc,q,1\n', r"row 3 \(line 4\): a quote is never closed"),
        ('model,item,score\na,"q"x,1\n', "row 2: text follows a closing quote"),
        ("model,item,score,Score\na,q,1,1\nb,q,1,0\n", "row 3: columns 3 and 4 are both headed 'score'"),
        (CLEAN.encode() + b"\xe9,q,1\n", "line 7: the encoding is mixed"),
        (CLEAN.encode() + "Zoë".encode()[:-1], "line 7: the encoding is mixed or damaged"),
        (CLEAN.replace("Zoë", "、模型").encode("shift_jis"), "not text in UTF-8, UTF-16 or Windows-1252"),
        (CLEAN.encode("utf-32"), "not text in UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"an old or encrypted workbook.*\.xlsx"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
        (LINES.replace('"q2"', "q2"), "line 2, column 27: not valid JSON"),
        (LINES + "[1]\n", "line 6: expected an object"),
        (json.dumps(OBJECTS)[:-5], "not valid JSON"),
        ('{"model": "a", "model": "b"}', "two values for the key 'model'"),
        (json.dumps({"old": OBJECTS, "new": OBJECTS}), "both 'old' and 'new' hold rows"),
        (json.dumps(COLUMNS | {"item": ["q"]}), "differ in length, from 1 to 5"),
        ("[" * 100_000, "nested more than 100 levels"),
        (",".join(HEADER + ["x"] * 2000) + "\n1", "more than 2,000 columns"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"table.txt.*{message}"):
        read(content)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("aé€✓→😀模П½±“░┌ßÄ\x1b°√\u00a0 ", min_size=1, max_size=40), st.sampled_from(["utf-8", "utf-16"]))
def test_unicode_is_never_taken_for_windows_text(tmp_path_factory, name, encoding):
    path = tmp_path_factory.getbasetemp() / "unicode.csv"
    path.write_bytes(f"item,model\ncharset=cp1252,{name}\n".encode(encoding))
    table = read_table(path, ["item", "model"])
    assert table.text("model") == [name] and not table.warnings


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_table_is_read_within_the_limit(read, monkeypatch, module):
    assert_clean(read(module.compress(CLEAN.encode())))
    with pytest.raises(InputError, match="ended before"):
        read(module.compress(CLEAN.encode())[:-9])
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="larger than 1 MB"):
        read(module.compress(CLEAN.encode() + b"\n" * 2**20))


def test_an_id_in_full_width_digits_is_the_same_id(read):
    assert read("model,item,score\nash,12,1\nelm,\uff11\uff12,0\n").labels("item").names == ["12"]


def test_limits_of_size(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(grid.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 512 MB"):
        read_table(tmp_path / "huge.csv", HEADER)
    monkeypatch.setattr(grid, "MAX_ROWS", 5)
    for text, more in ((CLEAN, "a,q,1\n"), (LINES, '{"model": "a"}\n')):
        assert len(read(text)) == 5
        with pytest.raises(InputError, match="more than 5 rows"):
            read(text + more)


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1,234", "0.5"], ",", [1234, 0.5]),
        (["1.234", "2.000,5"], ";", [1234, 2000.5]),
        (["1.234", "7"], ",", [1.234, 7]),
        (["1,234", "1,000,000"], "\t", [1234, 1e6]),
        (["1\u202f234,5", "\u22122", "1e-3", ".5", "0,125"], ";", [1234.5, -2, 0.001, 0.5, 0.125]),
        (["", "NA", "#N/A", "TRUE"], ",", [math.nan, math.nan, math.nan, 1]),
        (["7", "1,234"], ",", "row 3: score '1,234' could be 1.234 or 1234. Write 1.2340 or 1234"),
        (["1.234"], ";", "row 2: score '1.234' could be"),
        (["0.5", "0,5", "1.234"], ",", "row 4: score '1.234' could be"),
        (["50%", "60"], ",", "row 3: score '60' has no percent sign"),
        *(([cell], ",", "is not a number") for cell in ("inf", "1e999", "1_0", "1,2,3", "7 8", "good")),
    ],
)
def test_numbers(read, cells, delimiter, expected):
    table = read(delimited([HEADER, *(["a", "q", cell] for cell in cells)], delimiter))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table.numbers("score")
    else:
        assert table.numbers("score", {"TRUE": 1}.get).tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["0,125", "-2,5", "7", "1,234", "1.234"], ";", ["0.125", "-2.5", "7", "1.234", "1234"]),
        (["1.234,5 kg", "12,5%", "x = -0,5", "€ 3,50"], ";", ["1234.5 kg", "12.5%", "x = -0.5", "€ 3.50"]),
        (["1\u00a0234,5", "1,5e-3", "9,81 m/s^2"], ";", ["1234.5", "1.5e-3", "9.81 m/s^2"]),
        (["0,125", "2,5"], ",", ["0.125", "2.5"]),
        (["0,125", "2,5"], "\t", ["0.125", "2.5"]),
        (["1,234", "0.5", "2,3", "0,125"], ";", ["1,234", "0.5", "2,3", "0.125"]),
        (["1,2,3", "2, 3", "(1,2)", "[0,1)", "1,-2", "1,2-dichloroethane", "Paris, 1,5", "3.142"], ";", None),
        (["2,3", "0,1", "1,234"], ",", None),
        (["7", "1,234"], ";", "row 3: score '1,234' could be 1.234 or 1234"),
    ],
)
def test_decimal_commas_in_text(read, cells, delimiter, expected):
    table = read(delimited([HEADER, *(["a", "q", cell] for cell in cells)], delimiter))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table.with_decimal_points("score")
    else:
        assert table.with_decimal_points("score") == (expected or cells)
        assert len(table.warnings) == bool(expected)


def test_names_that_nearly_match_are_refused_unless_allowed(read):
    table = read("model,item,score\ngpt 4,a,1\nGPT4,A,1\nx,,1\ny,b,1\n")
    with pytest.raises(InputError, match=r"row 3: model 'GPT4' differs only by case.* from 'gpt 4' \(row 2\)"):
        table.labels("model")
    with pytest.raises(InputError, match="row 4: 'item' is empty"):
        table.labels("item", alike=True)
    assert table.labels("item", alike=True, blank=True).names == ["", "A", "a", "b"]


def test_a_model_may_be_named_like_a_total_or_a_header(read):
    table = read("model,item,score\nmodel,q,1\nTotal,q,1\nmean,q,\n")
    assert table.text("model") == ["model", "Total", "mean"]


def test_aliases_optional_columns_and_flags(read):
    text = "Prompt,question,Model Name,Ref Answer\np,q,m,r\n"
    table = read(
        text, [Column("question", ("prompt",)), Column("model", chosen="model_name"), Column("x", optional=True)]
    )
    assert (table.text("question"), table.text("model"), table.text("x")) == (["q"], ["m"], [""])
    assert "x" not in table and "ref_answer" in table
    assert table.rows() == [{"Prompt": "p", "question": "q", "Model Name": "m", "Ref Answer": "r", "model": "m"}]
    with pytest.raises(InputError, match=r"no column 'truth'.*name it with --gold"):
        read(text, [Column("gold", optional=True, chosen="truth", flag="--gold")])


def test_nested_json_stays_data(read):
    row = {"task_id": 11, "test_list": ["assert f(1)"], "io": {"in": [1.5, None, True, 10**30]}, "text": "ok \ud83d"}
    table = read(json.dumps(row), ["task_id", "test_list"], name="one.jsonl")
    assert [table.data(key)[0] for key in row] == list((row | {"text": "ok \ufffd"}).values())
    assert table.text("task_id") == ["11"] and json.loads(table.text("io")[0]) == row["io"]
    deep = read('{"a": 1}\n{"a": ' + "[" * 101 + "]" * 101 + "}\n", ["a"])
    with pytest.raises(InputError, match="line 2: 'a': nested more than 100"):
        deep.data("a")


def test_long_cells_and_unquoted_tsv(read):
    long = "line\r\n" * 100_000
    assert read(delimited([["question", "answer"], ["q", long]]), ["question", "answer"]).text("answer") == [long]
    assert read('question\tanswer\nq\t"Yes," he said\n', ["question", "answer"]).text("answer") == ['"Yes," he said']


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text(' \t\n\r,;"|a\u2028é', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_answers_come_back_verbatim(tmp_path_factory, answers, delimiter):
    path = tmp_path_factory.getbasetemp() / "verbatim.csv"
    rows = [["question", "answer"], *(["q", f"{answer}x{answer}"] for answer in answers)]
    path.write_bytes(delimited(rows, delimiter, lineterminator="\r\n").encode())
    assert read_table(path, rows[0]).text("answer") == [row[1] for row in rows[1:]]


def test_a_long_table_keeps_every_row_and_its_place(read):
    table = read("Title\n" + delimited([[*HEADER, "note"], *(["a", n, n % 7, ""] for n in range(12_000))]))
    assert table.text("item") == [str(n) for n in range(12_000)]
    assert table.place(11_999).endswith("row 12002")


@pytest.mark.parametrize("twin", ["\uff47\uff50\uff54\uff14", "gpt4.", "GPT4"])
def test_full_width_letters_and_a_closing_full_stop_make_no_second_model(read, twin):
    with pytest.raises(InputError, match=f"row 3: model '{twin}' differs only by .* from 'gpt4'"):
        read(f"model,item,score\ngpt4,a,1\n{twin},b,1\n").labels("model")


def test_a_stray_nul_is_no_part_of_a_name(read):
    assert_clean(read(CLEAN.replace("007", "007\0")))
    assert_clean(read(LINES.replace("007", "0\\u000007")))


def test_odd_rows_far_down_a_table_keep_their_places(read):
    rows = [["a", n, 1] for n in range(700)]
    rows[249:252] = [["a", "two\nlines", 1], [], HEADER]
    text = delimited([HEADER, *rows])
    table = read(text)
    assert table.text("item")[248:251] == ["248", "two\nlines", "252"] and len(table) == 698
    assert table.place(697).endswith("row 701 (line 702)")
    with pytest.raises(InputError, match=r"row 702 \(line 703\): a quote is never closed"):
        read(text + 'a,"q,1\n')


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ('{"model": "a", "item": 0, "score": NaN, "late": "a: b"}', None),
        ('{"model": "a", "item": 0, "score": 1, "score": 0}', "line 3001: an object has two values"),
        ('{"model": "a", "item": 0, "score": 1, "score": 0, "x": "\\u003a"}', "line 3001: an object has two values"),
        ('{"model": a}', "line 3001, column 11: not valid JSON"),
        ("7", "line 3001: expected an object"),
    ],
)
def test_an_odd_line_far_down_a_json_lines_file(read, odd, message):
    lines = [f'{{"model": 1.50, "item": {n}, "score": 1}}\n' for n in range(5000)]
    lines[10], lines[1999], lines[3000] = "\n", "{}\n", f"{odd}\n"
    if message:
        with pytest.raises(InputError, match=message):
            read("".join(lines))
        return
    table = read("".join(lines))
    assert table.labels("model").names == ["1.50", "a"] and table.data("item")[-1] == 4999
    assert table.text("late") == [""] * 2998 + ["a: b"] + [""] * 1999
    assert [table.place(row).split()[-1] for row in (10, 2998, 4997)] == ["12", "3001", "5000"]


def test_pandas_columns_are_joined_by_id(read):
    columns = {name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}
    assert_clean(read(json.dumps(columns | {"score": dict(reversed(columns["score"].items()))})))


def test_pandas_split_layout(read):
    assert_clean(read(json.dumps({"columns": HEADER, "index": list(range(5)), "data": ROWS})))
    with pytest.raises(InputError, match="row 2: expected a list of 3 cells"):
        read(json.dumps({"columns": HEADER, "data": [ROWS[0], ["a"]]}))


def test_a_file_with_no_header_has_no_rows_even_if_no_column_is_required(read):
    with pytest.raises(InputError, match="no rows"):
        read("sep=;\n\n\n", [Column("text", optional=True)])
