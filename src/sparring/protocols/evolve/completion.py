"""Makes a whole module of a solver's code, which may be a function or only its body."""

import ast
import contextlib
import re

from sparring.grading.demos import bound_names, run_at_once
from sparring.grading.fences import parsed
from sparring.grading.programs import runnable
from sparring.protocols.evolve.records import Problem
from sparring.protocols.evolve.syntax import functions

_FUTURE = re.compile(r"^from __future__ import .*\n", re.MULTILINE)
_FIRST_INDENTS = ("", "    ", "  ", "\t")  # a reply that is all code has lost its first line's
DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


def completed(problem: Problem, code: str) -> str:
    """The code after the problem's preamble, less any demonstration."""
    return runnable(_whole(problem, code), problem.entry_point)


def _whole(problem: Problem, code: str) -> str:
    entry = problem.entry_point
    if entry and (parts := _as_body(code, entry)):
        with contextlib.suppress(RecursionError):
            return _continued(problem, entry, *parts)
    return _joined(problem.preamble, code) if problem.preamble else code


def _joined(first: str, second: str) -> str:
    text = f"{first.rstrip()}\n{second}"
    return "".join(_FUTURE.findall(text)) + _FUTURE.sub("", text)


def _continued(problem: Problem, entry: str, body: list[ast.stmt], rest: list[ast.stmt]) -> str:
    """Trees are joined, and not texts, since the prompt and the body may be indented differently."""
    preamble = problem.preamble
    if entry not in functions(preamble):
        reference = functions(problem.solution).get(entry)
        signature = f"def {entry}({ast.unparse(reference.args) if reference else ''}): pass"
        preamble = _joined(preamble, f"from __future__ import annotations\n{signature}")
    module = ast.parse(preamble)
    *_, function = (node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == entry)
    function.body += body
    module.body += rest
    return ast.unparse(module)


def _as_body(code: str, entry: str) -> tuple[list[ast.stmt], list[ast.stmt]] | None:
    """The statements of a function's body, and those that follow it, such as helpers. None for a whole module."""
    found = statements(code)
    if not found:
        return None
    body, rest = found
    if not is_body(body) and (entry in bound(body + rest) or all(isinstance(each, DEFINITIONS) for each in body)):
        return None
    end = next((at + 1 for at, each in enumerate(body) if isinstance(each, ast.Return)), len(body))
    return (body, rest) if is_body(body[end:]) else (body[:end], body[end:] + rest)


def statements(code: str) -> tuple[list[ast.stmt], list[ast.stmt]] | None:
    """Reads a module or an indented body. The second part is what stands to the left of such a body."""
    if tree := parsed(code):
        return tree.body, []
    for indent in _FIRST_INDENTS:
        if (tree := parsed(f"def _():\n{indent}{code}")) and isinstance(function := tree.body[0], ast.FunctionDef):
            return function.body, tree.body[1:]
    return None


def is_body(block: list[ast.stmt]) -> bool:
    """Whether statements return or yield from outside any function."""
    return any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) for each in block for node in run_at_once(each))


def bound(block: list[ast.stmt]) -> set[str]:
    """The names that statements bind outside any function."""
    return bound_names(node for each in block for node in run_at_once(each))
