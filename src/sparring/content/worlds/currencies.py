"""A currency bureau, where exchanges go at cross rates that move with the news and with what the tills run short of.

Entities: currencies.
Time unit: the day.
Event types: counter exchanges, overnight orders, rate rises and rate cuts.
State variables: each currency's till, rate and commission total; the orders that wait for the night.
Transition constraints: a till must cover what it pays out, and a rate has a floor.
Validity rules: entries are withdrawn, corrected and posted late; quotes, role plays and repeats do not count.
Noise: talk of queues, the rate board and tourists.
Difficulty knobs: 3 to 6 currencies; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

FLOOR, DRIFT = 20, 2

THEME = "currency exchange"
SETTING = "This is the counter channel of a bureau that changes invented currencies. All amounts are whole units."
TIME_UNIT = "day"
SPEAKERS = ["Amara", "Benedikt", "Celeste", "Idris", "Paloma", "Soren", "Vikram"]
ENTITIES = {
    "currency": {
        "plural": "currencies",
        "names": ["ducats", "florins", "groats", "guilders", "obols", "sequins", "talers", "bezants"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "till": {"of": "currency", "noun": "till balance", "start": (700, 2000)},
    "rate": {"of": "currency", "noun": "rate", "start": (50, 140)},
    "commission": {"of": "currency", "noun": "commission total", "start": (10, 120)},
}
FIELDS = {
    "given": ("currency", "currency handed in"),
    "wanted": ("currency", "currency paid out"),
    "currency": ("currency", "currency"),
    "amount": ("number", "amount"),
    "points": ("number", "size"),
}
RULES = [
    "A currency's rate is the worth of one unit, in points. The proceeds of changing an amount are the amount times "
    "the rate of the currency handed in, divided by the rate of the currency paid out, rounded down.",
    "In a change, the amount joins the till of the currency handed in, and the proceeds leave the till of the other. A "
    "fiftieth of the proceeds, rounded up, is added to that other's commission total, and the customer gets the rest.",
    "At the very end of every day, the currency with the lowest till balance gains 2 points of rate; of several, the "
    "first in the opening position. Then that day's overnight orders are changed, in order of effect, at the rates "
    "that now hold. One whose proceeds are more than the till balance that must pay them lapses, with no effect, but "
    "is not a skipped entry.",
]
PHRASES = {
    "report": ["At window one, {event}.", "{event}, and the slip is on the spike."],
    "late": ["Cashing up found a slip from {when}: {event}.", "The terminal was down {on} {when}, when {event}."],
    "draft": [
        "A caller asked whether we would {plan}. It was only a question.",
        "Head office is considering whether to {plan}. Wait for word.",
        "I was set to {plan}, but it was called off.",
    ],
    "drill": [
        "In the new cashier's role play, with toy money, {event}.",
        'Testing the receipt printer with made-up text: "{event}".',
        "For the compliance quiz, imagine that {event}.",
    ],
    "duplicate": [
        "Reprinting the slip for {ref}: {event}.",
        "Head office asked what {who} wrote in {ref}, which was that {event}.",
        "{event}. That's {ref} over again, for the late shift.",
    ],
    "retract": [
        "The slip for {ref} is the airport branch's. It never happened here.",
        "The camera shows that {who}'s {ref} did not happen, so I have struck it.",
        "Cross out the {noun} in {ref}, there never was one.",
    ],
    "undo": ["Never mind my {ref}, I picked up the wrong slip.", "The manager has annulled {who}'s message {ref}."],
    "correct": [
        "The till roll for {ref} shows the {field} as {new}.",
        "Wrong key on {ref}: the {field} should say {new} instead of {old}.",
        "I checked the slip for {who}'s {ref}, and the {field} reads {new}.",
    ],
    "redate": ["The till roll has {ref} {on} {when}, so that is its date."],
    "chatter": [
        "There are {number} people in the queue.",
        "A tourist asked whose portrait is on the {currency}.",
        "Where did the slip for {ref} get to?",
        "A bulb has gone in the rate board.",
        "The new {currency} feel like plastic.",
        "The coach party leaves in {number} minutes.",
        "Window two's microphone is crackling.",
        "We need more rubber bands.",
        "Someone has left a guidebook on the counter.",
        "The counting machine dislikes damp {currency}.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.currencies, self.till = cast["currency"], opening["till"]
        self.rate, self.commission = opening["rate"], opening["commission"]
        self.waiting: list[Exchange] = []
        self.closing_rates: dict[int, dict[str, int]] = {}  # by day

    def close(self) -> None:
        self.rate[min(self.currencies, key=self.till.__getitem__)] += DRIFT
        for exchange in self.waiting:
            if exchange.guard(self):
                exchange.apply(self)
        self.waiting = []
        self.closing_rates[self.now] = dict(self.rate)

    def invariant(self) -> bool:
        return min(self.till.values()) >= 0 and min(self.rate.values()) >= FLOOR


@dataclass
class Exchange:
    """The amount, in the currency handed in, is changed at once. The two currencies must differ, and the till balance
    of the one paid out must be at least the proceeds."""

    given: str
    wanted: str
    amount: int

    NOUN = "counter exchange", "counter exchanges"
    SAY = (
        "a customer changed {amount} {given} into {wanted} at the counter",
        "we took {amount} {given} over the counter and paid out {wanted}",
        "a traveller swapped {amount} {given} for {wanted} on the spot",
        "a counter exchange turned {amount} {given} into {wanted}",
    )
    PLAN = "change {amount} {given} into {wanted} at the counter", "swap {amount} {given} for {wanted} on the spot"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        given, wanted = rng.sample(state.currencies, 2)
        return cls(given, wanted, rng.randint(40, 600))

    def proceeds(self, state: State) -> int:
        return self.amount * state.rate[self.given] // state.rate[self.wanted]

    def guard(self, state: State) -> bool:
        return self.given != self.wanted and self.proceeds(state) <= state.till[self.wanted]

    def apply(self, state: State) -> None:
        proceeds = self.proceeds(state)
        state.till[self.given] += self.amount
        state.till[self.wanted] -= proceeds
        state.commission[self.wanted] += (proceeds + 49) // 50


@dataclass
class OvernightOrder:
    """Nothing moves until the end of the day, when the amount, in the currency handed in, is due to be changed. The two
    currencies must differ. It never counts as a counter exchange."""

    given: str
    wanted: str
    amount: int

    NOUN = "overnight order", "overnight orders"
    SAY = (
        "a customer left an overnight order to change {amount} {given} into {wanted}",
        "we booked an overnight order for {wanted} against {amount} {given}",
        "a hotel placed an overnight order to turn {amount} {given} into {wanted}",
        "an overnight order came in, offering {amount} {given} for {wanted}",
    )
    PLAN = (
        "book an overnight order to change {amount} {given} into {wanted}",
        "accept an overnight order for {wanted} against {amount} {given}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        given, wanted = rng.sample(state.currencies, 2)
        return cls(given, wanted, rng.randint(40, 600))

    def guard(self, state: State) -> bool:
        return self.given != self.wanted

    def apply(self, state: State) -> None:
        state.waiting.append(Exchange(self.given, self.wanted, self.amount))


@dataclass
class RateRise:
    """The currency's rate goes up by that many points."""

    currency: str
    points: int

    NOUN = "rate rise", "rate rises"
    SAY = (
        "head office raised the rate of {currency} by {points} points",
        "we marked {currency} up by {points} points",
        "a rate rise added {points} points to {currency}",
        "the board put {currency} up by {points} points",
    )
    PLAN = "raise the rate of {currency} by {points} points", "mark {currency} up by {points} points"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        currency = rng.choice(state.currencies)
        return cls(currency, rng.randint(2, 30)) if state.rate[currency] < 130 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.rate[self.currency] += self.points


