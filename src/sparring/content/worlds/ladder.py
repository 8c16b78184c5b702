"""A squash ladder, where players challenge whoever stands above them, so one result changes every later pairing.

Entities: players.
Time unit: the week.
Event types: upsets, failed challenges, forfeits and purchases.
State variables: each player's chip count and prize score; the order of the ladder.
Transition constraints: a challenge needs someone that far above, and a loser who can pay the stake.
Validity rules: entries are withdrawn, corrected and posted late; pencilled games, examples and repeats do not count.
Noise: talk of courts, rackets and the bar.
Difficulty knobs: 4 to 8 players; the weights in EVENTS.
Question operators: all, and three on the order of the ladder.
Answer program: each event's guard and apply, then State.close every week.
"""

from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Self

REACHES = {"one rung": 1, "two rungs": 2}
PRIZES = (25, 14, 6)
THEME = "challenge ladder"
SETTING = "This is the results channel of a squash club's ladder, where games are played for chips."
TIME_UNIT = "week"
SPEAKERS = ["Polly", "Idris", "Gemma", "Nils", "Shreya", "Duncan", "Vera"]
ENTITIES = {
    "player": {
        "plural": "players",
        "names": ["Ashworth", "Banerjee", "Costa", "Delacroix", "El-Amin", "Fairbairn", "Gustafsson", "Huang"],
        "cast": (4, 8),
    },
}
VARIABLES = {
    "chips": {"of": "player", "noun": "chip count", "start": (60, 240)},
    "prize": {"of": "player", "noun": "prize score", "start": (10, 90)},
}
FIELDS = {
    "player": ("player", "player"),
    "challenger": ("player", "challenger"),
    "reach": (list(REACHES), "reach"),
    "stake": ("number", "stake"),
    "chips": ("number", "amount"),
}
RULES = [
    "The ladder starts in the order of the opening position, with the first on the top rung, which is rung 1.",
    "In an upset or a failed challenge, the defender is whoever stands that many rungs above the challenger at that "
    "moment. There must be such a player.",
    "At the very end of every week, the prize scores of the players on rungs 1, 2 and 3 rise by 25, 14 and 6.",
]
PHRASES = {
    "report": ["From the courts: {event}.", "{event}, it's on the noticeboard."],
    "late": ["A card from {when} was behind the radiator: {event}.", "Nobody told me {on} {when}, when {event}."],
    "draft": [
        "If the committee agrees, we might {plan}. Nothing is agreed.",
        "The bar's prediction is that we'll {plan}. It's only a guess.",
        "I almost went to {plan}, but there were no grounds.",
    ],
    "drill": [
        'A made-up example for the rule book: "{event}".',
        "To show the juniors how it works, imagine that {event}.",
        "Dummy result to test the club's app: {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the newsletter: {event}.",
        "{event}. It's a second card for {ref}, nothing new.",
        "The captain asked what {who} posted in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that card is from the tennis ladder.",
        "The {noun} in {ref} never took place. Take it off the board.",
        "Nobody at the club remembers {who}'s {ref}, so it is struck out.",
    ],
    "undo": ["Disregard my {ref}, I picked up the wrong card.", "The captain has overruled {who}'s message {ref}."],
    "correct": [
        "The card for {ref} gives the {field} as {new}, so use that.",
        "Sweaty handwriting on {ref}: the {field} is {new}, not {old}.",
        "{who} pinned up the wrong {field} for {ref}. It is {new}.",
    ],
    "redate": ["The court diary puts {ref} {on} {when}, so count it then."],
    "chatter": [
        "{player} has had a racket restrung.",
        "There are {number} odd socks in lost property.",
        "The showers are cold again.",
        "Non-marking soles only, please.",
        "Who has the card for {ref}?",
        "{player} is running the quiz night.",
        "The bar closes in {number} minutes.",
        "The glass on the show court has been cleaned.",
        "{player} swears by yellow-dot balls.",
        "The car park is being resurfaced.",
    ],
}


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.players, self.chips, self.prize = cast["player"], opening["chips"], opening["prize"]
        self.ladder = list(self.players)  # from the top down

    def defender(self, challenger: str, reach: str) -> str:
        """Empty if nobody stands that far above."""
        place = self.ladder.index(challenger) - REACHES[reach]
        return self.ladder[place] if place >= 0 else ""

    def pay(self, loser: str, winner: str, stake: int) -> None:
        self.chips[loser] -= stake
        self.chips[winner] += stake

    def close(self) -> None:
        for player, prize in zip(self.ladder, PRIZES, strict=False):
            self.prize[player] += prize

    def invariant(self) -> bool:
        return sorted(self.ladder) == sorted(self.players) and min(*self.chips.values(), *self.prize.values()) >= 0


@dataclass
class Challenge:
    """What upsets and failed challenges share."""

    challenger: str
    reach: str
    stake: int

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.players), rng.choice(list(REACHES)), rng.randint(5, 75))


