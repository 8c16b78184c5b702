"""All that a run has settled so far, read from its records."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from sparring.engine.journal import Journal, Scope
from sparring.protocols.probe.execution import has_gold_value
from sparring.protocols.probe.layout import SUITE, Layout, Match, ProbeJob
from sparring.protocols.probe.records import Attempt, Exchange, Question, Review, Round, Stall, exchanges
from sparring.protocols.probe.repeats import Met
from sparring.protocols.probe.suite import saved


@dataclass
class Board:
    """`stalls` holds the last known cause for each piece of work that is still open.

    `unjudged` holds the calls of answers that were marked by value for want of a judge. `recurred` counts the
    questions that repeat one of an earlier match.
    """

    layout: Layout
    matches: dict[Match, list[Round]] = field(default_factory=dict)
    exchanges: list[Exchange] = field(default_factory=list)
    suite: list[Question] = field(default_factory=list)
    unsolvable: list[Question] = field(default_factory=list)
    stalls: list[str] = field(default_factory=list)
    unjudged: set[int] = field(default_factory=set)
    recurred: int = 0

    def is_judged(self, exchange: Exchange) -> bool:
        return exchange.question.kind == "judged" and exchange.attempt.call not in self.unjudged

    def rounds(self) -> Iterator[Round]:
        return (round_ for rounds in self.matches.values() for round_ in rounds)

    def asked_by(self, player: str) -> list[list[Round]]:
        return [rounds for match, rounds in self.matches.items() if match.questioner == player]

    def is_finished(self, match: Match) -> bool:
        return len(self.matches[match]) == self.layout.settings.rounds


def read_records(journal: Journal, job: ProbeJob) -> Board:
    """The rounds and marks as they were frozen."""
    board = Board(Layout.of(job.config, job.settings))

    def note_stall(scope: Scope) -> None:
        board.stalls += [stall.cause for stall in journal.records(Stall, scope)][-1:]

    for match in board.layout.matches():
        rounds = board.matches[match] = []
        for number in range(1, job.settings.rounds + 1):
            if not (round_ := journal.record(Round, match.scope(number))):
                note_stall(match.scope(number))
                break
            rounds.append(round_)
    for item in saved(board.layout, job.sources):
        question = item.question
        if (review := journal.record(Review, (SUITE, item.key), item.version)) and review.fault:
            board.unsolvable.append(question)
            continue
        board.suite.append(question)
        for player in board.layout.players:
            for key in (item.by_judges, item.by_program, item.version):
                if attempt := journal.record(Attempt, (SUITE, item.key, player), key):
                    board.exchanges.append(Exchange(question.key, None, question, question.dimension, attempt))
                    if question.kind == "judged" and key == item.by_program:
                        board.unjudged.add(attempt.call)
                    break
            else:
                note_stall((SUITE, item.key, player))
    return board


def read_board(journal: Journal, job: ProbeJob) -> Board:
    """The rounds and marks as they count. Answers to saved questions are compared with their gold answers afresh."""
    board = read_records(journal, job)
    for at, each in enumerate(board.exchanges):
        if (answer := each.attempt.answer) is not None and each.question.kind != "puzzle" and not board.is_judged(each):
            attempt = replace(each.attempt, correct=has_gold_value(each.question, answer))
            board.exchanges[at] = each._replace(attempt=attempt)
    if job.settings.distinct and job.sources.rules > 1:
        _mark_repeats(board)
    for match, rounds in board.matches.items():
        board.exchanges += exchanges(match.key, match.questioner, rounds)
    return board


def _mark_repeats(board: Board) -> None:
    """Matches are played at the same time, so a question from an earlier one can only be found afterwards."""
    met: dict[tuple[str, str], Met] = defaultdict(Met)
    for match, rounds in board.matches.items():
        earlier, played = met[match.questioner, match.answerer], list(rounds)
        for at, round_ in enumerate(played):
            if round_.question and round_.attempt and (place := earlier.place_of(round_.question)):
                rounds[at] = Round(round_.number, round_.call, "repeat", place, round_.question, round_.review)
                board.recurred += 1
        for round_ in played:
            earlier.add(round_, f"matchup {match.matchup}, round {round_.number}")
