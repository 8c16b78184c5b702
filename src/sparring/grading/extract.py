"""Finds the one place in a reply that counts. Nothing is guessed: a reply without it gives None."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

_BOX = re.compile(r"\\boxed\s*\{")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_TEXT_STYLE = re.compile(r"\\(?:text|texttt|textbf|textrm|mathrm|mathtt|mathbf)\s*\{([^{}]*)\}")
_ESCAPED = re.compile(r"(?<!\\)\\([_ %#&])")
_VERDICT = re.compile(r"(?<![a-z])verdict[*_` \t]*:", re.IGNORECASE)
_VERDICT_WORD = re.compile(r"[\s*_`\"'<\[]*([a-z]+)(?![a-z0-9])([^\n]*)", re.IGNORECASE)
_OR_WORD = re.compile(r"[\W_]*(?:or\b|/|\|)[\W_]*([a-z]+)", re.IGNORECASE)
_WORD_OR = re.compile(r"[\W_]*[a-z]+[`*\"' ]+or[`*\"' ]+", re.IGNORECASE)
_SCORE = re.compile(r"(?<![a-z])score[*_` \t]*:", re.IGNORECASE)
_SCORE_VALUE = re.compile(r"[\s*_`\"'<\[]*([-+]?\d{1,9}(?:\.\d{1,20})?)(?![\d,.]?\d|\w)([^\n]*)", re.ASCII)
_OUT_OF = re.compile(r"[*_`\]> ]*(?:/|out of) *(\d+(?:\.\d+)?)", re.IGNORECASE | re.ASCII)
_RANGE = re.compile(r"[*_` ]*(?:%|(?:-|\u2013|to|or) *\d+(?![\w ]*[a-z]))", re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*"')
_MOST_OBJECTS = 200
_OPENING = re.compile(
    r"(?P<indent>[ \t]*+)(?P<prose>[^`~]++)?(?P<fence>`{3,}+|~{3,}+)\s*+(?P<language>[\w+-]*+)(?(prose)\s*|[^`]*)"
)
_FENCED = re.compile(r"^[ \t]*(`{3,})[\w+-]*[ \t]*\n(.*)^[ \t]*\1[ \t]*$", re.DOTALL | re.MULTILINE)


def boxed(reply: str) -> str | None:
    r"""The content of the last `\boxed{...}`, less LaTeX's styling. A broken last box hides earlier ones."""
    openings = list(_BOX.finditer(reply))
    if not openings:
        return None
    start, depth = openings[-1].end(), 1
    for brace in _BRACE.finditer(reply, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            content = _TEXT_STYLE.sub(r"\1", reply[start : brace.start()])
            return _ESCAPED.sub(r"\1", content).strip() or None
    return None


def box(command: str) -> str:
    """A reply that gives this command."""
    return f"\\boxed{{{command}}}"


def visible(text: str) -> str:
    """The text as a reader sees it: without invisible characters, and with look-alikes made plain."""
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")


def verdict(reply: str, allowed: Collection[str]) -> str | None:
    """The word after the last `VERDICT:`, if it is exactly one of those allowed."""
    text = visible(reply)
    markers = list(_VERDICT.finditer(text))
    found = _VERDICT_WORD.match(text, markers[-1].end()) if markers else None
    if not found or found[1].upper() not in allowed:
        return None
    # "VALID or INVALID" repeats the instructions, and decides nothing.
    following = _OR_WORD.match(found[2])
    echoed = len(markers) > 1 and _WORD_OR.fullmatch(text, markers[-2].end(), markers[-1].start())
    return None if echoed or (following and following[1].upper() in allowed) else found[1].upper()


def score(reply: str, low: float, high: float) -> float | None:
    """The number after the last `SCORE:`, if it is one number on this scale."""
    text = visible(reply).replace("\u2212", "-")
    markers = list(_SCORE.finditer(text))
    found = _SCORE_VALUE.match(text, markers[-1].end()) if markers else None
    if not found or _RANGE.match(found[2]) or not low <= float(found[1]) <= high:
        return None
    out_of = _OUT_OF.match(found[2])
    return None if out_of and float(out_of[1]) != high else float(found[1])


def json_object(reply: str, key: str, **options: Any) -> dict[str, Any] | None:
    """The last JSON object that has this key, wherever it stands. `options` go to the decoder."""
    decoder, last, position = json.JSONDecoder(strict=False, **options), None, 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OBJECT.search(reply, position)):
            break
        try:
            found, position = decoder.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            last = found if key in found else last
    return last


def element(reply: str, tag: str) -> str | None:
    """The content of the last `<tag>...</tag>`, verbatim but for the blank space around it."""
    content = _inside(reply, tag)
    return content.strip() if content else None


def _inside(reply: str, tag: str) -> str | None:
    """Prose and code may mention the tag, so elements that open a line come before others."""
    opening = f"<{tag}>"
    found: list[tuple[bool, int, str]] = []
    for piece in reply.split(f"</{tag}>")[:-1]:
        leading = list(re.finditer(rf"^[ \t]*{opening}", piece, re.MULTILINE))
        content = piece[leading[-1].end() :] if leading else piece.rpartition(opening)[2]
        if opening in piece and content.strip(" \t\r\n.\u2026"):
            found.append((bool(leading), len(found), content))
    return max(found)[2] if found else None


def code(reply: str, tag: str) -> str | None:
    """The source in an element, with or without a Markdown fence."""
    content = (_inside(reply, tag) or "").replace("\r\n", "\n")
    if fenced := _FENCED.match(content.strip()):
        content = fenced[2]
    # dedent blanks lines of spaces, which may be part of a string, so it is used only where needed.
    indented = content.lstrip("\n").startswith((" ", "\t"))
    source = (textwrap.dedent(content) if indented else content).strip()
    return f"{source}\n" if source else None


def blocks(reply: str) -> Iterator[tuple[str, str]]:
    """The code and language of each fenced block.

    A fence may open after prose, and close straight after code or with the reply, but not within a docstring.
    """
    opening, lines, quotes = None, list[str](), 0
    for line in reply.replace("\r\n", "\n").split("\n"):
        if not opening:
            opening, lines, quotes = _OPENING.fullmatch(line), [], 0
            continue
        quotes += line.count('"""')
        in_docstring = quotes % 2 and line.startswith(f"{opening['indent']}    ")
        closing = not in_docstring and line.rstrip().endswith(opening["fence"])
        lines.append(line.rstrip().rstrip(opening["fence"]) if closing else line)
        if closing:
            yield _block(lines), opening["language"]
            opening = None
    if opening and "".join(lines).strip():
        yield _block(lines), opening["language"]


def _block(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).rstrip() + "\n"
