"""A user's table of scores, on a scale from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.analyses.saturation import Scores
from sparring.errors import InputError
from sparring.stats.intervals import Floats
from sparring.stats.separation import Ints
from sparring.tables import Column, Table, read_table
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


def read_scores(paths: Sequence[Path], named: ScoreColumns) -> tuple[list[Scores], list[str]]:
    """Each table's scores, with repeats averaged; and warnings."""
    if named.scale and not -math.inf < named.scale[0] < named.scale[1] < math.inf:
        raise InputError("--scale: give the lowest possible score and then the highest, as in --scale 1 10.")
    columns = [
        Column("model", ("model_name", "system"), chosen=named.model, flag="--model"),
        Column("item", ("item_id", "question_id", "task_id", "question", "task"), chosen=named.item, flag="--item"),
        Column("score", ("correct", "passed", "reward"), chosen=named.score, flag="--score"),
        *[Column("unit", chosen=named.unit, flag="--unit")] * (named.unit is not None),
    ]
    tables = [read_table(path, columns) for path in paths]
    numbers = [_numbers(table, named.scale) for table in tables]
    # Harder items may never reach the top of the scale, so tables share one unless one is plainly in shares.
    graded = [values for values in numbers if np.nanmax(values) > 1]
    found, warnings = [], []
    for table, values in zip(tables, numbers, strict=True):
        low, high = named.scale or _usual_scale(np.concatenate(graded) if np.nanmax(values) > 1 else values)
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


def _numbers(table: Table, scale: Scale | None) -> Floats:
    values = table.numbers("score", _WORDS)
    if np.isnan(values).all():
        raise InputError(f"{table.path}: the column '{table.heading('score')}' holds no score.")
    low, high = scale or _USUAL_SCALES[-1]
    if scale and "%" in table.text("score")[int(np.nanargmax(values))] and high > 1:
        values = (100 * values).round(10)
    if (outside := (values < low - 1e-9) | (values > high + 1e-9)).any():
        fix = "Give the lowest and highest possible scores with --scale LOW HIGH"
        raise table.error(int(outside.argmax()), "score", f"is not between {low:g} and {high:g}. {fix}")
    return values.clip(low, high).round(12)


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
