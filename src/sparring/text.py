"""Small, stable operations on text."""

import hashlib
import itertools
import json
import re
import reprlib
import unicodedata
from typing import Literal

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r"\w+")
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64}")  # accents, among others


def well_formed(text: str) -> str:
    """Join split surrogate pairs and replace lone halves, which no encoder accepts."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in linear time. It sorts a run of accents slowly, so a very long run goes in pieces."""
    if text.isascii():
        return text
    cuts = [0, *(run.end() for run in _RUN_OF_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in itertools.pairwise(cuts))


def visible(text: str) -> str:
    """The text as a reader sees it: without invisible characters, and with look-alikes made plain."""
    if text.isascii():
        return text
    return "".join(c for c in normalized("NFKC", text) if unicodedata.category(c) != "Cf")


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """At most about `limit` characters, with the cut marked."""
    return text if len(text) <= limit else f"{text[:limit]}... [{len(text) - limit} more characters]"


def spelled(value: object, limit: int = 400) -> str:
    """A short `repr`. A model's value may be nested too deeply for the usual one, or be too large a number."""
    spelling = reprlib.Repr()
    spelling.maxlevel, spelling.maxlist, spelling.maxtuple, spelling.maxdict, spelling.maxstring = 12, 40, 40, 20, 200
    try:
        return shorten(spelling.repr(value), limit)
    except ValueError:
        return "a value too large to show"


def words(text: str) -> list[str]:
    """The words of a text, without case or punctuation."""
    return _WORD.findall(text.casefold())


def digest(data: bytes) -> bytes:
    """The 16-byte digest that identifies texts and requests. Stored runs depend on it."""
    return hashlib.blake2b(data, digest_size=16).digest()


def fingerprint(*parts: object) -> str:
    """A short name for plain data, equal in every process and release."""
    return digest(json.dumps(parts, sort_keys=True).encode()).hex()[:12]


def derive_seed(*parts: object) -> int:
    """A seed that shares nothing with the seed of neighbouring parts."""
    return int(fingerprint(*parts), 16)


def slug(text: str) -> str:
    """A folder name for any text. Different texts get different names."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,39}", text):
        return text
    return f"{'_'.join(re.findall('[a-z0-9]+', text.lower()))[:32]}.{fingerprint(text)[:6]}".lstrip(".")


def count_of(number: int, noun: str) -> str:
    """'1 call', '2,000 calls'."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
