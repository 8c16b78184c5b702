"""A university's budgets, where invoices differ from their commitments and unspent money is clawed back each quarter.

Entities: departments, the faculties that they belong to, and suppliers.
Time unit: the month.
Event types: commitments, the invoices that settle them, card purchases, transfers, top-ups and donations.
State variables: each department's available budget, committed budget, allowance and faculty; each faculty's reserve.
Transition constraints: nothing goes below 0; an invoice settles one open commitment, and the reserve pays any overrun.
Validity rules: entries are withdrawn, corrected and posted late; bids, training cases and repeats do not count.
Noise: meetings, spreadsheets and the auditors.
Difficulty knobs: 3 to 7 departments and 2 to 4 suppliers; the weights in EVENTS.
Question operators: all, over both budgets, the reserves and the amounts in the entries.
Answer program: each event's guard and apply, then State.close at every month end.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "university budget"
SETTING = (
    "This is the channel of a university's finance office. Every sum is in thousands of pounds, so £40k in an entry "
    "is the figure 40. Give figures that way too."
)
TIME_UNIT = "month"
SPEAKERS = ["Helen", "Anil", "Rosa", "Gareth", "Yinka", "Moira", "Stefan", "Leila", "Colin"]
ENTITIES = {
    "department": {
        "plural": "departments",
        "names": [
            *("Chemistry", "Geography", "Music", "Philosophy", "Physics", "Nursing"),
            *("Linguistics", "Archaeology", "Economics", "Zoology", "Drama"),
        ],
        "cast": (3, 7),
    },
    "faculty": {
        "plural": "faculties",
        "names": ["Harbour Faculty", "Hillside Faculty", "Old Town Faculty", "Parkside Faculty", "Riverside Faculty"],
        "cast": (3, 3),
    },
    "supplier": {
        "plural": "suppliers",
        "names": ["Norbright", "Calloway & Sons", "Tessera Systems", "Pennant Ltd", "Oakfield Interiors", "Lumen AV"],
        "cast": (2, 4),
    },
}
VARIABLES = {
    "available": {"of": "department", "noun": "available budget", "start": (60, 260)},
    "committed": {"of": "department", "noun": "committed budget", "start": 0},
    "allowance": {"of": "department", "noun": "monthly allowance", "start": (15, 48), "ask": False},
    "faculty": {"of": "department", "noun": "faculty", "start": "Harbour Faculty", "ask": False},
    "reserve": {"of": "faculty", "noun": "reserve", "start": (40, 190)},
}
FIELDS = {
    "department": ("department", "department"),
    "sender": ("department", "sender"),
    "recipient": ("department", "recipient"),
    "supplier": ("supplier", "supplier"),
    "amount": ("number", "amount"),
    "commitment": ("record", "commitment"),
}
RULES = [
    "A commitment is known by the number of the record that reported it. It is open until an invoice settles it, and "
    "a settled commitment still counts as one that was made.",
    "At the very end of every month, two things happen in this order. First, in months 3, 6, 9 and so on only, each "
    "department whose available budget is above 100 loses half of the part above 100, rounded down, to its faculty's "
    "reserve. Second, in every month, each department's monthly allowance is added to its available budget, from "
    "outside funds. Closing figures include both. Everything else carries over.",
]
PHRASES = {
    "report": ["Posted to the ledger: {event}.", "{event}, all approved.", "For your records, {event}."],
    "late": [
        "This one belongs {on} {when} and was stuck in my inbox: {event}.",
        "The reconciliation shows we never logged that {event}. It happened {on} {when}.",
        "Backdated to {when}, when it went through: {event}.",
    ],
    "draft": [
        "There's a paper going to committee proposing that we {plan}. It has no approval yet.",
        "One scenario in the forecast is to {plan}. It's only a scenario.",
        "We were asked to {plan}, and the Bursar said no.",
        "Would the rules even allow us to {plan}? Nothing has been actioned.",
    ],
    "drill": [
        "For the budget holders' training course, pretend that {event}.",
        'Dummy posting to try out the new finance system: "{event}".',
        "Fictional example for the procedures manual: {event}.",
        "In the practice ledger only, with no real money: {event}.",
    ],
    "duplicate": [
        "The auditors asked me to restate {ref}: {event}.",
        "Quoting {who}'s {ref} for the committee minutes: {event}.",
        "{event}. Apologies, that is the same item as my {ref}.",
        "Resending {ref}, since some of you didn't get it: {event}.",
    ],
    "retract": [
        "Please delete {ref}. It was never authorised and never went through.",
        "Audit found nothing behind {who}'s {ref}, so the entry is struck out.",
        "The {noun} in {ref} belongs to the partner college's books. Remove it from ours.",
        "I keyed {ref} in error; no such {noun} exists.",
    ],
    "undo": [
        "Please disregard my {ref}. I had last year's spreadsheet open.",
        "The Bursar has overruled {who}'s {ref}, so treat that message as not sent.",
        "On reflection my {ref} was wrong, and I take that message back.",
    ],
    "correct": [
        "According to the signed form, the {field} on {ref} is {new}.",
        "Keying error in {ref}: the {field} should be {new} rather than {old}.",
        "I've reconciled {who}'s {ref}, and the right {field} is {new}.",
        "For the {noun} in {ref}, please read the {field} as {new}. I had put {old}.",
    ],
    "redate": [
        "I posted {ref} to the wrong period. It went through {on} {when}.",
        "Audit says the {noun} in {who}'s {ref} dates from {when}, so it moves there.",
    ],
    "chatter": [
        "Finance committee overran by {number} minutes.",
        "{department} has a new administrator, so be patient with them.",
        "{supplier} has changed its logo again.",
        "Whoever has the master spreadsheet locked, please close it.",
        "The dean of {faculty} would like the charts in a different blue.",
        "Where is the paperwork for {ref} filed?",
        "I came back to {number} unread emails.",
        "The auditors have taken over the good meeting room.",
        "{department} is holding an open day, so parking will be grim.",
        "The rep from {supplier} left us a calendar.",
        "Cake by the photocopier for my birthday.",
        "The annual report for {faculty} runs to {number} pages.",
    ],
}
QUARTER, PROTECTED, LEVY_DIVISOR = 3, 100, 10


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """Deal the departments out among the faculties."""
    faculties = rng.sample(cast["faculty"], len(cast["faculty"]))
    for place, department in enumerate(cast["department"]):
        opening["faculty"][department] = faculties[place % len(faculties)]


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.departments, self.suppliers = cast["department"], cast["supplier"]
        self.available, self.committed, self.reserve = opening["available"], opening["committed"], opening["reserve"]
        self.allowance, self.faculty = opening["allowance"], opening["faculty"]
        self.commitments: dict[int, tuple[str, int]] = {}  # open ones: the department and the amount

    def close(self) -> None:
        for department, available in self.available.items():
            clawed = max(0, available - PROTECTED) // 2 if self.now % QUARTER == 0 else 0
            if clawed:
                self.reserve[self.faculty[department]] += clawed
            self.available[department] = available - clawed + self.allowance[department]

    def invariant(self) -> bool:
        promised = sum(amount for _, amount in self.commitments.values())
        lowest = min(*self.available.values(), *self.reserve.values())
        return bool(lowest >= 0 and promised == sum(self.committed.values()))


@dataclass
class Commitment:
    """The amount moves from the department's available budget, which must cover it, to its committed budget."""

    department: str
    supplier: str
    amount: int

    NOUN = "commitment", "commitments"
    SAY = (
        "{department} committed £{amount}k to a contract with {supplier}",
        "we raised a commitment of £{amount}k to {supplier} for {department}",
        "{department} signed with {supplier}, making a commitment of £{amount}k",
        "a commitment of £{amount}k to {supplier} was booked against {department}",
        "{supplier} won a contract from {department}, which committed £{amount}k to it",
    )
    PLAN = (
        "let {department} commit £{amount}k to {supplier}",
        "raise a commitment of £{amount}k to {supplier} for {department}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if len(state.commitments) >= 2 * len(state.departments):
            return None
        return cls(rng.choice(state.departments), rng.choice(state.suppliers), rng.randint(15, 130))

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.available[self.department])

    def apply(self, state: State) -> None:
        state.available[self.department] -= self.amount
        state.committed[self.department] += self.amount
        state.commitments[state.record] = self.department, self.amount


