"""Finds a quote in a passage, however the writer has spaced or marked it up."""

import re
from functools import lru_cache

from sparring.text import normalized, visible

# Spacing, Markdown, quotation marks, and a hyphen that is no minus sign, such as one at the end of a PDF's line.
# Colons and dashes too, since a prompt shows `Verdict:` as `Verdict -`.
_PASSED_OVER = re.compile(r"[\s*_`|#:\"'\u2018\u2019\u201c\u201d]+|(?<=[^\W\d])-(?!\d)|(?<!\S)-(?!\S)")
_DASHES = str.maketrans("\u2010\u2011\u2013\u2014\u2212", "-----")
_REST_OF_WORD = re.compile(r"(?:(?<=[0-9A-Za-z])[0-9A-Za-z]+|(?<=\d)[.,]\d+)*")
_SHORTEST = 8  # characters


def bare(text: str) -> str:
    """The text without all that a faithful quote may change."""
    return _folded(_PASSED_OVER.sub("", text.translate(_DASHES)))


def located(quote: str, text: str) -> str | None:
    """The text's own words for a quote. They are whole, so `a fee of 10` gives `a fee of 100` if that is there."""
    wanted, (letters, places) = bare(quote.replace("&lt;", "<")).rstrip("."), _spelled_out(text)
    if len(wanted) < _SHORTEST or (at := letters.find(wanted)) < 0:
        return None
    start, end = places[at], places[at + len(wanted) - 1] + 1
    if quote in text:  # so its own marks are kept
        start, end = text.index(quote), text.index(quote) + len(quote)
    before, after = _REST_OF_WORD.match(text[::-1], len(text) - start), _REST_OF_WORD.match(text, end)
    assert before and after, "the pattern may be empty"
    return text[start - len(before[0]) : after.end() + text.startswith(".", after.end())]


@lru_cache(maxsize=16)
def _spelled_out(text: str) -> tuple[str, list[int]]:
    """The bare text, and the place of each of its characters in the whole."""
    kept = _PASSED_OVER.sub(lambda found: " " * len(found[0]), text.translate(_DASHES))
    pieces = [(at, _folded(character)) for at, character in enumerate(kept) if character != " "]
    return "".join(piece for _, piece in pieces), [at for at, piece in pieces for _ in piece]


def _folded(text: str) -> str:
    """Accents are split from their letters, so that a text gives the same whole as character by character."""
    return normalized("NFKD", visible(text)).casefold()
