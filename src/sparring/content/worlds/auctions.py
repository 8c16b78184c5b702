"""An auction house with proxy bidding, where the second-highest bid sets the price and the losers share a dividend.

Entities: bidders, and departments that each have one lot open.
Time unit: the day.
Event types: bids, hammers, deposits and refunds.
State variables: each bidder's free balance; each department's leader, leading maximum, current price and sales total.
Transition constraints: a bid must beat the current price and be covered; only a lot with a leader can be sold.
Validity rules: entries are withdrawn, corrected and posted late; ideas, rehearsals and repeats do not count.
Noise: talk of catalogues, viewings and porters.
Difficulty knobs: 3 to 6 bidders and 3 to 5 departments; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

NOBODY, INCREMENT = "nobody", 5

THEME = "auctions"
SETTING = "This is the clerks' channel of an auction house that takes proxy bids. Money is in whole pounds."
TIME_UNIT = "day"
SPEAKERS = ["Beatrix", "Callum", "Farida", "Hugo", "Noor", "Silas", "Wanda"]
ENTITIES = {
    "bidder": {
        "plural": "bidders",
        "names": ["Ashcombe", "Delacroix", "Fairweather", "Kowalczyk", "Lindqvist", "Okonkwo", "Tanaka", "Villiers"],
        "cast": (3, 6),
    },
    "department": {
        "plural": "departments",
        "names": ["Clocks", "Maps", "Porcelain", "Rugs", "Silver", "Stamps", "Violins"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "balance": {"of": "bidder", "noun": "free balance", "start": (250, 900)},
    "leader": {"of": "department", "noun": "leader", "start": NOBODY, "ask": False},
    "maximum": {"of": "department", "noun": "leading maximum", "start": 0, "ask": False},
    "price": {"of": "department", "noun": "current price", "start": (20, 140)},
    "sales": {"of": "department", "noun": "sales total", "start": (100, 900)},
}
FIELDS = {"bidder": ("bidder", "bidder"), "department": ("department", "department"), "amount": ("number", "amount")}
RULES = ["Each department has one lot open at a time. A lot stays open, from day to day, until its hammer."]
PHRASES = {
    "report": ["From the rostrum: {event}.", "{event}, and it is in the sale book."],
    "late": [
        "A slip from {when} was stuck in the sale book: {event}.",
        "The phone desk forgot that {on} {when} {event}.",
    ],
    "draft": [
        "If the client rings back, we might {plan}. No instruction yet.",
        "The auctioneer is wondering whether to {plan}, and has not made up her mind.",
        "We were going to {plan}, but thought better of it.",
    ],
    "drill": [
        "In the trainee auctioneer's mock sale, {event}.",
        'Testing the saleroom screen with an invented line: "{event}".',
        "Purely as a rehearsal for the phone desk, imagine that {event}.",
    ],
    "duplicate": [
        "Reading {ref} back for the accounts office: {event}.",
        "The carbon copy of {who}'s {ref} says the same: {event}.",
        "{event}. That is {ref} again, not a new one.",
    ],
    "retract": [
        "The slip behind {ref} is from last season's sale. Strike the entry.",
        "The auctioneer says that {who}'s {ref} never took place, so out it goes.",
        "There was no such {noun} as {ref}. I misheard the room.",
    ],
    "undo": [
        "Disregard my {ref}, I had the sale book open at the wrong page.",
        "The head clerk cancels {who}'s message {ref}.",
    ],
    "correct": [
        "The auctioneer's own sheet gives the {field} in {ref} as {new}.",
        "It was noisy in the room: the {field} in {ref} is {new}, not {old}.",
        "I played back the tape of {who}'s {ref}, and the {field} is {new}.",
    ],
    "redate": ["The sale book has {ref} under {when}, which is when it happened."],
    "chatter": [
        "The {department} catalogue runs to {number} pages this time.",
        "{bidder} would like a seat nearer the aisle.",
        "Has anyone seen the good gavel?",
        "The porters need {number} more blankets.",
        "Whose handwriting is on the slip for {ref}?",
        "The lighting in the {department} viewing room is dreadful.",
        "{bidder} left an umbrella at reception.",
        "A television crew wants to film the stairs.",
        "Our {department} specialist is giving a lunchtime talk.",
        "Paddle {number} has lost its handle.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.bidders, self.departments = cast["bidder"], cast["department"]
        self.balance, self.leader, self.maximum = opening["balance"], opening["leader"], opening["maximum"]
        self.price, self.sales = opening["price"], opening["sales"]
        self.margins: dict[str, list[int]] = {bidder: [] for bidder in self.bidders}  # for each lot won
        self.prices: list[int] = []  # of the lots sold

    def invariant(self) -> bool:
        led = [department for department in self.departments if self.leader[department] != NOBODY]
        return min(self.balance.values()) >= 0 and all(self.price[each] <= self.maximum[each] for each in led)


@dataclass
class Bid:
    """The amount must be above the lot's current price and no more than the bidder's free balance, and the bidder must
    not be the lot's leader. First, if the lot has a leader, its current price becomes 5 more than the lower of the
    amount and the leading maximum, but no more than the higher of them. Then, if the amount is above the leading
    maximum, any leader gets that maximum back in their free balance, the bidder becomes the leader, and the amount
    leaves the bidder's free balance and becomes the leading maximum. Otherwise no money moves."""

    bidder: str
    department: str
    amount: int

    NOUN = "bid", "bids"
    SAY = (
        "{bidder} bid up to {amount} pounds in {department}",
        "we took a bid of {amount} pounds from {bidder} on the {department} lot",
        "{bidder} left a maximum bid of {amount} pounds with {department}",
        "the {department} lot drew a bid of {amount} pounds from {bidder}",
    )
    PLAN = (
        "bid {amount} pounds for {bidder} in {department}",
        "enter {bidder} for {amount} pounds on the {department} lot",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        department = rng.choice(state.departments)
        return cls(rng.choice(state.bidders), department, state.price[department] + rng.randint(4, 130))

    def guard(self, state: State) -> bool:
        affordable = state.price[self.department] < self.amount <= state.balance[self.bidder]
        return bool(affordable and self.bidder != state.leader[self.department])

    def apply(self, state: State) -> None:
        leader, maximum = state.leader[self.department], state.maximum[self.department]
        if leader != NOBODY:
            lower, higher = sorted((self.amount, maximum))
            state.price[self.department] = min(lower + INCREMENT, higher)
        if self.amount > maximum:
            if leader != NOBODY:
                state.balance[leader] += maximum
            state.balance[self.bidder] -= self.amount
            state.leader[self.department], state.maximum[self.department] = self.bidder, self.amount


@dataclass
class Hammer:
    """The lot must have a leader, who wins it at the current price and gets the rest of the leading maximum back in
    their free balance. That price is added to the sales total, and every other bidder's free balance gains a tenth of
    it, rounded down. The next lot opens with nobody as leader, a leading maximum of 0, and a current price of half the
    last one, rounded up."""

    department: str

    NOUN = "hammer", "hammers"
    SAY = (
        "the hammer fell in {department}",
        "the auctioneer knocked down the {department} lot",
        "the {department} lot was sold to its leader",
        "we brought the hammer down on the lot in {department}",
    )
    PLAN = "knock down the {department} lot", "bring the hammer down in {department}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.departments))

    def guard(self, state: State) -> bool:
        return bool(state.leader[self.department] != NOBODY)

    def apply(self, state: State) -> None:
        winner, price = state.leader[self.department], state.price[self.department]
        margin = state.maximum[self.department] - price
        for bidder in state.bidders:
            state.balance[bidder] += margin if bidder == winner else price // 10
        state.sales[self.department] += price
        state.leader[self.department], state.maximum[self.department] = NOBODY, 0
        state.price[self.department] = (price + 1) // 2
        state.margins[winner].append(margin)
        state.prices.append(price)


@dataclass
class Deposit:
    """The amount is added to the bidder's free balance."""

    bidder: str
    amount: int

    NOUN = "deposit", "deposits"
    SAY = (
        "{bidder} deposited {amount} pounds",
        "the cashier took a deposit of {amount} pounds from {bidder}",
        "a deposit of {amount} pounds cleared for {bidder}",
        "{bidder} wired us {amount} pounds on deposit",
    )
    PLAN = "take a deposit of {amount} pounds from {bidder}", "ask {bidder} to deposit {amount} pounds"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        bidder = rng.choice(state.bidders)
        return cls(bidder, rng.randint(60, 420)) if state.balance[bidder] < 700 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.balance[self.bidder] += self.amount


@dataclass
class Refund:
    """The amount comes off the bidder's free balance, which must be at least that much."""

    bidder: str
    amount: int

    NOUN = "refund", "refunds"
    SAY = (
        "we refunded {amount} pounds to {bidder}",
        "{bidder} collected a refund of {amount} pounds",
        "the cashier wrote {bidder} a refund cheque for {amount} pounds",
        "a refund of {amount} pounds went out to {bidder}",
    )
    PLAN = "refund {amount} pounds to {bidder}", "write {bidder} a refund cheque for {amount} pounds"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.bidders), rng.randint(30, 380))

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.balance[self.bidder])

    def apply(self, state: State) -> None:
        state.balance[self.bidder] -= self.amount


