"""Every measure of a practice run, from its records."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from sparring.protocols.practice.board import Progress, Scale
from sparring.protocols.practice.judging import self_judgement
from sparring.protocols.practice.layout import PracticeJob
from sparring.protocols.practice.settings import TRAINING, as_list
from sparring.results.results import Items
from sparring.stats import means
from sparring.stats.curves import Curve, direction, level_among
from sparring.stats.intervals import Estimate, Floats, Share, difference, share
from sparring.stats.ranks import Place, ranking
from sparring.text import fingerprint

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


class Finals(NamedTuple):
    """Each model's score after all its practice, over all games, on the seeds that the models share."""

    scores: dict[str, Estimate | None]
    places: list[Place]
    scale: str


def score(board: Sequence[Progress], job: PracticeJob) -> dict[str, Any]:
    groups: dict[str, dict[str, dict[str, Progress]]] = {name: {} for name in job.config.models}
    for progress in board:
        course = progress.course
        groups[job.config.names[course.model]].setdefault(course.arena.game.name, {})[course.pathway] = progress
    eps = job.settings.eps
    pairs = {name: {game: _pairs(group) for game, group in games.items()} for name, games in groups.items()}
    curves = curve_count(board)
    contrasts = sum(len(own) for games in pairs.values() for own in games.values())
    return {
        "models": {
            name: {
                game: {key: _measures(each, eps, curves) for key, each in group.items()}
                for game, group in games.items()
            }
            for name, games in groups.items()
        },
        "contrasts": {
            name: {
                game: {key: contrast(*pair, eps, contrasts) for key, pair in own.items()} for game, own in games.items()
            }
            for name, games in pairs.items()
        },
        "games": {each.course.arena.game.name: _references(each.scale) for each in board},
    }


def curve_count(board: Sequence[Progress]) -> int:
    """How many curves can get a verdict, and at least 1."""
    return max(1, sum(len(progress.checkpoints) > 1 for progress in board))


def learning(curve: Curve, eps: float, among: int = 1) -> Learning:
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


def _measures(progress: Progress, eps: float, among: int) -> dict[str, Any]:
    return {
        **msgspec.structs.asdict(learning(progress.curve, eps, among) if progress.curve else Learning()),
        **self_judgement(progress),
        **_against_references(progress),
        "coverage": {"planned": progress.planned, "played": progress.played, "seeds": len(progress.sound)},
        "endings": dict(sorted(Counter(play.ending for play in progress.plays).items())),
        **({"adapters": _adapters(progress)} if progress.course.pathway == TRAINING else {}),
    }


def _adapters(progress: Progress) -> list[dict[str, Any]]:
    return [
        {"checkpoint": after, "path": adapter.path or None, "steps": adapter.steps, "losses": adapter.losses}
        for after, adapter in progress.adapters.items()
    ]


def _pairs(group: dict[str, Progress]) -> dict[str, tuple[Curve, Curve]]:
    """Each pathway against no practice, and each other memory against the raw history."""
    pairs = {}
    for base in ("none", "history"):
        for name, progress in group.items():
            if base not in group or name in (base, "none"):
                continue
            seeds = sorted(set(progress.sound) & set(group[base].sound))
            checkpoints = min(len(progress.checkpoints), len(group[base].checkpoints))
            first, second = (each.curve_on(seeds, checkpoints) for each in (progress, group[base]))
            if first and second and checkpoints > 1:
                pairs[f"{name} - {base}"] = first, second
    return pairs


def _references(scale: Scale) -> dict[str, Estimate | None]:
    grain = means.grain_of(list(scale.values()))
    return {name: means.mean(scale[name], grain) if name in scale else None for name in ("random", "reference")}


def _against_references(progress: Progress) -> dict[str, Estimate | None]:
    """The last checkpoint less each reference player, seed by seed, and its place between the two."""
    found: dict[str, Estimate | None] = dict.fromkeys(("over_random", "over_reference", "scaled"))
    if (curve := progress.curve) is None:
        return found
    last, scale = curve.scores[:, -1], {name: scores[progress.sound] for name, scores in progress.scale.items()}
    found |= {f"over_{name}": means.mean(last - scores, curve.grain) for name, scores in scale.items()}
    if len(scale) == 2 and (gap := float((gaps := scale["reference"] - scale["random"]).mean())) > 0:
        gains = last - scale["random"]
        value = float(gains.mean()) / gap
        found["scaled"] = means.mean(value + (gains - value * gaps) / gap, curve.grain / gap)  # the linearised ratio
    return found


def items(board: Sequence[Progress], job: PracticeJob) -> dict[str, Items]:
    """Each seed at the last checkpoint, on a scale that depends on that seed alone, and so is the same in any run."""
    found: dict[str, Items] = {name: {} for name in job.config.models}
    for progress in board:
        course, reference = progress.course, progress.scale.get("reference")
        game = course.arena.strict
        version = fingerprint(game.version(False), None if reference is None else game.policy)
        for seed in progress.sound:
            plays = [each[seed] for each in progress.checkpoints[-1]]
            earned = float(np.mean([play.score for play in plays]))
            unit = found[job.config.names[course.model]].setdefault(f"{game.name}@{version} seed {plays[0].seed}", {})
            top = 0.0 if reference is None else float(reference[seed])
            unit[f"{course.pathway} after {progress.places[-1]}"] = _as_share(earned, top)
    return found


def finals(board: Sequence[Progress], job: PracticeJob) -> Finals:
    """The mean of `items` over the pathways that practise, on the seeds that have ended in all of them."""
    pathways = [name for name in as_list(job.settings.pathways) if name != "none"] or ["none"]
    keys = [f"{pathway} after {job.settings.episodes}" for pathway in pathways]
    ended = {
        name: {seed: fmean(unit[key] for key in keys) for seed, unit in units.items() if unit.keys() >= set(keys)}
        for name, units in items(board, job).items()
    }
    seeds = sorted(set.intersection(*[set(own) for own in ended.values() if own] or [set()]))
    shares = {n: Share.of_units([own[seed] for seed in seeds], len(seeds)) for n, own in ended.items() if own and seeds}
    places = ranking(
        {n: s.mean for n, s in shares.items()}, lambda a, b, level: difference(shares[a], shares[b], level)
    )
    scale = "as a share of the reference player's" if all("reference" in each.scale for each in board) else "scaled"
    return Finals({name: share(each) for name, each in shares.items()}, places, scale)


def _as_share(earned: float, reference: float) -> float:
    if reference > 0:
        return min(1.0, max(0.0, earned / reference))
    return (1 + earned / (1 + abs(earned))) / 2
