import pytest

import sparring
from sparring.protocols.pipeline.exams import check_pipeline
from sparring.protocols.pipeline.folders import is_pipeline, read_pipeline
from tests.support.pipelines import SPANS, copy_spans, scripted
from tests.support.server import ChatServer

ONE = '[[stages]]\nname = "spans"\nfunction = "parse"\n'
LAST = '[[stages]]\nname = "piercing"\nfunction = "pierce"\n'
SAME_ANSWER = "".join(f'{{"input": ["4{"," * n}"], "expected": [[4, 4]]}}\n' for n in range(3))
FAULTS = {
    "no stages": ({"pipeline.toml": "stages = []"}, "files", "pipeline.toml: stages"),
    "misspelt key": ({"pipeline.toml": ONE + "wieght = 2"}, "files", "Did you mean 'weight'?"),
    "a path as a name": ({"pipeline.toml": ONE.replace("spans", "../x")}, "files", "must be a Python name"),
    "standard module": ({"pipeline.toml": ONE.replace("spans", "json")}, "files", "'json' is the name of"),
    "twice": ({"pipeline.toml": ONE * 2}, "files", "two modules are named 'spans'"),
    "helper's name": ({"helpers/spans.py": ""}, "files", "two modules are named 'spans'"),
    "no folder": ({"pipeline.toml": ONE.replace("spans", "gone")}, "files", "'gone' has no folder"),
    "stale bug": ({"pipeline.toml": ONE + 'bugs = [{old = "?", new = ""}]'}, "files", "occurs 0 times"),
    "no reference": ({"spans/reference.py": None}, "files", "spans/reference.py"),
    "empty brief": ({"spans/brief.md": "\n"}, "files", "brief.md: the brief is empty"),
    "no tests": ({"spans/hidden.jsonl": None}, "files", "has no hidden tests"),
    "empty tests": ({"spans/hidden.jsonl": ""}, "files", "hidden.jsonl: the file is empty"),
    "bare input": ({"spans/hidden.jsonl": '{"input": "1", "expected": 1}'}, "files", "line 1: input '1' is not a list"),
    "cut table": ({"spans/hidden.jsonl": SAME_ANSWER + '{"input": ['}, "files", "line 4: the last line is cut off"),
    "csv cell": ({"spans/hidden.csv": "input,expected\n[1],abc\n"}, "files", "'abc' is not JSON"),
    "only the examples": (
        {"pipeline.toml": ONE, "spans/hidden.jsonl": (SPANS / "spans/visible.jsonl").read_text()},
        "tests",
        "no hidden test that is not also visible",
    ),
    "wrong reference": (
        {"pipeline.toml": ONE, "spans/hidden.jsonl": '{"input": ["2-5"], "expected": [[2, 6]]}'},
        "reference",
        'reference.py: the reference scores 0 of 100 on the hidden tests. On parse("2-5"): result should be [[2, 6]]',
    ),
    "import of a later stage": (
        {"merging/reference.py": "import piercing"},
        "reference",
        "No module named 'piercing' (<merging.py>, line 1",
    ),
    "constant passes": ({"pipeline.toml": ONE, "spans/hidden.jsonl": SAME_ANSWER}, "stub", "the commonest answer"),
    "lax marker": ({"pipeline.toml": ONE, "spans/marker.py": "def mark(*_): return True"}, "stub", "returns None"),
    "marker out of range": (
        {"pipeline.toml": ONE, "spans/marker.py": "def mark(*_): return 100"},
        "reference",
        "marker.py: the reference scores 0",
    ),
    "empty generator": (
        {"pipeline.toml": LAST, "piercing/generator.py": "def generate(seed, count): return []"},
        "tests",
        "has no visible tests",
    ),
    "malformed test": (
        {"pipeline.toml": LAST, "piercing/generator.py": "def generate(*_): return [{'inputs': []}]"},
        "generator",
        "Did you mean 'input'?",
    ),
    "generator is sandboxed": (
        {"pipeline.toml": LAST, "piercing/generator.py": f"open({str(SPANS / 'brief.md')!r})"},
        "generator",
        "PermissionError",
    ),
}


@pytest.mark.parametrize(("changes", "check", "said"), FAULTS.values(), ids=FAULTS)
async def test_each_fault_is_named_with_its_file(tmp_path, changes, check, said):
    folder = copy_spans(tmp_path, changes)
    (problem,) = await check_pipeline(folder)
    assert problem.check == check
    assert said in problem.detail
    assert str(folder) in problem.detail


async def test_the_example_is_sound():
    assert await check_pipeline(SPANS, seed=3) == []


def test_a_runs_config_does_not_make_its_folder_a_pipeline(tmp_path):
    assert is_pipeline(SPANS)
    assert not is_pipeline(tmp_path)
    (tmp_path / "pipeline.toml").write_text("[pipeline]\nrepeats = 2\n")
    assert not is_pipeline(tmp_path)


def test_tests_may_be_a_spreadsheet(tmp_path):
    table = 'Input;Expected;Function\n"[""12""]";[[12, 12]];\n[2, 100000000000000000000];null;other\n'
    folder = copy_spans(tmp_path, {"spans/hidden.jsonl": None, "spans/hidden.csv": table})
    cases = read_pipeline(folder).stages[0].tables.hidden
    assert [(case.function, case.input, case.expected) for case in cases] == [
        ("parse", '["12"]', "[[12, 12]]"),
        ("other", "[2, 100000000000000000000]", "null"),
    ]


def test_an_unsound_pipeline_costs_nothing_not_even_a_preflight(tmp_path):
    folder = copy_spans(tmp_path, FAULTS["constant passes"][0])
    with ChatServer(scripted()) as server, pytest.raises(sparring.InputError, match="a stub"):
        config = {"models": {"ash": server.model("ash")}, "pipeline": {"folder": folder}}
        sparring.run("pipeline", config, out=tmp_path / "run")
    assert (server.preflights, server.asked, (tmp_path / "run").exists()) == (0, [], False)


def test_an_unknown_baseline_is_refused(tmp_path):
    with pytest.raises(sparring.InputError, match="STAGE is one of spans, merging, piercing"):
        sparring.run("pipeline", {"pipeline": {"folder": SPANS}}, models=["baseline/bug-in-x"], out=tmp_path / "run")
