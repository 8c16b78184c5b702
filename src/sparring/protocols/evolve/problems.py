"""Reads a file of problems: HumanEval's layout, MBPP's, standard input and output, or our own."""

import ast
import json
import keyword
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from sparring.errors import InputError
from sparring.grading.fences import parsed
from sparring.protocols.evolve.records import Case, Problem, Step
from sparring.protocols.evolve.syntax import functions, literal, spelled
from sparring.tables import Column, read_table
from sparring.text import shorten

# Every column is optional, since one file may mix layouts and spellings.
_SPELLINGS = {
    "name": ("task_id", "id", "problem_id", "question_id", "name", "title"),
    "statement": ("statement", "text", "prompt", "question", "description", "problem", "question_content"),
    "solution": ("solution", "canonical_solution", "code", "reference", "reference_solution", "solutions", "gold"),
    "entry_point": ("entry_point", "fn_name", "function_name"),
    "test": ("test",),
    "tests": ("test_list", "tests", "test_cases", "input_output", "public_tests", "private_tests", "hidden_tests"),
    "setup": ("test_setup_code", "test_imports"),
    "lineage": ("lineage",),
}
_INPUTS = ("input", "inputs", "stdin", "in")
_OUTPUTS = ("output", "outputs", "stdout", "out", "expected", "expected_output")
Row = dict[str, list[Any]]


def read_problems(path: Path) -> tuple[list[tuple[str, Problem]], list[str]]:
    """Each problem with its place in the file, and the reader's warnings."""
    table = read_table(path, [Column(name, optional=True) for names in _SPELLINGS.values() for name in names])
    columns = {
        field: [table.text(name) if field == "name" else table.data(name) for name in names if name in table]
        for field, names in _SPELLINGS.items()
    }
    found: dict[str, tuple[str, Problem]] = {}
    for index in range(len(table)):
        row = {field: [cells[index] for cells in each if _filled(cells[index])] for field, each in columns.items()}
        place = table.place(index)
        try:
            problem = _problem(row, f"problem-{index + 1}")
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        if problem.name in found:
            raise InputError(f"{place}: the id '{shorten(problem.name, 60)}' is also that of {found[problem.name][0]}.")
        found[problem.name] = place, problem
    return list(found.values()), table.warnings


def _filled(cell: Any) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else cell)


