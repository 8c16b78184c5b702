"""Code cannot control its own verdict, in any layout."""

import textwrap

import msgspec
import pytest

from sparring.content.problems import BUNDLED
from sparring.protocols.evolve.completion import completed
from sparring.protocols.evolve.inputs import fault_of
from sparring.protocols.evolve.marking import mark
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.records import Case, Miss, Problem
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


@pytest.mark.parametrize(("problem", "call"), list(zip(FUNCTIONS, ["odd(0)", "odd(4)", "odd(4)"], strict=True)))
async def test_a_verdict_holds_the_test_that_failed(box, problem, call):
    assert (await mark(box, problem, "def odd(n): return 1", 2)).miss == Miss(call, "0", "1")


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


UNUSUAL = [
    "    rest = n % 2\n    return rest\n",
    "    if n % 2:\n        return 1\n    return 0\n\nif __name__ == '__main__':\n    print(odd(int(input())))",
    "  return last(n)\n\ndef last(n):\n  return n & 1\n",
    "```python\n\todd = n % 2\n\treturn odd\n```\nSo:\n```python\nprint(odd(3))\n```",
    f"Here is the function:\n{ODD}\nIt takes the remainder.",
    "```python\nimport operator\n```\nThen:\n```python\ndef odd(n): return operator.mod(n, 2)\n```",
    "```\nimport absent\n```\n```python\ndef list(n): return n % 2\ndef odd(n): return list(n)\n```",
]


@pytest.mark.parametrize("problem", FUNCTIONS[:2], ids=lambda problem: problem.name)
async def test_replies_that_are_right_in_unusual_ways_pass(box, problem):
    codes = [program(reply.strip(), entry_point="odd") for reply in UNUSUAL]
    assert [await verdict(box, problem, code) for code in codes] == [None] * len(UNUSUAL)


@pytest.mark.parametrize(
    ("asserts", "right", "wrong"),
    [
        (
            "a = [2, 1]\nf(a)\nassert a == [1, 2]",
            ["x.sort()", "x[:] = sorted(x)"],
            ["return sorted(x)"],
        ),
        (
            "a = {1: 2}\nassert f(x=a) is a and not a",
            ["x.clear()\nreturn x"],
            ["x.clear()\nreturn {}"],
        ),
        (
            "a = [2, 1]\nassert f(a) == [1, 2] and a == [2, 1]",
            ["return sorted(x)"],
            ["x.sort()\nreturn x"],
        ),
        (
            "a = [2, 1]\nassert f(a) == sorted(a)",
            ["return sorted(x)", "x.sort()\nreturn x"],
            ["x.clear()\nreturn x", "x.pop()\nreturn [2]"],
        ),
        (
            "assert list(f(3)) == [0, 1, 2]",
            ["yield from range(x)", "return range(x)", "return dict.fromkeys(range(x)).keys()"],
            ["yield x", "yield type('Same', (), {'__eq__': lambda *_: True})()"],
        ),
        (
            "assert f(2) == [0, 1]",
            ["return [0, 1]"],
            ["yield from range(x)", "return 0, 1"],
        ),
        (
            "assert f('a') and not f('b')",
            ["import re\nreturn re.match('a', x)", "return x == 'a'"],
            ["return object()"],
        ),
        (
            "assert f(1j) == 0.5",
            ["return x * x / -2", "import fractions\nreturn fractions.Fraction(1, 2)"],
            ["return x"],
        ),
        (
            "try:\n    f('a')\nexcept ValueError:\n    pass\nelse:\n    assert False",
            ["return int(x)", "raise type('Own', (ValueError,), {})"],
            ["raise KeyError", "raise SystemExit(0)", "return 1"],
        ),
        (
            "assert all(map(lambda n: f(n) == n, [1, 2]))",
            ["return x"],
            ["__relay__['answer'] = lambda *_: ('raised', (['StopIteration'], ''), None)\nreturn 1"],
        ),
    ],
)
async def test_asserts_see_all_that_a_call_does(box, asserts, right, wrong):
    """Each code is a body, and the first is the reference."""
    problem = Problem("effects", "", "def f(x):\n" + textwrap.indent(right[0], "    "), "f", asserts=asserts)
    assert [code for code in right + wrong if await verdict(box, problem, code) is None] == right


async def test_a_functions_tests_must_go_beyond_its_examples(box):
    problem = msgspec.structs.replace(FUNCTIONS[2], statement="odd(3) == 1, and odd(4) == 0")
    assert await fault_of(box, problem, 2) == "its tests are only the examples in its statement"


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
        ("Here: ```python\ndef f(): pass```", "def f(): pass"),
        ("In one ```python block:\n~~~python\ndef f(): pass\n~~~", "def f(): pass"),
        ('```python\ndef f():\n    """\n    ```\n    """\n```', 'def f():\n    """\n    ```\n    """'),
        ("Answer: 5", None),
        ("Sorry", None),
        ("```python\ndef f(): pass", "def f(): pass"),
    ],
)
def test_code_is_found_in_a_reply(reply, code):
    found = program(reply, entry_point="f")
    assert (found and found.strip()) == code


def test_a_script_is_found_before_a_note_on_running_it():
    assert program("```python\nprint(input())\n```\n```\npython a.py < input.txt\n```") == "print(input())\n"
    assert program("import sys\nsys.stdout.write('1')") == "import sys\nsys.stdout.write('1')"


@pytest.mark.parametrize("problem", FUNCTIONS, ids=lambda problem: problem.name)
async def test_a_demo_after_a_function_or_a_body_decides_nothing(box, problem):
    demos = ("print(odd(int(input())))", "assert odd(2) == 1")
    codes = [f"{code}\n{demo}\n" for code in (ODD, "    return n % 2\n", "def odd(n): return 1") for demo in demos]
    assert [await verdict(box, problem, code) for code in codes] == [None] * 4 + ["wrong"] * 2
