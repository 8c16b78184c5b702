"""The sections of an evolve run's report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparring.protocols.evolve.lineage import EvolveResults, Line
from sparring.protocols.evolve.records import Candidate
from sparring.report.evidence import Where
from sparring.report.sections import Cell, Figure, Node, Pairs, Panel, Section, Tree, parts
from sparring.results.tables import Row, linked, table
from sparring.stats.intervals import Estimate
from sparring.stats.rates import share_of

Data = Mapping[str, Any]
_FATES = {
    "unusable reply": "The mutator sent no solution or no generator",
    "reference": "The solution failed, or both checkers contradicted it",
    "statement": "Readers of the statement gave different answers",
    "generator": "Inputs were invalid or too large",
    "weak tests": "A constant or the parent's solution passed, or tests were too few",
    "brute": "The brute force failed, or dissented alone",
    "oracle": "The oracle failed, or dissented alone",
    "not harder": "The panel passed it as often as its parent",
    "too easy": "Its pass rate was above the band",
    "too hard": "Its pass rate was below the band",
    "repeated kind": "Not harder by enough, for a kind that had already worked",
    "not confirmed": "Fresh attempts did not show it to be harder beyond chance, within the band",
}
_MOST_DRAWN = 12
# The tags of the scores behind each of a model's pass rates.
BEHIND: dict[str, Where] = {
    "pass_rate": {"version": "given"},
    "before": {"version": "given", "evolved": "yes"},
    "after": {"version": "renewed"},
    "drop": {"evolved": "yes"},
}


def said(cell: Cell) -> str:
    return "{}% {}".format(*parts(cell))


def sections(scores: EvolveResults, lines: Sequence[Line], data: Data, main: str) -> Iterator[Section]:
    """`main` is the key of the pass rate that ranks the solvers."""
    yield _solvers(scores, data, main)
    yield _problems(scores, lines, data)
    if data["candidates"]:
        yield _rejections(data)
        yield _yield(data, "generations", "generation")
        yield _yield(data, "kinds", "mutation")
    if data["left_out"]:
        yield Section(
            "Left out", "These were never shown to a model.", ["Problem", "Cause"], [*data["left_out"].items()]
        )


def _solvers(scores: EvolveResults, data: Data, main: str) -> Section:
    def row(name: str, model: Data) -> Row:
        rates = (scores.where(model=name, **BEHIND[key]).link(model[key]) for key in columns)
        return [labels[name], *rates, "{scored:,}/{planned:,}".format(**model["coverage"])]

    labels = scores.config.labels
    models = sorted(data["models"].items(), key=lambda each: -each[1][main].value if each[1][main] else 1)
    columns, note = {"pass_rate": "Passed"}, "Percent of attempts that pass, with 95% intervals over seed problems."
    figure: Figure = Panel("Pass rate (%)", [(labels[name], model[main]) for name, model in models if model[main]])
    if main == "after":
        columns = {"before": "Before", "after": "After", "drop": "Drop"}
        note += " These attempts played no part in choosing the problems."
        if not all(problem["renewed"] for problem in data["problems"].values()):
            columns = {"pass_rate": "Given", **columns}
            note += " Given covers all problems, and the other columns only those that evolved."
        both = [(labels[name], [model["before"], model["after"]]) for name, model in models]
        figure = Pairs("Pass rate on the problems that evolved (%)", ["Before", "After"], both)
    rows = [row(*each) for each in models]
    if main == "after" and models[1:]:
        rows.append(["All solvers", *(scores.where(**BEHIND[key]).link(data["overall"][key]) for key in columns), ""])
    return table("Pass rates", note, ["Model", *columns.values(), "Scored"], rows, figure, headline=True)


def _problems(scores: EvolveResults, lines: Sequence[Line], data: Data) -> Section:
    def row(line: Line) -> Row:
        where, rates = {"problem": line.key}, data["problems"][line.key]
        return [
            *linked({"kind": "problem", **where}, line.key),
            *linked({**scores.evidence, **where, "version": "given"}, rates["before"]),
            *linked({**scores.evidence, **where, "version": "renewed"}, rates["after"]),
            *linked({"kind": "candidate", **where}, len(line.children)),
            ", ".join(candidate.kind for candidate in line.candidates if candidate.accepted),
        ]

    note = "Before and after: the percent of all solvers' fresh attempts that passed, as given and as last evolved."
    if bred := sorted((line for line in lines if line.children), key=lambda line: -len(line.children)):
        which = f"the {_MOST_DRAWN} lines with the most candidates" if len(bred) > _MOST_DRAWN else "each line"
        note = (
            f"The figures show {which}, with each candidate under its parent: 2.1 is the first of generation 2. "
            f"Their rates chose the winners, so they flatter them. {note}"
        )
    trees = [Tree(f"{line.key}: the panel's pass rate (%)", list(_nodes(line))) for line in bred[:_MOST_DRAWN]]
    columns = ["Problem", "Before", "After", "Candidates", "Accepted mutations"]
    return table("Problems and their lineage" if bred else "Problems", note, columns, map(row, lines), *trees)


def _nodes(line: Line) -> Iterator[Node]:
    """A line's problems, each at its last contest in selection. A candidate that failed triangulation had none."""

    def passed(candidate: Candidate, share: float) -> Estimate | None:
        found = candidate.confirmation
        tries = found.pairs if found else line.settings.attempts * len(candidate.panel)
        return share_of(number < round(share * tries) for number in range(tries))

    first, parent = next((each for each in line.candidates if each.contests), None), "as given"
    yield Node(parent, None, passed(first, [*first.contests.values()][-1].parent) if first else None)
    for generation, number, _, candidate in line.children:
        name, contests = f"{generation}.{number} {candidate.kind}".strip(), list(candidate.contests.values())
        level = passed(candidate, contests[-1].child) if contests else None
        yield Node(name, parent, level, candidate.fate if contests else f"faulty: {candidate.fate}")
        parent = name if candidate.accepted else parent


def _rejections(data: Data) -> Section:
    return table(
        "Why candidates were rejected",
        "Found: how often the fault came up, whether or not a repair then mended it.",
        ["Cause", "Rejected", "Found", "Meaning"],
        [
            [
                fate,
                *linked({"kind": "candidate", "outcome": fate}, data["rejected"].get(fate, 0)),
                *linked({"kind": "candidate", f"{fate} at fault": "yes"}, data["faults"].get(fate)),
                meaning,
            ]
            for fate, meaning in _FATES.items()
            if fate in data["rejected"] or fate in data["faults"]
        ],
        headline=True,
    )


def _yield(data: Data, key: str, facet: str) -> Section:
    def row(name: str, counts: Data) -> Row:
        steps: list[Where] = [{}, {"triangulated": "yes"}, {"outcome": "accepted"}]
        funnel = zip(steps, counts.values(), strict=True)
        return [name, *(linked({"kind": "candidate", facet: name, **step}, count)[0] for step, count in funnel)]

    return table(
        f"Yield by {facet}",
        f"Triangulated: two independent programs agreed with its solution. In all, {said(data['yield'])} of seed "
        "problems evolved.",
        [facet.capitalize(), "Candidates", "Triangulated", "Accepted"],
        [row(*each) for each in data[key].items()],
    )
