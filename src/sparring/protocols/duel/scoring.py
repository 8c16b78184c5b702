"""A duel's scores, as the data of result.json."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sparring.protocols.duel import analyses, obstruction, precision
from sparring.protocols.duel.board import Board
from sparring.protocols.duel.grid import Grid
from sparring.protocols.duel.history import History
from sparring.protocols.duel.records import Entry
from sparring.protocols.duel.settings import DuelSettings
from sparring.stats.intervals import Estimate, Share, contrast, paired_change, share
from sparring.stats.ranks import Place, ranking


def score(board: Board, settings: DuelSettings, excluded: Sequence[tuple[str, int]]) -> dict[str, Any]:
    rankings = _rankings(board)
    revised = any(history.revisions for history in board.histories)
    counted = board.grid.where(board.counted)
    return {
        "overall": {"solve": board.grid.solve(), **_hint_effects(board.grid)},
        "solvers": {name: _solver(board, name, settings) for name in board.solvers},
        "authors": {name: _author(board, name) for name in board.authors},
        "rankings": rankings,
        "domains": {domain: _pair(counted.only(board.within(domain))) for domain in board.domains},
        "before_countermove": _before(board) if revised else None,
        "placebo": _noise(board.placebo) if settings.placebo else None,
        "margins": analyses.margins(board),
        "likeness": analyses.likeness(board),
        "helped": analyses.who_is_helped(board, [place.name for place in rankings["solve"]]),
        "unsolved": [history.name for history, nobody in zip(board.scored, board.unsolved, strict=True) if nobody],
        "left_out": [history.name for history, out in zip(board.scored, board.uncounted, strict=True) if out],
        "unreviewed_authors": obstruction.unreviewed_authors(board),
        "vetoed_authors": obstruction.vetoed_authors(board),
        "own_plays_count": settings.is_published or len(board.solvers) == 1,
        "flagged": [
            _flag(history, seed, (history.name, seed) in excluded)
            for history, round_ in zip(board.scored, board.rounds, strict=True)
            for seed in round_.flagged
        ],
        "environments": _environments(board),
        "precision": _precision(board, settings) if settings.precision else None,
    }


def _precision(board: Board, settings: DuelSettings) -> dict[str, Any]:
    authors = [history.author for history in board.scored]
    widest = precision.widest(board.grid, authors, settings.hinted, board.counted)
    reached = widest is not None and widest <= (settings.precision or 0)
    return {"wanted": settings.precision, "widest": widest, "reached": reached}


def _pair(grid: Grid) -> dict[str, Estimate | None]:
    return {"difficulty": grid.difficulty(), "lift": grid.lift()}


def _noise(grid: Grid) -> dict[str, Estimate | None]:
    return {"fixed": grid.fixed(), "broken": grid.broken(), "rescue": grid.rescue(), "harm": grid.harm()}


def _hint_effects(grid: Grid) -> dict[str, Estimate | None]:
    return {"hinted": grid.hinted(), "lift": grid.lift(), **_noise(grid)}


def _solver(board: Board, name: str, settings: DuelSettings) -> dict[str, Any]:
    grid, column = board.solver(name), board.solvers.index(name)
    played, planned = board.played[:, column], board.planned
    count, passes = int((~np.isnan(played)).sum()), int(np.nansum(played))
    return {
        "solve": grid.solve(),
        **_hint_effects(grid),
        "solve_on_others": grid.only(~board.by(name)).solve(),
        "solve_on_counted": grid.only(~board.uncounted).solve(),
        "by_domain": {domain: grid.only(board.within(domain)).solve() for domain in board.domains},
        "placebo": _noise(board.placebo.only(solvers=[column])) if settings.placebo else None,
        "coverage": {
            "planned": planned,
            "played": count,
            "scored": int((~np.isnan(grid.plain)).sum()),
            # The pass rate if every missing play were lost, and if every one were won.
            "bounds": [passes / planned, (passes + planned - count) / planned] if planned else None,
        },
    }


def _author(board: Board, name: str) -> dict[str, Any]:
    grid, every = board.author(name), board.grid.only(board.by(name))
    own = [history for history in board.histories if history.author == name]
    others = [column for column, solver in enumerate(board.solvers) if solver != name]
    statuses = Counter(history.status for history in own)
    return {
        "difficulty": grid.difficulty(),
        **_hint_effects(grid),
        "left_out": int((board.uncounted & board.by(name)).sum()),
        "all_plays": _pair(every),
        "without_own_plays": _pair(every.only(solvers=others)),
        "without_unsolved": _pair(grid.only(~board.unsolved)),
        "by_solver": {solver: _pair(every.only(solvers=[column])) for column, solver in enumerate(board.solvers)},
        "by_domain": {domain: _pair(grid.only(board.within(domain))) for domain in board.domains},
        **productivity(
            [h.status == "admitted" for h in own if h.status != "pending"], [h.entry for h in own if h.entry]
        ),
        "slots": len(own),
        **{status: statuses[status] for status in ("admitted", "dropped", "rejected", "void", "pending")},
        "countermoves": analyses.how_much_revised(own),
    }


def productivity(admitted: Sequence[bool], entries: Sequence[Entry]) -> dict[str, Any]:
    """An author's yield over its finished slots, and the repairs and restarts that they took."""
    return {
        "yield": share(Share.of_units(admitted, len(admitted))),
        "repairs": sum(max(0, len(design.drafts) - 1) for entry in entries for design in entry.designs),
        "restarts": sum(len(entry.designs) - 1 for entry in entries),
        "designs": dict(sorted(Counter(design.fate for entry in entries for design in entry.designs).items())),
    }


