"""All that a run has settled so far, read from its records."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sparring.engine.journal import Journal, Scope
from sparring.protocols.probe.layout import SUITE, Layout, Match, ProbeJob
from sparring.protocols.probe.records import Attempt, Exchange, Question, Review, Round, Stall, exchanges


@dataclass
class Board:
    """`stalls` holds the last known cause for each piece of work that is still open."""

    layout: Layout
    matches: dict[Match, list[Round]] = field(default_factory=dict)
    exchanges: list[Exchange] = field(default_factory=list)
    suite: list[Question] = field(default_factory=list)
    unsolvable: list[Question] = field(default_factory=list)
    stalls: list[str] = field(default_factory=list)

    def rounds(self) -> Iterator[Round]:
        return (round_ for rounds in self.matches.values() for round_ in rounds)

    def asked_by(self, player: str) -> list[list[Round]]:
        return [rounds for match, rounds in self.matches.items() if match.questioner == player]

    def is_finished(self, match: Match) -> bool:
        return len(self.matches[match]) == self.layout.settings.rounds


def read_board(journal: Journal, job: ProbeJob) -> Board:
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
        board.exchanges += exchanges(match.key, match.questioner, rounds)
    for question in job.sources.questions:
        if (review := journal.record(Review, (SUITE, question.key))) and review.fault:
            board.unsolvable.append(question)
            continue
        board.suite.append(question)
        for player in board.layout.players:
            if attempt := journal.record(Attempt, (SUITE, question.key, player)):
                board.exchanges.append(Exchange(question.key, None, question, question.dimension, attempt))
            else:
                note_stall((SUITE, question.key, player))
    return board
