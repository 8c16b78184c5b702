"""Compares an answer of several parts with the right one, by value."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from sparring.grading.numerals import unstyled

_LONGEST, _LONGEST_UNIT = 400, 3  # characters, and words
_MARKUP = re.compile(r"\\(?:text\w*|math\w+|mbox|operatorname)\b|[{}~*`\"\\_]")
_WORD = re.compile(r"[^\W\d]+")
# What may surround words: quotes, brackets, separators, and the marks in "on-call", "sq. ft." and "#record".
_GAP = re.compile(r"(?:[^\W\d]|[\s,;:=|/()\[\]']|(?<=[^\W\d])(?:\.|-(?=[^\W\d]))|#(?=[^\W\d]))*")
_SEPARATOR = re.compile("[,;|]")
_LINKS = frozenset(_WORD.findall("a an and answer at by entry final from in is of on rank record the to with"))
# After a number, any few words pass for its unit, unless they would change its value or hedge it.
_NO_UNIT = re.compile(
    r"k|m|b|bn|e|x|pi|or|no|not|yes|wrong|maybe|perhaps|probably|approx\w*|about|roughly|more|less|fewer|least|most"
    r"|higher|lower|earlier|later|minus|plus|negative|down|los[st]|fall|drop\w*|decreas\w*|declin\w*|half|squared|times"
    r"|dozens?|tens?|hundred\w*|thousand\w*|[mb]illion\w*|percent"
    r"|one|two|three|four|five|six|seven|eight|nine|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)


def same_parts(
    given: str, parts: Sequence[str], labels: Sequence[str] = (), names: Collection[str] = (), scale: str = ""
) -> bool:
    """Whether `given` has every part, in order, and nothing else but separators, labels and units.

    A part is a whole number, a reference such as `#12`, or words. `labels` are what the question calls the parts,
    and `names` are other possible answers, which never pass for a unit. `scale` is a suffix that the figures are
    already in, such as `k`. The parts decide how `given` is read, so `3,450` is one number or two as they require.
    """
    if len(given) > _LONGEST:
        return False
    text = _plain(given).rstrip(". ")
    for choice in filter(_is_choice, labels):  # its words are values, so it is a label only when whole
        text = text.replace(choice.casefold(), " ")
    if scale:
        text = re.sub(rf"(?<=\d) ?{re.escape(scale)}\b", "", text)
    if parts[1:]:
        text = re.sub(r"(?<=\w) - (?=\w)|(?<=\w) ?-> ?|(?<=[^\W\d]) ?> ?(?=[^\W\d])", ", ", text)
    own = [set() if _is_choice(label) else set(_WORD.findall(_folded(label))) for label in labels]

    def fills(gap: str, index: int) -> bool:
        """Whether the text before a part holds only its label and the last part's: "falls 3, rises 8" is no "3, 8"."""
        if not _GAP.fullmatch(gap) or (not gap and 0 < index < len(parts)):
            return False
        known = _LINKS.union(*own[max(0, index - 1) : index + 1])
        head, *rest = _SEPARATOR.split(gap)
        if not known.issuperset(_WORD.findall(" ".join(rest))):
            return False
        unit = [word for word in _WORD.findall(head) if word not in known]
        after_number = index > 0 and parts[index - 1].lstrip("-").isdecimal()
        return not unit or (after_number and _is_unit(unit, set().union(*own)) and not _holds_any(head, names))

    def reads(start: int, index: int) -> bool:
        if index == len(parts):
            return fills(text[start:], index)
        places = re.compile(_spellings(parts[index])).finditer(text, start)
        return any(fills(text[start : found.start()], index) and reads(found.end(), index + 1) for found in places)

    return reads(0, 0)


def _is_choice(label: str) -> bool:
    return " or " in label


def _is_unit(words: Sequence[str], labels: Collection[str]) -> bool:
    return len(words) <= _LONGEST_UNIT and not any(word in labels or _NO_UNIT.fullmatch(word) for word in words)


def _holds_any(text: str, names: Collection[str]) -> bool:
    return any(re.search(_spellings(name), text) for name in names)


def _folded(text: str) -> str:
    """Without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _plain(text: str) -> str:
    text = re.sub(r"(?<=\w)\u2014(?=\w)", ", ", _folded(unstyled(text)).replace("\\#", "#"))
    return " ".join(_MARKUP.sub(" ", re.sub("[\u2010-\u2015]", "-", text)).split())


def _spellings(part: str) -> str:
    """A pattern for the ways to write one part."""
    if re.fullmatch(r"#\d+", part):
        return rf"(?:(?:#|no\.) ?)?{part[1:]}(?!\d)"
    if not re.fullmatch(r"-?\d+", part):
        return r"(?<!\w)" + r"[\s,-]*".join(map(re.escape, re.findall(r"[^\s,-]+", _plain(part)))) + r"(?!\w)"
    digits = re.sub(r"\B(?=(?:\d{3})+$)", "[, ]?", part.lstrip("-"))
    sign = "- ?" if part.startswith("-") else r"(?:\+ ?)?"
    return rf"{sign}{digits}(?:\.0+)?(?!\d)"
