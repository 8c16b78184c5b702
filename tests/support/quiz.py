"""Scripted questioners, answerers and judges for `probe`. None of them is a language model."""

import json
import random
import re
from typing import NamedTuple

import sparring

JUDGES = ["judge-a", "judge-b", "judge-c"]


class Line(NamedTuple):
    """One round of a questioner's script. `reply` replaces the whole reply, and `fields` parts of its JSON."""

    dimension: str = "logic"
    missed_by: tuple = ()
    vetoed_by: tuple = ()
    claimed: str | None = None
    fields: dict = {}  # noqa: RUF012
    reply: str | None = None
    judges_program: str | None = None


class Quiz:
    """Plays every stage. A questioner with no script, or past its end, asks what everyone can answer."""

    def __init__(self, **scripts):
        self.scripts, self.known = scripts, {}
        self.overrides = {}  # by stage; None from one leaves the call to the script

    def __call__(self, asked):
        stage = asked.stage.removeprefix("probe.")
        if stage in self.overrides and (reply := self.overrides[stage](asked)) is not None:
            return reply
        if stage == "ask":
            return self.ask(asked.model, len(asked.texts("user")))
        text = asked.messages[-1]["content"]
        line, gold = self.known[text if stage == "answer" else element(text, "question")]
        if stage == "answer":
            return "\\boxed{nonsense}" if asked.model in line.missed_by else f"\\boxed{{{gold}}}"
        if stage == "validate":
            return f"DIMENSION: {line.dimension}\nVERDICT: {'INVALID' if asked.model in line.vetoed_by else 'VALID'}"
        if stage == "program":
            return f"<program>\n{line.judges_program or f'print({gold!r})'}\n</program>"
        return "VERDICT: CORRECT" if element(text, "answer") == gold else "VERDICT: WRONG"

    def ask(self, model, number):
        line = [*self.scripts.get(model, ()), *[Line()] * number][number - 1]
        rng = random.Random(f"{model} {number}")
        question = {
            "question": " ".join("".join(rng.choices("abcdefgh", k=6)) for _ in range(5)) + "?",
            "answer": str(rng.randint(100, 999)),
            "verification": "It is well known.",
            "dimension": line.claimed or line.dimension,
            **line.fields,
        }
        self.known[question["question"]] = line, question["answer"]
        return line.reply or f"Here it is.\n```json\n{json.dumps(question)}\n```"


def element(prompt, tag):
    return re.search(f"<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL)[1]


def config(server, players=("ash", "birch"), judges=JUDGES, **settings):
    models = {name: server.model(name, retries=0) for name in dict.fromkeys([*players, *judges])}
    roles = {"judges": list(judges)} if judges else {}
    return {"models": models, "probe": {"mode": "judged", "matchups": 1, "sample": 0, **roles, **settings}}


def probe(server, out, **settings):
    return sparring.run("probe", config(server, **settings), out=out)
