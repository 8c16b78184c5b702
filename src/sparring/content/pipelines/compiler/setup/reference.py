"""What a compiler needs to know about source text."""

import re
import string

_NUMBER = re.compile(r"0|[1-9](_?[0-9])*|0x[0-9a-fA-F](_?[0-9a-fA-F])*|0b[01](_?[01])*")
_CLASSES = {
    **dict.fromkeys(string.ascii_letters + "_", "letter"),
    **dict.fromkeys(string.digits, "digit"),
    **dict.fromkeys(" \t\r\n", "space"),
    **dict.fromkeys("+-*/%<>=!&|(){},;", "symbol"),
}


def classify(character: str) -> str:
    return _CLASSES.get(character, "other")


def literal(text: str) -> int | None:
    if not _NUMBER.fullmatch(text):
        return None
    value = int(text, 0)
    return value if value < 2**31 else None


def position(source: str, offset: int) -> list[int]:
    column = 1
    for character in source[source.rfind("\n", 0, offset) + 1 : offset]:
        column += 4 - (column - 1) % 4 if character == "\t" else 1
    return [source.count("\n", 0, offset) + 1, column]
