"""Recover a fixed shuffle from two trials, each seen through a fresh renaming of the letters."""

import random

LETTERS = "ABCDE"
CELLS = 15
TRIALS = 2
USAGE = (
    f"try <{CELLS} letters from {LETTERS[0]} to {LETTERS[-1]}, spaces optional>\n"
    f"answer <the numbers 1 to {CELLS}, once each, separated by spaces>"
)


class MaskedShuffleEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.sources = rng.sample(range(1, CELLS + 1), CELLS)
        self.renamings = [dict(zip(LETTERS, rng.sample(LETTERS, len(LETTERS)), strict=True)) for _ in range(TRIALS)]
        self.turns_left = self.max_turns
        return (
            f"A machine takes a word of {CELLS} cells and moves the cells by a hidden shuffle that never "
            f"changes. It then renames the letters {LETTERS[0]} to {LETTERS[-1]} one-to-one among "
            "themselves, by a hidden table that is drawn afresh for every trial.\n"
            f"Goal: name the shuffle. You have {TRIALS} trials, one answer and {self.max_turns} turns.\n"
            f"Commands:\n{USAGE}\n"
            "'try' runs a trial and shows the output, cell by cell. In 'answer', the first number is the "
            "input cell that lands in output cell 1, the second the one that lands in output cell 2, and so "
            "on. A wrong answer loses. A bad command costs a turn and nothing else."
        ), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        self.turns_left -= 1
        verb, *arguments = action.upper().replace(",", " ").split() or [""]
        word = "".join(arguments)
        sources = [str(cell) for cell in self.sources]
        if verb == "ANSWER" and sorted(arguments) == sorted(sources):
            if arguments == sources:
                return "That is the shuffle. You win.", 1.0, True, False, {}
            return "That is not the shuffle. You lose.", 0.0, True, False, {}
        if verb == "TRY" and len(word) == CELLS and set(word) <= set(LETTERS):
            report = self._trial(word)
        else:
            report = f"Use one of:\n{USAGE}"
        status = f"Trials left: {len(self.renamings)}. Turns left: {self.turns_left}."
        return f"{report}\n{status}", 0.0, False, self.turns_left <= 0, {}

    def _trial(self, word: str) -> str:
        if not self.renamings:
            return "You have used every trial, so give your answer."
        renamed = self.renamings.pop()
        output = [renamed[word[source - 1]] for source in self.sources]
        return "Output: " + " ".join(f"{cell}:{letter}" for cell, letter in enumerate(output, 1))
