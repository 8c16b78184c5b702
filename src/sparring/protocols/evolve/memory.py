"""The memory of mutations: what has been tried, what has worked, and the bar that each kind now faces."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from sparring.protocols.evolve.layout import Layout
from sparring.protocols.evolve.records import Brief, Candidate, Note, Problem
from sparring.text import derive_seed

# A closed list, so that an old kind cannot dodge its bar under a new name.
KINDS = {
    "constraint": "add a rule that interacts with the old ones, so that the old method no longer holds",
    "objective": "change what is optimised or returned",
    "counting": "count or sum over many cases where the old problem looked at one",
    "structure": "move to a richer object, such as a circle, a grid, a tree or a graph",
    "queries": "answer many questions, or follow updates, faster than starting again each time",
    "budget": "allow a limited number of edits or exceptions, to be spent in the best way",
    "scale": "raise the sizes until another algorithm is needed",
    "composition": "make the old problem one step inside another algorithm",
}
OTHER = "other"
_SHOWN = 6


class Memory(NamedTuple):
    """What worked in the whole benchmark before a generation began: each kind's count, and one example of it."""

    counts: dict[str, int]
    examples: list[Note]

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        steps = [step for problem in problems for step in problem.lineage]
        examples = {step.kind: Note(step.kind, step.idea, "accepted") for step in steps}
        return cls(dict(Counter(step.kind for step in steps)), list(examples.values()))


def note(candidate: Candidate) -> Note:
    return Note(candidate.kind, candidate.idea, candidate.fate)


def make_brief(layout: Layout, parent: Problem, memory: Memory, tried: Sequence[Note]) -> Brief:
    """A kind's margin grows once if it has worked anywhere, and again for each use in the parent's own lineage."""
    rng, roles = random.Random(derive_seed("brief", layout.seed, parent.name, len(tried))), layout.roles
    mutator = rng.choice(roles.mutators)
    oracle = rng.choice([model for model in roles.oracles if model != mutator] or roles.oracles)
    inherited = Counter(step.kind for step in parent.lineage)
    margins = {
        kind: round(layout.settings.repeat_margin * ((kind in memory.counts) + inherited[kind]), 9)
        for kind in (*KINDS, OTHER)
    }
    used = Counter(each.kind for each in tried)
    suggested = min(KINDS, key=lambda kind: (used[kind], margins[kind], rng.random()))
    return Brief(
        mutator,
        oracle,
        roles.panel,
        suggested,
        margins,
        list(tried[-_SHOWN:]),
        memory.examples,
        layout.settings.evidence_needed,
        parent.name,
    )
