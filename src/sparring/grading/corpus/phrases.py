"""Groups the words of an English sentence into names, numbers and the rest."""

import re
from typing import Literal, NamedTuple

from sparring.grading.corpus import english
from sparring.text import normalized

_INVISIBLE = re.compile(r"[\u00ad\u0300-\u036f\u200c-\u200f\u2060]|\x1b\[[\d;]*m")
_ITALIC = re.compile(r"(?<![*\w])([*_])(?:The )?([A-Z][^*_]{0,80})\1(?![*\w])")
_ASIDE = re.compile(r"\([^()]*\)|\[\d+\]|[*_`]")
_ABBREVIATIONS = "|".join(sorted(word.title() for word in english.PREFIXES | english.SUFFIXES if word.isalpha()))
_PIECE = re.compile(
    rf"""["\u201c](?P<quoted>[A-Z0-9][^"\u201c\u201d]{{0,80}}?)[,.]?["\u201d]
    | (?P<number>\d+(?:[.,]\d+)*(?![\w]))
    | (?P<word>(?:[A-Z]\.)+ | (?:{_ABBREVIATIONS})\. | \w+(?:(?:[-&]|['\u2019](?!s\b))\w+)*[+#]*)
    | (?P<mark>['\u2019]s\b | [,;:\u2014])""",
    re.VERBOSE,
)
_CONTRACTED = re.compile(r"(?:n['\u2019]t|['\u2019](?:m|re|ve|ll|d))$")
_YEAR = re.compile(r"1\d{3}|20\d\d")


class Phrase(NamedTuple):
    """A name of any length, or one number, word or punctuation mark."""

    kind: Literal["name", "number", "word", "mark"]
    text: str

    @property
    def word(self) -> str:
        """The word in lower case, or nothing for another kind."""
        return self.text.lower() if self.kind == "word" else ""

    @property
    def is_year(self) -> bool:
        return self.kind == "number" and bool(_YEAR.fullmatch(self.text))


def phrases(sentence: str) -> list[Phrase]:
    """The sentence without its asides in brackets, its Markdown and people's titles."""
    sentence = _INVISIBLE.sub("", normalized("NFC", sentence))
    sentence = sentence.replace("\\boxed", " ; ")  # a final answer does not go on with the name before it
    pieces = list(_PIECE.finditer(_ASIDE.sub(" ", _ITALIC.sub(r'"\2"', sentence))))
    single = [_classified(piece, opening=place == 0) for place, piece in enumerate(pieces)]
    grouped: list[Phrase] = []
    for place, phrase in enumerate(single):
        following = single[place + 1] if place + 1 < len(single) else Phrase("mark", "")
        if phrase.text.lower().rstrip(".") in english.TITLES and phrase.kind == following.kind == "name":
            continue
        grouped.append(phrase)
        if joined := _name_length(grouped):
            grouped[-joined:] = [Phrase("name", " ".join(part.text for part in grouped[-joined:]))]
    return grouped


def _classified(piece: re.Match[str], opening: bool) -> Phrase:
    if piece["quoted"]:
        return Phrase("name", piece["quoted"])
    if not piece["word"]:
        return Phrase("number", piece[0]) if piece["number"] else Phrase("mark", piece[0].replace("\u2019", "'"))
    text = _CONTRACTED.sub("", piece[0]) or piece[0]
    lower = text.lower()
    ordinary = lower in english.FUNCTION_WORDS and (opening or lower in ("the", "a", "an", "i"))
    ordinary |= opening and lower in english.ORDERS
    acronym = len(text) > 1 and text.isupper()
    named = text != lower and (acronym or not ordinary)
    return Phrase("name" if named else "word", text)


def _name_length(grouped: list[Phrase]) -> int:
    """How many of the last phrases make one name, if the last one goes on with a name before it."""
    last, before = grouped[-1], grouped[-2:-5:-1]
    if not before or last.text.lower() in english.MONTHS:
        return 0
    if before[0].kind == "name" and before[0].text.lower() not in english.MONTHS:
        numbered = last.text in ("A", "I") or (
            last.text.isdigit() and len(last.text) < 4 and not before[0].text[-1].isdigit()
        )
        return 2 if last.kind == "name" or numbered else 0
    if last.kind != "name":
        return 0
    if before[0].is_year and len(before) > 1 and before[1].word == "the":
        return 2
    for between in (1, 2):
        if len(before) > between and before[between].kind == "name":
            first, *rest = (phrase.text for phrase in reversed(before[:between]))
            linked = first in english.PARTICLES and all(word in english.PARTICLES or word == "the" for word in rest)
            return between + 2 if linked or (first == "the" and not rest) else 0
    return 0
