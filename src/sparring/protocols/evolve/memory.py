"""The memory of mutations: what has been tried, what has worked, and the bar that each kind now faces."""

import random
from collections import Counter
from collections.abc import Iterable

from sparring.protocols.evolve.lineage import Line
from sparring.protocols.evolve.records import Brief, Note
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


def what_worked(lines: Iterable[Line]) -> tuple[Note, ...]:
    """An example of each kind of mutation that has been accepted anywhere in the benchmark."""
    examples = {step.kind: Note(step.kind, step.idea, "accepted") for line in lines for step in line.head.lineage}
    return tuple(examples.values())


def make_brief(line: Line) -> Brief:
    """A kind's margin grows once if it has worked anywhere, and again for each use in the parent's own lineage."""
    parent, roles, settings = line.head, line.roles, line.settings
    tried = [Note(each.kind, each.idea, each.fate) for each in line.candidates if each.kind]
    rng = random.Random(derive_seed("brief", line.seed, parent.name, len(tried)))
    mutator = rng.choice(roles.mutators)
    oracle = rng.choice([model for model in roles.oracles if model != mutator] or roles.oracles)
    successes = Counter(each.kind for each in line.worked) + Counter(step.kind for step in parent.lineage)
    margins = {kind: round(settings.repeat_margin * successes[kind], 9) for kind in (*KINDS, OTHER)}
    used = Counter(each.kind for each in tried)
    suggested = min(KINDS, key=lambda kind: (used[kind], margins[kind], rng.random()))
    recent, needed = tried[-_SHOWN:], settings.evidence_needed
    return Brief(mutator, oracle, roles.panel, suggested, margins, recent, list(line.worked), needed, parent.name)
