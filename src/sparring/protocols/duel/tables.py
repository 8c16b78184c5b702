"""A duel's scores as the tables and figures of its report."""

from collections.abc import Iterator, Mapping

from sparring.protocols.duel import matrices
from sparring.protocols.duel.standings import (
    COUNTED,
    ENVIRONMENTS,
    FIRST_ROUND,
    SCORED,
    Scores,
    Standings,
    author_cell,
    counted,
    environment_cell,
    measured,
)
from sparring.report.evidence import Where
from sparring.report.sections import Pairs, Panel, Section, rank_range
from sparring.report.sentences import listed
from sparring.results.tables import Linked, Row, linked, spaced, table

PRODUCTIVITY = ["Slots", "Admitted", "Yield", "Repairs", "Restarts"]
_RANKS = " After a rank come the ranks that the data allow."
_SAMPLED = (
    "Before it, only a small sample was played, on other seeds. So read the change in difficulty, which compares the "
    "same solvers, and not the gap between before and after."
)


def sections(data: Scores, labels: Mapping[str, str], hinted: bool) -> list[Section]:
    """All of them, most wanted first. A section with no rows is not shown."""
    duel = Standings(data, labels, hinted)
    return [
        _solvers(duel),
        _authors(duel),
        *matrices.by_solver_and_author(duel),
        *_hints(duel),
        *_countermove(duel),
        *_left_out(duel),
        matrices.margins(duel),
        *matrices.likeness(duel),
        *matrices.by_domain(duel),
        matrices.harm_by_tier(duel),
        *_inventory(duel),
    ]


def productivity_row(name: str, author: Scores) -> Row:
    counts = [author[key] for key in ("slots", "admitted", "yield", "repairs", "restarts")]
    return [name, *linked({**ENVIRONMENTS, "author": name}, *counts)]


def _ranking(duel: Standings, title: str, group: Scores, measure: str) -> Panel:
    return Panel(title, [(duel.label(name), group[name][measure]) for name in duel.places[measure]])


def _solvers(duel: Standings) -> Section:
    def row(name: str, s: Scores) -> Row:
        scores = measured(s, "solve", *duel.with_hints("hinted", "rescue", "harm"), model=name)
        plays = f"{s['coverage']['scored']}/{s['coverage']['planned']}"
        return [duel.label(name), rank_range(duel.places["solve"].get(name)), *scores, plays]

    return table(
        "Who solves best",
        "Percent, with 95% intervals over environments. Solve: passed without the hint."
        + " Rescue: of its failures, passed with the hint. Harm: of its passes, failed with it." * duel.hinted
        + f" Plays: scored of planned.{_RANKS}",
        ["Solver", "Rank", "Solve", *duel.with_hints("Hinted", "Rescue", "Harm"), "Plays"],
        [row(*each) for each in duel.solvers.items()],
        _ranking(duel, "Solve rate without the hint (%)", duel.solvers, "solve"),
        headline=True,
    )


def _authors(duel: Standings) -> Section:
    def row(name: str, a: Scores) -> Row:
        hard, helpful = (rank_range(duel.places[measure].get(name)) for measure in ("difficulty", "lift"))
        hints: Row = [helpful, *counted(a, "lift", "fixed", "broken", author=name)] if duel.hinted else []
        kept = Linked(f"{a['admitted']}/{a['slots']}", author_cell(name).where)
        return [name, hard, *counted(a, "difficulty", author=name), *hints, kept]

    return table(
        "Who sets the hardest tasks" + ", and who teaches best" * duel.hinted,
        "Difficulty: plays failed without the hint."
        + " Lift: points gained with it, or fixed less broken." * duel.hinted
        + " An author's own plays are left out, and so is an environment that no other solver won."
        * (not duel.data["own_plays_count"])
        + " Yield: environments admitted of those asked for.",
        ["Author", "Rank", "Difficulty", *duel.with_hints("Lift rank", "Lift", "Fixed", "Broken"), "Yield"],
        [row(*each) for each in duel.authors.items()],
        _ranking(duel, "Difficulty (%)", duel.authors, "difficulty"),
        _ranking(duel, "Lift (points)", duel.authors, "lift"),
        headline=True,
    )


def _hints(duel: Standings) -> Iterator[Section]:
    placebo, turns, rates = duel.data["placebo"], ("fixed", "broken"), ("rescue", "harm")
    if duel.hinted:
        authors = {name: duel.authors[name] for name in duel.places["lift"]}
        floor = [(f"Placebo: {turn} with no hint", placebo[turn]) for turn in turns if placebo and placebo[turn]]
        noise = "The grey bands are the placebo's floor: what a second play turns with no hint, over all authors."
        yield table(
            "Fixed against broken",
            "Of the plays on an author's environments: failed without the hint and passed with it (fixed), or the "
            f"reverse (broken). {noise if floor else 'Chance alone turns some: placebo = true measures how many.'}",
            ["Author", "Fixed", "Broken"],
            [[name, *counted(a, *turns, author=name)] for name, a in authors.items()],
            Pairs(
                "Plays that the hint turned (%)",
                ["Fixed by the hint", "Broken by it"],
                [(name, [a[turn] for turn in turns]) for name, a in authors.items()],
                marks=floor,
            ),
        )
    if placebo:
        hinted: Row = ["With the hint", *measured(duel.data["overall"], *turns, *rates)]
        yield table(
            "What noise alone would show",
            "A second unhinted play also turns some results. Only what exceeds this is the hint's doing.",
            ["Second play", *map(str.capitalize, (*turns, *rates))],
            [*duel.with_hints(hinted), ["Without it (placebo)", *measured(placebo, *turns, *rates, second="placebo")]],
            headline=True,
        )


