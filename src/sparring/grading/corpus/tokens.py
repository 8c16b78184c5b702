"""What counts as a token, in the collection and in a name alike. Stored indexes depend on it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from sparring.text import normalized

# Accents, and the invisible characters that sit inside words: soft hyphen, joiners, variation selectors.
_DROPPED = re.compile("[\u0300-\u036f\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)


def _in_words(character: str) -> bool:
    return unicodedata.category(character).startswith(("L", "M", "Nd", "Nl"))


def _folded(character: str) -> str:
    if not (_in_words(character) or _DROPPED.match(character)):
        return " "
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", character).casefold())
    kept = "".join(c if _in_words(c) else " " for c in unicodedata.normalize("NFC", bare))
    return _UNSPACED.sub(r" \g<0> ", kept)


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, _folded(chr(code)))


_FOLDING = _Folding()


def tokens(text: str) -> list[str]:
    """The runs of letters and digits in a text, without case or accents."""
    return normalized("NFC", text).translate(_FOLDING).split()


def streamed_tokens(pieces: Iterable[str]) -> Iterator[list[str]]:
    """The tokens of a text that comes in pieces, which may end in the middle of a word."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        cut = max(map(text.rfind, " \n\t,.\u3002")) + 1
        yield tokens(text[:cut])
        rest = text[cut:]
    yield tokens(rest)