def _nested(cell: Any) -> Any:
    """CSV files, and some data sets, hold lists as JSON or as Python text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for read in (json.loads, literal):
            try:
                return read(cell)
            except (ValueError, RecursionError):
                continue
    return cell


def _text(row: Row, field: str) -> str:
    if not row[field]:
        raise ValueError(f"it has no {field}. Give one of: {', '.join(_SPELLINGS[field])}")
    cell = _nested(row[field][0]) if field == "solution" else row[field][0]
    cell = cell[0] if field == "solution" and isinstance(cell, list) and cell else cell
    if not isinstance(cell, str):
        raise ValueError(f"its {field} must be text")
    return cell.replace("\r\n", "\n")


def _problem(row: Row, default_name: str) -> Problem:
    name = row["name"][0].strip() if row["name"] else default_name
    statement, solution = _text(row, "statement"), _text(row, "solution")
    entry = _text(row, "entry_point").strip() if row["entry_point"] else None
    if entry and (not entry.isidentifier() or keyword.iskeyword(entry)):
        raise ValueError(f"its entry_point '{shorten(entry, 60)}' is not the name of a function")
    tests = [test for cell in row["tests"] or row["test"] for test in _listed(_nested(cell))]
    if not tests:
        raise ValueError("it has no tests, so any code would pass. Give test, test_list or tests")
    prompt = next((cell for cell in row["statement"] if isinstance(cell, str) and functions(cell)), statement)
    if not all(isinstance(test, str) for test in tests):
        cases = tuple(_case(test, number, entry) for number, test in enumerate(tests, 1))
        problem = Problem(name, statement, solution, entry, cases)
    elif "check" in functions("\n".join(tests)) or (functions(prompt) and not functions(solution)):
        problem = _human_eval(name, prompt, solution, entry, "\n".join(tests))
    else:
        setup = [str(line) for cell in row["setup"] for line in _listed(_nested(cell))]
        problem = _mbpp(name, statement, solution, entry, setup, tests)
    try:
        lineage = msgspec.convert(_nested(row["lineage"][0]) if row["lineage"] else (), tuple[Step, ...])
    except msgspec.ValidationError as error:
        raise ValueError(f"its lineage cannot be read: {error}") from None
    return msgspec.structs.replace(problem, lineage=lineage)


def _listed(tests: Any) -> list[Any]:
    """One entry a test, also where inputs and outputs come as two lists."""
    if isinstance(tests, dict):
        if tests.get("fn_name"):
            raise ValueError("its tests name a function. Move fn_name to a column of its own, entry_point")
        inputs, outputs = _part(tests, _INPUTS), _part(tests, _OUTPUTS)
        if not isinstance(inputs, list) or not isinstance(outputs, list):
            return [tests]
        if len(inputs) != len(outputs):
            raise ValueError(f"its tests have {len(inputs)} inputs and {len(outputs)} outputs")
        return [[given, expected] for given, expected in zip(inputs, outputs, strict=True)]
    return list(tests) if isinstance(tests, list) else [tests]


def _part(test: dict[Any, Any], keys: tuple[str, ...]) -> Any:
    return next((test[key] for key in keys if key in test), ...)


def _case(test: Any, number: int, entry: str | None) -> Case:
    pair = [_part(test, _INPUTS), _part(test, _OUTPUTS)] if isinstance(test, dict) else test
    if not isinstance(pair, list | tuple) or len(pair) != 2 or ... in pair:
        raise ValueError(f"test {number} needs an input and an output")
    tier = str(test.get("tier") or "") if isinstance(test, dict) else ""
    if entry is None:
        given, expected = (_lines(part, number) for part in pair)
        return Case(given, expected, tier)
    try:
        # Arguments given as text are literals, and so is their output. Otherwise both are JSON's own values.
        given, expected = (
            part if isinstance(pair[0], str) and isinstance(part, str) else spelled(part) for part in pair
        )
        if isinstance((literal(given), literal(expected))[0], tuple | list):
            return Case(given, expected, tier)
    except ValueError:
        pass
    raise ValueError(f"test {number}: for a function, input must be a list of arguments, and output its result")


def _lines(part: Any, number: int) -> str:
    lines = part if isinstance(part, list) else [part]
    if not all(type(line) in (str, int, float) for line in lines):
        raise ValueError(f"test {number}: input and output must be text. To test a function, give its entry_point")
    return "\n".join(map(str, lines)).replace("\r\n", "\n")


def _human_eval(name: str, prompt: str, solution: str, entry: str | None, test: str) -> Problem:
    """The prompt is the start of a module, which the solution continues. A prompt in prose also works."""
    preamble = next((text for text in (prompt, f"{prompt.rstrip()}\n    pass\n") if functions(text)), "")
    entry = entry or next(reversed(functions(preamble or solution)), None)
    if entry is None:
        raise ValueError("it has no entry_point, and neither its prompt nor its solution defines a function")
    whole = f"{preamble}\n{solution}" if entry in functions(solution) else f"{prompt.rstrip()}\n{solution}"
    check = functions(test).get("check")
    call = f"check({entry if check.args.args else ''})" if check else ""
    return Problem(name, prompt, whole, entry, asserts=f"{test}\n{call}\n", preamble=preamble)


def _mbpp(name: str, text: str, solution: str, entry: str | None, setup: list[str], tests: list[str]) -> Problem:
    """The text names no function, so the statement adds its signature and, if others stay hidden, the first test."""
    defined, tree = functions(solution), parsed("\n".join(tests))
    if tree is None or parsed(solution) is None:
        raise ValueError(f"its {'solution is' if tree else 'tests are'} not valid Python")
    used = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in defined)
    entry = entry or max(used, key=lambda called: (used[called], defined[called].lineno), default="")
    if entry not in defined:
        raise ValueError("its tests call no function that its solution defines")
    shown = [f"def {entry}({ast.unparse(defined[entry].args)}): ...", *tests[: len(tests) > 1]]
    return Problem(name, "\n\n".join([text.strip(), *shown]), solution, entry, asserts="\n".join([*setup, *tests]))
