"""A user's table of matches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sparring.analyses.failures import may_be_failure
from sparring.analyses.logs import Logs
from sparring.analyses.preferences import SIDES, TIES, comparison, preferred_side, unbracketed
from sparring.errors import InputError
from sparring.report.sentences import listing
from sparring.stats.intervals import Floats
from sparring.stats.ratings import Ints, Matches
from sparring.tables import Column, Labels, Table, is_missing, is_number, plain
from sparring.tables.labels import folded
from sparring.text import count_of, shorten

MAX_MODELS = 1_000
Winners = Literal["sides", "names", "scores"]

_ITEM = ("item_id", "question_id", "prompt_id", "task_id", "question", "prompt", "task")
# Headers of the first of the columns that mark the outcome with a 1, and the words that set them apart from a side.
_ONE_HOT = tuple(
    form.format(side)
    for side, score in SIDES.items()
    if score
    for form in ("winner_{}", "{}_wins", "{}_win", "{}_won", "win_{}")
)
_WINS = re.compile(r"^(winner|win|is)|(wins?|won)$")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True)
class MatchColumns:
    """The headers that the user named, and how to read them."""

    model_a: str | None = None
    model_b: str | None = None
    winner: str | None = None
    item: str | None = None
    winners: Winners | None = None
    independent: bool = False
    score: str | None = None


@dataclass(frozen=True)
class MatchTable:
    """The matches that can be rated. `clustered_by` heads the column of items, if one was used."""

    matches: Matches
    rows: int
    clustered_by: str | None
    warnings: list[str]


def read_matches(paths: Sequence[Path], named: MatchColumns) -> MatchTable:
    """From one table, or from logs of several models."""
    if named.independent and named.item:
        raise InputError("--item groups matches, and --independent says not to. Give one of them.")
    columns = [
        Column("model_a", ("left", "model_1", "player_a", "player_1"), chosen=named.model_a, flag="--model-a"),
        Column("model_b", ("right", "model_2", "player_b", "player_2"), chosen=named.model_b, flag="--model-b"),
        Column("winner", ("outcome", "result", *_ONE_HOT), chosen=named.winner, flag="--winner"),
        Column("item", _ITEM, optional=True, chosen=named.item, flag="--item"),
    ]
    logs, path = Logs(paths, named.score), paths[0]
    table = logs.table(columns[:3] if named.independent else columns, logs.matches)
    if named.score and not logs.samples:
        raise InputError(f"{path}: --score picks a scorer in logs. For a table of matches, give --winner.")
    models = table.labels("model_a", "model_b")
    if len(models.names) > MAX_MODELS:
        raise InputError(f"{path}: {len(models.names):,} models, and the limit is {MAX_MODELS:,}.")
    first, second = models.codes
    warnings = list(table.warnings)
    if (scores := _one_hot(table, warnings)) is None:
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
    items, (codes,) = table.labels("item", blank=True, alike=True)
    alone = np.isin(codes, [items.index(blank) for blank in ("", "NA") if blank in items])
    return np.where(alone, len(items) + np.arange(len(codes)), codes)


def _one_hot(table: Table, warnings: list[str]) -> Floats | None:
    """The first model's scores, if the winner's column is one of a set such as Arena's `winner_model_a`."""
    worth = SIDES | dict.fromkeys(TIES, 0.5)
    outcomes = {heading: _WINS.sub("", plain(heading)) for heading in table.header}
    # A bare side heads a column of models or answers, but a bare `tie` is one of the set.
    columns = {h: worth[word] for h, word in outcomes.items() if word in TIES or (word in SIDES and word != plain(h))}
    if table.heading("winner") not in columns or len(columns) < 2:
        return None
    marks = np.array([table.numbers(heading, lambda cell: _TRUTH.get(plain(cell))) for heading in columns])
    blank, marks = np.isnan(marks).all(axis=0), np.nan_to_num(marks)
    total, unlisted = marks.sum(axis=0), {0.0, 0.5, 1.0} - set(columns.values())
    if (wrong := (marks < 0).any(axis=0) | ((total != 0) & (np.abs(total - 1) > 0.02))).any():
        raise InputError(f"{table.place(int(wrong.argmax()))}: one of {listing([*columns])} must be 1, and the rest 0.")
    scores: Floats = np.array([*columns.values()]) @ marks / np.where(total, total, np.nan)
    if len(unlisted) == 1 and (unmarked := (total == 0) & ~blank).any():
        scores[unmarked] = score = unlisted.pop()
        outcome = {0.0: "the second model's win", 0.5: "a tie", 1.0: "the first model's win"}[score]
        warnings.append(f"{table.place(int(unmarked.argmax()))}: a row with no 1 was taken as {outcome}.")
    return scores


