"""The sentences and tables of a result."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.evolve.settings import Roles
from sparring.report.sections import Cell, Panel, Section, parts, percent
from sparring.text import count_of

Data = Mapping[str, Any]
_FEW_SEEDS = 10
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
    "not confirmed": "It missed the bar on fresh attempts",
}


def _said(cell: Cell) -> str:
    return "{}% {}".format(*parts(cell))


def summary(data: Data, generations: int) -> Iterator[str]:
    overall, given = data["overall"], count_of(len(data["problems"]), "problem")
    if overall["pass_rate"]:
        whole = all(model["coverage"]["scored"] == model["coverage"]["planned"] for model in data["models"].values())
        which = f"the {given} given" if whole else "the given problems that all of them have tried"
        yield f"Solvers passed {_said(overall['pass_rate'])} of their attempts on {which}."
    if generations and data["candidates"]:
        evolved = sum(bool(problem["renewed"]) for problem in data["problems"].values())
        funnel = f"{data['triangulated']:,} came through triangulation and {data['accepted']:,} through selection"
        yield f"{evolved:,} of {given} evolved. Of {count_of(data['candidates'], 'candidate')}, {funnel}."
    if drop := overall["drop"]:
        change = f"from {percent(overall['before'].value)}% to {percent(overall['after'].value)}%"
        noise = ", which noise could explain" * (drop.low <= 0 <= drop.high)
        yield "On fresh attempts, their pass rate went {}: a drop of {} points {}{}.".format(
            change, *parts(drop), noise
        )
    if data["benchmark"]:
        yield f"The renewed benchmark is {data['benchmark']}, in the run folder."


def warnings(data: Data, roles: Roles, generations: int) -> Iterator[str]:
    if left_out := data["left_out"]:
        name, fault = next(iter(left_out.items()))
        yield f"Left out {count_of(len(left_out), 'faulty problem')}, listed in the report. The first, {name}: {fault}."
    if generations and data["rejected"] and not data["accepted"]:
        cause = next(iter(data["rejected"]))
        yield f"No candidate was accepted, so no benchmark was written. The commonest cause: {cause}."
    if data["already_hard"]:
        stopped = count_of(data["already_hard"], "problem")
        yield f"Evolution stopped for {stopped} on which the panel's pass rate was already at or below min_pass_rate."
    if (after := data["overall"]["after"]) and after.n < _FEW_SEEDS:
        yield f"Before and after rest on {count_of(after.n, 'seed problem')}, so their intervals are wide."
    if data["accepted"] and len({*roles.mutators, *roles.oracles}) == 1:
        yield "One model wrote the solutions and checked them, so a misreading that it repeats would go unseen."


def sections(data: Data, labels: Mapping[str, str]) -> Iterator[Section]:
    yield _solvers(data, labels)
    if data["candidates"]:
        yield Section(
            "Why candidates were rejected",
            "Found: how often the fault came up, whether or not a repair then mended it.",
            ["Cause", "Rejected", "Found", "Meaning"],
            [
                [fate, data["rejected"].get(fate, 0), data["faults"].get(fate), meaning]
                for fate, meaning in _FATES.items()
                if fate in data["rejected"] or fate in data["faults"]
            ],
            headline=True,
        )
        for key, heading in (("generations", "Generation"), ("kinds", "Kind")):
            yield Section(
                f"Yield by {heading.lower()}",
                f"In all, {_said(data['yield'])} of seed problems evolved.",
                [heading, "Candidates", "Triangulated", "Accepted"],
                [[name, *counts.values()] for name, counts in data[key].items()],
            )
    yield Section(
        "Problems",
        "Percent of all solvers' fresh attempts that passed, on the given problem and on its last descendant.",
        ["Problem", "Before", "After", "Mutations"],
        [
            [name, p["before"], p["after"], ", ".join(c["kind"] for c in p["candidates"] if c["fate"] == "accepted")]
            for name, p in data["problems"].items()
        ],
    )
    if data["left_out"]:
        yield Section(
            "Left out", "These were never shown to a model.", ["Problem", "Cause"], [*data["left_out"].items()]
        )


def _solvers(data: Data, labels: Mapping[str, str]) -> Section:
    columns, note = {"pass_rate": "Passed"}, "Percent of attempts that pass, with 95% intervals over seed problems."
    if data["overall"]["after"]:
        columns = {"pass_rate": "Given", "before": "Before", "after": "After", "drop": "Drop"}
        note += (
            " Given: all problems. Before and after: those that evolved, on attempts that played no part in selection."
        )
    main = "after" if "after" in columns else "pass_rate"
    models = sorted(data["models"].items(), key=lambda each: -each[1][main].value if each[1][main] else 1)
    rows = [
        [labels[name], *(model[key] for key in columns), "{scored:,}/{planned:,}".format(**model["coverage"])]
        for name, model in models
    ]
    panels = [
        Panel(columns[key], estimates)
        for key in ("pass_rate", "after")
        if key in columns and (estimates := [(labels[name], model[key]) for name, model in models if model[key]])
    ]
    return Section("Pass rates", note, ["Model", *columns.values(), "Scored"], rows, panels, headline=True)
