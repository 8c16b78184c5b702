"""What a tournament freezes. Stored runs hold these, so fields are only ever added, with defaults."""

from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from sparring.engine.offline import Misreading, first_difference
from sparring.engine.scores import Vote
from sparring.steps.marking import Attempt
from sparring.steps.questions import Question

DIMENSIONS = ("quantitative", "code", "science", "humanities", "language", "logic")
# invalid: a judge's veto. refuted: a program's check failed. unconfirmed: a miss, on what may have been unanswerable.
Status = Literal["unusable", "repeat", "invalid", "refuted", "right", "hit", "unconfirmed"]
ENDINGS = ANSWERED, HIT, SELF_HARM, NO_POINTS = "Answered correctly", "Hit", "Faulty question (self-harm)", "No points"
_ENDING_OF = {"right": ANSWERED, "hit": HIT, "repeat": NO_POINTS, "unconfirmed": NO_POINTS}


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


class Trial(msgspec.Struct, frozen=True):
    """One run of a program against an answer. `author` is a judge, or None for the questioner."""

    author: str | None
    source: str
    agrees: bool
    output: str = ""
    error: str = ""

    def difference(self, again: Self) -> str | None:
        """Where a program prints the same again and gets another verdict, only the comparer differs."""
        if again.agrees == self.agrees or "s of CPU time" in self.error + again.error:  # which depends on the machine
            return None
        fault = f"{self.author or 'the questioner'}'s program now gives '{again.output or again.error}'"
        return Misreading(fault) if again.output == self.output else fault


class Review(msgspec.Struct, frozen=True):
    """A question's validation. `dimension` is the one that the judges named, if they did."""

    fault: Literal["invalid", "refuted"] | None
    reason: str = ""
    votes: list[Vote] = []
    trials: list[Trial] = []
    dimension: str | None = None

    def without_messages(self) -> Self:
        """What verifying compares. A program's errors are worded otherwise in another sandbox."""
        return replace(self, reason="", trials=[replace(trial, output="", error="") for trial in self.trials])

    def difference(self, again: Self) -> str | None:
        return first_difference(self.without_messages(), again.without_messages())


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

    @property
    def ending(self) -> str:
        return _ENDING_OF.get(self.status, SELF_HARM)

    @property
    def attempts(self) -> list[Attempt]:
        """Every answer to its question."""
        checks = self.checks.attempts + self.checks.own if self.checks else []
        return [attempt for attempt in (self.attempt, self.own, *checks) if attempt]

    @property
    def votes(self) -> list[Vote]:
        return [vote for each in (self.review, *self.attempts) if each for vote in each.votes]

    def difference(self, again: Self) -> str | None:
        both = (replace(r, reason="", review=r.review and r.review.without_messages()) for r in (self, again))
        return first_difference(*both)


class Stall(msgspec.Struct, frozen=True):
    """Why a round was left open."""

    cause: str
