"""A fibre ring whose links fail, where traffic goes the less loaded way round and pays the routers that relay it.

Entities: routers, each with its link to the next.
Time unit: the hour.
Event types: transfers, failures, repairs and top-ups.
State variables: each router's link load and credit balance; which links are down.
Transition constraints: a transfer needs a way whose links are all up.
Validity rules: entries are withdrawn, corrected and posted late; plans, lab tests and repeats do not count.
Noise: talk of patch panels, diagrams and vans.
Difficulty knobs: 4 to 7 routers; the weights in EVENTS.
Question operators: all, and three on routes.
Answer program: each event's guard and apply, then State.close every hour.
"""

from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Self

THEME = "network routing"
SETTING = "This is the operations channel of a ring of routers. Traffic and load are in GB, and fees in credits."
TIME_UNIT = "hour"
SPEAKERS = ["Nadia", "Piet", "Chidi", "Solveig", "Mario", "Asuka", "Glen"]
ENTITIES = {
    "router": {
        "plural": "routers",
        "names": ["Lisbon", "Ghent", "Turin", "Krakow", "Bergen", "Porto", "Leipzig", "Tallinn"],
        "cast": (4, 7),
    },
}
VARIABLES = {
    "load": {"of": "router", "noun": "link load", "start": (10, 150)},
    "balance": {"of": "router", "noun": "credit balance", "start": (60, 300)},
}
FIELDS = {
    "router": ("router", "router"),
    "sender": ("router", "sender"),
    "receiver": ("router", "receiver"),
    "volume": ("number", "volume"),
    "credits": ("number", "amount"),
}
RULES = [
    "The routers form a ring in the order of the opening position. Each owns the link between itself and the next, and "
    "the last owns the link between itself and the first. A link carries traffic in both directions, and its load is "
    "its owner's link load. All links are up when the log starts.",
    "There are two ways round from one router to another. A way is open if all its links are up, and its cost is the "
    "sum of their loads. The route is the open way with the lower cost. If they tie, it is the one that starts on the "
    "sender's own link.",
    "At the very end of every hour, each link load falls by a fifth of itself, with that fifth rounded down.",
    "A credit balance may be negative.",
]
PHRASES = {
    "report": ["From monitoring: {event}.", "{event}, the graphs agree."],
    "late": ["The collector lagged {on} {when}, and missed that {event}.", "From the buffered log of {when}: {event}."],
    "draft": [
        "In the next window we might {plan}. It isn't approved.",
        "A change request proposes that we {plan}. Still a proposal.",
        "I was going to {plan}, and then didn't.",
    ],
    "drill": [
        'In the lab copy, not the real ring: "{event}".',
        "For the outage exercise, pretend that {event}.",
        "Fake alert to test the pager: {event}.",
    ],
    "duplicate": [
        "The second collector also reported {ref}: {event}.",
        "{event}. It's the one from {ref}, repeated for the handover.",
        "The carrier asked what {who} logged in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that was on a customer's ring.",
        "The {noun} in {ref} was a false reading. It never happened.",
        "The counters show nothing for {who}'s {ref}, so it comes out.",
    ],
    "undo": ["Disregard my {ref}, I read the wrong graph.", "The duty engineer has set aside {who}'s message {ref}."],
    "correct": [
        "The counters show that the {field} in {ref} is {new}.",
        "Mistyped {ref}: the {field} is {new}, not {old}.",
        "{who} logged the wrong {field} in {ref}. It was {new}.",
    ],
    "redate": ["That router's clock was off, and {ref} happened {on} {when}."],
    "chatter": [
        "It's {number} degrees in the room at {router}.",
        "The diagram on the wall is upside down.",
        "Who has the keys to the van?",
        "The door code at {router} has changed.",
        "We have {number} patch leads in stock.",
        "Is there a ticket for {ref}?",
        "The café next to {router} is very good.",
        "Please label your cables.",
        "The pager has a new ringtone.",
        "Training day is in the big meeting room.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.routers, self.load, self.balance = cast["router"], opening["load"], opening["balance"]
        self.down: set[str] = set()
        self.ways: dict[tuple[str, str], list[list[str]]] = {}  # each way's links, by their owners, in ring order
        for start, sender in enumerate(self.routers):
            ring = self.routers[start:] + self.routers[:start]
            for hops, receiver in enumerate(ring):
                self.ways[sender, receiver] = [ring[:hops], ring[hops:]] if hops else []

    def cost(self, way: list[str]) -> int:
        return sum(map(self.load.__getitem__, way))

    def route(self, sender: str, receiver: str) -> list[str]:
        """Empty if no way is open."""
        return min(filter(self.down.isdisjoint, self.ways[sender, receiver]), key=self.cost, default=[])

    def close(self) -> None:
        for router, load in self.load.items():
            self.load[router] = load - load // 5

    def invariant(self) -> bool:
        return min(self.load.values()) >= 0 and not any(self.load[router] for router in self.down)


@dataclass
class Transfer:
    """The volume is added to the load of each link on the route from the sender to a different router, the receiver.
    Each router that lies between them on the route gets a fee from the sender's credit balance, of half the volume,
    rounded down. A way must be open."""

    sender: str
    receiver: str
    volume: int

    NOUN = "transfer", "transfers"
    SAY = (
        "{sender} sent {volume} GB to {receiver}",
        "a transfer of {volume} GB went from {sender} to {receiver}",
        "{receiver} received a transfer of {volume} GB from {sender}",
        "we carried {volume} GB from {sender} over to {receiver}",
    )
    PLAN = "send {volume} GB from {sender} to {receiver}", "have {sender} transfer {volume} GB to {receiver}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.routers), rng.choice(state.routers), rng.randint(8, 95))

    def guard(self, state: State) -> bool:
        return any(map(state.down.isdisjoint, state.ways[self.sender, self.receiver]))

    def apply(self, state: State) -> None:
        route = state.route(self.sender, self.receiver)
        for owner in route:
            state.load[owner] += self.volume
        for relay in route[1:]:  # the first link's owner is the sender or the receiver
            state.balance[relay] += self.volume // 2
            state.balance[self.sender] -= self.volume // 2


@dataclass
class Failure:
    """The router's own link, which must be up, goes down. Its load is divided by the number of links that are
    still up, rounded down, and added to the load of each. Its own load becomes 0. The router itself keeps working."""

    router: str

    NOUN = "failure", "failures"
    SAY = (
        "the link owned by {router} failed",
        "{router} had a failure of its own link",
        "a digger caused a failure of the link that {router} owns",
        "we lost the link belonging to {router}",
    )
    PLAN = "force a failure of the link owned by {router}", "take down the link that {router} owns"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.routers)) if len(state.down) < 2 else None

    def guard(self, state: State) -> bool:
        return self.router not in state.down

    def apply(self, state: State) -> None:
        state.down.add(self.router)
        up = [router for router in state.routers if router not in state.down]
        for router in up:
            state.load[router] += state.load[self.router] // len(up)
        state.load[self.router] = 0


