"""A family's holdings of one share, sold first in, first out, where one account's loss shelters another's gain.

Entities: accounts.
Time unit: the week.
Event types: purchases, sales, gifts and tax payments.
State variables: each account's holding, cost basis and tax bill; its queue of lots; the family's pool of losses.
Transition constraints: only shares that are held can be sold or given, and only tax that is owed can be paid.
Validity rules: entries are withdrawn, corrected and posted late; ideas, worked examples and repeats do not count.
Noise: talk of brokers, forms and relatives.
Difficulty knobs: 3 to 6 accounts; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

Lot = tuple[int, int]  # shares, and the cost of each

THEME = "tax lots"
SETTING = "This is the channel of a family office whose accounts all trade one company's shares. Money is in dollars."
TIME_UNIT = "week"
SPEAKERS = ["Alma", "Desmond", "Hana", "Leopold", "Nadia", "Quentin", "Rosa"]
ENTITIES = {
    "account": {
        "plural": "accounts",
        "names": [
            *("Aunt Vera", "Cousin Milo", "Grandpa Otto", "Nephew Jude"),
            *("Niece Pia", "Uncle Bram", "Granny Edith", "Godson Felix"),
        ],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "holding": {"of": "account", "noun": "holding", "start": (30, 110)},
    "basis": {"of": "account", "noun": "cost basis", "start": 0},
    "tax": {"of": "account", "noun": "tax bill", "start": (20, 300)},
}
FIELDS = {
    "account": ("account", "account"),
    "giver": ("account", "giver"),
    "receiver": ("account", "receiver"),
    "shares": ("number", "share count"),
    "price": ("number", "price"),
    "amount": ("number", "amount"),
}
RULES = [
    "Each account keeps its shares in a queue of lots, and each lot has a cost for each share. The holding is the "
    "number of shares in the queue, and the cost basis is their total cost. Each account opens with a single lot.",
    "Shares always leave from the front of the queue, splitting a lot if need be, and join at the back.",
    "The whole family has one loss pool, which starts at 0.",
]
PHRASES = {
    "report": ["The broker's note says that {event}.", "For the tax file: {event}."],
    "late": [
        "A note from {when} went to the old address: {event}.",
        "Nobody told the office that {on} {when} {event}.",
    ],
    "draft": [
        "The adviser thinks that we might {plan}. No order has been given.",
        "Before the year ends we could {plan}, but that is only a thought.",
        "The family discussed whether to {plan}, and could not agree.",
    ],
    "drill": [
        "As a worked example for the children, say that {event}.",
        'Checking the tax software with a fictitious line: "{event}".',
        "In the play portfolio, which holds nothing real, {event}.",
    ],
    "duplicate": [
        "The accountant asked for {ref} again: {event}.",
        "The broker re-sent the note behind {who}'s {ref}: {event}.",
        "{event}. It is the one in {ref}, so count it once.",
    ],
    "retract": [
        "The broker has no record of {ref}. It never took place.",
        "{who}'s {ref} is from another family's statement. I am deleting it.",
        "The {noun} in {ref} was never carried out, so leave it out.",
    ],
    "undo": [
        "I withdraw my message {ref}, which was based on last year's file.",
        "The accountant rejects {who}'s message {ref}.",
    ],
    "correct": [
        "On the broker's statement, the {field} for {ref} is {new}.",
        "I copied {ref} badly: the {field} is {new} and not {old}.",
        "The accountant has ticked through {who}'s {ref}, and makes the {field} {new}.",
    ],
    "redate": ["The statement puts {ref} {on} {when}, so file it there."],
    "chatter": [
        "{account} has forgotten the portal password again.",
        "This year's tax form has {number} boxes.",
        "Did anyone scan the note for {ref}?",
        "{account} sends greetings from the seaside.",
        "The broker kept me on hold for {number} minutes.",
        "The shredder is full.",
        "The family reunion needs a bigger room.",
        "{account} prefers statements in large print.",
        "The company's annual report has a handsome cover.",
        "We are out of ring binders.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, int]], rng: Random) -> None:
    for account in cast["account"]:
        opening["basis"][account] = opening["holding"][account] * rng.randint(12, 45)


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.accounts, self.holding = cast["account"], opening["holding"]
        self.basis, self.tax = opening["basis"], opening["tax"]
        self.lots = {account: [(held, self.basis[account] // held)] for account, held in self.holding.items()}
        self.losses = 0

    def add(self, account: str, lots: list[Lot], shares: int, cost: int) -> None:
        self.lots[account] += lots
        self.holding[account] += shares
        self.basis[account] += cost

    def take(self, account: str, shares: int) -> tuple[list[Lot], int]:
        """Remove the oldest shares, and return their lots and their total cost."""
        queue, taken, wanted, cost = self.lots[account], [], shares, 0
        while wanted:
            size, each = queue.pop(0)
            if size > wanted:
                queue.insert(0, (size - wanted, each))
                size = wanted
            taken.append((size, each))
            wanted -= size
            cost += size * each
        self.holding[account] -= shares
        self.basis[account] -= cost
        return taken, cost

    def costs(self, account: str) -> list[int]:
        """Of each single share, from the front of the queue."""
        return [each for size, each in self.lots[account] for _ in range(size)]

    def invariant(self) -> bool:
        queued = all(sum(size * each for size, each in self.lots[name]) == self.basis[name] for name in self.accounts)
        return queued and min(self.losses, *self.tax.values(), *self.holding.values()) >= 0


@dataclass
class Purchase:
    """The shares join the account's queue as a new lot, with the price as the cost of each."""

    account: str
    shares: int
    price: int

    NOUN = "purchase", "purchases"
    SAY = (
        "{account} bought {shares} shares at {price} dollars each",
        "we bought {shares} shares for {account} at {price} apiece",
        "{account} made a purchase of {shares} shares at {price} each",
        "a purchase of {shares} shares at {price} each settled for {account}",
    )
    PLAN = (
        "buy {shares} shares for {account} at {price} each",
        "have {account} purchase {shares} shares at {price} apiece",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        account = rng.choice(state.accounts)
        return cls(account, rng.randint(8, 70), rng.randint(12, 50)) if state.holding[account] < 130 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.add(self.account, [(self.shares, self.price)], self.shares, self.shares * self.price)


@dataclass
class Sale:
    """The shares leave the account, which must hold that many. The result is the share count times the price, less
    their total cost. A loss is added to the loss pool. A gain first uses up as much of the loss pool as it can, and a
    quarter of the rest of it, rounded up, is added to the account's tax bill."""

    account: str
    shares: int
    price: int

    NOUN = "sale", "sales"
    SAY = (
        "{account} sold {shares} shares at {price} dollars each",
        "we sold {shares} shares for {account} at {price} apiece",
        "{account} made a sale of {shares} shares at {price} each",
        "a sale of {shares} shares at {price} each settled for {account}",
    )
    PLAN = "sell {shares} shares for {account} at {price} each", "have {account} sell {shares} shares at {price} apiece"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.accounts), rng.randint(8, 70), rng.randint(18, 60))

    def guard(self, state: State) -> bool:
        return self.shares <= state.holding[self.account]

    def apply(self, state: State) -> None:
        _, cost = state.take(self.account, self.shares)
        taxable = self.shares * self.price - cost - state.losses
        state.losses = max(0, -taxable)
        if taxable > 0:
            state.tax[self.account] += (taxable + 3) // 4


