"""Contact tracing, where a positive test reaches back through recent meetings, in order, to contacts of contacts.

Entities: people.
Time unit: the day.
Event types: meetings, positive tests, negative tests and releases.
State variables: each person's exposure score, contact time and status; the meetings of the last three days.
Transition constraints: nobody meets while isolating, and only someone who is isolating can be released.
Validity rules: entries are withdrawn, corrected and posted late; invitations, exercises and repeats do not count.
Noise: talk of supplies, forms and the weather.
Difficulty knobs: 4 to 7 people; the weights in EVENTS.
Question operators: all, and three on chains of contact.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THRESHOLD, RELIEF = 300, 200
THEME = "contact tracing"
SETTING = "This is the medical channel of a polar station during an outbreak. Meetings are timed in minutes."
TIME_UNIT = "day"
SPEAKERS = ["Runa", "Emeka", "Clara", "Sanjay", "Maeve", "Anton", "Lupe"]
ENTITIES = {
    "person": {
        "plural": "people",
        "names": ["Aldana", "Brandt", "Cisse", "Donnelly", "Eklund", "Fujita", "Grimaldi", "Haddad"],
        "cast": (4, 7),
    },
}
VARIABLES = {
    "score": {"of": "person", "noun": "exposure score", "start": (20, 160)},
    "minutes": {"of": "person", "noun": "contact time", "start": 0},
    "status": {"of": "person", "noun": "status", "start": "free", "ask": False},
}
FIELDS = {
    "person": ("person", "person"),
    "host": ("person", "host"),
    "guest": ("person", "guest"),
    "minutes": ("number", "length"),
    "points": ("number", "point count"),
}
RULES = [
    "A meeting is recent on its own day and on the next two. There were no meetings before the log starts.",
    "A trace from one person, the case, goes through the recent meetings that have taken effect so far, in order of "
    "effect. It starts with no contacts. In a meeting that includes the case, the other person's exposure score rises "
    "by its length, and they are a contact for the rest of this trace. In any other meeting, each person whose partner "
    "in it is already a contact gains half its length, rounded down, and does not become a contact by that.",
    "Every trace starts afresh, so one meeting can count in several. Isolation makes no difference to a trace.",
    "At the very end of every day, each person whose exposure score is 300 or more has it lowered by 200, once, and is "
    "isolating for the next day. Everyone else is free for the next day.",
]
PHRASES = {
    "report": ["From the sick bay: {event}.", "{event}, it's on the chart."],
    "late": ["It came out in an interview that {on} {when}, {event}.", "A diary page for {when} shows that {event}."],
    "draft": [
        "If the doctor agrees, we might {plan}. Not settled.",
        "There's a suggestion that we {plan}, and no more than that.",
        "We had meant to {plan}, but it was dropped.",
    ],
    "drill": [
        'Practice case for the volunteers: "{event}".',
        "In the outbreak exercise, we make believe that {event}.",
        "Invented line to try out the form: {event}.",
    ],
    "duplicate": [
        "Copying {ref} for the mainland: {event}.",
        "{event}. That's the one in {ref}, heard from a second witness.",
        "The doctor asked what {who} wrote in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that page was from last season.",
        "The {noun} in {ref} never took place. Take it off the chart.",
        "I asked around, and {who}'s {ref} didn't happen.",
    ],
    "undo": ["Disregard my {ref}, I had two charts mixed up.", "The doctor has set aside {who}'s message {ref}."],
    "correct": [
        "The chart for {ref} gives the {field} as {new}, so use that.",
        "My handwriting in {ref}: the {field} is {new}, not {old}.",
        "{who} noted the wrong {field} in {ref}. It is {new}.",
    ],
    "redate": ["The diary shows that {ref} was really {on} {when}."],
    "chatter": [
        "It's {number} below outside.",
        "{person} is looking for a lost mitten.",
        "We have {number} boxes of tissues.",
        "The aurora was splendid.",
        "Who filed the form for {ref}?",
        "{person} has finished the big jigsaw.",
        "The supply plane is on schedule.",
        "Soup again for dinner.",
        "It's nearly the birthday of {person}.",
        "The generator has had its service.",
    ],
}


class State:
    now: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.people, self.status = cast["person"], opening["status"]
        self.score, self.minutes = opening["score"], opening["minutes"]
        self.recent: list[tuple[int, str, str, int]] = []  # the day, the host, the guest and the length

    def trace(self, case: str) -> dict[str, int]:
        """What each person would gain."""
        gains, contacts = dict.fromkeys(self.people, 0), set()
        for _, host, guest, minutes in self.recent:
            if case in (host, guest):
                contact = guest if host == case else host
                contacts.add(contact)
                gains[contact] += minutes
                continue
            if host in contacts:
                gains[guest] += minutes // 2
            if guest in contacts:
                gains[host] += minutes // 2
        return gains

    def close(self) -> None:
        self.recent = [meeting for meeting in self.recent if meeting[0] > self.now - 2]
        for person, score in self.score.items():
            self.status[person] = "isolating" if score >= THRESHOLD else "free"
            if score >= THRESHOLD:
                self.score[person] -= RELIEF

    def invariant(self) -> bool:
        return bool(min(self.score.values()) >= 0 and sum(self.minutes.values()) % 2 == 0)


@dataclass
class Meeting:
    """The length is added to the contact time of both the host and the guest. They must differ, and both must be
    free."""

    host: str
    guest: str
    minutes: int

    NOUN = "meeting", "meetings"
    SAY = (
        "{host} hosted {guest} for {minutes} minutes",
        "{guest} visited {host} for a meeting of {minutes} minutes",
        "{host} had {guest} round for {minutes} minutes",
        "{guest} spent {minutes} minutes as the guest of {host}",
    )
    PLAN = "let {host} host {guest} for {minutes} minutes", "send {guest} to visit {host} for {minutes} minutes"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.people), rng.choice(state.people), rng.randint(6, 75))

    def guard(self, state: State) -> bool:
        return self.host != self.guest and state.status[self.host] == state.status[self.guest] == "free"

    def apply(self, state: State) -> None:
        state.recent.append((state.now, self.host, self.guest, self.minutes))
        state.minutes[self.host] += self.minutes
        state.minutes[self.guest] += self.minutes


@dataclass
class PositiveTest:
    """The points are added to the person's exposure score, and there is a trace from them. They must be free, and the
    test does not itself change their status."""

    person: str
    points: int

    NOUN = "positive test", "positive tests"
    SAY = (
        "{person} tested positive, for {points} points",
        "a positive test gave {person} {points} points",
        "the swab from {person} was positive, rated at {points} points",
        "we recorded a positive test of {points} points for {person}",
    )
    PLAN = "treat {person} as positive, for {points} points", "enter a positive test of {points} points for {person}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.people), rng.randint(10, 80))

    def guard(self, state: State) -> bool:
        return bool(state.status[self.person] == "free")

    def apply(self, state: State) -> None:
        state.score[self.person] += self.points
        for person, gain in state.trace(self.person).items():
            if gain:
                state.score[person] += gain


@dataclass
class NegativeTest:
    """The points come off the person's exposure score, which must be at least that many. Their status stays."""

    person: str
    points: int

    NOUN = "negative test", "negative tests"
    SAY = (
        "{person} tested negative, which took off {points} points",
        "a negative test relieved {person} of {points} points",
        "the swab from {person} was negative, worth {points} points off",
        "we recorded a negative test of {points} points for {person}",
    )
    PLAN = (
        "treat {person} as negative, for {points} points off",
        "enter a negative test of {points} points for {person}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.people), rng.randint(10, 120))

    def guard(self, state: State) -> bool:
        return bool(self.points <= state.score[self.person])

    def apply(self, state: State) -> None:
        state.score[self.person] -= self.points


@dataclass
class Release:
    """The person, who must be isolating, becomes free at once."""

    person: str

    NOUN = "release", "releases"
    SAY = (
        "the doctor released {person} from isolation",
        "{person} got an early release",
        "we released {person} early",
        "a release let {person} out of isolation",
    )
    PLAN = "release {person} early", "let {person} out of isolation"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.people))

    def guard(self, state: State) -> bool:
        return bool(state.status[self.person] == "isolating")

    def apply(self, state: State) -> None:
        state.status[self.person] = "free"


