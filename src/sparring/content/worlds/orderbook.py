"""A limit order book for cocoa, where orders match by price and then by time, and may fill in part.

Entities: traders.
Time unit: the session.
Event types: buy orders, sell orders, repricings and cancellations.
State variables: each trader's free cash and free stock; the orders that rest in the book.
Transition constraints: an order is covered in full when placed, and only a resting one can be changed.
Validity rules: entries are withdrawn, corrected and posted late; ideas, simulated orders and repeats do not count.
Noise: talk of screens, harvests and lunch.
Difficulty knobs: 3 to 6 traders; how far the ranges of prices overlap; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close after every session.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

BUY, SELL = 1, -1

THEME = "order book"
SETTING = "This is the desk channel of a small cocoa exchange. Cocoa is in sacks, and prices are whole euros a sack."
TIME_UNIT = "session"
SPEAKERS = ["Akua", "Bastien", "Ingrid", "Joao", "Mirela", "Theo", "Zainab"]
ENTITIES = {
    "trader": {
        "plural": "traders",
        "names": ["Albatross", "Brightwater", "Castellan", "Dunmore", "Equator", "Foxglove", "Greystone", "Halcyon"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "cash": {"of": "trader", "noun": "free cash", "start": (1200, 2800)},
    "stock": {"of": "trader", "noun": "free stock", "start": (40, 130)},
}
FIELDS = {
    "trader": ("trader", "trader"),
    "sacks": ("number", "quantity"),
    "price": ("number", "limit price"),
    "order": ("record", "order"),
}
RULES = [
    "The book starts empty. An order is known by the number of the record that first reported it.",
    "An arriving buy order trades with resting sell orders priced at or below its limit, cheapest first. An arriving "
    "sell order trades with resting buy orders priced at or above its limit, dearest first. At one price, the order "
    "that arrived first goes first. A trader's own orders are matched like any others. What is left then rests.",
    "Each trade is for as many sacks as both orders have left, at the resting order's price. The buyer's free stock "
    "gains the sacks, and the seller's free cash gains their cost. If the price is below the buyer's limit, the "
    "buyer's free cash gets the difference back for each sack.",
    "At the very end of every session, the resting orders that arrived in an earlier session expire, with the same "
    "effect as a cancellation.",
]
PHRASES = {
    "report": ["Off the tape: {event}.", "The matching engine shows that {event}."],
    "late": [
        "The feed dropped this {on} {when}, when it happened: {event}.",
        "A paper ticket from {when} says that {event}.",
    ],
    "draft": [
        "If the crop report is bad, we might {plan}. Nothing has been sent.",
        "A broker asked what it would take to {plan}. Only an enquiry.",
        "Had my finger on the key to {plan}, and left it.",
    ],
    "drill": [
        "In the simulator, not the live market, {event}.",
        'A dummy message to test the feed: "{event}".',
        "For the interns' trading game, make believe that {event}.",
    ],
    "duplicate": [
        "The feed has replayed {ref}: {event}.",
        "Surveillance asked me to restate {who}'s {ref}: {event}.",
        "{event}. Same ticket as {ref}, just echoed.",
    ],
    "retract": [
        "The engine never received {ref}. Treat it as never having happened.",
        "{who}'s {ref} was from the coffee market, not ours. Striking the entry.",
        "The {noun} in {ref} was a glitch on my screen and never existed.",
    ],
    "undo": ["Ignore my message {ref}, my screen had frozen.", "Surveillance has thrown out {who}'s message {ref}."],
    "correct": [
        "The engine's own log gives the {field} in {ref} as {new}.",
        "I misreported {ref}: its {field} was {new} all along, not {old}.",
        "{who} misread the ticket for {ref}. The {field} on it is {new}.",
    ],
    "redate": ["The time stamp on {ref} is from {when}, so it took effect then."],
    "chatter": [
        "{trader} has hired a new analyst.",
        "The feed is lagging by {number} milliseconds.",
        "Who filed the ticket for {ref}?",
        "Rain is forecast for the growing regions.",
        "{trader} sent chocolates, fittingly.",
        "My second screen keeps flickering.",
        "The rule book's new edition has {number} annexes.",
        "Lunch is noodles unless anyone objects.",
        "{trader} is moving offices across the square.",
        "The opening bell needs polishing.",
    ],
}


@dataclass(slots=True)
class Order:
    """`sacks` are those that it has left, and `session` is the one in which it arrived."""

    side: int
    trader: str
    sacks: int
    price: int
    session: int


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.traders, self.cash, self.stock = cast["trader"], opening["cash"], opening["stock"]
        self.book: dict[int, Order] = {}  # in order of arrival
        self.trades: list[tuple[str, str, int, int]] = []  # the seller, the buyer, the sacks and the price

    def cover(self, order: Order, sign: int) -> None:
        """Take what covers the order from its trader (-1), or give it back (1)."""
        if order.side == BUY:
            self.cash[order.trader] += sign * order.sacks * order.price
        else:
            self.stock[order.trader] += sign * order.sacks

    def matches(self, side: int, limit: int) -> list[tuple[int, Order]]:
        """The resting orders that an arriving one can trade with, best first."""
        found = [
            (number, order)
            for number, order in self.book.items()
            if order.side != side and side * order.price <= side * limit
        ]
        if len(found) > 1:
            found.sort(key=lambda match: side * match[1].price)
        return found

    def place(self, number: int, order: Order) -> None:
        self.cover(order, -1)
        for other, resting in self.matches(order.side, order.price):
            self.trade(order, resting)
            if not resting.sacks:
                del self.book[other]
            if not order.sacks:
                return
        self.book[number] = order

    def trade(self, order: Order, resting: Order) -> None:
        buy, sell = (order, resting) if order.side == BUY else (resting, order)
        sacks, price = min(buy.sacks, sell.sacks), resting.price
        buy.sacks -= sacks
        sell.sacks -= sacks
        self.stock[buy.trader] += sacks
        self.cash[sell.trader] += sacks * price
        if price < buy.price:
            self.cash[buy.trader] += sacks * (buy.price - price)
        self.trades.append((sell.trader, buy.trader, sacks, price))

    def close(self) -> None:
        for number in [number for number, order in self.book.items() if order.session < self.now]:
            self.cover(self.book.pop(number), 1)

    def invariant(self) -> bool:
        crossed = any(self.matches(order.side, order.price) for order in self.book.values())
        return not crossed and min(*self.cash.values(), *self.stock.values()) >= 0


@dataclass
class BuyOrder:
    """The quantity times the limit price leaves the trader's free cash, which must be at least that much. Then the
    order arrives in the book."""

    trader: str
    sacks: int
    price: int

    NOUN = "buy order", "buy orders"
    SAY = (
        "{trader} bid for {sacks} sacks at {price} euros",
        "{trader} placed a buy order for {sacks} sacks with a limit of {price}",
        "an order to buy {sacks} sacks at up to {price} euros came from {trader}",
        "we entered a buy order for {trader}, {sacks} sacks at {price}",
    )
    PLAN = "bid for {sacks} sacks at {price} for {trader}", "enter a buy order for {trader}, {sacks} sacks at {price}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.traders), rng.randint(4, 40), rng.randint(16, 38))

    def guard(self, state: State) -> bool:
        return self.sacks * self.price <= state.cash[self.trader]

    def apply(self, state: State) -> None:
        state.place(state.record, Order(BUY, self.trader, self.sacks, self.price, state.now))


@dataclass
class SellOrder:
    """The quantity leaves the trader's free stock, which must be at least that much. Then the order arrives in the
    book."""

    trader: str
    sacks: int
    price: int

    NOUN = "sell order", "sell orders"
    SAY = (
        "{trader} offered {sacks} sacks at {price} euros",
        "{trader} placed a sell order for {sacks} sacks with a limit of {price}",
        "an order to sell {sacks} sacks at {price} euros or better came from {trader}",
        "we entered a sell order for {trader}, {sacks} sacks at {price}",
    )
    PLAN = "offer {sacks} sacks at {price} for {trader}", "enter a sell order for {trader}, {sacks} sacks at {price}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.traders), rng.randint(4, 40), rng.randint(16, 38))

    def guard(self, state: State) -> bool:
        return self.sacks <= state.stock[self.trader]

    def apply(self, state: State) -> None:
        state.place(state.record, Order(SELL, self.trader, self.sacks, self.price, state.now))


@dataclass
class Repricing:
    """The order must be resting. It is cancelled, and what it had left is placed again at the new limit price, as an
    order that arrives now but keeps its number. For a buy order, the free cash after the cancellation must cover that,
    or the whole repricing is skipped. In counts of entries it is no buy order, sell order or cancellation."""

    order: int
    price: int

    NOUN = "repricing", "repricings"
    SAY = (
        "the owner of order {order} repriced it to {price} euros",
        "we repriced order {order} at {price}",
        "order {order} was repriced to {price} euros",
        "a repricing moved the limit of order {order} to {price}",
    )
    PLAN = "reprice order {order} at {price}", "move the limit of order {order} to {price}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.book:
            return None
        number, order = rng.choice(list(state.book.items()))
        return cls(number, max(2, order.price + order.side * rng.randint(1, 9)))

    def guard(self, state: State) -> bool:
        if not (order := state.book.get(self.order)):
            return False
        return order.side == SELL or order.sacks * (self.price - order.price) <= state.cash[order.trader]

    def apply(self, state: State) -> None:
        order = state.book.pop(self.order)
        state.cover(order, 1)
        order.price, order.session = self.price, state.now
        state.place(self.order, order)


@dataclass
class Cancellation:
    """The order must be resting, and leaves the book. For a sell order, the sacks that it has left return to free
    stock. For a buy order, those sacks times its limit price return to free cash. Its earlier trades stand, and it
    still counts as an order that was placed."""

    order: int

    NOUN = "cancellation", "cancellations"
    SAY = (
        "the owner of order {order} cancelled what was left of it",
        "we cancelled the unfilled part of order {order}",
        "the rest of order {order} was cancelled",
        "a cancellation took the remainder of order {order} off the book",
    )
    PLAN = "cancel the rest of order {order}", "take the remainder of order {order} off the book"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.book))) if state.book else None

    def guard(self, state: State) -> bool:
        return self.order in state.book

    def apply(self, state: State) -> None:
        state.cover(state.book.pop(self.order), 1)


def sweep_the_book(state: State, trader: str, sacks: int) -> tuple[int, int] | None:
    """Suppose that right after the end of {time}, {trader} places a buy order for {sacks} sacks with a limit of 40, and
    at once cancels any part that rests. How many sacks does it buy, and what is its free cash then?"""
    order, before = BuyOrder(trader, sacks, 40), state.stock[trader]
    if not order.guard(state) or not state.matches(BUY, order.price):
        return None
    order.apply(state)
    if state.record in state.book:
        Cancellation(state.record).apply(state)
    return state.stock[trader] - before, state.cash[trader]


def net_seller(state: State, one: str, another: str) -> tuple[str, int]:
    """Take the trades between {one} and {another} up to the end of {time}. Which of the two sells more sacks to the
    other, and how many more?"""
    signs = {(one, another): 1, (another, one): -1}
    net = sum(signs.get((seller, buyer), 0) * sacks for seller, buyer, sacks, _ in state.trades)
    return one if net > 0 else another, abs(net)


def average_trade_price(state: State) -> tuple[int, int] | None:
    """Up to the end of {time}, how many sacks are traded in all, counting trades between one trader's own orders?
    What is their average price a sack, in cents (100 to the euro), rounded down?"""
    volume = sum(sacks for *_, sacks, _ in state.trades)
    return (volume, 100 * sum(sacks * price for *_, sacks, price in state.trades) // volume) if volume else None


EVENTS = {BuyOrder: 6, SellOrder: 6, Repricing: 2, Cancellation: 1}
QUESTIONS = {
    sweep_the_book: {"family": "counterfactual", "form": "sacks, free cash", "trader": "trader", "sacks": (15, 50)},
    net_seller: {"family": "comparison", "form": "trader, margin", "one": "trader", "another": "trader"},
    average_trade_price: {"family": "aggregation", "form": "sacks, average price in cents"},
}