@dataclass
class Repair:
    """The router's own link, which must be down, comes up. The amount comes off the router's credit balance."""

    router: str
    credits: int

    NOUN = "repair", "repairs"
    SAY = (
        "{router} had its own link repaired for {credits} credits",
        "a repair costing {credits} credits restored the link owned by {router}",
        "we repaired the link that {router} owns, and charged it {credits} credits",
        "{router} paid {credits} credits for the repair of its link, which is up again",
    )
    PLAN = (
        "repair the link owned by {router} for {credits} credits",
        "charge {router} {credits} credits to restore its link",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(sorted(state.down)), rng.randint(20, 140)) if state.down else None

    def guard(self, state: State) -> bool:
        return self.router in state.down

    def apply(self, state: State) -> None:
        state.down.remove(self.router)
        state.balance[self.router] -= self.credits


@dataclass
class TopUp:
    """The amount is added to the router's credit balance."""

    router: str
    credits: int

    NOUN = "top-up", "top-ups"
    SAY = (
        "{router} topped up by {credits} credits",
        "a top-up of {credits} credits reached {router}",
        "we booked a top-up of {credits} credits for {router}",
        "the balance of {router} was topped up with {credits} credits",
    )
    PLAN = "top {router} up by {credits} credits", "buy {credits} more credits for {router}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.routers), rng.randint(15, 120))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.balance[self.router] += self.credits


EVENTS = {Transfer: 15, Failure: 2, Repair: 4, TopUp: 2.5}


def best_route(state: State, sender: str, receiver: str) -> tuple[int, int]:
    """Once {time} has ended, how many links are on the route from {sender} to {receiver}, and what is its cost?"""
    route = state.route(sender, receiver)
    return len(route), state.cost(route)


def dearest_route(state: State) -> tuple[int, int]:
    """Once {time} has ended, take each pair of routers once. How many pairs have an open way between them, and what is
    the highest cost of any such pair's route?"""
    costs = [state.cost(route) for pair in combinations(state.routers, 2) if (route := state.route(*pair))]
    return len(costs), max(costs, default=0)


def broadcast(state: State, sender: str, volume: int) -> tuple[str, int]:
    """Once {time} has ended, {sender} makes a transfer of {volume} GB to each other router, in the order of the opening
    position. A transfer with no open way is skipped. Which router has the highest link load just after that, and what
    is it?"""
    for receiver in state.routers:
        if (transfer := Transfer(sender, receiver, volume)).guard(state):
            transfer.apply(state)
    return max(state.load.items(), key=lambda link: link[1])


QUESTIONS = {
    best_route: {"family": "profile", "form": "links, cost", "sender": "router", "receiver": "router"},
    dearest_route: {"family": "ranking", "form": "pairs, cost"},
    broadcast: {"family": "counterfactual", "form": "router, link load", "sender": "router", "volume": (20, 90)},
}