EVENTS = {Meeting: 16, PositiveTest: 4, NegativeTest: 4, Release: 3}


def chain_of_contact(state: State, person: str) -> tuple[int, int] | None:
    """Go through the meetings of {time} and of the day before it, in order of effect. At first only {person} is marked,
    and anyone who meets a marked person is marked from then on. How many people end up marked, the first included, and
    what do their closing exposure scores for the later day add up to?"""
    marked = {person}
    for _, host, guest, _ in state.recent:
        if host in marked or guest in marked:
            marked |= {host, guest}
    return (len(marked), sum(state.score[each] for each in marked)) if len(marked) > 1 else None


def widest_trace(state: State) -> tuple[str, int]:
    """On the day after {time}, before any entry, one trace is to be made. From which person would it add the most to
    the exposure scores of all the others together, and how much would it add?"""
    totals = {person: sum(state.trace(person).values()) for person in state.people}
    return max(totals.items(), key=lambda total: total[1])


def after_trace(state: State, person: str) -> tuple[int, int]:
    """On the day after {time} there are no entries, but there is one trace from {person}. Once that day has ended, how
    many people are isolating, and what do the exposure scores of all the people add up to?"""
    for each, gain in state.trace(person).items():
        state.score[each] += gain
    state.close()
    return list(state.status.values()).count("isolating"), sum(state.score.values())


QUESTIONS = {
    chain_of_contact: {"family": "aggregation", "form": "people, sum", "person": "person"},
    widest_trace: {"family": "ranking", "form": "person, points"},
    after_trace: {"family": "counterfactual", "form": "people, sum", "person": "person"},
}
