"""A video cache that evicts the file with the least credit, and charges that credit to every file that stays.

Entities: files.
Time unit: the hour.
Event types: requests, purges, re-encodings and settlements.
State variables: each file's size, credit and unpaid traffic.
Transition constraints: the cached files fit in 400 MB, and only a cached file can be purged.
Validity rules: entries are withdrawn, corrected and posted late; proposals, synthetic probes and repeats do not count.
Noise: talk of racks, certificates and thumbnails.
Difficulty knobs: 5 to 8 files; the weights in EVENTS.
Question operators: all, and three on what further requests would do.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

CAPACITY = 400
THEME = "cache"
SETTING = "This is the operators' channel of a video cache that holds 400 MB. Sizes and traffic are in MB."
TIME_UNIT = "hour"
SPEAKERS = ["Zoran", "Amara", "Felix", "Hana", "Diego", "Signe", "Arjun"]
ENTITIES = {
    "file": {
        "plural": "files",
        "names": ["Trailer", "Keynote", "Recipe", "Highlights", "Tutorial", "Concert", "Cartoon", "Interview"],
        "cast": (5, 8),
    },
}
VARIABLES = {
    "size": {"of": "file", "noun": "size", "start": (70, 170), "ask": False},
    "credit": {"of": "file", "noun": "credit", "start": 0},
    "traffic": {"of": "file", "noun": "unpaid traffic", "start": (20, 200)},
}
FIELDS = {
    "file": ("file", "file"),
    "points": ("number", "value"),
    "size": ("number", "new size"),
    "amount": ("number", "amount"),
}
RULES = [
    "The cache is empty when the log starts. A file that is not cached has a credit of 0. A cached file stays cached "
    "even if its credit falls to 0. The free space is 400 less the sizes of the cached files.",
    "To make room for a file, evictions happen one at a time for as long as the free space is less than its size. In "
    "each, the cached file with the lowest credit leaves the cache; of those that tie, it is the one listed first in "
    "the opening position. The credit that it had is then subtracted from the credit of each file still cached.",
]
PHRASES = {
    "report": ["From the edge node: {event}.", "{event}, according to the access log."],
    "late": ["The log shipper stalled {on} {when}, and held this back: {event}.", "Recovered from {when}: {event}."],
    "draft": [
        "If the launch goes ahead, we might {plan}. Not confirmed.",
        "The capacity plan toys with the idea that we {plan}.",
        "I was about to {plan}, but held off.",
    ],
    "drill": [
        'Fake line to test the alerting: "{event}".',
        "In the tabletop exercise, we pretend that {event}.",
        "Invented example for the runbook: {event}.",
    ],
    "duplicate": [
        "The log shipper replayed {ref}: {event}.",
        "{event}. That is {ref} over again, for the handover.",
        "Support asked what {who} posted in {ref}: {event}.",
    ],
    "retract": [
        "Drop {ref}, that line came from another node.",
        "The {noun} in {ref} is a logging glitch, and never happened.",
        "The node has no trace of {who}'s {ref}, so strike it.",
    ],
    "undo": [
        "Disregard my {ref}, I was on the wrong dashboard.",
        "{who} no longer stands by message {ref}. Ignore it.",
    ],
    "correct": [
        "The raw log has {new} as the {field} for {ref}, so use that.",
        "Bad paste in {ref}: the {field} is {new}, not {old}.",
        "{who} got the {field} wrong in {ref}. It is {new}.",
    ],
    "redate": ["Clock skew on {ref}: it really happened {on} {when}."],
    "chatter": [
        "The certificate has {number} days to run.",
        "The thumbnail for {file} is rather dark.",
        "A fan in rack {number} is rattling.",
        "Who is on call this weekend?",
        "Marketing loves {file}.",
        "Is there a graph for {ref}?",
        "The status page has a new font.",
        "Someone is asking who wrote the music for {file}.",
        "My badge has stopped opening the cage.",
        "The vendor has sent more stickers.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.files, self.size = cast["file"], opening["size"]
        self.credit, self.traffic = opening["credit"], opening["traffic"]
        self.cached: list[str] = []  # in the order of the opening position, which breaks ties
        self.free = CAPACITY

    def drop(self, file: str) -> None:
        self.cached.remove(file)
        self.free += self.size[file]
        self.credit[file] = 0

    def make_room(self, size: int) -> None:
        while self.free < size:
            victim = min(self.cached, key=self.credit.__getitem__)
            rent = self.credit[victim]
            self.drop(victim)
            for file in self.cached:
                self.credit[file] -= rent

    def invariant(self) -> bool:
        fits = 0 <= self.free == CAPACITY - sum(self.size[file] for file in self.cached)
        return fits and min(*self.credit.values(), *self.traffic.values()) >= 0


@dataclass
class Request:
    """If the file is not cached, this is a miss: room is made for it, it becomes cached, and its size is added to its
    unpaid traffic. Then, miss or not, the value is added to its credit."""

    file: str
    points: int

    NOUN = "request", "requests"
    SAY = (
        "a request worth {points} points came in for {file}",
        "we served a request for {file}, worth {points} points",
        "{file} was requested with a value of {points}",
        "a viewer's request for {file} was valued at {points} points",
    )
    PLAN = "send a request worth {points} points for {file}", "request {file} with a value of {points}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.files), rng.randint(8, 95))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        if self.file not in state.cached:
            state.make_room(state.size[self.file])
            state.cached = sorted([*state.cached, self.file], key=state.files.index)
            state.free -= state.size[self.file]
            state.traffic[self.file] += state.size[self.file]
        state.credit[self.file] += self.points


@dataclass
class Purge:
    """The file, which must be cached, leaves the cache. This is no eviction, so no other file's credit changes."""

    file: str

    NOUN = "purge", "purges"
    SAY = (
        "we purged {file}",
        "{file} was purged at its owner's wish",
        "a purge cleared {file} out of the cache",
        "the origin ordered a purge of {file}, which went through",
    )
    PLAN = "purge {file}", "clear {file} out of the cache"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.files))

    def guard(self, state: State) -> bool:
        return self.file in state.cached

    def apply(self, state: State) -> None:
        state.drop(self.file)


