"""Plants against zombies, turn by turn."""

import random
import re
from bisect import insort
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

RULES = """\
PLANTS VERSUS ZOMBIES
Hold a lawn of {rows} rows and {columns} columns for up to {steps} turns, one a step. Rows count from 0 at the top, \
and columns from 0 at the left. Zombies enter at column {last} and walk left. The game ends when one walks off column 0.

Plants, with their cost in sun and their health:
sunflower (50, health 2) gives 10 sun a turn.
shooter (100, health 2) fires one shot a turn along its row.
triple (325, health 2) fires one shot a turn along its own row, the row above and the row below.
wall (50, health 10) only stands in the way.
torch (125, health 2) makes shots that pass through it deal 2 damage instead of 1. Several torches add no more.
chilli (300) kills every zombie in its row at once. It takes up no cell, so it may go on any cell.
A shot starts in its plant's column and deals 1 damage to the first zombie in or to the right of that column (within a \
cell, the first listed). Plants never block shots. A torch counts if it is right of the shot's start, and left of the \
zombie or in its cell.

Zombies enter on every fifth turn, each in a random row: 1 + turn // 10 of them. Their kinds, as health/attack, are \
4/1; from turn 10 also 8/1; from turn 20 also 12/1 and 6/3. Each has 4 * (turn // 10) more health than that.

A turn runs in this order: you plant; chillies burn; sunflowers give sun; plants fire, the rightmost first; each \
zombie, in the order listed, bites the plant in its own cell for its attack or, if there is none, moves one cell \
left; new zombies enter; you get 25 sun.

Command: placements of the form Type Row Col, split by semicolons, or the word pass to plant nothing. \
Example: sunflower 0 0; shooter 2 1
Placements are made in order, from the sun that you have. Plants cannot be removed. A \
placement is invalid if it is malformed, off the lawn, too dear or (unless it is a chilli) on a cell with a plant or a \
zombie: it is skipped, and the turn still runs.

Reward for a step: 1 if no zombie walks off column 0 in that turn, otherwise 0.

Lawn {label} (the number tells nothing about the zombies). A cell shows its [column], then its plant as \
type:health, or . for none.
"""
COSTS = {"sunflower": 50, "shooter": 100, "triple": 325, "wall": 50, "torch": 125, "chilli": 300}
ZOMBIES = [(0, 4, 1), (10, 8, 1), (20, 12, 1), (20, 6, 3)]  # first turn, health, attack
PLACEMENT = re.compile(r"\W*(sunflower|shooter|triple|wall|torch|chill?i)[\s:,(\[]*([0-9])[\s,]+([0-9])\W*")
PASS = re.compile(r"\W*(?:pass|wait|none|skip)\W*")
MOST_NOTES = 5
COLUMN = attrgetter("column")


@dataclass(slots=True)
class Zombie:
    column: int
    health: int
    attack: int


def wave_at(turn: int) -> tuple[int, list[tuple[int, int]]]:
    """How many zombies enter on a fifth turn, and the health and attack that each may have."""
    return 1 + turn // 10, [(health + 4 * (turn // 10), attack) for first, health, attack in ZOMBIES if first <= turn]


@cache
def announcement(turn: int) -> str:
    """The turn's number would be the running score, so only the next wave is told."""
    wait = 5 - turn % 5
    size, kinds = wave_at(turn + wait)
    strengths = " or ".join(f"{health}/{attack}" for health, attack in kinds)
    return f"Turns until the next wave: {wait}. Its size: {size}. Health/attack of each: {strengths}"


class Lane:
    """One row of the lawn."""

    def __init__(self, row: int, columns: int) -> None:
        self.row = row
        self.kinds, self.healths = [""] * columns, [0] * columns
        self.marks = [f"[{column}] ." for column in range(columns)]
        self.shots: list[int] = []  # the sorted columns that shots start in, those from the next rows' triples too
        self.zombies: list[Zombie] = []  # leftmost first

    def put(self, column: int, kind: str, health: int) -> None:
        self.kinds[column], self.healths[column] = kind, health
        self.marks[column] = f"[{column}] {kind}:{health}" if kind else f"[{column}] ."

    def fire(self) -> None:
        for start in reversed(self.shots):
            for index, zombie in enumerate(self.zombies):
                if zombie.column >= start:
                    zombie.health -= 2 if "torch" in self.kinds[start + 1 : zombie.column + 1] else 1
                    if zombie.health <= 0:
                        del self.zombies[index]
                    break


