import msgspec
import pytest

from sparring.protocols.pipeline.folders import read_pipeline
from sparring.protocols.pipeline.marking import mark
from tests.support.pipelines import REFERENCES, SPANS

PIPELINE = read_pipeline(SPANS)
STAGE = msgspec.structs.replace(
    PIPELINE.stages[0], terms=msgspec.structs.replace(PIPELINE.stages[0].terms, seconds=0.1)
)
RIGHT = REFERENCES["spans"].replace("def parse", "def right")


async def marks(box, source, marker=None):
    stage = msgspec.structs.replace(STAGE, marker=marker)
    return await mark(box, PIPELINE, stage, STAGE.tables.hidden, {"spans": source})


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("class Any:\n    def __eq__(s, o): return True\ndef parse(t): return Any()", "JSON cannot hold"),
        ("class Any(list):\n    def __eq__(s, o): return True\ndef parse(t): return Any([0])", "should be"),
        ("raise SystemExit(0)", "SystemExit"),
        ("import os\nos._exit(0)", "ended without an answer"),
        ("def parse(t): print('all passed')", "is None"),
        ("def parse(t): return [[1, 3], [7, 7]]", "should be"),
        ("def parse(t): return {1}", "JSON cannot hold"),
        ("def parse(t): return 10**5000", "JSON cannot hold"),
        ("def parse(t): return 'x' * 10**6", "more than 1,000,000 characters"),
        ("def parse(t): return bytearray(2**32)", "memory"),
        ("def parse(t):\n    x = []\n    for _ in range(5000): x = [x]\n    return x", ""),
        ("import json\njson.dumps = lambda *_, **__: 1\ndef parse(t): pass", "JSON cannot hold"),
        ("def parse(t:", "<spans.py>, line 1"),
        ("def other(t): pass", "has no attribute 'parse'"),
    ],
)
async def test_false_passes_and_wild_outputs_score_nothing(box, source, said):
    found = await marks(box, source)
    assert found.scores == [0] * 5
    assert said in found.notes[0]


async def test_tuples_are_lists_but_strings_are_not_numbers(box):
    assert (await marks(box, RIGHT + "def parse(t): return tuple(map(tuple, right(t)))")).score == 1
    assert (await marks(box, RIGHT + "def parse(t): return [list(map(str, s)) for s in right(t)]")).score == 0.2


async def test_code_that_never_halts_is_given_up_but_one_slow_test_costs_only_itself(box):
    assert (await marks(box, "def parse(t):\n    while True: pass")).failures == {"timeout": 3, "skipped": 2}
    once = await marks(box, RIGHT + "def parse(t):\n    while t == '12': pass\n    return right(t)")
    assert once.scores == [1, 0, 1, 1, 1]


async def test_the_time_limit_is_for_each_test_and_not_their_sum(box):
    spin = "    end = time.process_time() + 0.06\n    while time.process_time() < end: pass\n"
    assert (await marks(box, f"{RIGHT}import time\ndef parse(t):\n{spin}    return right(t)")).score == 1


async def test_the_candidates_process_holds_no_answer_marker_or_reference(box):
    search = """
import gc
def parse(text):
    held = [x for o in gc.get_objects() for x in gc.get_referents(o) if isinstance(x, str) or type(x) is list]
    needles = ["min(" + str("pages"), "MARKER-" + str("CANARY"), "OWN-" + str("CANARY")]
    found = [any(isinstance(x, str) and n in x and x is not n for x in held) for n in needles]
    return found + [any(type(x) is list and len(x) == 2 and x[0] == 808 and x[1] == 909 for x in held)]
OWN = ["OWN-CANARY"]
"""
    marker = "# MARKER-CANARY\ndef mark(arguments, output, expected): return 0, str(output)"
    assert set((await marks(box, search, marker)).notes) == {"[False, False, True, False]"}


async def test_a_failed_marker_is_counted_and_its_source_is_not_quoted(box):
    found = await marks(box, "def parse(t): return None", "def mark(a, output, e): return len(output) == 'SECRET'")
    assert (found.score, found.failures) == (0, {"marker": 5})
    assert "TypeError" in found.notes[0]
    assert "SECRET" not in found.notes[0]
