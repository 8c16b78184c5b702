"""What a tournament freezes. Stored runs hold these, so fields are only ever added, with defaults."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from sparring.grading.panel import Vote
from sparring.text import fingerprint

DIMENSIONS = ("quantitative", "code", "science", "humanities", "language", "logic")
# How an answer is decided: by judges, by its value, or by the question's own predicate.
Kind = Literal["judged", "computed", "puzzle"]
# invalid: a judge's veto. refuted: a program did not give the gold answer. unconfirmed: both players were wrong.
Status = Literal["unusable", "repeat", "invalid", "refuted", "right", "hit", "unconfirmed"]
SELF_HARM = ("unusable", "invalid", "refuted")


class Question(msgspec.Struct, frozen=True):
    question: str
    answer: str
    verification: str
    dimension: str
    kind: Kind

    @property
    def key(self) -> str:
        return fingerprint(self.question, self.answer, self.kind)


class Sources(msgspec.Struct):
    """A file's questions, which take the place of a tournament, and the corpus for a second opinion."""

    questions: list[Question] = []
    questions_name: str | None = None
    warnings: list[str] = []
    corpus: str | None = None
    corpus_version: str = ""


class Panel(msgspec.Struct, frozen=True):
    judges: list[str]


class Trial(msgspec.Struct, frozen=True):
    """One run of a program against an answer. `author` is a judge, or None for the questioner."""

    author: str | None
    source: str
    agrees: bool
    output: str = ""
    error: str = ""


class Attempt(msgspec.Struct, frozen=True):
    """One model's answer. Where a program decided, any `votes` are only a measurement of the judges."""

    model: str
    answer: str | None
    outcome: str
    call: int
    correct: bool
    votes: list[Vote] = []


class Review(msgspec.Struct, frozen=True):
    """A question's validation. `dimension` is the one that the judges named, if they did."""

    fault: Literal["invalid", "refuted"] | None
    reason: str = ""
    votes: list[Vote] = []
    trials: list[Trial] = []
    dimension: str | None = None


class Round(msgspec.Struct, frozen=True):
    """`own` is the questioner's answer to its own question, and `sampled` says that chance alone chose to ask it."""

    number: int
    call: int
    status: Status
    reason: str = ""
    question: Question | None = None
    review: Review | None = None
    attempt: Attempt | None = None
    own: Attempt | None = None
    sampled: bool = False

    @property
    def dimension(self) -> str | None:
        """That of a question which was put to the answerer."""
        if self.attempt is None or self.question is None:
            return None
        return (self.review.dimension if self.review else None) or self.question.dimension


class Exchange(NamedTuple):
    """A fair question and a player's answer. `unit` is the match, or in a suite the question."""

    unit: str
    questioner: str | None
    question: Question
    dimension: str
    attempt: Attempt


def exchanges(unit: str, questioner: str, rounds: Sequence[Round]) -> list[Exchange]:
    """A question that its own author got wrong says nothing against the answerer."""
    return [
        Exchange(unit, questioner, r.question, r.dimension, r.attempt)
        for r in rounds
        if r.question and r.dimension and r.attempt and r.status != "unconfirmed"
    ]


class Stall(msgspec.Struct, frozen=True):
    """Why a round was left open."""

    cause: str
