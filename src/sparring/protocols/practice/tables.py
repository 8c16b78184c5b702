"""The sections of a practice run's report."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sparring.protocols.practice import figures
from sparring.protocols.practice.board import Progress
from sparring.protocols.practice.cases import EVALUATION, checkpoint, episodes
from sparring.protocols.practice.layout import PracticeJob
from sparring.protocols.practice.scoring import Finals
from sparring.protocols.practice.settings import TRAINING
from sparring.protocols.practice.summary import Row, rows
from sparring.report.evidence import Where
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Curves, Pairs, Scatter, Section
from sparring.results.tables import Linked, linked, table

_WHO = ("Model", "Game", "Pathway")
_PATHWAYS = {
    "history": "History remembers past episodes with its own scores.",
    "summary": "Summary remembers its own notes.",
    "oracle": "Oracle remembers past episodes with the true rewards.",
    "training": "Training fits an adapter to the steps that it scored highly.",
    "none": "None does not practise.",
}


def headline(finals: Finals, job: PracticeJob) -> Headline:
    last = {"kind": "episode", "checkpoint": str(job.settings.episodes)}
    return Headline("Score after practice, scaled (%)", finals.scores, evidence=last)


def sections(data: Mapping[str, Any], board: Sequence[Progress], job: PracticeJob) -> list[Section]:
    found = rows(data["models"], job.config.labels)
    return [
        _learning(found, figures.gains(board, job)),
        _curves(data["games"], figures.learning_curves(board, job, data["games"])),
        _contrasts(rows(data["contrasts"], job.config.labels)),
        _judging(found, figures.self_scores(board, job)),
        _scale(found, data["games"]),
        _published(found),
        _self_scores(found),
        *([_adapters(found)] if any(row.pathway == TRAINING for row in found) else []),
    ]


def _amounts(row: Row, *keys: str, digits: int = 1) -> list[Cell]:
    return [Amount(row.measures[key], digits) for key in keys]


def _at(row: Row, place: int) -> Where:
    """The episodes of a curve's first checkpoint (0) or last (-1)."""
    return checkpoint(row.name, row.game, row.pathway, (row.measures["checkpoints"] or [0])[place])


def _on_curve(row: Row) -> Where:
    """The episodes after the start, which is shared, or else those of the start."""
    return episodes(row.name, row.game, row.pathway, EVALUATION) if row.measures["curve"][1:] else _at(row, 0)


def _self_scored(row: Row) -> Where:
    phase = row.measures["self_scores"]["phase"]
    return _on_curve(row) if phase == EVALUATION else episodes(row.name, row.game, row.pathway, phase)


def _learning(found: Sequence[Row], gains: Iterable[Pairs]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        curve = row.measures["curve"] or [None]
        ends = [cell for place in (0, -1) for cell in linked(_at(row, place), Amount(curve[place]))]
        area = linked(_on_curve(row), *_amounts(row, "corrected_area"))
        return [*row[:3], *ends, *area, row.measures["corrected_verdict"]]

    return table(
        "Did practice help?",
        "Mean scores on held-out seeds, before and after practice. Area lies between the curve and its start, in "
        "score times episodes, with an interval over seeds that is widened so that all rows hold together 95% of the "
        "time. The verdict says whether that is clear of 0. "
        + " ".join(_PATHWAYS[name] for name in dict.fromkeys(row.pathway for row in found) if name in _PATHWAYS),
        [*_WHO, "Start", "End", "Area", "Verdict"],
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
        first = episodes(row.name, row.game, row.pathway.rpartition(" - ")[0], EVALUATION)
        gaps = linked(first, Amount(row.measures.corrected_area), Amount(row.measures.naba))
        return [*row[:3], *gaps, row.measures.corrected_verdict]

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
        [[*row[:3], *linked(_on_curve(row), *_amounts(row, *keys))] for row in found],
    )


def _judging(found: Sequence[Row], scatters: Iterable[Scatter]) -> Section:
    shares = ("agreement", "agreement_by_chance", "over_confidence", "under_confidence")
    return table(
        "Can it tell when it did well?",
        "Percent of self-scored steps on which the self-score and the reward agree on being positive, and what the "
        "same scores would get on random steps. Over: it expected a reward and got none. Under: the reverse.",
        [*_WHO, "Agreement", "Chance", "Over", "Under"],
        [[*row[:3], *linked(_self_scored(row), *(row.measures[key] for key in shares))] for row in found],
        *scatters,
        headline=True,
    )


def _self_scores(found: Sequence[Row]) -> Section:
    def cells(row: Row) -> list[Cell | Linked]:
        phase, steps, scored = (row.measures["self_scores"][key] for key in ("phase", "steps", "scored"))
        numbers = [steps, scored, row.measures["nmae"], *_amounts(row, "coupling", digits=2)]
        return [*row[:3], phase, *linked(_self_scored(row), *numbers)]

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


def _scale(found: Sequence[Row], games: Mapping[str, Any]) -> Section:
    return table(
        "Against the reference players",
        "The last checkpoint less each player's score on the same seeds. Scaled is 0% at the random player and 100% "
        "at the reference player.",
        [*_WHO, "Less random", "Less reference", "Scaled"],
        [
            [*row[:3], *linked(_at(row, -1), *_amounts(row, "over_random", "over_reference"), row.measures["scaled"])]
            for row in found
            if any(games[row.game].values())
        ],
    )
