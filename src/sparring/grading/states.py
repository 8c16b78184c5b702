"""Compares the state that an agent left with the one that was expected. Both are plain data."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec

from sparring.sandbox.tool_module import changes_between
from sparring.text import shorten

ABSENT: Any = object()
Kind = Literal["missing", "extra", "wrong"]

_ID_FIELD = re.compile(r"(?i:(.*_)?id)|.*[a-z]Id")
_MOST_RENAMED = 5  # each way to swap them is tried


class Difference(NamedTuple):
    """A place where a write is `missing`, is `extra`, or left a `wrong` value. A value may be ABSENT."""

    path: tuple[str, ...]
    kind: Kind
    expected: Any
    actual: Any

    @property
    def hunk(self) -> str:
        """As a piece of a diff."""
        expected, actual = (
            "(absent)" if value is ABSENT else shorten(json.dumps(value, ensure_ascii=False), 2000)
            for value in (self.expected, self.actual)
        )
        return f"@@ {'.'.join(self.path)}: {self.kind} write @@\n- {expected}\n+ {actual}"


@dataclass(frozen=True)
class Comparer:
    """The order of a list does not count, unless reordering it is all that was expected.

    Attributes:
        ordered: The names of the fields whose order always counts.
        ignored: The names of the fields that never count, such as a time stamp.
    """

    ordered: Collection[str] = ()
    ignored: Collection[str] = ()

    def differences(self, start: Any, expected: Any, actual: Any, given: object = ()) -> list[Difference]:
        """Where `actual` departs from `expected`. Both began as `start`.

        New records made in another order get each other's ids. That does not count either, but for ids that the
        caller chose: those in `given`, which is any plain data.
        """
        found = list(self._between(start, expected, actual, ()))
        made = list(_new_ids(start, expected) - set(leaves(given))) if found else []
        for order in itertools.islice(itertools.permutations(made), 1, None) if len(made) <= _MOST_RENAMED else ():
            renamed = _renamed(start, actual, dict(zip(made, order, strict=True)))
            if not any(self._between(start, expected, renamed, ())):
                return []
        return found

    def canonical(self, value: Any, name: str = "") -> Hashable:
        """Equal for values that mean the same. `name` is the field that holds the value."""
        if isinstance(value, dict):
            return frozenset((key, self.canonical(each, key)) for key, each in value.items() if key not in self.ignored)
        if isinstance(value, list):
            items = tuple(map(self.canonical, value))
            return ("list", items if name in self.ordered else frozenset(Counter(items).items()))
        return round(value, 8) if isinstance(value, float) else value  # a sum's last bits depend on its order

    def _between(self, start: Any, expected: Any, actual: Any, path: tuple[str, ...]) -> Iterator[Difference]:
        name = path[-1] if path else ""
        if expected is actual or expected == actual or name in self.ignored:
            return
        if isinstance(expected, list) and isinstance(actual, list) and name not in self.ordered:
            before = start if isinstance(start, list) else []
            if before != expected and self.canonical(before) == self.canonical(expected):
                if list(map(self.canonical, expected)) != list(map(self.canonical, actual)):
                    yield Difference(path, "missing" if actual == before else "wrong", expected, actual)
                return
            if self.canonical(expected) == self.canonical(actual):
                return
            start, expected, actual = _by_id(before, expected, actual) or (start, expected, actual)
        if isinstance(expected, dict) and isinstance(actual, dict):
            for key in {**expected, **actual}:
                was = start.get(key, ABSENT) if isinstance(start, dict) else ABSENT
                yield from self._between(was, expected.get(key, ABSENT), actual.get(key, ABSENT), (*path, key))
            return
        was, wanted, left = (self.canonical(value, name) for value in (start, expected, actual))
        if wanted != left:
            yield Difference(
                path, "missing" if left == was else "extra" if wanted == was else "wrong", expected, actual
            )


def _by_id(*lists: list[Any]) -> list[dict[str, Any]] | None:
    """Lists of records as dicts, if one field tells the records of each apart."""
    records = [record for each in lists for record in each]
    if not all(isinstance(record, dict) for record in records):
        return None
    for field in filter(_ID_FIELD.fullmatch, records[0]):
        tables = [{f"{field}={record.get(field)}": record for record in each} for each in lists]
        if list(map(len, tables)) == list(map(len, lists)):
            return tables
    return None


def _new_ids(start: Any, state: Any) -> set[str | int]:
    """The keys and ids of the records that a state has gained, if they are numbered."""
    found: list[object] = []
    for path, *values in changes_between(start, state):
        if path and values and isinstance(values[0], dict):
            found += [path[-1]] if isinstance(path[-1], str) else []
            found += [value for key, value in values[0].items() if _ID_FIELD.fullmatch(key)][:1]
    return {each for each in found if isinstance(each, str | int) and re.search(r"\d", str(each))}


def _renamed(start: Any, value: Any, names: dict[str | int, str | int], field: str = "") -> Any:
    """A state with some ids swapped, wherever it is not as it started."""
    if value is start:
        return value
    if isinstance(value, dict):
        old = start if isinstance(start, dict) else {}
        return {
            key if key in old else str(names.get(key, key)): _renamed(old.get(key, ABSENT), each, names, key)
            for key, each in value.items()
        }
    if isinstance(value, list):
        olds = itertools.chain(start if isinstance(start, list) else (), itertools.repeat(ABSENT))
        return [_renamed(old, each, names, field) for old, each in zip(olds, value, strict=False)]
    return names.get(value, value) if isinstance(value, str) or _ID_FIELD.match(field) else value


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def only_adds(before: Any, after: Any) -> bool:
    """Whether a state still holds all that it held."""
    if isinstance(before, dict) and isinstance(after, dict):
        return before is after or all(key in after and only_adds(each, after[key]) for key, each in before.items())
    if isinstance(before, list) and isinstance(after, list):
        return before is after or all(each in after for each in before)
    return bool(before == after)


def excerpt(state: dict[str, Any], size: int, about: str = "") -> dict[str, Any]:
    """A state cut to about `size` characters of JSON, by keeping the same number of records from each table.

    Records whose key or id is mentioned in `about` are the last to go.
    """

    def is_mentioned(record: Any) -> bool:
        fields = record.items() if isinstance(record, dict) else ()
        return any(str(value) in about for key, value in fields if _ID_FIELD.fullmatch(key))

    def first(table: Any, count: int) -> Any:
        if not isinstance(table, dict | list) or len(table) <= count:
            return table
        if isinstance(table, list):
            return sorted(table, key=is_mentioned, reverse=True)[:count]
        keys = sorted(table, key=lambda key: (key in about, is_mentioned(table[key])), reverse=True)
        return {key: table[key] for key in keys[:count]}

    for count in (1000, 100, 30, 15, 8, 4, 2, 1):
        part = {name: first(table, count) for name, table in state.items()}
        if len(msgspec.json.encode(part)) <= size:
            break
    return part
