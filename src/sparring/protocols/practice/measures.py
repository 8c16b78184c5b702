"""The measures of each course's learning curve, and of the gap between two pathways."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from sparring.protocols.practice.layout import SCORE, PracticeResults
from sparring.protocols.practice.progress import Progress
from sparring.protocols.practice.self_scores import self_judgement
from sparring.protocols.practice.settings import TRAINING
from sparring.stats import means
from sparring.stats.curves import Curve, direction, level_among
from sparring.stats.intervals import Estimate, Floats

Verdict = Literal["improved", "worsened", "cannot tell"]
_VERDICTS: dict[int, Verdict] = {1: "improved", -1: "worsened", 0: "cannot tell"}
_STANDINGS = {1: "ahead", -1: "behind", 0: "cannot tell"}


class Learning(msgspec.Struct):
    """What a curve shows. The defaults are those of a course with no whole checkpoint.

    The corrected area and verdict allow for the number of curves in the run.
    """

    curve: list[float] = []
    checkpoints: list[int] = []
    points: list[Estimate] = []
    verdict: Verdict = "cannot tell"
    signed_area: Estimate | None = None
    corrected_verdict: Verdict = "cannot tell"
    corrected_area: Estimate | None = None
    avg: Estimate | None = None
    max: Estimate | None = None
    max_noise: Estimate | None = None
    auc_plus: Estimate | None = None
    auc_plus_noise: Estimate | None = None
    naba: Estimate | None = None


class Contrast(msgspec.Struct):
    """One pathway less another, on the seeds and checkpoints that both have."""

    signed_area: Estimate
    naba: Estimate
    verdict: str
    corrected_area: Estimate
    corrected_verdict: str


class Row(NamedTuple):
    """The measures of one model on one game, by a pathway or by one less another.

    `label` is the model as reports show it. `episodes` are its scores on that game, by all pathways.
    """

    label: str
    game: str
    pathway: str
    name: str
    measures: dict[str, Any]
    progress: Progress
    episodes: PracticeResults


def course_rows(results: PracticeResults) -> list[Row]:
    """A row for each course, by model."""
    config, found = results.config, results.records(Progress)
    curves, rows = max(1, sum(len(progress.places) > 1 for progress in found)), []
    for model, name in config.names.items():
        own = results.where(SCORE, model=name)
        for progress in (each for each in found if each.course.model == model):
            game, pathway = progress.course.setup.key, progress.course.pathway
            measures = _measures(progress, curves)
            rows.append(Row(config.labels[name], game, pathway, name, measures, progress, own.where(game=game)))
    return rows


def contrast_rows(rows: Sequence[Row], eps: float) -> list[Row]:
    """Each pathway against no practice, and each other memory against the raw history."""
    pairs = list(_pairs(rows))
    return [row._replace(measures=msgspec.structs.asdict(contrast(a, b, eps, len(pairs)))) for row, a, b in pairs]


def _pairs(rows: Sequence[Row]) -> Iterator[tuple[Row, Curve, Curve]]:
    for _, group in itertools.groupby(rows, lambda row: (row.name, row.game)):
        own = {row.pathway: row for row in group}
        for base, row in itertools.product(("none", "history"), own.values()):
            if base not in own or row.pathway in (base, "none"):
                continue
            both = row.progress, own[base].progress
            seeds, checkpoints = sorted({*both[0].sound} & {*both[1].sound}), min(len(each.places) for each in both)
            first, second = (each.curve_on(seeds, checkpoints) for each in both)
            if first and second and checkpoints > 1:
                yield row._replace(pathway=f"{row.pathway} - {base}"), first, second


def learning(curve: Curve, eps: float, among: int = 1) -> Learning:
    """`eps` is the least starting score that NABA divides by, and `among` the number of curves in the run."""
    corrected = curve.area_among(among)
    return Learning(
        curve=[point.value for point in curve.points],
        checkpoints=[int(place) for place in curve.places],
        points=curve.points,
        verdict=_VERDICTS[direction(curve.area)],
        signed_area=curve.area,
        corrected_verdict=_VERDICTS[direction(corrected)],
        corrected_area=corrected,
        avg=curve.average(),
        max=curve.best(),
        max_noise=curve.best_noise(),
        auc_plus=curve.auc_plus,
        auc_plus_noise=curve.auc_plus_noise(),
        naba=_naba(curve, eps),
    )


def _naba(curve: Curve, eps: float) -> Estimate:
    start, gained = curve.points[0], curve.auc_plus
    naba = (gained.value / max(start.value, eps), gained.low / max(start.high, eps), gained.high / max(start.low, eps))
    return Estimate(*naba, curve.seeds)


def contrast(first: Curve, second: Curve, eps: float, among: int = 1) -> Contrast:
    """Both share their start, which therefore cancels within each seed, and adds no noise."""
    if second.replays_its_start:  # as `none` does for a greedy model, where an interval over seeds alone would cry wolf
        return _with_verdicts(first.area, _naba(first, eps), first.area_among(among))

    def naba_gap(both: Floats) -> float:
        ours, theirs = first.positive_areas(both.reshape(2, -1))
        return float((ours - theirs) / max(both[0], eps))

    grain = max(first.area_grain, second.area_grain)
    gaps = first.areas(first.scores) - second.areas(second.scores)
    naba = means.jackknife(naba_gap, np.hstack([first.scores, second.scores]), grain / max(first.points[0].value, eps))
    return _with_verdicts(means.mean(gaps, grain), naba, means.mean(gaps, grain, level=level_among(among)))


def _with_verdicts(area: Estimate, naba: Estimate, corrected: Estimate) -> Contrast:
    return Contrast(area, naba, _STANDINGS[direction(area)], corrected, _STANDINGS[direction(corrected)])


def _measures(progress: Progress, among: int) -> dict[str, Any]:
    eps = progress.course.setup.settings.eps
    adapters = [
        {"checkpoint": after, "path": adapter.path or None, "steps": adapter.steps, "losses": adapter.losses}
        for after, adapter in progress.adapters.items()
    ]
    return {
        **msgspec.structs.asdict(learning(progress.curve, eps, among) if progress.curve else Learning()),
        **self_judgement(progress),
        **_against_references(progress),
        "coverage": progress.coverage,
        "endings": dict(sorted(Counter(play.ending for play in progress.plays).items())),
        **({"adapters": adapters} if progress.course.pathway == TRAINING else {}),
    }


def reference_scores(progress: Progress) -> dict[str, Estimate | None]:
    """The mean score of each of the game's reference players."""
    scores = progress.references
    grain = means.grain_of(list(scores.values()))
    return {name: means.mean(scores[name], grain) if name in scores else None for name in ("random", "reference")}


def _against_references(progress: Progress) -> dict[str, Estimate | None]:
    """The last checkpoint less each reference player, seed by seed, and its place between the two."""
    found: dict[str, Estimate | None] = dict.fromkeys(("over_random", "over_reference", "scaled"))
    if (curve := progress.curve) is None:
        return found
    last, scale = curve.scores[:, -1], {name: scores[progress.sound] for name, scores in progress.references.items()}
    found |= {f"over_{name}": means.mean(last - scores, curve.grain) for name, scores in scale.items()}
    if len(scale) == 2 and (gap := float((gaps := scale["reference"] - scale["random"]).mean())) > 0:
        gains = last - scale["random"]
        value = float(gains.mean()) / gap
        found["scaled"] = means.mean(value + (gains - value * gaps) / gap, curve.grain / gap)  # the linearised ratio
    return found
