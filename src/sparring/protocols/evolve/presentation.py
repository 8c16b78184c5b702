"""An evolve run's findings and doubts, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparring.protocols.evolve.settings import Roles
from sparring.report.sections import Cell, parts, percent
from sparring.report.standings import leader
from sparring.stats.ranks import Place
from sparring.text import count_of

Data = Mapping[str, Any]
_FEW_SEEDS = 10


def said(cell: Cell) -> str:
    return "{}% {}".format(*parts(cell))


def main_measure(data: Data) -> str:
    """The key of the pass rate that ranks the solvers."""
    return "after" if data["overall"]["after"] else "pass_rate"


def summary(data: Data, places: Sequence[Place], labels: Mapping[str, str], generations: int) -> Iterator[str]:
    overall, given = data["overall"], count_of(len(data["problems"]), "problem")
    if len(places) > 1 and (best := data["models"][places[0].name][main_measure(data)]):
        yield leader(f"Best on the {'renewed' if overall['after'] else 'given'} problems", places, best, labels)
    if overall["pass_rate"]:
        whole = all(model["coverage"]["scored"] == model["coverage"]["planned"] for model in data["models"].values())
        which = f"the {given} given" if whole else "the given problems that all of them have tried"
        yield f"Solvers passed {said(overall['pass_rate'])} of their attempts on {which}."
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
    scored, planned = (
        sum(model["coverage"][key] for model in data["models"].values()) for key in ("scored", "planned")
    )
    if scored < planned:
        yield f"{scored:,} of {count_of(planned, 'attempt')} on these problems are scored, and the rest are missing."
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
