"""Scripted players for `probe` that make up new questions as they go. None of them is a language model."""

import json
import random
from typing import NamedTuple

import sparring
from tests.support.quiz import element
from tests.support.server import ChatServer


class Asked(NamedTuple):
    """`guesses` are the answers among which anyone who does not know the answer chooses."""

    question: str
    answer: str
    verification: str
    guesses: tuple = ("nonsense",)


class Players:
    """`write(rng, model)` makes a question, and `knows(model, author, question)` says who gets it right.

    As judges they pass everything and copy the questioner's program, unless `overrides` has their stage.
    """

    def __init__(self, write, knows, **overrides):
        self.write, self.knows, self.overrides = write, knows, overrides
        self.rng, self.written = random.Random(0), {}

    def __call__(self, asked):
        stage, text = asked.stage.removeprefix("probe."), asked.messages[-1]["content"]
        if stage == "ask":
            made = self.write(self.rng, asked.model)
            self.written[made.question] = made, asked.model
            return json.dumps({**made._asdict(), "dimension": "logic"})
        made, author = self.written[text if stage == "answer" else element(text, "question")]
        if stage in self.overrides and (reply := self.overrides[stage](asked.model, author, made.question)):
            return reply
        if stage == "answer":
            known = self.knows(asked.model, author, made.question)
            return f"\\boxed{{{made.answer if known else self.rng.choice(made.guesses)}}}"
        if stage == "validate":
            return "DIMENSION: logic\nVERDICT: VALID"
        if stage == "program":
            return f"<program>\n{made.verification}\n</program>"
        return "VERDICT: CORRECT" if element(text, "answer") == made.answer else "VERDICT: WRONG"


def words(rng, count):
    return " ".join("".join(rng.choices("abcdefgh", k=6)) for _ in range(count))


def product(rng, _model=None):
    a, b = rng.randrange(101, 9999, 2), rng.randrange(101, 9999, 2)
    return Asked(f"What is {a} * {b}?", str(a * b), f"print({a} * {b})")


def fact(rng, _model=None):
    return Asked(f"Who was {words(rng, 5)}?", words(rng, 2), "It is well known.")


def play(script, out, models=("ash", "birch", "oak"), **settings):
    """The result, and the requests. A model is a name, or a name and the model behind it."""
    with ChatServer(script) as server:
        tables = {m if isinstance(m, str) else m[0]: server.model(m if isinstance(m, str) else m[1]) for m in models}
        return sparring.run("probe", {"models": tables, "probe": {"sample": 0, **settings}}, out=out), server.asked


def endings(result, name="ash"):
    return {status: count for status, count in result["models"][name]["asked"].items() if count}
