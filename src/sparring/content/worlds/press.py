"""A print shop's priority queue, where waiting jobs gain priority and an urgent one throws another off the press.

Entities: clients.
Time unit: the shift.
Event types: bookings, print runs, upgrades of a job, cancellations and collections.
State variables: each client's backlog and finished stock; the open jobs, and the one on the press.
Transition constraints: a run stays within the open jobs, and a collection within the finished stock.
Validity rules: entries are withdrawn, corrected and posted late; quotes, test tickets and repeats do not count.
Noise: talk of ink, plates and paper.
Difficulty knobs: 3 to 6 clients; the length of the queue; the weights in EVENTS.
Question operators: all, and three on waits in the queue.
Answer program: each event's guard and apply, then State.close after every shift.
"""

from dataclasses import dataclass
from operator import attrgetter
from random import Random
from typing import Self

LEAD, WASTE, AGEING = 15, 20, 6
THEME = "print queue"
SETTING = "This is the floor channel of a print shop that has one press. All work is counted in sheets."
TIME_UNIT = "shift"
SPEAKERS = ["Bruno", "Keiko", "Farid", "Lotte", "Sam", "Imani", "Pavel"]
ENTITIES = {
    "client": {
        "plural": "clients",
        "names": ["Town Hall", "Lyric Theatre", "Oakfield School", "Bella Pizza", "City Museum", "Rowing Club"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "backlog": {"of": "client", "noun": "backlog", "start": 0},
    "stock": {"of": "client", "noun": "finished stock", "start": (20, 180)},
}
FIELDS = {
    "client": ("client", "client"),
    "sheets": ("number", "sheet count"),
    "priority": ("number", "priority"),
    "points": ("number", "increase"),
    "job": ("record", "job"),
}
RULES = [
    "A job is known by the number of the record that booked it. It is open until it has no sheets left to print, or is "
    "cancelled. A client's backlog is the sheets left on its open jobs. No job is open when the log starts.",
    "One open job is on the press, and the others wait. Whenever the press is free, the open job with the highest "
    "priority goes on it at once. Of jobs that tie, it is the one whose booking took effect first.",
    "If a booking or an upgrade leaves its own job's priority more than 15 above that of the job on the press, its "
    "job takes the press at once. The displaced job waits again, keeps its priority, and has 20 more sheets left to "
    "print. Nothing else displaces a job.",
    "At the very end of every shift, each waiting job gains 6 priority. The job on the press gains none, and stays on.",
]
PHRASES = {
    "report": ["From the press room: {event}.", "{event}, it's on the board."],
    "late": ["A ticket from {when} was stuck to a plate: {event}.", "Nobody wrote this up {on} {when}: {event}."],
    "draft": [
        "If the paper turns up, we might {plan}. Not yet.",
        "Only pricing an option, which is to {plan}.",
        "I nearly went to {plan}, then thought better of it.",
    ],
    "drill": [
        'Dummy ticket to test the label printer: "{event}".',
        "For the apprentice's exercise, imagine that {event}.",
        "Made-up line to try the new board: {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the handover: {event}.",
        "{event}. That's the carbon copy of {ref}, nothing new.",
        "The front desk asked what {who} put in {ref}: {event}.",
    ],
    "retract": [
        "Tear up {ref}, that ticket is from our other shop.",
        "The {noun} in {ref} never took place. Rub it off the board.",
        "There is no trace of what {who} reported in {ref}, so it comes out.",
    ],
    "undo": ["Disregard my {ref}, I misread the board.", "The foreman has overruled {who}'s message {ref}. Ignore it."],
    "correct": [
        "The ticket for {ref} gives the {field} as {new}, so use that.",
        "Smudged ink on {ref}: the {field} is {new}, not {old}.",
        "{who} miscopied the {field} in {ref}. It is {new}.",
    ],
    "redate": ["The ticket for {ref} is stamped {when}, so it belongs there."],
    "chatter": [
        "We have {number} tins of magenta left.",
        "{client} liked the proof of the new logo.",
        "Who took the loupe?",
        "The guillotine blade is back from sharpening.",
        "{client} has a new contact in accounts.",
        "Humidity is up {number} points, keep the paper wrapped.",
        "Where is the ticket for {ref} filed?",
        "Rags go in the metal bin, please.",
        "The plate setter is making that noise again.",
        "{client} sent a thank-you card.",
    ],
}
_PRIORITY = attrgetter("priority")


@dataclass(eq=False)
class Job:
    number: int
    client: str
    left: int
    priority: int


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.clients, self.backlog, self.stock = cast["client"], opening["backlog"], opening["stock"]
        self.jobs: dict[int, Job] = {}  # open ones, in the order of booking
        self.running: Job | None = None

    def contend(self, job: Job) -> None:
        if self.running is None:
            self.running = job
        elif job.priority > self.running.priority + LEAD:
            self.running.left += WASTE
            self.backlog[self.running.client] += WASTE
            self.running = job

    def remove(self, job: Job) -> None:
        del self.jobs[job.number]
        if job is self.running:
            self.running = max(self.jobs.values(), key=_PRIORITY, default=None)

    def queue(self) -> list[Job]:
        """The open jobs, in the order in which they would be printed."""
        return sorted(self.jobs.values(), key=lambda job: (job is not self.running, -job.priority))

    def close(self) -> None:
        for job in self.jobs.values():
            if job is not self.running:
                job.priority += AGEING

    def invariant(self) -> bool:
        counted = sum(job.left for job in self.jobs.values()) == sum(self.backlog.values())
        return counted and bool(self.jobs) == bool(self.running) and min(self.stock.values()) >= 0


@dataclass
class Booking:
    """The client gets a new job, with that many sheets left to print and that priority."""

    client: str
    sheets: int
    priority: int

    NOUN = "booking", "bookings"
    SAY = (
        "{client} booked a job of {sheets} sheets at priority {priority}",
        "we booked in {sheets} sheets for {client} at priority {priority}",
        "a booking came from {client} for {sheets} sheets, priority {priority}",
        "the desk took a priority {priority} booking of {sheets} sheets from {client}",
    )
    PLAN = (
        "book {sheets} sheets for {client} at priority {priority}",
        "take a priority {priority} job of {sheets} sheets from {client}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if len(state.jobs) >= 7:
            return None
        return cls(rng.choice(state.clients), rng.randint(30, 220), rng.randint(5, 70))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        job = state.jobs[state.record] = Job(state.record, self.client, self.sheets, self.priority)
        state.backlog[self.client] += self.sheets
        state.contend(job)


@dataclass
class PrintRun:
    """That many sheets are printed, one by one. Each comes off the job that is on the press at that moment, and joins
    its client's finished stock, so a run may finish one job and go on to others. The open jobs must have at least that
    many sheets left between them."""

    sheets: int

    NOUN = "print run", "print runs"
    SAY = (
        "the press ran off {sheets} sheets",
        "we printed {sheets} sheets",
        "a print run of {sheets} sheets went through",
        "the crew got {sheets} sheets through the press",
    )
    PLAN = "run off {sheets} sheets", "put {sheets} sheets through the press"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.randint(20, 190))

    def guard(self, state: State) -> bool:
        return self.sheets <= sum(state.backlog.values())

    def apply(self, state: State) -> None:
        sheets = self.sheets
        while sheets and (job := state.running):
            printed = min(sheets, job.left)
            sheets -= printed
            job.left -= printed
            state.backlog[job.client] -= printed
            state.stock[job.client] += printed
            if not job.left:
                state.remove(job)


@dataclass
class Upgrade:
    """The job's priority rises by the increase. The job must be open."""

    job: int
    points: int

    NOUN = "upgrade", "upgrades"
    SAY = (
        "we upgraded job {job} by {points} points of priority",
        "job {job} got an upgrade of {points} points",
        "the client paid to upgrade job {job} by {points} points",
        "an upgrade added {points} points to the priority of job {job}",
    )
    PLAN = "upgrade job {job} by {points} points", "add {points} points to the priority of job {job}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.jobs)), rng.randint(5, 45)) if state.jobs else None

    def guard(self, state: State) -> bool:
        return self.job in state.jobs

    def apply(self, state: State) -> None:
        state.jobs[self.job].priority += self.points
        state.contend(state.jobs[self.job])


@dataclass
class Cancellation:
    """The job, which must be open, is closed with its remaining sheets unprinted. Sheets already printed stay in the
    finished stock, and the booking still counts as one that happened."""

    job: int

    NOUN = "cancellation", "cancellations"
    SAY = (
        "the client cancelled the rest of job {job}",
        "job {job} was cancelled unfinished",
        "we got a cancellation for what is left of job {job}",
        "the client rang to cancel the remainder of job {job}",
    )
    PLAN = "cancel the rest of job {job}", "ask the client to drop job {job}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.jobs))) if state.jobs else None

    def guard(self, state: State) -> bool:
        return self.job in state.jobs

    def apply(self, state: State) -> None:
        job = state.jobs[self.job]
        state.backlog[job.client] -= job.left
        state.remove(job)


@dataclass
class Collection:
    """The sheets come off the client's finished stock, which must be at least that many."""

    client: str
    sheets: int

    NOUN = "collection", "collections"
    SAY = (
        "{client} collected {sheets} finished sheets",
        "a courier collected {sheets} sheets for {client}",
        "we handed {sheets} finished sheets over to {client}",
        "{client} made a collection of {sheets} sheets",
    )
    PLAN = "hand {sheets} finished sheets to {client}", "have {client} collect {sheets} sheets"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.clients), rng.randint(10, 240))

    def guard(self, state: State) -> bool:
        return self.sheets <= state.stock[self.client]

    def apply(self, state: State) -> None:
        state.stock[self.client] -= self.sheets