def _countermove(duel: Standings) -> Iterator[Section]:
    if not (before := duel.data["before_countermove"]):
        return
    authors = {name: (before["authors"][name], after) for name, after in duel.authors.items()}
    measures = ["difficulty", *duel.with_hints("lift")]

    def row(name: str, first: Scores, last: Scores) -> Row:
        def both(measure: str) -> Row:
            return [*linked({**plays, **FIRST_ROUND}, first[measure]), *counted(last, measure, author=name)]

        plays = {"kind": "play", **COUNTED, "author": name}
        change = linked(plays, first["difficulty_change"])
        edits = linked(
            {**ENVIRONMENTS, "author": name}, *map(last["countermoves"].get, ("code_changed", "hint_changed"))
        )
        return [name, *both("difficulty"), *change, *(both("lift") if duel.hinted else ()), *edits]

    def figure(title: str, measure: str) -> Pairs:
        levels = [(name, [first[measure], last[measure]]) for name, (first, last) in authors.items() if last[measure]]
        return Pairs(title, ["Before", "After"], levels)

    changes = [(name, change) for name, (first, _) in authors.items() if (change := first["difficulty_change"])]
    yield table(
        "Before and after the countermove",
        "Each author saw how its environments were played, and could revise them. All other scores are those after "
        f"that. {_SAMPLED if before['sampled'] else 'The change in difficulty is paired, play by play.'}",
        [
            *("Author", "Difficulty before", "Difficulty after", "Change"),
            *duel.with_hints("Lift before", "Lift after"),
            *("Code rewritten", "Hint rewritten"),
        ],
        [row(name, *both) for name, both in authors.items()],
        Panel("Change in difficulty (points)", changes),
        *map(figure, ("Difficulty (%)", "Lift (points)"), measures),
    )


def _left_out(duel: Standings) -> Iterator[Section]:
    measures = ["difficulty", *duel.with_hints("lift")]

    def authors_when(title: str, note: str, key: str, words: str, facets: Where | None, headline: bool) -> Section:
        """Each headline score beside the one under `key`, whose plays have these facets, where facets can say."""

        def beside(name: str, a: Scores, measure: str) -> Row:
            other: Row = [a[key][measure]] if facets is None else measured(a[key], measure, author=name, **facets)
            return [*counted(a, measure, author=name), *other]

        columns = [f"{measure.capitalize()}{suffix}" for measure in measures for suffix in ("", f" {words}")]
        rows = [[name, *(cell for m in measures for cell in beside(name, a, m))] for name, a in duel.authors.items()]
        return table(title, note, ["Author", *columns], rows, headline=headline)

    if unsolved := [name for name in duel.data["unsolved"] if name not in duel.data["left_out"]]:
        title, note = "Without the environments that nobody passed unhinted", f"They are: {listed(unsolved)}."
        yield authors_when(title, note, "without_unsolved", "without them", None, headline=True)
    if both := duel.solvers.keys() & duel.authors.keys():
        yield table(
            "Solvers, with their own environments left out",
            "A model may find its own environments easier.",
            ["Solver", "Solve on all", "Solve on others'"],
            [
                [
                    name,
                    *measured(s, "solve", model=name),
                    *measured(s, "solve_on_others", model=name, own_environment="no"),
                ]
                for name, s in duel.solvers.items()
                if name in both
            ],
        )
    if both and duel.data["own_plays_count"]:
        title, others = "Authors, with their own plays left out", {"own_environment": "no"}
        yield authors_when(title, "", "without_own_plays", "without them", others, headline=False)
    if duel.data["left_out"] or (both and not duel.data["own_plays_count"]):
        note = "As the published method counts: with an author's own plays, and environments that nobody else won."
        yield authors_when("Authors, on all plays", note, "all_plays", "on all", {}, headline=False)


def _inventory(duel: Standings) -> Iterator[Section]:
    def author(name: str, a: Scores) -> Row:
        lost = [linked({**ENVIRONMENTS, "author": name, "outcome": fate}, a[fate])[0] for fate in ("dropped", "void")]
        return [*productivity_row(name, a), *lost]

    def flagged(f: Scores) -> Row:
        name = f["environment"]
        audit = Linked(f["audit"] or "none", {"kind": "audit", "environment": name} if f["audit"] else None)
        seed = Linked(str(f["seed"]), {"kind": "play", "environment": name, "seed": str(f["seed"])})
        return [environment_cell(name), seed, audit, "no" if f["excluded"] else "yes"]

    def environment(name: str, e: Scores) -> Row:
        rates = linked({**SCORED, "environment": name}, e["plain"], *duel.with_hints(e["hinted"]))
        return [environment_cell(name), e["author"], e["domain"], *rates, _status(e, name in duel.data["left_out"])]

    yield table(
        "Authoring",
        "An environment that crashed in play is void, and counts against its author's yield.",
        ["Author", *PRODUCTIVITY, "Dropped", "Void"],
        [author(name, a) for name, a in duel.authors.items() if a["designs"]],
    )
    yield table(
        "Flagged instances",
        "Every model failed these in at least one condition. One is excluded only if the audit and you reject it.",
        ["Environment", "Seed", "Audit", "Counts"],
        map(flagged, duel.data["flagged"]),
    )
    yield table(
        "Environments",
        "Pass rates over all solvers. A name opens the environment's plan, source, hint, checks and revisions.",
        ["Environment", "Author", "Domain", "Plain", *duel.with_hints("Hinted"), "Status"],
        [environment(*each) for each in duel.data["environments"].items()],
    )


def _status(environment: Scores, left_out: bool) -> str:
    moves = [f"countermove {spaced(fate)}" for fate in environment["countermoves"]]
    moves += ["left out of its author's scores"] * left_out
    return ", ".join([environment["status"], *moves]) + (f". {environment['reason']}" if environment["reason"] else "")
