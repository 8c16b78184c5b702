"""Ratings for a table of matches."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from sparring.analyses.matches import MatchColumns, read_matches
from sparring.errors import InputError
from sparring.report.sections import Amount, Cell, Section
from sparring.report.sentences import listing
from sparring.stats.intervals import Estimate
from sparring.stats.ratings import Matches, Ratings, Unbounded, sequential_elo


class Standing(msgspec.Struct, frozen=True):
    """A model's place in its `group`, which counts from 1. `lead` is its rating less that of the next one down."""

    group: int
    rank: int
    rank_low: int
    rank_high: int
    tier: int
    lead: Estimate | None
    wins: int
    ties: int
    losses: int


class Leaderboard(msgspec.Struct, frozen=True):
    ratings: dict[str, Estimate]
    standings: dict[str, Standing]
    groups: list[list[str]]
    sequential_elo: dict[str, float] | None
    matches: int
    left_out: int
    clustered_by: str | None
    prior: bool
    warnings: list[str]


def rate_files(paths: Sequence[Path], named: MatchColumns, prior: bool = True, sequential: bool = False) -> Leaderboard:
    table = read_matches(paths, named)
    matches = table.matches
    try:
        fit = Ratings(matches, prior)
    except Unbounded as error:
        cause = f"{listing(error.names)} never lost to the other models, so no finite ratings fit"
        raise InputError(f"{paths[0]}: {cause}. Leave out --no-prior.") from None
    groups = [[place.name for place in group.places] for group in fit.groups]
    elo = sequential_elo(matches) if sequential else None
    return Leaderboard(
        ratings=fit.ratings,
        standings=dict(_standings(fit, groups, matches)),
        groups=groups,
        sequential_elo={name: elo[name] for name in fit.ratings} if elo else None,
        matches=len(matches.scores),
        left_out=table.rows - len(matches.scores),
        clustered_by=table.clustered_by,
        prior=prior,
        warnings=[*table.warnings, *_warnings(fit, groups, matches, table.clustered_by)],
    )


def _standings(fit: Ratings, groups: list[list[str]], matches: Matches) -> Iterator[tuple[str, Standing]]:
    players, signs = np.r_[matches.first, matches.second], np.sign(np.r_[matches.scores - 0.5, 0.5 - matches.scores])
    counts = (np.bincount(players[signs == sign], minlength=len(matches.names)).tolist() for sign in (1, 0, -1))
    records = dict(zip(matches.names, zip(*counts, strict=True), strict=True))
    for number, names in enumerate(groups, 1):
        for name, below in zip(names, [*names[1:], None], strict=True):
            place, lead = fit.places[name], fit.gap(name, below) if below else None
            yield name, Standing(number, place.rank, place.low, place.high, fit.tiers[name], lead, *records[name])


def _warnings(fit: Ratings, groups: list[list[str]], matches: Matches, clustered_by: str | None) -> Iterator[str]:
    if len(groups) > 1:
        yield (
            f"The models fall into {len(groups):,} groups that never met, led by {listing([g[0] for g in groups])}. "
            "Ratings and ranks cannot be compared across groups. Add matches between them to rank them together."
        )
    if unrated := [name for name in matches.names if name not in fit.ratings]:
        yield f"No rating for {listing(unrated)}: no usable match."
    if unbeaten := [name for group in fit.groups for name in group.unbeaten]:
        yield f"{listing(unbeaten)} never lost to the other models. The prior, not the data, limits that lead."
    if lone := [name for name, rating in fit.ratings.items() if rating.n == 1]:
        unit, fix = (f"'{clustered_by}'", " --independent counts each match.") if clustered_by else ("match", "")
        yield f"Only one {unit} stands behind {listing(lone)}, so the interval is the whole range.{fix}"


def leaderboard_sections(board: Leaderboard) -> Iterator[Section]:
    """A table for each group."""
    elo = board.sequential_elo

    def row(name: str) -> list[Cell]:
        s = board.standings[name]
        ranks = str(s.rank_low) if s.rank_low == s.rank_high else f"{s.rank_low}-{s.rank_high}"
        cells: list[Cell] = [s.rank, name, Amount(board.ratings[name]), ranks, s.tier, s.wins, s.ties, s.losses]
        return [*cells, Amount(elo[name])] if elo else cells

    note = (
        "Bradley-Terry on the Elo scale, centred on 0, with 95% intervals. Ranks: those that the data allow. "
        "A tier holds its leader and the models that are not clearly behind it."
    )
    if board.clustered_by:
        most = max(rating.n for rating in board.ratings.values())
        note += (
            f" Intervals are over '{board.clustered_by}', with up to {most:,} for a model, and say what to expect on "
            "others; --independent counts each match instead."
        )
    columns = ["Rank", "Model", "Rating", "Ranks", "Tier", "Won", "Tied", "Lost", *["Sequential Elo"] * bool(elo)]
    for number, names in enumerate(board.groups, 1):
        title = "Ratings" if len(board.groups) == 1 else f"Ratings within group {number}"
        yield Section(title, note * (number == len(board.groups)), columns, [row(name) for name in names])
