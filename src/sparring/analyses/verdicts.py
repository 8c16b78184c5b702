"""A user's table of judges' verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparring.analyses.failures import (
    could_be_scale,
    failure_labels,
    failure_numbers,
    may_be_failure,
    stray_labels,
    stray_number,
)
from sparring.analyses.logs import Logs
from sparring.analyses.preferences import SIDES, TIES, preferred_side, unbracketed
from sparring.errors import InputError
from sparring.report.sentences import listing
from sparring.stats.agreement import Ints
from sparring.stats.intervals import Floats
from sparring.tables import Column, Table, is_missing, is_number, plain
from sparring.tables.labels import folded
from sparring.text import count_of

MAX_VERDICTS = 20_000_000  # items times orders times repeats times judges
Kind = Literal["labels", "scores"]

_FEW_CLASSES = 4  # so few whole numbers may as well be classes
_TRUTH = {"true": 1.0, "false": 0.0}
# Spellings of the first and the second of two orders, and of two sides. The last pair of sides may be wrong and right.
_ORDERS = (("ab", "ba"), ("0", "1"), ("1", "2"), ("12", "21"), ("false", "true"), ("no", "yes"), ("first", "second"))
_SWAPPED = ("swap", "revers", "flip", "backward")
_SIDES = (("a", "b"), ("1", "2"), ("first", "second"), ("left", "right"), ("modela", "modelb"), ("0", "1"))


@dataclass(frozen=True)
class VerdictColumns:
    """The headers that the user named, and how to read them."""

    item: str | None = None
    judge: str | None = None
    verdict: str | None = None
    order: str | None = None
    repeat: str | None = None
    gold: str | None = None
    kind: Kind | None = None
    missing: tuple[str, ...] = ()
    by_position: bool = False
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdicts:
    """`values[item, order, repeat, judge]` is a number or a label's code, or NaN. `asked` marks the table's rows.

    `first_shown` has, for each order, the verdict that picks the answer shown first, where that can be told.
    `spelled` has each value as the table writes it.
    """

    judges: list[str]
    values: Floats
    asked: NDArray[np.bool_]
    gold: Floats
    kind: Kind
    first_shown: Floats | None
    warnings: list[str]
    spelled: dict[float, str]


def read_verdicts(paths: Sequence[Path], named: VerdictColumns) -> Verdicts:
    """From one table, or from logs."""
    logs, path = Logs(paths), paths[0]
    table = logs.table(_columns(named), logs.verdicts)
    warnings = list(table.warnings)
    judges, (judge,) = table.labels("judge")
    items, (item,) = table.labels("item", alike=True)
    orders, order = _orders(table)
    repeat = _repeats(table, (item * len(orders) + order) * len(judges) + judge, warnings)
    shape = len(items), len(orders), int(repeat.max()) + 1, len(judges)
    if np.prod(shape, dtype=float) > MAX_VERDICTS:
        sizes = "{:,} items, {:,} orders, {:,} repeats and {:,} judges".format(*shape)
        raise InputError(f"{path}: {sizes}. Their product may be at most {MAX_VERDICTS:,}.")
    verdict, gold, spelled, numeric = _values(table, named, len(orders), warnings)
    kind = named.kind or ("scores" if numeric and not _are_choices(spelled, len(orders)) else "labels")
    if kind == "labels":
        _check_labels(table, verdict, gold, spelled, warnings)
    elif named.kind is None and len(spelled) <= _FEW_CLASSES and all(value % 1 == 0 for value in spelled):
        warnings.append(f"Took {listing(list(spelled.values()))} as scores. If they are classes, give --kind labels.")
    if np.isnan(gold).all() and (strays := _strays(spelled, kind, named)):
        warnings.append(f"Counted {listing(strays)} among the verdicts. Give --missing any that marks a failure.")

    sides, swapped = _sides(spelled, named.by_position) if kind == "labels" else None, _swapped(orders)
    first_shown = None if sides is None or swapped is None else sides[[1 - swapped, swapped]]
    if named.by_position:
        if sides is None or swapped is None:
            needs = "two orders, such as ab and ba or original and swapped, and verdicts such as A and B or 1 and 2"
            raise InputError(f"{path}: --by-position needs {needs}.")
        verdict = _exchanged(verdict, sides, order == swapped)
        if _conflict(gold, item) is not None:
            gold = _exchanged(gold, sides, order == swapped)
    values, asked = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    values[item, order, repeat, judge], asked[item, order, repeat, judge] = verdict, True
    return Verdicts(judges, values, asked, _gold(table, gold, item, len(orders)), kind, first_shown, warnings, spelled)


def _columns(named: VerdictColumns) -> list[Column]:
    return [
        Column("item", ("item_id", "question_id", "pair_id", "question"), chosen=named.item, flag="--item"),
        Column("judge", ("rater", "annotator", "grader"), chosen=named.judge, flag="--judge"),
        Column("verdict", ("score", "rating"), chosen=named.verdict, flag="--verdict"),
        Column("order", ("swapped",), optional=True, chosen=named.order, flag="--order"),
        Column("repeat", ("trial",), optional=True, chosen=named.repeat, flag="--repeat"),
        Column("gold", ("gold_label", "truth", "ground_truth"), optional=True, chosen=named.gold, flag="--gold"),
    ]


def _orders(table: Table) -> tuple[list[str], Ints]:
    spellings, (codes,) = table.labels("order", blank=True, alike=True)
    if len(spellings) > 1 and not spellings[0]:
        raise table.error(int(codes.argmin()), "order", "is empty, though other rows have an order. Fill it in")
    orders, merged = np.unique([folded(spelling) for spelling in spellings], return_inverse=True)
    return orders.tolist(), merged[codes]


def _swapped(orders: list[str]) -> int | None:
    """Which of two orders shows the answers the other way round."""
    if len(orders) != 2:
        return None
    words = [plain(order) for order in orders]
    marked = [word.startswith(_SWAPPED) for word in words]
    return marked.index(True) if sum(marked) == 1 else 1 if tuple(words) in _ORDERS else None


def _repeats(table: Table, cell: Ints, warnings: list[str]) -> Ints:
    """Each row's turn among the rows with its item, order and judge."""
    labels, (label,) = table.labels("repeat", blank=True, alike=True)
    rows = np.lexsort((label, cell))
    again = np.r_[False, cell[rows][1:] == cell[rows][:-1]]
    twins = rows[again & np.r_[False, label[rows][1:] == label[rows][:-1]]]
    if twins.size and len(labels) > 1:
        raise table.error(
            int(twins.min()), "repeat", "comes twice for this item, judge and order. Renumber or delete it"
        )
    if twins.size:
        count, place = count_of(twins.size, "row"), table.place(int(twins.min()))
        warnings.append(f"Took {count} with an earlier row's item, judge and order as repeats, the first at {place}.")
    turns = np.empty_like(rows)
    turns[rows] = np.arange(len(rows)) - np.maximum.accumulate(np.where(again, 0, np.arange(len(rows))))
    # Labels such as 1, 2, 3 say which repeats belong together. Labels such as times do not.
    return label if len(labels) == turns.max() + 1 else turns


