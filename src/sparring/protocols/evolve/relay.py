"""Carries a call and all its effects between two sandboxed processes, as plain data. The host sends it as source."""

import builtins
import re
from collections import deque
from collections.abc import Callable, Iterator, KeysView, ValuesView
from typing import Any

# How a call ended, and with what; then its arguments afterwards, if it changed them.
Answer = tuple[str, Any, Any]
Function = Callable[..., Any]

_COLLECTIONS: dict[str, tuple[Any, Function]] = {
    "list": (list, list),
    "tuple": (tuple, tuple),
    "set": (set, set),
    "frozenset": (frozenset, frozenset),
    "deque": (deque, deque),
    "keys": (KeysView, lambda items: dict.fromkeys(items).keys()),
    "values": (ValuesView, lambda items: dict(enumerate(items)).values()),
    "iterator": (Iterator, lambda items: (item for item in items)),
}
_SCALARS = (type(None), bool, int, float, str, bytes)


def packed(value: Any) -> Any:
    """Plain data that stands for a standard type. Any other object stays as it is, and cannot leave the sandbox."""
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, dict):
        return "dict", [packed(pair) for pair in value.items()]
    for name, (kind, _) in _COLLECTIONS.items():
        if isinstance(value, kind):
            return name, [packed(item) for item in value]
    if isinstance(value, range):
        return "range", [value.start, value.stop, value.step]
    if isinstance(value, complex):
        return "complex", [value.real, value.imag]
    if isinstance(value, re.Match):
        return "match", [value[0]]
    name = type(value).__name__
    return (name, [str(value)]) if name in ("Fraction", "Decimal") else value


def unpacked(data: Any) -> Any:
    """Built from real standard types alone, so no answer decides what it equals."""
    if not isinstance(data, tuple):
        return data
    name, items = data[0], [unpacked(item) for item in data[1]]
    if name in _COLLECTIONS:
        return _COLLECTIONS[name][1](items)
    builders: dict[str, Function] = {
        "dict": lambda *pairs: dict(pairs),
        "range": range,
        "complex": complex,
        "match": lambda text: re.match(re.escape(text), text),
        "Fraction": lambda text: __import__("fractions").Fraction(text),
        "Decimal": lambda text: __import__("decimal").Decimal(text),
    }
    return builders[name](*items)


def relayed(module: dict[str, Any], entry: str) -> Function:
    if entry not in module:
        raise NameError(f"the code does not define {entry}")
    return lambda call, may_raise: answer(module[entry], call, may_raise)


def answer(function: Function, call: Any, may_raise: bool) -> Answer:
    """All that a test could see of one call."""
    arguments, keywords = unpacked(call)
    given = [*arguments, *keywords.values()]
    before = _state(given)
    detail: Any
    try:
        result = function(*arguments, **keywords)
    except Exception as error:
        if not may_raise:
            raise
        ending, detail = "raised", ([kind.__name__ for kind in type(error).__mro__], str(error))
    else:
        same = [at for at, each in enumerate(given) if each is result and isinstance(each, list | dict | set)]
        ending, detail = ("argument", same[0]) if same else ("returned", packed(result))
    after = _state(given)
    return ending, detail, None if after == before else after


def _state(given: list[Any]) -> list[Any]:
    return [packed(each) if isinstance(each, list | dict | set | deque) else None for each in given]


def enact(answered: Answer, given: list[Any], names: dict[str, Any]) -> Any:
    """Does to the caller's arguments what the function did to its copies, and ends as it ended."""
    ending, detail, after = answered
    for each, old, new in zip(given, _state(given), after, strict=True) if after else ():
        if new != old:
            each.clear()
            (each.update if isinstance(each, dict | set) else each.extend)(unpacked(new))
    if ending == "raised":
        kinds = (names.get(name, getattr(builtins, name, None)) for name in detail[0])
        kind = next(kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Exception))
        raise kind.__new__(kind, detail[1])
    return given[detail] if ending == "argument" else unpacked(detail)
