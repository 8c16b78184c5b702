"""A score: one measurement of one model, with what decided it and the call that is its evidence."""

import math
import numbers
from collections.abc import Mapping
from typing import Literal, get_args

import msgspec

from sparring.errors import InputError
from sparring.text import digest, well_formed

# What decided a score: a program, counts in a corpus, or a judge.
DecidedBy = Literal["executed", "corpus", "judged"]

FIELDS = ("metric", "model", "unit", "item")  # that a query can name beside the tags


class Vote(msgspec.Struct, frozen=True):
    """A judge's verdict, and the call that gave it."""

    judge: str
    verdict: str
    call: int


class Score(msgspec.Struct, frozen=True):
    """One model's value of one metric on one item.

    Attributes:
        model: The model's name in results.
        value: None for an attempt that does not count, such as a play of a broken task.
        unit: The sampling unit. Scores that share one are not independent, and intervals count them once.
        item: What was asked. Two runs give an item the same name only if it is the same task.
        tags: Whatever else results may be sliced by.
        call: The last call of the conversation that is the evidence.
        votes: The judges' votes, where they decided the score.
        scope: Where the method recorded it. `position` counts the scores recorded there before it.
    """

    metric: str
    model: str
    value: float | None
    unit: str
    item: str
    tags: dict[str, str] = {}
    decided_by: DecidedBy = "executed"
    call: int | None = None
    votes: tuple[Vote, ...] = ()
    scope: tuple[str, ...] = ()
    position: int = 0

    @property
    def key(self) -> str:
        """Unique in a run. Work that two parts of a method share records the same key twice, and counts once."""
        identity = self.metric, self.model, self.unit, self.item, sorted(self.tags.items()), self.call
        return msgspec.json.encode((self.scope, self.position, identity)).decode()

    @property
    def digest(self) -> bytes:
        return digest(self.key.encode())

    def get(self, name: str) -> str | None:
        """One of `FIELDS`, or else a tag."""
        return getattr(self, name) if name in FIELDS else self.tags.get(name)


def checked_value(metric: str, value: object, bounds: Mapping[str, tuple[float, float]]) -> float | None:
    """A score's value as a float. Booleans count as 0 and 1."""
    if not isinstance(metric, str) or not metric.strip() or not metric.isprintable():
        raise InputError(f"A score needs the name of its metric first, as in score('right', True), not {metric!r:.80}.")
    if value is None:
        return None
    plain = value.item() if getattr(value, "shape", None) == () else value  # type: ignore[attr-defined]  # NumPy's
    if not isinstance(plain, numbers.Real) or not math.isfinite(plain):
        raise InputError(f"The score '{metric}' must be True, False or a finite number, not {value!r:.80}.")
    number, (low, high) = float(plain), bounds.get(metric, (-math.inf, math.inf))
    if not low <= round(number, 12) <= high:
        raise InputError(f"The score '{metric}' is {number:g}, but its metric runs from {low:g} to {high:g}.")
    return number


def checked_tags(metric: str, tags: Mapping[str, object]) -> dict[str, str]:
    """Tags as text. One whose value is None is left out."""
    if taken := [name for name in (*FIELDS, "kind") if name in tags]:
        raise InputError(f"The score '{metric}' cannot have a tag named '{taken[0]}'. Give the tag another name.")
    return {label(name): label(value) for name, value in tags.items() if value is not None}


def checked_decider(metric: str, decided_by: DecidedBy) -> DecidedBy:
    if decided_by not in (known := get_args(DecidedBy)):
        raise InputError(f"The score '{metric}': decided_by must be one of {', '.join(known)}, not {decided_by!r:.80}.")
    return decided_by


def label(value: object) -> str:
    """A user's name for a scope, a unit, an item or a tag, as text that can be stored."""
    return well_formed(str(value))
