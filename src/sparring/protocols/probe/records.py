"""What a tournament freezes. Stored runs hold these, so fields are only ever added, with defaults."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from sparring.engine.scores import Vote
from sparring.text import fingerprint

DIMENSIONS = ("quantitative", "code", "science", "humanities", "language", "logic")
# How an answer is decided: by judges, by its value, or by the question's own predicate.
Kind = Literal["judged", "computed", "puzzle"]
# invalid: a judge's veto. refuted: a program's check failed. unconfirmed: a miss, on what may have been unanswerable.
Status = Literal["unusable", "repeat", "invalid", "refuted", "right", "hit", "unconfirmed"]
SELF_HARM = ("unusable", "invalid", "refuted")


class Question(msgspec.Struct, frozen=True):
    """`shown` says that the answerer sees the verification, a program, which then defines the answer."""

    question: str
    answer: str
    verification: str
    dimension: str
    kind: Kind
    shown: bool = False

    @property
    def text(self) -> str:
        """All that the answerer is given, as one text that stands alone."""
        program = f"\n\nThe answer is what this Python program prints:\n\n{self.verification}"
        return self.question + program if self.shown else self.question

    @property
    def key(self) -> str:
        return fingerprint(self.text, self.answer, self.kind)


class Sources(msgspec.Struct):
    """A file's questions, which take the place of a tournament, and the corpus for a second opinion.

    `scopes` names the scope of each question's text that the run has ever had, so that a mended row finds its
    replies. `rules` is the version of the rules under which the run began.
    """

    questions: list[Question] = []
    questions_name: str | None = None
    warnings: list[str] = []
    corpus: str | None = None
    corpus_version: str = ""
    scopes: dict[str, str] = {}
    rules: int = 1

    def scope_of(self, question: Question) -> str:
        return self.scopes.get(fingerprint(question.question), question.key)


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


class Checks(msgspec.Struct, frozen=True):
    """Further answers to a missed question, and the number of answers that a guess was taken to choose among.

    `own` holds the questioner's, where it was asked about a fact that the judges did not know.
    """

    choices: int
    attempts: list[Attempt]
    own: list[Attempt] = []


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
    checks: Checks | None = None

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
    """A miss on a question that may be unanswerable says nothing against the answerer."""
    return [
        Exchange(unit, questioner, r.question, r.dimension, r.attempt)
        for r in rounds
        if r.question and r.dimension and r.attempt and r.status != "unconfirmed"
    ]


class Stall(msgspec.Struct, frozen=True):
    """Why a round was left open."""

    cause: str
