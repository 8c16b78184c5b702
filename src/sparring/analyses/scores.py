"""A user's table of scores, on a scale from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.analyses.failures import codes_off_scale, may_be_failure
from sparring.analyses.logs import MARKS, Logs
from sparring.analyses.saturation import Scores
from sparring.errors import InputError
from sparring.stats.intervals import Floats
from sparring.stats.separation import Ints
from sparring.tables import Column, Table, is_missing, is_number, plain
from sparring.text import count_of

MAX_MODELS = 1_000
MAX_SCORES = 20_000_000  # models times items
Scale = tuple[float, float]

_USUAL_SCALES = ((0.0, 1.0), (1.0, 5.0), (0.0, 5.0), (1.0, 10.0), (0.0, 10.0), (0.0, 100.0))
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "wrong"), 0.0),
}


@dataclass(frozen=True)
class ScoreColumns:
    """The headers that the user named, and the scale if they gave it."""

    model: str | None = None
    item: str | None = None
    score: str | None = None
    unit: str | None = None
    scale: Scale | None = None


def read_scores(sources: Sequence[Sequence[Path]], named: ScoreColumns) -> tuple[list[Scores], list[str]]:
    """The scores in each table or set of logs, with repeats averaged; and warnings.

    Two sets of logs in which different models took the same items are one table.
    """
    if named.scale and not -math.inf < named.scale[0] < named.scale[1] < math.inf:
        raise InputError("--scale: give the lowest possible score and then the highest, as in --scale 1 10.")
    columns = [
        Column("model", ("model_name", "system"), chosen=named.model, flag="--model"),
        Column("item", ("item_id", "question_id", "task_id", "question", "task"), chosen=named.item, flag="--item"),
        Column("score", ("correct", "passed", "reward"), chosen=named.score, flag="--score"),
        *[Column("unit", chosen=named.unit, flag="--unit")] * (named.unit is not None),
    ]
    readers = [Logs(paths, named.score) for paths in sources]
    tables = [logs.table(columns, logs.scores) for logs in readers]
    if len(readers) == 2:
        models, tasks = ([{sample[key] for sample in logs.samples} for logs in readers] for key in ("model", "task"))
        if tasks[0] & tasks[1] and not models[0] & models[1]:
            return read_scores([[*sources[0], *sources[1]]], named)
    found, warnings = [], list[str]()
    numbers = [_numbers(table, named.scale, warnings) for table in tables]
    scales = [named.scale] * len(tables) if named.scale else _scales(tables, numbers)
    for table, values, (low, high) in zip(tables, numbers, scales, strict=True):
        warnings += table.warnings
        if not named.scale and high != 1:
            warnings.append(f"{table.path}: scores were taken to run from {low:g} to {high:g}. If not, give --scale.")
        if blank := int(np.isnan(values).sum()):
            warnings.append(f"{table.path}: {count_of(blank, 'row')} with no score, counted as missing and not as 0.")
        scores, repeats = _arranged(table, (values - low) / (high - low), named.unit is not None)
        if repeats:
            warnings.append(f"{table.path}: a model's repeats of an item were averaged ({repeats:,} in all).")
        found.append(scores)
    return found, warnings


def _numbers(table: Table, scale: Scale | None, warnings: list[str]) -> Floats:
    # P and N are Inspect's marks only beside its C or I. Elsewhere they may be pass and no.
    marks = MARKS if {"C", "I"} & set(map(str.strip, set(table.text("score")))) else {}
    words = _WORDS | {mark.lower(): value for mark, value in marks.items()}
    values = table.numbers("score", lambda cell: words.get(plain(cell), np.nan if may_be_failure(cell) else None))
    distinct = set(np.unique(values[~np.isnan(values)]).tolist())
    for code in codes_off_scale(distinct, scale):
        warnings.append(f"{table.path}: took {code:g} to mean no score. If it is one, give --scale LOW HIGH.")
        values[values == code] = np.nan
    if np.isnan(values).all():
        raise InputError(f"{table.path}: the column '{table.heading('score')}' holds no score.")
    low, high = scale or _USUAL_SCALES[-1]
    if scale and "%" in table.text("score")[int(np.nanargmax(values))] and high > 1:
        values = (100 * values).round(10)
    if (outside := (values < low - 1e-9) | (values > high + 1e-9)).any():
        fix = "Give the lowest and highest possible scores with --scale LOW HIGH"
        raise table.error(int(outside.argmax()), "score", f"is not between {low:g} and {high:g}. {fix}")
    return values.clip(low, high).round(12)


def _scales(tables: Sequence[Table], numbers: Sequence[Floats]) -> list[Scale]:
    """Harder items may never reach the top of the scale, so tables share one unless one is plainly in shares."""
    graded = [values for values in numbers if np.nanmax(values) > 1]
    shared = [
        _shares_scale(table, values, graded, table is tables[-1]) for table, values in zip(tables, numbers, strict=True)
    ]
    pooled = [values for values, shares in zip(numbers, shared, strict=True) if shares]
    return [_usual_scale(np.concatenate(pooled)) if shares else _USUAL_SCALES[0] for shares in shared]


def _shares_scale(table: Table, values: Floats, graded: Sequence[Floats], renewed: bool) -> bool:
    """Whether a table is on the scale of those that go past 1. Nothing but 0 and 1 could be either."""
    if np.nanmax(values) > 1 or not graded:
        return bool(graded)
    known = set(np.unique(values[~np.isnan(values)]).tolist())
    cells = {cell for cell in set(table.text("score")) if not is_missing(cell) and not may_be_failure(cell)}
    if not known <= {0.0, 1.0} or any("%" in cell or not is_number(cell) for cell in cells):
        return False
    if len(known) == 1 and renewed:
        return True
    if len(known) == 2 and np.nanmax(graded[0]) > 10:
        return False
    top = f"the other table's go up to {np.nanmax(graded[0]):g}"
    fix = "If they share a scale, give --scale LOW HIGH. If these mean right and wrong, write them as true and false"
    raise InputError(f"{table.path}: no score is over 1, and {top}. {fix}.")


def _usual_scale(values: Floats) -> Scale:
    least, most = np.nanmin(values), np.nanmax(values)
    return next((low, high) for low, high in _USUAL_SCALES if low <= least and most <= high)


def _arranged(table: Table, values: Floats, by_unit: bool) -> tuple[Scores, int]:
    """The table as models by items, and how many rows were repeats."""
    models, (model,) = table.labels("model")
    items, (item,) = table.labels("item", alike=True)
    units: Ints = np.arange(len(items))
    if by_unit:
        unit_names, (unit,) = table.labels("unit", alike=True)
        cells, item = np.unique(unit * len(items) + item, return_inverse=True)
        units, within = np.divmod(cells, len(items))
        items = [f"{unit_names[u]} {items[i]}" for u, i in zip(units.tolist(), within.tolist(), strict=True)]
    size = len(models) * len(items)
    if len(models) > MAX_MODELS or size > MAX_SCORES:
        limits = f"The limits are {MAX_MODELS:,} models, and {MAX_SCORES:,} models times items"
        raise InputError(f"{table.path}: {len(models):,} models and {len(items):,} items. {limits}.")
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]  # so that sums do not depend on the rows' order
    cell = (model * len(items) + item)[order]
    counts = np.bincount(cell, minlength=size)
    means = np.bincount(cell, values[order], size) / np.where(counts, counts, np.nan)
    return Scores(models, items, units, means.reshape(len(models), -1)), int(len(cell) - np.count_nonzero(counts))
