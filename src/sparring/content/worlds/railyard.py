"""A rail yard of dead-end sidings, where the last wagon in is the first out and shunting reverses their order.

Entities: sidings.
Time unit: the shift.
Event types: arrivals, shunts, extractions and trains.
State variables: each siding's standing weight and dispatched weight; the wagons in it, in order.
Transition constraints: a siding holds 8 wagons, and only the front one can move.
Validity rules: entries are withdrawn, corrected and posted late; plans, simulator runs and repeats do not count.
Noise: talk of points, lamps and the weather.
Difficulty knobs: 3 to 6 sidings; the weights in EVENTS.
Question operators: all, and three on the order of the wagons.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

ROOM = 8
CUTS = {"one wagon": 1, "two wagons": 2, "three wagons": 3}
THEME = "rail yard"
SETTING = "This is the shunters' channel of a rail yard whose sidings are dead ends. All weights are in tonnes."
TIME_UNIT = "shift"
SPEAKERS = ["Gwen", "Stan", "Adaeze", "Milos", "Rita", "Joaquin", "Bert"]
ENTITIES = {
    "siding": {
        "plural": "sidings",
        "names": ["Coal Road", "Mill Spur", "Long Dock", "Quarry Line", "Gas Works", "Cattle Bank", "Old Wharf"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "standing": {"of": "siding", "noun": "standing weight", "start": (15, 90)},
    "dispatched": {"of": "siding", "noun": "dispatched weight", "start": 0},
}
FIELDS = {
    "siding": ("siding", "siding"),
    "origin": ("siding", "origin"),
    "destination": ("siding", "destination"),
    "tonnes": ("number", "weight"),
    "limit": ("number", "limit"),
    "cut": (list(CUTS), "cut"),
}
RULES = [
    "A siding holds a row of at most 8 wagons. A wagon that enters it becomes the front one, and only the front one "
    "can leave. Each siding starts with a single wagon, which weighs its opening standing weight.",
    "A siding's standing weight is the weight of the wagons in it. When a wagon is dispatched, it leaves the yard, and "
    "its weight is added to the dispatched weight of the siding that it was in.",
]
PHRASES = {
    "report": ["From the ground frame: {event}.", "{event}, brakes pinned down."],
    "late": ["The shunter's card for {when} has turned up: {event}.", "The radio was out {on} {when}, when {event}."],
    "draft": [
        "If control gives us a path, we might {plan}. Stand by.",
        "One way round it would be to {plan}. Just a thought.",
        "We were set to {plan}, but it was called off.",
    ],
    "drill": [
        'On the training simulator only: "{event}".',
        "For the rules exam, suppose that {event}.",
        "Made-up message to check the radios: {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the signal box: {event}.",
        "{event}. That's the move in {ref}, not another.",
        "Control asked what {who} called in as {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that was the other yard.",
        "The {noun} in {ref} never took place. Wipe it off the board.",
        "I walked the line, and {who}'s {ref} didn't happen.",
    ],
    "undo": ["Disregard my {ref}, I had the wrong card.", "The yard master has overruled {who}'s message {ref}."],
    "correct": [
        "The card for {ref} gives the {field} as {new}, so use that.",
        "Crackly radio on {ref}: the {field} is {new}, not {old}.",
        "{who} chalked up the wrong {field} for {ref}. It is {new}.",
    ],
    "redate": ["The signal box has {ref} down for {when}, and that is right."],
    "chatter": [
        "The lamp at the end of {siding} is out.",
        "It's {number} paces from the hut to the frame.",
        "A fox has moved in behind {siding}.",
        "The points need greasing.",
        "Who has the card for {ref}?",
        "Frost is forecast, so mind the steps.",
        "There are {number} enthusiasts on the footbridge.",
        "The weeds along {siding} are waist high.",
        "The kettle in the hut has died.",
        "New gloves are in the stores.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.sidings, self.standing, self.dispatched = cast["siding"], opening["standing"], opening["dispatched"]
        self.wagons = {siding: [self.standing[siding]] for siding in self.sidings}  # weights, with the front one last

    def can_move(self, origin: str, destination: str, count: int) -> bool:
        return origin != destination and count <= min(len(self.wagons[origin]), ROOM - len(self.wagons[destination]))

    def move(self, origin: str, destination: str, count: int) -> None:
        moved = [self.wagons[origin].pop() for _ in range(count)]
        self.wagons[destination] += moved
        self.standing[origin] -= sum(moved)
        self.standing[destination] += sum(moved)

    def dispatch(self, siding: str, limit: int) -> int:
        """Send off as many front wagons as the limit allows, and give their weight."""
        row, weight = self.wagons[siding], 0
        while row and weight + row[-1] <= limit:
            weight += row.pop()
        self.standing[siding] -= weight
        self.dispatched[siding] += weight
        return weight

    def blockers(self, siding: str) -> int:
        """How many wagons stand in front of the heaviest."""
        return self.wagons[siding][::-1].index(max(self.wagons[siding]))

    def invariant(self) -> bool:
        return all(len(row) <= ROOM and sum(row) == self.standing[siding] for siding, row in self.wagons.items())


@dataclass
class Arrival:
    """One wagon of that weight enters the siding, which must have room for it."""

    siding: str
    tonnes: int

    NOUN = "arrival", "arrivals"
    SAY = (
        "a wagon of {tonnes} tonnes arrived in {siding}",
        "{siding} took an arrival of {tonnes} tonnes",
        "the trip engine left a new {tonnes} tonne wagon in {siding}",
        "we put an arriving wagon of {tonnes} tonnes into {siding}",
    )
    PLAN = "take a new wagon of {tonnes} tonnes into {siding}", "offer {siding} for an arrival of {tonnes} tonnes"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.sidings), rng.randint(12, 95))

    def guard(self, state: State) -> bool:
        return len(state.wagons[self.siding]) < ROOM

    def apply(self, state: State) -> None:
        state.wagons[self.siding].append(self.tonnes)
        state.standing[self.siding] += self.tonnes


@dataclass
class Shunt:
    """That many wagons move from the origin to a different siding, one at a time, so their order is reversed. The
    origin must hold that many, and the destination must have room for them all."""

    origin: str
    destination: str
    cut: str

    NOUN = "shunt", "shunts"
    SAY = (
        "we shunted {cut} from {origin} to {destination}",
        "the pilot engine shunted {cut} out of {origin} into {destination}",
        "a shunt took {cut} from {origin} over to {destination}",
        "{destination} received {cut} in a shunt from {origin}",
    )
    PLAN = "shunt {cut} from {origin} to {destination}", "move {cut} out of {origin} into {destination}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.sidings), rng.choice(state.sidings), rng.choice(list(CUTS)))

    def guard(self, state: State) -> bool:
        return state.can_move(self.origin, self.destination, CUTS[self.cut])

    def apply(self, state: State) -> None:
        state.move(self.origin, self.destination, CUTS[self.cut])


@dataclass
class Extraction:
    """The heaviest wagon in the origin is dug out; of those that tie, it is the one nearest the front. Any wagons in
    front of it move to the destination, one at a time, and stay there. Then it is dispatched. The origin must hold a
    wagon, and the destination must be a different siding with room for all that move."""

    origin: str
    destination: str

    NOUN = "extraction", "extractions"
    SAY = (
        "we extracted the heaviest wagon from {origin}, clearing the way into {destination}",
        "an extraction from {origin} used {destination} for any wagons in the way",
        "the heaviest wagon in {origin} was extracted, with {destination} taking any in front",
        "the crew made an extraction from {origin}, setting aside into {destination}",
    )
    PLAN = (
        "extract the heaviest wagon from {origin}, setting aside into {destination}",
        "use {destination} to clear the way for an extraction from {origin}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.sidings), rng.choice(state.sidings))

    def guard(self, state: State) -> bool:
        occupied = bool(state.wagons[self.origin])
        return occupied and state.can_move(self.origin, self.destination, state.blockers(self.origin))

    def apply(self, state: State) -> None:
        state.move(self.origin, self.destination, state.blockers(self.origin))
        state.dispatch(self.origin, state.wagons[self.origin][-1])


@dataclass
class Train:
    """Wagons are dispatched from the front of the siding, one at a time, until it is empty or the next would take the
    train's weight above the limit. It must take at least one wagon."""

    siding: str
    limit: int

    NOUN = "train", "trains"
    SAY = (
        "a train with a limit of {limit} tonnes left from {siding}",
        "we made up a train from {siding}, limited to {limit} tonnes",
        "{siding} sent off a train under a {limit} tonne limit",
        "a train allowed up to {limit} tonnes drew its wagons from {siding}",
    )
    PLAN = "run a train of up to {limit} tonnes from {siding}", "clear {siding} with a train limited to {limit} tonnes"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.sidings), rng.randint(50, 190))

    def guard(self, state: State) -> bool:
        return bool(state.wagons[self.siding]) and state.wagons[self.siding][-1] <= self.limit

    def apply(self, state: State) -> None:
        state.dispatch(self.siding, self.limit)


