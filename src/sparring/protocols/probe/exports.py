"""What `sparring export` writes: the fair questions, and the answers to train on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sparring.protocols.probe.layout import ProbeResults
from sparring.protocols.probe.scores import Exchange, MatchRounds
from sparring.results.rollouts import Group, Rollout, passed_or_not


def question_rows(results: ProbeResults) -> Iterable[dict[str, Any]]:
    """One row a question, however often it was asked."""
    config, rows = results.config, dict[str, dict[str, Any]]()
    for _, question, dimension, attempt, _, author in results.records(Exchange):
        fields = {"id": question.key, "question": question.text, "answer": question.answer}
        fields |= {"verification": question.verification, "dimension": dimension, "kind": question.kind}
        credit = {"author": config.names.get(author or ""), "by_program": author in config.programs}
        row = rows.setdefault(question.text, {**fields, **credit, "missed_by": [], "solved_by": []})
        outcome = "solved_by" if attempt.correct else "missed_by"
        row[outcome] = sorted({*row[outcome], config.names[attempt.model]})
    return rows.values()


def rollouts(results: ProbeResults) -> Iterator[Group]:
    """The questioner's own answers count too. A question that both players got wrong may itself be wrong."""
    answers = [(exchange.question, exchange.attempt) for exchange in results.records(Exchange)]
    for _, rounds in results.records(MatchRounds):
        answers += [(r.question, r.own) for r in rounds if r.question and r.own and r.status != "unconfirmed"]
    questions = defaultdict[str, list[Rollout]](list)
    for question, attempt in answers:
        questions[question.key].append(passed_or_not(attempt.call, attempt.correct))
    return (Group(key, key, each) for key, each in questions.items())
