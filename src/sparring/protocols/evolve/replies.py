"""Reads the replies of mutators, checkers and solvers."""

import ast
import re
import textwrap
from typing import NamedTuple

from sparring.grading import extract
from sparring.protocols.evolve.completion import DEFINITIONS, bound, is_body, statements
from sparring.protocols.evolve.memory import KINDS, OTHER
from sparring.protocols.evolve.syntax import parsed
from sparring.text import shorten, words

_PROSE = re.compile(r"^(?:</?\w+>|\**[A-Z][a-z']*(?:,? (?!if |or |and )[\w`].*|[.:!]))\**$", re.MULTILINE)
_READS = re.compile(r"\binput\(|\bstdin\b|\bopen\(0|\bos\.read\(")
_PYTHON = ("python", "python3", "py", "")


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
    if code := extract.code(reply, tag) or _fenced(reply, entry_point):
        return code
    return next((code for code in (textwrap.dedent(reply), _PROSE.sub("", reply)) if _does_something(code)), None)


def _fenced(reply: str, entry_point: str | None) -> str | None:
    """A block that holds a solution comes before a later one that shows its use. It takes the helpers that it names."""
    blocks = [
        (code, language) for code, language in extract.blocks(reply) if code.strip() and language.lower() in _PYTHON
    ]
    if not blocks:
        return None

    def standing(block: tuple[str, str]) -> tuple[bool, bool]:
        code, language = block
        if not entry_point:
            return bool(_READS.search(code)), bool(language)
        outermost = _outermost(code)
        solves = bool(re.search(rf"\bdef {entry_point}\b", code)) or entry_point in bound(outermost)
        return solves or is_body(outermost), solves or bool(language)

    chosen, _ = max(reversed(blocks), key=standing)
    lacking = set(re.findall(r"\w+", chosen)) - bound(_outermost(chosen)) - {entry_point}
    helpers = [code for code, _ in blocks if _only_defines(code, lacking)] if parsed(chosen) else []
    return "".join([*helpers, chosen])


def _outermost(code: str) -> list[ast.stmt]:
    return [statement for part in statements(code) or () for statement in part]


def _only_defines(code: str, wanted: set[str]) -> bool:
    block = _outermost(code)
    return all(isinstance(statement, DEFINITIONS) for statement in block) and bool(bound(block) & wanted)


def _does_something(code: str) -> bool:
    """`Sorry` and `Answer: 5` are valid Python too."""
    kinds = ast.Call | ast.Assign | ast.Return | ast.Yield | ast.FunctionDef | ast.Raise
    return any(isinstance(node, kinds) for statement in _outermost(code) for node in ast.walk(statement))


def read_mutation(reply: str) -> Draft | None:
    adapter = extract.code(reply, "adapter") or ""
    solution = extract.code(reply, "solution") if adapter else program(reply)
    kind = next((word for word in words(extract.element(reply, "kind") or "") if word in KINDS), OTHER)
    idea = shorten(" ".join((extract.element(reply, "idea") or "").split()), 400)
    return Draft(kind, idea, solution, adapter) if solution else None


def read_statement(reply: str) -> str | None:
    return extract.element(reply, "statement")


def read_repair(reply: str) -> dict[str, str] | None:
    """The parts of a draft that a reply replaces."""
    parts = {tag: extract.code(reply, tag) for tag in ("solution", "adapter", "generator")}
    return {tag: text for tag, text in (parts | {"statement": read_statement(reply)}).items() if text} or None


def read_check(reply: str, entry_point: str | None) -> Check | None:
    code, unclear = program(reply, entry_point=entry_point), extract.element(reply, "unclear") or ""
    doubt = "" if words(unclear) in (["none"], ["nothing"], ["n", "a"]) else shorten(unclear, 1000)
    return Check(code, doubt) if code else None