@dataclass
class RateCut:
    """The currency's rate goes down by that many points. It must not then be below 20."""

    currency: str
    points: int

    NOUN = "rate cut", "rate cuts"
    SAY = (
        "head office cut the rate of {currency} by {points} points",
        "we marked {currency} down by {points} points",
        "a rate cut took {points} points off {currency}",
        "the board put {currency} down by {points} points",
    )
    PLAN = "cut the rate of {currency} by {points} points", "mark {currency} down by {points} points"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        currency = rng.choice(state.currencies)
        return cls(currency, rng.randint(2, 30)) if state.rate[currency] > 60 else None

    def guard(self, state: State) -> bool:
        return state.rate[self.currency] - self.points >= FLOOR

    def apply(self, state: State) -> None:
        state.rate[self.currency] -= self.points


def tills_in_one_currency(state: State, currency: str) -> tuple[int]:
    """At the end of {time}, multiply each till balance by its currency's rate, and add up the results. What is that
    worth in {currency}, at its rate then, with no commission and rounded down?"""
    return (sum(state.till[each] * state.rate[each] for each in state.currencies) // state.rate[currency],)


def largest_exchange(state: State, given: str, wanted: str) -> tuple[int]:
    """Right after the end of {time}, what is the largest whole amount of {given} that one counter exchange could
    change into {wanted}?"""
    return (((state.till[wanted] + 1) * state.rate[wanted] - 1) // state.rate[given],)


def best_cross_rate(state: State, given: str, wanted: str) -> tuple[int, int]:
    """For each day up to and including {time}, take the proceeds of changing 1000 {given} into {wanted} at that day's
    closing rates, whatever the tills hold. Which day gives the most, and how much? Of several, take the earliest."""
    proceeds = {day: 1000 * rates[given] // rates[wanted] for day, rates in state.closing_rates.items()}
    day = max(proceeds, key=proceeds.__getitem__)
    return day, proceeds[day]


EVENTS = {Exchange: 8, OvernightOrder: 2, RateRise: 3, RateCut: 4}
QUESTIONS = {
    tills_in_one_currency: {"family": "aggregation", "form": "amount", "currency": "currency"},
    largest_exchange: {"family": "counterfactual", "form": "amount", "given": "currency", "wanted": "currency"},
    best_cross_rate: {"family": "locating", "form": "day number, proceeds", "given": "currency", "wanted": "currency"},
}
