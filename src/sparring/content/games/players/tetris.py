"""Reference players for tetris. A row is an integer whose bit 0 is the leftmost column, and rows run bottom up."""

import math
import random
import re


def bits(line: str) -> int:
    return sum(1 << column for column, mark in enumerate(line.split()) if mark == "#")


def read_well(observation: str) -> list[int]:
    return [bits(line) for line in reversed(re.findall(r"^ ?\d+((?:  [#.])+)$", observation, re.MULTILINE))]


def placements(observation: str, size: int) -> dict[str, list[int]]:
    """Each valid command, with the rows of the piece that it drops."""
    lines = [line.split("|") for line in observation.rpartition("angle 270\n")[2].splitlines()[:-1]]
    found = {}
    for turns, picture in enumerate(zip(*lines, strict=True)):
        piece = [bits(line) for line in reversed(picture) if line.strip()]
        for shift in range(size + 1 - max(piece).bit_length()):
            found[f"{shift + 1} {90 * turns}"] = [row << shift for row in piece]
    return found


def merit(well: list[int], piece: list[int]) -> float:
    """Dellacherie's measure of a drop: low, clearing, and leaving few edges, holes and shafts."""
    size, full = len(well), (1 << len(well)) - 1
    level = size - well.count(0)
    while level and not any(map(int.__and__, piece, well[level - 1 :])):
        level -= 1
    if level + len(piece) > size:
        return -math.inf
    rows = well.copy()
    for at, row in enumerate(piece, level):
        rows[at] |= row
    eroded = rows.count(full) * sum(row.bit_count() for at, row in enumerate(piece, level) if rows[at] == full)
    rows = [row for row in rows if row != full] + [0] * rows.count(full)
    edges = holes = shafts = roof = above = shaft_above = 0
    for row in reversed(rows):
        walled = row << 1 | 1 | 1 << size + 1
        edges += ((walled ^ walled >> 1) & (2 * full + 1)).bit_count() + (row ^ above).bit_count()
        holes += (roof & ~row).bit_count()
        shaft = walled & walled >> 2 & ~row & full
        shafts += shaft.bit_count() + (shaft & shaft_above).bit_count()
        roof, above, shaft_above = roof | row, row, shaft
    return eroded - level - len(piece) / 2 - edges - (above ^ full).bit_count() - 4 * holes - shafts


class Policy:
    """Makes the drop of most merit."""

    def act(self, observation: str) -> str:
        well = read_well(observation)
        drops = placements(observation, len(well))
        return max(drops, key=lambda command: merit(well, drops[command]))


class RandomPolicy:
    """Makes any valid drop."""

    rng: random.Random | None = None

    def act(self, observation: str) -> str:
        self.rng = self.rng or random.Random(observation)
        return self.rng.choice(list(placements(observation, len(read_well(observation)))))
