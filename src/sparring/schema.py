"""Turns users' tables into typed settings, with errors that name the key."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec

from sparring.errors import InputError, suggestion

T = TypeVar("T")
Positive = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
Names = Annotated[list[Text], msgspec.Meta(min_length=1)]

_PLAIN_WORDS = {
    "`": "",
    " | null": "",
    "Expected str matching regex '\\\\S'": "expected some text",
    "Invalid enum value": "unknown value",
    "Object missing required field": "lacks the key",
    "object": "table",
}


def convert(table: object, kind: type[T], origin: str, place: str = "") -> T:
    """Validate `table`. `origin` is the file that it came from, and `place` its dotted key there."""
    _check_keys(table, msgspec.inspect.type_info(kind), origin, place)
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        key = (place + path.rstrip("`")).lstrip(".")
        for jargon, plain in _PLAIN_WORDS.items():
            cause = cause.replace(jargon, plain)
        cause = re.sub(r"^\w", lambda first: first[0].lower(), cause)
        raise InputError(f"{origin}: {key + ': ' if key else ''}{cause}.") from None


def as_list(setting: list[str] | str | None) -> list[str]:
    """The entries of a setting that takes one name or a list of them."""
    return [setting] if isinstance(setting, str) else setting or []


def is_text_setting(kind: type, keys: Sequence[str]) -> bool:
    """Whether the setting at `keys` in `kind` takes text, and no number."""
    options = [msgspec.inspect.type_info(kind)]
    for key in keys:
        found = [field.type for each in options for field in getattr(each, "fields", ()) if field.encode_name == key]
        options = [option for each in found for option in getattr(each, "types", [each])]
    taken = {type(option) for option in options}
    return msgspec.inspect.StrType in taken and taken.isdisjoint({msgspec.inspect.IntType, msgspec.inspect.FloatType})


def _check_keys(value: Any, info: msgspec.inspect.Type, origin: str, place: str) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{origin}: {place}: expected a finite number.")
    if isinstance(info, msgspec.inspect.UnionType):
        for option in info.types:
            _check_keys(value, option, origin, place)
    elif isinstance(info, msgspec.inspect.LiteralType) and isinstance(value, str) and value not in info.values:
        raise InputError(f"{origin}: {place}: unknown value '{value}'. {suggestion(value, map(str, info.values))}")
    elif isinstance(info, msgspec.inspect.StructType | msgspec.inspect.DataclassType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in info.fields}
        for key, item in value.items():
            dotted = f"{place}.{key}".lstrip(".")
            if key not in fields:
                raise InputError(f"{origin}: unknown key '{dotted}'. {suggestion(str(key), fields)}")
            _check_keys(item, fields[key], origin, dotted)
