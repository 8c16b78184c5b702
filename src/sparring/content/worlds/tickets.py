"""A support desk, where tickets route themselves to the least busy agent and cost money once they pass a deadline.

Entities: agents, and the clients who raise tickets.
Time unit: the shift.
Event types: submissions, reassignments, escalations, merges, resolutions, reopenings and credit claims.
State variables: each agent's workload and score; each client's service credit and deadline window.
Transition constraints: a ticket is open, resolved or merged away; it is escalated once, and merged within one client.
Validity rules: entries are withdrawn, corrected and posted late; suggestions, role-plays and repeats do not count.
Noise: talk of headsets, rotas and help articles.
Difficulty knobs: 3 to 6 agents and 3 to 5 clients; the windows and the weights in EVENTS.
Question operators: all, over workloads, scores, credit and the estimates given.
Answer program: each event's guard and apply, then State.close after every shift.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

SHIFTS_TO_REOPEN = 3

THEME = "support desk"
SETTING = "This is the team leads' channel at a software support desk. Work is in minutes, and credit in dollars."
TIME_UNIT = "shift"
SPEAKERS = ["Gwen", "Arjun", "Moira", "Tobias", "Zainab", "Colm", "Renata", "Wes"]
ENTITIES = {
    "agent": {
        "plural": "agents",
        "names": ["Amara", "Bruno", "Chiara", "Dmitri", "Esme", "Farid", "Hiro", "Ingrid", "Jonah", "Leila"],
        "cast": (3, 6),
    },
    "client": {
        "plural": "clients",
        "names": ["Atlas Freight", "Birch Dental", "Cobalt Media", "Delta Realty", "Elm College", "Fjord Energy"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "workload": {"of": "agent", "noun": "workload", "start": 0},
    "score": {"of": "agent", "noun": "score", "start": (60, 400)},
    "credit": {"of": "client", "noun": "service credit", "start": (20, 150)},
    "window": {"of": "client", "noun": "deadline window", "start": [1, 1, 2, 3], "ask": False},
}
FIELDS = {
    "agent": ("agent", "agent"),
    "client": ("client", "client"),
    "ticket": ("record", "ticket"),
    "target": ("record", "surviving ticket"),
    "minutes": ("number", "initial estimate"),
    "extra": ("number", "extra time"),
    "rework": ("number", "rework estimate"),
    "dollars": ("number", "amount"),
}
RULES = [
    "A ticket is known by the number of the record that reported its submission. Every open ticket has one agent, an "
    "estimate and a deadline. An agent's workload is always the sum of the estimates of their open tickets.",
    "A deadline is a shift. With a deadline window of 2, a ticket submitted in shift 3 has shift 5 as its deadline.",
    "At the very end of every shift, each open ticket whose deadline is that shift or an earlier one adds to its "
    "client's service credit: a tenth of its estimate, or a fifth if it is escalated, rounded down for each ticket.",
    "Questions that count or add up events use the figures in the entries, whatever later became of the tickets. "
    "A merge or a reopening withdraws no earlier entry.",
]
PHRASES = {
    "report": ["The desk log shows that {event}.", "Queue update: {event}.", "So you all know, {event}."],
    "late": [
        "This got left out of the handover notes for {when}, which is when it happened: {event}.",
        "The helpdesk sync was down {on} {when}, so we never logged that {event}.",
        "Going through the audit trail, I see that {on} {when} {event}.",
    ],
    "draft": [
        "We could {plan}, but let's not touch anything before the stand-up.",
        "Floating an idea, no more than that: {plan}.",
        "I was going to {plan}, then decided against it.",
        "Should we {plan}? I haven't done anything about it.",
    ],
    "drill": [
        "For the new starters' role-play, pretend that {event}.",
        "On the training copy of the helpdesk, which touches nothing real, {event}.",
        'Checking the notification bot with an invented line: "{event}".',
        "The quiz for trainees has a made-up case in which {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the handover: {event}.",
        "To save you scrolling up to {who}'s {ref}, it says that {event}.",
        "{event}. Sorry, I see I already posted that as {ref}.",
        "The bot has echoed {ref}, so this is nothing new: {event}.",
    ],
    "retract": [
        "Strike my message {ref}. That was the other desk's queue, and nothing of the kind happened here.",
        "The audit trail has no sign of what {who} reported in {ref}, so I'm withdrawing that entry.",
        "The {noun} in {ref} never happened, I misread the screen.",
        "I posted {ref} in error. Treat it as never having happened.",
    ],
    "undo": [
        "Ignore my message {ref}, I had the wrong tab open.",
        "The desk manager says {who} was wrong to post {ref}, so that message no longer stands.",
        "I spoke too soon in {ref}, and I take that message back.",
    ],
    "correct": [
        "The audit trail gives the {field} for {ref} as {new}, so go with that.",
        "Typo in {ref}: the {field} was {new} all along, not {old}.",
        "{who} wrote down the wrong {field} in {ref}. It should have said {new}.",
        "I misreported the {noun} in {ref}. The {field} was {new}.",
    ],
    "redate": [
        "By the audit trail, the {noun} in {ref} happened {on} {when}.",
        "{who} posted {ref} late without saying so. It belongs to {when}.",
    ],
    "chatter": [
        "{agent} is looking for a headset that works in both ears.",
        "The password article has had {number} views since lunch.",
        "{client} has a new IT manager, apparently.",
        "Is there a screenshot to go with {ref}?",
        "The holiday rota is on the wiki.",
        "{agent} has been with us for {number} months now.",
        "Please stop using the canned reply with the typo in it.",
        "{client} sent us a thank-you card.",
        "The wallboard has frozen again.",
        "{agent} brought in doughnuts.",
        "The hold music is {number} seconds long and I know every one of them.",
        "Does anyone know which time zone {client} works in?",
    ],
}


@dataclass
class Ticket:
    """An open ticket. Its deadline is the number of a shift."""

    client: str
    agent: str
    estimate: int
    deadline: int
    escalated: bool = False


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.agents, self.clients = cast["agent"], cast["client"]
        self.workload, self.score = opening["workload"], opening["score"]
        self.credit, self.window = opening["credit"], opening["window"]
        self.open: dict[int, Ticket] = {}
        self.resolved: dict[int, tuple[Ticket, int]] = {}  # with the last shift in which each can be reopened

    def put(self, number: int, ticket: Ticket) -> None:
        self.open[number] = ticket
        self.workload[ticket.agent] += ticket.estimate

    def take(self, number: int) -> Ticket:
        ticket = self.open.pop(number)
        self.workload[ticket.agent] -= ticket.estimate
        return ticket

    def close(self) -> None:
        for ticket in self.open.values():
            if ticket.deadline <= self.now:
                self.credit[ticket.client] += ticket.estimate // (5 if ticket.escalated else 10)
        self.resolved = {number: kept for number, kept in self.resolved.items() if kept[1] > self.now}

    def invariant(self) -> bool:
        carried = sum(ticket.estimate for ticket in self.open.values()) == sum(self.workload.values())
        return carried and min(*self.workload.values(), *self.credit.values()) >= 0


@dataclass
class Submission:
    """A new ticket opens with the initial estimate. It goes to the agent with the lowest workload at that moment, or
    to the first listed in the opening position among those who tie. Its deadline is the current shift plus the
    client's deadline window."""

    client: str
    minutes: int

    NOUN = "submission", "submissions"
    SAY = (
        "{client} submitted a new ticket, estimated at {minutes} minutes",
        "a new ticket came in from {client} with an estimate of {minutes} minutes",
        "{client} raised a new ticket about logins, which triage put at {minutes} minutes",
        "we took a new ticket from {client} and sized it at {minutes} minutes",
        "{client} filed a new ticket over a failed export, with an estimate of {minutes} minutes",
        "triage estimated {minutes} minutes for a ticket newly submitted by {client}",
    )
    PLAN = (
        "submit a new ticket for {client}, estimated at {minutes} minutes",
        "raise a new ticket of {minutes} minutes on behalf of {client}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        busy = len(state.open) >= 2 * len(state.agents)
        return None if busy else cls(rng.choice(state.clients), rng.randint(20, 190))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        agent = min(state.agents, key=state.workload.__getitem__)
        state.put(state.record, Ticket(self.client, agent, self.minutes, state.now + state.window[self.client]))


@dataclass
class Reassignment:
    """The ticket moves to the agent named. It must be open, and not with that agent already."""

    ticket: int
    agent: str

    NOUN = "reassignment", "reassignments"
    SAY = (
        "ticket {ticket} was reassigned to {agent}",
        "{agent} took over ticket {ticket} from a colleague",
        "we reassigned ticket {ticket} to {agent}",
        "a reassignment put ticket {ticket} in the hands of {agent}",
    )
    PLAN = "reassign ticket {ticket} to {agent}", "have {agent} take over ticket {ticket}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.open)), rng.choice(state.agents)) if state.open else None

    def guard(self, state: State) -> bool:
        return self.ticket in state.open and state.open[self.ticket].agent != self.agent

    def apply(self, state: State) -> None:
        ticket = state.take(self.ticket)
        ticket.agent = self.agent
        state.put(self.ticket, ticket)


@dataclass
class Escalation:
    """The ticket becomes escalated, and the extra time is added to its estimate. It moves to the agent named, or stays
    if they have it already. Its deadline does not change. It must be open, and not escalated already."""

    ticket: int
    agent: str
    extra: int

    NOUN = "escalation", "escalations"
    SAY = (
        "ticket {ticket} was escalated to {agent}, with {extra} minutes added",
        "we escalated ticket {ticket} to {agent} and allowed an extra {extra} minutes",
        "{agent} got ticket {ticket} as an escalation, with {extra} minutes on top",
        "the duty manager escalated ticket {ticket}, giving it to {agent} with {extra} more minutes",
    )
    PLAN = (
        "escalate ticket {ticket} to {agent} with {extra} more minutes",
        "make ticket {ticket} an escalation for {agent} and add {extra} minutes",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.open)), rng.choice(state.agents), rng.randint(10, 95)) if state.open else None

    def guard(self, state: State) -> bool:
        return self.ticket in state.open and not state.open[self.ticket].escalated

    def apply(self, state: State) -> None:
        ticket = state.take(self.ticket)
        ticket.agent, ticket.estimate, ticket.escalated = self.agent, ticket.estimate + self.extra, True
        state.put(self.ticket, ticket)


