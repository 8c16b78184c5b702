"""How each model's latest run stands to its baseline."""

from collections.abc import Iterator
from typing import Literal

import msgspec
import numpy as np

from sparring.errors import InputError, Stopped
from sparring.report.sections import percent
from sparring.report.sentences import listed
from sparring.runner.comparison import check_max_drop, reminders
from sparring.runner.item_names import Key
from sparring.runner.trend.series import Runs, Series
from sparring.stats.drift import FALL, RISE, Move, detectable, drift, item_means
from sparring.stats.intervals import Estimate
from sparring.stats.means import scaled

Verdict = Literal["regressed", "held", "improved"]

_WORST_FIRST: tuple[Verdict, ...] = ("regressed", "held", "improved")


class Excursion(msgspec.Struct):
    """A change that a later run undid, wholly or in part. `until` is that run."""

    kind: Literal["dip", "peak"]
    since: str
    until: str


class Course(msgspec.Struct):
    """One model over the runs, on the metric's own scale. With no shared item, it has only its `scores`."""

    scores: dict[str, Estimate | None]  # by run
    verdict: Verdict = "held"
    shared: int = 0
    since: str | None = None  # where a drop began
    kind: Literal["sudden", "slide"] | None = None  # of a change that is beyond noise
    before: float | None = None
    after: float | None = None
    change: Estimate | None = None
    detectable_drop: float = 1.0  # in the latest run alone
    detectable_slide: float = 1.0
    broken: dict[str, tuple[float, float]] = {}  # the items that fell most, with their scores before and after
    cases: dict[str, str] = {}  # the titles under which the latest run's report shows those items
    excursions: list[Excursion] = []


class Trend(msgspec.Struct):
    """`since` is the earliest of the regressed models', and `detectable_drop` the largest of all."""

    protocol: str
    metric: str
    is_rate: bool
    whole_scale: float  # stands for a detectable drop where none would be seen
    runs: list[str]
    baseline: str
    complete: bool
    max_drop: float
    verdict: Verdict
    since: str | None
    detectable_drop: float
    models: dict[str, Course]
    not_compared: dict[str, str]
    warnings: list[str]

    def shown(self, value: float) -> str:
        return percent(value) if self.is_rate else f"{value:.4g}"

    @property
    def status(self) -> int:
        return 1 if self.verdict == "regressed" else 0 if self.complete else Stopped.status


def judge(runs: Runs, max_drop: float | None) -> Trend:
    names, latest, is_rate = list(runs.sides), runs.latest, (runs.low, runs.high) == (0, 1)
    check_max_drop(max_drop, is_rate)
    present = {model: runs.series(model) for model, own in runs.scores.items() if names[-1] in own}
    absent = {model: f"{names[-1]} has no score for it" for model in runs.scores if model not in present}
    repeated = [model for model in present if len(runs.scores[model]) > 1]
    apart = {
        model: f"{names[-1]} shares none of its items with an earlier run"
        for model in repeated
        if names[-1] not in present[model].runs
    }
    if latest.execution.complete and not present:
        raise InputError(f"{names[-1]}: this '{latest.protocol}' run has no scored items to compare.")
    if latest.execution.complete and absent and not repeated:
        raise InputError(f"{names[-1]} shares no model's name with an earlier run. Keep the names from run to run.")
    if latest.execution.complete and apart and len(apart) == len(repeated):
        raise InputError(f"{names[-1]} shares no item with an earlier run. All must play the same tasks with one seed.")

    level = 1 - 0.05 / max(1, len(repeated))  # so that all the models together raise at most 5% false alarms
    models = {
        model: _course(runs, model, series, max_drop or 0.0, level)
        for model, series in present.items()
        if model not in apart
    }
    verdicts = {course.verdict for course in models.values()}
    onsets = [course.since for course in models.values() if course.since and course.verdict == "regressed"]
    return Trend(
        protocol=latest.protocol,
        metric=latest.metric.title or latest.metric.name,
        is_rate=is_rate,
        whole_scale=runs.width,
        runs=names,
        baseline=names[0],
        complete=latest.execution.complete,
        max_drop=max_drop or 0.0,
        verdict=next((verdict for verdict in _WORST_FIRST if verdict in verdicts), "held"),
        since=min(onsets, key=names.index, default=None),
        detectable_drop=max((course.detectable_drop for course in models.values()), default=runs.width),
        models=models,
        not_compared=absent | apart,
        warnings=list(_warnings(runs, present, absent | apart)),
    )


