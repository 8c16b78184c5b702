"""Reads `Answer: <action>, Score: <number>`. Nothing is guessed: a reply without an action gives None."""

import math
import re
import unicodedata
from typing import NamedTuple

from sparring.grading import extract

END = "END"

_EMPHASIS = r"[*_`]{0,4}"
_COLON = rf"{_EMPHASIS}[ \t]{{0,3}}[:\uff1a](?:[*_`]{{1,4}}(?!\S))?"
_ANSWER = re.compile(rf"(?<![a-z])answer{_COLON}", re.IGNORECASE)
_SCORE = re.compile(rf"{_EMPHASIS}(?<![a-z])score{_COLON}", re.IGNORECASE)
_DECIMAL = r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:e[-+]?\d{1,2})?"
# What may not follow keeps a range, a sum, a percentage or "1,5" from passing for its first number.
_NUMBER = re.compile(
    rf"[\s*_`$<\[(\"'~]*(?:\\boxed\{{)?(?P<sign>[-+]?) ?(?P<top>{_DECIMAL})(?: ?/ ?(?P<bottom>{_DECIMAL}))?"
    r"(?![a-z\d%]|[.,]\d| ?(?:[-+*/^]|to|or) ?-?\d)",
    re.IGNORECASE,
)
_DASHES = dict.fromkeys(map(ord, "\u2212\u2013\u2010"), "-")
_WRAPPED = re.compile(r"([*_$\"'])(?P<a>(?:(?!\1).)+)\1|<(?P<b>[^<>]+)>|\u201c(?P<c>[^\u201d]+)\u201d")
_FENCE = re.compile(r"```\w*\n")
_LEAD_IN = re.compile(r"(?<=\S) [(\[\u2013\u2014]$")  # as in "up (Score: 1)"
_STOP = re.compile(r"(?<=[\w)\]>*`\"'}])\.$")


class Move(NamedTuple):
    action: str
    score: float | None


def read_move(reply: str) -> Move | None:
    """The action after the last `Answer:`, and the number after the `Score:` that follows it."""
    text = reply if reply.isascii() else "".join(c for c in reply if unicodedata.category(c) != "Cf")
    markers = list(_ANSWER.finditer(text))
    if not markers:
        return None
    said, *scores = _SCORE.split(text[markers[-1].end() :], maxsplit=1)
    action = _bare(_LEAD_IN.sub("", _first_line(said)) if scores else _first_line(said))
    # "<action>" repeats the instructions, and decides nothing.
    if not action or said.strip(" ,`*").lower() == "<action>":
        return None
    return Move(action, _number(scores[0]) if scores else None)


def write_move(action: str, score: float | None) -> str:
    """A reply that gives this move."""
    return f"Answer: {action}" + ("" if score is None else f", Score: {score:z.6g}")


def _first_line(said: str) -> str:
    """A list goes on over the end of a line that ends with its separator."""
    lines = []
    for line in _FENCE.sub("", said).strip().split("\n"):
        lines.append(line.strip())
        if not lines[-1].endswith((",", ";")):
            break
    return " ".join(lines)


def _bare(action: str) -> str:
    """Without the Markdown, quotes and punctuation around it."""
    for _ in range(4):
        action = action.strip(" \t`").rstrip(",;|\uff0c").removeprefix("**").removesuffix("**").strip()
        action = _STOP.sub("", action)
        if action.startswith("\\boxed"):
            action = extract.boxed(action) or ""
        elif wrapped := _WRAPPED.fullmatch(action):
            action = wrapped["a"] or wrapped["b"] or wrapped["c"]
    return action.strip()


def _number(text: str) -> float | None:
    found = _NUMBER.match(unicodedata.normalize("NFKC", text[:200]).translate(_DASHES))
    if not found or not (bottom := float(found["bottom"] or 1)):
        return None
    value = float(found["sign"] + found["top"]) / bottom
    return value if math.isfinite(value) else None
