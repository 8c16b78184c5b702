"""Running untrusted functions and scripts, and comparing what they give."""

import pytest

from sparring.grading.programs import Outcome, run_function, run_script, same_data, same_output

ADDERS = [
    "print(sum(map(int, input().split())))",
    "import sys\nprint(sum(map(int, sys.stdin.read().split())))",
    "import sys\nsys.stdout.buffer.write(b'%d' % sum(map(int, sys.stdin.buffer.readline().split())))",
    "print(sum(map(int, open(0).read().split())))",
    "with open(1, 'w') as out:\n    print(sum(map(int, open('/dev/stdin').read().split())), file=out)",
    "import os\nos.write(1, b'%d' % sum(map(int, os.read(0, os.fstat(0).st_size).split())))",
    "import sys\nif __name__ == '__main__':\n    print(eval(input().replace(' ', '+')))\n    sys.exit()\nprint('x')",
    "import sys\nprint('noise', file=sys.stderr)\nprint(sum(map(int, input().split())))\nexit(0)",
    "import atexit\natexit.register(print, sum(map(int, input().split())))",
    "import threading\nthreading.stack_size(2**27)\ndef down(n, v):\n    return down(n - 1, v) if n else v\n"
    "threading.Thread(target=lambda: print(down(100_000, sum(map(int, input().split()))))).start()",
    "from concurrent.futures import ThreadPoolExecutor\nwith ThreadPoolExecutor(2) as pool:\n"
    "    print(sum(pool.map(int, input().split())))",
    "import builtins, sys\nassert 'r' in sys.stdin.mode and 'w' in sys.stdout.mode and __file__\n"
    "read, builtins.input = input, None\nprint(sum(map(int, read().split())))",
    "try:\n    seen += 1\nexcept NameError:\n    seen = 0\nprint(seen + sum(map(int, input().split())))",
]


async def test_scripts_read_and_write_in_all_the_usual_ways(box):
    for source in ADDERS:
        outcomes = await run_script(box, source, ["1 2\n", "30 4"])
        assert [(o.failure, o.detail, (o.value or "").strip()) for o in outcomes] == [(None, "", "3"), (None, "", "34")]


async def test_a_script_that_exits_with_an_error_fails_whatever_it_printed(box):
    (outcome,) = await run_script(box, "print(3)\nraise SystemExit(1)", [""])
    assert outcome == Outcome(None, "exception", "SystemExit: 1 (<program>, line 2: raise SystemExit(1))")


async def test_each_input_has_its_own_outcome(box):
    source = "import os\ndef f(n):\n    while n == 1: pass\n    if n == 2: os._exit(0)\n    return (6 // n, {n})"
    outcomes = await run_function(box, source, "f", [[3], [1], [0], [2], [6]], cpu=0.1)
    assert [o.failure for o in outcomes] == [None, "timeout", "exception", "died", None]
    assert (outcomes[0].value, outcomes[4].value) == ((2, {3}), (1, {6}))


async def test_a_function_cannot_pass_by_a_trick(box):
    tricks = {
        "class Same:\n    def __eq__(self, other): return True\ndef f(): return Same()": "not plain data",
        "raise SystemExit(0)": "SystemExit",
        "def f(): raise SystemExit(0)": "SystemExit",
        "print('all passed')": "does not define f",
        "def f(:": "SyntaxError",
    }
    for source, cause in tricks.items():
        assert [cause in o.detail for o in await run_function(box, source, "f", [[], []])] == [True, True]
    source = "class Same(int):\n    def __eq__(self, other): return True\ndef f(): return Same(0)"
    assert not same_data((await run_function(box, source, "f", [[]]))[0].value, 7)


@pytest.mark.parametrize(
    ("given", "expected", "same"),
    [
        (True, 1, False),
        (0, False, False),
        ([1, [True]], [1, [1]], False),
        ({True: 2}, {1: 2}, False),
        ({(1, False)}, {(1, 0)}, False),
        ([1], (1,), False),
        ([1], [1, 1], False),
        ("1", 1, False),
        (1e12 + 1, 10**12, False),
        (10**400, 1.0, False),
        (float("nan"), 1.0, False),
        (0.3001, 0.3, False),
        (0.1 + 0.2, 0.3, True),
        (2, 2.0, True),
        (float("nan"), float("nan"), True),
        ({"a": {1, 2}, "b": None}, {"b": None, "a": frozenset({2, 1})}, True),
    ],
)
def test_same_data(given, expected, same):
    assert same_data(given, expected) is same


@pytest.mark.parametrize(
    ("given", "expected", "same"),
    [
        ("1 2 \r\n3", "1 2\n3\n", True),
        ("0.3333333", "0.333333333", True),
        ("2", "2.000", True),
        ("1 2 3", "1 2", False),
        ("", "0", False),
        ("1000000001", "1000000000", False),
        ("07", "7", False),
        ("nan", "0.5", False),
        ("yes", "YES", False),
    ],
)
def test_same_output(given, expected, same):
    assert same_output(given, expected) is same
