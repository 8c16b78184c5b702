"""Executable truth: an item's tests or computed value decide whether a text is right."""

import ast
import re

from sparring.engine.run import Run
from sparring.errors import InputError, Missing
from sparring.grading import values
from sparring.grading.demos import without_demo
from sparring.grading.extract import blocks, boxed
from sparring.grading.fences import PYTHON, parsed
from sparring.grading.programs import Program, same_data
from sparring.protocols.audit.records import Item, Truth
from sparring.sandbox import Sandbox
from sparring.text import fingerprint, shorten

_LAST_VALUE = """
import ast

def last_value(source):
    tree, names = ast.parse(source), {"__name__": "answer"}
    last = ast.Expression(tree.body.pop().value)
    exec(compile(tree, "<code>", "exec"), names)
    return eval(compile(last, "<code>", "eval"), names)
"""
_NUMERAL = re.compile(r"(?<![\w.])[-\u2212]?\d+(?:,\d{3})*(?:[./]\d+)?")
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


def _tests(source: str) -> list[tuple[str, object]]:
    """Each line's call and its expected value, which never enters the sandbox."""
    tests = []
    for line in ast.parse(source.strip()).body:
        match line:
            case ast.Expr(value=test) | ast.Assert(test=test) if isinstance(test, ast.Compare):
                if [type(operator) for operator in test.ops] == [ast.Eq]:
                    tests.append((ast.unparse(test.left), ast.literal_eval(test.comparators[0])))
                    continue
        raise ValueError("not a test")
    return tests


def problem(item: Item) -> tuple[str, str] | None:
    """The column that cannot be run, and why."""
    if item.truth_tests and item.truth_value:
        return "truth_value", "stands beside truth_tests. Keep one of them"
    try:
        if item.truth_tests and not _tests(item.truth_tests):
            return "truth_tests", "holds no test"
    except _UNREADABLE:
        return "truth_tests", "must hold lines like f(2) == 4, with a plain value on the right"
    try:
        if not item.truth_value or isinstance(ast.parse(item.truth_value.strip()).body[-1], ast.Expr):
            return None
    except (*_UNREADABLE, IndexError):
        pass
    return "truth_value", "must be Python that ends in an expression"


def _code(text: str, call: str) -> str:
    """The answer's blocks of Python, or else all of it, less any demonstration of the function that is called."""
    code = "\n".join(code for code, language in blocks(text) if language.lower() in PYTHON and parsed(code)) or text
    function = next((name for name in re.findall(r"\w+", call) if f"def {name}(" in code), None)
    return without_demo(code, function, importable=True)


async def passes(box: Sandbox, item: Item, text: str) -> bool:
    """Code must pass every test. Otherwise the final answer, boxed or else the last number, must have the value."""
    with Program(box, _LAST_VALUE, "last_value") as program:
        if item.truth_tests:
            for call, expected in _tests(item.truth_tests):
                outcome = await program.call([f"{_code(text, call)}\n({call})"])
                if outcome.failure or not same_data(outcome.value, expected):
                    return False
            return True
        outcome = await program.call([item.truth_value.strip()])
    if outcome.failure == "stalled":
        raise Missing(f"the truth of item {item.name} was not computed in time")
    if outcome.failure:
        raise InputError(f"audit.items: the truth_value of item {item.name} fails: {shorten(outcome.detail, 300)}")
    numerals = _NUMERAL.findall(text) if type(outcome.value) in (int, float) else []
    return values.same(boxed(text) or (numerals or [text])[-1], values.spelled(outcome.value), question=item.question)


async def frozen_truth(run: Run, item: Item, text: str) -> bool:
    """`passes`, decided once for each text. `sparring verify` checks it by way of the item's pair."""

    async def decide() -> Truth:
        return Truth(await passes(run.sandbox, item, text))

    return (await run.root().scope("truth", item.key).once(Truth, decide, fingerprint(text), verify=False)).passed
