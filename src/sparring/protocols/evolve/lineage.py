"""Each problem's descent, as a figure."""

from collections.abc import Iterator, Sequence

from sparring.protocols.evolve.cases import offspring
from sparring.protocols.evolve.history import History
from sparring.protocols.evolve.records import Candidate
from sparring.report.sections import Node, Tree
from sparring.stats.intervals import Estimate
from sparring.stats.rates import rate

MOST_DRAWN = 12


def lineages(stories: Sequence[History], attempts: int) -> Iterator[Tree]:
    """The lines with the most candidates."""
    bred = sorted((story for story in stories if story.candidates), key=lambda story: -len(story.candidates))
    for story in bred[:MOST_DRAWN]:
        yield Tree(f"{story.given.name}: the panel's pass rate (%)", list(_nodes(story, attempts)))


def _nodes(story: History, attempts: int) -> Iterator[Node]:
    """Each at its last contest in selection. A candidate that failed triangulation had none."""

    def passed(candidate: Candidate, share: float) -> Estimate | None:
        tries = candidate.confirmation.pairs if candidate.confirmation else attempts * len(candidate.panel)
        return rate([number < round(share * tries)] for number in range(tries))

    first = next((c for _, c in story.candidates if c.contests), None)
    yield Node("as given", None, passed(first, [*first.contests.values()][-1].parent) if first else None)
    parent = "as given"
    for generation, number, _, candidate in offspring(story):
        name, contests = f"{generation}.{number} {candidate.kind}".strip(), list(candidate.contests.values())
        level = passed(candidate, contests[-1].child) if contests else None
        yield Node(name, parent, level, candidate.fate if contests else f"faulty: {candidate.fate}")
        parent = name if candidate.accepted else parent