@dataclass
class Gift:
    """The shares leave the giver, who must hold that many, and join the queue of the receiver, who must be someone
    else. They keep their order and their costs. There is no gain, loss or tax."""

    giver: str
    receiver: str
    shares: int

    NOUN = "gift", "gifts"
    SAY = (
        "{giver} gave {shares} shares to {receiver}",
        "{receiver} received a gift of {shares} shares from {giver}",
        "we moved {shares} shares from {giver} to {receiver} as a gift",
        "{giver} made {receiver} a gift of {shares} shares",
    )
    PLAN = (
        "have {giver} give {shares} shares to {receiver}",
        "arrange a gift of {shares} shares from {giver} to {receiver}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        giver, receiver = rng.sample(state.accounts, 2)
        return cls(giver, receiver, rng.randint(6, 60))

    def guard(self, state: State) -> bool:
        return self.giver != self.receiver and self.shares <= state.holding[self.giver]

    def apply(self, state: State) -> None:
        lots, cost = state.take(self.giver, self.shares)
        state.add(self.receiver, lots, self.shares, cost)


@dataclass
class TaxPayment:
    """The amount comes off the account's tax bill, which must be at least that much."""

    account: str
    amount: int

    NOUN = "tax payment", "tax payments"
    SAY = (
        "{account} paid {amount} dollars of tax",
        "we sent the tax office {amount} dollars for {account}",
        "a tax payment of {amount} dollars cleared for {account}",
        "{account} made a tax payment of {amount} dollars",
    )
    PLAN = "pay {amount} dollars of tax for {account}", "send the tax office {amount} dollars for {account}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.accounts), rng.randint(30, 480))

    def guard(self, state: State) -> bool:
        return self.amount <= state.tax[self.account]

    def apply(self, state: State) -> None:
        state.tax[self.account] -= self.amount


def oldest_or_newest(state: State, account: str, shares: int) -> tuple[str, int] | None:
    """At the end of {time}, take the {shares} shares at the front of the queue of {account}, and the {shares} at the
    back. Is the total cost of those at the front higher or lower than that of those at the back, and by how much?"""
    costs = state.costs(account)
    gap = sum(costs[:shares]) - sum(costs[-shares:])
    return ("higher" if gap > 0 else "lower", abs(gap)) if shares < len(costs) else None


def paper_losses(state: State, price: int) -> tuple[int, int]:
    """At the end of {time}, how many shares in all the accounts have a cost above {price} dollars each? By how much in
    all do their costs exceed that price?"""
    losses = [each - price for account in state.accounts for each in state.costs(account) if each > price]
    return len(losses), sum(losses)


def tax_on_liquidation(state: State, price: int) -> tuple[int]:
    """Suppose that right after the end of {time}, each account sells its whole holding in one sale at {price} dollars
    a share, in the order of the opening position. What do the accounts' tax bills then add up to?"""
    for account in state.accounts:
        Sale(account, state.holding[account], price).apply(state)
    return (sum(state.tax.values()),)


EVENTS = {Purchase: 6, Sale: 6, Gift: 4, TaxPayment: 2}
QUESTIONS = {
    oldest_or_newest: {
        "family": "comparison",
        "form": "higher or lower, difference",
        "account": "account",
        "shares": (15, 50),
    },
    paper_losses: {"family": "aggregation", "form": "shares, total excess", "price": (15, 35)},
    tax_on_liquidation: {"family": "counterfactual", "form": "sum", "price": (30, 60)},
}
