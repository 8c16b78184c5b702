"""The JSON values in a file. Fractions keep their spelling until a caller asks for data."""

import json
import re
from array import array
from collections.abc import Iterator
from typing import Any

import msgspec

from sparring.errors import InputError
from sparring.tables.grid import MAX_DEPTH
from sparring.text import shorten, well_formed

_PIECE = 2**16
_BETWEEN_OBJECTS = re.compile(rb"\}\r?\n(?=\{)")  # never inside a value
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class Numeral(str):
    """A JSON number as it was written, so that a model named 1.50 keeps its name."""

    __slots__ = ()


def as_data(value: Any, depth: int = 0) -> Any:
    """A cell as `json.loads` would give it. Raises ValueError past the limits."""
    if isinstance(value, str):
        return json.loads(value) if isinstance(value, Numeral) else well_formed(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, list):
        return [as_data(part, depth + 1) for part in value]
    return {well_formed(key): as_data(part, depth + 1) for key, part in value.items()}


def as_text(value: Any) -> str:
    """A cell as text. `null` is empty, and so is the NaN that pandas writes for it."""
    if type(value) is int or isinstance(value, Numeral):
        return "" if value == "NaN" else str(value)
    if isinstance(value, str):
        return well_formed(value)
    return "" if value is None else json.dumps(as_data(value), ensure_ascii=False)


class Stream:
    """The values in a file, a list of them at a time, with the line that each starts on."""

    def __init__(self, source: str, data: bytes) -> None:
        self.source, self.data = source, data
        self.lines = array("q")
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[list[Any]]:
        start, line = 0, 1
        while start < len(self.data):
            gap = _BETWEEN_OBJECTS.search(self.data, start + _PIECE)
            piece = self.data[start : gap.end() if gap else None]
            breaks, values = piece.count(b"\n"), _strictly(piece)
            if values and len(values) in (1, breaks + (not piece.endswith(b"\n"))) and not piece[:1].isspace():
                self.lines.fromlist(list(range(line, line + len(values))))
                yield values
            else:
                yield list(self._leniently(piece.decode(), line))
            start, line = start + len(piece), line + breaks

    def _leniently(self, text: str, first_line: int) -> Iterator[Any]:
        """Several times slower, but it takes NaN and lone surrogates, and says where a fault is."""
        decode = json.JSONDecoder(
            parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral, object_pairs_hook=_object
        ).raw_decode
        line, previous, end = first_line, 0, 0
        while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
            line += text.count("\n", previous, start)
            try:
                value, end = decode(text, start)
            except json.JSONDecodeError as error:
                if self.lines and text[start] == "{" and "\n" not in text[start:]:
                    self.warnings.append(f"{self.source}, line {line}: the last line is cut off, and was left out.")
                    return
                faulty = first_line + error.lineno - 1
                begun = f", in the value that starts on line {line}" * (faulty != line and bool(self.lines))
                place = f"line {faulty}, column {error.colno}"
                raise InputError(f"{self.source}, {place}: not valid JSON{begun}: {error.msg}.") from None
            except (ValueError, RecursionError) as error:
                cause = _TOO_DEEP if isinstance(error, RecursionError) else error
                raise InputError(f"{self.source}, from line {line}: {cause}.") from None
            self.lines.append(line)
            previous = start
            yield value


def _strictly(piece: bytes) -> list[Any] | None:
    """The values in flawless JSON, or None."""
    try:
        values: list[Any] = msgspec.json.Decoder(float_hook=Numeral).decode_lines(piece)
        return values if _has_every_key(values, piece) else None
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def _has_every_key(values: list[Any], piece: bytes) -> bool:
    """msgspec keeps the last of two values for a key. The other's colon is then not accounted for."""
    colons = piece.count(b":")
    if set(map(type, values)) == {dict} and sum(map(len, values)) == colons:
        return True
    return msgspec.json.encode(values, enc_hook=len).count(b":") == colons and not _ESCAPED_COLON.search(piece)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"an object has two values for the key '{shorten(key, 40)}'")
    return found