EVENTS = {Arrival: 9, Shunt: 8, Extraction: 2, Train: 3.5}


def buried_wagon(state: State, siding: str) -> tuple[int, int] | None:
    """At the end of {time}, find the heaviest wagon in {siding}; of those that tie, take the one nearest the front. How
    many wagons stand in front of it, and what do they weigh together?"""
    count = state.blockers(siding) if state.wagons[siding] else 0
    return (count, sum(state.wagons[siding][-count:])) if count else None


def trains_to_clear(state: State, siding: str, limit: int) -> tuple[int, int] | None:
    """Once {time} has ended, trains with a limit of {limit} tonnes leave from {siding} until it is empty, and nothing
    else happens. How many trains does that take, and what does the last one weigh?"""
    trains = []
    while weight := state.dispatch(siding, limit):
        trains.append(weight)
    return (len(trains), trains[-1]) if trains else None


def greedy_train(state: State) -> tuple[str, int] | None:
    """Once {time} has ended, an engine takes four wagons, one at a time. Each time it takes the heaviest of the front
    wagons of all the sidings; of sidings that tie, it goes to the one listed first. From which siding does the fourth
    come, and what do the four weigh together?"""
    if sum(map(len, state.wagons.values())) < 4:
        return None
    weight = 0
    for _ in range(4):
        siding = max(state.sidings, key=lambda each: state.wagons[each][-1:])
        weight += state.wagons[siding].pop()
    return siding, weight


QUESTIONS = {
    buried_wagon: {"family": "locating", "form": "wagons, weight", "siding": "siding"},
    trains_to_clear: {"family": "counterfactual", "form": "trains, weight", "siding": "siding", "limit": (100, 180)},
    greedy_train: {"family": "ranking", "form": "siding, weight"},
}
