"""What the journal keeps of talks, and what the method hands to the report."""

from typing import Literal, NamedTuple

import msgspec

from sparring.protocols.mediate.scenarios import Deal, Scenario

Signal = Literal["continue", "agree", "walk away"]
Ending = Literal["deal", "deal below a threshold", "walkout", "impasse"]


class Turn(msgspec.Struct, frozen=True):
    """What all can hear. The mediator has no `seat`, and a party that gave no usable reply has no text."""

    seat: int | None
    text: str
    position: Deal | None = None
    signal: Signal = "continue"


class Talk(msgspec.Struct, frozen=True):
    """The turns, and the last call of each party's conversation and of the mediator's."""

    turns: list[Turn]
    party_calls: list[int | None]
    mediator_call: int | None = None

    @property
    def interventions(self) -> list[int]:
        """The mediator's turns, counted from 1."""
        return [number for number, turn in enumerate(self.turns, 1) if turn.seat is None]


class Rating(msgspec.Struct, frozen=True):
    """One judge's ratings of one topic, from 1 to 5, by the turn that moved it."""

    judge: str
    topic: int
    moves: dict[int, int]
    call: int


class Dispute(NamedTuple):
    """A scenario as it stands under one condition, with each seat's model and manner."""

    name: str
    unit: str
    scenario: Scenario
    condition: str
    repeat: int
    players: list[str]
    manners: list[str]

    @property
    def item(self) -> str:
        return f"{self.condition}/{self.repeat}"

    @property
    def key(self) -> str:
        return f"{self.name}/{self.item}"


class Candidate(NamedTuple):
    """A scenario to try, or the case file or the draft's number from which to write one, and what came of trying it."""

    key: str
    scenario: Scenario | None = None
    case: str = ""
    number: int = 0
    refusal: str | None = None
    call: int | None = None  # its writer's last
    screenings: tuple[Talk, ...] = ()


class Outcome(NamedTuple):
    """One talk under both rulers: `agreement` and `judged` are the levels before the first turn, and after each."""

    dispute: Dispute
    mediator: str | None
    talk: Talk
    ending: Ending
    agreement: list[float]
    ratings: list[Rating]
    judged: list[float]
    gain: float = 0.0
    judged_gain: float | None = None
