"""A question with its gold answer."""

from typing import Literal

import msgspec

from sparring.text import fingerprint

# How an answer is decided: by judges, by its value, or by the question's own predicate.
Kind = Literal["judged", "computed", "puzzle"]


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
