"""Houseboats behind one tiered electricity meter, where what one of them uses sets the price that the next pays.

Entities: houseboats.
Time unit: the week.
Event types: draws, solar exports, payments and rebillings.
State variables: each houseboat's amount owed and net usage; the shared meter.
Transition constraints: the meter never runs below 0, and nobody pays or passes on more than they owe.
Validity rules: entries are withdrawn, corrected and posted late; forecasts, meter tests and repeats do not count.
Noise: talk of moorings, ducks and fuses.
Difficulty knobs: 3 to 7 houseboats; the tiers; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every week.
"""

from bisect import bisect
from dataclasses import dataclass
from random import Random
from typing import Self

THEME = "utility billing"
SETTING = "This is the channel of a marina that bills houseboats for power. Power is in kWh, and money is in pence."
TIME_UNIT = "week"
SPEAKERS = ["Ailsa", "Barnaby", "Esme", "Jonas", "Meera", "Rufus", "Tamsin"]
ENTITIES = {
    "houseboat": {
        "plural": "houseboats",
        "names": ["Bulrush", "Dabchick", "Halcyon", "Kingcup", "Moorhen", "Otter", "Periwinkle", "Teasel", "Wagtail"],
        "cast": (3, 7),
    },
}
VARIABLES = {
    "owed": {"of": "houseboat", "noun": "amount owed", "start": (150, 900)},
    "usage": {"of": "houseboat", "noun": "net usage", "start": (40, 300)},
}
FIELDS = {
    "boat": ("houseboat", "houseboat"),
    "payer": ("houseboat", "new payer"),
    "kwh": ("number", "energy"),
    "amount": ("number", "amount"),
}
RULES = [
    "All the houseboats share one meter, which starts at 0. Each kWh on it has a price: 2 pence for the 1st to the "
    "80th, 3 for the 81st to the 160th, 5 for the 161st to the 240th, and 8 from the 241st on.",
    "At the very end of every week, the meter's reading is halved, rounded down. Nobody is credited for that.",
]
PHRASES = {
    "report": ["From the pontoon: {event}.", "The harbour office has it that {event}."],
    "late": ["The logger has caught up with {when}, when {event}.", "A soggy note from {when} tells us that {event}."],
    "draft": [
        "Depending on the weather, we might {plan}. Don't bill anything.",
        "The residents' committee is mulling whether to {plan}.",
        "It crossed my mind to {plan}, but I did not.",
    ],
    "drill": [
        'The electrician fed the logger a fake reading: "{event}".',
        "On the specimen bill, which is all invented, {event}.",
        "To show the relief warden the ropes, let's pretend that {event}.",
    ],
    "duplicate": [
        "The logger sent {ref} twice: {event}.",
        "Pinning {who}'s {ref} on the noticeboard as well: {event}.",
        "{event}. No need to bill it again, it is {ref}.",
    ],
    "retract": [
        "A loose wire made the logger invent {ref}. It did not happen.",
        "{who}'s {ref} was at the marina upstream, so I have taken it out.",
        "Rub out the {noun} in {ref}, which never took place.",
    ],
    "undo": ["Pay no heed to my {ref}, I read the wrong column.", "The warden has revoked {who}'s message {ref}."],
    "correct": [
        "I went back with a torch, and the {field} for {ref} is {new}.",
        "The ink had run on {ref}: the {field} is {new} rather than {old}.",
        "The office copy of {who}'s {ref} gives the {field} as {new}.",
    ],
    "redate": ["The logger's clock was off, and {ref} really happened {on} {when}."],
    "chatter": [
        "There are {number} ducks on the slipway.",
        "{houseboat} has a fresh coat of paint.",
        "Who took the reading for {ref}?",
        "The pontoon is slippery, so go carefully.",
        "The cat from {houseboat} is in the office again.",
        "We have {number} spare fuses.",
        "The lock keeper says hello.",
        "{houseboat} could do with a new fender.",
        "The barbecue is on, whatever the weather.",
        "A swan is nesting by the meter shed.",
    ],
}


def _price_of(reading: int) -> int:
    """Of all the kWh up to a reading of the meter."""
    if reading <= 160:
        return 2 * reading + max(0, reading - 80)
    return 400 + 5 * (reading - 160) + 3 * max(0, reading - 240)


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.boats, self.owed, self.usage = cast["houseboat"], opening["owed"], opening["usage"]
        self.meter = 0
        self.draws: dict[str, list[tuple[int, int]]] = {boat: [] for boat in self.boats}  # the meter before and after

    def turn(self, boat: str, kwh: int) -> None:
        """Run the meter forwards, or backwards if `kwh` is negative."""
        self.owed[boat] += _price_of(self.meter + kwh) - _price_of(self.meter)
        self.usage[boat] += kwh
        self.meter += kwh

    def close(self) -> None:
        self.meter //= 2

    def invariant(self) -> bool:
        return self.meter >= 0


