"""A farmers' mutual, where a loss passes through a deductible and a cap, and every member is levied for the payouts.

Entities: farms.
Time unit: the month.
Event types: claims, hailstorms, top-ups of cover, renewals and contributions.
State variables: each farm's account balance, remaining deductible, remaining cover and risk score.
Transition constraints: a claim needs some cover, a top-up must be paid for, and a renewal needs a spent deductible.
Validity rules: entries are withdrawn, corrected and posted late; quotes, exercises and repeats do not count.
Noise: talk of assessors, shows and muddy lanes.
Difficulty knobs: 3 to 7 farms; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply, then State.close every month.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

THEME = "insurance"
SETTING = "This is the claims channel of a mutual insurer owned by a few farms. Money is in whole pounds."
TIME_UNIT = "month"
SPEAKERS = ["Aled", "Bronwen", "Fergus", "Harriet", "Kamal", "Morag", "Stefan"]
ENTITIES = {
    "farm": {
        "plural": "farms",
        "names": [
            *("Ash Hollow", "Birch End", "Crow Hill", "Deepdale", "Fox Leas"),
            *("High Moss", "Long Acre", "Mill Garth", "Stone Fold"),
        ],
        "cast": (3, 7),
    },
}
VARIABLES = {
    "balance": {"of": "farm", "noun": "account balance", "start": (200, 900)},
    "deductible": {"of": "farm", "noun": "remaining deductible", "start": (20, 150), "ask": False},
    "cover": {"of": "farm", "noun": "remaining cover", "start": (300, 1100)},
    "risk": {"of": "farm", "noun": "risk score", "start": (4, 15), "ask": False},
}
FIELDS = {"farm": ("farm", "farm"), "amount": ("number", "amount")}
RULES = [
    "To settle a farm's loss, first take as much of it as possible off the farm's remaining deductible. The payout is "
    "four fifths of the rest of the loss, rounded down, but no more than the remaining cover. It comes off that cover "
    "and is added to the account balance. A payout above 0 adds 1 to the farm's risk score.",
    "At the very end of every month, each farm pays a levy: all of that month's payouts to all farms, times its risk "
    "score, divided by the sum of all the risk scores, rounded down. It comes off the account balance, even below 0.",
]
PHRASES = {
    "report": ["On the members' register: {event}.", "{event}, and the file is stamped."],
    "late": ["The post from {when} has finally come: {event}.", "Our agent never told us that {on} {when} {event}."],
    "draft": [
        "Subject to the underwriter, we could {plan}. Nothing is agreed.",
        "It was floated at the members' meeting that we {plan}. No vote was taken.",
        "I drafted a letter to {plan}, and then tore it up.",
    ],
    "drill": [
        "For the assessors' exam, suppose that {event}.",
        "In the actuary's invented scenario, {event}.",
        'Trying the new form with a fictional case: "{event}".',
    ],
    "duplicate": [
        "The reinsurer wants {ref} repeated: {event}.",
        "A second copy of {who}'s {ref} came by post: {event}.",
        "{event}. We have that already as {ref}.",
    ],
    "retract": [
        "The assessor found that {ref} never happened. Close the file.",
        "{who}'s {ref} concerns another mutual's member, so I am striking it.",
        "I entered the {noun} in {ref} on a rumour, and it was false.",
    ],
    "undo": ["Set my {ref} aside, I had mixed up two files.", "The secretary has quashed {who}'s message {ref}."],
    "correct": [
        "The original form for {ref} shows the {field} as {new}.",
        "There was mud on the form: the {field} in {ref} is {new}, not {old}.",
        "Our agent has been over {who}'s {ref}, and the {field} is {new}.",
    ],
    "redate": ["The file shows that {ref} dates from {when}."],
    "chatter": [
        "{farm} won a rosette at the county show.",
        "The lane to {farm} has {number} potholes, I counted.",
        "Is the folder for {ref} on someone's desk?",
        "The assessor needs new wellingtons.",
        "{farm} has a litter of sheepdog puppies.",
        "We expect {number} guests at the harvest supper.",
        "The franking machine is out of ink.",
        "There are eggs in the kitchen, help yourselves.",
        "The phone signal at {farm} is as bad as ever.",
        "Our centenary booklet is at the printer's.",
    ],
}


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.farms, self.balance, self.risk = cast["farm"], opening["balance"], opening["risk"]
        self.deductible, self.cover = opening["deductible"], opening["cover"]
        self.unlevied = 0
        self.net = dict.fromkeys(self.farms, 0)  # payouts less levies
        self.shortfalls: list[int] = []  # what the cap cut from payouts

    def settle(self, farm: str, loss: int) -> None:
        if borne := min(loss, self.deductible[farm]):
            self.deductible[farm] -= borne
        due = (loss - borne) * 4 // 5
        if due > self.cover[farm]:
            self.shortfalls.append(due - self.cover[farm])
        if payout := min(due, self.cover[farm]):
            self.cover[farm] -= payout
            self.balance[farm] += payout
            self.risk[farm] += 1
            self.net[farm] += payout
            self.unlevied += payout

    def close(self) -> None:
        risk = sum(self.risk.values())
        for farm in self.farms:
            levy = self.unlevied * self.risk[farm] // risk
            self.balance[farm] -= levy
            self.net[farm] -= levy
        self.unlevied = 0

    def invariant(self) -> bool:
        return min(*self.cover.values(), *self.deductible.values()) >= 0 and min(self.risk.values()) > 0


@dataclass
class Claim:
    """The amount is settled as a loss of the farm, whose remaining cover must be above 0."""

    farm: str
    amount: int

    NOUN = "claim", "claims"
    SAY = (
        "{farm} claimed for a loss of {amount} pounds",
        "we took a claim from {farm} for {amount} pounds of damage",
        "a barn fire led {farm} to claim for a loss of {amount} pounds",
        "{farm} put in a claim for stolen tools worth {amount} pounds",
    )
    PLAN = "accept a claim from {farm} for a loss of {amount} pounds", "have {farm} claim for {amount} pounds of damage"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.farms), rng.randint(60, 520))

    def guard(self, state: State) -> bool:
        return state.cover[self.farm] > 0

    def apply(self, state: State) -> None:
        state.settle(self.farm, self.amount)


@dataclass
class Hailstorm:
    """The whole amount is settled as a loss of each farm, whatever its cover. It does not count as a claim."""

    amount: int

    NOUN = "hailstorm", "hailstorms"
    SAY = (
        "a hailstorm cost every farm {amount} pounds",
        "hail did {amount} pounds of damage on each farm",
        "each farm lost {amount} pounds of crops to a hailstorm",
        "the valley had a hailstorm, with a loss of {amount} pounds a farm",
    )
    PLAN = "book a hailstorm at {amount} pounds a farm", "allow each farm a hail loss of {amount} pounds"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.randint(40, 260))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        for farm in state.farms:
            state.settle(farm, self.amount)


@dataclass
class TopUp:
    """The amount is added to the farm's remaining cover. It costs the amount times the farm's risk score, divided by
    100 and rounded up. The cost comes off the account balance, which must be at least that much."""

    farm: str
    amount: int

    NOUN = "top-up", "top-ups"
    SAY = (
        "{farm} topped up its cover by {amount} pounds",
        "we sold {farm} a top-up of {amount} pounds of cover",
        "{farm} bought {amount} pounds of extra cover",
        "a top-up added {amount} pounds to the cover of {farm}",
    )
    PLAN = "top up the cover of {farm} by {amount} pounds", "sell {farm} {amount} pounds of extra cover"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        farm = rng.choice(state.farms)
        return cls(farm, rng.randint(150, 750)) if state.cover[farm] < 1000 else None

    def cost(self, state: State) -> int:
        return (self.amount * state.risk[self.farm] + 99) // 100

    def guard(self, state: State) -> bool:
        return self.cost(state) <= state.balance[self.farm]

    def apply(self, state: State) -> None:
        state.balance[self.farm] -= self.cost(state)
        state.cover[self.farm] += self.amount


@dataclass
class Renewal:
    """The farm's remaining deductible must be 0, and becomes the amount. Its risk score is halved, rounded up."""

    farm: str
    amount: int

    NOUN = "renewal", "renewals"
    SAY = (
        "{farm} renewed with a deductible of {amount} pounds",
        "we renewed the policy of {farm}, with {amount} pounds as the deductible",
        "a renewal set the deductible of {farm} at {amount} pounds",
        "{farm} signed its renewal, taking a deductible of {amount} pounds",
    )
    PLAN = "renew {farm} with a deductible of {amount} pounds", "offer {farm} a renewal with {amount} pounds deductible"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.farms), rng.randint(50, 300))

    def guard(self, state: State) -> bool:
        return state.deductible[self.farm] == 0

    def apply(self, state: State) -> None:
        state.deductible[self.farm] = self.amount
        state.risk[self.farm] = (state.risk[self.farm] + 1) // 2