def _shares(table: Table) -> Floats:
    scores = table.numbers("winner", lambda cell: np.nan if may_be_failure(cell) else None)
    if (outside := (scores < 0) | (scores > 1)).any():
        raise table.error(int(outside.argmax()), "winner", "is not the first model's score, from 0 to 1")
    return scores


def _outcomes(table: Table, models: Labels, asked: Winners | None, warnings: list[str]) -> Floats:
    """The first model's score in each row, or NaN where there is no winner."""
    words, (codes,) = table.labels("winner", blank=True, alike=True)
    position = {folded(name): code for code, name in enumerate(models.names)}
    low, high = np.array([_compared_models(word, position) for word in words]).T[:, codes]
    strangers = (low >= 0) & ((low != np.minimum(*models.codes)) | (high != np.maximum(*models.codes)))
    words = [word if folded(word) in position else _winner_in(word, position) for word in words]
    sides = SIDES | dict.fromkeys(TIES, 0.5) | {plain(table.heading("model_a")): 1.0}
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
    failed = [is_missing(word) or (folded(word) not in position and may_be_failure(word)) for word in words]
    if not any(is_number(word) and word != "-1" and folded(word) not in position for word in words):
        failed = [gone or word == "-1" for gone, word in zip(failed, words, strict=True)]
    unknown = strangers | (np.isnan(scores) & ~np.array(failed)[codes])
    if unknown.any():
        row = int(unknown.argmax())
        a, b = (shorten(models.names[code], 60) for code in models.codes[:, row])
        options = {"sides": "model_a, model_b", "names": f"'{a}', '{b}'"}.get(
            asked or "", f"model_a, model_b, '{a}', '{b}'"
        )
        hint = ", or give --winners scores if it is the first model's score" * is_number(words[codes[row]])
        raise table.error(row, "winner", f"is no outcome of this match. Write {options} or tie{hint}")
    return scores


def _compared_models(word: str, position: dict[str, int]) -> list[int]:
    """The codes of the two models in a winner such as `ash > elm`, in order, or -1 for both."""
    found = None if folded(word) in position or preferred_side(word) else comparison(word)
    codes = sorted(position.get(folded(party), -1) for party in found[:2]) if found else [-1]
    return codes if codes[0] >= 0 else [-1, -1]


def _winner_in(word: str, position: dict[str, int]) -> str:
    """The side or the model that `A>B`, `ash > elm` or `[[A]]` names. MT-Bench's judges write `[[C]]` for a tie."""
    if (found := comparison(word)) and (preferred_side(word) or _compared_models(word, position)[0] >= 0):
        return found[2]
    return "tie" if word.upper() == "[[C]]" and "c" not in position else unbracketed(word)


def _lettered(names: list[str], players: Ints) -> bool:
    """Whether A and B are the only names like sides, and others played too, so that sides would rarely fit as names."""
    spelled = {plain(names[code]) for code in np.unique(players)}
    return bool(spelled - {"a", "b"}) and spelled & SIDES.keys() <= {"a", "b"}
