"""A quay shared out like memory, where each ship splits the tightest gap that fits and gaps merge when ships leave.

Entities: shipping lines.
Time unit: the day.
Event types: arrivals, sailings, re-berthings and payments.
State variables: each line's moored length and debt; where each ship lies.
Transition constraints: a ship needs one unbroken gap, and a payment stays within the debt.
Validity rules: entries are withdrawn, corrected and posted late; enquiries, exercises and repeats do not count.
Noise: talk of cranes, fenders and gulls.
Difficulty knobs: 3 to 6 lines; the weights in EVENTS.
Question operators: all, and three on the gaps.
Answer program: each event's guard and apply.
"""

from bisect import insort
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Self

QUAY = 600
THEME = "berth allocation"
SETTING = "This is the berthing office's channel at a port with one quay. Lengths are in metres, and dues in crowns."
TIME_UNIT = "day"
SPEAKERS = ["Torben", "Alma", "Jamal", "Britt", "Nuno", "Freya", "Casimir"]
ENTITIES = {
    "line": {
        "plural": "lines",
        "names": ["Baltic Star", "Red Ensign", "Kestrel Marine", "Norvik", "Blue Anchor", "Solent Freight"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "moored": {"of": "line", "noun": "moored length", "start": 0},
    "debt": {"of": "line", "noun": "debt", "start": (40, 260)},
}
FIELDS = {
    "line": ("line", "line"),
    "metres": ("number", "length"),
    "crowns": ("number", "amount"),
    "ship": ("record", "ship"),
}
RULES = [
    "The quay runs from mark 0 to mark 600, and is empty when the log starts. A gap is a whole stretch of free quay "
    "between two ships, or a ship and an end, or the two ends. So free stretches that touch are one gap. Ships need no "
    "space between them.",
    "To be berthed, a ship takes the shortest gap that is at least its length; of gaps that tie, the one nearest mark "
    "0. It lies at the end of that gap that is nearer mark 0, and its position is the mark at which that gap began. "
    "Each berthing adds a tenth of the position, rounded down, to the debt of the ship's line.",
    "A ship is known by the number of the record that reported its arrival. A line's moored length is the sum of the "
    "lengths of its ships at the quay.",
]
PHRASES = {
    "report": ["From the quay: {event}.", "{event}, it's on the plan."],
    "late": ["The quay book for {when} shows that {event}.", "The night man forgot to say {on} {when} that {event}."],
    "draft": [
        "An agent is asking whether we could {plan}. No answer given.",
        "Weather permitting, we might {plan}. Don't count on it.",
        "We were ready to {plan}, but it came to nothing.",
    ],
    "drill": [
        'Dummy line for the new planning screen: "{event}".',
        "For the security exercise, pretend that {event}.",
        "Invented case for the trainee: {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for customs: {event}.",
        "{event}. The agent sent {ref} through a second time.",
        "The stevedores asked what {who} put in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that was at the port across the bay.",
        "The {noun} in {ref} never took place. Rub it off the plan.",
        "The quay book has nothing for {who}'s {ref}, so it comes out.",
    ],
    "undo": ["Disregard my {ref}, I had an old plan up.", "The port captain has set aside {who}'s message {ref}."],
    "correct": [
        "The papers for {ref} give the {field} as {new}, so use that.",
        "Slip in {ref}: the {field} is {new}, not {old}.",
        "{who} took down the wrong {field} for {ref}. It is {new}.",
    ],
    "redate": ["The quay book has {ref} {on} {when}, and that is right."],
    "chatter": [
        "The gulls have got into the bins again.",
        "{line} has a new agent in town.",
        "We have {number} spare fenders.",
        "The big crane is being painted.",
        "Who has the papers for {ref}?",
        "{line} sent us a calendar.",
        "Gusts of {number} knots are forecast.",
        "Life jackets on near the edge, please.",
        "{line} is changing its funnel colours.",
        "The canteen has kippers.",
    ],
}


class Ship(NamedTuple):
    position: int
    length: int
    line: str


class State:
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.lines, self.moored, self.debt = cast["line"], opening["moored"], opening["debt"]
        self.ships: dict[int, Ship] = {}
        self.gaps = [(QUAY, 0)]  # each one's length and start, sorted, so the first that fits is the one to take

    def berth(self, number: int, line: str, length: int) -> None:
        for room, start in self.gaps:
            if room >= length:
                self.gaps.remove((room, start))
                if room > length:
                    insort(self.gaps, (room - length, start + length))
                self.ships[number] = Ship(start, length, line)
                self.moored[line] += length
                self.debt[line] += start // 10
                return

    def freed(self, ship: Ship) -> list[tuple[int, int]]:
        """The gaps as they would be without this ship."""
        start, end, apart = ship.position, ship.position + ship.length, []
        for room, mark in self.gaps:
            if mark + room == start:
                start = mark
            elif mark == end:
                end += room
            else:
                apart.append((room, mark))
        insort(apart, (end - start, start))
        return apart

    def cast_off(self, number: int) -> Ship:
        ship = self.ships.pop(number)
        self.gaps = self.freed(ship)
        self.moored[ship.line] -= ship.length
        return ship

    def invariant(self) -> bool:
        return sum(room for room, _ in self.gaps) + sum(self.moored.values()) == QUAY and min(self.debt.values()) >= 0


@dataclass
class Arrival:
    """A new ship of the line is berthed, so some gap must be long enough. Its length is added to the line's debt, on
    top of what the berthing adds."""

    line: str
    metres: int

    NOUN = "arrival", "arrivals"
    SAY = (
        "a {metres} metre ship of {line} arrived",
        "{line} brought in a ship of {metres} metres",
        "we had an arrival of {metres} metres for {line}",
        "a new ship of {line} tied up, {metres} metres long",
    )
    PLAN = "take a {metres} metre ship of {line}", "find room for {line} to bring in {metres} metres of ship"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lines), rng.randint(25, 130))

    def guard(self, state: State) -> bool:
        return bool(state.gaps) and self.metres <= state.gaps[-1][0]

    def apply(self, state: State) -> None:
        state.berth(state.record, self.line, self.metres)
        state.debt[self.line] += self.metres


