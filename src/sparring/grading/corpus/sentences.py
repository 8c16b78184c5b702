"""Splits English prose, plain or in Markdown, into sentences."""

import re

from sparring.grading.corpus import english

_MARKER = re.compile(r"\s*(?:#{1,6}|[-*+>\u2022]|\d{1,3}[.)])\s+")
_STOP = re.compile(r"(?<![.!?])([.!?]+)[\"'\u201d\u2019)\]*_]*(?:\[\d+\])*\s+(?=[\"'\u201c\u2018(\[*_]*(\w+|\\)(\.?))")
_LAST_WORD = re.compile(r"[\w.]*$")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]|[^\W\d_]")
_NUMBERED = re.compile(r"\b(?:War|[Vv]itamin|[A-Z]\w+(?= [IVX]$)) [A-Z]$|\u00b0[CF]$")
_LOOK_BACK = 40


def sentences(text: str) -> list[str]:
    """A line break ends a sentence too, unless the line was only wrapped."""
    return [sentence for block in _blocks(text) for sentence in _split(block) if any(map(str.isalnum, sentence))]


def _blocks(text: str) -> list[str]:
    blocks: list[list[str]] = []
    previous = ""
    for line in map(str.strip, text.splitlines()):
        marker = _MARKER.match(line)
        if previous and line and not marker and _wrapped(previous, line):
            blocks[-1].append(line)
        else:
            blocks.append([line[marker.end() :] if marker else line])
        previous = "" if line.startswith("#") else line
    return [" ".join(block) for block in blocks]


def _wrapped(line: str, following: str) -> bool:
    hanging = line.endswith(",") or line.split()[-1] in english.FUNCTION_WORDS - english.ADVERBS
    return hanging or (following[0].islower() and line[-1] not in ".!?")


def _split(block: str) -> list[str]:
    ends = [stop.end() for stop in _STOP.finditer(block) if _ends_sentence(block, stop)]
    return [block[start:end].strip() for start, end in zip([0, *ends], [*ends, len(block)], strict=True)]


def _ends_sentence(block: str, stop: re.Match[str]) -> bool:
    marks, following, dotted = stop.groups()
    if marks != ".":
        return not following[0].islower()
    before = block[max(0, stop.start() - _LOOK_BACK) : stop.start()]
    word = _LAST_WORD.findall(before)[0]
    if word.lower() in english.BEFORE_NUMBERS and following[0].isdigit():
        return False
    if _NUMBERED.search(before):
        return not dotted and not following[0].islower()
    if word.lower() in english.PREFIXES and word not in ("C", "V"):
        return False
    if word.lower() in english.SUFFIXES or _INITIALS.fullmatch(word):
        initial = dotted and len(following) == 1
        return following[0].isupper() and following.lower() in english.FUNCTION_WORDS and not initial
    return True
