"""A ranked-choice election, counted every evening by knocking out the last candidate and passing their ballots on.

Entities: candidates.
Time unit: the day.
Event types: ranked batches, single-choice batches, reversals and rejections.
State variables: each candidate's first-choice total and runoff tally; the piles of ballots.
Transition constraints: only ballots that are in a pile can be reversed or rejected.
Validity rules: entries are withdrawn, corrected and posted late; forecasts, rehearsals and repeats do not count.
Noise: talk of observers, seals and posters.
Difficulty knobs: 4 to 6 candidates; the weights in EVENTS.
Question operators: all, and three on other ways to count.
Answer program: each event's guard and apply, then State.close every evening.
"""

from dataclasses import dataclass
from random import Random
from typing import Self

NOBODY = ""
THEME = "ranked-choice election"
SETTING = "This is the counting room's channel in a postal election, where a ballot names up to two choices in order."
TIME_UNIT = "day"
SPEAKERS = ["Hilda", "Omar", "Bea", "Lucian", "Noor", "Fergus", "Yara"]
ENTITIES = {
    "candidate": {
        "plural": "candidates",
        "names": ["Abara", "Whitlock", "Petrov", "Lindqvist", "Moreau", "Chaudhry", "Esposito", "Nakamura"],
        "cast": (4, 6),
    },
}
VARIABLES = {
    "firsts": {"of": "candidate", "noun": "first-choice total", "start": (20, 120)},
    "tally": {"of": "candidate", "noun": "runoff tally", "start": 0},
}
FIELDS = {
    "first": ("candidate", "first choice"),
    "second": ("candidate", "second choice"),
    "ballots": ("number", "ballot count"),
}
RULES = [
    "A candidate's first-choice total is the number of ballots held that name them first. The ballots in the opening "
    "position name no second choice.",
    "At the very end of every day there is a count of all the ballots held, which starts with every candidate in. In "
    "each round, a ballot is a vote for its first choice if they are still in, or else for its second choice if they "
    "are still in, or else for nobody. The candidate with the fewest votes is then knocked out; of those that tie, it "
    "is the one listed first in the opening position.",
    "The final round is the one with two candidates in, even if someone has a majority sooner. The one who is not "
    "knocked out in it wins. Each candidate's runoff tally becomes their votes in the last round that they were in, "
    "and stays so until the next count. A count changes no ballot.",
]
PHRASES = {
    "report": ["From the counting table: {event}.", "{event}, with both observers watching."],
    "late": ["A slip from {when} was left in the ballot box: {event}.", "This missed the sheet {on} {when}: {event}."],
    "draft": [
        "If the court agrees, we might {plan}. No ruling yet.",
        "An agent wants us to {plan}, and I have not agreed.",
        "It's only a forecast that we will {plan}.",
    ],
    "drill": [
        'Rehearsal with blank paper: "{event}".',
        "To train the new tellers, pretend that {event}.",
        "Mock line to test the results screen: {event}.",
    ],
    "duplicate": [
        "Reading {ref} out again for the observers: {event}.",
        "{event}. Those are the ballots of {ref}, so don't enter them twice.",
        "The press asked what {who} said in {ref}: {event}.",
    ],
    "retract": [
        "Take out {ref}, that slip is from another ward.",
        "The {noun} in {ref} never took place. Cross it out.",
        "The returning officer found nothing behind {who}'s {ref}, and has struck that entry.",
    ],
    "undo": ["Disregard my {ref}, I mixed up two slips.", "The returning officer has set aside {who}'s message {ref}."],
    "correct": [
        "On a second look, the {field} in {ref} is {new}.",
        "Slip of the pen in {ref}: the {field} is {new}, not {old}.",
        "{who} misread the {field} for {ref}. It is {new}.",
    ],
    "redate": ["The slip for {ref} was signed {on} {when}, so it dates from then."],
    "chatter": [
        "The agent for {candidate} wants a better chair.",
        "We have {number} spare seals.",
        "No drinks on the counting tables, please.",
        "{candidate} is on the radio this evening.",
        "Who signed the slip for {ref}?",
        "The hall is booked for badminton next month.",
        "A poster of {candidate} has blown into the car park.",
        "Tea break in {number} minutes.",
        "We need more rubber bands.",
        "Observers must wear their badges.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.candidates, self.firsts, self.tally = cast["candidate"], opening["firsts"], opening["tally"]
        self.piles = {  # by first choice, and then by second
            first: {**dict.fromkeys(self.candidates, 0), NOBODY: self.firsts[first]} for first in self.candidates
        }

    def add(self, first: str, second: str, ballots: int) -> None:
        self.piles[first][second] += ballots
        self.firsts[first] += ballots

    def count(self, absent: str = NOBODY) -> dict[str, int]:
        """Each candidate's votes in their last round, in the order of leaving. So the winner comes last."""
        votes, result = dict(self.firsts), {}
        while votes:
            out = absent if absent in votes else min(votes, key=votes.__getitem__)
            result[out] = votes.pop(out)
            if len(votes) > 1:
                for candidate in votes:
                    votes[candidate] += self.piles[out][candidate]
        return result

    def close(self) -> None:
        for candidate, votes in self.count().items():
            self.tally[candidate] = votes

    def invariant(self) -> bool:
        return all(min(p.values()) >= 0 and sum(p.values()) == self.firsts[first] for first, p in self.piles.items())


@dataclass
class RankedBatch:
    """That many new ballots are held, each with that first choice and that second choice. The two must differ."""

    first: str
    second: str
    ballots: int

    NOUN = "ranked batch", "ranked batches"
    SAY = (
        "{ballots} ballots arrived with {first} first and {second} second",
        "we opened a ranked batch of {ballots} for {first}, then {second}",
        "the post brought {ballots} ballots ranking {first} first and {second} next",
        "a ranked batch of {ballots} came in with {first} on top and {second} second",
    )
    PLAN = (
        "accept {ballots} ballots with {first} first and {second} second",
        "admit a ranked batch of {ballots} for {first}, then {second}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.candidates), rng.choice(state.candidates), rng.randint(8, 95))

    def guard(self, state: State) -> bool:
        return self.first != self.second

    def apply(self, state: State) -> None:
        state.add(self.first, self.second, self.ballots)


@dataclass
class PlainBatch:
    """That many new ballots are held, each with that first choice and no second choice."""

    first: str
    ballots: int

    NOUN = "plain batch", "plain batches"
    SAY = (
        "{ballots} ballots arrived that name only {first}",
        "we opened a plain batch of {ballots} for {first} alone",
        "the post brought {ballots} ballots for {first} with no second choice",
        "a plain batch of {ballots} came in for {first}",
    )
    PLAN = "accept {ballots} ballots that name only {first}", "admit a plain batch of {ballots} for {first}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.candidates), rng.randint(5, 60))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.add(self.first, NOBODY, self.ballots)


@dataclass
class PileEvent:
    """What rejections and reversals share."""

    first: str
    second: str
    ballots: int

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        first = rng.choice(state.candidates)
        piles = [(second, held) for second, held in state.piles[first].items() if second and held > 4]
        if not piles:
            return None
        second, held = rng.choice(piles)
        return cls(first, second, rng.randint(4, min(held, 140)))

    def guard(self, state: State) -> bool:
        return self.ballots <= state.piles[self.first][self.second]


@dataclass
class Rejection(PileEvent):
    """That many ballots with that first choice and that second choice are thrown out. At least that many such ballots
    must be held."""

    NOUN = "rejection", "rejections"
    SAY = (
        "we rejected {ballots} of the ballots with {first} first and {second} second",
        "a signature check rejected {ballots} ballots for {first}, then {second}",
        "{ballots} ballots ranking {first} first and {second} next were rejected",
        "a rejection took {ballots} off the pile with {first} first and {second} second",
    )
    PLAN = (
        "reject {ballots} ballots with {first} first and {second} second",
        "throw out {ballots} ballots for {first}, then {second}",
    )

    def apply(self, state: State) -> None:
        state.add(self.first, self.second, -self.ballots)


@dataclass
class Reversal(PileEvent):
    """That many ballots with that first choice and that second choice have their two choices exchanged. At least that
    many such ballots must be held. The entry gives the choices as they were before."""

    NOUN = "reversal", "reversals"
    SAY = (
        "{ballots} voters who had {first} first and {second} second reversed their order",
        "we reversed {ballots} ballots that had been for {first}, then {second}",
        "a reversal turned round {ballots} ballots that had {first} first and {second} second",
        "{ballots} ballots that had ranked {first} above {second} were reversed",
    )
    PLAN = (
        "reverse {ballots} ballots that have {first} first and {second} second",
        "let {ballots} voters who have {first} above {second} reverse their order",
    )

    def apply(self, state: State) -> None:
        state.add(self.first, self.second, -self.ballots)
        state.add(self.second, self.first, self.ballots)


EVENTS = {RankedBatch: 9, PlainBatch: 2, Rejection: 4, Reversal: 7}


def head_to_head(state: State, one: str, other: str) -> tuple[str, int]:
    """Take the ballots held at the end of {time}, and run one round with only {one} and {other} in. Who gets more
    votes, and by how many?"""
    lead = state.firsts[one] - state.firsts[other]
    lead += sum(pile[one] - pile[other] for first, pile in state.piles.items() if first not in (one, other))
    return one if lead > 0 else other, abs(lead)


def without_candidate(state: State, candidate: str) -> tuple[str, int]:
    """Run the count at the end of {time} again, with {candidate} out from the start. Who wins, and by how many votes in
    the final round?"""
    *_, (_, beaten), (winner, votes) = state.count(absent=candidate).items()
    return winner, votes - beaten


def exhausted_ballots(state: State) -> tuple[str, int]:
    """In the count at the end of {time}, who is knocked out first, and how many ballots are a vote for nobody in the
    final round?"""
    result = state.count()
    return next(iter(result)), sum(state.firsts.values()) - sum(list(result.values())[-2:])


QUESTIONS = {
    head_to_head: {"family": "comparison", "form": "candidate, margin", "one": "candidate", "other": "candidate"},
    without_candidate: {"family": "counterfactual", "form": "winner, margin", "candidate": "candidate"},
    exhausted_ballots: {"family": "audit", "form": "candidate, ballots"},
}
