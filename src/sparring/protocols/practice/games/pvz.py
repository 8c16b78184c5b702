"""Plants against zombies, turn by turn."""

import random
import re
from dataclasses import dataclass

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
zombie bites the plant in its own cell for its attack or, if there is none, moves one cell left; new zombies enter; \
you get 25 sun.

Command: placements of the form Type Row Col, split by semicolons, or the word pass to plant nothing. \
Example: sunflower 0 0; shooter 2 1
Placements are made in order, from the sun that you have. A cell holds one plant, and plants cannot be removed. A \
placement is invalid if it is malformed, off the lawn, on another plant or too dear: it is skipped, and the turn still \
runs.

Reward for a step: 1 if no zombie walks off column 0 in that turn, otherwise 0.

The lawn shows each plant as type:health, and . for none.
"""
COSTS = {"sunflower": 50, "shooter": 100, "triple": 325, "wall": 50, "torch": 125, "chilli": 300}
ZOMBIES = [(0, 4, 1), (10, 8, 1), (20, 12, 1), (20, 6, 3)]  # first turn, health, attack
PLACEMENT = re.compile(r"\W*(sunflower|shooter|triple|wall|torch|chill?i)[\s:,(\[]*([0-9])[\s,]+([0-9])\W*")
PASS = re.compile(r"\W*(?:pass|wait|none|skip)\W*")
MOST_NOTES = 5

Cell = tuple[int, int]


@dataclass(slots=True)
class Plant:
    kind: str
    health: int


@dataclass(slots=True)
class Zombie:
    column: int
    health: int
    attack: int


class PvzEnv:
    """The lawn is 3x7 under lenient rules, and 5x6 under strict ones."""

    def __init__(self, max_turns: int = 64, strict: bool = False) -> None:
        self.max_turns = max_turns
        self.rows, self.columns = (5, 6) if strict else (3, 7)

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(f"pvz {seed}")
        self.turn, self.sun = 0, 50
        self.plants: dict[Cell, Plant] = {}
        self.lanes: list[list[Zombie]] = [[] for _ in range(self.rows)]  # each row's zombies, leftmost first
        self.lawn = ""  # the plants' picture, kept until one of them changes
        rules = RULES.format(rows=self.rows, columns=self.columns, last=self.columns - 1, steps=self.max_turns)
        return rules + self.render(over=False), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turn += 1
        notes = [] if PASS.fullmatch(action.lower()) else self._plant_all(action.lower())
        self.sun += 10 * [plant.kind for plant in self.plants.values()].count("sunflower")
        for row, lane in enumerate(self.lanes):
            if lane:
                self._fire(row, lane)
        for row, lane in enumerate(self.lanes):
            if lane:
                self._walk(row, lane)
        lost = any(lane and lane[0].column < 0 for lane in self.lanes)
        if lost:
            notes.append("A zombie walked off column 0.\n")
        elif self.turn % 5 == 0:
            self._spawn()
        self.sun += 25
        over = lost or self.turn >= self.max_turns
        return "".join(notes) + self.render(over), float(not lost), lost, over and not lost, {}

    def render(self, over: bool) -> str:
        self.lawn = self.lawn or self._draw_lawn()
        zombies = "; ".join(
            [
                f"({row},{zombie.column}) {zombie.health}/{zombie.attack}"
                for row, lane in enumerate(self.lanes)
                for zombie in lane
            ]
        )
        state = f"{self.lawn}Zombies, as (row,column) health/attack: {zombies or 'none'}\n"
        if over:
            return state + "The game is over."
        # The turn's number would be the running score, so only the next wave is told.
        wait = 5 - self.turn % 5
        return f"{state}Sun: {self.sun}. Turns until the next wave: {wait}. Its size: {1 + (self.turn + wait) // 10}"

    def _draw_lawn(self) -> str:
        marks = [["."] * self.columns for _ in range(self.rows)]
        for (row, column), plant in self.plants.items():
            marks[row][column] = f"{plant.kind}:{plant.health}"
        header = "column " + " | ".join("0123456"[: self.columns])
        return header + "".join([f"\nrow {row}: {' | '.join(line)}" for row, line in enumerate(marks)]) + "\n"

    def _plant_all(self, action: str) -> list[str]:
        placements = [part for part in action.split(";") if part.strip()] or [""]
        faults = [(number, fault) for number, text in enumerate(placements, 1) if (fault := self._plant(text))]
        return [f"Invalid placement {number}: {fault}.\n" for number, fault in faults[:MOST_NOTES]]

    def _plant(self, text: str) -> str | None:
        """Make one placement, or say why not."""
        if not (placement := PLACEMENT.fullmatch(text)):
            return "expected Type Row Col"
        kind, row, column = placement[1].replace("chili", "chilli"), int(placement[2]), int(placement[3])
        if row >= self.rows or column >= self.columns:
            return "that cell is off the lawn"
        if kind != "chilli" and (row, column) in self.plants:
            return "that cell has a plant"
        if COSTS[kind] > self.sun:
            return "not enough sun"
        self.sun -= COSTS[kind]
        if kind == "chilli":
            self.lanes[row].clear()
        else:
            self.plants[row, column], self.lawn = Plant(kind, 10 if kind == "wall" else 2), ""
        return None

    def _fire(self, row: int, lane: list[Zombie]) -> None:
        starts, torches = [], []
        for (at, column), plant in self.plants.items():
            if (plant.kind == "shooter" and at == row) or (plant.kind == "triple" and abs(at - row) <= 1):
                starts.append(column)
            elif plant.kind == "torch" and at == row:
                torches.append(column)
        for start in sorted(starts, reverse=True):
            for index, zombie in enumerate(lane):
                if zombie.column >= start:
                    zombie.health -= 2 if torches and any(start < torch <= zombie.column for torch in torches) else 1
                    if zombie.health <= 0:
                        del lane[index]
                    break

    def _walk(self, row: int, lane: list[Zombie]) -> None:
        for zombie in lane:
            if plant := self.plants.get((row, zombie.column)):
                plant.health -= zombie.attack
                self.lawn = ""
                if plant.health <= 0:
                    del self.plants[row, zombie.column]
            else:
                zombie.column -= 1
        lane.sort(key=lambda zombie: zombie.column)

    def _spawn(self) -> None:
        kinds = [kind for kind in ZOMBIES if kind[0] <= self.turn]
        for _ in range(1 + self.turn // 10):
            _, health, attack = self.rng.choice(kinds)
            self.rng.choice(self.lanes).append(Zombie(self.columns - 1, health + 4 * (self.turn // 10), attack))
