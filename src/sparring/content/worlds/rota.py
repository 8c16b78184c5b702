"""Harbour pilots on a rota, where each call-out goes to the first in line whom the rest rules allow.

Entities: pilots.
Time unit: the day.
Event types: call-outs, requests for one pilot, swaps and leave.
State variables: each pilot's fatigue, leave balance and duty; the order of the rota.
Transition constraints: nobody works while resting or beyond the fatigue limit, or spends leave that they lack.
Validity rules: entries are withdrawn, corrected and posted late; forecasts, exercises and repeats do not count.
Noise: talk of tides, launches and radios.
Difficulty knobs: 4 to 7 pilots; the weights in EVENTS.
Question operators: all, and three on what the rota can still take.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

LIMIT, HARD_DAY = 400, 300
THEME = "duty rota"
SETTING = "This is the watch channel of a harbour pilots' station. Work, fatigue and leave are counted in minutes."
TIME_UNIT = "day"
SPEAKERS = ["Moira", "Dev", "Sunniva", "Kofi", "Elena", "Rhys", "Wanda"]
ENTITIES = {
    "pilot": {
        "plural": "pilots",
        "names": ["Halvorsen", "Okafor", "Quinlan", "Marchetti", "Tanaka", "Beaumont", "Drozd", "Sandoval"],
        "cast": (4, 7),
    },
}
VARIABLES = {
    "fatigue": {"of": "pilot", "noun": "fatigue", "start": (10, 150)},
    "balance": {"of": "pilot", "noun": "leave balance", "start": (60, 300)},
    "duty": {"of": "pilot", "noun": "duty", "start": "available", "ask": False},
}
FIELDS = {
    "pilot": ("pilot", "pilot"),
    "payer": ("pilot", "payer"),
    "partner": ("pilot", "partner"),
    "minutes": ("number", "length"),
    "price": ("number", "price"),
}
RULES = [
    "The rota is a line of all the pilots. It starts in the order of the opening position, from front to back.",
    "A pilot is fit for a job if they are available, and their fatigue plus its length is at most 400. A pilot who "
    "works a job has its length added to both their fatigue and their leave balance.",
    "At the very end of every day, each pilot whose fatigue is above 300 becomes resting for the next day, and every "
    "other becomes available. Then everyone's fatigue is halved, rounded down. Resting pilots keep their places.",
]
PHRASES = {
    "report": ["From the watch room: {event}.", "{event}, it's in the station book."],
    "late": [
        "The launch's log for {when} has just come ashore: {event}.",
        "Left out of the book {on} {when}: {event}.",
    ],
    "draft": [
        "If the fog lifts, we might {plan}. Nothing is fixed.",
        "One option for the harbour master is to {plan}.",
        "We were going to {plan}, but it fell through.",
    ],
    "drill": [
        'Radio exercise only: "{event}".',
        "For the cadets' paper, pretend that {event}.",
        "Trying the new rota screen with an invented line: {event}.",
    ],
    "duplicate": [
        "Reading {ref} back for the next watch: {event}.",
        "{event}. That is {ref} again, not a second one.",
        "Port control asked what {who} logged in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that was the station upriver.",
        "The {noun} in {ref} never went ahead. Take it out.",
        "Nobody can confirm {who}'s {ref}, so it comes out of the book.",
    ],
    "undo": ["Belay my {ref}, that message was wrong.", "The harbour master has set aside {who}'s message {ref}."],
    "correct": [
        "By the signed chit, the {field} in {ref} is {new}.",
        "Bad reception on {ref}: the {field} is {new}, not {old}.",
        "{who} misheard the {field} in {ref}. It was {new}.",
    ],
    "redate": ["The chit for {ref} is dated {when}, so log it there."],
    "chatter": [
        "Wind is {number} knots at the breakwater.",
        "{pilot} left a coat on the launch.",
        "The outer buoy's light is flickering.",
        "High water is in {number} minutes.",
        "{pilot} brought in a cake.",
        "Who has the chit for {ref}?",
        "The spare radio is on charge.",
        "There are seals on the slipway again.",
        "New charts are in the top drawer.",
        "{pilot} is in the local paper.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.pilots, self.line = cast["pilot"], list(cast["pilot"])
        self.fatigue, self.balance, self.duty = opening["fatigue"], opening["balance"], opening["duty"]

    def fit(self, pilot: str, minutes: int) -> bool:
        return bool(self.duty[pilot] == "available" and self.fatigue[pilot] + minutes <= LIMIT)

    def first_fit(self, minutes: int) -> str:
        """Empty if nobody is fit."""
        for pilot in self.line:
            if self.fit(pilot, minutes):
                return pilot
        return ""

    def work(self, pilot: str, minutes: int) -> None:
        self.fatigue[pilot] += minutes
        self.balance[pilot] += minutes

    def close(self) -> None:
        for pilot in self.pilots:
            self.duty[pilot] = "resting" if self.fatigue[pilot] > HARD_DAY else "available"
            self.fatigue[pilot] //= 2

    def invariant(self) -> bool:
        return all(self.fatigue[pilot] <= LIMIT and self.balance[pilot] >= 0 for pilot in self.pilots)


@dataclass
class CallOut:
    """The pilot nearest the front of the rota who is fit for this job works it, and then moves to the back. The others
    keep their order. Someone must be fit for it."""

    minutes: int

    NOUN = "call-out", "call-outs"
    SAY = (
        "we had a call-out of {minutes} minutes",
        "a tanker's call-out took {minutes} minutes",
        "the rota covered a call-out lasting {minutes} minutes",
        "a call-out for a coaster ran to {minutes} minutes",
    )
    PLAN = "accept a call-out of {minutes} minutes", "put a {minutes} minute call-out to the rota"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.randint(30, 190))

    def guard(self, state: State) -> bool:
        return bool(state.first_fit(self.minutes))

    def apply(self, state: State) -> None:
        pilot = state.first_fit(self.minutes)
        state.work(pilot, self.minutes)
        state.line.remove(pilot)
        state.line.append(pilot)


@dataclass
class Request:
    """The named pilot works this job, and keeps their place in the rota. They must be fit for it."""

    pilot: str
    minutes: int

    NOUN = "request", "requests"
    SAY = (
        "{pilot} worked {minutes} minutes by request",
        "a master's request kept {pilot} aboard for {minutes} minutes",
        "{pilot} did a requested job of {minutes} minutes",
        "we met a request for {pilot}, which took {minutes} minutes",
    )
    PLAN = "send {pilot} on a requested job of {minutes} minutes", "meet a {minutes} minute request for {pilot}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.pilots), rng.randint(25, 160))

    def guard(self, state: State) -> bool:
        return state.fit(self.pilot, self.minutes)

    def apply(self, state: State) -> None:
        state.work(self.pilot, self.minutes)


@dataclass
class Swap:
    """Two different pilots exchange places in the rota, resting or not. The price moves from the payer's leave balance,
    which must be at least that much, to the partner's."""

    payer: str
    partner: str
    price: int

    NOUN = "swap", "swaps"
    SAY = (
        "{payer} paid {partner} {price} minutes of leave to swap places",
        "{payer} swapped places with {partner}, paying {price} minutes",
        "{partner} accepted {price} minutes from {payer} for a swap",
        "a swap of places cost {payer} {price} minutes, paid to {partner}",
    )
    PLAN = (
        "let {payer} pay {partner} {price} minutes for a swap",
        "swap {payer} with {partner}, who would be paid {price} minutes",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.pilots), rng.choice(state.pilots), rng.randint(10, 90))

    def guard(self, state: State) -> bool:
        return self.payer != self.partner and self.price <= state.balance[self.payer]

    def apply(self, state: State) -> None:
        first, second = state.line.index(self.payer), state.line.index(self.partner)
        state.line[first], state.line[second] = self.partner, self.payer
        state.balance[self.payer] -= self.price
        state.balance[self.partner] += self.price


