"""A card processor, where a payment settles after a delay, and a refund hits whichever balance holds it by then.

Entities: merchants.
Time unit: the day.
Event types: payments, partial refunds, chargebacks, dispute wins, payouts and tariff changes.
State variables: each merchant's pending and available balances, fee total, tariff and settlement delay.
Transition constraints: refunds stay within their payment; only a settled payment can be charged back.
Validity rules: entries are withdrawn, corrected and posted late; proposals, sandbox traffic and repeats do not count.
Noise: talk of terminals, dashboards and compliance.
Difficulty knobs: 3 to 7 merchants; the delays, the tariffs and the weights in EVENTS.
Question operators: all, over the two balances, the fees and the amounts moved.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

PERCENT = {"Starter": 5, "Growth": 3, "Enterprise": 2}
CHARGEBACK_FEE, DAYS_ON_FILE = 15, 7

THEME = "card payments"
SETTING = "This is the operations channel of a firm that processes card payments for shops. Money is in whole euros."
TIME_UNIT = "day"
SPEAKERS = ["Anouk", "Darius", "Mei", "Kofi", "Lena", "Rafael", "Sunita", "Piet", "Imogen"]
ENTITIES = {
    "merchant": {
        "plural": "merchants",
        "names": [
            *("Alder Books", "Bright Cycles", "Casa Verde", "Dune Surf", "Ember Coffee", "Fable Toys"),
            *("Gable Hardware", "Harbour Optics", "Indigo Prints", "Juniper Florist", "Kiln Ceramics"),
        ],
        "cast": (3, 7),
    },
}
VARIABLES = {
    "pending": {"of": "merchant", "noun": "pending balance", "start": 0},
    "available": {"of": "merchant", "noun": "available balance", "start": (120, 900)},
    "fees": {"of": "merchant", "noun": "fee total", "start": (10, 190)},
    "tariff": {"of": "merchant", "noun": "tariff", "start": list(PERCENT)},
    "delay": {"of": "merchant", "noun": "settlement delay", "start": [0, 1, 1, 2, 3], "ask": False},
}
FIELDS = {
    "merchant": ("merchant", "merchant"),
    "amount": ("number", "amount"),
    "payment": ("record", "payment"),
    "tariff": (list(PERCENT), "new tariff"),
}
RULES = [
    "A payment is known by the number of the record that reported it. Its remainder is its amount less its refunds.",
    "A payment settles at the very end of a day: its own day plus its merchant's settlement delay. So one taken on "
    "day 4 settles at the end of day 4 with a delay of 0, and at the end of day 6 with a delay of 2.",
    "When a payment settles, its remainder leaves the pending balance. A fee is taken out of that remainder and added "
    "to the fee total, and the rest joins the available balance. The fee depends on the merchant's tariff at that "
    "moment: 5% of the remainder on Starter, 3% on Growth and 2% on Enterprise, rounded up to a whole euro for each "
    "payment. No fee is ever given back.",
    "A payment is on file until the end of the 7th day after its own. A refund, a chargeback or a dispute win needs "
    "its payment to be on file.",
    "A payment that is refunded or charged back still counts as a payment, at its full amount, in questions that count "
    "or add up payments. Likewise a chargeback still counts after a dispute win.",
]
PHRASES = {
    "report": ["The gateway confirms that {event}.", "On the live ledger, {event}.", "For reconciliation: {event}."],
    "late": [
        "The bank's file for {when} was held up. It shows that {event}.",
        "A webhook from {when} has only just got through, so date this to then: {event}.",
        "Reconciliation turned up one that we missed {on} {when}: {event}.",
    ],
    "draft": [
        "If Risk agrees, we might {plan}. Nothing has been keyed in.",
        "One option for the account review is to {plan}. It's only an option.",
        "I nearly went ahead to {plan}, but Compliance said no.",
        "Finance wants to know what it would look like if we were to {plan}. Don't action it.",
    ],
    "drill": [
        "In the sandbox, with no real money involved, {event}.",
        "For the new analysts' exercise, pretend that {event}.",
        'Firing a made-up notification to check the alerts: "{event}".',
        "In the failover rehearsal, on dummy data only, {event}.",
    ],
    "duplicate": [
        "The webhook behind {ref} fired a second time, so here it is again: {event}.",
        "Finance asked what {who} reported in {ref}. It was that {event}.",
        "Repeating {ref} for the auditors: {event}.",
        "{event}. That's the same one as {ref}, so don't book it twice.",
    ],
    "retract": [
        "The bank has no trace of {ref}. It never happened, so strike it.",
        "{who}'s {ref} came from the staging system and was never real. I'm striking it.",
        "The {noun} in {ref} never went through. Drop that entry.",
        "I'm withdrawing {ref}, which I copied from last year's export.",
    ],
    "undo": [
        "Disregard my {ref}, I had the wrong statement open.",
        "Finance has overruled {who}'s message {ref}. Carry on as if it had not been sent.",
        "My note {ref} was based on a stale export, so I take it back.",
    ],
    "correct": [
        "According to the bank's file, the {field} on {ref} is {new}.",
        "Keying error in {ref}: the {field} is {new}, not {old}.",
        "{who}, your {ref} doesn't reconcile. The {field} was really {new}.",
        "I misread the dashboard for the {noun} in {ref}. Its {field} should read {new}.",
    ],
    "redate": [
        "The gateway's timestamp puts {ref} {on} {when}, so book it to then.",
        "{who}'s {noun} in {ref} is under the wrong date. It happened {on} {when}.",
    ],
    "chatter": [
        "{merchant} wants its logo on the receipts.",
        "The dashboard is taking {number} seconds to load.",
        "Has anyone got the bank reference for {ref}?",
        "Compliance training is due again, and it runs to {number} slides.",
        "{merchant} has a new bookkeeper, who seems very thorough.",
        "The terminal at {merchant} is out of till roll.",
        "There are {number} unread emails in the shared inbox.",
        "Our contact at the card scheme is on leave.",
        "{merchant} gave us a kind review online.",
        "Reminder: never paste card numbers in this channel.",
        "The auditors have taken the big meeting room.",
        "Who changed the colours on the fraud chart?",
    ],
}


@dataclass
class Charge:
    """A payment on file."""

    merchant: str
    remainder: int
    day: int
    settled: bool = False
    charged_back: bool = False


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.merchants = cast["merchant"]
        self.pending, self.available, self.fees = opening["pending"], opening["available"], opening["fees"]
        self.tariff, self.delay = opening["tariff"], opening["delay"]
        self.charges: dict[int, Charge] = {}

    def charge_fee(self, merchant: str, fee: int) -> None:
        self.available[merchant] -= fee
        self.fees[merchant] += fee

    def settle(self, charge: Charge) -> None:
        charge.settled = True
        self.pending[charge.merchant] -= charge.remainder
        self.available[charge.merchant] += charge.remainder
        self.charge_fee(charge.merchant, (charge.remainder * PERCENT[self.tariff[charge.merchant]] + 99) // 100)

    def close(self) -> None:
        for payment, charge in list(self.charges.items()):
            if not charge.settled and self.now - charge.day == self.delay[charge.merchant]:
                self.settle(charge)
            elif self.now - charge.day == DAYS_ON_FILE:
                del self.charges[payment]

    def invariant(self) -> bool:
        unsettled = sum(charge.remainder for charge in self.charges.values() if not charge.settled)
        return unsettled == sum(self.pending.values()) and min(self.pending.values()) >= 0


@dataclass
class Payment:
    """A shopper pays the merchant. The amount is added to the merchant's pending balance, until the payment settles."""

    merchant: str
    amount: int

    NOUN = "payment", "payments"
    SAY = (
        "{merchant} took a card payment of {amount} euros",
        "a shopper paid {merchant} {amount} euros",
        "we captured a payment of {amount} euros for {merchant}",
        "a sale of {amount} euros went through the terminal at {merchant}",
        "a customer spent {amount} euros by card at {merchant}",
        "{merchant} rang up a card sale of {amount} euros",
    )
    PLAN = (
        "capture a payment of {amount} euros for {merchant}",
        "key in a card sale of {amount} euros for {merchant}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.merchants), rng.randint(24, 480))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.pending[self.merchant] += self.amount
        state.charges[state.record] = Charge(self.merchant, self.amount, state.now)


@dataclass
class Refund:
    """The amount comes off the payment's remainder. It also comes off the merchant's pending balance if the payment
    has not settled yet, or off the available balance if it has. The remainder and that balance must each be at least
    the amount, and the payment must not be under a chargeback."""

    payment: int
    amount: int

    NOUN = "refund", "refunds"
    SAY = (
        "we refunded {amount} euros of payment {payment}",
        "the shopper got a refund of {amount} euros on payment {payment}",
        "the merchant refunded {amount} euros against payment {payment}",
        "a refund of {amount} euros went back to the card used for payment {payment}",
        "returned goods led to a refund of {amount} euros on payment {payment}",
    )
    PLAN = "refund {amount} euros of payment {payment}", "offer a refund of {amount} euros on payment {payment}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.charges:
            return None
        payment = rng.choice(list(state.charges)[-8:])
        remainder = state.charges[payment].remainder
        return cls(payment, rng.randint(5, remainder)) if remainder >= 5 else None

    def guard(self, state: State) -> bool:
        charge = state.charges.get(self.payment)
        if charge is None or charge.charged_back or self.amount > charge.remainder:
            return False
        return not charge.settled or self.amount <= state.available[charge.merchant]

    def apply(self, state: State) -> None:
        charge = state.charges[self.payment]
        charge.remainder -= self.amount
        (state.available if charge.settled else state.pending)[charge.merchant] -= self.amount


@dataclass
class Chargeback:
    """The payment is now under a chargeback. Its remainder and a fee of 15 come off the merchant's available balance,
    even if that takes it below 0, and the 15 is added to the fee total. The payment must have settled, must have a
    remainder above 0, and must not be under a chargeback already."""

    payment: int

    NOUN = "chargeback", "chargebacks"
    SAY = (
        "the cardholder's bank charged back payment {payment}",
        "a chargeback came in on payment {payment}",
        "payment {payment} was hit with a chargeback",
        "the issuer raised a chargeback against payment {payment}",
        "we received a chargeback for payment {payment}",
    )
    PLAN = "book a chargeback on payment {payment}", "ask the issuer to charge back payment {payment}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.charges))) if state.charges else None

    def guard(self, state: State) -> bool:
        charge = state.charges.get(self.payment)
        return charge is not None and charge.settled and charge.remainder > 0 and not charge.charged_back

    def apply(self, state: State) -> None:
        charge = state.charges[self.payment]
        charge.charged_back = True
        state.available[charge.merchant] -= charge.remainder
        state.charge_fee(charge.merchant, CHARGEBACK_FEE)


@dataclass
class DisputeWin:
    """The payment's remainder goes back into the merchant's available balance, and the payment is no longer under a
    chargeback. It must be under one."""

    payment: int

    NOUN = "dispute win", "dispute wins"
    SAY = (
        "the merchant won the dispute over payment {payment}",
        "the card scheme decided the dispute on payment {payment} in the merchant's favour",
        "our evidence won the dispute about payment {payment}",
        "the dispute over payment {payment} ended in a win for the merchant",
    )
    PLAN = "record a dispute win on payment {payment}", "mark the dispute over payment {payment} as won"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        disputed = [payment for payment, charge in state.charges.items() if charge.charged_back]
        return cls(rng.choice(disputed)) if disputed else None

    def guard(self, state: State) -> bool:
        return self.payment in state.charges and state.charges[self.payment].charged_back

    def apply(self, state: State) -> None:
        charge = state.charges[self.payment]
        charge.charged_back = False
        state.available[charge.merchant] += charge.remainder


@dataclass
class Payout:
    """The amount comes off the merchant's available balance, which must be at least that much. There is no fee."""

    merchant: str
    amount: int

    NOUN = "payout", "payouts"
    SAY = (
        "we sent {merchant} a payout of {amount} euros",
        "{merchant} drew a payout of {amount} euros",
        "a payout of {amount} euros left for the bank account of {merchant}",
        "Treasury released a payout of {amount} euros to {merchant}",
        "the payout run sent {amount} euros to {merchant}",
    )
    PLAN = "send {merchant} a payout of {amount} euros", "release an early payout of {amount} euros to {merchant}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        merchant = rng.choice(state.merchants)
        available = state.available[merchant]
        return cls(merchant, rng.randint(available // 4, available)) if available >= 80 else None

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.available[self.merchant])

    def apply(self, state: State) -> None:
        state.available[self.merchant] -= self.amount


@dataclass
class TariffChange:
    """The merchant moves to the new tariff at once. It must differ from the tariff that the merchant is on."""

    merchant: str
    tariff: str

    NOUN = "tariff change", "tariff changes"
    SAY = (
        "{merchant} switched to the {tariff} tariff",
        "we moved {merchant} onto the {tariff} tariff",
        "the {tariff} tariff came into force for {merchant}",
        "an account manager changed the tariff of {merchant} to {tariff}",
    )
    PLAN = "move {merchant} onto the {tariff} tariff", "switch {merchant} to the {tariff} tariff"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.merchants), rng.choice(list(PERCENT)))

    def guard(self, state: State) -> bool:
        return bool(self.tariff != state.tariff[self.merchant])

    def apply(self, state: State) -> None:
        state.tariff[self.merchant] = self.tariff


EVENTS = {Payment: 8, Refund: 5, Chargeback: 3, DisputeWin: 1, Payout: 3, TariffChange: 1}