def richest_after_hammers(state: State) -> tuple[str, int]:
    """Suppose that right after the end of {time}, the hammer falls once on every lot that has a leader. Which bidder
    then has the highest free balance, and what is it?"""
    for hammer in map(Hammer, state.departments):
        if hammer.guard(state):
            hammer.apply(state)
    richest = max(state.bidders, key=state.balance.__getitem__)
    return richest, state.balance[richest]


def proxy_savings(state: State, bidder: str) -> tuple[int, int]:
    """Up to the end of {time}, how many lots does {bidder} win? For each, take the leading maximum at the hammer less
    the price paid. What do those differences add up to?"""
    return len(state.margins[bidder]), sum(state.margins[bidder])


def median_hammer_price(state: State) -> tuple[int, int] | None:
    """Up to the end of {time}, how many lots are sold in all, and what is the median of their prices? Of two middle
    prices, take the lower."""
    prices = sorted(state.prices)
    return (len(prices), prices[(len(prices) - 1) // 2]) if prices else None


EVENTS = {Bid: 12, Hammer: 5, Deposit: 3, Refund: 1}
QUESTIONS = {
    richest_after_hammers: {"family": "ranking", "form": "bidder, free balance"},
    proxy_savings: {"family": "aggregation", "form": "lots won, sum of differences", "bidder": "bidder"},
    median_hammer_price: {"family": "profile", "form": "lots sold, median price"},
}
