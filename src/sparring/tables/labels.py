"""Columns of names, as codes into a list."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\u00ad]")


class Labels(NamedTuple):
    """`names[codes[c, row]]` is the name in the c-th column that was asked for."""

    names: list[str]
    codes: NDArray[np.intp]


def tidy(cell: str) -> str:
    """A name without the space round it, invisible characters, or the `="007"` that protects it from Excel."""
    if not cell.isascii():
        cell = _INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).replace("\u00a0", " ")
    cell = cell.replace("\0", "").strip()
    return cell[2:-1] if len(cell) > 3 and cell.startswith('="') and cell.endswith('"') else cell


def numbered(*columns: Sequence[str]) -> Labels:
    """Tidy names, in the order in which they first come."""
    cells, codes = _distinct(itertools.chain(*columns))
    if (names := list(map(tidy, cells))) != cells:
        names, merged = _distinct(names)
        codes = merged[codes]
    return Labels(names, codes.reshape(len(columns), -1))


def encode(columns: Sequence[Sequence[str]]) -> Labels:
    """Tidy names, sorted."""
    names, codes = numbered(*columns)
    order = sorted(range(len(names)), key=names.__getitem__)
    return Labels([names[at] for at in order], np.argsort(order)[codes])


def _distinct(cells: Iterable[str]) -> tuple[list[str], NDArray[np.intp]]:
    code_of: dict[str, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, cells), np.intp)
    return list(code_of), codes


def folded(name: str) -> str:
    """A name without its case, its spaces, the width of its letters and a closing full stop."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def lookalikes(names: Iterable[str]) -> tuple[int, int] | None:
    """The positions of two names that are the same once `folded`."""
    seen: dict[str, int] = {}
    for at, name in enumerate(names):
        if (first := seen.setdefault(folded(name), at)) != at:
            return first, at
    return None
