"""A haulage fleet on one trunk road, where a trip's length and cost depend on where the lorry last stopped.

Entities: lorries, and the depots along the road.
Time unit: the day.
Event types: hauls, empty runs, refuellings, tanker drops and services.
State variables: each lorry's fuel level, mileage since service and location; each depot's pallets, diesel and milepost.
Transition constraints: a trip needs the fuel and the load, and no lorry sets off while its service is due.
Validity rules: entries are withdrawn, corrected and posted late; ideas, tracker tests and repeats do not count.
Noise: traffic, keys and the weather.
Difficulty knobs: 3 to 6 lorries and 3 to 5 depots; the weights in EVENTS.
Question operators: all, over fuel, mileage, pallets, diesel stocks, loads and litres.
Answer program: each event's guard and apply. Nothing happens overnight.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "haulage fleet"
SETTING = (
    "This is the traffic office channel of a haulage firm whose depots lie along one road. Its lorries go by their "
    "nicknames. Fuel is in litres, distances are in miles and loads are in pallets."
)
TIME_UNIT = "day"
SPEAKERS = ["Dermot", "Shaz", "Piotr", "Lorna", "Kwame", "Baz", "Imran", "Tess", "Andrei"]
ENTITIES = {
    "lorry": {
        "plural": "lorries",
        "names": ["Bluebell", "Goliath", "Rusty", "Duchess", "Thunder", "Magpie", "Old Faithful", "Bumble", "Nomad"],
        "cast": (3, 6),
    },
    "depot": {
        "plural": "depots",
        "names": ["Ashcombe", "Brackwell", "Corley", "Dunmere", "Eastwick", "Fenby", "Garsdale", "Holbeck"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "fuel": {"of": "lorry", "noun": "fuel level", "start": (90, 280)},
    "mileage": {"of": "lorry", "noun": "mileage since service", "start": (0, 520)},
    "location": {"of": "lorry", "noun": "location", "start": "Corley"},
    "pallets": {"of": "depot", "noun": "pallet count", "start": (40, 170)},
    "diesel": {"of": "depot", "noun": "diesel stock", "start": (150, 650)},
    "milepost": {"of": "depot", "noun": "milepost", "start": 0, "ask": False},
}
FIELDS = {
    "lorry": ("lorry", "lorry"),
    "depot": ("depot", "depot"),
    "destination": ("depot", "destination"),
    "load": ("number", "load"),
    "litres": ("number", "fuel quantity"),
}
RULES = [
    "A lorry's location is always a depot. Hauls and empty runs are trips. A trip starts from the lorry's location at "
    "that moment, and its destination, which must be another depot, becomes the new location at once.",
    "A trip's distance is the difference between the two depots' mileposts, and is added to the lorry's mileage since "
    "service. The trip takes distance x (30 + load) / 100 litres off its fuel level, rounded up: 70 miles with 12 "
    "pallets burn 30 litres. The lorry must have at least that much fuel.",
    "A lorry whose mileage since service is 700 or more is due a service, and cannot start a trip. A trip that starts "
    "below 700 may end above it.",
]
PHRASES = {
    "report": ["For the run sheet: {event}.", "{event}, no problems.", "Confirmed by phone: {event}."],
    "late": [
        "This turned up on a run sheet for {when}, stuffed behind a seat: {event}.",
        "We had no signal {on} {when}, which is why nobody logged then that {event}.",
        "Late one, dated {when}: {event}.",
    ],
    "draft": [
        "Depending on the roadworks, we might {plan}. Nothing is booked.",
        "The boss floated an idea, which was to {plan}. It hasn't been agreed.",
        "We were all set to {plan}, but that fell through.",
        "Just pricing up what it would cost to {plan}. Don't act on it.",
    ],
    "drill": [
        'Sending a dummy message to check the tracker feed: "{event}".',
        "For the trainee planner's exercise, pretend that {event}.",
        "Made-up line for the software demo: {event}.",
        "On the practice system only, nothing real: {event}.",
    ],
    "duplicate": [
        "Passing on {ref} again for the late desk: {event}.",
        "Accounts wanted the wording of {who}'s {ref}, so here it is: {event}.",
        "{event}. That's {ref} over again, my phone resent it.",
        "Same job as {ref}, not a new one: {event}.",
    ],
    "retract": [
        "Pull {ref}. I logged it off the planning board and it never went ahead.",
        "There's no trace of the {noun} in {who}'s {ref}. It didn't happen, so I'm striking it.",
        "The {noun} in {ref} was another firm's, not ours. Take it off the sheet.",
        "Crossed wires on {ref}: there was no such {noun}.",
    ],
    "undo": [
        "Forget my {ref}, I was reading last month's sheet.",
        "The transport manager has overruled {who}'s {ref}, so ignore that message.",
        "I spoke too soon in {ref}. Carry on as if I hadn't sent it.",
    ],
    "correct": [
        "The signed sheet for {ref} gives the {field} as {new}, so go with that.",
        "It was a bad line when I took down {ref}. The {field} was {new}, not {old}.",
        "{who} has the wrong {field} in {ref}. It should be {new}.",
        "Change the {field} on the {noun} in {ref} from {old} to {new}, my typo.",
    ],
    "redate": [
        "The paperwork shows that the {noun} in {ref} was {on} {when}. Move it to then.",
        "{who} put {ref} under the wrong date. It happened {on} {when}.",
    ],
    "chatter": [
        "Queues of {number} minutes on the ring road at {depot}.",
        "Who's got the spare keys for {lorry}?",
        "The radio in {lorry} only picks up the cricket.",
        "Fog warning out for the hills above {depot}.",
        "The burger van at {depot} has put its prices up.",
        "Tacho cards to the office by Friday, please.",
        "Ta for {ref}, I was about to ask.",
        "Someone has drawn a smiley in the dirt on {lorry}.",
        "{number} people have signed up for the Christmas do.",
        "The gate buzzer at {depot} is broken, so lean on the horn.",
        "Kettle's on if anyone is passing the office.",
        "A spotter's photo of {lorry} has {number} likes.",
    ],
}
EMPTY_RATE, TANK, SERVICE_FROM, SERVICE_DUE = 30, 400, 300, 700


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """Space the depots along the road, and park each lorry at one."""
    depots = cast["depot"]
    opening["milepost"].update(zip(depots, sorted(rng.sample(range(0, 300, 10), len(depots))), strict=True))
    opening["location"].update({lorry: rng.choice(depots) for lorry in cast["lorry"]})


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.lorries, self.depots = cast["lorry"], cast["depot"]
        self.fuel, self.mileage, self.location = opening["fuel"], opening["mileage"], opening["location"]
        self.pallets, self.diesel, self.milepost = opening["pallets"], opening["diesel"], opening["milepost"]

    def trip(self, lorry: str, destination: str, load: int) -> tuple[int, int]:
        """Its miles and its litres."""
        miles = abs(self.milepost[destination] - self.milepost[self.location[lorry]])
        return miles, (miles * (EMPTY_RATE + load) + 99) // 100

    def can_drive(self, lorry: str, destination: str, load: int) -> bool:
        ready = self.mileage[lorry] < SERVICE_DUE and destination != self.location[lorry]
        return bool(ready and self.trip(lorry, destination, load)[1] <= self.fuel[lorry])

    def drive(self, lorry: str, destination: str, load: int) -> None:
        miles, litres = self.trip(lorry, destination, load)
        self.mileage[lorry] += miles
        self.fuel[lorry] -= litres
        self.location[lorry] = destination

    def invariant(self) -> bool:
        lowest = min(*self.fuel.values(), *self.pallets.values(), *self.diesel.values())
        return bool(lowest >= 0 and max(self.fuel.values()) <= TANK)


@dataclass
class Haul:
    """The lorry makes a trip with a load. The load comes off the pallet count of the depot that it leaves, which must
    have that many, and is added to the destination's."""

    lorry: str
    destination: str
    load: int

    NOUN = "haul", "hauls"
    SAY = (
        "{lorry} hauled {load} pallets to {destination}",
        "{lorry} pulled into {destination} and tipped {load} pallets",
        "{load} pallets went to {destination} on {lorry}",
        "we ran {lorry} to {destination} with {load} pallets aboard",
        "{destination} took in a load of {load} pallets brought by {lorry}",
    )
    PLAN = "send {lorry} to {destination} with {load} pallets", "have {lorry} haul {load} pallets to {destination}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lorries), rng.choice(state.depots), rng.randint(4, 52))

    def guard(self, state: State) -> bool:
        loaded = self.load <= state.pallets[state.location[self.lorry]]
        return loaded and state.can_drive(self.lorry, self.destination, self.load)

    def apply(self, state: State) -> None:
        state.pallets[state.location[self.lorry]] -= self.load
        state.pallets[self.destination] += self.load
        state.drive(self.lorry, self.destination, self.load)


