"""A liquidity pool of two tokens, where every swap moves the price for everyone, and shares are claims on both.

Entities: wallets.
Time unit: the epoch.
Event types: amber sales, jade sales, deposits and redemptions.
State variables: each wallet's amber balance, jade balance and share count; the pool's two reserves.
Transition constraints: a wallet only spends what it holds.
Validity rules: entries are withdrawn, corrected and posted late; proposals, testnet traffic and repeats do not count.
Noise: talk of nodes, forums and stickers.
Difficulty knobs: 3 to 6 wallets; the size of the reserves; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

AMBER, JADE, LOCKED_SHARES = 2000, 3000, 200

THEME = "liquidity pool"
SETTING = "This is the channel of a pool that swaps two tokens, amber and jade. Tokens and shares are whole numbers."
TIME_UNIT = "epoch"
SPEAKERS = ["Arlo", "Bao", "Katya", "Malik", "Nina", "Sefa", "Wren"]
ENTITIES = {
    "wallet": {
        "plural": "wallets",
        "names": ["Axolotl", "Badger", "Capybara", "Dingo", "Ermine", "Fennec", "Gecko", "Hoopoe"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "amber": {"of": "wallet", "noun": "amber balance", "start": (400, 1200)},
    "jade": {"of": "wallet", "noun": "jade balance", "start": (600, 1600)},
    "shares": {"of": "wallet", "noun": "share count", "start": (120, 420)},
}
FIELDS = {"wallet": ("wallet", "wallet"), "amount": ("number", "amount")}
RULES = [
    "The pool starts with reserves of 2000 amber and 3000 jade. Whatever a wallet pays joins the reserve of that "
    "token, and whatever it gets in return leaves it. The total of shares is the wallets' share counts, plus 200 that "
    "nobody owns.",
    "To work out what a sale gets, take the amount less a fee of 2, and call that N. The wallet gets N times the other "
    "token's reserve, divided by the sum of N and the sold token's reserve, rounded down. The whole amount, with the "
    "fee, joins the reserve.",
    "Every formula uses the reserves and the total of shares from just before the entry.",
]
PHRASES = {
    "report": ["Confirmed on the ledger: {event}.", "The indexer reports that {event}."],
    "late": ["The indexer skipped a block from {when}, in which {event}.", "Resyncing shows that {on} {when} {event}."],
    "draft": [
        "A forum post proposes that we {plan}. Nothing is signed.",
        "The bot weighed whether to {plan}, and passed.",
        "If fees drop we might {plan}, but not yet.",
    ],
    "drill": [
        "On the test network, with worthless tokens, {event}.",
        'A fixture from the unit tests, not real: "{event}".',
        "For the tutorial's made-up walkthrough, {event}.",
    ],
    "duplicate": [
        "A second node relayed {ref}: {event}.",
        "Quoting {who}'s {ref} for the forum: {event}.",
        "{event}. Same transaction as {ref}.",
    ],
    "retract": [
        "The transaction in {ref} reverted, so it never happened.",
        "{who}'s {ref} was in an orphaned block. Dropping it.",
        "The {noun} in {ref} was on a different pool. Remove it from ours.",
    ],
    "undo": [
        "Scrap my message {ref}, my node was out of sync.",
        "The maintainers have overridden {who}'s message {ref}.",
    ],
    "correct": [
        "The explorer shows {new} as the {field} of {ref}.",
        "I decoded {ref} wrongly: the {field} is {new}, not {old}.",
        "Re-indexed {who}'s {ref}, and the {field} comes out as {new}.",
    ],
    "redate": ["The block that holds {ref} belongs to {when}, so it happened then."],
    "chatter": [
        "My node has {number} peers today.",
        "{wallet} has a new profile picture.",
        "Anyone have the hash for {ref}?",
        "The forum is arguing about the logo again.",
        "The audit report has {number} pages of disclaimers.",
        "{wallet} is speaking at the meetup.",
        "The stickers have arrived.",
        "Dark mode is live on the dashboard.",
        "{wallet} fixed a typo in the docs.",
        "The community call is audio only this time.",
    ],
}


def _output(amount: int, sold_reserve: int, other_reserve: int) -> int:
    net = amount - 2
    return net * other_reserve // (sold_reserve + net)


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.wallets, self.amber, self.jade = cast["wallet"], opening["amber"], opening["jade"]
        self.shares, self.issued = opening["shares"], LOCKED_SHARES + sum(opening["shares"].values())
        self.amber_reserve, self.jade_reserve = AMBER, JADE
        self.slippage = dict.fromkeys(self.wallets, 0)  # on amber sales

    def pay(self, wallet: str, amber: int, jade: int) -> None:
        """Move tokens from the wallet to the pool, or the other way if negative."""
        self.amber[wallet] -= amber
        self.jade[wallet] -= jade
        self.amber_reserve += amber
        self.jade_reserve += jade

    def mint(self, wallet: str, shares: int) -> None:
        self.shares[wallet] += shares
        self.issued += shares

    def invariant(self) -> bool:
        held = min(*self.amber.values(), *self.jade.values(), *self.shares.values())
        return held >= 0 and min(self.amber_reserve, self.jade_reserve) > 0


@dataclass
class AmberSale:
    """The wallet pays the amount in amber, and gets jade. It must hold that much amber."""

    wallet: str
    amount: int

    NOUN = "amber sale", "amber sales"
    SAY = (
        "{wallet} sold {amount} amber",
        "{wallet} swapped {amount} amber for jade",
        "the pool took {amount} amber from {wallet} in return for jade",
        "an amber sale of {amount} went through for {wallet}",
    )
    PLAN = "have {wallet} sell {amount} amber", "swap {amount} amber for jade from {wallet}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.wallets), rng.randint(20, 380))

    def guard(self, state: State) -> bool:
        return self.amount <= state.amber[self.wallet]

    def apply(self, state: State) -> None:
        jade = _output(self.amount, state.amber_reserve, state.jade_reserve)
        state.slippage[self.wallet] += self.amount * state.jade_reserve // state.amber_reserve - jade
        state.pay(self.wallet, self.amount, -jade)


@dataclass
class JadeSale:
    """The wallet pays the amount in jade, and gets amber. It must hold that much jade."""

    wallet: str
    amount: int

    NOUN = "jade sale", "jade sales"
    SAY = (
        "{wallet} sold {amount} jade",
        "{wallet} swapped {amount} jade for amber",
        "the pool took {amount} jade from {wallet} in return for amber",
        "a jade sale of {amount} went through for {wallet}",
    )
    PLAN = "have {wallet} sell {amount} jade", "swap {amount} jade for amber from {wallet}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.wallets), rng.randint(30, 540))

    def guard(self, state: State) -> bool:
        return self.amount <= state.jade[self.wallet]

    def apply(self, state: State) -> None:
        state.pay(self.wallet, -_output(self.amount, state.jade_reserve, state.amber_reserve), self.amount)


@dataclass
class Deposit:
    """The wallet pays the amount in amber. It also pays jade: the amount times the jade reserve, divided by the amber
    reserve, rounded down. It must hold both. It gets new shares: the amount times the total of shares, divided by the
    amber reserve, rounded up."""

    wallet: str
    amount: int

    NOUN = "deposit", "deposits"
    SAY = (
        "{wallet} deposited {amount} amber with the matching jade",
        "{wallet} added liquidity of {amount} amber plus jade to match",
        "the pool minted shares for a deposit by {wallet} of {amount} amber and its jade",
        "a deposit of {amount} amber and matching jade came from {wallet}",
    )
    PLAN = (
        "have {wallet} deposit {amount} amber with the matching jade",
        "add {amount} amber and its jade from {wallet}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.wallets), rng.randint(30, 320))

    def jade(self, state: State) -> int:
        return self.amount * state.jade_reserve // state.amber_reserve

    def guard(self, state: State) -> bool:
        return self.amount <= state.amber[self.wallet] and self.jade(state) <= state.jade[self.wallet]

    def apply(self, state: State) -> None:
        # Rounding down would slowly hand all the wallets' wealth to the shares that nobody owns.
        state.mint(self.wallet, -(-self.amount * state.issued // state.amber_reserve))
        state.pay(self.wallet, self.amount, self.jade(state))


@dataclass
class Redemption:
    """The wallet gives up that many shares, which it must hold, and they cease to exist. Of each token it gets the
    amount times that token's reserve, divided by the total of shares, rounded down."""

    wallet: str
    amount: int

    NOUN = "redemption", "redemptions"
    SAY = (
        "{wallet} redeemed {amount} shares",
        "{wallet} cashed in {amount} shares for both tokens",
        "the pool burned {amount} shares in a redemption by {wallet}",
        "a redemption of {amount} shares went through for {wallet}",
    )
    PLAN = "have {wallet} redeem {amount} shares", "cash in {amount} shares from {wallet}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.wallets), rng.randint(10, 140))

    def guard(self, state: State) -> bool:
        return self.amount <= state.shares[self.wallet]

    def apply(self, state: State) -> None:
        amber, jade = (self.amount * reserve // state.issued for reserve in (state.amber_reserve, state.jade_reserve))
        state.pay(self.wallet, -amber, -jade)
        state.mint(self.wallet, -self.amount)


def exit_to_amber(state: State, wallet: str) -> tuple[int] | None:
    """Suppose that right after the end of {time}, {wallet} redeems all its shares, and then sells all its jade in one
    sale. What is its amber balance after that?"""
    Redemption(wallet, state.shares[wallet]).apply(state)
    if state.jade[wallet] < 2:
        return None
    JadeSale(wallet, state.jade[wallet]).apply(state)
    return (state.amber[wallet],)


def sale_needed(state: State, jade: int) -> tuple[int] | None:
    """Right after the end of {time}, what is the smallest whole amount of amber, fee included, for which one sale
    would get at least {jade} jade? Take it that the seller holds enough."""
    left = state.jade_reserve - jade
    return (2 + (jade * state.amber_reserve + left - 1) // left,) if left > 0 else None


def slippage_paid(state: State, wallet: str) -> tuple[int]:
    """A quote for an amber sale is its whole amount times the jade reserve, divided by the amber reserve, just before
    it and rounded down. Up to the end of {time}, how much less jade than quoted do the amber sales of {wallet} get in
    all?"""
    return (state.slippage[wallet],)


EVENTS = {AmberSale: 5, JadeSale: 5, Deposit: 3, Redemption: 3}
QUESTIONS = {
    exit_to_amber: {"family": "counterfactual", "form": "amber balance", "wallet": "wallet"},
    sale_needed: {"family": "profile", "form": "amber", "jade": (200, 900)},
    slippage_paid: {"family": "audit", "form": "jade", "wallet": "wallet"},
}
