"""The tables and figures of a practice run."""

from collections.abc import Mapping, Sequence
from typing import Any

from sparring.protocols.practice.summary import Row, rows
from sparring.report.sections import Amount, Cell, Curves, Section

_WHO = ("Model", "Game", "Pathway")


def sections(data: Mapping[str, Any], labels: Mapping[str, str]) -> list[Section]:
    found = rows(data["models"], labels)
    return [
        _learning(found),
        _curves(found, data["games"]),
        _contrasts(rows(data["contrasts"], labels)),
        _published(found),
        _judging(found),
        _self_scores(found),
        _scale(found, data["games"]),
    ]


def _amounts(row: Row, *keys: str, digits: int = 1) -> list[Cell]:
    return [Amount(row.measures[key], digits) for key in keys]


def _learning(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell]:
        curve = row.measures["curve"] or [None]
        return [*row[:3], Amount(curve[0]), Amount(curve[-1]), *_amounts(row, "signed_area"), row.measures["verdict"]]

    return Section(
        "Did practice help?",
        "Mean scores on held-out seeds, before and after practice. Area lies between the curve and its start, in "
        "score times episodes, with a 95% interval over seeds. The verdict says whether that is clear of 0.",
        [*_WHO, "Start", "End", "Area", "Verdict"],
        [cells(row) for row in found],
        headline=True,
    )


def _curves(found: Sequence[Row], games: Mapping[str, Any]) -> Section:
    series: dict[str, list[Any]] = {}
    for row in found:
        if points := list(zip(row.measures["checkpoints"], row.measures["points"], strict=True)):
            series.setdefault(f"{row.model} on {row.game}", []).append((row.pathway, points))
    return Section(
        "Learning curves",
        "The mean score at each checkpoint, in its 95% band. The same seeds are played at every checkpoint, so a "
        "rise can be clear although bands overlap. The table gives the reference players' scores on those seeds.",
        ["Game", "Random player", "Reference player"],
        [[game, Amount(scale["random"]), Amount(scale["reference"])] for game, scale in games.items()],
        [Curves(title, "Practice episodes", each, shares=False) for title, each in series.items()],
    )


def _contrasts(found: Sequence[Row]) -> Section:
    return Section(
        "Which memory helps?",
        "One pathway less another, paired by seed, for the memories that this run built. Oracle ahead of history "
        "points to a failure to judge; neither ahead of none, to a failure to learn or too few seeds.",
        ["Model", "Game", "Pathways", "Area", "NABA", "Verdict"],
        [
            [*row[:3], Amount(row.measures.signed_area), Amount(row.measures.naba), row.measures.verdict]
            for row in found
        ],
        headline=True,
    )


def _published(found: Sequence[Row]) -> Section:
    return Section(
        "The published measures",
        "Max and AUC+ rise on noise alone. Beside each is what the same plays give in random order: the mean, and the "
        "range of 95% of the orders. NABA is AUC+ over the starting score.",
        [*_WHO, "Avg", "Max", "Max by noise", "AUC+", "AUC+ by noise", "NABA"],
        [[*row[:3], *_amounts(row, "avg", "max", "max_noise", "auc_plus", "auc_plus_noise", "naba")] for row in found],
    )


def _judging(found: Sequence[Row]) -> Section:
    shares = ("agreement", "agreement_by_chance", "over_confidence", "under_confidence")
    return Section(
        "Can it tell when it did well?",
        "Percent of self-scored steps on which the self-score and the reward agree on being positive, and what the "
        "same scores would get on random steps. Over: it expected a reward and got none. Under: the reverse.",
        [*_WHO, "Agreement", "Chance", "Over", "Under"],
        [[*row[:3], *(row.measures[key] for key in shares)] for row in found],
        headline=True,
    )


def _self_scores(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell]:
        counts = [row.measures["self_scores"][key] for key in ("phase", "steps", "scored")]
        return [*row[:3], *counts, row.measures["nmae"], *_amounts(row, "coupling", digits=2)]

    return Section(
        "Self-scores",
        "NMAE is the mean gap between self-score and reward, in percent, once each is scaled from 0 to 1. Coupling is "
        "the rank correlation of a block's agreement with the gain over that block.",
        [*_WHO, "Phase", "Steps", "Self-scored", "NMAE", "Coupling"],
        [cells(row) for row in found],
    )


def _scale(found: Sequence[Row], games: Mapping[str, Any]) -> Section:
    return Section(
        "Against the reference players",
        "The last checkpoint less each player's score on the same seeds. Scaled is 0% at the random player and 100% "
        "at the reference player.",
        [*_WHO, "Less random", "Less reference", "Scaled"],
        [
            [*row[:3], *_amounts(row, "over_random", "over_reference"), row.measures["scaled"]]
            for row in found
            if any(games[row.game].values())
        ],
    )