def _course(runs: Runs, model: str, series: Series, max_drop: float, level: float) -> Course:
    metric, width = runs.latest.metric, runs.width
    worst, span = (runs.high, -width) if metric.lower_is_better else (runs.low, width)
    scores = {
        run: metric.estimate({unit: list(items.values()) for unit, items in units.items()})
        for run, units in runs.scores[model].items()
    }
    course = Course(scores, shared=len(series.items), detectable_drop=width, detectable_slide=width)
    if not series.items:
        return course
    direction, move, excursions = drift(series.scores, series.units, level)
    course.excursions = [
        Excursion("dip" if way == FALL else "peak", series.runs[start], series.runs[end])
        for way, start, end in excursions
    ]
    # A real change would pass for noise, so only the runs before the first say what could have been seen.
    changes = [start for _, start, _ in excursions] + ([move.start] if move and direction else [])
    calm = series.scores[: max(2, min(changes, default=len(series.runs)))]
    course.detectable_drop, course.detectable_slide = (
        max(max_drop, width * (detectable(calm, series.units, slides, level) or 1)) for slides in (False, True)
    )
    if move is None:
        return course
    course.before, course.after = worst + span * move.before, worst + span * move.after
    course.change = scaled(move.change, span)
    if direction:
        course.kind = "slide" if move.slides else "sudden"
    if direction == RISE:
        course.verdict = "improved"
    elif direction == FALL and round(abs(course.change.value), 12) > max_drop:
        course.verdict, course.since = "regressed", series.runs[move.start]
        names, titles = runs.latest.names.of(series.items), runs.latest.names.titles
        fallen = {item: (worst + span * a, worst + span * b) for item, a, b in _fallen(series, move)}
        course.broken = {names[item]: scores for item, scores in fallen.items()}
        course.cases = {names[item]: titles[model, item] for item in fallen if (model, item) in titles}
    return course


def _fallen(series: Series, move: Move) -> Iterator[tuple[Key, float, float]]:
    """The items that fell at least half as far as any, the furthest first. A slide is read near its end."""
    places = np.arange(len(series.runs))
    recent = len(places) - max(1, (len(places) - move.start) // 4) if move.slides else move.start
    before, after = (item_means(series.scores, part.astype(float)) for part in (places < move.start, places >= recent))
    falls = np.nan_to_num(before - after)
    for item in np.argsort(-falls, kind="stable"):
        if falls[item] > 0 and falls[item] >= falls.max() / 2:
            yield series.items[item], float(before[item]), float(after[item])


def _warnings(runs: Runs, present: dict[str, Series], not_compared: dict[str, str]) -> Iterator[str]:
    yield from runs.warnings
    yield from (f"{model} is not compared: {reason}." for model, reason in not_compared.items())
    for model, series in present.items():
        if (first := next(iter(runs.scores[model]))) != next(iter(runs.sides)):
            yield f"{model} has no score in the baseline, so it is measured from {first}."
        if series.runs and (unpaired := [run for run in runs.scores[model] if run not in series.runs]):
            yield f"{model}: no other run has the items of {listed(unpaired)}, so they decide nothing."
    if unfinished := [name for name, side in runs.sides.items() if not side.execution.complete]:
        yield f"Incomplete, and paired only on the items that were scored: {listed(unfinished)}."
    yield from reminders(list(runs.sides)[-1], runs.latest)
