"""The practice games and their players, run outside the sandbox, since they are our own code."""

import importlib
import re
from typing import NamedTuple

from sparring.content.games import GAMES, game
from sparring.content.games.players import collapse

PACKAGE = "sparring.content.games"
STEPS = {name: game(name, strict=False).max_turns for name in GAMES}


class Episode(NamedTuple):
    commands: list
    observations: list
    rewards: list

    @property
    def score(self):
        return sum(self.rewards)


def new_game(name, strict=False, max_turns=None):
    kind = getattr(importlib.import_module(f"{PACKAGE}.{name}"), f"{name.title()}Env")
    return kind(max_turns=max_turns or STEPS[name], strict=strict)


def started(name, strict=False, seed=0, max_turns=None):
    env = new_game(name, strict, max_turns)
    env.reset(seed)
    return env


def reference(name, **attributes):
    policy = importlib.import_module(f"{PACKAGE}.players.{name}").Policy()
    vars(policy).update(attributes)
    return policy.act


def at_random(name):
    return importlib.import_module(f"{PACKAGE}.players.{name}").RandomPolicy().act


def play(env, seed, act):
    episode, over = Episode([], [env.reset(seed)[0]], []), False
    while not over:
        episode.commands.append(act(episode.observations[-1]))
        observation, reward, terminated, truncated, _ = env.step(episode.commands[-1])
        episode.observations.append(observation)
        episode.rewards.append(reward)
        over = terminated or truncated
    return episode


def repeat(command):
    return lambda observation: command


def on_first_covered_cell(verb):
    def act(observation):
        place = "".join(re.findall(r"^\d (.{17})$", observation, re.MULTILINE)).replace(" ", "").find("?")
        return f"{verb} {divmod(place, 9)}"

    return act


def no_movement(observation):
    rows = re.findall(r"^ ?\d+((?:  \S){15})$", observation, re.MULTILINE)[-15:]
    marks = "".join(rows).split()
    return ", ".join(f"{mark}:{divmod(place, 15)}" for place, mark in enumerate(marks) if mark != ".")


def largest_group(observation, spare=False):
    """With `spare`, the commonest kind is kept for the last three steps."""
    board, is_early = collapse.read_board(observation), int(observation.rpartition(" ")[2]) > 3
    kept = max(board, key=int.bit_count) if spare and is_early else 0
    groups = [group for tiles in board for group in collapse.groups(tiles)]
    return collapse.command(max(groups, key=lambda group: (not group & kept, group.bit_count())))


def everywhere(kind, columns=range(7)):
    return "; ".join(f"{kind} {row} {column}" for column in columns for row in range(5))


def _repeats(*commands):
    return {f"always {command}": repeat(command) for command in commands}


TRIVIAL = {
    "chess": {"no movement": no_movement},
    "minesweeper": {f"{verb} everything": on_first_covered_cell(verb) for verb in ("flag", "uncover")},
    "nullify": _repeats("0 1"),
    "tetris": _repeats("1 0", "4 90"),
    "snake": _repeats("up", "right"),
    "pvz": {
        **_repeats("pass", "chilli 1 0"),
        **{f"{kind}s everywhere": repeat(everywhere(kind)) for kind in ("sunflower", "shooter", "wall")},
        "walls from the right": repeat(everywhere("wall", range(6, -1, -1))),
        "sunflowers and chillies": repeat(everywhere("sunflower") + "; " + everywhere("chilli", [0])),
    },
    "trust": _repeats("collaborate", "cheat"),
    "collapse": {"largest group": largest_group},
}