@dataclass
class Merge:
    """One ticket is merged into another, and is gone for good. The survivor's estimate grows by half of the other's
    estimate, rounded down, and it takes the earlier deadline. It keeps its own agent, and is escalated only if it
    was before. Both must be open, and from the same client. Nobody's score changes."""

    ticket: int
    target: int

    NOUN = "merge", "merges"
    SAY = (
        "ticket {ticket} was merged into ticket {target}",
        "we merged ticket {ticket} into ticket {target}",
        "ticket {target} absorbed ticket {ticket} in a merge",
        "triage found a common cause and merged ticket {ticket} into ticket {target}",
    )
    PLAN = "merge ticket {ticket} into ticket {target}", "let ticket {target} absorb ticket {ticket} in a merge"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.open:
            return None
        target = rng.choice(list(state.open))
        client = state.open[target].client
        others = [number for number, ticket in state.open.items() if ticket.client == client and number != target]
        return cls(rng.choice(others), target) if others else None

    def guard(self, state: State) -> bool:
        ticket, target = state.open.get(self.ticket), state.open.get(self.target)
        return ticket is not None and target is not None and ticket is not target and ticket.client == target.client

    def apply(self, state: State) -> None:
        ticket, target = state.take(self.ticket), state.take(self.target)
        target.estimate += ticket.estimate // 2
        target.deadline = min(target.deadline, ticket.deadline)
        state.put(self.target, target)


