"""Compares an answer of several parts with the right one, by value."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from sparring.grading.numerals import unstyled

_LONGEST = 400
_LATEX = re.compile(r"\\(?:text\w*|math\w+|mbox|operatorname)\b|[{}~*`\"\\]")
_GAP = r"[\s,;:=|/()\[\]]"
_LINKS = ("and", "by", "with", "at", "on", "in", "of", "the", "is", "record", "entry", "rank", "no\\.")
_ORDINAL = "(?:st|nd|rd|th)?"
_UNIT = r"((?:\s*[a-z%][a-z.]*(?![a-z.])){0,3})(?=\s*(?:[,;|/)\]]|$))"
# After a number, any few words pass for its unit, unless they would change its value or hedge it.
_NO_UNIT = re.compile(
    r"\b(?:k|m|b|bn|e|x|pi|or|no|not|yes|to|maybe|perhaps|approx\w*|about|roughly|more|less|fewer|least|most|higher"
    r"|lower|earlier|later|minus|plus|negative|down|los[st]|fall|drop\w*|decreas\w*|declin\w*|half|squared|times"
    r"|dozens?|tens?|hundred\w*|thousand\w*|[mb]illion\w*|percent"
    r"|one|two|three|four|five|six|seven|eight|nine)\b|%"
)


def same_parts(given: str, parts: Sequence[str], labels: Sequence[str] = (), names: Iterable[str] = ()) -> bool:
    """Whether `given` has every part, in order, and nothing else but separators, labels and units.

    A part is a whole number, a reference such as `#12`, or words. `labels` are what the question calls the parts,
    and `names` are other possible answers, which never pass for a unit. The parts decide how `given` is read, so
    `3,450` is one number or two as they require.
    """
    if len(given) > _LONGEST:
        return False
    # A part may only be labelled with its own words: "falls 3, rises 8" is not "3, 8".
    pattern = f"{_filler(labels[:1])}*{_part(parts[0])}"
    for index, part in enumerate(parts[1:], 1):
        pattern += f"(?:>|{_filler(labels[index - 1 : index + 1])})+{_part(part)}"
    text = _plain(given).rstrip(". ")
    text = re.sub(r"(?<=\w) - (?=\w)", ", ", text) if parts[1:] else text
    found = re.fullmatch(f"{pattern}{_filler(labels[-1:])}*", text)
    if not found:
        return False
    units = " ".join(unit for unit in found.groups() if unit)
    return not _NO_UNIT.search(units) and not any(re.search(rf"\b{re.escape(_plain(n))}\b", units) for n in names)


def _filler(labels: Sequence[str]) -> str:
    named = " ".join(label for label in labels if " or " not in label)  # the words of a verdict are values
    words = {*re.findall(r"[^\W\d]+", _plain(named)), *_LINKS}
    return rf"(?:{_GAP}|(?<![^\W\d])(?:{'|'.join(sorted(words))})(?![^\W\d]))"


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", unstyled(text)).casefold().replace("\u2019", "'")
    return " ".join(_LATEX.sub(" ", re.sub("[\u2010-\u2015]", "-", text).replace("\\#", "#")).split())


def _part(part: str) -> str:
    if re.fullmatch(r"#\d+", part):
        return rf"#? ?{part[1:]}(?!\d)"
    if not re.fullmatch(r"-?\d+", part):
        return r"[\s,_-]*".join(map(re.escape, re.findall(r"[^\s,-]+", _plain(part)))) + r"(?!\w)"
    digits = f"{abs(int(part)):,}".replace(",", "[, ]?")
    sign = "- ?" if part.startswith("-") else r"\+? ?"
    return rf"{sign}{digits}(?:\.0+)?(?!\d){_ORDINAL}(?:{_UNIT})?"
