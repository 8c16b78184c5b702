"""Reads people's labels or scores from a column of a user's table."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import msgspec

from sparring.errors import InputError, suggestion
from sparring.tables import Table, is_missing, is_number, plain

Ends = tuple[float, float]

_PASSING = (
    "pass",
    "passed",
    "yes",
    "y",
    "true",
    "correct",
    "right",
    "good",
    "ok",
    "accept",
    "accepted",
    "✓",
    "✅",
    "👍",
)
_FAILING = ("fail", "failed", "no", "n", "false", "incorrect", "wrong", "bad", "reject", "rejected", "✗", "❌", "👎")
PASSES = dict.fromkeys(_PASSING, True) | dict.fromkeys(_FAILING, False)
_USUAL_SCALES = ((0, 1), (0, 2), (1, 3), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))
_LABEL_HEADING = re.compile(r"human|people|expert|annotat|label|rating|score|verdict|grade$|^(is)?(correct|pass(ed)?)$")


class LabelScale(msgspec.Struct, frozen=True):
    """The worst and the best label that people could give. `binary` labels are pass or fail."""

    low: float
    high: float
    binary: bool

    def share(self, label: float) -> float:
        """From 0 for the worst label to 1 for the best."""
        return (label - self.low) / (self.high - self.low)

    def converted(self, label: float, scale: Ends) -> float:
        """The label at the same place on a judge's scale."""
        return scale[0] + self.share(label) * (scale[1] - scale[0])

    def spelled(self, label: float) -> str:
        return ("pass" if label == self.high else "fail") if self.binary else f"{label:g} of {self.high:g}"


def label_columns(
    human_label: str | Mapping[str, str] | None, criteria: Collection[str], correctness: Sequence[str], setting: str
) -> dict[str, str]:
    """The column of each labelled criterion. A lone column labels those about `correctness`, or else all."""
    if isinstance(human_label, str):
        return dict.fromkeys(correctness or criteria, human_label)
    for name in human_label or ():
        if name not in criteria:
            fix = suggestion(name, criteria) if any(criteria) else "With no `criteria`, give the column's name alone."
            raise InputError(f"{setting}: there is no criterion '{name}'. {fix}")
    return dict(human_label or {})


def read_labels(
    table: Table, column: str, judges_scale: Ends, words: Mapping[str, float], scale: Ends | None = None
) -> tuple[list[float | None], LabelScale]:
    """Each row's label, or None where it has none, and the labels' scale.

    A cell is a number, a word such as pass or fail, or one of the judge's own `words`. Unless `scale` is given, it is
    taken from the labels, and `table.warnings` says so where it is not the judge's.
    """
    if column not in table:
        raise InputError(f"{table.path}: no column '{column}' of people's labels. {suggestion(column, table.header)}")
    own = {_word(word): score for word, score in words.items()}
    cells = [_word(cell) for cell in table.text(column)]
    said = {cell for cell in cells if cell in own or not (is_missing(cell) or is_number(cell))}
    if said and said <= own.keys():
        known, scale = own, judges_scale
    else:
        known, scale = {word: float(passes) for word, passes in PASSES.items()}, (0, 1) if said else scale
    if unknown := said - known.keys() - own.keys() or said - known.keys():
        fix = "Write a number, or pass or fail, or leave it empty"
        raise table.error(min(map(cells.index, unknown)), column, f"is no label. {fix}")
    values = table.numbers(column, lambda cell: known.get(_word(cell))).tolist()
    if not (given := {value for value in values if not math.isnan(value)}):
        raise InputError(f"{table.path}: the column '{table.heading(column)}' holds no label.")
    low, high = scale or _likely_scale(given, judges_scale)
    for row, value in enumerate(values):
        if value < low or value > high:
            raise table.error(row, column, f"is off the labels' scale of {low:g} to {high:g}")
    binary = given <= {low, high}
    if not scale and not binary and (low, high) != tuple(judges_scale):
        table.warnings.append(
            f"Took the labels in '{table.heading(column)}' to run from {low:g} to {high:g}, which is not the judge's "
            "scale. If they do not, set `human_scale`."
        )
    return [None if math.isnan(value) else value for value in values], LabelScale(low, high, binary)


def looks_like_labels(table: Table, column: str) -> bool:
    """Whether a column holds only words such as pass and fail, or is headed like labels and holds short ones."""
    cells = {_word(cell) for cell in table.text(column) if not is_missing(cell)}
    if not cells or cells <= PASSES.keys() or cells == {"0", "1"}:
        return bool(cells)
    return bool(_LABEL_HEADING.search(plain(column))) and all(len(cell.split()) <= 3 for cell in cells)


def _word(cell: str) -> str:
    return cell.strip().casefold().removesuffix(".")


def _likely_scale(labels: set[float], judges_scale: Ends) -> Ends:
    """The judge's scale if the labels reach its upper half, and else the shortest usual one that holds them."""
    least, most, (low, high) = min(labels), max(labels), judges_scale
    if low <= least and (low + high) / 2 < most <= high:
        return judges_scale
    return next(
        ((float(a), float(b)) for a, b in _USUAL_SCALES if a <= least and most <= b), (min(least, 0), max(most, 1))
    )
