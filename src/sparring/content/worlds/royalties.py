"""A music publisher, where each song owes a cut to the song that it samples, so that earnings cascade down a chain.

Entities: songs.
Time unit: the month.
Event types: earnings, advances, relicensings and payouts.
State variables: each song's payable balance, unrecouped advance, source and cut.
Transition constraints: a song is not its own source, and only a payable balance is paid out.
Validity rules: entries are withdrawn, corrected and posted late; pitches, dummy statements and repeats do not count.
Noise: talk of studios, playlists and sleeve notes.
Difficulty knobs: 3 to 7 songs; the cuts; the weights in EVENTS.
Question operators: all, and those in QUESTIONS.
Answer program: each event's guard and apply.
"""

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "royalties"
SETTING = "This is the royalties channel of a music publisher whose songs sample each other. Money is in whole euros."
TIME_UNIT = "month"
SPEAKERS = ["Cleo", "Dario", "Femi", "Greta", "Jasper", "Lupe", "Miles"]
SONGS = ["Afterglow", "Blue Static", "Cold Harbour", "Daybreaker", "Echo Park", "Firefly", "Glass Heart", "Honey Drip"]
ENTITIES = {"song": {"plural": "songs", "names": SONGS, "cast": (3, 7)}}
VARIABLES = {
    "payable": {"of": "song", "noun": "payable balance", "start": (100, 800)},
    "unrecouped": {"of": "song", "noun": "unrecouped advance", "start": (0, 500)},
    "source": {"of": "song", "noun": "source", "start": SONGS, "ask": False},
    "cut": {"of": "song", "noun": "cut", "start": [20, 25, 30, 40, 50, 60], "ask": False},
}
FIELDS = {
    "song": ("song", "song"),
    "source": ("song", "new source"),
    "amount": ("number", "amount"),
    "cut": ("number", "cut"),
}
RULES = [
    "A song that receives money passes its cut of it, which is a percentage, on to its source, rounded down, and keeps "
    "the rest. The source then does the same with what it receives, and so on. A song whose source has already been "
    "reached by this same earning passes nothing on, and keeps all that it receives.",
    "What a song keeps first pays off its unrecouped advance. The rest is added to its payable balance.",
]
PHRASES = {
    "report": ["On the statement: {event}.", "Rights confirms that {event}."],
    "late": [
        "The overseas society has only now told us that {on} {when} {event}.",
        "A stray line from {when}: {event}.",
    ],
    "draft": [
        "The manager is pushing us to {plan}. We have not said yes.",
        "If the deal comes off we might {plan}, but it is all talk so far.",
        "Legal drew up papers to {plan}, and they were shelved.",
    ],
    "drill": [
        "On the dummy statement for the songwriters' workshop, {event}.",
        'Testing the import with an invented row: "{event}".',
        "To explain sampling to the intern, make believe that {event}.",
    ],
    "duplicate": [
        "The society listed {ref} a second time: {event}.",
        "Forwarding {who}'s {ref} to the manager: {event}.",
        "{event}. That is a reprise of {ref}, nothing new.",
    ],
    "retract": [
        "The line behind {ref} was for another publisher's song of that name. Strike it.",
        "Rights can find no trace of {who}'s {ref}, so I am dropping it.",
        "The {noun} in {ref} never came to pass. Delete the entry.",
    ],
    "undo": ["Mute my {ref}, it was wrong and I take it back.", "Legal has countermanded {who}'s message {ref}."],
    "correct": [
        "The paperwork for {ref} gives the {field} as {new}.",
        "Wrong note in {ref}: the {field} is {new}, not {old}.",
        "The audit of {who}'s {ref} found the {field} to be {new}.",
    ],
    "redate": ["The paperwork dates {ref} to {when}, so move it there."],
    "chatter": [
        "I have had {song} stuck in my head all morning.",
        "The studio is booked for {number} more hours.",
        "Who has the paperwork behind {ref}?",
        "The sleeve notes for {song} misspell the drummer.",
        "The office piano needs tuning.",
        "There are {number} demos in the post tray.",
        "Someone is whistling {song} in the corridor.",
        "The awards dinner is black tie.",
        "Please return the good headphones.",
        "The gold disc in reception is crooked.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    for song in cast["song"]:
        opening["source"][song] = rng.choice([other for other in cast["song"] if other != song])


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.songs, self.payable, self.unrecouped = cast["song"], opening["payable"], opening["unrecouped"]
        self.source, self.cut = opening["source"], opening["cut"]
        self.kept: list[tuple[str, str, int, int]] = []  # who kept it, who earned it, the steps between, how much

    def keep(self, song: str, amount: int) -> None:
        if recouped := min(amount, self.unrecouped[song]):
            self.unrecouped[song] -= recouped
        if amount > recouped:
            self.payable[song] += amount - recouped

    def invariant(self) -> bool:
        sourced = all(song != self.source[song] for song in self.songs)
        return sourced and min(*self.payable.values(), *self.unrecouped.values()) >= 0


@dataclass
class Earning:
    """The song receives the amount, and is the first that this earning reaches."""

    song: str
    amount: int

    NOUN = "earning", "earnings"
    SAY = (
        "{song} earned {amount} euros from streaming",
        "radio play earned {song} {amount} euros",
        "we collected {amount} euros of earnings for {song}",
        "an advert that used {song} earned it {amount} euros",
    )
    PLAN = "book earnings of {amount} euros for {song}", "earn {amount} euros by placing {song} in a film"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.songs), rng.randint(60, 900))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        song, amount, reached = self.song, self.amount, list[str]()
        while amount:
            source = state.source[song]
            passed = 0 if source in reached else amount * state.cut[song] // 100
            state.keep(song, amount - passed)
            state.kept.append((song, self.song, len(reached), amount - passed))
            reached.append(song)
            song, amount = source, passed


