"""Answers to event histories, by the run's way of scoring. A sample's task is its world."""

from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.protocols.history.board import read_board
from sparring.protocols.history.layout import HistoryJob
from sparring.protocols.history.rules import STAGE
from sparring.train.export.rollouts import Group, Reader, passed_or_not


def groups(journal: Journal, job: HistoryJob) -> Iterator[Group]:
    board = read_board(journal, job)
    for facts, *players in zip(board.facts, *board.marks.values(), strict=True):
        if facts:
            rollouts = [passed_or_not(mark.attempt.call, mark.correct) for marks in players for mark in marks]
            yield Group(facts.world, facts.id, rollouts)


READER = Reader(groups, lambda stage: stage == STAGE)