@dataclass
class EmptyRun:
    """The lorry makes a trip with a load of 0. It is not a haul."""

    lorry: str
    destination: str

    NOUN = "empty run", "empty runs"
    SAY = (
        "{lorry} ran empty to {destination}",
        "we sent {lorry} over to {destination} with nothing on the back",
        "{lorry} reached {destination} on an empty run",
        "{lorry} was driven to {destination} unladen",
    )
    PLAN = "run {lorry} empty to {destination}", "send {lorry} to {destination} unladen"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lorries), rng.choice(state.depots))

    def guard(self, state: State) -> bool:
        return state.can_drive(self.lorry, self.destination, 0)

    def apply(self, state: State) -> None:
        state.drive(self.lorry, self.destination, 0)


@dataclass
class Refuelling:
    """The litres move from the diesel stock of the depot where the lorry is to the lorry's fuel level. The depot must
    have that many, and the fuel level must not end up above 400."""

    lorry: str
    litres: int

    NOUN = "refuelling", "refuellings"
    SAY = (
        "{lorry} took on {litres} litres at the depot pump",
        "we refuelled {lorry} with {litres} litres",
        "the driver put {litres} litres of diesel in {lorry}",
        "{litres} litres went into {lorry} from the yard pump",
        "{lorry} drew {litres} litres of fuel",
    )
    PLAN = "refuel {lorry} with {litres} litres", "put {litres} litres of diesel in {lorry}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lorries), rng.randint(35, 230))

    def guard(self, state: State) -> bool:
        return bool(self.litres <= min(state.diesel[state.location[self.lorry]], TANK - state.fuel[self.lorry]))

    def apply(self, state: State) -> None:
        state.diesel[state.location[self.lorry]] -= self.litres
        state.fuel[self.lorry] += self.litres


