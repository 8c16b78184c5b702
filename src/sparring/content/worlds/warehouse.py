"""A wholesale warehouse, where orders reserve stock before they ship and full racks spill into a yard.

Entities: products, and the customers who order them.
Time unit: the day.
Event types: deliveries, orders, shipments against an order, cancellations, write-offs and yard sales.
State variables: each product's free, reserved and yard stock and its rack space; each customer's backlog.
Transition constraints: only free stock can be ordered or written off, and a shipment stays within its order.
Validity rules: entries are withdrawn, corrected and posted late; plans, scanner tests and repeats do not count.
Noise: talk of forklifts, paperwork and quotes.
Difficulty knobs: 3 to 8 products and 3 to 5 customers; the weights in EVENTS.
Question operators: all, over the three stocks, the backlog and the quantities moved.
Answer program: each event's guard and apply, then State.close every evening.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "warehouse"
SETTING = "This is the floor channel of a wholesale grocery warehouse. All stock is counted in cases."
TIME_UNIT = "day"
SPEAKERS = ["Marta", "Deshawn", "Ilse", "Tomasz", "Priya", "Owen", "Yusuf", "Carla", "Ngozi", "Henrik"]
ENTITIES = {
    "product": {
        "plural": "products",
        "names": [
            *("olive oil", "basmati rice", "oat milk", "tinned tomatoes", "green tea", "lentils", "honey"),
            *("penne", "sea salt", "coffee beans", "chickpeas", "rye flour", "mustard", "apple juice"),
        ],
        "cast": (3, 8),
    },
    "customer": {
        "plural": "customers",
        "names": ["Corner Pantry", "Hotel Miramar", "Greenway Market", "Luigi's", "Northside Deli", "Café Juno"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "free": {"of": "product", "noun": "free stock", "start": (30, 140)},
    "reserved": {"of": "product", "noun": "reserved stock", "start": 0},
    "yard": {"of": "product", "noun": "yard stock", "start": 0},
    "space": {"of": "product", "noun": "rack space", "start": [150, 180, 200, 240], "ask": False},
    "backlog": {"of": "customer", "noun": "backlog", "start": 0},
}
FIELDS = {
    "product": ("product", "product"),
    "customer": ("customer", "customer"),
    "cases": ("number", "quantity"),
    "order": ("record", "order"),
}
RULES = [
    "A product's racks hold its free stock and its reserved stock. The room in them is its rack space less those two.",
    "At the very end of every day, as much of each product's yard stock as there is room for becomes free stock.",
    "An order is known by the number of the record that reported it. It is open until nothing is left on it.",
]
PHRASES = {
    "report": ["From the floor: {event}.", "{event}, paperwork is in the tray."],
    "late": [
        "Found a docket from {when} under the clipboard: {event}.",
        "The handheld was offline {on} {when}, so this one from then is only syncing now: {event}.",
    ],
    "draft": [
        "If the office signs off, we might {plan}. Hold fire for now.",
        "Pencilling in an idea for the planning meeting: {plan}.",
        "Was about to {plan}, but the supervisor told me to leave it.",
    ],
    "drill": [
        'Trying out the new scanner with a dummy line: "{event}".',
        "For the forklift trainees' worksheet, pretend that {event}.",
        "IT asked for a fake transaction to test the sync, so here goes: {event}.",
    ],
    "duplicate": [
        "Copying {ref} for the night shift: {event}.",
        "The office asked what {who} put in {ref}. It was this: {event}.",
        "{event}. Same one as {ref}, the handheld sent it twice.",
    ],
    "retract": [
        "Void {ref}. That docket belongs to the other depot.",
        "No paperwork and nothing on the cameras for {who}'s {ref}, so I'm pulling it.",
        "The {noun} in {ref} was a mis-scan. Take it off the books.",
    ],
    "undo": [
        "Forget my {ref}, I had two dockets stuck together.",
        "The office has overruled what {who} said in {ref}, so disregard that message.",
    ],
    "correct": [
        "Going by the signed docket, the {field} on {ref} is {new}.",
        "Fat fingers on {ref}: {field} {new} rather than {old}.",
        "Couldn't read {who}'s docket for {ref} at first. The {field} is actually {new}.",
    ],
    "redate": ["The docket for {ref} is stamped {when}, so book it to then."],
    "chatter": [
        "Forklift two is on charge for the next {number} minutes.",
        "{customer} rang to ask why {product} is {number} cents dearer than last year.",
        "Who has the paperwork for {ref}?",
        "The labels on the {product} racks are peeling again.",
        "We're down to {number} rolls of shrink wrap.",
        "New driver for {customer} needs the gate code.",
        "Hi-vis on in the loading bay, please. That means everyone.",
        "The rep says {product} is going up in price next quarter.",
        "Dock door three is sticking, give it a shove.",
        "Swept the {product} aisle, mind the wet floor.",
        "{customer} sent over a box of pastries. Break room.",
        "Anyone seen the long pallet jack?",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.products, self.customers = cast["product"], cast["customer"]
        self.free, self.reserved, self.yard = opening["free"], opening["reserved"], opening["yard"]
        self.space, self.backlog = opening["space"], opening["backlog"]
        self.orders: dict[int, tuple[str, str, int]] = {}  # open ones: the customer, the product and what is left

    def room(self, product: str) -> int:
        return int(self.space[product] - self.free[product] - self.reserved[product])

    def release(self, order: int, cases: int) -> None:
        customer, product, left = self.orders[order]
        self.reserved[product] -= cases
        self.backlog[customer] -= cases
        if cases < left:
            self.orders[order] = customer, product, left - cases
        else:
            del self.orders[order]

    def close(self) -> None:
        for product, waiting in self.yard.items():
            if waiting and (moved := min(waiting, self.room(product))):
                self.yard[product] -= moved
                self.free[product] += moved

    def invariant(self) -> bool:
        promised = sum(left for _, _, left in self.orders.values())
        stocked = all(min(self.free[p], self.reserved[p], self.yard[p], self.room(p)) >= 0 for p in self.products)
        return stocked and promised == sum(self.reserved.values()) == sum(self.backlog.values())


@dataclass
class Delivery:
    """A supplier's cases become free stock as far as there is room in the racks. The rest become yard stock."""

    product: str
    cases: int

    NOUN = "delivery", "deliveries"
    SAY = (
        "{cases} cases of {product} came in from the supplier",
        "we signed for a delivery of {product}, {cases} cases",
        "the supplier's truck dropped off {cases} cases of {product}",
        "we unloaded {cases} cases of {product} at goods-in",
        "our {product} delivery arrived, {cases} cases in all",
    )
    PLAN = "bring in {cases} cases of {product} from the supplier", "take a delivery of {cases} cases of {product}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        product = rng.choice(state.products)
        return cls(product, rng.randint(12, 95)) if state.yard[product] < 60 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        shelved = min(self.cases, state.room(self.product))
        state.free[self.product] += shelved
        if shelved < self.cases:
            state.yard[self.product] += self.cases - shelved


