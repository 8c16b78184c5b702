"""Answers to validated questions, the questioner's own among them."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.journal import Journal
from sparring.export.rollouts import Reader
from sparring.protocols.probe.board import read_board
from sparring.protocols.probe.layout import ProbeJob
from sparring.results.rollouts import Group, Rollout, passed_or_not


def groups(journal: Journal, job: ProbeJob) -> Iterator[Group]:
    """A question that both players got wrong may itself be wrong, so it gives no reward."""
    board = read_board(journal, job)
    answers = [(exchange.question, exchange.attempt) for exchange in board.exchanges]
    answers += [(r.question, r.own) for r in board.rounds() if r.question and r.own and r.status != "unconfirmed"]
    questions = defaultdict[str, list[Rollout]](list)
    for question, attempt in answers:
        questions[question.key].append(passed_or_not(attempt.call, attempt.correct))
    return (Group(key, key, rollouts) for key, rollouts in questions.items())


READER = Reader(groups, lambda stage: stage == "probe.answer")
