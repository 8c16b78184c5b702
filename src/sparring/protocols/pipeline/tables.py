"""The tables and figures of a pipeline's report."""

from collections.abc import Iterator
from typing import Any

from sparring.protocols.pipeline.scoring import PipelineResults, finished_under
from sparring.protocols.pipeline.settings import MODE_NAMES, Mode
from sparring.report.accounts import dollars
from sparring.report.sections import Amount, Cell, Curves, Panel, Scatter, Section, percent
from sparring.report.standings import in_groups
from sparring.results.tables import Row, table, yes_no

_MEANINGS = {
    "cascade": "each stage builds on the model's own earlier modules, flawed or not",
    "swap": "the reference takes the place of a module that failed",
}


def sections(results: PipelineResults, data: dict[str, Any]) -> Iterator[Section]:
    modes = [_under(finished_under(results, mode), data, mode) for mode, places in data["rankings"].items() if places]
    for each_mode in zip(*modes, strict=True):
        yield from each_mode
    yield Section(
        "Stages",
        "The reference scored 100 on these tests. Stub: the best that a constant or an echo of the input scored.",
        ["Stage", "Weight", "Visible tests", "Hidden tests", "Stub"],
        [[name, *stage.values()] for name, stage in data["stages"].items()],
    )


def _under(scores: PipelineResults, data: dict[str, Any], mode: Mode) -> Iterator[Section]:
    """The tables of one mode, with the best model first."""
    labels, under, stages = scores.config.labels, f"under {MODE_NAMES[mode]}", data["stages"]
    models = {place.name: data["models"][place.name][mode] for place in data["rankings"][mode]}

    def row(name: str, *cells: Cell) -> Row:
        return [labels[name], *map(scores.where("reward", model=name).link, cells)]

    def by_stage(name: str, metric: str, cells: list[Any]) -> Row:
        own = scores.where(metric, model=name).by("stage").values()
        return [labels[name], *(each.link(cell) for each, cell in zip(own, cells, strict=True))]

    yield table(
        f"Mean reward {under}",
        f"Under {MODE_NAMES[mode]}, {_MEANINGS[mode]}. Out of 100, with 95% intervals over repeats. "
        "Reached: the last stage passed. Efficiency: an index of reward, progress, time and cost.",
        ["Model", "Reward", "Reached", "Efficiency", "Repeats"],
        [
            [*row(name, m["reward"], Amount(m["stage_reached"]), m["efficiency"]), m["reward"].n]
            for name, m in models.items()
        ],
        Panel(f"Mean reward {under}", [(labels[name], m["reward"]) for name, m in models.items()]),
        headline=True,
    )
    lines = {name: [stage["completion"] for stage in m["stages"].values()] for name, m in models.items()}
    curves = [(labels[name], list(enumerate(line, 1))) for name, line in lines.items()]
    yield table(
        f"Completion by stage {under}",
        f"Percent of repeats that scored {percent(scores.config.settings.pass_mark)} or more. "
        "The figures have the intervals.",
        ["Model", *(f"{number} {stage}" for number, stage in enumerate(stages, 1))],
        [by_stage(name, "completion", [each.value for each in line]) for name, line in lines.items()],
        *in_groups(Curves(f"Completion {under} (%)", "Stage", curves)),
        headline=True,
        shaded=True,
    )
    points = [(labels[name], m["cost"], m["reward"]) for name, m in models.items() if m["cost"] is not None]
    priced = any(cost for _, cost, _ in points)
    yield table(
        f"Cost against reward {under}",
        "Means for one repeat. On the frontier, no other model earns as much for less, or more for as little.",
        ["Model", "Reward", "Cost", "Tokens", "Seconds", "Frontier"],
        [[*row(name, m["reward"]), *_costs(m), yes_no(name in data["frontier"][mode])] for name, m in models.items()],
        Scatter(f"Mean reward {under}", "Dollars a repeat", points if priced else [], guide="frontier"),
    )
    yield table(
        f"Score by stage {under}",
        "The mean on the hidden tests, out of 100.",
        ["Model", *stages],
        [by_stage(name, "score", [stage["score"] for stage in m["stages"].values()]) for name, m in models.items()],
    )
    yield table(
        f"Efficiency index {under}",
        "The mean of five parts, each out of 100 against the largest in this run. It changes with who else plays.",
        ["Model", "Index", "Stage reached", "Reward", "Time", "Cost", "Tokens"],
        [row(name, m["efficiency"], *m["efficiency_parts"].values()) for name, m in models.items()],
    )


def _costs(model: dict[str, Any]) -> list[Cell]:
    cost = "unknown" if model["cost"] is None else dollars(model["cost"])
    return [cost, Amount(model["tokens"], 0), Amount(model["seconds"])]
