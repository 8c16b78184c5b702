"""What a history run keeps. Fields may be added, with defaults, and never removed."""

from typing import NamedTuple

import msgspec

from sparring.engine.scores import Score, Vote
from sparring.models.types import Outcome

LONGEST_KEPT = 500  # characters of a boxed answer; no longer one can be right


class Row(msgspec.Struct, frozen=True, array_like=True):
    """Where a sample lies in the user's file. `size` is its prompt's, in characters."""

    digest: str
    tier: int
    offset: int
    size: int


class Sources(msgspec.Struct):
    """The worlds' text, the names of those that each entry of `worlds` gave, and each player's judges.

    `former` holds the digests of the rows that have since been edited or taken out of the file, oldest first.
    """

    worlds: dict[str, str] = {}
    found: dict[str, list[str]] = {}
    file: str | None = None
    rows: list[Row] = []
    panels: dict[str, list[str]] = {}
    former: list[str] = []


class Facts(msgspec.Struct, frozen=True):
    """All that scoring needs of a sample, so that it never loads a log.

    `asked_as` is the key of an earlier sample with the same messages, whose calls this one shares.
    """

    id: str
    digest: str
    world: str
    family: str
    events: int
    asked_as: str = ""
    depth: int | None = None


class Attempt(msgspec.Struct, frozen=True, array_like=True):
    """One reply to one sample. `given` is its boxed answer, and `correct` is by value.

    If a later release's comparer marks it otherwise, a second record follows the first, and the last one counts.
    """

    sample: str
    repeat: int
    outcome: Outcome
    given: str | None
    correct: bool
    call: int


class Ruling(msgspec.Struct, frozen=True):
    """A panel on one attempt. `failure` is the class that most of those who found it wrong named."""

    votes: list[Vote]
    failure: str | None


class Cause(msgspec.Struct, frozen=True):
    """The mistake that reproduces a wrong answer, if any, and whether one also reproduces that answer's decoy."""

    mistake: str | None = None
    failure: str | None = None
    record: int = 0
    decoy_matched: bool = False


class Evidence(NamedTuple):
    """What the report shows beside an attempt's score. It is not stored."""

    score: Score
    attempt: Attempt
    cause: Cause | None
