"""Cuts a text into claims, so that punctuation can neither hide one inside a sentence nor spread one over several."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from sparring.grading.corpus import english
from sparring.grading.corpus.pairs import has_verb, is_link, is_verb, opens_with_name, sentence_pair
from sparring.grading.corpus.phrases import Phrase
from sparring.grading.corpus.sentences import sentences

_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# Any run of marks between words, but not one within a name or a number: "Jean-Paul", "O'Neill", "U.S.", "1,000".
_BREAK = re.compile(
    r"(?<=\w)(?:\s*+(?:[;:|/\u2013\u2014\u2026\u3002!?()\[\]<>~]|--|\.\.)|\s++[-&+=]|(?<=[a-z\d]{2})\.(?=[A-Z])"
    r"|(?P<comma>,(?!\d)|\s++(?=[\"\u201c]|(?:and|but) )))[^\w\\]*+(?:(?:and|but) )?"
)
_WORD = re.compile(r"[^\W_]+")
_HANGING = english.PREPOSITIONS | english.ARTICLES | english.AUXILIARIES
_LONGEST_CLAUSE, _LONGEST_CLAIM = 400, 1000  # characters


def claims(text: str) -> list[str]:
    """The sentences of a text. Each clause with a pair of its own is one, and so are fragments that make one pair."""
    clauses = (clause for sentence in sentences(text) for clause in _clauses(sentence))
    # The extractor reads only the start of a very long clause.
    return list(_rejoined(piece for clause in clauses for piece in textwrap.wrap(clause, _LONGEST_CLAIM)))


def _clauses(sentence: str) -> list[str]:
    asides = []

    def lifted(aside: re.Match[str]) -> str:
        if not _stands_alone(aside[0][1:-1]):
            return aside[0]
        asides.append(aside[0][1:-1])
        return ""

    rest = _ASIDE.sub(lifted, sentence)
    cuts, clauses, start = list(_BREAK.finditer(rest)), [], 0
    for number, cut in enumerate(cuts, 1):
        following = rest[cut.end() : cuts[number].start() if number < len(cuts) else None]
        # After a comma, a name may only go on with a list or a place, unless a whole clause came first.
        lead = rest[start : min(cut.start(), start + _LONGEST_CLAUSE)]
        if _stands_alone(following) and (not cut["comma"] or has_verb(lead)):
            clauses.append(rest[start : cut.start()])
            start = cut.end()
    found = [*clauses, rest[start:], *(clause for aside in asides for clause in _clauses(aside))]
    return [clause.strip() for clause in found if _WORD.search(clause)]


def _stands_alone(words: str) -> bool:
    return len(words.split(maxsplit=2)) > 2 and opens_with_name(words) and sentence_pair(words) is not None


def _rejoined(pieces: Iterable[str]) -> Iterator[str]:
    """In "Mozart. Was born in... Lima.", no sentence has a pair, and together they do."""
    held: list[str] = []
    joined = ""
    for piece in pieces:
        paired = sentence_pair(piece) is not None
        words = _WORD.findall(piece) if not paired and len(piece) < _LONGEST_CLAUSE else []
        if (
            words
            and held
            and len(joined) < _LONGEST_CLAUSE
            and (piece[0].islower() or _goes_on(joined, held[-1], words))
        ):
            held.append(piece)
            opening = words[0].lower() if is_link(words[0]) else words[0]
            joined = " ".join([joined, opening, *words[1:]])
            if sentence_pair(joined):
                yield joined
                held = []
            continue
        yield from held
        held, joined = ([piece], " ".join(words)) if words and opens_with_name(piece) else ([], "")
        if not held:
            yield piece
    yield from held


def _goes_on(joined: str, last_piece: str, words: list[str]) -> bool:
    """Whether a fragment supplies what the words before it lack."""
    first, last = words[0].lower(), joined.rpartition(" ")[2]
    if is_verb(Phrase("word", first)):
        asks = first in english.AUXILIARIES and len(words) > 1 and words[1].istitle()
        return not asks and (not has_verb(joined) or last in english.AUXILIARIES)
    if not has_verb(joined) or has_verb(" ".join(words)):
        return False
    cut_short = is_verb(Phrase("word", last)) and not re.search(r"\w\.?$", last_piece)
    return last.lower() in _HANGING or first in english.PREPOSITIONS or cut_short
