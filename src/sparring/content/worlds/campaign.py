"""A tabletop role-playing campaign, with armour, knock-outs, levels and poison.

Entities: heroes, and the foes that they meet.
Time unit: the session.
Event types: wounds, poisonings, healings, victories, gifts of gold and revivals.
State variables: each hero's health, gold, experience, armour and condition.
Transition constraints: a hero who is down can only be revived; nobody spends more gold than they have.
Validity rules: entries are retconned, corrected and posted late; ideas, mock fights and recaps do not count.
Noise: snacks, dice and scheduling.
Difficulty knobs: 3 to 6 heroes; the weights in EVENTS.
Question operators: all, over health, gold, experience and the events' figures.
Answer program: each event's guard and apply, then State.close after every session.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "role-playing campaign"
SETTING = "These are the shared table notes of a fantasy role-playing campaign, kept by its players."
TIME_UNIT = "session"
SPEAKERS = ["Jo", "Sam", "Ravi", "Bea", "Malik", "Noor", "Felix", "Hana", "Gus"]
ENTITIES = {
    "hero": {
        "plural": "heroes",
        "names": ["Thessaly", "Brannoc", "Isolde", "Korrin", "Vesper", "Oddny", "Quill", "Maelis", "Durgan", "Zephyr"],
        "cast": (3, 6),
    },
    "foe": {
        "plural": "foes",
        "names": ["bog troll", "cave spider", "bandit chief", "wyvern", "bone knight", "marsh hag", "dire wolf"],
        "cast": (2, 5),
    },
}
VARIABLES = {
    "health": {"of": "hero", "noun": "health", "start": (35, 80)},
    "gold": {"of": "hero", "noun": "gold", "start": (20, 160)},
    "experience": {"of": "hero", "noun": "experience", "start": (0, 290)},
    "armour": {"of": "hero", "noun": "armour", "start": (0, 5), "ask": False},
    "condition": {"of": "hero", "noun": "condition", "start": "fit"},
}
FIELDS = {
    "hero": ("hero", "hero"),
    "giver": ("hero", "giver"),
    "receiver": ("hero", "receiver"),
    "foe": ("foe", "foe"),
    "damage": ("number", "damage roll"),
    "points": ("number", "healing roll"),
    "xp": ("number", "XP award"),
    "loot": ("number", "loot"),
    "coins": ("number", "amount"),
}
RULES = [
    "A hero's condition is fit, poisoned or down. A hero whose health reaches 0 is down, and no longer poisoned. "
    "Health never goes below 0 or above 100.",
    "At the very end of every session, each poisoned hero loses 6 health.",
    "Totals of rolls, awards and loot use the figures in the entries, before armour or any limit.",
]
PHRASES = {
    "report": ["Noting that {event}.", "{event}!"],
    "late": [
        "Found my scribbles from {when}, and we never logged that {event}.",
        "This belongs {on} {when}, when my laptop had died: {event}.",
    ],
    "draft": [
        "What if we {plan}? Just thinking aloud.",
        "The GM was tempted to {plan}, then thought better of it.",
        "For a possible side story, we could {plan}. Not canon.",
    ],
    "drill": [
        "In the mock run we did to teach the rules, {event}. The real sheets stay as they were.",
        'Testing the dice bot with a pretend line: "{event}".',
        "In the dream sequence, which the GM says has no effect, {event}.",
    ],
    "duplicate": [
        "Recap of {ref} for whoever was getting snacks: {event}.",
        "Still thinking about {who}'s {ref}, where {event}.",
        "{event}. Oh wait, I already wrote that down as {ref}.",
    ],
    "retract": [
        "The GM has retconned {ref} out of the story.",
        "Cross out {who}'s {ref}. We agreed to rewind that bit, so it never happened.",
        "The {noun} in {ref} was from my other campaign, sorry. Delete it.",
    ],
    "undo": [
        "The GM has overturned my {ref}, so act as if I never wrote it.",
        "Checked the rulebook, and {who} was wrong to post {ref}. Skip that note.",
    ],
    "correct": [
        "Looked at the GM's sheet for {ref}: the {field} was {new}.",
        "Misheard across the table. For {ref} the {field} is {new}, not {old}.",
        "{who}, your {ref} has the wrong {field}. The GM confirms {new}.",
    ],
    "redate": ["I mixed up my pages: the {noun} in {ref} was back {on} {when}."],
    "chatter": [
        "Pizza is {number} minutes away.",
        "{hero} spent ages arguing with a door.",
        "Rumour in the tavern is that the {foe} guards {number} gold.",
        "Whose turn is it to bring snacks?",
        "I finally painted the miniature for {hero}.",
        "The GM's voice for the {foe} is a thing of beauty.",
        "I want {ref} on a T-shirt.",
        "These dice are going in dice jail.",
        "{hero} has a backstory now, all {number} pages of it.",
        "The cat has walked across the battle map again.",
        "Can we start half an hour later next time?",
    ],
}
FULL_HEALTH, POISON, REVIVED_HEALTH, HEALERS_FEE = 100, 6, 30, 15


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.heroes, self.foes = cast["hero"], cast["foe"]
        self.health, self.gold, self.experience = opening["health"], opening["gold"], opening["experience"]
        self.armour, self.condition = opening["armour"], opening["condition"]

    def standing(self, hero: str) -> bool:
        return bool(self.condition[hero] != "down")

    def hurt(self, hero: str, points: int) -> None:
        self.health[hero] = max(0, self.health[hero] - points)
        if not self.health[hero]:
            self.condition[hero] = "down"

    def close(self) -> None:
        for hero in self.heroes:
            if self.condition[hero] == "poisoned":
                self.hurt(hero, POISON)

    def invariant(self) -> bool:
        return all(
            0 <= self.health[hero] <= FULL_HEALTH and self.gold[hero] >= 0 and self.standing(hero) == (health > 0)
            for hero, health in self.health.items()
        )


@dataclass
class Wound:
    """The hero loses health equal to the damage roll less their armour, if that is above 0. The hero must not be
    down."""

    hero: str
    foe: str
    damage: int

    NOUN = "wound", "wounds"
    SAY = (
        "the {foe} hit {hero} with a damage roll of {damage}",
        "{hero} took a blow from the {foe}, {damage} damage before armour",
        "the {foe} caught {hero} off guard and rolled {damage} for damage",
        "{hero} failed to dodge the {foe}, and the damage dice came up {damage}",
    )
    PLAN = "have the {foe} ambush {hero} for {damage} damage", "let {hero} take a {damage}-damage hit from the {foe}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.heroes), rng.choice(state.foes), rng.randint(7, 44))

    def guard(self, state: State) -> bool:
        return state.standing(self.hero)

    def apply(self, state: State) -> None:
        state.hurt(self.hero, max(0, self.damage - state.armour[self.hero]))


@dataclass
class Poisoning:
    """The hero becomes poisoned, and loses no health at once. The hero must be fit."""

    hero: str

    NOUN = "poisoning", "poisonings"
    SAY = (
        "{hero} was poisoned by a needle trap",
        "{hero} drank from the wrong well and was poisoned",
        "{hero} failed the save against poison",
        "the swamp fumes left {hero} poisoned",
    )
    PLAN = "have {hero} get poisoned", "slip poison into the stew meant for {hero}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.heroes))

    def guard(self, state: State) -> bool:
        return bool(state.condition[self.hero] == "fit")

    def apply(self, state: State) -> None:
        state.condition[self.hero] = "poisoned"


@dataclass
class Healing:
    """The hero pays a healer 15 gold, gains health equal to the healing roll, and is fit again if poisoned. The hero
    must not be down, and must have the 15 gold."""

    hero: str
    points: int

    NOUN = "healing", "healings"
    SAY = (
        "{hero} saw the village healer, who rolled {points}",
        "a healer patched {hero} up with a roll of {points}",
        "{hero} paid for healing and the dice gave {points}",
        "the herbalist treated {hero} with a healing roll of {points}",
    )
    PLAN = "send {hero} to a healer for {points} health", "buy {hero} a healing worth {points}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        hero = rng.choice(state.heroes)
        return cls(hero, rng.randint(8, 42)) if state.health[hero] < 80 else None

    def guard(self, state: State) -> bool:
        return state.standing(self.hero) and state.gold[self.hero] >= HEALERS_FEE

    def apply(self, state: State) -> None:
        state.gold[self.hero] -= HEALERS_FEE
        state.health[self.hero] = min(FULL_HEALTH, state.health[self.hero] + self.points)
        state.condition[self.hero] = "fit"


@dataclass
class Victory:
    """The hero gains the loot in gold and the XP award in experience. If that takes their experience to or past a
    multiple of 500 that it had not reached, they level up and their health becomes 100. The hero must not be down."""

    hero: str
    foe: str
    xp: int
    loot: int

    NOUN = "victory", "victories"
    SAY = (
        "{hero} felled the {foe} for {xp} XP and {loot} gold",
        "{hero} beat the {foe}, looting {loot} gold and earning {xp} XP",
        "the {foe} fled from {hero}, who got {xp} XP and the {loot} gold it left behind",
        "{hero} won the fight with the {foe}, taking {xp} XP and {loot} gold",
    )
    PLAN = (
        "let {hero} beat the {foe} for {xp} XP and {loot} gold",
        "send {hero} after the {foe}, which is worth {loot} gold and {xp} XP",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.heroes), rng.choice(state.foes), rng.randint(20, 160), rng.randint(4, 55))

    def guard(self, state: State) -> bool:
        return state.standing(self.hero)

    def apply(self, state: State) -> None:
        before = state.experience[self.hero]
        state.experience[self.hero] += self.xp
        state.gold[self.hero] += self.loot
        if (before + self.xp) // 500 > before // 500:
            state.health[self.hero] = FULL_HEALTH


@dataclass
class Gift:
    """Gold passes from the giver to another hero, the receiver. Neither may be down, and the giver must have the
    amount."""

    giver: str
    receiver: str
    coins: int

    NOUN = "gift", "gifts"
    SAY = (
        "{giver} gave {receiver} {coins} gold",
        "{receiver} talked {giver} into handing over {coins} gold",
        "{giver} slid a gift of {coins} gold across the table to {receiver}",
        "{receiver} got {coins} gold as a present from {giver}",
    )
    PLAN = "have {giver} give {receiver} {coins} gold", "move {coins} gold from {giver} to {receiver}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.heroes), rng.choice(state.heroes), rng.randint(5, 90))

    def guard(self, state: State) -> bool:
        able = state.standing(self.giver) and state.standing(self.receiver)
        return able and self.giver != self.receiver and self.coins <= state.gold[self.giver]

    def apply(self, state: State) -> None:
        state.gold[self.giver] -= self.coins
        state.gold[self.receiver] += self.coins


@dataclass
class Revival:
    """The hero becomes fit with 30 health, and the temple takes half of their gold, rounded down. The hero must be
    down."""

    hero: str

    NOUN = "revival", "revivals"
    SAY = (
        "the temple revived {hero}",
        "{hero} was carried to the temple and brought round",
        "the priests got {hero} back on their feet",
        "{hero} woke on the temple altar, revived",
    )
    PLAN = "have the temple revive {hero}", "cart {hero} off to the priests for a revival"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.heroes))

    def guard(self, state: State) -> bool:
        return not state.standing(self.hero)

    def apply(self, state: State) -> None:
        state.condition[self.hero], state.health[self.hero] = "fit", REVIVED_HEALTH
        state.gold[self.hero] -= state.gold[self.hero] // 2


EVENTS = {Wound: 7, Poisoning: 1, Healing: 5, Victory: 5, Gift: 4, Revival: 4}
