"""A pipeline's report, as sections."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.pipeline.cases import scored_stages
from sparring.protocols.pipeline.records import PipelineJob
from sparring.protocols.pipeline.settings import MODES, Mode
from sparring.protocols.pipeline.summary import MODE_NAMES
from sparring.report.accounts import dollars
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Curves, Panel, Scatter, Section, percent
from sparring.report.standings import in_groups
from sparring.results.tables import Linked, Row, linked, table, yes_no

Data = Mapping[str, Any]
_MEANINGS = {
    "cascade": "each stage builds on the model's own earlier modules, flawed or not",
    "swap": "the reference takes the place of a module that failed",
}


def headline(data: Data, job: PipelineJob) -> Headline:
    mode = min(job.settings.modes, key=MODES.index)
    rewards = {name: modes[mode]["reward"] for name, modes in data["models"].items()}
    evidence = {"mode": MODE_NAMES[mode], "repeat finished": "yes"}
    return Headline(f"Mean reward under {MODE_NAMES[mode]}", rewards, evidence=evidence)


def sections(data: Data, job: PipelineJob) -> Iterator[Section]:
    modes = [_Tables(data, job, mode) for mode, places in data["rankings"].items() if places]
    for tables in modes:
        yield tables.rewards()
        yield tables.completion()
    for part in (_Tables.costs, _Tables.scores, _Tables.efficiency):
        yield from map(part, modes)
    yield Section(
        "Stages",
        "The reference scored 100 on these tests. Stub: the best that a constant or an echo of the input scored.",
        ["Stage", "Weight", "Visible tests", "Hidden tests", "Stub"],
        [[name, s["weight"], s["visible"], s["hidden"], s["stub"]] for name, s in data["stages"].items()],
    )


class _Tables:
    """Those of one mode, with the best model first."""

    def __init__(self, data: Data, job: PipelineJob, mode: Mode) -> None:
        self.labels, self.mode, self.under = job.config.labels, mode, f"under {MODE_NAMES[mode]}"
        self.stages, self.frontier, self.pass_mark = data["stages"], data["frontier"][mode], job.settings.pass_mark
        self.models = {place.name: data["models"][place.name][mode] for place in data["rankings"][mode]}

    def linked(self, name: str, *cells: Cell, **facets: str) -> list[Linked]:
        return linked({**scored_stages(name, self.mode), **facets}, *cells)

    def rewards(self) -> Section:
        def row(name: str, found: Data) -> Row:
            scores = self.linked(name, found["reward"], Amount(found["stage_reached"]))
            return [self.labels[name], *scores, found["efficiency"], found["reward"].n]

        title = f"Mean reward {self.under}"
        return table(
            title,
            f"Under {MODE_NAMES[self.mode]}, {_MEANINGS[self.mode]}. Out of 100, with 95% intervals over repeats. "
            "Reached: the last stage passed. Efficiency: an index of reward, progress, time and cost.",
            ["Model", "Reward", "Reached", "Efficiency", "Repeats"],
            [row(*each) for each in self.models.items()],
            Panel(title, [(self.labels[name], found["reward"]) for name, found in self.models.items()]),
            headline=True,
        )

    def completion(self) -> Section:
        lines = {name: {stage: s["completion"] for stage, s in m["stages"].items()} for name, m in self.models.items()}
        curves = [(self.labels[name], list(enumerate(line.values(), 1))) for name, line in lines.items()]
        return table(
            f"Completion by stage {self.under}",
            f"Percent of repeats that scored {percent(self.pass_mark)} or more. The figures have the intervals.",
            ["Model", *(f"{number} {stage}" for number, stage in enumerate(self.stages, 1))],
            [
                [self.labels[name], *(self.linked(name, e.value, stage=stage)[0] for stage, e in line.items())]
                for name, line in lines.items()
            ],
            *in_groups(Curves(f"Completion {self.under} (%)", "Stage", curves)),
            headline=True,
            shaded=True,
        )

    def scores(self) -> Section:
        return table(
            f"Score by stage {self.under}",
            "The mean on the hidden tests, out of 100.",
            ["Model", *self.stages],
            [
                [
                    self.labels[name],
                    *(self.linked(name, s["score"], stage=stage)[0] for stage, s in m["stages"].items()),
                ]
                for name, m in self.models.items()
            ],
        )

    def costs(self) -> Section:
        def row(name: str, found: Data) -> Row:
            cost = "unknown" if found["cost"] is None else dollars(found["cost"])
            spent = [Amount(found["tokens"], 0), Amount(found["seconds"])]
            frontier = yes_no(name in self.frontier)
            return [self.labels[name], *self.linked(name, found["reward"]), cost, *spent, frontier]

        points = [
            (self.labels[name], m["cost"], m["reward"]) for name, m in self.models.items() if m["cost"] is not None
        ]
        priced = any(cost for _, cost, _ in points)
        return table(
            f"Cost against reward {self.under}",
            "Means for one repeat. On the frontier, no other model earns as much for less, or more for as little.",
            ["Model", "Reward", "Cost", "Tokens", "Seconds", "Frontier"],
            [row(*each) for each in self.models.items()],
            Scatter(f"Mean reward {self.under}", "Dollars a repeat", points if priced else [], guide="frontier"),
        )

    def efficiency(self) -> Section:
        return table(
            f"Efficiency index {self.under}",
            "The mean of five parts, each out of 100 against the largest in this run. It changes with who else plays.",
            ["Model", "Index", "Stage reached", "Reward", "Time", "Cost", "Tokens"],
            [
                [self.labels[name], *self.linked(name, found["efficiency"], *found["efficiency_parts"].values())]
                for name, found in self.models.items()
            ],
        )
