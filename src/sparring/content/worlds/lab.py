"""A cell culture lab, where cultures grow overnight and carry their cells and their contamination from flask to flask.

Entities: flasks, and the reagents that assays use.
Time unit: the day.
Event types: dilutions, splits, poolings, contaminations, reseedings, assays and reagent deliveries.
State variables: each flask's volume, cell count and status; each reagent's stock.
Transition constraints: flasks never overflow; an assay needs a clean culture, and reagent for every cell in its sample.
Validity rules: entries are crossed out, corrected and written up late; ideas, teaching cases and repeats do not count.
Noise: gloves, seminars and the ice machine.
Difficulty knobs: 3 to 7 flasks and 3 to 4 reagents; the weights in EVENTS.
Question operators: all, over volumes, cell counts, reagent stocks and the figures in the entries.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "cell culture lab"
SETTING = (
    "This is the shared notebook of a cell culture lab, whose flasks are named for the colour of their tape. Volumes "
    "are in mL and reagents in units. Cells are counted in millions, so 40 million cells is a cell count of 40."
)
TIME_UNIT = "day"
SPEAKERS = ["Anouk", "Jun", "Femi", "Clara", "Reza", "Paolo", "Sunita", "Lars", "Maeve"]
ENTITIES = {
    "flask": {
        "plural": "flasks",
        "names": ["Amber", "Cobalt", "Crimson", "Indigo", "Jade", "Lilac", "Ochre", "Silver", "Teal", "Magenta"],
        "cast": (3, 7),
    },
    "reagent": {
        "plural": "reagents",
        "names": ["resazurin", "luciferin", "calcein", "annexin", "phalloidin", "rhodamine"],
        "cast": (3, 4),
    },
}
VARIABLES = {
    "volume": {"of": "flask", "noun": "volume", "start": (90, 260)},
    "cells": {"of": "flask", "noun": "cell count", "start": (40, 180)},
    "status": {"of": "flask", "noun": "status", "start": "clean"},
    "stock": {"of": "reagent", "noun": "stock", "start": (60, 240)},
}
FIELDS = {
    "flask": ("flask", "flask"),
    "source": ("flask", "source flask"),
    "target": ("flask", "receiving flask"),
    "reagent": ("reagent", "reagent"),
    "medium": ("number", "added volume"),
    "ml": ("number", "drawn volume"),
    "seed": ("number", "seed count"),
    "units": ("number", "quantity"),
}
RULES = [
    "A flask's status is clean, contaminated or empty. No event may take a flask's volume above 500.",
    "Liquid drawn from a flask takes its share of the cells with it: cell count x drawn volume / volume, using the "
    "figures just before the draw, rounded down. So 30 mL from 200 mL with a cell count of 90 takes 13. The drawn "
    "volume must be less than the flask's volume.",
    "A flask that receives liquid from a contaminated flask becomes contaminated. An empty flask that receives it from "
    "a clean one becomes clean. Otherwise the receiving flask's status stays as it is.",
    "At the very end of every day, each clean flask's cell count rises by a quarter of itself, rounded down, but "
    "the new count is at most twice its volume. Each contaminated flask's cell count falls by a quarter of itself, "
    "with the fall rounded down. Volumes do not change overnight.",
]
PHRASES = {
    "report": ["Bench note: {event}.", "{event}, labels updated.", "For the notebook: {event}."],
    "late": [
        "Copying this off a paper towel from {when}, when it happened: {event}.",
        "I had gloves on all through {when} and never wrote down that {event}. It belongs to that day.",
        "Late write-up for {when}: {event}.",
    ],
    "draft": [
        "Idea for lab meeting, nothing done yet: we could {plan}.",
        "A reviewer wants us to {plan}, but we haven't agreed to.",
        "I was about to {plan}, then changed my mind.",
        "Thinking aloud: what if we were to {plan}?",
    ],
    "drill": [
        "For the undergraduates' problem sheet, pretend that {event}.",
        'Dummy entry to see whether the notebook syncs: "{event}".',
        "Imaginary case for the safety induction: {event}.",
        "Sample wording for the notebook template, not a real event: {event}.",
    ],
    "duplicate": [
        "Restating {ref} for the weekly summary: {event}.",
        "The PI asked what {who} wrote in {ref}. It was that {event}.",
        "{event}. Oops, that's the same one I wrote up in {ref}.",
        "Copy of {ref} for the methods section: {event}.",
    ],
    "retract": [
        "Cross out {ref}. I wrote it up in advance and it never happened.",
        "The {noun} in {ref} belongs in the neighbouring lab's notebook. Delete it from ours.",
        "We've established that the {noun} in {who}'s {ref} never occurred, so I'm crossing it out.",
        "My entry {ref} was a false report. Strike it.",
    ],
    "undo": [
        "Ignore my {ref}, I was on the wrong page of the notebook.",
        "The PI checked, and {who}'s note {ref} was wrong. Treat it as never written.",
        "I take back my note {ref}; I had misread the label.",
    ],
    "correct": [
        "Going by the label, the {field} in {ref} was {new}.",
        "Transcription slip in {ref}: the {field} was {new}, not {old}.",
        "{who} wrote down the wrong {field} in {ref}. It should be {new}.",
        "For the {noun} in {ref}, please read the {field} as {new} instead of {old}.",
    ],
    "redate": [
        "The bench sheet shows that the {noun} in {ref} was {on} {when}.",
        "{who} put {ref} on the wrong page. It happened {on} {when}.",
    ],
    "chatter": [
        "The seminar starts in {number} minutes, and there are biscuits.",
        "The tape on flask {flask} is peeling at one corner.",
        "Who keeps taking my marker pen?",
        "The catalogue has misspelled {reagent} again.",
        "The ice machine is making that noise again.",
        "Lovely handwriting on {ref}.",
        "I found a review of {reagent} with {number} pages of references.",
        "We're down to {number} boxes of small gloves.",
        "Whoever named flask {flask} needs their eyes checked.",
        "Lab coats go to the laundry on Friday.",
        "The microscope room is booked all afternoon.",
        "Journal club is on a paper with {number} authors.",
    ],
}
CAPACITY, DENSEST, SEEDED_VOLUME = 500, 2, 150


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.flasks, self.reagents = cast["flask"], cast["reagent"]
        self.volume, self.cells = opening["volume"], opening["cells"]
        self.status, self.stock = opening["status"], opening["stock"]

    def share(self, flask: str, ml: int) -> int:
        return int(self.cells[flask] * ml // self.volume[flask])

    def take(self, flask: str, ml: int) -> int:
        """Draw liquid off, and return the cells in it."""
        cells = self.share(flask, ml)
        self.volume[flask] -= ml
        self.cells[flask] -= cells
        return cells

    def pour(self, source: str, target: str, ml: int) -> None:
        self.cells[target] += self.take(source, ml)
        self.volume[target] += ml
        if self.status[target] != "contaminated":
            self.status[target] = self.status[source]

    def close(self) -> None:
        for flask, cells in self.cells.items():
            if self.status[flask] == "clean":
                self.cells[flask] = min(cells + cells // 4, DENSEST * self.volume[flask])
            elif cells:
                self.cells[flask] = cells - cells // 4

    def invariant(self) -> bool:
        return min(self.stock.values()) >= 0 and all(
            0 <= self.cells[flask] <= DENSEST * ml <= DENSEST * CAPACITY and (self.status[flask] == "empty") == (not ml)
            for flask, ml in self.volume.items()
        )


@dataclass
class Dilution:
    """Fresh medium adds to the volume of a flask, which must not be empty. Its cell count and status stay the same."""

    flask: str
    medium: int

    NOUN = "dilution", "dilutions"
    SAY = (
        "I diluted flask {flask} with {medium} mL of fresh medium",
        "flask {flask} was diluted with {medium} mL of medium",
        "we added {medium} mL of fresh medium to flask {flask}",
        "another {medium} mL of warm medium went into flask {flask}",
    )
    PLAN = "dilute flask {flask} with {medium} mL of medium", "add {medium} mL of fresh medium to flask {flask}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.flasks), rng.randint(20, 150))

    def guard(self, state: State) -> bool:
        return bool(0 < state.volume[self.flask] <= CAPACITY - self.medium)

    def apply(self, state: State) -> None:
        state.volume[self.flask] += self.medium


@dataclass
class Split:
    """Liquid is drawn from the source flask and added, with its cells, to whatever is in the receiving flask, which
    must be another one."""

    source: str
    target: str
    ml: int

    NOUN = "split", "splits"
    SAY = (
        "I split {ml} mL off flask {source} into flask {target}",
        "{ml} mL of culture was split from flask {source} into flask {target}",
        "flask {target} received a split of {ml} mL from flask {source}",
        "we split flask {source}, pipetting {ml} mL of it into flask {target}",
    )
    PLAN = (
        "split {ml} mL off flask {source} into flask {target}",
        "give flask {target} a split of {ml} mL from flask {source}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.flasks), rng.choice(state.flasks), rng.randint(20, 140))

    def guard(self, state: State) -> bool:
        fits = state.volume[self.target] + self.ml <= CAPACITY
        return fits and self.source != self.target and self.ml < state.volume[self.source]

    def apply(self, state: State) -> None:
        state.pour(self.source, self.target, self.ml)


@dataclass
class Pooling:
    """All of the source flask's volume and cells join those of the receiving flask, which must be another one. The
    source is left empty, with both figures at 0. Neither flask may be empty beforehand."""

    source: str
    target: str

    NOUN = "pooling", "poolings"
    SAY = (
        "I pooled the whole of flask {source} into flask {target}",
        "everything in flask {source} was pooled into flask {target}",
        "we pooled two cultures by emptying flask {source} into flask {target}",
        "flask {target} took all of flask {source} in a pooling",
    )
    PLAN = "pool the whole of flask {source} into flask {target}", "pool by emptying flask {source} into flask {target}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.flasks), rng.choice(state.flasks))

    def guard(self, state: State) -> bool:
        poured, held = state.volume[self.source], state.volume[self.target]
        return self.source != self.target and min(poured, held) > 0 and poured + held <= CAPACITY

    def apply(self, state: State) -> None:
        state.pour(self.source, self.target, state.volume[self.source])
        state.status[self.source] = "empty"


@dataclass
class Contamination:
    """The flask, which must be clean, becomes contaminated from then on. Its figures do not change at once. Only an
    entry that reports one counts as a contamination; spread from flask to flask does not."""

    flask: str

    NOUN = "contamination", "contaminations"
    SAY = (
        "flask {flask} got contaminated with yeast",
        "a dirty pipette contaminated flask {flask}",
        "mould got into flask {flask} and contaminated it",
        "flask {flask} was left uncapped and became contaminated",
    )
    PLAN = "contaminate flask {flask} on purpose as a control", "deliberately let flask {flask} get contaminated"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.flasks))

    def guard(self, state: State) -> bool:
        return bool(state.status[self.flask] == "clean")

    def apply(self, state: State) -> None:
        state.status[self.flask] = "contaminated"


@dataclass
class Reseeding:
    """Anything in the flask is thrown away. It becomes clean, with a volume of 150 and the seed count as its cell
    count. The flask must be contaminated or empty, and the seed count at most 300."""

    flask: str
    seed: int

    NOUN = "reseeding", "reseedings"
    SAY = (
        "I reseeded flask {flask} with {seed} million cells",
        "flask {flask} was sterilised and reseeded with {seed} million cells",
        "we thawed {seed} million cells and reseeded flask {flask} with them",
        "flask {flask} started afresh, reseeded with {seed} million cells",
    )
    PLAN = "reseed flask {flask} with {seed} million cells", "thaw {seed} million cells to reseed flask {flask}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        flask = rng.choice(state.flasks)
        return None if state.status[flask] == "clean" else cls(flask, rng.randint(25, 140))

    def guard(self, state: State) -> bool:
        return state.status[self.flask] != "clean" and self.seed <= DENSEST * SEEDED_VOLUME

    def apply(self, state: State) -> None:
        state.status[self.flask], state.volume[self.flask], state.cells[self.flask] = "clean", SEEDED_VOLUME, self.seed


@dataclass
class Assay:
    """Liquid is drawn from the flask and used up, with its cells. The reagent's stock falls by one unit for each
    million cells drawn. The flask must be clean, and the stock must cover that."""

    flask: str
    reagent: str
    ml: int

    NOUN = "assay", "assays"
    SAY = (
        "I assayed {ml} mL from flask {flask} with {reagent}",
        "{ml} mL of flask {flask} went into an assay with {reagent}",
        "we ran the {reagent} assay on {ml} mL from flask {flask}",
        "flask {flask} gave up {ml} mL for the {reagent} assay",
        "the {reagent} assay used {ml} mL drawn from flask {flask}",
    )
    PLAN = "assay {ml} mL from flask {flask} with {reagent}", "run the {reagent} assay on {ml} mL of flask {flask}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.flasks), rng.choice(state.reagents), rng.randint(12, 115))

    def guard(self, state: State) -> bool:
        usable = state.status[self.flask] == "clean" and self.ml < state.volume[self.flask]
        return bool(usable and state.share(self.flask, self.ml) <= state.stock[self.reagent])

    def apply(self, state: State) -> None:
        state.stock[self.reagent] -= state.take(self.flask, self.ml)


@dataclass
class Delivery:
    """The quantity is added to the reagent's stock."""

    reagent: str
    units: int

    NOUN = "reagent delivery", "reagent deliveries"
    SAY = (
        "{units} units of {reagent} arrived from the supplier",
        "I unpacked a delivery of {reagent}, {units} units",
        "stores delivered {units} units of {reagent}",
        "the courier brought us {units} units of {reagent} on dry ice",
    )
    PLAN = "get {units} units of {reagent} delivered", "have stores bring up {units} units of {reagent}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        reagent = rng.choice(state.reagents)
        return cls(reagent, rng.randint(40, 190)) if state.stock[reagent] < 170 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.stock[self.reagent] += self.units


EVENTS = {Dilution: 4, Split: 6, Pooling: 2, Contamination: 1, Reseeding: 7, Assay: 8, Delivery: 4}
