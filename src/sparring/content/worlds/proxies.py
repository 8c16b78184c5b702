"""Delegated voting in a co-operative, where weight flows along chains of proxies and loses a tenth at every step.

Entities: members.
Time unit: the week.
Event types: appointments, revocations, sales, buybacks and motions.
State variables: each member's holding and voting weight; each member's proxy.
Transition constraints: proxies form no loop, and a motion needs a voter with a quarter of all shares in weight.
Validity rules: entries are withdrawn, corrected and posted late; proposals, specimen forms and repeats do not count.
Noise: talk of meetings, minutes and the newsletter.
Difficulty knobs: 4 to 7 members; the weights in EVENTS.
Question operators: all, and three on the chains.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

THEME = "delegated voting"
SETTING = "This is the registrar's channel of a growers' co-operative, whose members vote by their shares."
TIME_UNIT = "week"
SPEAKERS = ["Agnes", "Mateo", "Thandi", "Colm", "Ines", "Viktor", "Leah"]
ENTITIES = {
    "member": {
        "plural": "members",
        "names": ["Ashgrove", "Brookside", "Cold Harbour", "Dunmore", "Elmstead", "Foxhollow", "Glebe Farm"],
        "cast": (4, 7),
    },
}
VARIABLES = {
    "holding": {"of": "member", "noun": "holding", "start": (60, 260)},
    "weight": {"of": "member", "noun": "voting weight", "start": 0},
}
FIELDS = {
    "member": ("member", "member"),
    "proxy": ("member", "proxy"),
    "seller": ("member", "seller"),
    "buyer": ("member", "buyer"),
    "shares": ("number", "share count"),
}
RULES = [
    "A member has at most one proxy, and nobody has one when the log starts. A member with no proxy is a voter. A "
    "member's chain is the member, their proxy, that member's proxy, and so on up to a voter.",
    "At every moment, a member's voting weight is their own holding plus what is passed to them. Each member who has a "
    "proxy passes that proxy nine tenths of their own voting weight, rounded down. Passing it on does not lower their "
    "own figure.",
]
PHRASES = {
    "report": ["For the register: {event}.", "{event}, and the form is signed."],
    "late": ["A form from {when} was in the wrong tray: {event}.", "The register missed this {on} {when}: {event}."],
    "draft": [
        "The board may yet {plan}, but it hasn't met.",
        "There is talk that we should {plan}. Only talk.",
        "An unsigned form asks us to {plan}, so nothing is done.",
    ],
    "drill": [
        'Specimen wording for the handbook: "{event}".',
        "For the new clerk to practise on, imagine that {event}.",
        "Invented line to test the register: {event}.",
    ],
    "duplicate": [
        "Copying {ref} into the minutes: {event}.",
        "{event}. It's the same form as {ref}, sent again by post.",
        "The auditor asked what {who} entered in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that form was for another society.",
        "The {noun} in {ref} never went through. Treat it as not having happened.",
        "There is no form behind {who}'s {ref}, so that entry is out.",
    ],
    "undo": ["Disregard my {ref}, I had the wrong file.", "The secretary has set aside {who}'s message {ref}."],
    "correct": [
        "The signed form for {ref} has {new} as the {field}, so use that.",
        "Clerical error in {ref}: the {field} is {new}, not {old}.",
        "{who} miscopied the {field} in {ref}. It is {new}.",
    ],
    "redate": ["The form for {ref} was lodged {on} {when}, and takes effect then."],
    "chatter": [
        "{member} won a prize for its leeks.",
        "We need {number} more chairs for the annual dinner.",
        "The newsletter is at the printer's.",
        "{member} has a new telephone number.",
        "Which drawer has the form for {ref}?",
        "The hall roof is leaking again.",
        "Last year's minutes run to {number} pages.",
        "{member} is holding an open day.",
        "Someone has walked off with the date stamp.",
        "The auditor prefers green ink.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, int]], rng: Random) -> None:
    opening["weight"].update(opening["holding"])


def passed(weight: int) -> int:
    return weight * 9 // 10


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.members, self.holding, self.weight = cast["member"], opening["holding"], opening["weight"]
        self.proxy: dict[str, str] = {}

    def chain(self, member: str) -> list[str]:
        return [member, *self.chain(self.proxy[member])] if member in self.proxy else [member]

    def voters(self) -> dict[str, int]:
        return {member: self.weight[member] for member in self.members if member not in self.proxy}

    def add_weight(self, member: str, change: int) -> None:
        before = self.weight[member]
        self.weight[member] = before + change
        if member in self.proxy:
            self.add_weight(self.proxy[member], passed(before + change) - passed(before))

    def add_shares(self, member: str, shares: int) -> None:
        self.holding[member] += shares
        self.add_weight(member, shares)

    def revoke(self, member: str) -> None:
        if member in self.proxy:
            self.add_weight(self.proxy.pop(member), -passed(self.weight[member]))

    def invariant(self) -> bool:
        expected = dict(self.holding)
        for member, proxy in self.proxy.items():
            expected[proxy] += passed(self.weight[member])
        return expected == self.weight and min(self.holding.values()) >= 0


@dataclass
class Appointment:
    """The member gets that proxy, in place of any other. It must not be their proxy already, and the member must not
    be in the new proxy's chain."""

    member: str
    proxy: str

    NOUN = "appointment", "appointments"
    SAY = (
        "{member} appointed {proxy} as its proxy",
        "{proxy} was appointed proxy for {member}",
        "we registered the appointment of {proxy} to vote for {member}",
        "{member} handed its vote to {proxy} by appointment",
    )
    PLAN = "register {proxy} as proxy for {member}", "have {member} appoint {proxy}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.choice(state.members))

    def guard(self, state: State) -> bool:
        return state.proxy.get(self.member) != self.proxy and self.member not in state.chain(self.proxy)

    def apply(self, state: State) -> None:
        state.revoke(self.member)
        state.proxy[self.member] = self.proxy
        state.add_weight(self.proxy, passed(state.weight[self.member]))


