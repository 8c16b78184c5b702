"""How much room text takes, with no font at hand."""

import re
import unicodedata
from functools import lru_cache

from sparring.text import printable

SIZE = 12.0
LEADING = 15.0

# In hundredths of the size, rounded up from DejaVu Sans. Other faces that a browser may pick are narrower.
_GROUPS = {30: "'ijlIJ", 34: " ,./:;\\|", 42: "f-()[]t!r", 56: '"*_`?szLc', 62: "FkvxyPTYaeo"}
_GROUPS |= {64: "$0123456789ESbdghnpqu{}", 70: "KABCRVXZ", 84: "UHN&DGOQw#+<=>^~", 100: "M%m@W"}
_WIDTHS = {letter: width / 100 for width, letters in _GROUPS.items() for letter in letters}
_BOLD = 1.17
_PIECE = re.compile(r"[^ /_-]*[ /_-]?")


def _em(letter: str) -> float:
    if letter in _WIDTHS:
        return _WIDTHS[letter]
    if unicodedata.combining(letter):
        return 0.0
    return _WIDTHS.get(unicodedata.normalize("NFD", letter)[0], 1.25 if ord(letter) > 0x2600 else 1.0)


@lru_cache(maxsize=4096)
def width_of(text: str, size: float = SIZE, bold: bool = False) -> float:
    return sum(map(_em, text)) * size * (_BOLD if bold else 1)


def one_line(text: str) -> str:
    """Text that any XML parser accepts, and that cannot turn its neighbours round."""
    return " ".join(re.sub("[\ufffe\uffff]", "\ufffd", printable(text)).split())


def wrap(text: str, room: float, bold: bool = False) -> list[str]:
    """Lines that fit, broken after a space, slash, dash or underscore if there is one."""
    lines = [""]
    for piece in _PIECE.findall(one_line(text)):
        for part in [piece] if width_of(piece, SIZE, bold) <= room else piece:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), SIZE, bold) > room:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]
