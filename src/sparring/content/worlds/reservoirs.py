"""A chain of reservoirs on one river, where each spills and seeps into the next, and a fuller one makes more power.

Entities: reservoirs, from the highest to the lowest.
Time unit: the day.
Event types: inflows, releases, pump runs and abstractions.
State variables: each reservoir's stored volume, spill total, energy balance and capacity.
Transition constraints: only stored water can be moved, and pumping needs a reservoir above with room for it.
Validity rules: entries are withdrawn, corrected and posted late; forecasts, flood exercises and repeats do not count.
Noise: talk of anglers, gauges and footpaths.
Difficulty knobs: 3 to 6 reservoirs; their capacities; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Self

LONGEST_DROUGHT = 12

THEME = "reservoirs"
SETTING = "This is the control channel of a chain of reservoirs. Water is in megalitres (ML), and energy is in units."
TIME_UNIT = "day"
SPEAKERS = ["Alasdair", "Carys", "Eamon", "Freya", "Imran", "Sigrid", "Tobias"]
ENTITIES = {
    "reservoir": {
        "plural": "reservoirs",
        "names": ["Blackmoss", "Coldwater", "Derwen", "Elan Head", "Fernlea", "Grimwith", "Hallow Tarn", "Kestrel Dam"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "stored": {"of": "reservoir", "noun": "stored volume", "start": (250, 590)},
    "spilled": {"of": "reservoir", "noun": "spill total", "start": (10, 200)},
    "energy": {"of": "reservoir", "noun": "energy balance", "start": (100, 700)},
    "capacity": {"of": "reservoir", "noun": "capacity", "start": [600, 700, 800, 900], "ask": False},
}
FIELDS = {"reservoir": ("reservoir", "reservoir"), "volume": ("number", "volume")}
RULES = [
    "The opening position lists the reservoirs from the highest to the lowest. Water that flows down from one goes "
    "into the next, and from the lowest into the sea.",
    "Whenever water would take a reservoir above its capacity, the excess spills: it is added to that reservoir's "
    "spill total, and flows down at once, where it may spill again.",
    "At the very end of every day the reservoirs seep, one at a time from the lowest to the highest: a twentieth of "
    "the stored volume, rounded down, leaves the reservoir and flows down.",
]
PHRASES = {
    "report": ["Telemetry shows that {event}.", "From the valve house: {event}."],
    "late": [
        "The keeper's diary for {when} records that {event}.",
        "The radio link was out {on} {when}, when {event}.",
    ],
    "draft": [
        "If the forecast holds, we might {plan}. No action yet.",
        "The hydrologist's paper suggests that we {plan}. It is not approved.",
        "We stood ready to {plan}, and were stood down.",
    ],
    "drill": [
        "In the flood exercise, on paper only, {event}.",
        'Injecting a false signal to test the alarms: "{event}".',
        "In the training simulator's imaginary valley, {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the river authority: {event}.",
        "The backup link has delivered {who}'s {ref} again: {event}.",
        "{event}. That's the same water as in {ref}.",
    ],
    "retract": [
        "A stuck float caused {ref}. Nothing really happened.",
        "The keeper says that {who}'s {ref} never took place, so I am deleting it.",
        "The {noun} in {ref} was in the next valley. Remove it from our log.",
    ],
    "undo": [
        "Belay my {ref}, I was looking at the wrong chart.",
        "The duty engineer has rescinded {who}'s message {ref}.",
    ],
    "correct": [
        "The chart recorder gives the {field} for {ref} as {new}.",
        "The line was crackly for {ref}: the {field} is {new}, not {old}.",
        "The keeper has checked {who}'s {ref}, and the {field} was {new}.",
    ],
    "redate": ["The chart recorder puts {ref} {on} {when}, so log it there."],
    "chatter": [
        "There are {number} anglers at {reservoir}.",
        "The footpath round {reservoir} has a new stile.",
        "Who initialled the chart for {ref}?",
        "An osprey was seen over {reservoir}.",
        "The valve house kettle has died.",
        "A school party of {number} is touring the turbine hall.",
        "Sheep are on the access road again.",
        "The gauge boards need repainting.",
        "The sailing club has lost a buoy.",
        "Hard hats in the tunnel, please.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.reservoirs, self.stored, self.spilled = cast["reservoir"], opening["stored"], opening["spilled"]
        self.energy, self.capacity = opening["energy"], opening["capacity"]
        self.below = dict(pairwise(self.reservoirs))
        self.above = {lower: upper for upper, lower in self.below.items()}
        self.sea = 0

    def room(self, reservoir: str) -> int:
        return self.capacity[reservoir] - self.stored[reservoir]

    def pour(self, reservoir: str | None, volume: int) -> None:
        """None stands for the sea."""
        if reservoir is None:
            self.sea += volume
        elif (excess := volume - self.room(reservoir)) > 0:
            self.stored[reservoir] = self.capacity[reservoir]
            self.spilled[reservoir] += excess
            self.pour(self.below.get(reservoir), excess)
        else:
            self.stored[reservoir] += volume

    def let_down(self, reservoir: str, volume: int) -> None:
        self.stored[reservoir] -= volume
        self.pour(self.below.get(reservoir), volume)

    def close(self) -> None:
        for reservoir in reversed(self.reservoirs):
            self.let_down(reservoir, self.stored[reservoir] // 20)

    def invariant(self) -> bool:
        return all(0 <= self.stored[each] <= self.capacity[each] and self.energy[each] >= 0 for each in self.reservoirs)


@dataclass
class Inflow:
    """The volume runs off the hills into the reservoir."""

    reservoir: str
    volume: int

    NOUN = "inflow", "inflows"
    SAY = (
        "rain brought {volume} ML into {reservoir}",
        "{reservoir} had an inflow of {volume} ML",
        "we gauged {volume} ML of run-off into {reservoir}",
        "snowmelt gave {reservoir} an inflow of {volume} ML",
    )
    PLAN = "divert an inflow of {volume} ML into {reservoir}", "book {volume} ML of run-off into {reservoir}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(min(rng.choices(state.reservoirs, k=2), key=state.reservoirs.index), rng.randint(40, 380))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.pour(self.reservoir, self.volume)


@dataclass
class Release:
    """The volume leaves the reservoir, which must store that much, and flows down through its turbines. Its energy
    balance gains the volume times the stored volume just before, divided by 1000 and rounded down."""

    reservoir: str
    volume: int

    NOUN = "release", "releases"
    SAY = (
        "we released {volume} ML from {reservoir}",
        "{reservoir} ran {volume} ML through its turbines",
        "a release of {volume} ML left {reservoir}",
        "the keeper of {reservoir} made a release of {volume} ML",
    )
    PLAN = "release {volume} ML from {reservoir}", "run {volume} ML through the turbines of {reservoir}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.reservoirs), rng.randint(30, 320))

    def guard(self, state: State) -> bool:
        return self.volume <= state.stored[self.reservoir]

    def apply(self, state: State) -> None:
        state.energy[self.reservoir] += self.volume * state.stored[self.reservoir] // 1000
        state.let_down(self.reservoir, self.volume)


@dataclass
class PumpRun:
    """The volume moves from the reservoir, which must store that much, to the one just above, which must exist and
    have room for all of it. That costs the lower reservoir one unit of its energy balance for each ML, and the balance
    must cover it."""

    reservoir: str
    volume: int

    NOUN = "pump run", "pump runs"
    SAY = (
        "we pumped {volume} ML up out of {reservoir}",
        "the pumps lifted {volume} ML from {reservoir} to the reservoir above",
        "{reservoir} pumped {volume} ML back upstream",
        "a pump run took {volume} ML uphill from {reservoir}",
    )
    PLAN = "pump {volume} ML up out of {reservoir}", "lift {volume} ML from {reservoir} to the reservoir above"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.reservoirs[1:]), rng.randint(30, 260))

    def guard(self, state: State) -> bool:
        upper, lower = state.above.get(self.reservoir), self.reservoir
        return upper is not None and self.volume <= min(state.stored[lower], state.energy[lower], state.room(upper))

    def apply(self, state: State) -> None:
        state.stored[self.reservoir] -= self.volume
        state.energy[self.reservoir] -= self.volume
        state.stored[state.above[self.reservoir]] += self.volume


@dataclass
class Abstraction:
    """The volume leaves the reservoir, which must store that much, for the towns. None of it flows down."""

    reservoir: str
    volume: int

    NOUN = "abstraction", "abstractions"
    SAY = (
        "the towns drew {volume} ML from {reservoir}",
        "we abstracted {volume} ML from {reservoir}",
        "the treatment works took {volume} ML out of {reservoir}",
        "an abstraction of {volume} ML was made at {reservoir}",
    )
    PLAN = "abstract {volume} ML from {reservoir}", "let the towns draw {volume} ML from {reservoir}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.reservoirs), rng.randint(30, 300))

    def guard(self, state: State) -> bool:
        return self.volume <= state.stored[self.reservoir]

    def apply(self, state: State) -> None:
        state.stored[self.reservoir] -= self.volume


def storm_spill(state: State, volume: int) -> tuple[int, int]:
    """Suppose that right after the end of {time}, each reservoir in turn, from the highest down, has an inflow of
    {volume} ML. How many reservoirs are then full, and how much do these inflows spill into the sea?"""
    before = state.sea
    for reservoir in state.reservoirs:
        state.pour(reservoir, volume)
    return sum(not state.room(reservoir) for reservoir in state.reservoirs), state.sea - before


def day_run_dry(state: State, reservoir: str, volume: int) -> tuple[int, int] | None:
    """Suppose that on each day after {time}, the only event is an abstraction of {volume} ML from {reservoir}. Days end
    as usual. On which day does it first store too little for that, and how much does it store at that point?"""
    for _ in range(LONGEST_DROUGHT):
        if state.stored[reservoir] < volume:
            return state.now, state.stored[reservoir]
        state.stored[reservoir] -= volume
        state.close()
        state.now += 1
    return None


def lost_to_sea(state: State) -> tuple[int]:
    """Up to the end of {time}, how much water reaches the sea in all, by spills, releases and seepage together?"""
    return (state.sea,)


EVENTS = {Inflow: 6, Release: 6, PumpRun: 3, Abstraction: 3}
QUESTIONS = {
    storm_spill: {"family": "counterfactual", "form": "full reservoirs, volume", "volume": (200, 600)},
    day_run_dry: {
        "family": "locating",
        "form": "day number, stored volume",
        "reservoir": "reservoir",
        "volume": (60, 160),
    },
    lost_to_sea: {"family": "aggregation", "form": "volume"},
}
