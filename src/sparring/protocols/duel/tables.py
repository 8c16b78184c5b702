"""A duel's scores as the tables and figures of its report."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.report.sections import Cell, Panel, Section, rank_range

Scores = Mapping[str, Any]


def sections(data: Scores, labels: Mapping[str, str], hinted: bool) -> list[Section]:
    """All of them, most wanted first. A section with no rows is not shown."""
    tables = _Tables(data, labels, hinted)
    return [
        *tables.rankings(),
        *tables.controls(),
        *tables.breakdowns(),
        *tables.analyses(),
        *tables.inventory(),
    ]


def productivity_row(author: Scores) -> list[Cell]:
    return [author[key] for key in ("slots", "admitted", "yield", "repairs", "restarts")]


PRODUCTIVITY = ["Slots", "Admitted", "Yield", "Repairs", "Restarts"]


class _Tables:
    def __init__(self, data: Scores, labels: Mapping[str, str], hinted: bool) -> None:
        self.data, self.labels, self.hinted = data, labels, hinted
        self.places = {measure: {p.name: p for p in places} for measure, places in data["rankings"].items()}
        self.solvers = {name: data["solvers"][name] for name in [*self.places["solve"], *data["solvers"]]}
        self.authors = {name: data["authors"][name] for name in [*self.places["difficulty"], *data["authors"]]}

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def with_hints(self, *items: Any) -> list[Any]:
        return list(items) if self.hinted else []

    def rankings(self) -> Iterator[Section]:
        def panel(title: str, group: Scores, measure: str) -> Panel:
            return Panel(title, [(self.label(name), group[name][measure]) for name in self.places[measure]])

        def solver(name: str, s: Scores) -> list[Cell]:
            plays = f"{s['coverage']['scored']}/{s['coverage']['planned']}"
            effects = self.with_hints(s["hinted"], s["rescue"], s["harm"])
            return [self.label(name), rank_range(self.places["solve"].get(name)), s["solve"], *effects, plays]

        def author(name: str, a: Scores) -> list[Cell]:
            lift = self.with_hints(rank_range(self.places["lift"].get(name)), a["lift"], a["fixed"], a["broken"])
            return [
                name,
                rank_range(self.places["difficulty"].get(name)),
                a["difficulty"],
                *lift,
                f"{a['admitted']}/{a['slots']}",
            ]

        yield Section(
            "Who solves best",
            "Percent, with 95% intervals over environments. Solve: passed without the hint."
            + " Rescue: of its failures, passed with the hint. Harm: of its passes, failed with it." * self.hinted,
            ["Solver", "Rank", "Solve", *self.with_hints("Hinted", "Rescue", "Harm"), "Plays"],
            [solver(*each) for each in self.solvers.items()],
            [panel("Solve rate without the hint (%)", self.solvers, "solve")],
            headline=True,
        )
        yield Section(
            "Who sets the hardest tasks" + ", and who teaches best" * self.hinted,
            "Difficulty: plays failed without the hint."
            + " Lift: points gained with it, or fixed less broken." * self.hinted,
            ["Author", "Rank", "Difficulty", *self.with_hints("Rank", "Lift", "Fixed", "Broken"), "Yield"],
            [author(*each) for each in self.authors.items()],
            [
                panel("Difficulty (%)", self.authors, "difficulty"),
                panel("Lift (points)", self.authors, "lift"),
            ],
            headline=True,
        )

    def controls(self) -> Iterator[Section]:
        measures = ("fixed", "broken", "rescue", "harm")
        if placebo := self.data["placebo"]:
            seconds = [
                *self.with_hints(("With the hint", self.data["overall"])),
                ("Without it (placebo)", placebo),
            ]
            yield Section(
                "What noise alone would show",
                "A second unhinted play also turns some results. Only what exceeds this is the hint's doing.",
                ["Second play", *map(str.capitalize, measures)],
                [[title, *(scores[measure] for measure in measures)] for title, scores in seconds],
                headline=True,
            )
        if before := self.data["before_countermove"]:
            yield Section(
                "Before and after the countermove",
                "All other scores are those after it. Code and hint show how much of each the author changed.",
                [
                    "Author",
                    "Difficulty before",
                    "after",
                    "change",
                    *self.with_hints("Lift before", "after"),
                    "Code",
                    "Hint",
                ],
                [
                    [
                        *(name, first["difficulty"], a["difficulty"], first["difficulty_change"]),
                        *self.with_hints(first["lift"], a["lift"]),
                        *(a["countermoves"]["code_changed"], a["countermoves"]["hint_changed"]),
                    ]
                    for name, a in self.authors.items()
                    if (first := before["authors"][name])
                ],
            )
        if unsolved := self.data["unsolved"]:
            yield self._authors_when(
                "Without the environments that nobody passed unhinted",
                f"These may hide a password, so read them: {', '.join(unsolved)}.",
                "without_unsolved",
                headline=True,
            )
        if both := self.solvers.keys() & self.authors.keys():
            yield Section(
                "Solvers, with their own environments left out",
                "",
                ["Solver", "Solve, on all", "on others'"],
                [[name, s["solve"], s["solve_on_others"]] for name, s in self.solvers.items() if name in both],
            )
            yield self._authors_when("Authors, with their own plays left out", "", "without_own_plays")

    def _authors_when(self, title: str, note: str, key: str, headline: bool = False) -> Section:
        return Section(
            title,
            note,
            ["Author", "Difficulty, with", "without", *self.with_hints("Lift, with", "without")],
            [
                [name, a["difficulty"], a[key]["difficulty"], *self.with_hints(a["lift"], a[key]["lift"])]
                for name, a in self.authors.items()
            ],
            headline=headline,
        )

    def breakdowns(self) -> Iterator[Section]:
        domains, measures = list(self.data["domains"]), ["difficulty", *self.with_hints("lift")]
        for measure in measures:
            yield Section(
                f"{measure.capitalize()} by solver and author",
                "Each column is one author's environments.",
                ["Solver", *self.authors],
                [[self.label(s), *(a["by_solver"][s][measure] for a in self.authors.values())] for s in self.solvers],
            )
        rows: list[list[Cell]] = [
            [self.label(name), *(s["by_domain"][d] for d in domains)] for name, s in self.solvers.items()
        ]
        yield Section("Solve rate by domain", "", ["Solver", *domains], rows)
        for measure in measures:
            rows = [[name, *(a["by_domain"][d][measure] for d in domains)] for name, a in self.authors.items()]
            rows.append(["All authors", *(self.data["domains"][d][measure] for d in domains)])
            note = "Where an author has one environment in a domain, the interval is the whole range."
            yield Section(f"{measure.capitalize()} by domain", note, ["Author", *domains], rows)

    def analyses(self) -> Iterator[Section]:
        margins, helped = self.data["margins"], self.data["helped"]
        yield Section(
            "Margins",
            "The row's pass rate on the column's environments, less the reverse. "
            f"{len(margins['cycles'])} of {margins['triples']} triples of models form a cycle.",
            ["Model", "Mean", *margins["order"]],
            [[a, margins["mean"][a], *map(margins["pairs"][a].get, margins["order"])] for a in margins["order"]],
        )
        alike: dict[tuple[str, str], dict[str, Cell]] = {}
        for kind, pairs in self.data["likeness"].items():
            for pair in pairs if len(pairs) > 1 else ():  # a lone pair has no others to stand out from
                alike.setdefault(tuple(sorted(pair["pair"])), {})[kind] = pair["centred"]
        kinds = [kind for kind in self.data["likeness"] if any(kind in row for row in alike.values())]
        yield Section(
            "Likeness",
            "How much more alike two models are than each is to the others, in points: as authors within a domain, "
            "and as solvers in their trajectories.",
            ["Pair", *map(str.capitalize, kinds)],
            [[" and ".join(map(self.label, pair)), *map(row.get, kinds)] for pair, row in alike.items()],
        )
        actions, tiers = helped["median_actions"], helped["tiers"]
        members = "; ".join(f"{tier}: {', '.join(names)}" for tier, names in tiers.items())
        soon = ""
        if helped["broken_pairs"]:
            soon = (
                f" Where a hint broke a win, the failure took a median of {actions['hinted_failure']:g} actions, "
                f"and the win {actions['unhinted_win']:g}."
            )
        yield Section(
            "Whom hints harm",
            f"Harm by tier ({members}).{soon}",
            ["Authors", *(f"{tier} solvers" for tier in tiers)],
            [[tier, *row.values()] for tier, row in helped["harm"].items() if any(row.values())],
        )

    def inventory(self) -> Iterator[Section]:
        yield Section(
            "Authoring",
            "An environment that crashed in play is void, and counts against its author's yield.",
            ["Author", *PRODUCTIVITY, "Dropped", "Void"],
            [[name, *productivity_row(a), a["dropped"], a["void"]] for name, a in self.authors.items() if a["designs"]],
        )
        yield Section(
            "Flagged instances",
            "Every model failed these in at least one condition. One is excluded only if the audit and you reject it.",
            ["Environment", "Seed", "Audit", "Counts"],
            [
                [f["environment"], str(f["seed"]), f["audit"] or "none", "no" if f["excluded"] else "yes"]
                for f in self.data["flagged"]
            ],
        )
        yield Section(
            "Environments",
            "Pass rates over all solvers.",
            ["Environment", "Author", "Domain", "Plain", *self.with_hints("Hinted"), "Status"],
            [
                [name, e["author"], e["domain"], e["plain"], *self.with_hints(e["hinted"]), _status(e)]
                for name, e in self.data["environments"].items()
            ],
        )


def _status(environment: Scores) -> str:
    moves = [f"countermove {fate.replace('_', ' ')}" for fate in environment["countermoves"]]
    return ", ".join([environment["status"], *moves]) + (f". {environment['reason']}" if environment["reason"] else "")
