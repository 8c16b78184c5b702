"""Letter a lopsided shape by row, then by column, and know each cell again by its place in that shape."""

import itertools
import re
import string


def shape(letters: int, cells: int) -> list[tuple[int, int]]:
    """Rows and columns of cells, such that no renaming of rows and columns gives the same cells."""
    square = list(itertools.product(range(letters), range(letters)))
    staircase = [(row, column) for row, column in square if column <= row]
    if cells == len(staircase):
        return staircase
    # Leave out zigzags of different lengths along the diagonal. Each break between them keeps one more cell.
    zigzag = {(row, column) for row, column in square if row < letters - 1 and row - column in (0, 1)}
    breaks = itertools.accumulate(range(1, cells - len(square) + len(zigzag) + 1))
    unused = zigzag - {(row, row - 1) for row in breaks}
    return [pair for pair in square if pair not in unused]


def fingerprints(words: list[list[str]]) -> list[int]:
    """A number for each cell that no renaming changes: it sums up the cells that share its letters, and theirs."""
    marks = [0] * len(words[0])
    for _ in range(2 * len(set(words[0]))):
        by_word = []
        for word in words:
            company: dict[str, list[int]] = {letter: [] for letter in word}
            for mark, letter in sorted(zip(marks, word, strict=True)):
                company[letter].append(mark)
            by_word.append([tuple(company[letter]) for letter in word])
        described = list(zip(*by_word, strict=True))
        ranks = {description: rank for rank, description in enumerate(sorted(set(described)))}
        marks = [ranks[description] for description in described]
    return marks


class Policy:
    def __init__(self) -> None:
        self.trials: list[list[str]] = []
        self.outputs: list[list[str]] = []

    def act(self, observation: str) -> str:
        if sizes := re.search(r"try <(\d+) letters from .*([A-Z])(\d*)\]?, spaces", observation):
            letters = string.ascii_uppercase.index(sizes[2]) + 26 * int(sizes[3] or 0) + 1
            names = [string.ascii_uppercase[n % 26] + str(n // 26 or "") for n in range(letters)]
            self.trials = [[names[pair[side]] for pair in shape(letters, int(sizes[1]))] for side in (0, 1)]
        else:
            self.outputs.append(re.findall(r"\d:(\w+)", observation))
        if len(self.outputs) < len(self.trials):
            return "try " + "".join(self.trials[len(self.outputs)])
        inputs = fingerprints(self.trials)
        return "answer " + " ".join(str(inputs.index(mark) + 1) for mark in fingerprints(self.outputs))