@dataclass
class ShipEvent:
    """What sailings and re-berthings share."""

    ship: int

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.ships))) if state.ships else None

    def guard(self, state: State) -> bool:
        return self.ship in state.ships


@dataclass
class Sailing(ShipEvent):
    """The ship, which must be at the quay, leaves for good. No other ship moves."""

    NOUN = "sailing", "sailings"
    SAY = (
        "ship {ship} sailed",
        "the ship that arrived in {ship} put to sea",
        "we logged the sailing of ship {ship}",
        "ship {ship} cast off and left port",
    )
    PLAN = "let ship {ship} sail", "send ship {ship} to sea"

    def apply(self, state: State) -> None:
        state.cast_off(self.ship)


@dataclass
class Reberthing(ShipEvent):
    """The ship, which must be at the quay, frees its stretch and is then berthed again, perhaps in the same place.
    Only the berthing adds to the debt."""

    NOUN = "re-berthing", "re-berthings"
    SAY = (
        "we re-berthed ship {ship}",
        "the tugs re-berthed the ship that arrived in {ship}",
        "ship {ship} went through a re-berthing",
        "a re-berthing of ship {ship} was carried out",
    )
    PLAN = "re-berth ship {ship}", "have the tugs berth ship {ship} afresh"

    def apply(self, state: State) -> None:
        ship = state.cast_off(self.ship)
        state.berth(self.ship, ship.line, ship.length)


@dataclass
class Payment:
    """The amount comes off the line's debt, which must be at least that much."""

    line: str
    crowns: int

    NOUN = "payment", "payments"
    SAY = (
        "{line} paid {crowns} crowns",
        "a payment of {crowns} crowns came from {line}",
        "we received {crowns} crowns in dues from {line}",
        "the agent for {line} made a payment of {crowns} crowns",
    )
    PLAN = "ask {line} to pay {crowns} crowns", "collect {crowns} crowns from {line}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lines), rng.randint(20, 320))

    def guard(self, state: State) -> bool:
        return self.crowns <= state.debt[self.line]

    def apply(self, state: State) -> None:
        state.debt[self.line] -= self.crowns


EVENTS = {Arrival: 11, Sailing: 6, Reberthing: 2.5, Payment: 4}


def ships_that_fit(state: State, metres: int) -> tuple[int, int] | None:
    """Once {time} has ended, ships of {metres} metres each arrive until no more can be berthed, and nothing else
    happens. How many are berthed, and how long is the longest gap that is left?"""
    count = sum(room // metres for room, _ in state.gaps)
    return (count, max(room % metres for room, _ in state.gaps)) if count else None


def best_sailing(state: State) -> tuple[str, int] | None:
    """Once {time} has ended, one ship is to sail, chosen so that the longest gap afterwards is as long as it can be. Of
    ships that tie, it is the one nearest mark 0. Which line's ship is it, and how long is that gap?"""
    longest = {ship: state.freed(ship)[-1][0] for ship in sorted(state.ships.values())}
    best = max(longest, key=longest.__getitem__, default=None)
    return (best.line, longest[best]) if best else None


def compaction(state: State) -> tuple[int, int]:
    """Once {time} has ended, the ships slide towards mark 0, keeping their order, until no free quay is left between
    mark 0 and any ship. How many ships move, and how many metres do they move in all?"""
    moves = [sum(room for room, start in state.gaps if start < ship.position) for ship in state.ships.values()]
    return sum(move > 0 for move in moves), sum(moves)


QUESTIONS = {
    ships_that_fit: {"family": "counterfactual", "form": "ships, metres", "metres": (20, 60)},
    best_sailing: {"family": "locating", "form": "line, metres"},
    compaction: {"family": "aggregation", "form": "ships, metres"},
}