@dataclass
class Absence:
    """The length comes off the pilot's leave balance, which must be at least that much. The pilot must be available,
    and becomes resting for the remainder of the day."""

    pilot: str
    minutes: int

    NOUN = "absence", "absences"
    SAY = (
        "{pilot} took an absence of {minutes} minutes",
        "{pilot} went home on {minutes} minutes of leave",
        "we signed {pilot} off for an absence of {minutes} minutes",
        "an absence used {minutes} minutes of the leave owed to {pilot}",
    )
    PLAN = "send {pilot} home on {minutes} minutes of leave", "allow {pilot} an absence of {minutes} minutes"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if list(state.duty.values()).count("available") < 3:
            return None
        return cls(rng.choice(state.pilots), rng.randint(60, 600))

    def guard(self, state: State) -> bool:
        return bool(state.duty[self.pilot] == "available" and self.minutes <= state.balance[self.pilot])

    def apply(self, state: State) -> None:
        state.balance[self.pilot] -= self.minutes
        state.duty[self.pilot] = "resting"


EVENTS = {CallOut: 9, Request: 3, Swap: 4, Absence: 5}


def last_call_out(state: State, minutes: int) -> tuple[int, str, int] | None:
    """On the day after {time}, the only entries are call-outs of {minutes} minutes each, until nobody is fit for
    another. How many are worked, who works the last, and what is that pilot's leave balance just after it?"""
    workers = []
    while pilot := state.first_fit(minutes):
        CallOut(minutes).apply(state)
        workers.append(pilot)
    return (len(workers), workers[-1], state.balance[workers[-1]]) if workers else None


def longest_job(state: State) -> tuple[str, int] | None:
    """Once {time} has ended, take the longest call-out that anyone is fit for as the next day's first entry. Who would
    work it, and how many minutes long is it?"""
    spare = [LIMIT - state.fatigue[pilot] for pilot in state.pilots if state.fit(pilot, 1)]
    return (state.first_fit(max(spare)), max(spare)) if spare else None


def leave_ahead(state: State, pilot: str) -> tuple[int, int]:
    """Once {time} has ended, what place does {pilot} hold in the rota, where the front is 1? And what do the leave
    balances of the available pilots ahead of that place add up to?"""
    ahead = state.line[: state.line.index(pilot)]
    return len(ahead) + 1, sum(state.balance[each] for each in ahead if state.duty[each] == "available")


QUESTIONS = {
    last_call_out: {"family": "counterfactual", "form": "call-outs, pilot, leave balance", "minutes": (90, 190)},
    longest_job: {"family": "locating", "form": "pilot, minutes"},
    leave_ahead: {"family": "profile", "form": "place, sum", "pilot": "pilot"},
}
