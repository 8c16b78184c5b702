"""A program that learns snake from the text of its prompt, and from nothing else.

It can read the board and sort moves into kinds, but is not told which kind is good. It learns that from the
scores that followed each kind in its memory. With no memory, it plays at random.
"""

import math
import random
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sparring.models.types import Message

_MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_KINDS = ("onto an apple", "nearer to an apple", "further from the apples", "into something")
_DISCOUNT, _DOUBT = 0.6, 0.25
_ROW = re.compile(r"^\d ((?:[#.AH^v<>] )+#)$", re.MULTILINE)
_STEP = re.compile(r"<observation>\n([^/]*)</observation>\nAction: (\w+)\nScore: (\S+)")
_NOTE = re.compile(r"^Moves ([a-z ]+): (\d+) made, leading to (\d+\.\d+) apples\.$", re.MULTILINE)

# For each kind of move: how many were made, and the discounted scores that followed them.
Tally = dict[str, tuple[int, float]]


def move(messages: Sequence[Message], rng: random.Random, remembers: bool) -> str:
    """The kind of move that has paid best. Hope and doubt fade as a kind is tried, so each gets its chance."""
    known = _tally(messages[0].content if remembers else "")
    kinds = _kinds(messages[-1].content)

    def hope(action: str) -> float:
        count, worth = known[kinds[action]]
        return (worth + 1) / (count + 1) + rng.gauss(0, _DOUBT / math.sqrt(count + 1))

    action = max(kinds, key=hope)
    return f"Answer: {action}, Score: {int(kinds[action] == _KINDS[0])}"


def notes(prompt: str) -> str:
    """The notes in a prompt, brought up to date with its episodes."""
    tally = _tally(prompt).items()
    return "\n".join(f"Moves {kind}: {count} made, leading to {worth:.3f} apples." for kind, (count, worth) in tally)


@lru_cache(maxsize=32)
def _tally(text: str) -> Tally:
    tally = dict.fromkeys(_KINDS, (0, 0.0))
    noted = [(kind, int(count), float(worth)) for kind, count, worth in _NOTE.findall(text) if kind in tally]
    for kind, count, worth in [*noted, *_experience(text)]:
        tally[kind] = (tally[kind][0] + count, tally[kind][1] + worth)
    return tally


def _experience(text: str) -> Iterator[tuple[str, int, float]]:
    for episode in text.split("## Episode ")[1:]:
        worth = 0.0
        for observation, action, score in reversed(_STEP.findall(episode)):
            worth = float(score) + _DISCOUNT * worth
            yield _kinds(observation)[action], 1, worth


@lru_cache(maxsize=1024)
def _kinds(observation: str) -> dict[str, str]:
    rows = [row.split() for row in _ROW.findall(observation)]
    cells = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    head = next(place for place, cell in cells.items() if cell == "H")
    apples = [place for place, cell in cells.items() if cell == "A"]

    def distance(y: int, x: int) -> int:
        return min((abs(y - row) + abs(x - column) for row, column in apples), default=0)

    def kind(y: int, x: int) -> str:
        if cells[y, x] != ".":
            return _KINDS[0] if cells[y, x] == "A" else _KINDS[3]
        return _KINDS[1] if distance(y, x) < distance(*head) else _KINDS[2]

    return {action: kind(head[0] + down, head[1] + across) for action, (down, across) in _MOVES.items()}
