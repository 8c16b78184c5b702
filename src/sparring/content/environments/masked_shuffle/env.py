"""Recover a fixed shuffle from two trials, each seen through a fresh renaming of the letters.

From level 2, there are too many cells to tell apart by how common their letters are.
"""

import math
import random
import re
import string

TRIALS = 2


def count_cells(letters: int, level: int) -> int:
    """Each cell needs a pair of letters of its own, and a few pairs must go unused to give the letters away."""
    return 15 if level == 1 else letters**2 - 2 * (letters - 1) + math.isqrt(level)


class MaskedShuffleEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level
        self.letters = [string.ascii_uppercase[n % 26] + str(n // 26 or "") for n in range(4 + level)]
        self.cells = count_cells(len(self.letters), level)
        self.alphabet = f"A to {self.letters[-1]}" if len(self.letters) <= 26 else f"[{' '.join(self.letters)}]"
        self.usage = (
            f"try <{self.cells} letters from {self.alphabet}, spaces optional>\n"
            f"answer <the numbers 1 to {self.cells}, once each, separated by spaces>"
        )

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.sources = rng.sample(range(1, self.cells + 1), self.cells)
        self.renamings = [
            dict(zip(self.letters, rng.sample(self.letters, len(self.letters)), strict=True)) for _ in range(TRIALS)
        ]
        self.turns_left = self.max_turns
        return (
            f"A machine takes a word of {self.cells} cells and moves the cells by a hidden shuffle that never "
            f"changes. It then renames the letters {self.alphabet} one-to-one among "
            "themselves, by a hidden table that is drawn afresh for every trial.\n"
            f"Goal: name the shuffle. You have {TRIALS} trials, one answer and {self.max_turns} turns.\n"
            f"Commands:\n{self.usage}\n"
            "'try' runs a trial and shows the output, cell by cell. In 'answer', the first number is the "
            "input cell that lands in output cell 1, the second the one that lands in output cell 2, and so "
            "on. A wrong answer loses. A bad command costs a turn and nothing else."
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        verb, *arguments = action.upper().replace(",", " ").split() or [""]
        word = re.findall(r".[0-9]*", "".join(arguments))
        sources = [str(cell) for cell in self.sources]
        if verb == "ANSWER" and sorted(arguments) == sorted(sources):
            if arguments == sources:
                return "That is the shuffle. You win.", 1.0, True, False, {}
            return "That is not the shuffle. You lose.", 0.0, True, False, {}
        if verb == "TRY" and len(word) == self.cells and set(word) <= set(self.letters):
            report = self._trial(word)
        else:
            report = f"Use one of:\n{self.usage}"
        status = f"Trials left: {len(self.renamings)}. Turns left: {self.turns_left}."
        return f"{report}\n{status}", 0.0, False, self.turns_left <= 0, {}

    def _trial(self, word: list[str]) -> str:
        if not self.renamings:
            return "You have used every trial, so give your answer."
        renamed = self.renamings.pop()
        output = [renamed[word[source - 1]] for source in self.sources]
        return "Output: " + " ".join(f"{cell}:{letter}" for cell, letter in enumerate(output, 1))
