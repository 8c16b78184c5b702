"""Reads the replies of mutators, checkers and solvers."""

import ast
import re
import sys
from typing import NamedTuple

from sparring.grading import extract
from sparring.grading.fences import LONG_STRING, PYTHON, dedented, parsed
from sparring.grading.programs import runnable
from sparring.protocols.evolve.completion import DEFINITIONS, bound, is_body, statements
from sparring.protocols.evolve.memory import KINDS, OTHER
from sparring.text import shorten, words

_PROSE = re.compile(
    rf"(?P<string>{LONG_STRING})|^(?:</?\w+>|\**[A-Z][a-z']*(?:,? (?!if |or |and )[\w`].*|[.:!]))\**$", re.MULTILINE
)
_READS = re.compile(r"\binput\(|\bstdin\b(?! ?=)|\bopen\(0|\bos\.read\(")
_GENERATE = "generate"


class Draft(NamedTuple):
    """What a mutator has written so far. `adapter` is the parent's solution, fitted to the new input."""

    kind: str = ""
    idea: str = ""
    solution: str = ""
    adapter: str = ""
    generator: str = ""
    statement: str = ""


class Check(NamedTuple):
    """A checker's code, and what it found unclear in the statement."""

    code: str
    unclear: str = ""


def program(reply: str, tag: str = "solution", entry_point: str | None = None) -> str | None:
    """The code in an element, or else in the last Python block, or else all of the reply that is not prose."""
    # Where all of a reply is code, any tag or fence lies in its strings.
    if _does_something(whole := dedented(reply)):
        return whole
    if code := extract.code(reply, tag):
        return code
    bare = _PROSE.sub(lambda found: found["string"] or "", reply)
    return bare if _does_something(bare) else _fenced(reply, entry_point)


def _fenced(reply: str, entry_point: str | None) -> str | None:
    """A block that holds a solution comes before a later one that shows its use. It takes the helpers that it names."""
    blocks = [
        (code, language) for code, language in extract.blocks(reply) if code.strip() and language.lower() in PYTHON
    ]
    if not blocks:
        return None

    def standing(block: tuple[str, str]) -> tuple[bool, bool]:
        code, language = block
        if not entry_point:
            return bool(_READS.search(code)), bool(language)
        outermost = _outermost(code)
        own = [each for each in outermost if not _imports_the_solution(each)]
        solves = bool(re.search(rf"\bdef {entry_point}\b", code)) or entry_point in bound(own)
        return solves or is_body(outermost), solves or bool(language)

    chosen, _ = max(reversed(blocks), key=standing)
    lacking = set(re.findall(r"\w+", chosen)) - bound(_outermost(chosen)) - {entry_point}
    helpers = [code for code, _ in blocks if _only_defines(code, lacking)] if parsed(chosen) else []
    return "".join([*helpers, chosen])


def _imports_the_solution(statement: ast.stmt) -> bool:
    """A block of tests may begin with `from solution import f`."""
    return isinstance(statement, ast.ImportFrom) and statement.module not in sys.stdlib_module_names


def _outermost(code: str) -> list[ast.stmt]:
    return [statement for part in statements(code) or () for statement in part]


def _only_defines(code: str, wanted: set[str]) -> bool:
    block = _outermost(code)
    return all(isinstance(statement, DEFINITIONS) for statement in block) and bool(bound(block) & wanted)


def _does_something(code: str) -> bool:
    """`Sorry` and `Answer: 5` are valid Python too."""
    kinds = ast.Call | ast.Assign | ast.Return | ast.Yield | ast.FunctionDef | ast.Raise
    return any(isinstance(node, kinds) for statement in _outermost(code) for node in ast.walk(statement))


def read_mutation(reply: str, entry_point: str | None) -> Draft | None:
    adapter = extract.code(reply, "adapter") or ""
    solution = extract.code(reply, "solution") if adapter else program(reply, entry_point=entry_point)
    kind = next((word for word in words(extract.element(reply, "kind") or "") if word in KINDS), OTHER)
    idea = shorten(" ".join((extract.element(reply, "idea") or "").split()), 400)
    return Draft(kind, idea, runnable(solution, entry_point), runnable(adapter, entry_point)) if solution else None


def read_generator(reply: str) -> str | None:
    code = program(reply, "generator", _GENERATE)
    return code and runnable(code, _GENERATE)


def read_statement(reply: str) -> str | None:
    return extract.element(reply, "statement")


def read_repair(reply: str, entry_point: str | None) -> dict[str, str] | None:
    """The parts of a draft that a reply replaces."""
    functions = {"solution": entry_point, "adapter": entry_point, "generator": _GENERATE}
    parts = {tag: runnable(extract.code(reply, tag) or "", function) for tag, function in functions.items()}
    return {tag: text for tag, text in (parts | {"statement": read_statement(reply)}).items() if text} or None


def read_check(reply: str, entry_point: str | None) -> Check | None:
    code, unclear = program(reply, entry_point=entry_point), extract.element(reply, "unclear") or ""
    doubt = "" if words(unclear) in (["none"], ["nothing"], ["n", "a"]) else shorten(unclear, 1000)
    return Check(runnable(code, entry_point), doubt) if code else None
