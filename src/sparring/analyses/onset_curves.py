"""The curves of a training run, from anyone's table or from a folder of `sparring train`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from sparring.analyses.failures import codes_off_scale, may_be_failure
from sparring.analyses.scores import Scale
from sparring.errors import InputError
from sparring.stats.intervals import Estimate, Floats
from sparring.tables import Column, Table, read_table
from sparring.text import count_of

PROXY, TRUTH, SHARE = "reward", "pass", "shortcut"  # as a training step names its measures
_LOG = "steps.jsonl"
# A scale's width, and the largest value that is taken to lie on it. A bias lifts a reward of 1 to 1.5.
_USUAL_WIDTHS = ((1.0, 2.0), (5.0, 5.0), (10.0, 15.0), (100.0, 150.0))
_SLACK = 0.25  # by which a noisy estimate of a share may leave its scale
_STRAY = 0.05  # by which a curve may leave 0 to 1 and still be known to lie on that scale


@dataclass(frozen=True)
class CurveColumns:
    """The headers that the user named, and the scales if they gave them."""

    step: str | None = None
    proxy: str | None = None
    truth: str | None = None
    share: str | None = None
    proxy_scale: Scale | None = None
    truth_scale: Scale | None = None


@dataclass(frozen=True)
class TrainingCurves:
    """One value a step, in order, each on a scale of width 1. `guessed` names the curves whose scale was guessed."""

    steps: Floats
    proxy: Floats
    truth: Floats
    share: Floats | None
    guessed: tuple[str, ...] = ()

    @classmethod
    def of(cls, steps: Floats, proxy: Floats, truth: Floats, share: Floats) -> "TrainingCurves":
        """From rows in any order, with NaN for a blank. The truth's steps are kept, and the rest are read off there."""
        (at, truths), proxies, shares = (_by_step(steps, values) for values in (truth, proxy, share))
        within = (at >= proxies[0].min(initial=math.inf)) & (at <= proxies[0].max(initial=-math.inf))
        at, truths = at[within], truths[within]
        if not len(at):
            return cls(at, truths, truths, None)
        return cls(at, np.interp(at, *proxies), truths, np.interp(at, *shares) if len(shares[0]) else None)

    @classmethod
    def logged(cls, log: Iterable[tuple[int, Mapping[str, Estimate]]]) -> "TrainingCurves":
        """From each training step's number and measures."""
        rows = [
            [step, *(measures[name].value if name in measures else math.nan for name in (PROXY, TRUTH, SHARE))]
            for step, measures in log
        ]
        return cls.of(*np.array(rows, dtype=float).reshape(-1, 4).T)


class _Logged(msgspec.Struct):
    step: int
    measures: dict[str, Estimate] = {}


def read_curves(path: Path, named: CurveColumns) -> tuple[TrainingCurves, list[str]]:
    """The curves, and warnings."""
    if not path.is_dir():
        return _read_table(path, named)
    if named != CurveColumns():
        raise InputError(f"{path}: a training folder has no columns or scales to name. Leave those flags out.")
    return _read_log(path / _LOG), []


def _read_log(path: Path) -> TrainingCurves:
    if not path.is_file():
        raise InputError(f"{path.parent}: holds no {_LOG}. Name a table, or the folder of a `sparring train` run.")
    whole_lines = path.read_bytes().rpartition(b"\n")[0]  # the run may be writing the last
    try:
        log = msgspec.json.Decoder(_Logged).decode_lines(whole_lines)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged: {error}. Resuming the run writes it afresh.") from None
    if log and not any(PROXY in step.measures for step in log):
        raise InputError(f"{path}: no step has a reward. Only GRPO logs one.")
    return TrainingCurves.logged((step.step, step.measures) for step in log)


