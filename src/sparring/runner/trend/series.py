"""Reads run folders into a table of scores for each model."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.engine.journal import FILE_NAME
from sparring.errors import InputError
from sparring.results.results import Items, rescaled
from sparring.runner.comparison import Side, common_range, read_side
from sparring.runner.item_names import Key
from sparring.stats.drift import Units
from sparring.stats.intervals import Floats

_NUMBER = re.compile(r"\d+")


class Series(NamedTuple):
    """One model's scores, from 0 for the worst to 1 for the best, on the items that it met more than once.

    `scores` has a row for each of the `runs`, and a column for each of the `items`.
    """

    runs: list[str]
    items: list[Key]
    scores: Floats
    units: Units


class Runs(NamedTuple):
    """`sides` holds the runs by name, the baseline first. `scores` holds each model's, by the run's name."""

    sides: dict[str, Side]
    scores: dict[str, dict[str, Items]]
    low: float
    high: float
    warnings: list[str]

    @property
    def latest(self) -> Side:
        return list(self.sides.values())[-1]

    @property
    def width(self) -> float:
        return float(self.high - self.low)

    def series(self, model: str) -> Series:
        shares = rescaled(self.scores[model], self.latest.metric, self.low, self.high)
        runs = {
            run: {(unit, item): value for unit, items in units.items() for item, value in items.items()}
            for run, units in shares.items()
        }
        keys = sorted(key for key, count in Counter(key for own in runs.values() for key in own).items() if count > 1)
        runs = {run: own for run, own in runs.items() if not own.keys().isdisjoint(keys)}
        return Series(
            list(runs),
            keys,
            np.array([[own.get(key, np.nan) for key in keys] for own in runs.values()]),
            np.unique([unit for unit, _ in keys], return_inverse=True)[1],
        )


def read_runs(folders: Sequence[Path], baseline: Path | None, metric: str | None, out: Path | None) -> Runs:
    folders, warnings = _in_order(folders, baseline, out)
    names = [folder.absolute().name for folder in folders]
    names = names if len(set(names)) == len(names) else list(map(str, folders))
    latest, sides = read_side(folders[-1], metric, with_names=True), {}
    for name, folder in zip(names[:-1], folders, strict=False):
        side = read_side(folder, metric)
        if side.protocol != latest.protocol:
            raise InputError(f"{folder} is a '{side.protocol}' run and {folders[-1]} a '{latest.protocol}' run.")
        if side.items and latest.items and side.metric.name != latest.metric.name:
            side = read_side(folder, latest.metric.name)
        sides[name] = side
    sides[names[-1]] = latest

    # Where each run has one model, their names may differ, as those of checkpoints do.
    lone = all(len(side.items) <= 1 for side in sides.values())
    last_name = [model for side in sides.values() for model in side.items][-1:]
    scores: dict[str, dict[str, Items]] = {}
    for name, side in sides.items():
        for model, items in side.items.items():
            if items:
                scores.setdefault(last_name[0] if lone else model, {})[name] = items
    return Runs(sides, scores, *common_range(*sides.values()), warnings)


def _in_order(given: Sequence[Path], baseline: Path | None, out: Path | None) -> tuple[list[Path], list[str]]:
    """The runs from the baseline on, each once. A shell's `*` may have sorted them as text, and matched `out` too."""
    if out and (out / FILE_NAME).exists():
        raise InputError(f"{out}: holds a run, whose report would be lost. Use another --out.")
    folders = {folder.resolve(): folder for folder in given}
    if out:
        folders.pop(out.resolve(), None)
    if not (ordered := list(folders.values())):
        raise InputError("Name the run folders, oldest first: sparring trend RUN...")
    warnings, texts = [], list(map(str, ordered))
    if len(texts) > 2 and texts == sorted(texts) and len({_NUMBER.sub("0", text) for text in texts}) == 1:
        ordered.sort(key=lambda folder: list(map(int, _NUMBER.findall(str(folder)))))
        if list(map(str, ordered)) != texts:
            warnings.append(f"The runs were sorted as text, so they are read by number, up to {ordered[-1]}.")
    if baseline is None:
        return ordered, warnings
    namesakes = [folder for folder in ordered if Path(folder.name) == baseline]
    if len(namesakes) == 1 and not baseline.exists():  # a run's bare name, as `since` gives it
        baseline = namesakes[0]
    place = ordered.index(folders[baseline.resolve()]) + 1 if baseline.resolve() in folders else 0
    return [baseline, *ordered[place:]], warnings
