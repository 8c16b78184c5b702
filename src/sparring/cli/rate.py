"""`sparring rate`."""

from pathlib import Path
from typing import Literal

from sparring.cli.output import JsonFlag, show_findings


def rate(
    file: Path,
    /,
    *more: Path,
    model_a: str | None = None,
    model_b: str | None = None,
    winner: str | None = None,
    item: str | None = None,
    score: str | None = None,
    independent: bool = False,
    winners: Literal["sides", "names", "scores"] | None = None,
    no_prior: bool = False,
    sequential: bool = False,
    json: JsonFlag = False,
) -> int:
    """Rate and rank models from a table of matches.

    Parameters
    ----------
    file
        A table with model_a, model_b (or left, right) and winner; or a folder of Inspect's or lm-eval's logs.
    more
        Further logs, where the first is a log.
    model_a
        The column of the first model.
    model_b
        The column of the second model.
    winner
        The column of the winner: a side, a model's name or a tie.
    item
        The column of the prompt or question. Intervals allow for matches that share one.
    score
        The scorer or metric that decides each match, in logs.
    independent
        Count every match as independent, even where the table has such a column.
    winners
        What the winner column holds, where that is unclear. Scores are the first model's, from 0 to 1.
    no_prior
        Fit by plain maximum likelihood, without the weak prior.
    sequential
        Also give sequential Elo (K 32, from 1500), which depends on the order of the rows.
    """
    from sparring.analyses.leaderboard import leaderboard_sections, rate_files
    from sparring.analyses.matches import MatchColumns

    named = MatchColumns(model_a, model_b, winner, item, winners, independent, score)
    board = rate_files([file, *more], named, prior=not no_prior, sequential=sequential)
    show_findings(board, leaderboard_sections(board), board.warnings, json)
    return 0
