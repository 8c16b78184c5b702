"""Columns of names, as codes into a list."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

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
        form: Literal["NFC", "NFKC"] = "NFKC" if cell.isdecimal() else "NFC"  # an id typed in full-width digits
        cell = _INVISIBLE.sub("", unicodedata.normalize(form, cell)).replace("\u00a0", " ")
    cell = cell.replace("\0", "").strip()
    return cell[2:-1] if len(cell) > 3 and cell.startswith('="') and cell.endswith('"') else cell


def encode(columns: Sequence[Sequence[str]]) -> Labels:
    """Tidy names, sorted."""
    name_of = {cell: tidy(cell) for cell in dict.fromkeys(itertools.chain(*columns))}
    positions = {name: at for at, name in enumerate(dict.fromkeys(sorted(name_of.values())))}
    code_of = {cell: positions[name] for cell, name in name_of.items()}
    return Labels(list(positions), np.array([np.fromiter(map(code_of.get, cells), np.intp) for cells in columns]))


def folded(name: str) -> str:
    """A name without its case, its spaces, the width of its letters and a closing full stop."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
