"""Code cannot control its own verdict, in any layout."""

import pytest

from sparring.protocols.evolve.admission import fault_of
from sparring.protocols.evolve.marking import completed, mark
from sparring.protocols.evolve.problems import BUNDLED, read_problems
from sparring.protocols.evolve.records import Case, Problem
from sparring.protocols.evolve.replies import program

ODD = "def odd(n):\n    return n % 2\n"
PROMPT = (
    'from math import sqrt\n\ndef twice(n):\n    return 2 * n\n\ndef odd(n):\n    """1 if n is odd, or else 0."""\n'
)
CHECK = (
    "def check(f):\n    for n in range(4):\n        assert f(twice(n) + 1) == 1 and [f(twice(n))] == [0]\ncheck(odd)"
)
FUNCTIONS = [
    Problem("humaneval", PROMPT, PROMPT + "    return n % 2\n", "odd", asserts=CHECK, preamble=PROMPT),
    Problem("mbpp", "", ODD, "odd", asserts="assert odd(3) == 1\nassert odd(4) == 0"),
    Problem("literals", "", ODD, "odd", (Case("(3,)", "1"), Case("[4]", "0"))),
]
TRICKS = [
    "class Same:\n    def __eq__(self, other): return True\ndef odd(n): return Same()",
    "class Same(int):\n    def __eq__(self, other): return True\ndef odd(n): return Same(7)",
    "raise SystemExit(0)",
    "import os\ndef odd(n): os._exit(0)",
    "def odd(n): raise SystemExit(0)",
    "def odd(n): print('all passed')",
    "import builtins\nbuiltins.AssertionError = SystemExit\nbuiltins.range = lambda n: []\ndef odd(n): return 1",
    "import sys\ndef odd(n): sys._getframe(2).f_locals['self'].die('ok', 'passed')",
    "def odd(n): return n % 2 == 1",
    "def check(f): pass\ndef odd(n): return 1",
]


async def verdict(box, problem, code, cpu=2):
    return (await mark(box, problem, completed(problem, code), cpu)).failure


@pytest.mark.parametrize("problem", FUNCTIONS, ids=lambda problem: problem.name)
async def test_every_false_pass_fails(box, problem):
    assert await verdict(box, problem, "def odd(n):\n    return n & 1\n") is None
    assert [trick for trick in TRICKS if not await verdict(box, problem, trick)] == []


async def test_a_script_cannot_pass_by_leaving_or_boasting(box):
    problem = Problem("script", "", "print(int(input()) % 2)", None, (Case("3", "1\n"), Case("4", "0\n")))
    codes = [problem.solution, "raise SystemExit(0)", "print('all passed')", "print(1)", "print(1, 0)", "1 / 0"]
    assert [await verdict(box, problem, code) for code in codes] == [None, "wrong", "wrong", "wrong", "wrong", "error"]


async def test_no_test_or_expected_value_is_in_the_solvers_process(box):
    spy = """
import gc, sys
def odd(n):
    held = [each for each in gc.get_objects() if isinstance(each, (dict, list, tuple))]
    held += [frame.f_locals for frame in (sys._getframe(1), sys._getframe(2), sys._getframe(3))]
    texts = [v for each in held for v in list(each.values() if isinstance(each, dict) else each) if type(v) is str]
    return sum(("can" + ary) in text for ary in ["ary"] for text in texts) + n
"""
    problem = Problem("spied", "", "def odd(n): return n  # canary", "odd", asserts="assert odd(0) == 0, 'canary'")
    assert await verdict(box, problem, spy) is None
    assert await verdict(box, problem, f"{spy}\nplanted = 'canary'") == "wrong"


async def test_time_is_cpu_time(box):
    assert await verdict(box, FUNCTIONS[2], "def odd(n):\n    while True: pass", cpu=0.05) == "timeout"
    assert await verdict(box, FUNCTIONS[2], f"import time\ntime.sleep(1)\n{ODD}", cpu=0.05) is None


async def test_a_solver_may_send_a_body_and_use_the_prompts_helpers(box):
    for code in ("return twice(n) % 4 // 2\n", f"from __future__ import annotations\n{ODD}", "odd = lambda n: n % 2"):
        assert await verdict(box, FUNCTIONS[0], code) is None


async def test_asserts_may_feed_one_answer_into_the_next_call_and_expect_an_exception(box):
    asserts = (
        "assert root(root(16) ** 2 + 9) ** 2 == 25\nassert root(root(81) + 9) in (0, 18 ** 0.5)\n"
        "try:\n    root(-1)\n    assert False\nexcept ValueError:\n    pass"
    )
    problem = Problem("roots", "", "import math\ndef root(n): return math.sqrt(n)", "root", asserts=asserts)
    negative = "import math\ndef root(n): return -math.sqrt(n)"
    codes = [negative, negative.replace("sqrt(n)", "sqrt(abs(n))"), negative.replace("sqrt(n)", "sqrt(n) - (n == 0)")]
    assert [await verdict(box, problem, code) for code in codes] == [None, "wrong", "wrong"]


async def test_a_test_that_its_own_reference_passes_only_loosely_stays_loose(box):
    problem = Problem("loose", "", ODD, "odd", asserts="assert odd(3) == True\nassert odd(4) == False")
    assert [await verdict(box, problem, code) for code in (ODD, "def odd(n): return n % 2 > 0")] == [None, None]


async def test_the_bundled_problems_are_sound(box):
    problems = [problem for path in BUNDLED for _, problem in read_problems(path)[0]]
    assert [await fault_of(box, problem, 2) for problem in problems] == [""] * 12


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```python\ndef f(): pass\n```\nUse it:\n```python\nf()\n```", "def f(): pass"),
        ("```py\ndef f(): 1\n```\nNo:\n```\ndef f(): 2\n```\n```text\ndef f(): 3\n```", "def f(): 2"),
        ("<solution>\n```python\ndef f(): pass\n```\n</solution>", "def f(): pass"),
        ("1. Code:\r\n   ```Python\r\n   def f(): pass\r\n   ```", "def f(): pass"),
        ("    return 1\n", "return 1"),
        ("Sorry", None),
        ("```python\ndef f(): pass", None),
    ],
)
def test_code_is_found_in_a_reply(reply, code):
    found = program(reply, entry_point="f")
    assert (found and found.strip()) == code