@dataclass
class Draw:
    """The meter goes up by the energy, which is added to the houseboat's net usage. The price of each kWh that this
    puts on the meter is added to its amount owed."""

    boat: str
    kwh: int

    NOUN = "draw", "draws"
    SAY = (
        "{boat} drew {kwh} kWh",
        "the heater on {boat} drew {kwh} kWh from the shore line",
        "we logged a draw of {kwh} kWh by {boat}",
        "{boat} used {kwh} kWh of shore power",
    )
    PLAN = "let {boat} draw {kwh} kWh", "supply {boat} with {kwh} kWh"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.boats), rng.randint(12, 110))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.draws[self.boat].append((state.meter, state.meter + self.kwh))
        state.turn(self.boat, self.kwh)


@dataclass
class Export:
    """The meter, which must read at least the energy, goes down by it, and so does the houseboat's net usage. The price
    of each kWh that this takes off the meter comes off its amount owed. Both figures may go below 0."""

    boat: str
    kwh: int

    NOUN = "export", "exports"
    SAY = (
        "{boat} exported {kwh} kWh",
        "the panels on {boat} fed {kwh} kWh back",
        "we logged an export of {kwh} kWh by {boat}",
        "{boat} sent {kwh} kWh of solar power back to shore",
    )
    PLAN = "let {boat} export {kwh} kWh", "take {kwh} kWh of solar power back from {boat}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.boats), rng.randint(10, 100))

    def guard(self, state: State) -> bool:
        return self.kwh <= state.meter

    def apply(self, state: State) -> None:
        state.turn(self.boat, -self.kwh)


@dataclass
class Payment:
    """The amount comes off the houseboat's amount owed, which must be at least that much."""

    boat: str
    amount: int

    NOUN = "payment", "payments"
    SAY = (
        "{boat} paid {amount} pence",
        "we took a payment of {amount} pence from {boat}",
        "the skipper of {boat} paid {amount} pence off the bill",
        "a payment of {amount} pence came in from {boat}",
    )
    PLAN = "collect {amount} pence from {boat}", "ask {boat} for a payment of {amount} pence"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        boat = rng.choice(state.boats)
        owed = state.owed[boat]
        return cls(boat, rng.randint(owed // 3, owed)) if owed >= 90 else None

    def guard(self, state: State) -> bool:
        return self.amount <= state.owed[self.boat]

    def apply(self, state: State) -> None:
        state.owed[self.boat] -= self.amount


@dataclass
class Rebilling:
    """The amount moves from the houseboat's amount owed, which must be at least that much, to that of the new payer,
    which must be another houseboat."""

    boat: str
    payer: str
    amount: int

    NOUN = "rebilling", "rebillings"
    SAY = (
        "we rebilled {amount} pence from {boat} to {payer}",
        "{payer} took on {amount} pence of the bill of {boat}",
        "a rebilling shifted {amount} pence of debt from {boat} to {payer}",
        "{boat} had {amount} pence of its bill rebilled to {payer}",
    )
    PLAN = "rebill {amount} pence from {boat} to {payer}", "have {payer} take on {amount} pence of the bill of {boat}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        boat, payer = rng.sample(state.boats, 2)
        return cls(boat, payer, rng.randint(30, 400))

    def guard(self, state: State) -> bool:
        return self.boat != self.payer and self.amount <= state.owed[self.boat]

    def apply(self, state: State) -> None:
        state.owed[self.boat] -= self.amount
        state.owed[self.payer] += self.amount


def dear_energy(state: State, boat: str) -> tuple[int, int]:
    """Take all the kWh that {boat} draws up to the end of {time}, and leave its exports aside. How many of them are
    priced at 8 pence, and how many at 5?"""
    above = [sum(max(0, after - max(before, edge)) for before, after in state.draws[boat]) for edge in (240, 160)]
    return above[0], above[1] - above[0]


def flat_tariff(state: State, boat: str, price: int) -> tuple[str, int]:
    """Take all the draws of {boat} up to the end of {time}, and leave its exports aside. At a flat {price} pence a kWh,
    would their total price be higher or lower than it really is, and by how much?"""
    gap = sum(price * (after - before) - _price_of(after) + _price_of(before) for before, after in state.draws[boat])
    return "higher" if gap > 0 else "lower", abs(gap)


def affordable_draw(state: State, boat: str, limit: int) -> tuple[int, int] | None:
    """Right after the end of {time}, what is the largest whole number of kWh that {boat} could draw and still owe no
    more than {limit} pence? What would it then owe?"""
    if (budget := limit - state.owed[boat]) < 0:
        return None
    readings = range(state.meter + 1, state.meter + budget)
    kwh = bisect(readings, _price_of(state.meter) + budget, key=_price_of)
    state.turn(boat, kwh)
    return kwh, state.owed[boat]


EVENTS = {Draw: 9, Export: 4, Payment: 3, Rebilling: 2}
QUESTIONS = {
    dear_energy: {"family": "profile", "form": "kWh at 8 pence, kWh at 5 pence", "boat": "houseboat"},
    flat_tariff: {"family": "comparison", "form": "higher or lower, difference", "boat": "houseboat", "price": (3, 6)},
    affordable_draw: {
        "family": "counterfactual",
        "form": "kWh, amount owed",
        "boat": "houseboat",
        "limit": (900, 2500),
    },
}
