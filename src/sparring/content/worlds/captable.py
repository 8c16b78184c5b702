"""A start-up's cap table, where each priced round dilutes every holder and converts the notes at a discount.

Entities: investors.
Time unit: the month.
Event types: funding rounds, convertible notes, buybacks and secondary sales.
State variables: each investor's shareholding, note balance and net investment.
Transition constraints: the number of shares stays in a band, and nobody parts with their last one.
Validity rules: entries are withdrawn, corrected and posted late; term sheets, models and repeats do not count.
Noise: talk of decks, lawyers and board dinners.
Difficulty knobs: 3 to 6 investors; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every month.
"""

from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Self

FEWEST_SHARES, MOST_SHARES = 2500, 9000
VALUATIONS = range(8000, 20001, 500)

THEME = "cap table"
SETTING = "This is the channel in which a small start-up keeps its cap table. Money is in whole dollars."
TIME_UNIT = "month"
SPEAKERS = ["Anjali", "Brett", "Chiara", "Dmitri", "Lucia", "Omar", "Yuki"]
ENTITIES = {
    "investor": {
        "plural": "investors",
        "names": [
            *("Anvil Capital", "Beacon Angels", "Cedar Fund", "Delta Partners"),
            *("Eastgate Trust", "Fjord Ventures", "Granite Seed", "Helix Holdings"),
        ],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "shares": {"of": "investor", "noun": "shareholding", "start": (600, 2400)},
    "notes": {"of": "investor", "noun": "note balance", "start": (0, 300), "ask": False},
    "invested": {"of": "investor", "noun": "net investment", "start": (1000, 5000)},
}
FIELDS = {
    "investor": ("investor", "investor"),
    "seller": ("investor", "seller"),
    "buyer": ("investor", "buyer"),
    "amount": ("number", "amount"),
    "valuation": ("number", "valuation"),
    "shares": ("number", "share count"),
}
RULES = [
    "The investors hold all the shares. At a valuation, a sum of money is worth this many shares: the sum times the "
    "number of all shares just before the entry, divided by the valuation, rounded down.",
    "At the very end of every month, each note balance grows by a twentieth, rounded down.",
]
PHRASES = {
    "report": ["Signed and filed: {event}.", "Counsel confirms that {event}."],
    "late": [
        "The lawyers sat on the papers from {when}, when {event}.",
        "Due diligence turned up that {on} {when} {event}.",
    ],
    "draft": [
        "There is an unsigned term sheet under which we would {plan}.",
        "The board talked about whether to {plan}, and decided nothing.",
        "Thinking aloud: we might {plan}.",
    ],
    "drill": [
        "In a scratch copy of the spreadsheet, just to test the formulas, {event}.",
        "To teach the new hire about dilution, I pretended that {event}.",
        'The registry software\'s demo data has this: "{event}".',
    ],
    "duplicate": [
        "For the investor update, restating {ref}: {event}.",
        "The data room has a second copy of {who}'s {ref}: {event}.",
        "{event}. That's the deal in {ref}, not another.",
    ],
    "retract": [
        "The deal in {ref} never closed. Take it off the table.",
        "Counsel says that {who}'s {ref} was never executed, so I'm removing it.",
        "I posted the {noun} in {ref} too early, and it fell through.",
    ],
    "undo": ["Forget my {ref}, I was reading an old redline.", "Counsel tells us to disregard {who}'s message {ref}."],
    "correct": [
        "The executed copy of {ref} has {new} for the {field}.",
        "I took {ref} from an early version: the {field} is {new}, not {old}.",
        "The registrar queried {who}'s {ref}, and the {field} is in fact {new}.",
    ],
    "redate": ["The signatures on {ref} are dated {when}, so that is when it closed."],
    "chatter": [
        "The pitch deck is up to {number} slides.",
        "{investor} wants the board dinner somewhere quieter.",
        "Which folder of the data room has {ref}?",
        "The lawyers billed {number} hours for reading their own memo.",
        "{investor} has started a podcast.",
        "Our logo is changing again.",
        "The signing service logged me out.",
        "There are {number} hoodies left, all extra small.",
        "A partner at {investor} is running a marathon.",
        "The office plant has survived another month.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.investors, self.shares = cast["investor"], opening["shares"]
        self.notes, self.invested = opening["notes"], opening["invested"]

    def total(self) -> int:
        return sum(self.shares.values())

    def close(self) -> None:
        for investor, balance in self.notes.items():
            if balance:
                self.notes[investor] += balance // 20

    def invariant(self) -> bool:
        return min(self.shares.values()) > 0 and min(self.notes.values()) >= 0


@dataclass
class Round:
    """The investor gets as many new shares as the amount is worth at the valuation, and the amount is added to their
    net investment. At the same moment every investor's note balance converts and becomes 0: they get as many new
    shares as the balance is worth at four fifths of the valuation. Before the round there must be no more than 9000
    shares in all."""

    investor: str
    amount: int
    valuation: int

    NOUN = "funding round", "funding rounds"
    SAY = (
        "{investor} put {amount} dollars into a funding round at a valuation of {valuation}",
        "we closed a funding round at a valuation of {valuation}, with {amount} dollars from {investor}",
        "a funding round raised {amount} dollars from {investor}, valuing us at {valuation}",
        "{investor} led a funding round of {amount} dollars on a valuation of {valuation}",
    )
    PLAN = (
        "raise a round of {amount} dollars from {investor} at a valuation of {valuation}",
        "let {investor} lead a round of {amount} dollars, valuing us at {valuation}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.investors), 10 * rng.randint(20, 120), rng.choice(VALUATIONS))

    def guard(self, state: State) -> bool:
        return state.total() <= MOST_SHARES

    def apply(self, state: State) -> None:
        total = state.total()
        state.shares[self.investor] += self.amount * total // self.valuation
        state.invested[self.investor] += self.amount
        for investor, balance in state.notes.items():
            if balance:
                state.shares[investor] += 5 * balance * total // (4 * self.valuation)
                state.notes[investor] = 0


@dataclass
class Note:
    """The amount is added to the investor's note balance and to their net investment."""

    investor: str
    amount: int

    NOUN = "convertible note", "convertible notes"
    SAY = (
        "{investor} lent us {amount} dollars on a convertible note",
        "we issued a convertible note of {amount} dollars to {investor}",
        "{investor} signed a convertible note for {amount} dollars",
        "a convertible note brought in {amount} dollars from {investor}",
    )
    PLAN = (
        "issue a convertible note of {amount} dollars to {investor}",
        "borrow {amount} dollars from {investor} on a note",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.investors), rng.randint(80, 600))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.notes[self.investor] += self.amount
        state.invested[self.investor] += self.amount


@dataclass
class Buyback:
    """The company cancels as many of the investor's shares as the amount is worth at the valuation. The investor must
    hold more than that many, and before the buyback there must be at least 2500 shares in all. The amount comes off
    the investor's net investment, even below 0. No notes convert."""

    investor: str
    amount: int
    valuation: int

    NOUN = "buyback", "buybacks"
    SAY = (
        "we bought back {amount} dollars of shares from {investor} at a valuation of {valuation}",
        "{investor} took {amount} dollars in a buyback at a valuation of {valuation}",
        "a buyback valuing us at {valuation} paid {investor} {amount} dollars",
        "the company spent {amount} dollars on a buyback from {investor}, on a valuation of {valuation}",
    )
    PLAN = (
        "buy back {amount} dollars of shares from {investor} at a valuation of {valuation}",
        "offer {investor} a buyback of {amount} dollars, valuing us at {valuation}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.investors), 10 * rng.randint(30, 190), rng.choice(VALUATIONS))

    def cancelled(self, state: State) -> int:
        return self.amount * state.total() // self.valuation

    def guard(self, state: State) -> bool:
        return state.total() >= FEWEST_SHARES and self.cancelled(state) < state.shares[self.investor]

    def apply(self, state: State) -> None:
        state.shares[self.investor] -= self.cancelled(state)
        state.invested[self.investor] -= self.amount


@dataclass
class SecondarySale:
    """The shares pass from the seller, who must hold more than that many, to the buyer, who must be someone else. Net
    investments do not change."""

    seller: str
    buyer: str
    shares: int

    NOUN = "secondary sale", "secondary sales"
    SAY = (
        "{seller} sold {shares} shares to {buyer}",
        "{buyer} bought {shares} existing shares from {seller}",
        "we registered a secondary sale of {shares} shares from {seller} to {buyer}",
        "a secondary sale passed {shares} shares from {seller} to {buyer}",
    )
    PLAN = "let {seller} sell {shares} shares to {buyer}", "approve a sale of {shares} shares from {seller} to {buyer}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        seller, buyer = rng.sample(state.investors, 2)
        return cls(seller, buyer, rng.randint(40, 900))

    def guard(self, state: State) -> bool:
        return self.seller != self.buyer and self.shares < state.shares[self.seller]

    def apply(self, state: State) -> None:
        state.shares[self.seller] -= self.shares
        state.shares[self.buyer] += self.shares


def exit_proceeds(state: State, investor: str, price: int) -> tuple[int] | None:
    """Suppose that the company is sold for {price} dollars right after the end of {time}. Each investor is first paid
    twice their note balance, and no note converts. The rest is split in proportion to shareholdings, each part rounded
    down. How much does {investor} get in all?"""
    rest = price - 2 * sum(state.notes.values())
    return (2 * state.notes[investor] + rest * state.shares[investor] // state.total(),) if rest > 0 else None


def controlling_bloc(state: State, percent: int) -> tuple[int, int]:
    """At the end of {time}, take the investors from the largest shareholding down, until together they hold more than
    {percent}% of all shares. How many investors is that, and how many shares do they hold?"""
    blocs = enumerate(accumulate(sorted(state.shares.values(), reverse=True)), 1)
    return next((size, held) for size, held in blocs if 100 * held > percent * state.total())


def shares_to_majority(state: State, investor: str) -> tuple[int, int] | None:
    """At the end of {time}, what percentage of all shares does {investor} hold, rounded down? What is the least number
    of new shares, issued to it alone, that would give it more than half of all shares?"""
    held, total = state.shares[investor], state.total()
    return (100 * held // total, total - 2 * held + 1) if 2 * held <= total else None


EVENTS = {Round: 5, Note: 3, Buyback: 5, SecondarySale: 4}
QUESTIONS = {
    exit_proceeds: {"family": "counterfactual", "form": "dollars", "investor": "investor", "price": (9000, 30000)},
    controlling_bloc: {"family": "ranking", "form": "investors, shares", "percent": (50, 75)},
    shares_to_majority: {"family": "profile", "form": "percentage, new shares", "investor": "investor"},
}