@dataclass
class Reencoding:
    """The file's size becomes the new size, which must be at most 400. The file must not be cached."""

    file: str
    size: int

    NOUN = "re-encoding", "re-encodings"
    SAY = (
        "we re-encoded {file} to {size} MB",
        "{file} came out of re-encoding at {size} MB",
        "a re-encoding made {file} {size} MB in size",
        "the studio re-encoded {file}, bringing it to {size} MB",
    )
    PLAN = "re-encode {file} to {size} MB", "have the studio bring {file} to {size} MB"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.files), rng.randint(60, 180))

    def guard(self, state: State) -> bool:
        return self.file not in state.cached and self.size <= CAPACITY

    def apply(self, state: State) -> None:
        state.size[self.file] = self.size


@dataclass
class Settlement:
    """The amount comes off the file's unpaid traffic, which must be at least that much."""

    file: str
    amount: int

    NOUN = "settlement", "settlements"
    SAY = (
        "the owner of {file} settled {amount} MB of traffic",
        "a settlement covered {amount} MB for {file}",
        "we received a settlement for {amount} MB of traffic on {file}",
        "{amount} MB of the traffic for {file} was settled",
    )
    PLAN = "settle {amount} MB of traffic for {file}", "ask the owner of {file} to pay for {amount} MB"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.files), rng.randint(15, 280))

    def guard(self, state: State) -> bool:
        return self.amount <= state.traffic[self.file]

    def apply(self, state: State) -> None:
        state.traffic[self.file] -= self.amount


EVENTS = {Request: 14, Purge: 1, Reencoding: 3, Settlement: 5}


def full_scan(state: State, points: int) -> tuple[int, int]:
    """Once {time} has ended, every file gets one request with a value of {points}, in the order of the opening
    position. How many of these are misses, and what is the unpaid traffic of all the files together afterwards?"""
    misses = 0
    for file in state.files:
        misses += file not in state.cached
        Request(file, points).apply(state)
    return misses, sum(state.traffic.values())


def room_made(state: State, size: int) -> tuple[int, int]:
    """Once {time} has ended, room is made for a new file of {size} MB. How many files are evicted, and what do the
    credits of those that stay add up to afterwards?"""
    before = len(state.cached)
    state.make_room(size)
    return before - len(state.cached), sum(state.credit.values())


def last_to_go(state: State) -> tuple[str, int] | None:
    """Once {time} has ended, evictions go on one at a time until a single file is cached. Which is it, and what credit
    does it have left?"""
    while len(state.cached) > 1:
        state.make_room(state.free + 1)
    return (state.cached[0], state.credit[state.cached[0]]) if state.cached else None


QUESTIONS = {
    full_scan: {"family": "aggregation", "form": "misses, unpaid traffic", "points": (10, 90)},
    room_made: {"family": "counterfactual", "form": "files, sum", "size": (110, 260)},
    last_to_go: {"family": "ranking", "form": "file, credit"},
}