@dataclass
class Contribution:
    """The amount is added to the farm's account balance."""

    farm: str
    amount: int

    NOUN = "contribution", "contributions"
    SAY = (
        "{farm} contributed {amount} pounds to its account",
        "we banked a contribution of {amount} pounds from {farm}",
        "a contribution of {amount} pounds came in from {farm}",
        "{farm} paid in a contribution of {amount} pounds",
    )
    PLAN = "ask {farm} to contribute {amount} pounds", "call a contribution of {amount} pounds from {farm}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        farm = rng.choice(state.farms)
        return cls(farm, rng.randint(80, 450)) if state.balance[farm] < 600 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.balance[self.farm] += self.amount


def exhausting_hailstorm(state: State) -> tuple[int]:
    """Right after the end of {time}, what is the smallest whole amount for which one hailstorm would leave every farm
    with no remaining cover?"""
    losses = [state.deductible[farm] + (5 * cover + 3) // 4 for farm, cover in state.cover.items() if cover]
    return (max(losses, default=0),)


def capped_payouts(state: State) -> tuple[int, int]:
    """Up to the end of {time}, how many times does a farm's remaining cover cut a payout down, and what do the cuts
    add up to? Count each farm in a hailstorm separately, and include payouts that are cut to 0."""
    return len(state.shortfalls), sum(state.shortfalls)


def net_beneficiary(state: State) -> tuple[str, int]:
    """For each farm, take all its payouts less all its levies, up to the end of {time}. For which farm is that highest,
    and what is it?"""
    farm = max(state.farms, key=state.net.__getitem__)
    return farm, state.net[farm]


EVENTS = {Claim: 8, Hailstorm: 1, TopUp: 5, Renewal: 3, Contribution: 3}
QUESTIONS = {
    exhausting_hailstorm: {"family": "counterfactual", "form": "amount"},
    capped_payouts: {"family": "audit", "form": "count, total cut"},
    net_beneficiary: {"family": "ranking", "form": "farm, payouts less levies"},
}
