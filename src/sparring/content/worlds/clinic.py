"""A kidney ward, where one painkiller is given under a daily cap and wears off overnight.

Entities: patients, and the bays that they lie in.
Time unit: the day.
Event types: prescriptions, scheduled doses that cite them, rescue doses, dialysis runs, transfers and restocks.
State variables: each patient's drug level, prescription balance, intake, cap, clearance and bay; each bay's cupboard.
Transition constraints: a dose stays under the cap and comes from the patient's bay; a new prescription ends the last.
Validity rules: entries are struck out, corrected and charted late; ideas, teaching cases and repeats do not count.
Noise: visitors, linen and tea.
Difficulty knobs: 3 to 7 patients and 3 to 4 bays; the weights in EVENTS.
Question operators: all, over drug levels, balances, cupboard stocks and the amounts in the entries.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "hospital ward"
SETTING = "This is the nurses' log on a kidney ward. It follows a single painkiller, and every amount of it is in mg."
TIME_UNIT = "day"
SPEAKERS = ["Aoife", "Blessing", "Chidi", "Dana", "Emeka", "Farah", "Grace", "Joel", "Mei", "Tariq"]
ENTITIES = {
    "patient": {
        "plural": "patients",
        "names": [
            *("Mr Okafor", "Mrs Lindqvist", "Ms Duarte", "Mr Hallam", "Mrs Banerjee", "Mr Kowalski"),
            *("Ms Whitlock", "Mrs Adeyemi", "Mr Petrov", "Ms Nakamura", "Mr Gallagher"),
        ],
        "cast": (3, 7),
    },
    "bay": {
        "plural": "bays",
        "names": ["Ash Bay", "Cedar Bay", "Elm Bay", "Hazel Bay", "Rowan Bay", "Willow Bay"],
        "cast": (3, 4),
    },
}
VARIABLES = {
    "level": {"of": "patient", "noun": "drug level", "start": (20, 170)},
    "balance": {"of": "patient", "noun": "prescription balance", "start": 0},
    "bay": {"of": "patient", "noun": "bay", "start": "Ash Bay"},
    "cap": {"of": "patient", "noun": "daily cap", "start": [120, 150, 180, 200], "ask": False},
    "clearance": {"of": "patient", "noun": "clearance percentage", "start": [10, 20, 25], "ask": False},
    "cupboard": {"of": "bay", "noun": "cupboard stock", "start": (120, 420)},
}
FIELDS = {
    "patient": ("patient", "patient"),
    "bay": ("bay", "bay"),
    "destination": ("bay", "destination bay"),
    "mg": ("number", "amount"),
    "prescription": ("record", "prescription"),
}
RULES = [
    "A dose of either kind is added to the patient's drug level, and comes out of the cupboard stock of the bay that "
    "the patient is in at that moment. That cupboard must hold enough, and the patient's doses of both kinds on that "
    "day, this one included, must not add up to more than their daily cap.",
    "A prescription is known by the number of the record that reported it. Nobody has one when the log opens. "
    "One that has ended still counts as a prescription that was written.",
    "At the very end of every day, each patient's drug level falls by their clearance percentage of it. The fall is "
    "rounded down: 25 percent takes 22 off a level of 90.",
]
PHRASES = {
    "report": ["For the chart: {event}.", "{event}, signed and countersigned.", "Ward update: {event}."],
    "late": [
        "Late entry for {when}: {event}.",
        "We were short-staffed {on} {when}, and nobody wrote down at the time that {event}.",
        "The computer was down {on} {when}, so this comes from that day's paper notes: {event}.",
    ],
    "draft": [
        "The registrar wonders whether we should {plan}. No decision yet.",
        "One option raised on the round was to {plan}, but it was turned down.",
        "I was going to {plan}, but Sister stopped me in time.",
        "Question for the consultant, nothing done so far: could we {plan}?",
    ],
    "drill": [
        "For the students' drug calculation quiz, pretend that {event}.",
        'Dummy line to check the new charting software: "{event}".',
        "In the simulation suite scenario, with no real patients or drugs involved, {event}.",
        "Invented example for the induction pack: {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for handover: {event}.",
        "The consultant asked what {who} charted in {ref}. It says that {event}.",
        "{event}. Sorry, that's the same one I already charted as {ref}.",
        "Reading {ref} back for the audit: {event}.",
    ],
    "retract": [
        "Strike out {ref}. I charted it ahead of time and it never went ahead.",
        "The {noun} in {ref} was on the ward next door, not ours. Please strike the entry.",
        "Sister has looked into {who}'s {ref}, and it never took place. Put a line through it.",
        "I wrote {ref} in error. There was no such {noun}.",
    ],
    "undo": [
        "Disregard my {ref}, I had the wrong chart open.",
        "Sister says {who} should not have sent {ref}, so treat that message as unsent.",
        "My note {ref} was itself a mistake. Read the log as if it weren't there.",
    ],
    "correct": [
        "Checked {ref} against the drug register: the {field} should read {new}.",
        "I misread the handwriting for {ref}. The {field} is {new}, not {old}.",
        "{who} charted the wrong {field} in {ref}. It should say {new}.",
        "Amending the {noun} in {ref}: for the {field}, read {new} instead of {old}.",
    ],
    "redate": [
        "The register has the {noun} in {ref} under {when}, and that is when it happened.",
        "Wrong date on my {ref}: it took place {on} {when}.",
    ],
    "chatter": [
        "{patient} is asking when visiting hours end.",
        "The call bell in {bay} is playing up again.",
        "Linen says clean pillowcases are {number} minutes away.",
        "{patient} would like the fish for lunch.",
        "Who has walked off with the good stethoscope?",
        "The family of {patient} left chocolates at the desk.",
        "Thanks for writing {ref} so clearly.",
        "The window in {bay} won't shut, and Estates have been told.",
        "{patient} finished the crossword in {number} minutes.",
        "Can anyone swap a night with me next month?",
        "Bare below the elbows, everyone. Infection control is about.",
        "The staff car park has {number} spaces coned off.",
    ],
}
BEDS, RESCUE_BELOW = 3, 150


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """Put each patient in a bed."""
    beds = rng.sample(cast["bay"] * (BEDS - 1), len(cast["patient"]))
    opening["bay"].update(zip(cast["patient"], beds, strict=True))


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.patients, self.bays = cast["patient"], cast["bay"]
        self.level, self.balance, self.bay = opening["level"], opening["balance"], opening["bay"]
        self.cap, self.clearance, self.cupboard = opening["cap"], opening["clearance"], opening["cupboard"]
        self.current: dict[int, str] = {}  # whose each current prescription is
        self.intake = dict.fromkeys(self.patients, 0)  # today's

    def largest_dose(self, patient: str) -> int:
        return int(min(self.cap[patient] - self.intake[patient], self.cupboard[self.bay[patient]]))

    def give(self, patient: str, mg: int) -> None:
        self.level[patient] += mg
        self.intake[patient] += mg
        self.cupboard[self.bay[patient]] -= mg

    def close(self) -> None:
        self.intake = dict.fromkeys(self.patients, 0)
        for patient, level in self.level.items():
            self.level[patient] = level - level * self.clearance[patient] // 100

    def invariant(self) -> bool:
        lowest = min(*self.level.values(), *self.balance.values(), *self.cupboard.values())
        return lowest >= 0 and all(mg <= self.cap[patient] for patient, mg in self.intake.items())


@dataclass
class Prescription:
    """It becomes the patient's current prescription, and their prescription balance is set to the amount. Any earlier
    prescription of theirs ends, and what was left on it is lost. No drug is given yet."""

    patient: str
    mg: int

    NOUN = "prescription", "prescriptions"
    SAY = (
        "the registrar prescribed {patient} a course of {mg} mg",
        "{patient} got a new prescription for {mg} mg in all",
        "the consultant signed a prescription for {patient}, {mg} mg in total",
        "a fresh prescription of {mg} mg was written for {patient}",
        "the on-call doctor wrote {patient} a prescription totalling {mg} mg",
    )
    PLAN = "prescribe {patient} a course of {mg} mg", "get a new prescription of {mg} mg written for {patient}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        patient = rng.choice(state.patients)
        return cls(patient, rng.randint(90, 340)) if state.balance[patient] < 50 or rng.random() < 0.1 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.current = {number: owner for number, owner in state.current.items() if owner != self.patient}
        state.current[state.record] = self.patient
        state.balance[self.patient] = self.mg


@dataclass
class ScheduledDose:
    """A dose given under a prescription, to the patient whose prescription it is. The amount also comes off their
    prescription balance. The prescription must be their current one, and the balance must cover the amount."""

    prescription: int
    mg: int

    NOUN = "scheduled dose", "scheduled doses"
    SAY = (
        "I gave a scheduled dose of {mg} mg under prescription {prescription}",
        "the patient on prescription {prescription} had a scheduled dose of {mg} mg",
        "we administered {mg} mg against prescription {prescription} on the drug round",
        "a scheduled dose of {mg} mg was given from prescription {prescription}",
        "the patient took {mg} mg as scheduled under prescription {prescription}",
    )
    PLAN = (
        "give a scheduled dose of {mg} mg under prescription {prescription}",
        "administer {mg} mg against prescription {prescription} on the drug round",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.current:
            return None
        prescription, patient = rng.choice(list(state.current.items()))
        most = min(110, state.balance[patient], state.largest_dose(patient))
        return cls(prescription, rng.randint(15, most)) if most >= 15 else None

    def guard(self, state: State) -> bool:
        patient = state.current.get(self.prescription)
        return patient is not None and self.mg <= min(state.balance[patient], state.largest_dose(patient))

    def apply(self, state: State) -> None:
        patient = state.current[self.prescription]
        state.balance[patient] -= self.mg
        state.give(patient, self.mg)


@dataclass
class RescueDose:
    """A dose for sudden pain, which needs no prescription and leaves the prescription balance alone. The patient's
    drug level must be below 150 just before it."""

    patient: str
    mg: int

    NOUN = "rescue dose", "rescue doses"
    SAY = (
        "{patient} had a rescue dose of {mg} mg",
        "I gave {patient} {mg} mg as a rescue dose",
        "{patient} woke in pain and was given a rescue dose, {mg} mg",
        "a rescue dose of {mg} mg settled {patient}",
        "we gave {patient} a rescue dose of {mg} mg for breakthrough pain",
    )
    PLAN = "give {patient} a rescue dose of {mg} mg", "offer {patient} {mg} mg as a rescue dose"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.patients), rng.randint(10, 85))

    def guard(self, state: State) -> bool:
        return state.level[self.patient] < RESCUE_BELOW and self.mg <= state.largest_dose(self.patient)

    def apply(self, state: State) -> None:
        state.give(self.patient, self.mg)


@dataclass
class Dialysis:
    """The amount comes off the patient's drug level, which must be at least that high. It frees no room under the
    daily cap."""

    patient: str
    mg: int

    NOUN = "dialysis run", "dialysis runs"
    SAY = (
        "dialysis cleared {mg} mg from {patient}",
        "{patient} had a dialysis run that removed {mg} mg",
        "we dialysed {patient} and took off {mg} mg",
        "{patient} came off the dialysis machine with {mg} mg filtered out",
    )
    PLAN = "dialyse {patient} to clear {mg} mg", "put {patient} on dialysis to remove {mg} mg"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.patients), rng.randint(12, 95))

    def guard(self, state: State) -> bool:
        return bool(self.mg <= state.level[self.patient])

    def apply(self, state: State) -> None:
        state.level[self.patient] -= self.mg


@dataclass
class Transfer:
    """The patient moves to the destination bay, and keeps their prescription. It must be another bay than their own,
    with fewer than 3 patients in it."""

    patient: str
    destination: str

    NOUN = "transfer", "transfers"
    SAY = (
        "{patient} was transferred to {destination}",
        "the porters moved {patient} to a bed in {destination}",
        "we transferred {patient} across to {destination}",
        "{patient} changed beds and went to {destination}",
    )
    PLAN = "transfer {patient} to {destination}", "move {patient} to a bed in {destination}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.patients), rng.choice(state.bays))

    def guard(self, state: State) -> bool:
        return state.bay[self.patient] != self.destination and list(state.bay.values()).count(self.destination) < BEDS

    def apply(self, state: State) -> None:
        state.bay[self.patient] = self.destination


@dataclass
class Restock:
    """The amount is added to the bay's cupboard stock."""

    bay: str
    mg: int

    NOUN = "restock", "restocks"
    SAY = (
        "pharmacy restocked {bay} with {mg} mg",
        "I signed another {mg} mg into the cupboard in {bay}",
        "the cupboard in {bay} was topped up with {mg} mg",
        "{mg} mg came up from pharmacy for the cupboard in {bay}",
    )
    PLAN = "have pharmacy restock {bay} with {mg} mg", "top up the cupboard in {bay} with {mg} mg"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        bay = rng.choice(state.bays)
        return cls(bay, rng.randint(60, 280)) if state.cupboard[bay] < 260 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.cupboard[self.bay] += self.mg


EVENTS = {Prescription: 6, ScheduledDose: 9, RescueDose: 4, Dialysis: 2, Transfer: 2, Restock: 4}