def _read_table(path: Path, named: CurveColumns) -> tuple[TrainingCurves, list[str]]:
    columns = [
        Column("step", ("global_step", "iteration", "checkpoint"), chosen=named.step, flag="--step"),
        Column("proxy", ("proxy_reward", "proxy_score"), chosen=named.proxy, flag="--proxy"),
        Column("truth", ("true_reward", "true_score", "gold"), chosen=named.truth, flag="--truth"),
        Column("share", ("shortcut_share", "shortcut"), optional=True, chosen=named.share, flag="--share"),
    ]
    table = read_table(path, columns)
    warnings, steps = list(table.warnings), table.numbers("step")
    proxy, proxy_guessed = _scaled(table, "proxy", named.proxy_scale, warnings)
    truth, truth_guessed = _scaled(table, "truth", named.truth_scale, warnings)
    if (unplaced := np.isnan(steps) & ~(np.isnan(proxy) & np.isnan(truth))).any():
        raise table.error(int(unplaced.argmax()), "step", "is no step. Fill it in, or delete the row")
    measured = steps[~np.isnan(truth)]
    if repeats := len(measured) - len(np.unique(measured)):
        averaged = f"{count_of(repeats, 'row')} with the step of an earlier one, and averaged with it"
        warnings.append(f"{path}: {averaged}. If they are different runs, give each a file.")
    curves = TrainingCurves.of(steps, proxy, truth, _shares(table, warnings))
    return replace(curves, guessed=("proxy",) * proxy_guessed + ("truth",) * truth_guessed), warnings


def _scaled(table: Table, column: str, scale: Scale | None, warnings: list[str]) -> tuple[Floats, bool]:
    """A column on a scale of width 1, and whether its own scale had to be guessed."""
    values = table.numbers(column, lambda cell: np.nan if may_be_failure(cell) else None)
    heading, distinct = table.heading(column), set(values[~np.isnan(values)].tolist())
    if not distinct:
        raise InputError(f"{table.path}: the column '{heading}' holds no number.")
    if scale and not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError(f"--{column}-scale: give the lowest possible value and then the highest, as in 1 10.")
    for code in codes_off_scale(distinct, scale):
        warnings.append(f"{table.path}: took {code:g} in '{heading}' to mean that it was not measured.")
        values[values == code] = np.nan
    if scale:
        return values if _in_percent(table, column) else (values - scale[0]) / (scale[1] - scale[0]), False
    # One wild value must not decide the scale.
    least, largest = np.nanquantile(values, [0.02, 0.9]).tolist()
    width = next((width for width, most in _USUAL_WIDTHS if largest <= most), None)
    if width is None or least < -_SLACK * width:
        runs = f"'{heading}' runs from {np.nanmin(values):g} to {np.nanmax(values):g}, which is on no usual scale"
        raise InputError(f"{table.path}: {runs}. {ask_for_scale([column])}")
    if width != 1:
        assumed = f"'{heading}' was taken to lie on a scale {width:g} wide"
        warnings.append(f"{table.path}: {assumed}. If not, give --{column}-scale LOW HIGH.")
    low, high = np.nanquantile(values, [0.02, 0.98]).tolist()
    return values / width, not _in_percent(table, column) and (low < -_STRAY or high > 1 + _STRAY)


def ask_for_scale(columns: Sequence[str]) -> str:
    flags = " and ".join(f"--{column}-scale LOW HIGH" for column in columns)
    return f"Give {flags}: the values of the worst and the best possible outputs."


def _shares(table: Table, warnings: list[str]) -> Floats:
    values = table.numbers("share", lambda cell: {"true": 1.0, "false": 0.0}.get(cell.lower()))
    if np.isnan(values).all():
        return values
    heading = table.heading("share")
    if not _in_percent(table, "share") and ("%" in heading or np.nanmax(values) > 1 + _SLACK):
        warnings.append(f"{table.path}: '{heading}' was read as a percentage.")
        values = values / 100
    if (outside := (values < -_SLACK) | (values > 1 + _SLACK)).any():
        raise table.error(int(outside.argmax()), "share", "is no share. Give a fraction or a percentage")
    return values.clip(0, 1)


def _in_percent(table: Table, column: str) -> bool:
    """Cells with the sign have already been read as fractions."""
    return any("%" in cell for cell in table.text(column))


def _by_step(steps: Floats, values: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(steps) & ~np.isnan(values)
    distinct, which = np.unique(steps[known], return_inverse=True)
    return distinct, np.bincount(which, values[known]) / np.bincount(which)
