"""A user's table of matches."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sparring.errors import InputError
from sparring.stats.intervals import Floats
from sparring.stats.ratings import Ints, Matches
from sparring.tables import Column, Labels, Table, is_missing, is_number, plain, read_table
from sparring.tables.labels import folded, numbered
from sparring.text import count_of, shorten

MAX_MODELS = 1_000
Winners = Literal["sides", "names", "scores"]

_ITEM = ("item_id", "question_id", "prompt_id", "task_id", "question", "prompt", "task")
# What each word gives the first model, by its `plain` spelling.
_SIDES = {
    **dict.fromkeys(("modela", "a", "left", "first", "model1", "playera", "player1"), 1.0),
    **dict.fromkeys(("modelb", "b", "right", "second", "model2", "playerb", "player2"), 0.0),
}
_TIES = {"tie", "tied", "draw", "equal", "both", "neither", "tiebothbad", "bothbad", "tiebothgood", "bothgood"}


@dataclass(frozen=True)
class MatchColumns:
    """The headers that the user named, and how to read them."""

    model_a: str | None = None
    model_b: str | None = None
    winner: str | None = None
    item: str | None = None
    winners: Winners | None = None
    independent: bool = False


@dataclass(frozen=True)
class MatchTable:
    """The matches that can be rated. `clustered_by` heads the column of items, if one was used."""

    matches: Matches
    rows: int
    clustered_by: str | None
    warnings: list[str]


def read_matches(path: Path, named: MatchColumns) -> MatchTable:
    if named.independent and named.item:
        raise InputError("--item groups matches, and --independent says not to. Give one of them.")
    columns = [
        Column("model_a", ("left", "model_1", "player_a", "player_1"), chosen=named.model_a, flag="--model-a"),
        Column("model_b", ("right", "model_2", "player_b", "player_2"), chosen=named.model_b, flag="--model-b"),
        Column("winner", ("outcome", "result"), chosen=named.winner, flag="--winner"),
        Column("item", _ITEM, optional=True, chosen=named.item, flag="--item"),
    ]
    table = read_table(path, columns[:3] if named.independent else columns)
    models = table.labels("model_a", "model_b")
    if len(models.names) > MAX_MODELS:
        raise InputError(f"{path}: {len(models.names):,} models, and the limit is {MAX_MODELS:,}.")
    first, second = models.codes
    warnings = list(table.warnings)
    scores = _shares(table) if named.winners == "scores" else _outcomes(table, models, named.winners, warnings)
    for lost, cause in ((np.isnan(scores), "with no winner"), (first == second, "of a model against itself")):
        if lost.any():
            count, place = count_of(int(lost.sum()), "row"), table.place(int(lost.argmax()))
            warnings.append(f"Left out {count} {cause}, the first at {place}.")
    kept = ~np.isnan(scores) & (first != second)
    if not kept.any():
        raise InputError(f"{path}: no row has two different models and a winner.")
    clustered = not named.independent and "item" in table
    clusters = _clusters(table) if clustered else np.arange(len(table))
    matches = Matches(models.names, first[kept], second[kept], scores[kept], clusters[kept])
    return MatchTable(matches, len(table), table.heading("item") if clustered else None, warnings)


def _clusters(table: Table) -> Ints:
    """A match with no item stands alone. R writes NA for that."""
    items, (codes,) = numbered(table.text("item"))
    alone = np.isin(codes, [items.index(blank) for blank in ("", "NA") if blank in items])
    return np.where(alone, len(items) + np.arange(len(codes)), codes)


def _shares(table: Table) -> Floats:
    scores = table.numbers("winner")
    if (outside := (scores < 0) | (scores > 1)).any():
        raise table.error(int(outside.argmax()), "winner", "is not the first model's score, from 0 to 1")
    return scores


def _outcomes(table: Table, models: Labels, asked: Winners | None, warnings: list[str]) -> Floats:
    """The first model's score in each row, or NaN where there is no winner."""
    words, (codes,) = table.labels("winner", blank=True, alike=True)
    position = {folded(name): code for code, name in enumerate(models.names)}
    sides = _SIDES | dict.fromkeys(_TIES, 0.5) | {plain(table.heading("model_a")): 1.0}
    sides |= {plain(table.heading("model_b")): 0.0}
    as_word = np.array([sides.get(plain(word), np.nan) if plain(word) else np.nan for word in words])[codes]
    named = np.array([position.get(folded(word), -1) for word in words])[codes]
    as_name = np.select([named == models.codes[0], named == models.codes[1]], [1.0, 0.0], np.nan)
    is_word, is_name, is_tie = ~np.isnan(as_word), ~np.isnan(as_name), as_word == 0.5

    winners = asked
    if winners is None:
        # Rows that can be read only one way show how the whole column is written.
        by_side, by_name = (is_word & ~is_name & ~is_tie).any(), (is_name & ~is_word).any()
        winners = None if by_side == by_name else "sides" if by_side else "names"
        torn = is_word & is_name & (as_word != as_name) & (models.codes[0] != models.codes[1])
        if torn.any() and not (by_side or by_name) and _lettered(models.names, models.codes[:, is_name & ~is_tie]):
            winners = "names"
            warnings.append(
                f"{table.place(int(torn.argmax()))}: the winner could be a side. It was taken as a model's name, since "
                "every winner names a model in its row. If they are sides, give --winners sides."
            )
        torn &= (winners is None) | (is_tie & (winners == "names"))
        if torn.any():
            fix = "Rename that model, or say which with --winners sides or --winners names"
            raise table.error(int(torn.argmax()), "winner", f"is both a model's name and a side or a tie. {fix}")
    if winners == "sides":
        scores: Floats = as_word
    else:
        scores = np.where(is_name, as_name, np.where(is_tie | (winners is None), as_word, np.nan))
    unknown = np.isnan(scores) & ~np.array([is_missing(word) for word in words])[codes]
    if unknown.any():
        row = int(unknown.argmax())
        a, b = (shorten(models.names[code], 60) for code in models.codes[:, row])
        options = {"sides": "model_a, model_b", "names": f"'{a}', '{b}'"}.get(
            asked or "", f"model_a, model_b, '{a}', '{b}'"
        )
        hint = ", or give --winners scores if it is the first model's score" * is_number(words[codes[row]])
        raise table.error(row, "winner", f"is no outcome of this match. Write {options} or tie{hint}")
    return scores


def _lettered(names: list[str], players: Ints) -> bool:
    """Whether A and B are the only names like sides, and others played too, so that sides would rarely fit as names."""
    spelled = {plain(names[code]) for code in np.unique(players)}
    return bool(spelled - {"a", "b"}) and spelled & _SIDES.keys() <= {"a", "b"}