@dataclass
class Invoice:
    """It settles a commitment, which must be open: the commitment's whole amount comes off its department's committed
    budget. If the invoice is for less than that, the difference returns to the department's available budget. If it is
    for more, the difference comes out of the reserve of the department's faculty, which must cover it."""

    commitment: int
    amount: int

    NOUN = "invoice", "invoices"
    SAY = (
        "we paid an invoice of £{amount}k to settle commitment {commitment}",
        "the invoice for commitment {commitment} came to £{amount}k and was paid",
        "commitment {commitment} was settled by an invoice for £{amount}k",
        "the supplier invoiced £{amount}k against commitment {commitment}, and we paid it",
        "Payables cleared the final invoice on commitment {commitment}, for £{amount}k",
    )
    PLAN = (
        "settle commitment {commitment} with an invoice for £{amount}k",
        "pay an invoice of £{amount}k against commitment {commitment}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.commitments:
            return None
        commitment = rng.choice(list(state.commitments))
        expected = state.commitments[commitment][1]
        return cls(commitment, rng.randint(expected // 2, expected * 3 // 2))

    def guard(self, state: State) -> bool:
        if self.commitment not in state.commitments:
            return False
        department, expected = state.commitments[self.commitment]
        return bool(self.amount - expected <= state.reserve[state.faculty[department]])

    def apply(self, state: State) -> None:
        department, expected = state.commitments.pop(self.commitment)
        state.committed[department] -= expected
        if self.amount < expected:
            state.available[department] += expected - self.amount
        else:
            state.reserve[state.faculty[department]] -= self.amount - expected


@dataclass
class CardPurchase:
    """The amount is spent at once from the department's available budget, which must cover it."""

    department: str
    amount: int

    NOUN = "card purchase", "card purchases"
    SAY = (
        "{department} spent £{amount}k on its purchasing card",
        "a card purchase of £{amount}k was charged to {department}",
        "{department} bought £{amount}k of equipment by card",
        "{department} put £{amount}k of conference travel on the card",
    )
    PLAN = "let {department} spend £{amount}k by card", "charge a card purchase of £{amount}k to {department}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        department = rng.choice(state.departments)
        # The rich spend more, or money would pile up over a long history.
        return cls(department, rng.randint(3, max(58, state.available[department] // 2)))

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.available[self.department])

    def apply(self, state: State) -> None:
        state.available[self.department] -= self.amount


@dataclass
class Transfer:
    """The amount leaves the sender's available budget, which must cover it. If the recipient, which must be another
    department, is in a different faculty, a tenth of the amount, rounded down, goes to the reserve of the sender's
    faculty as a levy. The rest, or all of it within one faculty, joins the recipient's available budget. A transfer's
    amount is always the figure before the levy."""

    sender: str
    recipient: str
    amount: int

    NOUN = "transfer", "transfers"
    SAY = (
        "{sender} transferred £{amount}k to {recipient}",
        "we processed a transfer of £{amount}k from {sender} to {recipient}",
        "{sender} signed over £{amount}k of its budget to {recipient}",
        "a budget transfer of £{amount}k went to {recipient} from {sender}",
    )
    PLAN = "transfer £{amount}k from {sender} to {recipient}", "have {sender} sign over £{amount}k to {recipient}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.departments), rng.choice(state.departments), rng.randint(10, 110))

    def guard(self, state: State) -> bool:
        return self.sender != self.recipient and self.amount <= state.available[self.sender]

    def apply(self, state: State) -> None:
        home = state.faculty[self.sender]
        levy = 0 if home == state.faculty[self.recipient] else self.amount // LEVY_DIVISOR
        state.available[self.sender] -= self.amount
        state.available[self.recipient] += self.amount - levy
        state.reserve[home] += levy


@dataclass
class TopUp:
    """The amount moves from the reserve of the department's own faculty, which must cover it, to the department's
    available budget."""

    department: str
    amount: int

    NOUN = "top-up", "top-ups"
    SAY = (
        "{department} got a top-up of £{amount}k from its faculty's reserve",
        "the dean released £{amount}k from the reserve to {department}",
        "we topped up {department} with £{amount}k out of the faculty reserve",
        "{department} drew £{amount}k from the reserve as a top-up",
    )
    PLAN = "top up {department} with £{amount}k from the reserve", "release £{amount}k of reserve to {department}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        department = rng.choice(state.departments)
        reserve = state.reserve[state.faculty[department]]
        return cls(department, rng.randint(8, reserve * 2 // 3)) if reserve >= 45 else None

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.reserve[state.faculty[self.department]])

    def apply(self, state: State) -> None:
        state.reserve[state.faculty[self.department]] -= self.amount
        state.available[self.department] += self.amount


@dataclass
class Donation:
    """The amount, which comes from outside the university, is added to the department's available budget."""

    department: str
    amount: int

    NOUN = "donation", "donations"
    SAY = (
        "{department} received a donation of £{amount}k",
        "a former student donated £{amount}k to {department}",
        "we banked a donation of £{amount}k for {department}",
        "a charitable trust paid {department} a donation of £{amount}k",
    )
    PLAN = "accept a donation of £{amount}k for {department}", "ask a trust to donate £{amount}k to {department}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        department = rng.choice(state.departments)
        return cls(department, rng.randint(20, 140)) if state.available[department] < PROTECTED else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.available[self.department] += self.amount


EVENTS = {Commitment: 5, Invoice: 5, CardPurchase: 2, Transfer: 5, TopUp: 3, Donation: 3}
