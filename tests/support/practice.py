"""A tiny game and scripted players, for the tests of `practice`."""

import re

import sparring

# Three turns. `take N` earns N times the worth; anything else loses half. No observation depends on a reward.
GAME = """
class TakeEnv:
    def __init__(self, max_turns):
        self.max_turns = max_turns

    def reset(self, seed):
        self.seed, self.turn = seed, 0
        return f"Rules: take N. Table {seed} turn 0.", {"worth": WORTH}

    def step(self, action):
        self.turn += 1
        if action == "break" and self.seed % 2:
            raise KeyError("the table broke")
        reward = int(action[5:]) * WORTH if action.startswith("take ") else -0.5
        return f"Table {self.seed} turn {self.turn}.", reward, self.turn >= self.max_turns, False, {"reward": reward}
"""
POLICY = "class Policy:\n    def act(self, observation):\n        return 'take 10'\n"


def write_game(folder, worth=1.0, policy=POLICY):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "env.py").write_text(f"WORTH = {worth}\n{GAME}")
    (folder / "hint.txt").write_text("The hint: be greedy.")
    (folder / "env.toml").write_text('author = "a test"\ndomain = "taking"\nmax_turns = 3\n')
    if policy:
        (folder / "policy.py").write_text(policy)
    return folder


def tables(text):
    """The seeds whose observations are in a text."""
    return {int(seed) for seed in re.findall(r"Table (\d+) turn", text)}


def grower(asked):
    """Takes one more for each episode that it remembers. Its notes list the tables that it has seen."""
    seen = tables(asked.messages[0]["content"])
    if asked.stage == "practice.remember":
        return "<think>hm</think>" + " ".join(f"Table {seed} turn" for seed in sorted(seen))
    return f"<think>Answer: END</think>Answer: take {len(seen)}, Score: 0.25"


def practise(server, folder, models=("ash",), budget=None, model=None, **settings):
    """Run or resume in `folder`, by default on the game in its `take`."""
    if not (folder / "take").exists():
        write_game(folder / "take")
    table = {"games": [str(folder / "take")], "pathways": ["history"], "episodes": 2, "seeds": 2} | settings
    specs = {name: server.model(name, retries=0, **(model or {})) for name in models}
    return sparring.run("practice", {"models": specs, "practice": table}, out=folder / "run", budget=budget)