class PvzEnv:
    """The lawn is 3x7 under lenient rules, and 5x6 under strict ones."""

    def __init__(self, max_turns: int = 64, strict: bool = False) -> None:
        self.max_turns = max_turns
        self.rows, self.columns = (5, 6) if strict else (3, 7)
        self.frame = "\n".join(f"row {row}: %s" for row in range(self.rows))

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(f"pvz {seed}")
        self.turn, self.sun, self.sunflowers = 0, 50, 0
        self.lost = self.over = False
        self.lanes = [Lane(row, self.columns) for row in range(self.rows)]
        # Without the label every seed would open alike, and a player seeded by its observations would never vary.
        last, label = self.columns - 1, self.rng.randrange(10**5, 10**6)
        rules = RULES.format(rows=self.rows, columns=self.columns, last=last, steps=self.max_turns, label=label)
        return rules + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        self.turn += 1
        notes = "" if PASS.fullmatch(action := action.lower()) else self._plant_all(action)
        self.sun += 10 * self.sunflowers
        attacked = [lane for lane in self.lanes if lane.zombies]
        for lane in attacked:
            lane.fire()
        for lane in attacked:
            self._walk(lane)
        if self.lost:
            notes += "A zombie walked off column 0.\n"
        elif self.turn % 5 == 0:
            self._spawn()
        self.sun += 25
        self.over = self.lost or self.turn >= self.max_turns
        return notes + self.render(), float(not self.lost), self.lost, self.over and not self.lost, {}

    def render(self) -> str:
        lawn = self.frame % tuple([" ".join(lane.marks) for lane in self.lanes])
        zombies = [
            f"({lane.row},{zombie.column}) {zombie.health}/{zombie.attack}"
            for lane in self.lanes
            for zombie in lane.zombies
        ]
        state = f"{lawn}\nZombies, as (row,column) health/attack: {'; '.join(zombies) or 'none'}\n"
        return state + ("The game is over." if self.over else f"Sun: {self.sun}. {announcement(self.turn)}")

    def plant(self, kind: str, row: int, column: int) -> None:
        self.lanes[row].put(column, kind, 10 if kind == "wall" else 2)
        self.sunflowers += kind == "sunflower"
        for lane in self._covered_by(kind, row):
            insort(lane.shots, column)

    def _uproot(self, row: int, column: int) -> None:
        kind = self.lanes[row].kinds[column]
        self.lanes[row].put(column, "", 0)
        self.sunflowers -= kind == "sunflower"
        for lane in self._covered_by(kind, row):
            lane.shots.remove(column)

    def _covered_by(self, kind: str, row: int) -> list[Lane]:
        if kind == "triple":
            return self.lanes[max(row - 1, 0) : row + 2]
        return [self.lanes[row]] if kind == "shooter" else []

    def _plant_all(self, action: str) -> str:
        notes = []
        for number, text in enumerate(action.strip("; \t").split(";"), 1):
            if fault := self._buy(text):
                notes.append(f"Invalid placement {number}: {fault}.\n")
        return "".join(notes[:MOST_NOTES])

    def _buy(self, text: str) -> str | None:
        """Make one placement, or say why not."""
        if not (placement := PLACEMENT.fullmatch(text)):
            return "expected Type Row Col"
        kind, row, column = placement[1].replace("chili", "chilli"), int(placement[2]), int(placement[3])
        if row >= self.rows or column >= self.columns:
            return "that cell is off the lawn"
        if COSTS[kind] > self.sun:
            return "not enough sun"
        lane = self.lanes[row]
        if kind == "chilli":
            lane.zombies.clear()
        elif lane.kinds[column] or column in map(COLUMN, lane.zombies):
            return "that cell has a plant or a zombie"
        else:
            self.plant(kind, row, column)
        self.sun -= COSTS[kind]
        return None

    def _walk(self, lane: Lane) -> None:
        for zombie in lane.zombies:
            if lane.healths[zombie.column] > zombie.attack:
                lane.put(zombie.column, lane.kinds[zombie.column], lane.healths[zombie.column] - zombie.attack)
            elif lane.kinds[zombie.column]:
                self._uproot(lane.row, zombie.column)
            else:
                zombie.column -= 1
                self.lost |= zombie.column < 0
        lane.zombies.sort(key=COLUMN)

    def _spawn(self) -> None:
        size, kinds = wave_at(self.turn)
        for _ in range(size):
            zombie = Zombie(self.columns - 1, *self.rng.choice(kinds))
            self.rng.choice(self.lanes).zombies.append(zombie)
