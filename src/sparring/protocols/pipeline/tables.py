"""A pipeline's report, as sections."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.pipeline.records import PipelineJob
from sparring.protocols.pipeline.summary import MODE_NAMES
from sparring.report.accounts import dollars
from sparring.report.sections import Amount, Cell, Curves, Panel, Section, percent

Rows = list[tuple[str, Mapping[str, Any]]]  # each model's label and findings in one mode, best first


def sections(data: Mapping[str, Any], job: PipelineJob) -> Iterator[Section]:
    labels, stages = job.config.labels, list(data["stages"])
    for mode, places in data["rankings"].items():
        if rows := [(labels[place.name], data["models"][place.name][mode]) for place in places]:
            under = f"under {MODE_NAMES[mode]}"
            yield _rewards(rows, under)
            yield from _by_stage(rows, under, stages, job.settings.pass_mark)
            yield _costs(rows, under, [labels[name] for name in data["frontier"][mode]])
            yield _efficiency(rows, under)
    yield Section(
        "Stages",
        "The reference scored 100 on these tests. Stub: the best that a constant or an echo of the input scored.",
        ["Stage", "Weight", "Visible tests", "Hidden tests", "Stub"],
        [[name, s["weight"], s["visible"], s["hidden"], s["stub"]] for name, s in data["stages"].items()],
    )


def _rewards(rows: Rows, under: str) -> Section:
    return Section(
        f"Mean reward {under}",
        "Out of 100, with 95% intervals over repeats. Reached: the last stage passed.",
        ["Model", "Reward", "Reached", "Efficiency", "Repeats"],
        [[name, f["reward"], Amount(f["stage_reached"]), f["efficiency"], f["reward"].n] for name, f in rows],
        [Panel(f"Mean reward {under}", [(name, found["reward"]) for name, found in rows])],
        headline=True,
    )


def _by_stage(rows: Rows, under: str, stages: list[str], pass_mark: float) -> Iterator[Section]:
    completion, scores = (
        [(name, [found["stages"][stage][measure] for stage in stages]) for name, found in rows]
        for measure in ("completion", "score")
    )
    yield Section(
        f"Completion by stage {under}",
        f"Percent of repeats that scored {percent(pass_mark)} or more. The report's figure shows the intervals.",
        ["Model", *stages],
        [[name, *(estimate.value for estimate in line)] for name, line in completion],
        [Curves(f"Completion {under}", "Stage", [(name, list(enumerate(line, 1))) for name, line in completion])],
        headline=True,
    )
    yield Section(
        f"Score by stage {under}",
        "The mean on the hidden tests, out of 100.",
        ["Model", *stages],
        [[name, *line] for name, line in scores],
    )


def _costs(rows: Rows, under: str, frontier: list[str]) -> Section:
    def row(name: str, found: Mapping[str, Any]) -> list[Cell]:
        cost = "unknown" if found["cost"] is None else dollars(found["cost"])
        spent = [Amount(found["tokens"], 0), Amount(found["seconds"])]
        return [name, found["reward"], cost, *spent, "yes" if name in frontier else ""]

    points = [(name, [(found["cost"], found["reward"])]) for name, found in rows if found["cost"] is not None]
    priced = any(found["cost"] for _, found in rows)
    return Section(
        f"Cost against reward {under}",
        "Means for one repeat. On the frontier, no other model earns as much for less, or more for as little.",
        ["Model", "Reward", "Cost", "Tokens", "Seconds", "Frontier"],
        [row(*each) for each in rows],
        [Curves(f"Mean reward {under}", "Dollars a repeat", points)] if priced else [],
    )


def _efficiency(rows: Rows, under: str) -> Section:
    return Section(
        f"Efficiency index {under}",
        "The mean of five parts, each out of 100 against the largest in this run. It changes with who else plays.",
        ["Model", "Index", "Stage reached", "Reward", "Time", "Cost", "Tokens"],
        [[name, found["efficiency"], *found["efficiency_parts"].values()] for name, found in rows],
    )
