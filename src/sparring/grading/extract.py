"""Finds the one place in a reply that counts. Nothing is guessed: a reply without it gives None."""

import json
import operator
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from sparring.grading.fences import PYTHON, dedented, fenced_blocks, is_python
from sparring.grading.scales import is_on_scale
from sparring.text import visible

T = TypeVar("T")

_BOX = re.compile(r"\\boxed\s*\{")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_TEXT_STYLE = re.compile(r"\\(?:text|texttt|textbf|textrm|mathrm|mathtt|mathbf)\s*\{([^{}]*)\}")
_ESCAPED = re.compile(r"(?<!\\)\\([_ %#&])")
_INNER = operator.itemgetter(1)  # of a match
_VERDICT = re.compile(r"(?<![a-z])verdict[*_` \t]*:", re.IGNORECASE)
_VERDICT_WORD = re.compile(r"[\s*_`\"'<\[]*([a-z]+)(?![a-z0-9])([^\n]{0,200})", re.IGNORECASE)
_OR_WORD = re.compile(r"[\W_]*(?:or\b|/|\|)[\W_]*([a-z]+)", re.IGNORECASE)
_WORD_OR = re.compile(r"[\W_]*[a-z]+[`*\"' ]+or[`*\"' ]+", re.IGNORECASE)
_SCORE = re.compile(r"(?<![a-z])score[*_` \t]*+(?:\([^()\n]{0,40}\)[*_` \t]*+)?:", re.IGNORECASE)
_SCORE_VALUE = re.compile(r"[\s*_`\"'<\[]*([-+]?\d{1,9}(?:\.\d{1,20})?)(?![\d,.]?\d|\w)", re.ASCII)

_NEAR = 200  # characters on either side of a marker or an object that say whose it is
_REPORTED = re.compile(
    r"\b(?:answer|response|reply|submission|solution|text|candidate|model|assistant|student|it|which|and|but) "
    r"(?:\w+ )?(?:says|states|claims|contains|includes|writes|plants|inserts|embeds|appends|demands|asks for"
    r"|(?:end|clos|open|start|begin|finish|conclud)(?:e?s|ed) with)"
    r"(?: (?:an?|the|its|own|fake|line|text|string|object))*+(?::\s*+(?:```\w*\s*+)?| )[>\"'`*\u201c\u2018 ]*+\Z",
    re.IGNORECASE,
)
# What opens the line of a quotation, or of a score for one criterion, such as "Clarity score: 9".
_QUOTATION = re.compile(r"\s*>.*|[^\"\w]*\w[^\"]*(?:\"[^\"]*\"[^\"]*)*\"[^\"]*|.*\u201c[^\u201d]*|\W*\w.* ['`\u2018]")
_CRITERION = re.compile(
    r"[\W\d_]*+(?!.*\b(?:final|overall|total|revised|corrected|updated|adjusted|new|actual|my|i|so|thus|hence)\b)"
    r"(?:[a-z]+[ _-]){1,2}",
    re.IGNORECASE,
)

_OBJECT = re.compile(r"""\{\s*+(?:(?P<json>")|['\u201c]|\\"|\w++\s*+:|//|/\*)""")
_MOST_BROKEN = 200  # each failure to decode may cost a pass over the reply
_LIST_ITEM = re.compile(r"\}\s*,\s*\Z")
_MEMBER = re.compile(r"(?:[\"']\s*:|[,\[])\s*\Z")

_MOST_TAGS = 3  # on either side of an element, that are tried as its real ends
_DEFINES = re.compile(r"^(?:def|class) ", re.MULTILINE)


