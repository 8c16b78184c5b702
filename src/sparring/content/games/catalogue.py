"""The games by name. To add one, write NAME.py and players/NAME.py, and add a line here."""

from importlib import resources
from typing import NamedTuple

from sparring.errors import InputError, suggestion
from sparring.play.environment import Environment


class _Entry(NamedTuple):
    steps: int
    domain: str
    hint: str


class Size(NamedTuple):
    """For dry runs. Steps are halfway between those of the random and the reference player. The rest are tokens."""

    lenient_steps: float
    strict_steps: float
    opening: int
    observation: int
    action: int


_CATALOGUE = {
    "chess": _Entry(5, "symbolic", "List each piece's six moves, and continue the shortest cycle that fits them."),
    "minesweeper": _Entry(64, "symbolic", "Flag a mine as soon as the numbers prove it, and never on a guess."),
    "nullify": _Entry(50, "symbolic", "One running number can take in every other unit. Plan its order back from 0."),
    "tetris": _Entry(64, "planning", "Keep the stack low and flat, and never cover an empty cell."),
    "snake": _Entry(64, "planning", "Take the shortest path to an apple, unless it leaves no way out."),
    "pvz": _Entry(64, "control", "Plant sunflowers first, then arm only the rows in which zombies come."),
    "trust": _Entry(10, "adversarial", "Test whether cheating is punished, and always cheat in the last round."),
    "collapse": _Entry(30, "planning", "Remove small groups so that the tiles of one kind fall together."),
}
SIZES = {
    "chess": Size(5, 5, 2200, 280, 135),
    "minesweeper": Size(36, 26, 430, 125, 6),
    "nullify": Size(5, 9, 335, 30, 2),
    "tetris": Size(37, 36, 420, 155, 2),
    "snake": Size(64, 34, 375, 150, 1),
    "pvz": Size(40, 38, 720, 250, 5),
    "trust": Size(10, 10, 155, 65, 2),
    "collapse": Size(30, 30, 480, 260, 3),
}
GAMES: tuple[str, ...] = tuple(_CATALOGUE)
HARD = "collapse"
PUBLISHED = tuple(name for name in GAMES if name != HARD)  # what a run plays if it names none


def game(name: str, *, strict: bool) -> Environment:
    """A game under strict or lenient rules, with its competent reference player as the policy."""
    source, entry = _source(name), _CATALOGUE[name]
    if strict:  # the contract passes `max_turns` alone
        source = source.replace("strict: bool = False", "strict: bool = True")
    return Environment(name, "sparring", entry.domain, source, entry.hint, _source(name, "players"), entry.steps)


def random_policy(name: str) -> str:
    """The source of a game's random reference player, which takes its seed from the first observation."""
    return _source(name, "players") + "\n\nPolicy = RandomPolicy\n"


def _source(name: str, *folders: str) -> str:
    if name not in _CATALOGUE:
        raise InputError(f"{name}: no such game. {suggestion(name, GAMES)}")
    return resources.files(__package__).joinpath(*folders, f"{name}.py").read_text(encoding="utf-8")