@dataclass
class TankerDrop:
    """An outside supplier's litres are added to the depot's diesel stock."""

    depot: str
    litres: int

    NOUN = "tanker drop", "tanker drops"
    SAY = (
        "the tanker dropped {litres} litres at {depot}",
        "{depot} had a tanker in with {litres} litres of diesel",
        "the fuel supplier's tanker pumped {litres} litres into the store at {depot}",
        "we signed for a tanker drop of {litres} litres at {depot}",
    )
    PLAN = "get a tanker to drop {litres} litres at {depot}", "bring a tanker into {depot} with {litres} litres"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        depot = rng.choice(state.depots)
        return cls(depot, rng.randint(90, 480)) if state.diesel[depot] < 420 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.diesel[self.depot] += self.litres


@dataclass
class Service:
    """The lorry's mileage since service becomes 0, and it stays where it is. That mileage must be at least 300."""

    lorry: str

    NOUN = "service", "services"
    SAY = (
        "{lorry} had a full service",
        "the fitters serviced {lorry}",
        "the mobile mechanic carried out a service on {lorry}",
        "{lorry} came off the ramp with the service done",
    )
    PLAN = "have {lorry} serviced", "get the fitters to service {lorry}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.lorries))

    def guard(self, state: State) -> bool:
        return bool(state.mileage[self.lorry] >= SERVICE_FROM)

    def apply(self, state: State) -> None:
        state.mileage[self.lorry] = 0


EVENTS = {Haul: 12, EmptyRun: 2, Refuelling: 6, TankerDrop: 3, Service: 3}