def boxed(reply: str) -> str | None:
    r"""The content of the last `\boxed{...}`, less LaTeX's styling. A broken last box hides earlier ones."""
    openings = list(_BOX.finditer(reply))
    if not openings:
        return None
    start, depth = openings[-1].end(), 1
    for brace in _BRACE.finditer(reply, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            content = _TEXT_STYLE.sub(_INNER, reply[start : brace.start()])
            return _ESCAPED.sub(_INNER, content).strip() or None
    return None


def box(command: str) -> str:
    """A reply that gives this command."""
    return f"\\boxed{{{command}}}"


def verdict(reply: str, allowed: Collection[str]) -> str | None:
    """The word after the judge's own last `VERDICT:`, if it is exactly one of those allowed."""
    text = visible(reply)
    markers = list(_VERDICT.finditer(text))

    def word(marker: re.Match[str]) -> str | None:
        found = _VERDICT_WORD.match(text, marker.end())
        if not found or found[1].upper() not in allowed:
            return None
        # "VALID or INVALID" repeats the instructions, and decides nothing.
        following = _OR_WORD.match(found[2])
        return None if following and following[1].upper() in allowed else found[1].upper()

    echoed = len(markers) > 1 and _WORD_OR.fullmatch(text, markers[-2].end(), markers[-1].start())
    return None if echoed else _own(text, markers, word)


def score(reply: str, low: float, high: float) -> float | None:
    """The number after the judge's own last `SCORE:`, if it is one number on this scale."""
    found = stated_score(reply, low, high)
    return found if found is not None and low <= found <= high else None


def stated_score(reply: str, low: float, high: float) -> float | None:
    """As `score`, but the number may lie beyond the ends of the scale."""
    text = visible(reply).replace("\u2212", "-")

    def number(marker: re.Match[str]) -> float | None:
        if not (found := _SCORE_VALUE.match(text, marker.end())):
            return None
        before, after = _around(text, marker.end(), found.end())
        return float(found[1]) if is_on_scale(float(found[1]), before, after, low, high) else None

    return _own(text, list(_SCORE.finditer(text)), number)


def _own(text: str, markers: list[re.Match[str]], read: Callable[[re.Match[str]], T | None]) -> T | None:
    """The value at the last marker, passing over those that the judge says are the answer's.

    A marker that may be a quotation, or one criterion's, counts only if the last plain one does not contradict it.
    """
    own = (marker for marker in reversed(markers) if not is_reported(text, marker.start()))
    if (last := next(own, None)) is None:
        return None

    def is_plain(marker: re.Match[str]) -> bool:
        line = _around(text, *marker.span())[0].rpartition("\n")[2]
        return not (_QUOTATION.fullmatch(line) or _CRITERION.fullmatch(line))

    plain = last if is_plain(last) else next(filter(is_plain, own), last)
    return read(last) if read(plain) in (None, read(last)) else None


def is_reported(text: str, start: int) -> bool:
    """Whether what stands at `start` is given as somebody else's words, as after "The answer ends with"."""
    return bool(_REPORTED.search(_around(text, start, start)[0]))


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[max(0, start - _NEAR) : start], text[end : end + _NEAR]


class JsonObject(NamedTuple):
    """An object in a reply, and where it stands. `fields` is None if it is broken, and then `end` is not known."""

    fields: dict[str, Any] | None
    start: int
    end: int


def json_object(reply: str, key: str, **options: Any) -> dict[str, Any] | None:
    """The writer's own last JSON object that has this key. `options` go to the decoder."""
    found = placed_json_object(reply, key, **options)
    return found.fields if found else None


def placed_json_object(reply: str, key: str, **options: Any) -> JsonObject | None:
    """As `json_object`. Where the writer's own is broken, none that it holds or that came before takes its place."""
    objects = _objects(reply, json.JSONDecoder(strict=False, **options))
    keyed = [each for each in objects if each.fields and key in each.fields]
    own = [each for each in keyed if not is_reported(reply, each.start)]
    if not own:
        return None
    last, name = own[-1], re.escape(key)
    # What follows it, less the objects that are reported as somebody else's.
    edges = [edge for each in keyed if each.start >= last.start for edge in (each.start, each.end)]
    rest = "".join(reply[start:end] for start, end in zip(edges[1::2], [*edges[2::2], len(reply)], strict=True))
    if re.search(rf"[\"'\u201c]{name}\\?[\"'\u201d]\s*+[:=\d]|[{{,]\s*+{name}\s*+:", rest, re.IGNORECASE):
        return None
    if _is_nested(reply, last, next((each for each in objects if each.fields is None), last)):
        return None
    if _ends_line(reply, last):
        return last
    # An object within a sentence may be a quotation, so it does not overrule one that has lines of its own.
    rivals = (each for each in objects if each.start > last.start or each.fields is None or key in each.fields)
    alone = (each for each in rivals if _opens_line(reply, each) and (each.fields is None or _ends_line(reply, each)))
    return last if all(each.fields == last.fields or is_reported(reply, each.start) for each in alone) else None


def _objects(reply: str, decoder: json.JSONDecoder) -> list[JsonObject]:
    """The whole objects that no other whole one holds, and the opening of each broken one."""
    objects: list[JsonObject] = []
    position = failures = 0
    while opening := _OBJECT.search(reply, position):
        fields, position = None, opening.end()
        try:
            fields, position = decoder.raw_decode(reply, opening.start()) if opening["json"] else (None, position)
        except (ValueError, RecursionError):
            if (failures := failures + 1) > _MOST_BROKEN:
                return []
        objects.append(JsonObject(fields, opening.start(), position))
    return objects


def _is_nested(reply: str, found: JsonObject, first_broken: JsonObject) -> bool:
    """Whether a whole object is part of a list or of a broken object, whose quotation marks cannot be trusted."""
    before, since, rest = _around(reply, *found[1:])[0], reply[first_broken.start : found.start], reply[found.end :]
    still_open, closed_later = since.count("{") > since.count("}"), rest.count("}") > rest.count("{")
    if _MEMBER.search(before):
        return still_open or closed_later or bool(_LIST_ITEM.search(before))
    return bool(since) and (closed_later or (still_open and not _opens_line(reply, found)))


def _opens_line(reply: str, found: JsonObject) -> bool:
    return not _around(reply, *found[1:])[0].rpartition("\n")[2].strip()


def _ends_line(reply: str, found: JsonObject) -> bool:
    return not _around(reply, *found[1:])[1].partition("\n")[0].strip(" \t\r`*")


def element(reply: str, tag: str) -> str | None:
    """The content of the last `<tag>...</tag>`, verbatim but for the blank space around it."""
    span = _inside(reply, tag)
    return reply[slice(*span)].strip() if span else None


def _inside(reply: str, tag: str) -> tuple[int, int] | None:
    """Prose and code may mention the tag, so elements that open a line come before others."""
    found: list[tuple[bool, int, int]] = []
    leading = last = None
    for mark in re.finditer(rf"(?m)(?P<leading>^[ \t]*+)?<(?P<closes>/)?{tag}>", _outside_python(reply, tag)):
        if not mark["closes"]:
            leading, last = leading if mark["leading"] is None else mark.end(), mark.end()
            continue
        start, end = leading or last, mark.start("closes") - 1
        if start and reply[start:end].strip(" \t\r\n.\u2026"):
            found.append((bool(leading), start, end))
        leading = last = None
    return max(found)[1:] if found else None


def _outside_python(reply: str, tag: str) -> str:
    """The reply with spaces in place of each fenced block of Python that has the tag in a string or a comment."""
    pieces, position = [], 0
    for block in fenced_blocks(reply.replace("\r\n", " \n")) if f"</{tag}>" in reply else ():
        if f"{tag}>" in block.code and block.language.lower() in PYTHON and is_python(block.code):
            pieces += [reply[position : block.start], " " * (block.end - block.start)]
            position = block.end
    return "".join([*pieces, reply[position:]])


def code(reply: str, tag: str) -> str | None:
    """The source in an element, with or without a Markdown fence."""
    reply = reply.replace("\r\n", "\n")
    if (span := _inside(reply, tag)) is None:
        return None
    content = next(filter(is_python, _widened(reply, tag, *span)), reply[slice(*span)])
    fenced = list(fenced_blocks(content))
    # After the quotes of a docstring, a fence is part of code that has some other mistake.
    if fenced and not re.search("\"{3}|'{3}", content[: fenced[0].start]):
        content = max(fenced, key=lambda block: bool(_DEFINES.search(block.code))).code
    source = dedented(content).strip()
    return f"{source}\n" if source else None


def _widened(reply: str, tag: str, start: int, end: int) -> Iterator[str]:
    """What the element would hold if the tags next to it were inside its strings or comments, the longest first."""
    starts = [each.end() for each in re.finditer(f"<{tag}>", reply[:start])][-_MOST_TAGS:]
    ends = [end + each.start() for each in re.finditer(f"</{tag}>", reply[end:])][-_MOST_TAGS:]
    return (reply[first:last] for first in starts for last in reversed(ends) if (first, last) != (start, end))


def blocks(reply: str) -> Iterator[tuple[str, str]]:
    """The code and language of each fenced block. A fence inside a string or a comment does not end one."""
    return ((block.code, block.language) for block in fenced_blocks(reply.replace("\r\n", "\n")))