@dataclass
class Revocation:
    """The member, who must have a proxy, becomes a voter. Those who have this member as their proxy keep them. It is
    an event of its own, and does not withdraw the appointment."""

    member: str

    NOUN = "revocation", "revocations"
    SAY = (
        "{member} revoked its proxy",
        "a revocation came in from {member}",
        "{member} went back to voting for itself",
        "we registered a revocation of proxy by {member}",
    )
    PLAN = "have {member} revoke its proxy", "register a revocation by {member}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members))

    def guard(self, state: State) -> bool:
        return self.member in state.proxy

    def apply(self, state: State) -> None:
        state.revoke(self.member)


@dataclass
class Sale:
    """The shares move from the seller's holding, which must be at least that many, to that of a different member."""

    seller: str
    buyer: str
    shares: int

    NOUN = "sale", "sales"
    SAY = (
        "{seller} sold {shares} shares to {buyer}",
        "{buyer} bought {shares} shares from {seller}",
        "a sale moved {shares} shares from {seller} to {buyer}",
        "we registered a sale of {shares} shares by {seller} to {buyer}",
    )
    PLAN = "let {seller} sell {shares} shares to {buyer}", "approve a sale of {shares} shares by {seller} to {buyer}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.choice(state.members), rng.randint(5, 95))

    def guard(self, state: State) -> bool:
        return self.seller != self.buyer and self.shares <= state.holding[self.seller]

    def apply(self, state: State) -> None:
        state.add_shares(self.seller, -self.shares)
        state.add_shares(self.buyer, self.shares)


@dataclass
class Buyback:
    """The shares come off the member's holding, which must be at least that many, and cease to exist."""

    member: str
    shares: int

    NOUN = "buyback", "buybacks"
    SAY = (
        "the co-operative bought back {shares} shares held by {member}",
        "{member} gave up {shares} shares in a buyback",
        "a buyback retired {shares} shares of {member}",
        "we completed a buyback of {shares} shares from {member}",
    )
    PLAN = "buy back {shares} shares from {member}", "retire {shares} shares of {member}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.randint(5, 80))

    def guard(self, state: State) -> bool:
        return self.shares <= state.holding[self.member]

    def apply(self, state: State) -> None:
        state.add_shares(self.member, -self.shares)


@dataclass
class Motion:
    """That many new shares are added to the member's holding. The voter at the end of the member's chain must have a
    voting weight of at least a quarter of all the holdings together, just before the motion."""

    member: str
    shares: int

    NOUN = "motion", "motions"
    SAY = (
        "a motion granted {shares} new shares to {member}",
        "{member} won a motion for {shares} new shares",
        "the meeting carried a motion to issue {shares} shares to {member}",
        "{shares} new shares went to {member} by a motion",
    )
    PLAN = "move that {member} be granted {shares} new shares", "table a motion to issue {shares} shares to {member}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.members), rng.randint(10, 90))

    def guard(self, state: State) -> bool:
        return 4 * state.weight[state.chain(self.member)[-1]] >= sum(state.holding.values())

    def apply(self, state: State) -> None:
        state.add_shares(self.member, self.shares)


EVENTS = {Appointment: 6, Revocation: 2.5, Sale: 10, Buyback: 2, Motion: 3}


def final_voter(state: State, member: str) -> tuple[str, int, int]:
    """At the end of {time}, which voter ends the chain of {member}? How many members are in that chain, both ends
    included, and what is that voter's voting weight?"""
    chain = state.chain(member)
    return chain[-1], len(chain), state.weight[chain[-1]]


def weight_lost(state: State) -> tuple[int, int]:
    """At the end of {time}, how many members are voters? And by how much do their voting weights, added up, fall short
    of the holdings of all the members together?"""
    return len(state.voters()), sum(state.holding.values()) - sum(state.voters().values())


def after_walkout(state: State, member: str) -> tuple[str, int] | None:
    """Once {time} has ended, everyone whose own proxy is {member} revokes it. Which voter then has the highest voting
    weight, and what is it?"""
    leaving = [each for each, proxy in state.proxy.items() if proxy == member]
    for each in leaving:
        state.revoke(each)
    return max(state.voters().items(), key=lambda voter: voter[1]) if leaving else None


QUESTIONS = {
    final_voter: {"family": "profile", "form": "voter, members, voting weight", "member": "member"},
    weight_lost: {"family": "audit", "form": "voters, shortfall"},
    after_walkout: {"family": "counterfactual", "form": "voter, voting weight", "member": "member"},
}
