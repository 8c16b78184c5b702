"""Chooses the columns by which scores are sliced."""

import re
from collections.abc import Collection, Sequence

from sparring.engine.scores import FIELDS
from sparring.steps.benchmark.cells import structured, text_of
from sparring.steps.benchmark.columns import heading_of
from sparring.tables import Table, plain
from sparring.text import shorten

_USUAL = re.compile(r"(?:sub|highlevel)?(?:subject|category|topic|domain)|(?:answer)?type|level|difficulty|dimension")
_MOST_SLICES, _MOST_VALUES, _MOST_USUAL_VALUES, _LONGEST_VALUE = 6, 24, 100, 80
_RESERVED = (*FIELDS, "kind", "outcome", "player")  # scores and cases have these already


def slices_of(table: Table, used: Collection[str], by: Sequence[str] | None) -> dict[str, list[str]]:
    """Each row's value in the columns `by`, or else in the first few that sort the items into groups."""
    columns = {name: table.cells(name) for name in table.header if name not in used}
    for name in [name for name in columns if plain(name) in ("metadata", "meta")]:
        objects = [each if isinstance(each := structured(cell), dict) else {} for cell in columns.pop(name)]
        keys = dict.fromkeys(key for each in objects for key in each)
        columns = {str(key): [each.get(key) for each in objects] for key in keys} | columns
    if by is None:
        flat = [name for name, cells in columns.items() if not any(isinstance(c, list | dict | bytes) for c in cells)]
        grouping = [name for name in flat if _makes_groups(name, set(_values(columns[name])) - {""}, len(table))]
        names = sorted(grouping, key=lambda name: not _USUAL.fullmatch(plain(name)))[:_MOST_SLICES]
    else:
        names = [name if name in columns else heading_of(table, name, "--by") for name in by]
    return {name + " column" * (name in _RESERVED): _values(columns.get(name) or table.cells(name)) for name in names}


def _values(cells: Sequence[object]) -> list[str]:
    return [shorten(text_of(cell), _LONGEST_VALUE) for cell in cells]


def _makes_groups(name: str, values: set[str], rows: int) -> bool:
    if _USUAL.fullmatch(plain(name)):
        return len(values) <= _MOST_USUAL_VALUES
    return 1 < len(values) <= min(_MOST_VALUES, rows / 2) and max(map(len, values)) <= _LONGEST_VALUE
