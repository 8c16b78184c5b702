"""The environment that every client plays: it is won on its last turn, so each episode makes 24 calls."""

INSTRUCTIONS = "Play this game, one command a turn. End each reply with the command in \\boxed{}."


class CounterEnv:
    def __init__(self, max_turns=24):
        self.max_turns = max_turns

    def reset(self, seed):
        self.seed, self.turn = seed, 0
        return self._view(), {}

    def step(self, action):
        self.turn += 1
        over = self.turn == self.max_turns
        return self._view(), float(over and action == "next"), over, False, {}

    def _view(self):
        dials = ", ".join(f"dial {dial} shows {(self.seed + 7 * dial * self.turn) % 97}" for dial in range(8))
        return f"Game {self.seed}, turn {self.turn + 1} of {self.max_turns}: {dials}. Say `next` to move on."
