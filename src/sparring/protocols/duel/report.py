"""A duel's findings. Each number is made with the link to its plays, which the tables keep and result.json drops."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from sparring.engine.scores import Score
from sparring.protocols.duel import analyses, precision, summary
from sparring.protocols.duel.layout import DuelResults
from sparring.protocols.duel.measures import HINT_EFFECTS, SOLVE, TURNS, cell, cells, estimate, grouped, units
from sparring.protocols.duel.scores import Plays
from sparring.protocols.duel.story import Story
from sparring.protocols.duel.tables import Tables
from sparring.report.result import Findings, Headline
from sparring.report.sentences import listed
from sparring.results.commands import run_again
from sparring.results.edges import Edges, Wording, shown
from sparring.results.results import Items
from sparring.results.tables import Linked, Row, table, unlinked
from sparring.stats.intervals import Estimate, contrast
from sparring.stats.ranks import Place, ranking
from sparring.stats.rates import share_of

_OF_AUTHORS = ("difficulty", "lift")


def findings(results: DuelResults) -> Findings:
    plays, labels = Plays(results), results.config.labels
    data = unlinked(linked := _data(plays))
    solve, tables = (
        {name: each["solve"] for name, each in data["solvers"].items()},
        Tables(linked, labels, results.config.settings.hinted),
    )
    standing = plays.scored.standing("solve rate", data["rankings"]["solve"])
    found = Findings(
        "Environment duel",
        data,
        list(summary.summary(data, labels)),
        list(tables.sections()),
        [*summary.warnings(data, plays), *plays.warnings],
        faulty=all(story.status == "rejected" for story in plays.stories),
        headline=Headline(
            "Solve rate (%)", solve, ["duel.play"], evidence=plays.scored.evidence, attempts=plays.scored.scores
        ),
        conclusion=standing.conclusion() if standing else None,
        about="Models solve text games that authors wrote, and a program decides who won.",
    )
    return _by_level(found, plays, tables) if results.config.settings.adaptive else found


def _by_level(found: Findings, plays: Plays, tables: Tables) -> Findings:
    """Solvers meet different levels in adaptive play, so they are compared by level and not by their pass rates."""
    own = {name: plays.played.where(model=name) for name in plays.solvers}
    longer = run_again(plays.played, seeds=2 * len(plays.layout.seeds))
    wording = Wording("Level at which half are won", "wins {}", "play", longer)
    edges, solvers = Edges(own, wording, ladder="environment"), found.data["solvers"]
    for name, solver in solvers.items():
        solver |= edges.of(name) | {"level_by_environment": edges.by_ladder[name], "beyond": edges.beyond[name]}
    found.data["ratios"] = edges.ratios
    found.conclusion = edges.conclusion(_how_to_go_higher(plays, edges.beyond.get(next(iter(edges.ranked), ""), {})))
    found.summary = [*edges.details(), *found.summary] if edges.ranked else found.summary
    rows: list[Row] = [
        [name, *(each.where(model=s).link(shown(edges.by_ladder[s].get(name), name in edges.beyond[s])) for s in own)]
        for name, each in plays.played.by("environment").items()
    ]
    note = "A level means something else in each environment, so a solver's level is the geometric mean of its column."
    found.sections = [
        *edges.sections({name: solver["coverage"]["planned"] for name, solver in solvers.items()}),
        table("Level by environment", note, ["Environment", *map(tables.label, own)], rows),
        *tables.hints(),
        *tables.inventory(),
    ]
    levels = dict.fromkeys(own) | edges.measured
    found.headline = Headline(wording.title, levels, ["duel.play"], shares=False, evidence=plays.played.evidence)
    return found


def _how_to_go_higher(plays: Plays, reached: Mapping[str, int]) -> str:
    """The advice for a solver that has outgrown these levels of these environments."""
    top, stories = plays.layout.settings.max_level, [story for story in plays.admitted if story.name in reached]
    if stuck := [story.name for story in stories if reached[story.name] >= story.highest_sound_level]:
        return (
            "Use harder environments, or a policy.py that wins higher levels. More plays would not find its level, "
            f"since no higher level of {listed(stuck)} could be proven sound."
        )
    higher = {"max_level": 2 * top} if top in reached.values() else {}
    return f"To find its level, {run_again(plays.played, seeds=2 * len(plays.layout.seeds), **higher)}."


def items(results: DuelResults) -> dict[str, Items]:
    """The unhinted plays, named by the environment, its code and the seed."""
    return {name: {} for name in results.config.models} | Plays(results).played.items()


def _data(plays: Plays) -> dict[str, Any]:
    layout, settings, scored = plays.layout, plays.layout.settings, plays.scored
    each, models = scored.by("environment"), layout.players or layout.solvers
    names = {layout.names[model] for model in models}
    unsolved = [name for name, own in each.items() if {s.value for s in own if s.model in names} == {0}]
    left_out = [name for name, own in each.items() if not own.where(counts_for_author="yes")]
    obstructed, solvers = analyses.obstructed_authors(plays), scored.ranking()
    rankings = {key: [] if any(obstructed.values()) else _rank_authors(plays, key) for key in _OF_AUTHORS}
    if settings.adaptive:
        solvers, rankings["difficulty"] = [], []
    widest = precision.widest(scored.scores, settings.hinted) if settings.precision else None
    reached = widest is not None and widest <= (settings.precision or 0)
    return {
        "level": settings.level,
        "overall": cells(scored, "solve", *HINT_EFFECTS),
        "solvers": {name: _solver(plays, name, set(left_out)) for name in plays.solvers},
        "authors": {name: _author(plays, name, set(left_out), set(unsolved)) for name in plays.authors},
        "rankings": {"solve": solvers, **rankings},
        "domains": {domain: cells(plays.counted.where(domain=domain), *_OF_AUTHORS) for domain in plays.domains},
        "before_countermove": _before(plays) if any(story.revisions for story in plays.stories) else None,
        "placebo": cells(scored, *TURNS, second="placebo") if settings.placebo else None,
        "margins": analyses.margins(plays),
        "likeness": analyses.likeness(plays),
        "helped": analyses.who_is_helped(plays, [place.name for place in solvers]),
        "unsolved": unsolved,
        "left_out": left_out,
        **obstructed,
        "own_plays_count": settings.is_published or len(plays.solvers) == 1,
        "flagged": [
            {
                "environment": story.name,
                "seed": seed,
                "audit": story.audits[seed].verdict if seed in story.audits else None,
                "excluded": (story.name, seed) in plays.excluded,
            }
            for story in plays.admitted
            for seed in story.rounds[story.standing].flagged(story.plays, models)
            if not settings.adaptive
        ],
        "environments": {story.name: _environment(story, each.get(story.name)) for story in plays.stories},
        "precision": settings.precision and {"wanted": settings.precision, "widest": widest, "reached": reached},
    }


def _outside(scores: DuelResults, environments: set[str]) -> list[Score]:
    return [score for score in scores if score.tags["environment"] not in environments]


def _solver(plays: Plays, name: str, left_out: set[str]) -> dict[str, Any]:
    own, played = plays.scored.where(model=name), plays.played.where(model=name).units.values()
    unproven = {(story.name, seed) for story in plays.admitted for seed in story.rounds[story.standing].unproven}
    to_play = sum(story.status in ("admitted", "pending") for story in plays.stories)
    planned = to_play * len(plays.layout.seeds) - len({*plays.excluded, *unproven})
    count, passes = sum(map(len, played)), sum(map(sum, played))
    # The pass rate if every missing play were lost, and if every one were won.
    bounds = [passes / planned, (passes + planned - count) / planned] if planned else None
    return {
        **cells(own, "solve", *HINT_EFFECTS),
        "solve_on_others": cell(own.where(own_environment="no"), "solve"),
        "solve_on_counted": estimate(_outside(own, left_out), "solve"),
        "by_domain": {domain: cell(own.where(domain=domain), "solve") for domain in plays.domains},
        "placebo": cells(own, *TURNS, second="placebo") if plays.layout.settings.placebo else None,
        "coverage": {"planned": planned, "played": count, "scored": len(own), "bounds": bounds},
    }


def _author(plays: Plays, name: str, left_out: set[str], unsolved: set[str]) -> dict[str, Any]:
    counted, every = plays.counted.where(author=name), plays.scored.where(author=name)
    stories = [story for story in plays.stories if story.author == name]
    statuses = Counter(story.status for story in stories)
    return {
        **cells(counted, "difficulty", *HINT_EFFECTS),
        "left_out": sum(story.name in left_out for story in stories),
        "all_plays": cells(every, *_OF_AUTHORS),
        "without_own_plays": cells(every.where(own_environment="no"), *_OF_AUTHORS),
        "without_unsolved": {key: estimate(_outside(counted, unsolved), key) for key in _OF_AUTHORS},
        "by_solver": {solver: cells(every.where(model=solver), *_OF_AUTHORS) for solver in plays.solvers},
        "by_domain": {domain: cells(counted.where(domain=domain), *_OF_AUTHORS) for domain in plays.domains},
        **productivity(stories),
        **{status: statuses[status] for status in ("dropped", "rejected", "void", "pending")},
        "countermoves": analyses.how_much_revised(stories),
    }


def productivity(stories: Sequence[Story]) -> dict[str, Any]:
    """An author's yield over its finished slots, and the repairs and restarts that they took."""
    admitted = [story.status == "admitted" for story in stories if story.status != "pending"]
    entries = [story.entry.designs for story in stories if story.entry]
    return {
        "yield": share_of(admitted),
        "repairs": sum(max(0, len(design.drafts) - 1) for designs in entries for design in designs),
        "restarts": sum(len(designs) - 1 for designs in entries),
        "designs": Counter(sorted(design.fate for designs in entries for design in designs)),
        "slots": len(stories),
        "admitted": sum(admitted),
    }