@dataclass
class Resolution:
    """The ticket is resolved, and no longer open. Its agent's score rises by its estimate, or by half of that, rounded
    down, if its deadline was an earlier shift than the current one. It must be open."""

    ticket: int

    NOUN = "resolution", "resolutions"
    SAY = (
        "ticket {ticket} was resolved",
        "we resolved ticket {ticket}",
        "a patch resolved ticket {ticket}",
        "the agent on ticket {ticket} marked it as resolved",
        "one call to the client resolved ticket {ticket}",
    )
    PLAN = "resolve ticket {ticket} with a workaround", "mark ticket {ticket} as resolved"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.open))) if state.open else None

    def guard(self, state: State) -> bool:
        return self.ticket in state.open

    def apply(self, state: State) -> None:
        ticket = state.take(self.ticket)
        state.score[ticket.agent] += ticket.estimate // (2 if ticket.deadline < state.now else 1)
        state.resolved[self.ticket] = ticket, state.now + SHIFTS_TO_REOPEN


@dataclass
class Reopening:
    """The ticket is open again, with the agent who resolved it, and is not escalated. Its estimate is now the rework
    estimate, and its deadline is the current shift. That agent's score falls by the rework estimate, even below 0. The
    ticket must stand resolved, and have been resolved in this shift or one of the 3 before."""

    ticket: int
    rework: int

    NOUN = "reopening", "reopenings"
    SAY = (
        "the client reopened ticket {ticket}, with {rework} minutes of rework to do",
        "ticket {ticket} was reopened with a rework estimate of {rework} minutes",
        "the fault came back, so we reopened ticket {ticket} for {rework} minutes of rework",
        "a quality check reopened ticket {ticket} and put the rework at {rework} minutes",
    )
    PLAN = (
        "reopen ticket {ticket} for {rework} minutes of rework",
        "have ticket {ticket} reopened with a rework estimate of {rework} minutes",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.resolved)), rng.randint(15, 170)) if state.resolved else None

    def guard(self, state: State) -> bool:
        return self.ticket in state.resolved

    def apply(self, state: State) -> None:
        ticket, _ = state.resolved.pop(self.ticket)
        state.score[ticket.agent] -= self.rework
        state.put(self.ticket, Ticket(ticket.client, ticket.agent, self.rework, state.now))


@dataclass
class CreditClaim:
    """The amount comes off the client's service credit, which must be at least that much."""

    client: str
    dollars: int

    NOUN = "credit claim", "credit claims"
    SAY = (
        "{client} claimed {dollars} dollars of its service credit",
        "we paid a credit claim of {dollars} dollars to {client}",
        "{client} used up {dollars} dollars of service credit on its invoice",
        "Billing settled a credit claim from {client} for {dollars} dollars",
    )
    PLAN = "let {client} claim {dollars} dollars of service credit", "pay {client} a credit claim of {dollars} dollars"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        client = rng.choice(state.clients)
        credit = state.credit[client]
        return cls(client, rng.randint(credit // 4, credit)) if credit >= 16 else None

    def guard(self, state: State) -> bool:
        return bool(self.dollars <= state.credit[self.client])

    def apply(self, state: State) -> None:
        state.credit[self.client] -= self.dollars


EVENTS = {Submission: 8, Reassignment: 2, Escalation: 3, Merge: 2, Resolution: 6, Reopening: 2, CreditClaim: 2}