@dataclass
class Order:
    """The cases move from free stock to reserved stock, and are added to the customer's backlog. It needs at least
    that much free stock."""

    customer: str
    product: str
    cases: int

    NOUN = "order", "orders"
    SAY = (
        "{customer} ordered {cases} cases of {product}",
        "we took an order from {customer} for {cases} cases of {product}",
        "a new order came in from {customer} for {cases} cases of {product}",
        "we set aside {cases} cases of {product} for a firm order from {customer}",
        "{customer} phoned through an order for {cases} cases of {product}",
    )
    PLAN = (
        "book an order of {cases} cases of {product} for {customer}",
        "let {customer} order {cases} cases of {product}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if len(state.orders) >= 2 * len(state.products):
            return None
        return cls(rng.choice(state.customers), rng.choice(state.products), rng.randint(8, 90))

    def guard(self, state: State) -> bool:
        return bool(self.cases <= state.free[self.product])

    def apply(self, state: State) -> None:
        state.free[self.product] -= self.cases
        state.reserved[self.product] += self.cases
        state.backlog[self.customer] += self.cases
        state.orders[state.record] = self.customer, self.product, self.cases


@dataclass
class Shipment:
    """The cases leave the warehouse, and come off the order, its product's reserved stock and its customer's backlog.
    The order must be open, with at least that many cases left on it."""

    order: int
    cases: int

    NOUN = "shipment", "shipments"
    SAY = (
        "we shipped {cases} cases against order {order}",
        "{cases} cases went out on the van for order {order}",
        "the carrier collected {cases} cases of order {order}",
        "we dispatched {cases} cases on order {order}",
    )
    PLAN = "ship {cases} cases against order {order}", "put {cases} cases of order {order} on the next van"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.orders:
            return None
        order = rng.choice(list(state.orders))
        left = state.orders[order][2]
        return cls(order, left if left < 12 or rng.random() < 0.6 else rng.randint(4, left - 4))

    def guard(self, state: State) -> bool:
        return self.order in state.orders and self.cases <= state.orders[self.order][2]

    def apply(self, state: State) -> None:
        state.release(self.order, self.cases)


@dataclass
class Cancellation:
    """Whatever is left on the order goes from reserved stock back to free stock, and comes off the customer's backlog.
    The order must be open. It still counts as an order that was placed."""

    order: int

    NOUN = "cancellation", "cancellations"
    SAY = (
        "the customer cancelled what's left of order {order}",
        "the buyer rang to cancel the balance of order {order}",
        "we closed order {order} at the customer's request, with the rest unshipped",
        "the remainder of order {order} was called off by the customer",
    )
    PLAN = "cancel what's left of order {order}", "ask the customer to drop the rest of order {order}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.orders))) if state.orders else None

    def guard(self, state: State) -> bool:
        return self.order in state.orders

    def apply(self, state: State) -> None:
        _, product, left = state.orders[self.order]
        state.release(self.order, left)
        state.free[product] += left


@dataclass
class WriteOff:
    """Damaged or expired cases come off free stock. It needs at least that much free stock."""

    product: str
    cases: int

    NOUN = "write-off", "write-offs"
    SAY = (
        "we wrote off {cases} cases of {product} with water damage",
        "{cases} cases of {product} were past their date and went in the skip",
        "a pallet tipped and we had to write off {cases} cases of {product}",
        "we binned {cases} crushed cases of {product}",
    )
    PLAN = "write off {cases} cases of {product}", "bin the {cases} oldest cases of {product}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.products), rng.randint(2, 35))

    def guard(self, state: State) -> bool:
        return bool(self.cases <= state.free[self.product])

    def apply(self, state: State) -> None:
        state.free[self.product] -= self.cases


@dataclass
class YardSale:
    """Cases are sold straight from the yard, and come off yard stock. It needs at least that much yard stock."""

    product: str
    cases: int

    NOUN = "yard sale", "yard sales"
    SAY = (
        "we sold {cases} cases of {product} straight from the yard",
        "a market trader bought {cases} cases of {product} out of the yard",
        "we cleared {cases} cases of {product} in a yard sale",
        "{cases} cases of {product} in the yard went to a cash buyer",
    )
    PLAN = "sell {cases} cases of {product} from the yard", "let a trader have {cases} yard cases of {product}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        product = rng.choice(state.products)
        return cls(product, rng.randint(2, state.yard[product])) if state.yard[product] > 1 else None

    def guard(self, state: State) -> bool:
        return bool(self.cases <= state.yard[self.product])

    def apply(self, state: State) -> None:
        state.yard[self.product] -= self.cases


EVENTS = {Delivery: 5, Order: 6, Shipment: 6, Cancellation: 1, WriteOff: 2, YardSale: 2}
