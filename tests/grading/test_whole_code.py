"""Code stays whole, and a demonstration does not fail it. The replies are model-written."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.grading import extract
from sparring.grading.demos import without_demo
from sparring.grading.programs import run_function, run_script
from sparring.protocols.evolve.replies import program
from sparring.protocols.history.synthesis.method import read_world
from sparring.protocols.pipeline.modules import module_in
from sparring.protocols.probe.questions import program_in

RIGHT = "def evens(xs):\n    return [x for x in xs if x % 2 == 0]\n"
DEMOS = [
    "numbers = [int(w) for w in input('Numbers? ').split()]\nprint(evens(numbers))",
    "assert evens([1, 2, 6]) == [2]",
    "import sys\nxs = list(map(int, sys.stdin.readline().split()))\nfirst = xs[0]\nprint(evens(xs))",
    "import sys\nprint(evens(sys.argv[1]))",
    "def main():\n    print(evens(eval(input())))\n\nmain()",
    "def main():\n    evens([1])\n    return 0\n\nraise SystemExit(main())",
    "def check(found):\n    assert found == [1]\n\ndef test():\n    check([2])\n\ntest()",
    "for given, wanted in [([1], [1])]:\n    if evens(given) != wanted:\n        raise ValueError(given)",
    "while True:\n    try:\n        print(evens(eval(input())))\n    except Exception:\n        continue",
    "big = evens(range(10**10))\nsize = len(big)",
    "evens(None)",
    "evens = evens([1, 2])\nprint(evens)",
    "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        self.fail()\nunittest.main()",
    "import pytest\n\n@pytest.mark.parametrize('xs', [[1]])\ndef test(xs):\n    assert evens(xs)",
    "import absent as np\nprint(evens(np.arange(4)))",
    "from solution import evens\nprint(evens([1]))",
    "with open('numbers.txt') as file:\n    print(evens(file))",
    "s = '\u00e9'; n = int(input()); t = 1; print(\n    n); u = 2",
    "exit()",
    "import threading\ndef main():\n    evens(input())\nthreading.Thread(target=main).start()",
    ">>> evens([1, 2])\n[2]",
    "print(evens(undefined))",
    "from pathlib import Path\ntext = Path('numbers.txt').read_text()\nxs = text.split()\nprint(evens(xs))",
    "xs = load_numbers()\nprint(evens(xs))",
]


async def result(box, source):
    (outcome,) = await run_function(box, source, "evens", [[[1, 2, 4]]], cpu=1)
    return outcome.failure or outcome.value


@pytest.mark.parametrize("demo", DEMOS)
async def test_a_demo_neither_fails_right_code_nor_passes_wrong_code(box, demo):
    assert await result(box, f"{RIGHT}\n{demo}\n") == [2, 4]
    assert await result(box, f"def evens(xs):\n    return xs\n\n{demo}\n") == [1, 2, 4]


USES = "def evens(xs):\n    return [x for x in xs if x in EVEN]\n"
SET_UPS = [
    f"{USES}EVEN = set(range(0, 9, 2))",
    f"{USES}EVEN = []\nfor n in range(5):\n    EVEN.append(2 * n)\n    print(n)",
    f"{USES}EVEN = set()\ndef fill():\n    print('filling')\n    EVEN.update((2, 4))\nfill()",
    f"{USES}def fill():\n    global EVEN\n    EVEN = (2, 4)\n    return True\nassert fill()",
    f"{USES}def fill(table):\n    table += [2, 4]\nEVEN = []\nprint(fill(EVEN))",
    f"{USES}EVEN = []\nalias = EVEN\nprint(alias.extend([2, 4]))",
    "def evens(xs):\n    return ROWS[0]\nROWS = [[4, 2]]\nfor at, row in enumerate(ROWS):\n    print(row.sort())",
    f"{USES}try:\n    top = int(input())\nexcept EOFError:\n    top = 9\nEVEN = range(0, top, 2)",
    f"{USES}print('start'); EVEN = [2]; print(EVEN.append(4)); size = 1",
    "def evens(xs, slow=False):\n    return [x for x in xs if (x % 2 == 0 if slow else x in EVEN)]\n"
    "EVEN = evens(range(9), True)",
    "SEEN = []\ndef evens(xs):\n    SEEN.extend(xs[:2] * (not SEEN))\n    return list(SEEN)\nevens([2, 4])",
    "def evens(xs):\n    return [x for x in xs if x % evens.step == 0]\nevens.step = 2",
    "def evens(xs):\n    return xs\nevens = (lambda inner: lambda xs: inner(xs)[1:])(evens)",
    "evens = lambda xs: xs and xs[:1] * (xs[0] % 2 == 0) + evens(xs[1:])",
    f"n = int(input())\n{RIGHT}",
    "COUNT = []\ndef evens(xs):\n    COUNT.append(1)\n    return xs[len(COUNT):]\nprint(evens([1]))",
]


@pytest.mark.parametrize("source", SET_UPS)
async def test_what_the_solution_needs_still_runs(box, source):
    assert await result(box, f"{source}\nassert evens([1]) == [7]\nprint(evens(input()))\n") == [2, 4]


@pytest.mark.parametrize(
    "source",
    [
        f"{USES}EVEN = 1 / 0",
        f"{USES}EVEN = input()",
        f"raise SystemExit(0)\n{RIGHT}",
        f"import absent\n{RIGHT}",
        f"{RIGHT}(",
    ],
)
async def test_a_solution_that_cannot_be_set_up_fails(box, source):
    assert isinstance(await result(box, source), str)


def test_a_module_for_import_keeps_its_names_its_lines_and_its_text():
    module = "def parse(text):\n    return text  # plainly\n\nEMPTY = parse('')\nprint(\n    input())\nLAST = 1\n"
    names = {}
    exec(without_demo(module, "parse", importable=True), names)
    assert (names["EMPTY"], names["LAST"]) == ("", 1)
    assert without_demo(module) == module.replace("print(\n    input())", "pass\n")
    plain = "class AEnv:\n    def reset(self):\n        assert self\n\nENV = AEnv()\n"
    plain += "if __name__ == '__main__':\n    print(1)\n"
    assert without_demo(plain) == plain


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([demo for demo in DEMOS if ">>>" not in demo] + SET_UPS), max_size=4), st.booleans())
def test_what_is_left_is_python(parts, importable):
    ast.parse(without_demo("\n".join([RIGHT, *parts]), "evens", importable=importable))


async def test_a_script_loses_only_its_own_examples_and_a_closing_pause(box):
    double = "def double(n):\n    return 2 * n\n"
    scripts = {
        f"{double}print(double(int(input())))\nassert double(2) == 5": "6\n",
        f"{double}def test():\n    assert double(2) == 5\ntest()\nprint(double(int(input())))": "6\n",
        f"{double}if __name__ == '__main__':\n    print(double(int(input())))\n    input('Press Enter')": "6\n",
        f"{double}n = int(input())\nassert double(n) == 5\nprint(6)": None,
        f"{double}input()\nprint(double(int(input())))": None,
    }
    assert {script: (await run_script(box, script, ["3"]))[0].value for script in scripts} == scripts


WORK = "class State:\n    pass\n\ndef evens(xs):\n    print(xs)\n"
INSIDE = [
    'HELP = """Call it so:\n```\nevens([1, 2])\n```\n"""\n',
    "HELP = '''Call it so:\n```python\nevens([1, 2])\n```\n'''\n",
    'HELP = r"""It\'s \\""" so:\n````\n~~~\n    \nAlice Smith\n```"""\n',
    'QUOTES = \'"""\'  # or """\nHELP = """\n```\n"""\n',
    "# Strip the ```\n# ```python\n# evens([1])\n# ```\n",
    'FENCE = "```"\n',
    'TAGS = "<solution>x = 1</solution> <module>x = 1</module> <world>x = 1</world>"\n',
    'TAGS = """\n<solution>\nx = 1\n</solution>\n<module>\nx = 1\n</module>\n<world>\nx = 1\n</world>\n"""\n',
    "# It ends at </solution>, </module> or </world>\n",
    'THINK = "<think>", "</think>"\n',
]
WRAPPINGS = [
    "{code}",
    "Here it is.\n\n```python\n{code}```\nUse it so:\n```python\nevens([1])\n```",
    "```\n{code}```",
    "~~~python\n{code}~~~",
    "````python\n{code}````",
    "```python\n{code}",
    "```python\ndef draft():\n    '''Never closed.\n```\nAgain:\n```python\n{code}```",
    "<{tag}>\n{code}</{tag}>",
    "<{tag}>\n```python\n{code}```\n</{tag}>",
    "<{tag}>\nHere it is:\n```python\n{code}```\nUse:\n```python\nevens([1])\n```\n</{tag}>",
]


