"""The sections of a practice run's report."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from sparring.protocols.practice import figures
from sparring.protocols.practice.layout import EVALUATION, UNPRACTISED, PracticeResults
from sparring.protocols.practice.measures import Row
from sparring.protocols.practice.settings import TRAINING
from sparring.report.sections import Amount, Cell, Curves, Pairs, Scatter, Section
from sparring.results.tables import Linked, table

_WHO = ("Model", "Game", "Pathway")
_PATHWAYS = {
    "history": "remembers past episodes with the model's own scores",
    "summary": "remembers the model's own notes",
    "oracle": "remembers past episodes with the true rewards",
    "training": "fits an adapter to the steps that the model scored highly",
    "none": "is a control, with no practice",
}


def sections(rows: Sequence[Row], contrasts: Sequence[Row], references: Mapping[str, Any]) -> list[Section]:
    """`references` holds each game's reference players' scores."""
    games = {game: defaultdict[str, list[Row]](list) for game in references}
    for row in rows:
        games[row.game][row.label].append(row)
    curves = (each for game, own in games.items() for each in figures.learning_curves(game, own, references[game]))
    return [
        _learning(rows, map(figures.gains, games, games.values())),
        _curves(references, curves),
        _contrasts(contrasts),
        _judging(rows, map(figures.self_scores, games, games.values())),
        _scale([row for row in rows if row.progress.references]),
        _published(rows),
        _self_scores(rows),
        *([_adapters(rows)] if any(row.pathway == TRAINING for row in rows) else []),
    ]


def _amounts(row: Row, episodes: PracticeResults, *keys: str) -> list[Linked]:
    return [episodes.link(Amount(row.measures[key])) for key in keys]


def _at(row: Row, place: int) -> PracticeResults:
    """The episodes of a curve's first checkpoint (0) or last (-1)."""
    after = (row.progress.places or [0])[place]
    return row.episodes.where(pathway=row.pathway if after else UNPRACTISED, checkpoint=after)


def _on_curve(row: Row) -> PracticeResults:
    """The episodes after the start, which is shared, or else those of the start."""
    later = row.episodes.where(pathway=row.progress.course.pathway, phase=EVALUATION)
    return later if row.progress.places[1:] else _at(row, 0)


def _self_scored(row: Row) -> PracticeResults:
    phase = row.measures["self_scores"]["phase"]
    return _on_curve(row) if phase == EVALUATION else row.episodes.where(pathway=row.pathway, phase=phase)


def _learning(found: Sequence[Row], gains: Iterable[Pairs]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        ends = [_at(row, place).link(Amount((row.measures["curve"] or [None])[place])) for place in (0, -1)]
        shares = row.progress.final_shares.values()
        ends.append(_at(row, -1).link(fmean(shares) if shares else None))
        return [*row[:3], *ends, *_amounts(row, _on_curve(row), "corrected_area"), row.measures["corrected_verdict"]]

    played = {row.pathway for row in found}
    told = "; ".join(f"'{name}' {meaning}" for name, meaning in _PATHWAYS.items() if name in played)
    return table(
        "Did practice help?",
        "Mean scores on held-out seeds, before and after practice. End (%) is a share of the reference player's score, "
        "where the game has one. Area adds up the gain over the start, episode by episode, and the verdict says "
        "whether it is clear of 0. Its intervals are widened for the number of rows."
        + f" A pathway is a way to learn: {told}."
        * bool(told),
        [*_WHO, "Start", "End", "End (%)", "Area", "Verdict"],
        map(cells, found),
        *gains,
        headline=True,
    )


def _curves(games: Mapping[str, Any], curves: Iterable[Curves]) -> Section:
    return table(
        "Learning curves",
        "The mean score at each checkpoint, with its 95% interval. If practice did nothing, about 19 checkpoints in "
        "20 would lie in the grey band around the start; there is none where plays never vary. The table gives the "
        "reference players' scores.",
        ["Game", "Random player", "Reference player"],
        [[game, Amount(scale["random"]), Amount(scale["reference"])] for game, scale in games.items()],
        *curves,
    )


def _contrasts(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        return [*row[:3], *_amounts(row, _on_curve(row), "corrected_area", "naba"), row.measures["corrected_verdict"]]

    return table(
        "Which memory helps?",
        "One pathway less another, paired by seed, for the memories that this run built. NABA is the area above the "
        "start, over the starting score. Oracle ahead of history points to a failure to judge; neither ahead of none, "
        "to a failure to learn or too few seeds. The areas' intervals are widened for the number of rows.",
        ["Model", "Game", "Pathways", "Area", "NABA", "Verdict"],
        map(cells, found),
        headline=True,
    )


def _published(found: Sequence[Row]) -> Section:
    keys = ("avg", "max", "max_noise", "auc_plus", "auc_plus_noise", "naba")
    return table(
        "The published measures",
        "Max and AUC+ rise on noise alone. Beside each is what the same plays give in random order: the mean, and the "
        "range of 95% of the orders. NABA is AUC+ over the starting score.",
        [*_WHO, "Avg", "Max", "Max by noise", "AUC+", "AUC+ by noise", "NABA"],
        [[*row[:3], *_amounts(row, _on_curve(row), *keys)] for row in found],
    )


def _judging(found: Sequence[Row], scatters: Iterable[Scatter]) -> Section:
    shares = ("agreement", "agreement_by_chance", "over_confidence", "under_confidence")
    return table(
        "Can it tell when it did well?",
        "Percent of self-scored steps on which the self-score and the reward agree on being positive, and what the "
        "same scores would get on random steps. Over: it expected a reward and got none. Under: the reverse.",
        [*_WHO, "Agreement", "Chance", "Over", "Under"],
        [[*row[:3], *map(_self_scored(row).link, map(row.measures.get, shares))] for row in found],
        *scatters,
        headline=True,
    )


def _self_scores(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        phase, steps, scored = (row.measures["self_scores"][key] for key in ("phase", "steps", "scored"))
        numbers = [steps, scored, row.measures["nmae"], Amount(row.measures["coupling"], 2)]
        return [*row[:3], phase, *map(_self_scored(row).link, numbers)]

    return table(
        "Self-scores",
        "NMAE is the mean gap between self-score and reward, in percent, once each is scaled from 0 to 1. Coupling is "
        "the rank correlation of a block's agreement with the gain over that block.",
        [*_WHO, "Phase", "Steps", "Self-scored", "NMAE", "Coupling"],
        map(cells, found),
    )


def _adapters(found: Sequence[Row]) -> Section:
    def cells(row: Row, adapter: Mapping[str, Any]) -> list[Cell | Linked]:
        losses = adapter["losses"] or [None]
        learnt = [adapter["steps"], Amount(losses[0], 3), Amount(losses[-1], 3)]
        return [*row[:2], adapter["checkpoint"], *learnt, adapter["path"] or "none yet"]

    return table(
        "Adapters",
        "The steps of each block that the agent scored above the threshold, and the loss a token at the first and the "
        "last update on them. A block with no such step keeps the adapter that it had.",
        ["Model", "Game", "After episode", "Steps learnt", "First loss", "Last loss", "Adapter"],
        [cells(row, adapter) for row in found for adapter in row.measures.get("adapters", ())],
    )


def _scale(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        last = _at(row, -1)
        return [*row[:3], *_amounts(row, last, "over_random", "over_reference"), last.link(row.measures["scaled"])]

    return table(
        "Against the reference players",
        "The last checkpoint less each player's score on the same seeds. Gap closed is 0% at the random player and "
        "100% at the reference player.",
        [*_WHO, "Less random", "Less reference", "Gap closed"],
        map(cells, found),
    )