def _rankings(board: Board) -> dict[str, list[Place]]:
    solvers = {name: board.solver(name) for name in board.solvers}
    authors = {name: board.author(name) for name in board.authors}
    obstructed = obstruction.unreviewed_authors(board) or obstruction.vetoed_authors(board)

    def values(grids: Mapping[str, Grid], measure: Callable[[Grid], Estimate | None]) -> dict[str, float]:
        return {name: found.value for name, grid in grids.items() if (found := measure(grid))}

    def of_authors(measure: Callable[..., Estimate | None]) -> list[Place]:
        def gap(first: str, second: str, level: float) -> Estimate | None:
            a, b = measure(authors[first], level), measure(authors[second], level)
            return contrast(a, b) if a and b else None

        return [] if obstructed else ranking(values(authors, measure), gap)

    return {
        "solve": ranking(values(solvers, Grid.solve), lambda a, b, level: solvers[a].lead_over(solvers[b], level)),
        "difficulty": of_authors(Grid.difficulty),
        "lift": of_authors(Grid.lift),
    }


def _before(board: Board) -> dict[str, Any]:
    """The first round's scores. An author's are on the environments and solvers that count in its final ones.

    `difficulty_change` is paired play by play, or solver by solver in a sample.
    """
    before = board.before

    def of_author(name: str) -> dict[str, Estimate | None]:
        first, last = board.author(name, before), board.author(name)
        change = last.difficulty_since(first) if board.sampled else paired_change(1 - first.plain, 1 - last.plain)
        return {**_pair(first), "difficulty_change": change}

    def of_solver(grid: Grid) -> dict[str, Estimate | None]:
        return {"solve": grid.solve(), **_hint_effects(grid)}

    return {
        "sampled": board.sampled,
        "overall": of_solver(before),
        "solvers": {name: of_solver(before.only(solvers=[column])) for column, name in enumerate(board.solvers)},
        "authors": {name: of_author(name) for name in board.authors},
    }


def _flag(history: History, seed: int, excluded: bool) -> dict[str, Any]:
    audit = history.audits.get(seed)
    return {"environment": history.name, "seed": seed, "audit": audit and audit.verdict, "excluded": excluded}


def _environments(board: Board) -> dict[str, Any]:
    rows = {history.name: row for row, history in enumerate(board.scored)}

    def described(history: History) -> dict[str, Any]:
        part = slice(rows[history.name], rows[history.name] + 1) if history.name in rows else slice(0)
        grid = Grid(board.grid.plain[part], board.grid.second[part])
        rates = {"plain": grid.solve(), "hinted": grid.hinted()}
        return {
            "author": history.author,
            "domain": history.domain,
            "status": history.status,
            "reason": reason(history),
            **{condition: rate.value if rate else None for condition, rate in rates.items()},
            "countermoves": [revision.fate for revision in history.revisions],
            "unproven_seeds": history.rounds[-1].unproven if history.rounds else [],
        }

    return {history.name: described(history) for history in board.histories}


def reason(history: History) -> str | None:
    """Why an environment is not scored."""
    if crash := history.crash:
        return f"It crashed on seed {crash.seed} after the commands {crash.commands!r:.600}: {crash.error}"
    if history.status == "rejected" and history.verdict:
        return " ".join(problem.detail for problem in history.verdict.problems)
    if history.status == "dropped" and history.entry:
        return (
            "Its designs ended: " + ", ".join(design.fate.replace("_", " ") for design in history.entry.designs) + "."
        )
    return None
