"""A credit union, where interest compounds at a rate that rises with what all the borrowers owe together.

Entities: borrowers.
Time unit: the month.
Event types: advances, repayments, takeovers of debt and waivers of interest.
State variables: each borrower's principal, unpaid interest and credit limit.
Transition constraints: new debt stays within the credit limit, and nobody repays more than they owe.
Validity rules: entries are withdrawn, corrected and posted late; applications, exercises and repeats do not count.
Noise: talk of the branch, the board and the members' newsletter.
Difficulty knobs: 3 to 7 borrowers; the highest rate; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every month.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

HIGHEST_RATE, LONGEST_PLAN = 40, 12

THEME = "loans"
SETTING = "This is the loan book of a credit union that lends to small firms. Money is in whole dollars."
TIME_UNIT = "month"
SPEAKERS = ["Abena", "Conrad", "Dolores", "Emeka", "Gwen", "Ravi", "Tilda"]
ENTITIES = {
    "borrower": {
        "plural": "borrowers",
        "names": [
            *("Acorn Bakery", "Bell Plumbing", "Cobalt Tattoo", "Drift Kayaks", "Elm Dental"),
            *("Flint Forge", "Gull Laundry", "Heron Tailors", "Ivy Nursery"),
        ],
        "cast": (3, 7),
    },
}
VARIABLES = {
    "principal": {"of": "borrower", "noun": "principal", "start": (500, 1700)},
    "interest": {"of": "borrower", "noun": "unpaid interest", "start": (20, 160)},
    "limit": {"of": "borrower", "noun": "credit limit", "start": [2000, 2200, 2500], "ask": False},
}
FIELDS = {"borrower": ("borrower", "borrower"), "successor": ("borrower", "new debtor"), "amount": ("number", "amount")}
RULES = [
    "At the very end of every month, the rate is the sum of all the borrowers' principals divided by 200, rounded "
    "down, but at most 40. Each borrower is charged their principal times that rate, divided by 1000 and rounded up. "
    "The charge is added to their unpaid interest.",
    "In months 3, 6, 9 and so on, right after those charges, all of each borrower's unpaid interest moves into their "
    "principal, even if that passes the credit limit.",
]
PHRASES = {
    "report": ["Posted to the loan book: {event}.", "The teller confirms that {event}."],
    "late": [
        "The statement for {when} shows one that we missed: {event}.",
        "This sat in my tray since {when}, when {event}.",
    ],
    "draft": [
        "The credit committee may {plan}, but has not voted.",
        "There is an application for us to {plan}. It is not approved.",
        "I priced what it would mean to {plan}. Just a quote.",
    ],
    "drill": [
        "A made-up case for the tellers' course: {event}.",
        "On the practice copy of the loan book only, {event}.",
        "The regulator's stress test has us pretend that {event}.",
    ],
    "duplicate": [
        "For the board pack, here is {ref} once more: {event}.",
        "The auditor wanted {who}'s {ref} spelled out again: {event}.",
        "{event}. Already booked as {ref}, so don't post it twice.",
    ],
    "retract": [
        "The papers for {ref} were never signed, so it did not happen.",
        "{who}'s {ref} belongs to another branch's book. I am removing it.",
        "Remove the {noun} in {ref}; the bank never executed it.",
    ],
    "undo": [
        "My {ref} came from the wrong file. Treat it as unsent.",
        "The treasurer has set aside {who}'s message {ref}.",
    ],
    "correct": [
        "The signed form for {ref} has {new} as the {field}.",
        "I miskeyed {ref}: for the {field}, read {new} in place of {old}.",
        "Checked {who}'s {ref} against the statement, and the {field} is {new}.",
    ],
    "redate": ["The value date of {ref} falls {on} {when}, so it belongs there."],
    "chatter": [
        "{borrower} is featured in the members' newsletter.",
        "The board meeting overran by {number} minutes.",
        "Which drawer has the file for {ref}?",
        "The pen on the counter has walked off again.",
        "{borrower} has a new postal address.",
        "We have {number} calendars left to give away.",
        "The safe is being serviced, so expect drilling.",
        "Nominations for the supervisory committee are open.",
        "{borrower} has repainted its shopfront.",
        "Someone's bicycle is blocking the fire door.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.borrowers = cast["borrower"]
        self.principal, self.interest, self.limit = opening["principal"], opening["interest"], opening["limit"]
        self.charged: dict[int, int] = {}  # to everybody, by month
        self.compounded = dict.fromkeys(self.borrowers, 0)

    def debt(self, borrower: str) -> int:
        return self.principal[borrower] + self.interest[borrower]

    def can_borrow(self, borrower: str, amount: int) -> bool:
        return self.principal[borrower] + amount <= self.limit[borrower]

    def close(self) -> None:
        rate = min(HIGHEST_RATE, sum(self.principal.values()) // 200)
        self.charged[self.now] = 0
        for borrower in self.borrowers:
            charge = (self.principal[borrower] * rate + 999) // 1000
            self.charged[self.now] += charge
            self.interest[borrower] += charge
            if self.now % 3 == 0:
                self.compounded[borrower] += self.interest[borrower]
                self.principal[borrower], self.interest[borrower] = self.debt(borrower), 0

    def invariant(self) -> bool:
        return min(*self.principal.values(), *self.interest.values()) >= 0


@dataclass
class Advance:
    """The amount is added to the borrower's principal, which must not then be above their credit limit."""

    borrower: str
    amount: int

    NOUN = "advance", "advances"
    SAY = (
        "we advanced {amount} dollars to {borrower}",
        "{borrower} borrowed another {amount} dollars",
        "{borrower} drew an advance of {amount} dollars",
        "an advance of {amount} dollars went out to {borrower}",
    )
    PLAN = "advance {amount} dollars to {borrower}", "lend {borrower} another {amount} dollars"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.borrowers), rng.randint(90, 700))

    def guard(self, state: State) -> bool:
        return state.can_borrow(self.borrower, self.amount)

    def apply(self, state: State) -> None:
        state.principal[self.borrower] += self.amount


