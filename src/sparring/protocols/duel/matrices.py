"""The matrices of a duel's report: who met whose environments, in which domain, and who is like whom."""

import dataclasses
from collections.abc import Iterator

from sparring.protocols.duel.standings import COUNTED, SCORED, Standings, author_cell, counted, measured
from sparring.report.sections import Panel, Section
from sparring.results.tables import Row, linked, table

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
_CLOSEST = 5


def by_solver_and_author(duel: Standings) -> Iterator[Section]:
    for measure in ["difficulty", *duel.with_hints("lift")]:
        authors = {name: duel.authors[name]["by_solver"] for name in duel.places[measure]}
        rows: list[Row] = [
            [duel.label(s), *(measured(by[s], measure, model=s, author=a)[0] for a, by in authors.items())]
            for s in duel.solvers
        ]
        note = f"Each row is a solver, and each column one author's environments. {_MEANINGS[measure]}"
        note += " All plays are shown, also those that do not count in an author's scores."
        title = f"{measure.capitalize()} by solver and author"
        yield table(title, note, ["Solver", *authors], rows if authors else [], shaded=True)


def by_domain(duel: Standings) -> Iterator[Section]:
    domains = duel.data["domains"]
    if len(domains) < 2:
        return
    rows: list[Row] = [
        [duel.label(name), *(linked({**SCORED, "model": name, "domain": d}, s["by_domain"][d])[0] for d in domains)]
        for name, s in duel.solvers.items()
    ]
    yield table("Solve rate by domain", "", ["Solver", *domains], rows)
    for measure in ["difficulty", *duel.with_hints("lift")]:
        rows = [
            [name, *(counted(a["by_domain"][d], measure, author=name, domain=d)[0] for d in domains)]
            for name, a in duel.authors.items()
        ]
        rows.append(["All authors", *(counted(scores, measure, domain=d)[0] for d, scores in domains.items())])
        note = "Where an author has one environment in a domain, the interval is the whole range."
        yield table(f"{measure.capitalize()} by domain", note, ["Author", *domains], rows)


def margins(duel: Standings) -> Section:
    found = duel.data["margins"]
    order, overall = found["order"], found["overall"]

    def row(a: str) -> Row:
        plays = {**SCORED, **COUNTED, "model": a}
        against = [linked({**plays, "author": b}, found["pairs"][a].get(b))[0] for b in order]
        return [a, *linked({**plays, "own_environment": "no"}, overall[a]), *against]

    cycles = f" {len(found['cycles'])} of {found['triples']} triples of models beat each other in a circle."
    return table(
        "Margins",
        "The row's pass rate on the column's environments, less the reverse, in points. Above 0, the row wins."
        + cycles * bool(found["triples"]),
        ["Model", "Mean", *order],
        map(row, order),
        Panel("Mean margin (points)", [(name, overall[name]) for name in order]),
        shaded=True,
    )


def likeness(duel: Standings) -> Iterator[Section]:
    """A lone pair has no others to stand out from, so it gets its plain likeness."""
    kinds = duel.data["likeness"]
    lone = {kind: pairs[0] for kind, pairs in kinds.items() if len(pairs) == 1 and pairs[0]["raw"]}
    yield table(
        "Likeness of the pair",
        "From 0, nothing in common, to 100, the same. Designs are compared within a domain.",
        ["Alike in", "Pair", "Likeness"],
        [[_LIKENESS[kind], " and ".join(map(duel.label, p["pair"])), p["raw"]] for kind, p in lone.items()],
        Panel("Likeness (%)", [(kind.capitalize(), pair["raw"]) for kind, pair in lone.items()]),
    )
    design = next((kind for kind in ("plans", "code") if len(kinds[kind]) > 1), None)
    for kind, pairs in kinds.items():
        if len(pairs) < 2:
            continue
        excess = {frozenset(pair["pair"]): pair["centred"] for pair in pairs}
        played = kind == "trajectories"
        names = [name for name in (duel.solvers if played else duel.authors) if any(name in pair for pair in excess)]
        section = table(
            "Likeness of play" if played else f"Design likeness: {kind}",
            f"How much more alike two models are in {_LIKENESS[kind]} than each is to the others, in points."
            + " Designs are compared within a domain." * (not played),
            ["Model", *map(duel.label, names)],
            [
                [duel.label(a) if played else author_cell(a), *(excess.get(frozenset((a, b))) for b in names)]
                for a in names
            ],
        )
        if kind == design:
            closest = sorted(pairs, key=lambda pair: -pair["centred"].value)[:_CLOSEST]
            figure = Panel("The most alike pairs (points)", [(" and ".join(p["pair"]), p["centred"]) for p in closest])
            section = dataclasses.replace(section, panels=[figure], shaded=True)
        yield section


def harm_by_tier(duel: Standings) -> Section:
    helped = duel.data["helped"]
    actions, tiers = helped["median_actions"], helped["tiers"]
    members = "; ".join(f"{tier}: {', '.join(names)}" for tier, names in tiers.items())
    soon = ""
    if helped["broken_pairs"]:
        soon = (
            f" Where a hint broke a win, the median number of actions was {actions['hinted_failure']:g} in the failure "
            f"and {actions['unhinted_win']:g} in the win."
        )
    return table(
        "Whom hints harm",
        f"Of plays passed without the hint, the percent failed with it. Tiers go by solve rate ({members}).{soon}",
        ["Authors", *(f"{tier} solvers" for tier in tiers)],
        [[tier, *row.values()] for tier, row in helped["harm"].items() if any(row.values())],
    )