@dataclass
class Advance:
    """The amount is added to the song's unrecouped advance, which must not then be above 1500. Its payable balance does
    not change."""

    song: str
    amount: int

    NOUN = "advance", "advances"
    SAY = (
        "we advanced {amount} euros against {song}",
        "the writers of {song} took an advance of {amount} euros",
        "an advance of {amount} euros was charged to {song}",
        "Finance granted an advance of {amount} euros on {song}",
    )
    PLAN = "advance {amount} euros against {song}", "grant an advance of {amount} euros on {song}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.songs), rng.randint(150, 950))

    def guard(self, state: State) -> bool:
        return bool(state.unrecouped[self.song] + self.amount <= 1500)

    def apply(self, state: State) -> None:
        state.unrecouped[self.song] += self.amount


@dataclass
class Relicensing:
    """The song's source and cut are replaced by the new ones. The source must be another song."""

    song: str
    source: str
    cut: int

    NOUN = "relicensing", "relicensings"
    SAY = (
        "we relicensed {song}, with a cut of {cut}% going to {source}",
        "a relicensing made {source} the source of {song}, for a cut of {cut}%",
        "{song} was relicensed to pass {cut}% on to {source}",
        "Legal relicensed {song} with {source} as its source and a cut of {cut}%",
    )
    PLAN = "relicense {song} with a cut of {cut}% going to {source}", "make {source} the source of {song} for {cut}%"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        song, source = rng.sample(state.songs, 2)
        return cls(song, source, rng.randint(12, 65))

    def guard(self, state: State) -> bool:
        return self.song != self.source

    def apply(self, state: State) -> None:
        state.source[self.song], state.cut[self.song] = self.source, self.cut


@dataclass
class Payout:
    """The amount comes off the song's payable balance, which must be at least that much."""

    song: str
    amount: int

    NOUN = "payout", "payouts"
    SAY = (
        "we paid out {amount} euros on {song}",
        "the writers of {song} got a payout of {amount} euros",
        "a payout of {amount} euros went out for {song}",
        "Finance released a payout of {amount} euros on {song}",
    )
    PLAN = "pay out {amount} euros on {song}", "release a payout of {amount} euros on {song}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.songs), rng.randint(100, 1200))

    def guard(self, state: State) -> bool:
        return bool(self.amount <= state.payable[self.song])

    def apply(self, state: State) -> None:
        state.payable[self.song] -= self.amount


def best_feeder(state: State, song: str) -> tuple[str, int] | None:
    """Up to the end of {time}, sort all that {song} keeps by the song whose earning it began as. Leaving out its own
    earnings, which song's earnings give it the most, and how much?"""
    fed = Counter[str]()
    for keeper, earner, steps, amount in state.kept:
        if keeper == song and steps:
            fed[earner] += amount
    best = max(state.songs, key=fed.__getitem__)
    return (best, fed[best]) if fed else None


def kept_by_distance(state: State) -> tuple[int, int]:
    """Of all the earnings up to the end of {time}, how much is kept after being passed on exactly once, and how much
    after being passed on twice or more?"""
    once = sum(amount for *_, steps, amount in state.kept if steps == 1)
    return once, sum(amount for *_, steps, amount in state.kept if steps > 1)


def after_a_hit(state: State, song: str, amount: int) -> tuple[int, int]:
    """Suppose that {song} earns {amount} euros right after the end of {time}. How many songs then have no unrecouped
    advance, and what do all the payable balances add up to?"""
    Earning(song, amount).apply(state)
    return sum(not owed for owed in state.unrecouped.values()), sum(state.payable.values())


EVENTS = {Earning: 8, Advance: 3, Relicensing: 2, Payout: 5}
QUESTIONS = {
    best_feeder: {"family": "ranking", "form": "song, amount kept", "song": "song"},
    kept_by_distance: {"family": "aggregation", "form": "passed once, passed further"},
    after_a_hit: {"family": "counterfactual", "form": "songs, sum", "song": "song", "amount": (500, 3000)},
}