@dataclass
class Repayment:
    """The amount pays off the borrower's unpaid interest first, and the rest comes off their principal. It must be no
    more than those two together."""

    borrower: str
    amount: int

    NOUN = "repayment", "repayments"
    SAY = (
        "{borrower} repaid {amount} dollars",
        "we received a repayment of {amount} dollars from {borrower}",
        "{borrower} paid {amount} dollars off its loan",
        "a repayment of {amount} dollars cleared for {borrower}",
    )
    PLAN = "collect a repayment of {amount} dollars from {borrower}", "have {borrower} repay {amount} dollars"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.borrowers), rng.randint(40, 800))

    def guard(self, state: State) -> bool:
        return self.amount <= state.debt(self.borrower)

    def apply(self, state: State) -> None:
        on_interest = min(self.amount, state.interest[self.borrower])
        if on_interest:
            state.interest[self.borrower] -= on_interest
        state.principal[self.borrower] -= self.amount - on_interest


@dataclass
class Takeover:
    """The amount moves from the borrower's principal, which must be at least that much, to the principal of the new
    debtor. That must be someone else, whose principal must not then be above their credit limit."""

    borrower: str
    successor: str
    amount: int

    NOUN = "takeover", "takeovers"
    SAY = (
        "{successor} took over {amount} dollars of principal from {borrower}",
        "{borrower} handed {amount} dollars of its principal over to {successor}",
        "we moved {amount} dollars of principal from {borrower} to {successor}",
        "{successor} assumed {amount} dollars of the principal owed by {borrower}",
    )
    PLAN = (
        "move {amount} dollars of principal from {borrower} to {successor}",
        "let {successor} take over {amount} dollars of principal from {borrower}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        borrower, successor = rng.sample(state.borrowers, 2)
        return cls(borrower, successor, rng.randint(60, 600))

    def guard(self, state: State) -> bool:
        owed = self.amount <= state.principal[self.borrower]
        return owed and self.borrower != self.successor and state.can_borrow(self.successor, self.amount)

    def apply(self, state: State) -> None:
        state.principal[self.borrower] -= self.amount
        state.principal[self.successor] += self.amount


@dataclass
class Waiver:
    """The amount comes off the borrower's unpaid interest, which must be at least that much."""

    borrower: str
    amount: int

    NOUN = "waiver", "waivers"
    SAY = (
        "we waived {amount} dollars of interest for {borrower}",
        "{borrower} was let off {amount} dollars of interest",
        "the committee granted {borrower} a waiver of {amount} dollars",
        "a waiver took {amount} dollars off the interest owed by {borrower}",
    )
    PLAN = "waive {amount} dollars of interest for {borrower}", "grant {borrower} a waiver of {amount} dollars"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        borrower = rng.choice(state.borrowers)
        return cls(borrower, rng.randint(4, state.interest[borrower])) if state.interest[borrower] > 9 else None

    def guard(self, state: State) -> bool:
        return self.amount <= state.interest[self.borrower]

    def apply(self, state: State) -> None:
        state.interest[self.borrower] -= self.amount


def payoff_plan(state: State, borrower: str, amount: int) -> tuple[int, int] | None:
    """Suppose that in each month after {time}, the only event is that {borrower} repays {amount} dollars, or all that
    it owes if that is less. Months end as usual. How many repayments clear its debt, and how large is the last?"""
    for count in range(1, LONGEST_PLAN + 1):
        if state.debt(borrower) <= amount:
            return count, state.debt(borrower)
        Repayment(borrower, amount).apply(state)
        state.close()
        state.now += 1
    return None


def dearest_month(state: State) -> tuple[int, int]:
    """Of the months up to and including {time}, which ends with the most interest charged to all the borrowers
    together, and how much is that? Of months that tie, take the earliest."""
    month = max(state.charged, key=state.charged.__getitem__)
    return month, state.charged[month]


def interest_compounded(state: State, borrower: str) -> tuple[int]:
    """Up to the end of {time}, how much unpaid interest in all moves into the principal of {borrower}?"""
    return (state.compounded[borrower],)


EVENTS = {Advance: 7, Repayment: 6, Takeover: 3, Waiver: 2}
QUESTIONS = {
    payoff_plan: {
        "family": "counterfactual",
        "form": "repayments, last amount",
        "borrower": "borrower",
        "amount": (250, 600),
    },
    dearest_month: {"family": "locating", "form": "month number, interest charged"},
    interest_compounded: {"family": "aggregation", "form": "total", "borrower": "borrower"},
}
