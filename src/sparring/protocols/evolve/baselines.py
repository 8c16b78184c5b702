"""Programs that mutate, check and solve. `baseline/skill-P` gets each twist right with the chance P.

They know the bundled problems by heart, and work out each twist from its sentence in the statement.
"""

import random
import re
from collections.abc import Mapping
from functools import cache

from sparring.errors import InputError
from sparring.protocols.evolve.marking import EXAMPLES_HEADING
from sparring.protocols.evolve.problems import BUNDLED, read_problems
from sparring.protocols.evolve.records import Brief, Checker, Problem
from sparring.protocols.evolve.twists import SLIP, TWISTS, generator, twisted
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


class Baselines:
    """Each method gives a program's reply, or None for a player that is no program."""

    def __init__(self, programs: Mapping[str, str], seed: int) -> None:
        self.programs, self.seed = programs, seed

    def _slips(self, player: str, *step: object, scale: float = 1) -> bool:
        chance = scale * (1 - skill(self.programs[player]))
        return random.Random(derive_seed(self.seed, *step)).random() < chance

    def _kind(self, brief: Brief) -> str:
        tried = [note.kind for note in brief.tried]
        return min(TWISTS, key=lambda kind: (tried.count(kind), brief.margins[kind], derive_seed(self.seed, kind)))

    def mutation(self, brief: Brief, parent: Problem) -> str | None:
        """A slip here is a wrong reference, for triangulation to catch."""
        if brief.mutator not in self.programs:
            return None
        kind = self._kind(brief)
        twist = TWISTS[kind]
        expression = twist.slip if self._slips(brief.mutator, "mutate") else twist.reference
        solution = twisted(parent.solution, parent.entry_point, expression)
        return f"<kind>{kind}</kind>\n<idea>{twist.sentence}</idea>\n<solution>\n{solution}\n</solution>"

    def generator(self, brief: Brief, parent: Problem) -> str | None:
        if brief.mutator not in self.programs:
            return None
        return f"<generator>\n{generator(parent.entry_point, letters='(text' in parent.solution)}</generator>"

    def statement(self, brief: Brief, parent: Problem) -> str | None:
        if brief.mutator not in self.programs:
            return None
        earlier = parent.statement.partition(EXAMPLES_HEADING)[0].strip()
        return f"<statement>\n{earlier}\n\nThere is a further step. {TWISTS[self._kind(brief)].sentence}\n</statement>"

    def repair(self, brief: Brief, parent: Problem) -> str | None:
        if brief.mutator not in self.programs:
            return None
        solution = twisted(parent.solution, parent.entry_point, TWISTS[self._kind(brief)].reference)
        return f"<solution>\n{solution}\n</solution>"

    def check(self, player: str, checker: Checker, statement: str, turn: str) -> str | None:
        if player not in self.programs:
            return None
        return self._from_statement(player, statement, checker, turn) or "This is not a problem that I know."

    def attempt(self, player: str, problem: Problem) -> str | None:
        """On a problem that it does not know, it sends the reference or a stub, which tries a file at no cost."""
        if player not in self.programs:
            return None
        known = self._from_statement(player, problem.statement, "oracle", "")
        code = "pass" if self._slips(player) else problem.solution
        return known or f"<solution>\n{code}\n</solution>"

    def _from_statement(self, player: str, statement: str, manner: Checker, turn: str) -> str | None:
        if not (known := origin(statement)):
            return None
        expressions = [SLIP] * self._slips(player, manner, turn, scale=_PLAIN_SLIPS)
        for step, sentence in enumerate(re.findall("|".join(map(re.escape, _SENTENCES)), statement)):
            expressions.append(
                getattr(_SENTENCES[sentence], "slip" if self._slips(player, manner, turn, step) else manner)
            )
        code = known.solution
        for expression in expressions:
            code = twisted(code, known.entry_point, expression)
        return f"```python\n{code}\n```"
