"""One match, round by round, to show how a questioner hunts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sparring.protocols.probe.board import Board
from sparring.protocols.probe.cases import rounds_of
from sparring.protocols.probe.points import tally
from sparring.protocols.probe.records import SELF_HARM, Round
from sparring.report.sections import Amount, Section, Timeline
from sparring.results.tables import linked, table

_KINDS = _ANSWERED, _HIT, _FAULTY, _VOID = "Answered correctly", "Hit", "Faulty question", "No points"


def _kind(round_: Round) -> str:
    return _FAULTY if round_.status in SELF_HARM else {"right": _ANSWERED, "hit": _HIT}.get(round_.status, _VOID)


def _contest(rounds: Sequence[Round]) -> tuple[int, int, int]:
    """Ranks matches: one that was all hits, or had none, shows no hunt."""
    hits, answered = (sum(round_.status == status for round_ in rounds) for status in ("hit", "right"))
    return min(hits, answered), hits, len(rounds)


def timeline(board: Board, names: Mapping[str, str], labels: Mapping[str, str]) -> Section:
    match, rounds = max(board.matches.items(), key=lambda each: _contest(each[1]))
    lanes: dict[str, list[tuple[float, str]]] = defaultdict(list)
    rows = []
    for round_, points in zip(rounds, tally(rounds, board.layout.settings), strict=True):
        dimension = round_.dimension or (round_.question.dimension if round_.question else "no question")
        lanes[dimension].append((round_.number, _kind(round_)))
        where = {**rounds_of(match, names), "round": str(round_.number)}
        scored = linked(where, _kind(round_), Amount(points.questioner, 2), Amount(points.answerer, 2))
        rows.append([*linked(where, round_.number), *linked(where, dimension), *scored])
    questioner, answerer = (labels[names[player]] for player in match[:2])
    return table(
        "A match, round by round",
        f"The most even match: {questioner} asks {answerer}. A hit is a fair question that was answered "
        "wrongly. Points for hits in one dimension may decay, so that a questioner must move on.",
        ["Round", "Dimension", "Outcome", "Questioner's points", "Answerer's points"],
        rows,
        Timeline("Each round's dimension and outcome", "Round", _KINDS, list(lanes.items())),
    )
