"""Source text to tokens."""

from typing import Any

import setup  # type: ignore[import-not-found]

_KEYWORDS = {"fn", "let", "if", "else", "while", "break", "continue", "return", "print", "input"}
_SYMBOLS = {"==", "!=", "<=", ">=", "&&", "||", *"+-*/%<>=!(){},;"}


def tokenize(source: str) -> Any:
    tokens, start = [], 0
    while start < len(source):
        if setup.classify(source[start]) == "space":
            start += 1
            continue
        kind, value, end = _scan(source, start)
        if kind != "comment":
            line, column = setup.position(source, start)
            if kind == "error":
                return {"error": "lex", "line": line, "column": column}
            tokens.append([kind, value, line, column])
        start = end
    return [*tokens, ["end", "", *setup.position(source, len(source))]]


def _scan(source: str, start: int) -> tuple[str, object, int]:
    """The kind, the value and the end of what starts here."""
    first, pair = setup.classify(source[start]), source[start : start + 2]
    if pair == "//":
        end = source.find("\n", start)
        return "comment", None, len(source) if end < 0 else end
    if pair == "/*":
        return _block_comment(source, start)
    if first in ("letter", "digit"):
        end = start + 1
        while end < len(source) and setup.classify(source[end]) in ("letter", "digit"):
            end += 1
        word = source[start:end]
        if first == "letter":
            return "keyword" if word in _KEYWORDS else "name", word, end
        value = setup.literal(word)
        return "error" if value is None else "number", value, end
    symbol = pair if pair in _SYMBOLS else pair[0]
    return "symbol" if first == "symbol" and symbol in _SYMBOLS else "error", symbol, start + len(symbol)


def _block_comment(source: str, start: int) -> tuple[str, None, int]:
    depth, end = 1, start + 2
    while depth and end < len(source):
        change = {"/*": 1, "*/": -1}.get(source[end : end + 2], 0)
        depth += change
        end += 2 if change else 1
    return "error" if depth else "comment", None, end
