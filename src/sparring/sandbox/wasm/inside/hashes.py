"""Imitates another hash seed, since the real one is fixed when the guest is built.

What PYTHONHASHSEED changes on Linux changes here too: `hash()` of text, the order of sets that hold text, and
addresses. Sets of numbers keep their order.
"""

import builtins
import datetime
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import native

_SEEDED = (str, bytes, datetime.date, datetime.time)
_COLLECTIONS = (tuple, frozenset)
_LOOKED_AT = 8  # members, so that `pop` stays quick
_plain_hash, _plain_set, _plain_frozenset = hash, set, frozenset
_ballast: list[object] = []
_seed = 0


def imitate(seed: int) -> None:
    global _seed
    _seed = seed
    _ballast.extend(bytes(size) for size in range(2, 480, 16) for _ in range(seed % 97 * 5))
    _ballast.extend(object() for _ in range(seed % 97 * 5))
    vars(builtins).update(hash=_hash, set=native.redirect(_Set), frozenset=native.redirect(_Frozenset))


def _holds_text(values: Iterable[object]) -> bool:
    return any(_holds_text(item) if isinstance(item, _COLLECTIONS) else isinstance(item, _SEEDED) for item in values)


def _salted(value: object) -> int:
    return _plain_hash(f"{_seed} {_plain_hash(value)}")


def _hash(value: object, /) -> int:
    return _salted(value) if _holds_text([value]) else _plain_hash(value)


def _subclass(base: Any, **methods: object) -> type:
    def iterate(self: Any) -> Iterator[object]:
        members: Iterator[object] = base.__iter__(self)
        if _holds_text(itertools.islice(base.__iter__(self), _LOOKED_AT)):
            return iter(sorted(members, key=_salted))
        return members

    def show(self: Any) -> str:
        members = f"{{{', '.join(map(repr, iterate(self)))}}}" if self else ""
        return members if self and type(self) is _Set else f"{type(self).__name__}({members})"

    members = {"__slots__": (), "__module__": "builtins", "__iter__": iterate, "__repr__": show}
    return type(base.__name__, (base,), members | methods)


def _pop(self: set[object]) -> object:
    first = list(itertools.islice(_plain_set.__iter__(self), _LOOKED_AT))
    if not _holds_text(first):
        return _plain_set.pop(self)
    self.remove(member := min(first, key=_salted))
    return member


_Set, _Frozenset = _subclass(_plain_set, pop=_pop), _subclass(_plain_frozenset)
