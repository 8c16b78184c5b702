"""The tables and figures of a duel's report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sparring.protocols.duel.measures import TURNS
from sparring.report.sections import Pairs, Panel, Section, rank_range
from sparring.report.sentences import listed, rank_note
from sparring.results.tables import Linked, Row, linked, spaced, table

Data = Mapping[str, Any]
T = TypeVar("T")

PRODUCTIVITY = ("slots", "admitted", "yield", "repairs", "restarts")
_TITLES = {"difficulty": "Difficulty (%)", "lift": "Lift (points)"}
_MEANINGS = {
    "difficulty": "The percent of plays that it failed without the hint.",
    "lift": "The points that it gained with the hint; below 0, the hint did harm.",
}
_LIKENESS = {
    "plans": "the words of their plans",
    "code": "the names in their code",
    "sizes": "the lengths of their code and hints",
    "trajectories": "their commands as solvers",
}
_SAMPLED = (
    "Before it, only a small sample was played, on other seeds. So read the change in difficulty, which compares the "
    "same solvers, and not the gap between before and after."
)
_CLOSEST = 5


def environments(**facets: str) -> dict[str, str]:
    """The link to the cases of environments."""
    return {"kind": "environment", **facets}


def _pick(data: Data, *keys: str) -> list[Any]:
    return [data[key] for key in keys]


class Tables:
    """Lays out a report's data, whose numbers hold their links. `solvers` and `authors` are best first."""

    def __init__(self, data: Data, labels: Mapping[str, str], hinted: bool) -> None:
        self.data, self.labels, self.hinted = data, labels, hinted
        self.places = {measure: {p.name: p for p in places} for measure, places in data["rankings"].items()}
        self.solvers = {name: data["solvers"][name] for name in [*self.places["solve"], *data["solvers"]]}
        self.authors = {name: data["authors"][name] for name in [*self.places["difficulty"], *data["authors"]]}
        self.measures = ["difficulty", *self.with_hints("lift")]

    def sections(self) -> Iterator[Section]:
        """Most wanted first. A section with no rows is not shown."""
        yield from (self.best_solvers(), self.best_authors(), *map(self.by_solver_and_author, self.measures))
        yield from (*self.hints(), *self.countermove(), *self.other_ways_to_count(), self.margins())
        yield from (*self.likeness(), *self.by_domain(), self.harm_by_tier(), *self.inventory())

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def with_hints(self, *items: T) -> list[T]:
        return list(items) if self.hinted else []

    def ranking(self, title: str, group: Data, measure: str) -> Panel:
        return Panel(title, [(self.label(name), group[name][measure].cell) for name in self.places[measure]])

    def best_solvers(self) -> Section:
        measures = ["solve", *self.with_hints("hinted", "rescue", "harm")]

        def row(name: str, each: Data) -> Row:
            plays = f"{each['coverage']['scored']}/{each['coverage']['planned']}"
            return [self.label(name), rank_range(self.places["solve"].get(name)), *_pick(each, *measures), plays]

        return table(
            "Who solves best",
            "Percent, with 95% intervals over environments. Solve: passed without the hint."
            + " Rescue: of its failures, passed with the hint. Harm: of its passes, failed with it." * self.hinted
            + " Plays: how many were scored, out of those planned."
            + rank_note(self.places["solve"].values()),
            ["Solver", "Rank", *map(str.capitalize, measures), "Plays"],
            [row(*each) for each in self.solvers.items()],
            self.ranking("Solve rate without the hint (%)", self.solvers, "solve"),
            headline=True,
        )

    def best_authors(self) -> Section:
        def row(name: str, each: Data) -> Row:
            hard, helpful = (rank_range(self.places[measure].get(name)) for measure in _TITLES)
            hints = self.with_hints(helpful, *_pick(each, "lift", "fixed", "broken"))
            kept = Linked(f"{each['admitted']}/{each['slots']}", environments(author=name))
            return [name, hard, each["difficulty"], *hints, kept]

        left_out = " An author's own plays are left out, and so is an environment that no other solver won."
        return table(
            "Who sets the hardest tasks" + ", and who teaches best" * self.hinted,
            "Difficulty: plays failed without the hint."
            + " Lift: points gained with it, or fixed less broken." * self.hinted
            + f"{'' if self.data['own_plays_count'] else left_out} Yield: environments admitted of those asked for.",
            ["Author", "Rank", "Difficulty", *self.with_hints("Lift rank", "Lift", "Fixed", "Broken"), "Yield"],
            [row(*each) for each in self.authors.items()],
            *(self.ranking(title, self.authors, measure) for measure, title in _TITLES.items()),
            headline=True,
        )

    def by_solver_and_author(self, measure: str) -> Section:
        authors = {name: self.authors[name]["by_solver"] for name in self.places[measure]}
        rows = [[self.label(name), *(each[name][measure] for each in authors.values())] for name in self.solvers]
        note = f"Each row is a solver, and each column one author's environments. {_MEANINGS[measure]}"
        note += " All plays are shown, also those that do not count in an author's scores."
        title = f"{measure.capitalize()} by solver and author"
        return table(title, note, ["Solver", *authors], rows if authors else [], shaded=True)

    def hints(self) -> Iterator[Section]:
        placebo, turns = self.data["placebo"], ("fixed", "broken")
        if self.hinted:
            rows = [[name, *_pick(self.authors[name], *turns)] for name in self.places["lift"]]
            levels = [(name, [fixed.cell, broken.cell]) for name, fixed, broken in rows]
            floor = [(f"Placebo: {t} with no hint", placebo[t].cell) for t in turns if placebo and placebo[t].cell]
            noise = "The grey bands show chance: how often a second play with no hint changes the result."
            yield table(
                "Fixed against broken",
                "Of the plays on an author's environments: failed without the hint and passed with it (fixed), or the "
                f"reverse (broken). {noise if floor else 'Some change by chance: placebo = true measures how many.'}",
                ["Author", "Fixed", "Broken"],
                rows,
                Pairs("Plays that the hint turned (%)", ["Fixed by the hint", "Broken by it"], levels, marks=floor),
            )
        if placebo:
            hinted = self.with_hints(["With the hint", *_pick(self.data["overall"], *TURNS)])
            rows = [*hinted, ["Without it (placebo)", *_pick(placebo, *TURNS)]]
            note = "A second unhinted play also changes some results. Only what exceeds this is the hint's doing."
            columns = ["Second play", *map(str.capitalize, TURNS)]
            yield table("What noise alone would show", note, columns, rows, headline=True)

    def countermove(self) -> Iterator[Section]:
        if not (before := self.data["before_countermove"]):
            return
        authors = [(name, before["authors"][name], last) for name, last in self.authors.items()]

        def row(name: str, first: Data, last: Data) -> Row:
            difficulty = first["difficulty"], last["difficulty"], first["difficulty_change"]
            edits = linked(environments(author=name), *_pick(last["countermoves"], "code_changed", "hint_changed"))
            return [name, *difficulty, *self.with_hints(first["lift"], last["lift"]), *edits]

        def figure(key: str) -> Pairs:
            levels = [(name, [first[key].cell, last[key].cell]) for name, first, last in authors if last[key].cell]
            return Pairs(_TITLES[key], ["Before", "After"], levels)

        changes = [(name, change) for name, first, _ in authors if (change := first["difficulty_change"].cell)]
        lift, edits = self.with_hints("Lift before", "Lift after"), ["Code rewritten", "Hint rewritten"]
        yield table(
            "Before and after the countermove",
            "Each author saw how its environments were played, and could revise them. All other scores are those after "
            f"that. {_SAMPLED if before['sampled'] else 'The change in difficulty is paired, play by play.'}",
            ["Author", "Difficulty before", "Difficulty after", "Change", *lift, *edits],
            [row(*each) for each in authors],
            Panel("Change in difficulty (points)", changes),
            *map(figure, self.measures),
        )

    def other_ways_to_count(self) -> Iterator[Section]:
        def beside(title: str, note: str, key: str, words: str, headline: bool = False) -> Section:
            """Each of the authors' scores beside the one under `key`."""
            columns = [f"{measure.capitalize()}{suffix}" for measure in self.measures for suffix in ("", f" {words}")]
            rows = [
                [name, *(way[measure] for measure in self.measures for way in (each, each[key]))]
                for name, each in self.authors.items()
            ]
            return table(title, note, ["Author", *columns], rows, headline=headline)

        if unsolved := [name for name in self.data["unsolved"] if name not in self.data["left_out"]]:
            title, note = "Without the environments that nobody passed unhinted", f"They are: {listed(unsolved)}."
            yield beside(title, note, "without_unsolved", "without them", headline=True)
        if both := [name for name in self.solvers if name in self.authors]:
            title, note = (
                "Solvers, with their own environments left out",
                "A model may find its own environments easier.",
            )
            rows = [[name, *_pick(self.solvers[name], "solve", "solve_on_others")] for name in both]
            yield table(title, note, ["Solver", "Solve on all", "Solve on others'"], rows)
        if both and self.data["own_plays_count"]:
            yield beside("Authors, with their own plays left out", "", "without_own_plays", "without them")
        if self.data["left_out"] or (both and not self.data["own_plays_count"]):
            note = "As the published method counts: with an author's own plays, and environments that nobody else won."
            yield beside("Authors, on all plays", note, "all_plays", "on all")

    def margins(self) -> Section:
        order, overall, pairs, cycles, triples = _pick(
            self.data["margins"], "order", "overall", "pairs", "cycles", "triples"
        )
        note = "The row's pass rate on the column's environments, less the reverse, in points. Above 0, the row wins."
        note += f" {len(cycles)} of {triples} triples of models beat each other in a circle." * bool(triples)
        rows = [[name, overall[name], *map(pairs[name].get, order)] for name in order]
        figure = Panel("Mean margin (points)", [(name, overall[name].cell) for name in order])
        return table("Margins", note, ["Model", "Mean", *order], rows, figure, shaded=True)

    def likeness(self) -> Iterator[Section]:
        """A lone pair has no others to stand out from, so it gets its plain likeness."""
        kinds = self.data["likeness"]
        lone = {kind: pairs[0] for kind, pairs in kinds.items() if len(pairs) == 1 and pairs[0]["raw"]}
        yield table(
            "Likeness of the pair",
            "From 0, nothing in common, to 100, the same. Designs are compared within a domain.",
            ["Alike in", "Pair", "Likeness"],
            [[_LIKENESS[kind], " and ".join(map(self.label, p["pair"])), p["raw"]] for kind, p in lone.items()],
            Panel("Likeness (%)", [(kind.capitalize(), pair["raw"]) for kind, pair in lone.items()]),
        )
        drawn = next((kind for kind in ("plans", "code") if len(kinds[kind]) > 1), None)
        yield from (self.excess_likeness(kind, pairs, kind == drawn) for kind, pairs in kinds.items() if len(pairs) > 1)

    def excess_likeness(self, kind: str, pairs: Sequence[Data], drawn: bool) -> Section:
        excess, played = {frozenset(pair["pair"]): pair["centred"] for pair in pairs}, kind == "trajectories"
        names = [name for name in (self.solvers if played else self.authors) if any(name in pair for pair in excess)]
        heads = {name: self.label(name) if played else Linked(name, environments(author=name)) for name in names}
        closest = sorted(pairs, key=lambda pair: -pair["centred"].value)[:_CLOSEST]
        figure = Panel("The most alike pairs (points)", [(" and ".join(p["pair"]), p["centred"]) for p in closest])
        return table(
            "Likeness of play" if played else f"Design likeness: {kind}",
            f"How much more alike two models are in {_LIKENESS[kind]} than each is to the others, in points."
            + " Designs are compared within a domain." * (not played),
            ["Model", *map(self.label, names)],
            [[heads[a], *(excess.get(frozenset((a, b))) for b in names)] for a in names],
            *[figure] * drawn,
            shaded=drawn,
        )

    def by_domain(self) -> Iterator[Section]:
        if len(domains := self.data["domains"]) < 2:
            return
        rows = [[self.label(name), *each["by_domain"].values()] for name, each in self.solvers.items()]
        yield table("Solve rate by domain", "", ["Solver", *domains], rows)
        authors = [*((name, each["by_domain"]) for name, each in self.authors.items()), ("All authors", domains)]
        note = "Where an author has one environment in a domain, the interval is the whole range."
        for measure in self.measures:
            rows = [[name, *(each[domain][measure] for domain in domains)] for name, each in authors]
            yield table(f"{measure.capitalize()} by domain", note, ["Author", *domains], rows)

    def harm_by_tier(self) -> Section:
        tiers, harm, actions = _pick(self.data["helped"], "tiers", "harm", "median_actions")
        members = "; ".join(f"{tier}: {', '.join(names)}" for tier, names in tiers.items())
        note = f"Of plays passed without the hint, the percent failed with it. Tiers go by solve rate ({members})."
        if self.data["helped"]["broken_pairs"]:
            note += f" Where a hint broke a win, the median number of actions was {actions['hinted_failure']:g} in the "
            note += f"failure and {actions['unhinted_win']:g} in the win."
        rows = [[tier, *row.values()] for tier, row in harm.items() if any(row.values())]
        return table("Whom hints harm", note, ["Authors", *(f"{tier} solvers" for tier in tiers)], rows)

    def inventory(self) -> Iterator[Section]:
        def author(name: str, each: Data) -> Row:
            lost = [linked(environments(author=name, outcome=fate), each[fate])[0] for fate in ("dropped", "void")]
            return [name, *linked(environments(author=name), *_pick(each, *PRODUCTIVITY)), *lost]

        def flagged(each: Data) -> Row:
            name, seed, verdict = each["environment"], str(each["seed"]), each["audit"]
            audit = Linked(verdict or "none", verdict and {"kind": "audit", "environment": name})
            plays = Linked(seed, {"kind": "play", "environment": name, "seed": seed})
            return [Linked(name, environments(environment=name)), plays, audit, "no" if each["excluded"] else "yes"]

        def environment(name: str, each: Data) -> Row:
            status = [each["status"], *(f"countermove {spaced(fate)}" for fate in each["countermoves"])]
            status += ["left out of its author's scores"] * (name in self.data["left_out"])
            status += [f"level {each['level']}"] * bool(each["level"] and self.data["level"] != "adaptive")
            said = ", ".join(status) + f". {each['reason']}" * bool(each["reason"])
            facts = _pick(each, "author", "domain", "plain", *self.with_hints("hinted"))
            return [Linked(name, environments(environment=name)), *facts, said]

        note = "An environment that crashed in play is void, and counts against its author's yield."
        rows = [author(name, each) for name, each in self.authors.items() if each["designs"]]
        yield table("Authoring", note, ["Author", *map(str.capitalize, PRODUCTIVITY), "Dropped", "Void"], rows)
        note = (
            "Every model failed these in at least one condition. One is excluded only if the audit and you reject it."
        )
        columns = ["Environment", "Seed", "Audit", "Counts"]
        yield table("Flagged instances", note, columns, map(flagged, self.data["flagged"]))
        note = "Pass rates over all solvers. A name opens the environment's plan, source, hint, checks and revisions."
        columns = ["Environment", "Author", "Domain", "Plain", *self.with_hints("Hinted"), "Status"]
        yield table("Environments", note, columns, [environment(*each) for each in self.data["environments"].items()])
