"""Finds the fenced blocks of a reply. A fence inside a string or a comment of Python is part of the code."""

import ast
import contextlib
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import NamedTuple

PYTHON = ("python", "python3", "py", "")
NOT_PYTHON = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
# A string that is never closed runs to the end of its line, or of the text, so no part is scanned twice.
LONG_STRING = "|".join(rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*+(?:{q * 3})?" for q in "\"'")
_STRING_OR_COMMENT = "|".join([LONG_STRING, *(rf"{q}(?:[^{q}\\\n]++|\\[\s\S])*+{q}?" for q in "\"'"), r"#.*"])
_OPENING = re.compile(
    r"^(?P<indent>[ \t]*+)(?P<prose>[^`~\n]++)?(?P<fence>`{3,}+|~{3,}+)[^\S\n]*+(?P<language>[\w+-]*+)"
    r"(?(prose)[^\S\n]*+|[^`\n]*+)\n",
    re.MULTILINE,
)
_CLOSING = {mark: re.compile(rf"(?<!{mark})(?P<fence>{mark}{{3,}}+)[^\S\n]*+$", re.MULTILINE) for mark in "`~"}
_CLOSING_IN_CODE = {
    mark: re.compile(f"{closing.pattern}|{_STRING_OR_COMMENT}", re.MULTILINE) for mark, closing in _CLOSING.items()
}
_MOST_MISREAD = 8  # blocks that prove not to be Python, each of which may cost a pass over the reply


class Block(NamedTuple):
    """The code of a block, without the indentation of the whole, and where it stands."""

    code: str
    language: str
    start: int
    end: int


@contextlib.contextmanager
def parsing() -> Iterator[None]:
    """Skips the rest of the block if a text proves not to be Python. Invalid escapes, which are common, are allowed."""
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(*NOT_PYTHON):
        yield


def parsed(source: str) -> ast.Module | None:
    with parsing():
        return ast.parse(source)
    return None


def is_python(code: str) -> bool:
    """Whether code can be parsed, as a module or as the indented body of a function."""
    return bool(parsed(code) or parsed(f"if 1:\n{code}"))


def fenced_blocks(text: str) -> Iterator[Block]:
    """A fence may open after prose, and close straight after code or with the text. Lines end in a line feed."""
    if ("```" not in text and "~~~" not in text) or is_python(text):
        return
    position = misread = 0
    while opening := _OPENING.search(text, position):
        end, position = first = _closing(opening, _CLOSING)
        if opening["language"].lower() in PYTHON and misread < _MOST_MISREAD:
            if (outside := _closing(opening, _CLOSING_IN_CODE)) != first and _runs_on(opening, end, outside[0]):
                end, position = outside
            misread += end != outside[0]
        if (code := _code(opening, end)).strip() or end < len(text):
            yield Block(code, opening["language"], opening.end(), end)


def _closing(opening: re.Match[str], patterns: dict[str, re.Pattern[str]]) -> tuple[int, int]:
    text, fence = opening.string, opening["fence"]
    found = patterns[fence[0]].finditer(text, opening.end())
    return next((each.span() for each in found if len(each["fence"] or "") >= len(fence)), (len(text), len(text)))


def _runs_on(opening: re.Match[str], first: int, later: int) -> bool:
    """Whether the first fence, which seems to lie in a string or a comment, does. A quote may be unclosed instead."""
    text = opening.string
    lead = text[text.rfind("\n", 0, first) + 1 : first].removeprefix(opening["indent"])
    whole, cut = (is_python(_code(opening, end)) for end in (later, first))
    if lead.lstrip().startswith("#") or (lead.startswith("    ") and lead.isspace()):  # as in a docstring
        return whole or not cut
    return whole and (later < len(text) or not cut)


def _code(opening: re.Match[str], end: int) -> str:
    code = opening.string[opening.end() : end]
    return dedented(re.sub(f"(?m)^{opening['indent']}", "", code) if opening["indent"] else code).rstrip() + "\n"


def dedented(code: str) -> str:
    """`textwrap.dedent` empties lines of spaces, which may be part of a string, so it is used only where needed."""
    first = next((line for line in code.split("\n") if line.strip()), "")
    return textwrap.dedent(code) if first.startswith((" ", "\t")) else code
