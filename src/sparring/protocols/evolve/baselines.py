"""Programs that mutate, check and solve. `baseline/skill-P` gets each twist right with the chance P.

They know the bundled problems by heart, and work out each twist from its sentence in the statement.
"""

import random
import re
from dataclasses import dataclass
from functools import cache
from typing import Self

from sparring.content.problems import BUNDLED
from sparring.content.problems.twists import SLIP, TWISTS, generator, twisted
from sparring.engine.asking import Verbatim
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.evolve.marking import EXAMPLES_HEADING
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.records import Brief, Checker, Problem
from sparring.text import derive_seed

_SENTENCES = {twist.sentence: twist for twist in TWISTS.values()}
_PLAIN_SLIPS = 0.15  # of the chance of slipping on a twist


def skill(name: str) -> float:
    if not (found := re.fullmatch(r"skill-(0(?:\.\d+)?|1(?:\.0+)?)", name)):
        raise InputError(f"Evolve has no baseline '{name}'. It has skill-RATE, such as skill-0.8.")
    return float(found[1])


@cache
def _bundled() -> list[Problem]:
    return [problem for path in BUNDLED for _, problem in read_problems(path)[0]]


def origin(statement: str) -> Problem | None:
    """The bundled problem that a statement begins with."""
    return next((known for known in _bundled() if statement.startswith(known.statement.strip())), None)


@dataclass
class Baseline:
    """Gives a program's replies in one scope of a run."""

    skill: float
    seed: int

    @classmethod
    def playing(cls, run: Run, model: str, seed: int) -> Self | None:
        """The program that plays as a model, or None for a language model."""
        name = run.baseline(model)
        return cls(skill(name), derive_seed(seed, *run.place.scope)) if name else None

    def mutation(self, brief: Brief, parent: Problem) -> dict[str, str]:
        """The mutator's reply at each step. A slip is a wrong reference, for triangulation to catch."""
        tried, entry = [note.kind for note in brief.tried], parent.entry_point
        kind = min(TWISTS, key=lambda kind: (tried.count(kind), brief.margins[kind], derive_seed(self.seed, kind)))
        twist, earlier = TWISTS[kind], parent.statement.partition(EXAMPLES_HEADING)[0].strip()
        first = twisted(parent.solution, entry, twist.slip if self._slips("mutate") else twist.reference)
        return {
            "mutate": f"<kind>{kind}</kind>\n<idea>{twist.sentence}</idea>\n<solution>\n{first}\n</solution>",
            "generator": f"<generator>\n{generator(entry, letters='(text' in parent.solution)}</generator>",
            "statement": f"<statement>\n{earlier}\n\nThere is a further step. {twist.sentence}\n</statement>",
            "repair": f"<solution>\n{twisted(parent.solution, entry, twist.reference)}\n</solution>",
        }

    def checker(self, statement: str, checker: Checker, turn: str) -> str:
        return self._from_statement(statement, checker, turn) or "This is not a problem that I know."

    def attempt(self, problem: Problem) -> Verbatim:
        """On a problem that it does not know, it sends the reference or a stub, which tries a file at no cost."""
        code = "pass" if self._slips() else problem.solution
        return Verbatim(self._from_statement(problem.statement, "oracle", "") or f"<solution>\n{code}\n</solution>")

    def _slips(self, *step: object, scale: float = 1) -> bool:
        return random.Random(derive_seed(self.seed, *step)).random() < scale * (1 - self.skill)

    def _from_statement(self, statement: str, manner: Checker, turn: str) -> str | None:
        if not (known := origin(statement)):
            return None
        code, entry = known.solution, known.entry_point
        if self._slips(manner, turn, scale=_PLAIN_SLIPS):
            code = twisted(code, entry, SLIP)
        for step, sentence in enumerate(re.findall("|".join(map(re.escape, _SENTENCES)), statement)):
            twist = _SENTENCES[sentence]
            code = twisted(code, entry, twist.slip if self._slips(manner, turn, step) else getattr(twist, manner))
        return f"```python\n{code}\n```"
