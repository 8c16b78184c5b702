"""A tiny model-written environment, with scripted players whose results can be worked out separately.

The environment shows a number, and wants it back `steps` times, one higher each time. Its opening also
carries a name and the seed, so that a scripted player can tell which play it is in.
"""

import re

SOURCE = """\
import random


class EchoEnv:
    def __init__(self, max_turns=24):
        self.max_turns = max_turns

    def reset(self, seed):
        self.seed, self.turn, self.left = seed, 0, {steps}
        self.number = random.Random(seed).randrange(1000, 10**6)
        return f"Room {name}, seed {{seed}}. 'say N' or 'give up'. The number is {{self.number}}.", {{}}

    def step(self, action):
        self.turn += 1
        out_of_turns = self.turn >= self.max_turns
        if action == "give up":
            return "You gave up.", 0.0, True, False, {{}}
        if action != f"say {{self.number}}":
            return f"No. The number is {{self.number}}.", 0.0, False, out_of_turns, {{}}
        self.left -= 1
        self.number += 1
        if self.left == 0:
            return "You win.", 1.0, True, False, {{}}
        return f"Good. The number is {{self.number}}.", 0.0, False, out_of_turns, {{}}
"""
POLICY = """\
import re


class Policy:
    def act(self, observation):
        return "say " + re.search(r"number is (\\d+)", observation)[1]
"""
NAIVE = "class Policy:\n    def act(self, observation):\n        return 'give up'\n"
HINT = "Repeat whichever figure you were shown most recently."
GIVE_UP = "\\boxed{give up}"


def source(name="plain", steps=3):
    return SOURCE.format(name=name, steps=steps)


def write(folder, author="ash", domain="causal", steps=3, code=None, hint=HINT, policy=POLICY, details=""):
    """Write an environment's folder, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "env.py").write_text(code or source(folder.name, steps), encoding="utf-8")
    (folder / "hint.txt").write_text(hint + "\n", encoding="utf-8")
    (folder / "env.toml").write_text(f'author = "{author}"\ndomain = "{domain}"\n{details}', encoding="utf-8")
    if policy:
        (folder / "policy.py").write_text(policy, encoding="utf-8")
    return folder


def levelled(name="plain"):
    """A room that wants as many numbers as its level, and says how many."""
    code = source(name, "self.level").replace("max_turns=24):", "max_turns=24, level=1):\n        self.level = level")
    return code.replace("'say N'", "{self.level} to go: 'say N'")


def write_levelled(folder, code=None, naive=NAIVE, details="", levels=3):
    write(folder, code=code or levelled(folder.name), details=f"levels = {levels}\n{details}")
    (folder / "naive.py").write_text(naive, encoding="utf-8")
    return folder


def pack(folder, count=2, authors=("ash", "birch"), steps=3):
    """A pack with `count` environments by each author, named ash0, ash1, ..."""
    for author in authors:
        for number in range(count):
            write(folder / f"{author}{number}", author, steps=steps)
    return str(folder)


def situation(messages):
    """The room, the seed and whether the play is hinted."""
    room, seed = re.search(r"Room (\w+), seed (\d+)", messages[1]["content"]).groups()
    return room, int(seed), "A hint from" in messages[0]["content"]


def right_move(messages):
    """The reply of a player who always wins."""
    shown = [n for m in messages if m["role"] == "user" for n in re.findall(r"number is (\d+)", m["content"])]
    return f"\\boxed{{say {shown[-1]}}}"


def player(passes):
    """A script for a ChatServer: it wins where `passes(model, room, seed, hinted)`, and else gives up at once."""
    return lambda asked: right_move(asked.messages) if passes(asked.model, *situation(asked.messages)) else GIVE_UP


def config(models, environments, **duel):
    """A duel on a pack, without the steps that a test must ask for."""
    return {"models": models, "duel": {"environments": str(environments), "check": False, "audit": False, **duel}}