def _rank_authors(plays: Plays, measure: str) -> list[Place]:
    """Two authors share no environment, so their estimates are independent."""
    authors = plays.counted.by("author")

    def gap(first: str, second: str, level: float) -> Estimate | None:
        a, b = estimate(authors[first], measure, level), estimate(authors[second], measure, level)
        return contrast(a, b) if a and b else None

    return ranking({name: found.value for name, own in authors.items() if (found := estimate(own, measure))}, gap)


def _before(plays: Plays) -> dict[str, Any]:
    """The first round's scores. An author's are on the environments and solvers that count in its final ones."""
    before, sampled = plays.all.where(before_countermove="yes"), any(story.scouted for story in plays.admitted)

    def place(score: Score) -> tuple[str, ...]:
        """A play is set against the same one after the countermove, or a scout's against all of that solver's."""
        return score.tags["environment"], score.model, "" if sampled else score.item

    def of_author(name: str) -> dict[str, Linked]:
        first, last = before.where(author=name, counts_for_author="yes"), dict[tuple[str, ...], list[float]]()
        for score in plays.counted.where(author=name):
            last.setdefault(place(score), []).append(score.value or 0)
        paired = [score for score in first if score.value is not None and place(score) in last]
        after = {unit or "": [fmean(last[place(s)]) for s in own] for unit, own in grouped(paired, "unit").items()}
        change = first.link(SOLVE.difference(units(paired, "solve"), after))
        return {**cells(first, *_OF_AUTHORS), "difficulty_change": change}

    return {
        "sampled": sampled,
        "overall": cells(before, "solve", *HINT_EFFECTS),
        "solvers": {name: cells(before.where(model=name), "solve", *HINT_EFFECTS) for name in plays.solvers},
        "authors": {name: of_author(name) for name in plays.authors},
    }


def _environment(story: Story, scored: DuelResults | None) -> dict[str, Any]:
    def rate(measure: str) -> Linked | None:
        found, where = cell(scored, measure) if scored else (None, None)
        return Linked(found.value, where) if isinstance(found, Estimate) else None

    return {
        "author": story.author,
        "domain": story.domain,
        "status": story.status,
        "level": story.level,
        "reason": story.reason,
        "plain": rate("solve"),
        "hinted": rate("hinted"),
        "countermoves": [revision.fate for revision in story.revisions],
        "unproven_seeds": story.rounds[-1].unproven if story.rounds else [],
    }
