"""A grocer's loyalty circle, where points lapse in dated batches, and half of what one member loses goes to the others.

Entities: members.
Time unit: the week.
Event types: shops, redemptions, gifts and extensions.
State variables: each member's points balance and lapsed total; the batches that make up the balance.
Transition constraints: only points that are held can be redeemed, given or extended.
Validity rules: entries are withdrawn, corrected and posted late; offers, till training and repeats do not count.
Noise: talk of cards, leaflets and trolleys.
Difficulty knobs: 3 to 6 members; the life of a batch; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every week.
"""

from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import Self

LIFE, GOLD = 3, 500

THEME = "loyalty points"
SETTING = "This is the help desk channel of a grocer's loyalty circle. Points and pounds are whole numbers."
TIME_UNIT = "week"
SPEAKERS = ["Bilal", "Daisy", "Enzo", "Joyce", "Kieran", "Lotte", "Preeti"]
ENTITIES = {
    "member": {
        "plural": "members",
        "names": ["Abernathy", "Bianchi", "Chaudhry", "Dubois", "Eriksen", "Fonseca", "Gallo", "Hashimoto"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "balance": {"of": "member", "noun": "points balance", "start": (150, 650)},
    "lapsed": {"of": "member", "noun": "lapsed total", "start": (10, 240)},
}
FIELDS = {
    "member": ("member", "member"),
    "receiver": ("member", "receiver"),
    "pounds": ("number", "spend"),
    "points": ("number", "number of points"),
}
RULES = [
    "Every point has a last week. A fresh point's is 3 weeks after the current one, so week 7 for a point that is "
    "fresh in week 4. The opening points' last week is week 2. Points that leave a member are always those whose last "
    "week is soonest.",
    "At the very end of every week, the points whose last week it is lapse: they leave each member's points balance "
    "and are added to that member's lapsed total. Each member's lapsed points are then halved and divided by the "
    "number of other members, rounded down, and each of those others gets that many fresh points.",
]
PHRASES = {
    "report": ["The tills show that {event}.", "On the members' system, {event}."],
    "late": [
        "A receipt from {when} was brought to the desk: {event}.",
        "The tills were offline {on} {when}, when {event}.",
    ],
    "draft": [
        "Marketing wonders if we should {plan}. Nothing has been done.",
        "A member asked what would happen were we to {plan}. Just asking.",
        "I began to {plan}, then backed out before saving.",
    ],
    "drill": [
        "With the till in training mode, {event}.",
        'The leaflet uses this imaginary example: "{event}".',
        "In a dry run of the new app, with fake cards, {event}.",
    ],
    "duplicate": [
        "Here is a duplicate receipt for {ref}: {event}.",
        "The member rang about {who}'s {ref}, so I read it out: {event}.",
        "{event}. We logged that as {ref} already.",
    ],
    "retract": [
        "The till never completed {ref}. Wipe it.",
        "{who}'s {ref} was on a card from another circle, so I have wiped it.",
        "There is no receipt for the {noun} in {ref}, because it did not happen.",
    ],
    "undo": ["Skip my {ref}, I had the wrong card on screen.", "The supervisor has reversed {who}'s message {ref}."],
    "correct": [
        "The receipt for {ref} has the {field} as {new}.",
        "Scanned {ref} wrongly: the {field} is {new}, where I put {old}.",
        "A member queried {who}'s {ref}, and rightly: the {field} is {new}.",
    ],
    "redate": ["The receipt for {ref} is from {when}, so date it to then."],
    "chatter": [
        "{member} would like a card with larger print.",
        "We have {number} leaflets left.",
        "Did anyone keep the receipt for {ref}?",
        "The trolley with the squeaky wheel is back.",
        "{member} praised the bakery counter.",
        "The app has {number} new reviews.",
        "Spill in the dairy aisle.",
        "{member} has opted out of emails.",
        "The new cards are a nicer green.",
        "Can someone turn the music down?",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.members, self.balance, self.lapsed = cast["member"], opening["balance"], opening["lapsed"]
        self.batches = {member: {2: self.balance[member]} for member in self.members}  # points, by their last week
        self.closings: list[dict[str, int]] = []  # the balances, week by week

    def add(self, member: str, points: int, last_week: int) -> None:
        batches = self.batches[member]
        batches[last_week] = batches.get(last_week, 0) + points
        self.balance[member] += points

    def take(self, member: str, points: int) -> dict[int, int]:
        """Remove the points that lapse soonest, and return them by their last week."""
        batches, taken = self.batches[member], {}
        self.balance[member] -= points
        for week in sorted(batches):
            if points <= batches[week]:
                batches[week] -= points
                taken[week] = points
                break
            taken[week] = batches.pop(week)
            points -= taken[week]
        return taken

    def close(self) -> None:
        for member in self.members:
            if lost := self.batches[member].pop(self.now, 0):
                self.balance[member] -= lost
                self.lapsed[member] += lost
                for other in self.members:
                    if other != member:
                        self.add(other, lost // (2 * (len(self.members) - 1)), self.now + LIFE)
        self.closings.append(dict(self.balance))

    def invariant(self) -> bool:
        return all(0 <= self.balance[member] == sum(self.batches[member].values()) for member in self.members)


@dataclass
class Shop:
    """The member gets 2 fresh points for each pound spent, or 3 if their points balance was already 500 or more."""

    member: str
    pounds: int

    NOUN = "shop", "shops"
    SAY = (
        "{member} did a shop of {pounds} pounds",
        "{member} spent {pounds} pounds at the checkout",
        "we rang up a shop of {pounds} pounds for {member}",
        "an online shop by {member} came to {pounds} pounds",
    )
    PLAN = "ring up a shop of {pounds} pounds for {member}", "credit {member} with a shop of {pounds} pounds"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.randint(18, 160))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        each = 3 if state.balance[self.member] >= GOLD else 2
        state.add(self.member, each * self.pounds, state.now + LIFE)


@dataclass
class Redemption:
    """The points leave the member, who must hold that many."""

    member: str
    points: int

    NOUN = "redemption", "redemptions"
    SAY = (
        "{member} redeemed {points} points",
        "{member} traded {points} points for a voucher",
        "we put through a redemption of {points} points for {member}",
        "a hamper cost {member} {points} points",
    )
    PLAN = "redeem {points} points for {member}", "let {member} trade {points} points for a voucher"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.randint(40, 420))

    def guard(self, state: State) -> bool:
        return self.points <= state.balance[self.member]

    def apply(self, state: State) -> None:
        state.take(self.member, self.points)


@dataclass
class Gift:
    """The points leave the member, who must hold that many, and go to the receiver, who must be someone else. Each
    keeps its last week."""

    member: str
    receiver: str
    points: int

    NOUN = "gift", "gifts"
    SAY = (
        "{member} gave {points} points to {receiver}",
        "{receiver} got a gift of {points} points from {member}",
        "we passed {points} points from {member} to {receiver} as a gift",
        "{member} sent {receiver} a gift of {points} points",
    )
    PLAN = "pass {points} points from {member} to {receiver}", "let {member} give {points} points to {receiver}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        member, receiver = rng.sample(state.members, 2)
        return cls(member, receiver, rng.randint(30, 320))

    def guard(self, state: State) -> bool:
        return self.member != self.receiver and self.points <= state.balance[self.member]

    def apply(self, state: State) -> None:
        for week, points in state.take(self.member, self.points).items():
            state.add(self.receiver, points, week)


@dataclass
class Extension:
    """The points leave the member, who must hold that many. The member gets nine tenths as many fresh points, rounded
    down."""

    member: str
    points: int

    NOUN = "extension", "extensions"
    SAY = (
        "{member} extended {points} points",
        "we extended the life of {points} points for {member}",
        "{member} took an extension on {points} points",
        "an extension of {points} points went through for {member}",
    )
    PLAN = "extend {points} points for {member}", "offer {member} an extension on {points} points"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.randint(50, 400))

    def guard(self, state: State) -> bool:
        return self.points <= state.balance[self.member]

    def apply(self, state: State) -> None:
        state.take(self.member, self.points)
        state.add(self.member, self.points * 9 // 10, state.now + LIFE)


def next_to_lapse(state: State, member: str) -> tuple[int, int] | None:
    """Of the points that {member} holds once {time} has ended, what is the soonest last week, and how many points have
    it?"""
    return min(((week, points) for week, points in state.batches[member].items() if points), default=None)


def idle_weeks(state: State, member: str, weeks: int) -> tuple[int, int]:
    """Suppose that after {time}, {weeks} more weeks pass and end as usual, with no events at all. What are the points
    balance and the lapsed total of {member} then?"""
    for _ in range(weeks):
        state.close()
        state.now += 1
    return state.balance[member], state.lapsed[member]


def longest_gold_run(state: State, member: str) -> tuple[int, int, int] | None:
    """Up to and including {time}, find the longest run of consecutive weeks that {member} ends with a points balance of
    500 or more; of several, the earliest. What are its first and last weeks, and the closing balance of that last?"""
    balances = {week: closing[member] for week, closing in enumerate(state.closings, 1)}
    runs = [list(weeks) for gold, weeks in groupby(balances, lambda week: balances[week] >= GOLD) if gold]
    longest = max(runs, key=len, default=None)
    return (longest[0], longest[-1], balances[longest[-1]]) if longest else None


EVENTS = {Shop: 7, Redemption: 3, Gift: 4, Extension: 2}
QUESTIONS = {
    next_to_lapse: {"family": "profile", "form": "week number, points", "member": "member"},
    idle_weeks: {
        "family": "counterfactual",
        "form": "points balance, lapsed total",
        "member": "member",
        "weeks": (2, 5),
    },
    longest_gold_run: {"family": "locating", "form": "first week, last week, points balance", "member": "member"},
}