EVENTS = {Booking: 7, PrintRun: 7, Upgrade: 1.5, Cancellation: 0.7, Collection: 5}


def first_served(state: State) -> tuple[str, int] | None:
    """Once {time} has ended, the press prints on with no other entry and no change of priority. Of the clients that
    have a backlog, which is the first to have none, and how many sheets does the press print until that moment?"""
    printed = 0
    for job in state.queue():
        printed += job.left
        state.backlog[job.client] -= job.left
        if not state.backlog[job.client]:
            return job.client, printed
    return None


def total_wait(state: State) -> tuple[int, int]:
    """Once {time} has ended, the press prints all the open jobs, with no other entry and no change of priority. A job's
    wait is the number of sheets printed from that start until it is finished, its own included. How many jobs are
    there, and what do their waits add up to?"""
    return len(state.jobs), sum(place * job.left for place, job in enumerate(reversed(state.queue()), 1))


def sheets_ahead(state: State, priority: int) -> tuple[int, int]:
    """Just after {time} has ended, a new job is booked at priority {priority}. Then the press prints on, with no other
    entry and no change of priority. How many jobs are finished before the new one starts, and how many sheets are
    printed before it starts?"""
    Booking(state.clients[0], 1, priority).apply(state)
    queue = state.queue()
    ahead = queue[: queue.index(state.jobs[state.record])]
    return len(ahead), sum(job.left for job in ahead)


QUESTIONS = {
    first_served: {"family": "locating", "form": "client, sheets"},
    total_wait: {"family": "aggregation", "form": "jobs, sum of waits"},
    sheets_ahead: {"family": "counterfactual", "form": "jobs, sheets", "priority": (10, 60)},
}