@dataclass
class Upset(Challenge):
    """The defender pays the stake to the challenger, and must have that many chips. The challenger takes the defender's
    rung. The defender, and anyone who stood between them, each move down one rung."""

    NOUN = "upset", "upsets"
    SAY = (
        "{challenger} beat the player {reach} above, for {stake} chips",
        "{challenger} challenged {reach} up and won {stake} chips",
        "an upset took {challenger} up {reach}, with {stake} chips at stake",
        "{challenger} pulled off an upset {reach} higher, for a stake of {stake}",
    )
    PLAN = (
        "award {challenger} an upset {reach} up, for {stake} chips",
        "put {challenger} down as winning {stake} chips from the player {reach} above",
    )

    def guard(self, state: State) -> bool:
        defender = state.defender(self.challenger, self.reach)
        return bool(defender) and self.stake <= state.chips[defender]

    def apply(self, state: State) -> None:
        defender = state.defender(self.challenger, self.reach)
        state.pay(defender, self.challenger, self.stake)
        state.ladder.remove(self.challenger)
        state.ladder.insert(state.ladder.index(defender), self.challenger)


@dataclass
class FailedChallenge(Challenge):
    """The challenger pays the stake to the defender, and must have that many chips. Nobody changes rung."""

    NOUN = "failed challenge", "failed challenges"
    SAY = (
        "{challenger} lost to the player {reach} above, for {stake} chips",
        "{challenger} challenged {reach} up and lost {stake} chips",
        "a failed challenge {reach} up cost {challenger} {stake} chips",
        "{challenger} failed in a challenge {reach} higher, for a stake of {stake}",
    )
    PLAN = (
        "record a failed challenge by {challenger} {reach} up, for {stake} chips",
        "put {challenger} down as losing {stake} chips to the player {reach} above",
    )

    def guard(self, state: State) -> bool:
        return bool(state.defender(self.challenger, self.reach)) and self.stake <= state.chips[self.challenger]

    def apply(self, state: State) -> None:
        state.pay(self.challenger, state.defender(self.challenger, self.reach), self.stake)


@dataclass
class Forfeit:
    """The amount comes off the player's chip count, which must be at least that much, and goes to no player. The player
    drops to the bottom rung, and everyone who stood below moves up one."""

    player: str
    chips: int

    NOUN = "forfeit", "forfeits"
    SAY = (
        "{player} forfeited {chips} chips for not turning up",
        "a forfeit cost {player} {chips} chips",
        "{player} took a forfeit of {chips} chips",
        "the captain imposed a forfeit of {chips} chips on {player}",
    )
    PLAN = "make {player} forfeit {chips} chips", "impose a forfeit of {chips} chips on {player}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.players), rng.randint(10, 90))

    def guard(self, state: State) -> bool:
        return self.chips <= state.chips[self.player]

    def apply(self, state: State) -> None:
        state.chips[self.player] -= self.chips
        state.ladder.remove(self.player)
        state.ladder.append(self.player)


@dataclass
class Purchase:
    """The amount comes off the player's prize score, which must be at least that much, and is added to their chip
    count."""

    player: str
    chips: int

    NOUN = "purchase", "purchases"
    SAY = (
        "{player} purchased {chips} chips with prize points",
        "{player} turned {chips} prize points into chips",
        "a purchase got {player} {chips} chips",
        "the treasurer put through a purchase of {chips} chips by {player}",
    )
    PLAN = "let {player} purchase {chips} chips", "turn {chips} prize points into chips for {player}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.players), rng.randint(5, 70))

    def guard(self, state: State) -> bool:
        return self.chips <= state.prize[self.player]

    def apply(self, state: State) -> None:
        state.prize[self.player] -= self.chips
        state.chips[self.player] += self.chips


EVENTS = {Upset: 11, FailedChallenge: 7, Forfeit: 1, Purchase: 2}


def climb_to_top(state: State, player: str) -> tuple[int, int] | None:
    """Once {time} has ended, {player} wins upsets until on the top rung, reaching two rungs whenever possible and
    otherwise one. Each stake is half of the defender's chip count, rounded down. How many upsets does it take, and what
    is the climber's chip count afterwards?"""
    upsets = 0
    while state.ladder[0] != player:
        reach = "two rungs" if state.defender(player, "two rungs") else "one rung"
        Upset(player, reach, state.chips[state.defender(player, reach)] // 2).apply(state)
        upsets += 1
    return (upsets, state.chips[player]) if upsets else None


def out_of_order(state: State) -> tuple[int, int]:
    """At the end of {time}, take every pair of players in which the one lower on the ladder has more chips than the
    other. How many such pairs are there, and what do their differences in chips add up to?"""
    gaps = [state.chips[lower] - state.chips[upper] for upper, lower in combinations(state.ladder, 2)]
    return sum(gap > 0 for gap in gaps), sum(gap for gap in gaps if gap > 0)


def weeks_to_lead(state: State) -> tuple[str, int, int] | None:
    """After {time} there are no more entries, but weeks go on ending. Who is on the top rung, how many more weeks must
    end before their prize score is higher than everyone else's, and what is that score then?"""
    top, weeks = state.ladder[0], 0
    while state.prize[top] <= max(state.prize[player] for player in state.ladder[1:]):
        state.close()
        weeks += 1
    return (top, weeks, state.prize[top]) if weeks else None


QUESTIONS = {
    climb_to_top: {"family": "counterfactual", "form": "upsets, chip count", "player": "player"},
    out_of_order: {"family": "audit", "form": "pairs, sum"},
    weeks_to_lead: {"family": "locating", "form": "player, weeks, prize score"},
}