def _values(
    table: Table, named: VerdictColumns, orders: int, warnings: list[str]
) -> tuple[Floats, Floats, dict[float, str], bool]:
    """Verdicts and gold as numbers or codes, how each value is spelled, and whether they are numbers."""
    words, codes = table.labels("verdict", "gold", blank=True, alike=True)
    labels = _labels(words)
    said, in_gold = ({labels[code] for code in np.unique(column)} for column in codes)
    # These stand for no verdict, unless gold has the class `none`, or a minus has its plus.
    classes = {*map(_label, named.keep), *({"none"} & in_gold), *({"-"} if "+" in words else ())}
    absent = {*map(_label, named.missing), *(label for label in labels if is_missing(label))} - classes
    failures = _failures(table, said - absent, in_gold - absent, classes, orders)
    if failures:
        taken = f"Took {listing(sorted(failures))} to mean that the judge gave no verdict"
        warnings.append(f"{taken}. Give --keep any of these that is a verdict.")
    gone = np.array([label in absent or label in failures for label in labels])
    if gone[codes[0]].all():
        raise InputError(f"{table.path}: the column '{table.heading('verdict')}' holds no verdict.")
    given = set(labels) - absent - failures
    numbers = set(filter(is_number, given))
    others = {label for label in given - numbers if plain(label) not in _TRUTH}
    if named.kind == "scores" or (named.kind is None and len(numbers) > 3):
        stray = np.array([label in others for label in labels])[codes]
        for column, cells in zip(("verdict", "gold"), stray, strict=True):
            if cells.any():
                fix = "Give it to --missing if it marks a failure, or give --kind labels"
                raise table.error(int(cells.argmax()), column, f"is not a number, as others are. {fix}")
    if numbers and not others:
        known = {word: _value(word, label, label not in given) for word, label in zip(words, labels, strict=True)}
        verdict, gold = (table.numbers(column, known.get) for column in ("verdict", "gold"))
        found = np.unique(np.r_[verdict, gold])
        return verdict, gold, {value: f"{value:g}" for value in found[~np.isnan(found)].tolist()}, True
    code_of = {label: float(code) for code, label in enumerate(sorted(given))}
    verdict, gold = np.array([code_of.get(label, np.nan) for label in labels])[codes]
    return verdict, gold, {code: label for label, code in code_of.items()}, False


def _label(word: str) -> str:
    """Beside a word such as `tie`, a data frame may still write 1 as 1.0."""
    word = unbracketed(word)
    return folded(word).removesuffix(".0") if is_number(word) else folded(word)


