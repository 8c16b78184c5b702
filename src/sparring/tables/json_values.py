"""The JSON values in a file. Fractions keep their spelling until a caller asks for data."""

import contextlib
import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from sparring.errors import InputError
from sparring.spool import Spool
from sparring.text import shorten, well_formed

_MAX_DEPTH = 100
_TOO_DEEP = f"nested more than {_MAX_DEPTH} levels deep"
_NOT_SPACE = re.compile(r"\S")


class Numeral(str):
    """A JSON number as it was written, so that a model named 1.50 keeps its name."""

    __slots__ = ()


def as_data(value: Any, depth: int = 0) -> Any:
    """A cell as `json.loads` would give it. Parquet's dates and decimals become text. Raises ValueError if too deep."""
    if isinstance(value, Numeral):
        return json.loads(value)
    if not isinstance(value, list | tuple | dict):
        return value if isinstance(value, int | float | None) else well_formed(str(value))
    if depth >= _MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, dict):
        return {well_formed(key): as_data(part, depth + 1) for key, part in value.items()}
    return [as_data(part, depth + 1) for part in value]


def as_text(value: Any) -> str:
    """A cell as text. `null` is empty, and so is the NaN that pandas writes for it."""
    if isinstance(value, bool | list | dict):
        return json.dumps(as_data(value), ensure_ascii=False)
    is_nan = isinstance(value, Numeral | float) and str(value).lower() == "nan"
    return "" if value is None or is_nan else well_formed(str(value))


def parse_json(source: str, text: str, warnings: list[str]) -> tuple[list[Any], list[int]]:
    """The values in a text, one after another, and the line that each starts on."""
    with contextlib.suppress(ValueError, RecursionError, msgspec.DecodeError):
        # msgspec is four times as fast, but takes no NaN, and keeps only the last of two values for a key.
        values: list[Any] = msgspec.json.Decoder(float_hook=Numeral).decode_lines(text)
        whole = msgspec.json.encode(values, enc_hook=len).count(b":") == text.count(":") and "\\u003" not in text
        if whole and len(values) in (1, text.rstrip().count("\n") + 1):
            return values, list(range(1, len(values) + 1))
    decoder = json.JSONDecoder(parse_float=Numeral, parse_constant=Numeral, object_pairs_hook=_object)
    values, lines, line, previous, end = [], [], 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, previous = line + text.count("\n", previous, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, previous)
        except json.JSONDecodeError as error:
            if values and found[0] == "{" and "\n" not in text[previous:]:
                warnings.append(f"{source}, line {line}: the last line is cut off, and was left out.")
                break
            place = f"line {error.lineno}, column {error.colno}"
            begun = f", in the value that starts on line {line}" * (error.lineno != line and bool(values))
            raise InputError(f"{source}, {place}: not valid JSON{begun}: {error.msg}.") from None
        except (ValueError, RecursionError) as error:
            cause = _TOO_DEEP if isinstance(error, RecursionError) else error
            raise InputError(f"{source}, from line {line}: {cause}.") from None
        values.append(value)
        lines.append(line)
    return values, lines


def parse_json_blocks(source: str, blocks: Sequence[str], warnings: list[str]) -> tuple[Sequence[Any], list[int]]:
    """`parse_json` a block at a time. A text is parsed whole if a value spans two blocks, or to say what is wrong."""
    values, lines, before, faults = Spool[Any](), list[int](), 0, list[str]()
    with contextlib.suppress(InputError):
        for block in blocks if len(blocks) > 1 else ():
            part, starts = parse_json(source, block, faults)
            values.extend(part)
            lines += [before + start for start in starts]
            before += block.count("\n")
        if values and not faults:
            return values, lines
    return parse_json(source, "".join(blocks), warnings)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (twice := [key for key, value in pairs if found[key] != value]):
        raise ValueError(f"an object has two values for the key '{shorten(twice[0], 40)}'")
    return found
