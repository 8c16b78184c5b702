"""Reads the replies of mutators, checkers and solvers."""

import re
import textwrap
from typing import NamedTuple

from sparring.grading import extract
from sparring.protocols.evolve.memory import KINDS, OTHER
from sparring.protocols.evolve.syntax import parsed, working_lines
from sparring.text import shorten, words

_BLOCK = re.compile(r"^[ \t]*(`{3,})[ \t]*([\w+-]*)[^\n`]*\n(.*?)^[ \t]*\1[ \t]*$", re.DOTALL | re.MULTILINE)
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
    """The code in an element, or else the last Python block, or else a reply that is all code.

    A block that defines `entry_point`, or that reads input, comes before a later one that shows its use.
    """
    if code := extract.code(reply, tag):
        return code
    sign = re.compile(rf"\bdef {entry_point}\b" if entry_point else r"\binput\b|\bstdin\b|\bopen\(0")
    blocks = [
        (bool(sign.search(body)), index, body)
        for index, (_, language, body) in enumerate(_BLOCK.findall(reply.replace("\r\n", "\n")))
        if body.strip() and language.lower() in _PYTHON
    ]
    code = textwrap.dedent(max(blocks)[-1] if blocks else reply)
    return code if blocks or working_lines(code) or (parsed(code) and "print(" in code) else None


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