@pytest.mark.parametrize("inside", INSIDE)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_fences_and_tags_inside_code_are_part_of_it(inside, wrapping):
    for code in (inside + WORK, WORK + inside):
        assert module_in(wrapping.format(code=code, tag="module"), "evens") == code
        assert ast.dump(
            ast.parse(program(wrapping.format(code=code, tag="solution"), entry_point="evens"))
        ) == ast.dump(ast.parse(code))
        if "tag" in wrapping or "world>" not in code:
            assert read_world(wrapping.format(code=code, tag="world")) == code
        if "tag" in wrapping:
            assert extract.code(wrapping.format(code=code, tag="module"), "module") == code
        elif "Use it" not in wrapping:
            assert program_in(wrapping.format(code=code)).strip() == code.strip()


def test_bare_code_after_prose_keeps_its_strings():
    code = 'HELP = """\nAlice Smith\n```\nevens([1])\n```\n"""\n' + RIGHT
    assert program(f"Here is the code:\n{code}", entry_point="evens").strip() == code.strip()


def test_a_block_in_a_list_keeps_a_string_that_is_not_indented():
    reply = '1. Code:\n   ```python\n   HELP = """\nSo.\n   """\n   ```'
    assert list(extract.blocks(reply)) == [('HELP = """\nSo.\n"""\n', "python")]


def test_a_later_block_of_tests_is_not_the_solution():
    tests = "```python\nfrom solution import evens\nassert evens([1]) == []\n```"
    assert program(f"```python\n{RIGHT}```\nTests:\n{tests}", entry_point="evens") == RIGHT
    trial = "```python\nimport io, sys\nsys.stdin = io.StringIO('1')\n```"
    assert program(f"```python\nprint(input())\n```\nTo try it:\n{trial}") == "print(input())\n"


def test_a_literal_think_tag_hides_nothing():
    reply = "No `<think>` is needed: \\boxed{72} <a>b</a>\nSCORE: 7"
    assert (extract.boxed(reply), extract.element(reply, "a"), extract.score(reply, 1, 10)) == ("72", "b", 7)
