class DoorEnv:
    def __init__(self, max_turns=24):
        self.max_turns = max_turns

    def reset(self, seed=None):
        self.turn = 0
        return "A shut door. Your commands: 'push', 'knock' and 'wait'.", {}

    def step(self, action):
        self.turn += 1
        if action == "knock":
            return "Someone lets you in.", 1.0, True, False, {}
        return "The door stays shut.", 0.0, False, self.turn >= self.max_turns, {}