def _labels(words: list[str]) -> list[str]:
    """Each word's label. Where some are like `A>B` or `[[A]]`, it is `a`, `b` or `tie`, whatever the strength."""
    sides = [preferred_side(word) for word in words]
    labels = [_label(side or word) for side, word in zip(sides, words, strict=True)]
    if not any(sides) and not {"[[A]]", "[[B]]"} & set(words):
        return labels
    # MT-Bench's judges write [[C]] for a tie. Among lettered options it is the third.
    ties = TIES | ({"c"} if "[[C]]" in words and not {"C", "c", "[[D]]"} & set(words) else set())
    meanings = dict.fromkeys(ties, "tie") | {word: "a" if score else "b" for word, score in SIDES.items()}
    return [meanings.get(plain(label), label) for label in labels]


def _failures(table: Table, said: set[str], gold: set[str], classes: set[str], orders: int) -> set[str]:
    """The labels that stand for a failed judging. A word that gold has is a class."""
    labels = said | gold
    numbers = {label: value for label in labels if (value := _float(label)) is not None}
    words, values = {label for label in labels if not is_number(label)}, set(numbers.values())
    found = (set(filter(may_be_failure, words)) if len(values - {-1}) > 1 else failure_labels(labels)) - gold
    if len(words - found) > 1 and values == {-1}:
        return (found | numbers.keys()) - gold - classes
    codes = failure_numbers(values)
    for label in sorted(label for label, value in numbers.items() if value in codes and label not in classes):
        if not could_be_scale(numbers[label], values):
            found.add(label)
        # Where answers come in pairs, -1, 0 and 1 are the two sides and a tie.
        elif label not in said & gold and (orders == 1 or (len(gold) > 1 and label not in gold)):
            fix = f"Give --missing={label} if it marks a failure, or --keep={label} if it is a verdict"
            raise InputError(f"{table.path}: {label} could be the lowest verdict or a failure. {fix}.")
    return found - classes


def _strays(spelled: dict[float, str], kind: Kind, named: VerdictColumns) -> list[str]:
    """The verdicts that lie apart from the rest, and may be the user's own marks of a failure."""
    if kind == "labels":
        strays = stray_labels(spelled.values())
    else:
        strays = [] if (value := stray_number(spelled)) is None else [spelled[value]]
    return [label for label in strays if label not in map(_label, named.keep)]


def _float(label: str) -> float | None:
    """The value of a number with at most one decimal mark, of either kind."""
    try:
        return float(label.replace(",", ".").replace("\u2212", "-")) if is_number(label) else None
    except ValueError:
        return None


def _value(word: str, label: str, is_absent: bool) -> float | None:
    """What a cell among numbers is worth, or None if it is itself a number."""
    if is_absent:
        return np.nan
    return _TRUTH.get(plain(label)) if word == unbracketed(word) else _float(label)


def _are_choices(spelled: dict[float, str], orders: int) -> bool:
    """Two values are labels, and so are three where answers come in pairs: one side, the other, or a tie."""
    return len(spelled) <= 2 + (orders > 1) and all(value * 2 % 1 == 0 for value in spelled)


def _check_labels(table: Table, verdict: Floats, gold: Floats, spelled: dict[float, str], warnings: list[str]) -> None:
    said, true = (np.unique(values[~np.isnan(values)]).tolist() for values in (verdict, gold))
    strays = [spelled[value] for value in said if value not in true]
    if len(true) > 1 and len(strays) == len(said):
        both = f"Verdicts are {listing(strays)}, and gold is {listing([spelled[value] for value in true])}"
        raise InputError(f"{table.path}: no verdict could be right. {both}. Spell them alike.")
    if strays and (len(true) > 1 or (true and len(strays) == len(said))):
        warnings.append(
            f"Gold is never {listing(strays)}, so that counts as wrong. Give --missing any word for a failure."
        )


def _sides(spelled: dict[float, str], by_position: bool) -> Floats | None:
    """The verdicts for the first and the second answer. Only --by-position says that 0 and 1 are sides."""
    values = {plain(word): value for value, word in spelled.items() if not word.startswith("-")}
    pairs = _SIDES if by_position else _SIDES[:-1]
    return next((np.array([values[a], values[b]]) for a, b in pairs if a in values and b in values), None)


def _exchanged(values: Floats, sides: Floats, where: NDArray[np.bool_]) -> Floats:
    return np.where(where & np.isin(values, sides), sides.sum() - values, values)


def _conflict(gold: Floats, item: Ints) -> int | None:
    """The first row whose gold differs from an earlier row's for its item."""
    rows = np.flatnonzero(~np.isnan(gold))
    _, first, inverse = np.unique(item[rows], return_index=True, return_inverse=True)
    differing = rows[gold[rows] != gold[rows][first][inverse]]
    return int(differing[0]) if differing.size else None


def _gold(table: Table, gold: Floats, item: Ints, orders: int) -> Floats:
    """Each item's gold, from whichever of its rows give it."""
    if (row := _conflict(gold, item)) is not None:
        hint = ", or give --by-position if it names a side as shown" * (orders == 2)
        raise table.error(row, "gold", f"differs from an earlier row's for this item. Give each item one gold{hint}")
    by_item = np.full(item.max() + 1, np.nan)
    by_item[item[~np.isnan(gold)]] = gold[~np.isnan(gold)]
    return by_item
