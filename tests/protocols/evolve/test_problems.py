"""Users' files, as they ship and as they go wrong."""

import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.errors import InputError
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.records import Case
from sparring.protocols.evolve.syntax import literal, spelled
from tests.support.evolving import SEED, Cast, evolve, write_rows
from tests.support.server import ChatServer

HUMAN = {
    "task_id": "Set/0",
    "prompt": 'def double(n):\n    """Twice n."""\n',
    "canonical_solution": "    return 2 * n\n",
    "test": "\n\nMETADATA = {}\n\ndef check(candidate):\n    assert candidate(2) == 4\n    assert candidate(0) == 0\n",
    "entry_point": "double",
}
ECHO = {
    "id": 7,
    "statement": "Echo.",
    "solution": "print(input())",
    "tests": [{"input": "a", "output": "a"}, ["b", "b"]],
}


def read(path, *rows):
    return [problem for _, problem in read_problems(write_rows(path, *rows) if rows else path)[0]]


def test_human_eval_is_read_packed(tmp_path):
    (tmp_path / "set.jsonl.gz").write_bytes(gzip.compress(json.dumps(HUMAN).encode() + b"\n"))
    (problem,) = read(tmp_path / "set.jsonl.gz")
    assert (problem.name, problem.entry_point, problem.statement) == ("Set/0", "double", HUMAN["prompt"])
    assert problem.solution == HUMAN["prompt"] + HUMAN["canonical_solution"]


@pytest.mark.parametrize(
    "data",
    [b"not gzip", gzip.compress(b"{}" * 99)[:-9], gzip.compress(b'{"a": \n\n')],
    ids=["plain", "cut off", "bad JSON"],
)
def test_a_broken_packed_file_is_named(tmp_path, data):
    (tmp_path / "set.jsonl.gz").write_bytes(data)
    with pytest.raises(InputError, match=r"set\.jsonl\.gz[:,]"):
        read(tmp_path / "set.jsonl.gz")


def test_mbpp_shows_the_signature_and_hides_all_tests_but_one(tmp_path):
    row = {
        "task_id": 11,
        "prompt": "Find the area.",
        "code": "def side(n):\r\n\treturn n\r\ndef area(n, scale=1):\r\n\treturn side(n) ** 2",
        "test_imports": ["import math"],
        "test_list": ["assert math.isclose(area(2), 4)", "assert area(3) == 9"],
    }
    (tmp_path / "mbpp.json").write_text(json.dumps([row], indent=2))
    with (tmp_path / "mbpp.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row, row.values()])
    (problem,) = read(tmp_path / "mbpp.json")
    assert problem.statement == "Find the area.\n\ndef area(n, scale=1): ...\n\nassert math.isclose(area(2), 4)"
    assert (problem.name, problem.entry_point, problem.asserts[:12]) == ("11", "area", "import math\n")
    assert read(tmp_path / "mbpp.csv") == [problem]


@pytest.mark.parametrize(
    ("test", "ending"), [("assert double(2) == 4", "== 4"), ("def check():\n    assert double(2) == 4", "\ncheck()")]
)
def test_a_prompt_and_its_body_may_have_tests_that_name_the_function(tmp_path, test, ending):
    (problem,) = read(tmp_path / "a.jsonl", HUMAN | {"test": test})
    assert problem.solution == HUMAN["prompt"] + HUMAN["canonical_solution"]
    assert problem.asserts.rstrip().endswith(ending)


def test_a_helper_that_every_test_calls_too_is_not_taken_for_the_task(tmp_path):
    row = SEED | {"code": f"def odd(n): return n % 2\n{SEED['code']}", "test_list": ["assert odd(total([1]))"]}
    assert read(tmp_path / "a.jsonl", row)[0].entry_point == "total"


@pytest.mark.parametrize(
    "row",
    [
        ECHO,
        {
            "question": "Echo.",
            "solutions": '["print(input())"]',
            "input_output": '{"inputs": ["a", ["b"]], "outputs": ["a", "b"]}',
        },
        {
            "description": "Echo.",
            "code": "print(input())",
            "public_tests": {"input": ["a"], "output": ["a"]},
            "private_tests": [{"stdin": "b", "stdout": "b"}],
        },
    ],
)
def test_spellings_of_standard_input_and_output(tmp_path, row):
    (problem,) = read(tmp_path / "a.jsonl", row)
    assert (problem.statement, problem.solution, problem.entry_point) == ("Echo.", "print(input())", None)
    assert problem.tests == (Case("a", "a"), Case("b", "b"))


def test_a_functions_tests_may_be_json_values(tmp_path):
    (problem,) = read(tmp_path / "a.jsonl", ECHO | {"entry_point": "f", "tests": [{"input": ["a", 1], "output": "b"}]})
    assert problem.tests == (Case("['a', 1]", "'b'"),)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (SEED | {"test_list": []}, "it has no tests"),
        (ECHO | {"tests": "[]"}, "it has no tests"),
        (ECHO | {"solution": None}, "it has no solution"),
        (ECHO | {"statement": 3}, "its statement must be text"),
        (ECHO | {"tests": [{"input": "a"}]}, "test 1 needs an input and an output"),
        (ECHO | {"tests": {"inputs": ["a"], "outputs": []}}, "its tests have 1 inputs and 0 outputs"),
        (ECHO | {"entry_point": "f"}, "test 1: for a function"),
        (ECHO | {"lineage": [3]}, "its lineage cannot be read"),
        (SEED | {"test_list": ["assert other(1)"]}, "its tests call no function"),
        (HUMAN | {"entry_point": "f()"}, "its entry_point 'f"),
        (HUMAN, "the id 'Set/0' is also"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 2: {cause}"):
        read(tmp_path / "a.jsonl", HUMAN, row)


def test_tests_that_prove_nothing_stop_the_run_before_any_call(tmp_path, no_page):
    path = write_rows(
        tmp_path / "a.jsonl",
        SEED,
        HUMAN | {"task_id": "wrong", "canonical_solution": "    return n\n"},
        HUMAN | {"task_id": "idle", "test": "def check(candidate):\n    assert True\n"},
        SEED | {"task_id": "constant", "test_list": ["assert total([3]) == 3", "assert total([1, 2]) == 3"]},
        ECHO | {"id": "shown", "statement": "Echo. Examples:\na\nb"},
    )
    with ChatServer(Cast()) as server:
        with pytest.raises(InputError) as raised:
            evolve(server, tmp_path, problems=path)
        assert (server.preflights, server.asked, (tmp_path / "run").exists()) == (0, [], False)
        result = evolve(server, tmp_path, problems=path, generations=0, max_faulty=1)
    causes = [
        "2: wrong: its own solution",
        "3: idle: its tests pass",
        "4: constant: its tests pass",
        "5: shown: its tests are only",
    ]
    assert [cause for cause in causes if f"a.jsonl, line {cause}" not in str(raised.value)] == []
    assert (list(result["problems"]), list(result["left_out"])) == (["total"], ["wrong", "idle", "constant", "shown"])


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.binary()


@given(
    st.recursive(
        SCALARS, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(SCALARS, inner), max_leaves=6
    )
)
def test_plain_data_survives_being_written_as_a_test(value):
    assert repr(literal(spelled(value))) == repr(value)
