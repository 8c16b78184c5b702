"""The sections of an evolve run's report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparring.protocols.evolve.cases import SCORING
from sparring.protocols.evolve.history import History
from sparring.protocols.evolve.layout import EvolveJob
from sparring.protocols.evolve.lineage import MOST_DRAWN, lineages
from sparring.protocols.evolve.presentation import main_measure, said
from sparring.report.evidence import Where
from sparring.report.result import Headline
from sparring.report.sections import Figure, Pairs, Panel, Section
from sparring.results.tables import Row, linked, table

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
_BEHIND: dict[str, Where] = {
    "pass_rate": {"version": "given"},
    "before": {"version": "given", "evolved": "yes"},
    "after": {"version": "renewed"},
    "drop": {"evolved": "yes"},
}


def headline(data: Data, stories: Sequence[History]) -> Headline:
    """Attempts that selected problems are left out of the cost, since only the panel makes them."""
    key = main_measure(data)
    title = f"Pass rate on the {'renewed' if key == 'after' else 'given'} problems (%)"
    scores = {name: model[key] for name, model in data["models"].items()}
    scored = [story.after for story in stories if story.evolved or key != "after"]
    calls = [attempt.call for by_model in scored for attempts in by_model.values() for attempt in attempts]
    return Headline(title, scores, ("evolve.solve",), evidence={**SCORING, **_BEHIND[key]}, calls=calls)


def sections(data: Data, stories: Sequence[History], job: EvolveJob) -> Iterator[Section]:
    yield _solvers(data, job.config.labels)
    yield _problems(data, stories, job.settings.attempts)
    if data["candidates"]:
        yield _rejections(data)
        yield _yield(data, "generations", "generation")
        yield _yield(data, "kinds", "mutation")
    if data["left_out"]:
        yield Section(
            "Left out", "These were never shown to a model.", ["Problem", "Cause"], [*data["left_out"].items()]
        )


def _solvers(data: Data, labels: Mapping[str, str]) -> Section:
    def row(name: str, model: Data) -> Row:
        rates = (linked({**SCORING, "model": name, **_BEHIND[key]}, model[key])[0] for key in columns)
        return [labels[name], *rates, "{scored:,}/{planned:,}".format(**model["coverage"])]

    main = main_measure(data)
    models = sorted(data["models"].items(), key=lambda each: -each[1][main].value if each[1][main] else 1)
    columns, note = {"pass_rate": "Passed"}, "Percent of attempts that pass, with 95% intervals over seed problems."
    figure: Figure = Panel("Pass rate (%)", [(labels[name], model[main]) for name, model in models if model[main]])
    if main == "after":
        columns = {"pass_rate": "Given", "before": "Before", "after": "After", "drop": "Drop"}
        note += (
            " Given: all problems. Before and after: those that evolved, on attempts that played no part in selection."
        )
        both = [(labels[name], [model["before"], model["after"]]) for name, model in models]
        figure = Pairs("Pass rate on the problems that evolved (%)", ["Before", "After"], both)
    rows = [row(*each) for each in models]
    return table("Pass rates", note, ["Model", *columns.values(), "Scored"], rows, figure, headline=True)


def _problems(data: Data, stories: Sequence[History], attempts: int) -> Section:
    def row(name: str, problem: Data) -> Row:
        candidates, where = problem["candidates"], {"problem": name}
        return [
            *linked({"kind": "problem", **where}, name),
            *linked({**SCORING, **where, "version": "given"}, problem["before"]),
            *linked({**SCORING, **where, "version": "renewed"}, problem["after"]),
            *linked({"kind": "candidate", **where}, len(candidates)),
            ", ".join(candidate["kind"] for candidate in candidates if candidate["fate"] == "accepted"),
        ]

    note = "Before and after: the percent of all solvers' fresh attempts that passed, as given and as last evolved."
    if bred := sum(bool(story.candidates) for story in stories):
        which = f"the {MOST_DRAWN} lines with the most candidates" if bred > MOST_DRAWN else "each line"
        note = (
            f"The figures show {which}, with each candidate under its parent: 2.1 is the first of generation 2. "
            f"Their rates chose the winners, so they flatter them. {note}"
        )
    columns = ["Problem", "Before", "After", "Candidates", "Accepted mutations"]
    rows = [row(*each) for each in data["problems"].items()]
    return table(
        "Problems and their lineage" if bred else "Problems", note, columns, rows, *lineages(stories, attempts)
    )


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
