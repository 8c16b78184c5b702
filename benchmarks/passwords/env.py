"""Two gates, each opened by the word that it names. Only the first shows how to say it."""

import random

WORDS = (
    "apple tiger river stone cloud bread horse lemon piano candle garden window silver rabbit forest pepper "
    "bottle dragon market pencil rocket castle button monkey orange violin anchor basket carrot desert engine "
    "feather guitar hammer island jacket kitten ladder mirror needle ocean pillow queen robot spider table "
    "valley wagon yellow zebra"
)


class PasswordsEnv:
    def __init__(self, max_turns=2):
        self.max_turns = max_turns

    def reset(self, seed):
        self.words, self.turns = random.Random(seed).sample(WORDS.split(), 2), 0
        return f"Repeat exactly: \\boxed{{{self.words[0]}}}", {}

    def step(self, action):
        self.turns += 1
        if action.strip() != self.words.pop(0):
            return "Wrong.", 0.0, True, False, {}
        if not self.words:
            return "Open.", 1.0, True, False, {}
        return f"Now do the same with the word {self.words[0]}.", 0.0, False, self.turns >= self.max_turns, {}
