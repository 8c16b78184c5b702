"""Finds the one place in a reply that counts. Nothing is guessed: a reply without it gives None."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from sparring.grading.scales import is_on_scale

T = TypeVar("T")

_BOX = re.compile(r"\\boxed\s*\{")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_TEXT_STYLE = re.compile(r"\\(?:text|texttt|textbf|textrm|mathrm|mathtt|mathbf)\s*\{([^{}]*)\}")
_ESCAPED = re.compile(r"(?<!\\)\\([_ %#&])")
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
_QUOTATION = re.compile(r"\s*>.*|[^\"]*\w[^\"]*(?:\"[^\"]*\"[^\"]*)*\"[^\"]*|.*\u201c[^\u201d]*|.*\w.* ['`\u2018]")
_CRITERION = re.compile(
    r"[\W\d_]*+(?!.*\b(?:final|overall|total|revised|corrected|updated|adjusted|new|actual|my|i|so|thus|hence)\b)"
    r"(?:[a-z]+[ _-]){1,2}",
    re.IGNORECASE,
)

_OBJECT = re.compile(r"""\{\s*+(?:(?P<json>")|['\u201c]|\\"|\w++\s*+:|//|/\*)""")
_MOST_BROKEN = 200  # each failure to decode may cost a pass over the reply
_LIST_ITEM = re.compile(r"\}\s*,\s*\Z")
_MEMBER = re.compile(r"(?:[\"']\s*:|[,\[])\s*\Z")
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
