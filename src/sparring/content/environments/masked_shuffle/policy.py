"""Letter a staircase by row, then by column, and know each cell again by how common its letters are."""

import re

LETTERS = "ABCDE"
BY_ROW = [letter for length, letter in enumerate(LETTERS, 1) for _ in range(length)]
BY_COLUMN = [letter for length in range(1, len(LETTERS) + 1) for letter in LETTERS[:length]]
TRIALS = [BY_ROW, BY_COLUMN]


def fingerprints(words: list[list[str]]) -> list[list[int]]:
    return [[word.count(word[cell]) for word in words] for cell in range(len(words[0]))]


class Policy:
    def __init__(self) -> None:
        self.outputs: list[list[str]] = []

    def act(self, observation: str) -> str:
        if observation.startswith("Output"):
            self.outputs.append(re.findall(r"\d:(\w)", observation))
        if len(self.outputs) < len(TRIALS):
            return "try " + "".join(TRIALS[len(self.outputs)])
        inputs = fingerprints(TRIALS)
        return "answer " + " ".join(str(inputs.index(counts) + 1) for counts in fingerprints(self.outputs))
