"""From a table, a folder of tables or a Hugging Face data set to a benchmark's items."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any, cast, get_args

from msgspec.structs import replace

from sparring import files
from sparring.errors import InputError
from sparring.spool import Spool
from sparring.steps.benchmark import hub
from sparring.steps.benchmark.cells import alternatives, final_answer, is_free_text, listed, prose, structured, text_of
from sparring.steps.benchmark.choices import Choices, choices_in, could_be_choices, right_choices, with_distractors
from sparring.steps.benchmark.columns import Columns, find_columns, required
from sparring.steps.benchmark.items import Benchmark, Item, Picture
from sparring.steps.benchmark.pictures import picture_of
from sparring.steps.benchmark.slices import slices_of
from sparring.steps.questions import Kind
from sparring.tables import Table, plain, read_table, table_of_rows
from sparring.tables.grid import MAX_BYTES
from sparring.text import count_of

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_MMLU_HEADER = ("question", "A", "B", "C", "D", "answer")  # which its own files leave out
_MOST_CHOICES = 26


def read_benchmark(
    name: str, base: Path, columns: Columns | None = None, stored: Benchmark | None = None, bundled: Path | None = None
) -> Benchmark:
    """Read a table, a folder of them, or `hf:OWNER/NAME`. The other arguments are as for `files.read_source`."""
    columns = columns or Columns()
    if not name.startswith(hub.PREFIX):
        if columns.subset or columns.split:
            raise InputError(f"{name}: --subset and --split are for hf:OWNER/NAME. Name the one table that you want.")
        return files.read_source(name, base, lambda path: _noting_repeats(_read(path, columns), path), stored, bundled)
    try:
        split, rows = hub.load_rows(name, columns.subset, columns.split)
    except hub.HubError:
        if stored:
            return stored
        raise
    benchmark = items_in(table_of_rows(Path(name), rows, required(columns)), columns)
    return _noting_repeats(replace(benchmark, columns=benchmark.columns | {"split": split}), name)


def open_table(path: Path, columns: Columns) -> Table:
    """A table that has a question and an answer."""
    if files.kind_of(path) == ".csv" and path.is_file() and (rows := _rows_of_mmlu(path)):
        return table_of_rows(path, rows, required(columns))
    return read_table(path, required(columns), long_texts=True)


def items_in(table: Table, columns: Columns, default_kind: Kind | None = None) -> Benchmark:
    """An item for each row.

    `default_kind` is for a file of saved questions. Its `kind` must then be valid, a list is one answer and not
    several, and the columns `question` and `answer` are taken whatever others it has.
    """
    found = find_columns(table, columns, strict=default_kind is None)
    (question,), (answer,) = found["question"], found["answer"]
    kinds = _kinds(table, default_kind)
    asked, golds = table.data(question), _golds(table, answer, kinds)
    for row, cell in enumerate(asked):
        if not prose(cell) or not golds[row][0]:
            raise table.error(row, answer if prose(cell) else question, "is empty")
    answers = [each[0] for each in golds]
    choices = _choices(table, found, asked, answers)
    said = "text" if found["distractors"] else columns.answer_format
    form, right = right_choices(table, answer, _headings_as_letters(answers, found["choices"]), choices, said)
    rows = zip(golds, *(_rows(table, found[part]) for part in ("id", "context", "aliases")), strict=True)
    used = [heading for headings in found.values() for heading in headings]
    images, slices = _images(table, found["images"]), slices_of(table, used, columns.by)

    items = Spool[Item]()
    for row, ((written, *others), ids, contexts, aliases) in enumerate(rows):
        final = None if row in right or kinds[row] == "puzzle" else final_answer(written)
        by_value = row in right or final is not None or not is_free_text(written)
        if others and row in right:
            raise table.error(row, answer, "names several choices, and a question can have only one right choice")
        others += [text for cell in aliases for text in map(text_of, listed(cell)) if text]
        item = Item(
            prose(asked[row]),
            right.get(row) or final or written,
            id="".join(map(text_of, ids)),
            row=str(row + 1),
            context=prose(list(contexts)),
            choices=tuple(choices[row].values()),
            aliases=tuple(dict.fromkeys(others)),
            images=images[row],
            free_text=kinds[row] in (None, "judged") and not by_value,
            kind="computed" if row in right and kinds[row] else kinds[row],
            tags={name: values[row] for name, values in slices.items() if values[row]},
        )
        items.append(item)
    if not right and columns.choices is None:
        _warn_of_unread_choices(table, [heading for heading in table.header if heading not in used], items)
    read = {part: ", ".join(headings) for part, headings in found.items() if headings}
    return Benchmark(items, read | ({"answer_format": form} if right and "from" in form else {}), table.warnings)


def _rows_of_mmlu(path: Path) -> list[dict[str, str]]:
    """The rows of a file that is laid out as MMLU's own are, and none of any other."""

    def rows_in(text: str) -> Iterator[list[str]]:
        return filter(None, csv.reader(io.StringIO(text, newline="")))

    def fits(row: list[str]) -> bool:
        return len(row) == len(_MMLU_HEADER) and row[-1] in _MMLU_HEADER[1:-1]

    with contextlib.suppress(InputError, csv.Error):
        with files.unpacked(path) as file:  # the first row spares any other file from being read whole
            opening = file.read(2**16).replace(b"\0", b"").decode("utf-8-sig", "ignore")  # UTF-16 has NUL bytes
        if fits(next(rows_in(opening), [])) and all(map(fits, rows := [*rows_in(files.read_text(path, MAX_BYTES))])):
            return [dict(zip(_MMLU_HEADER, row, strict=True)) for row in rows]
    return []


def _read(path: Path, columns: Columns) -> Benchmark:
    if not path.is_dir():
        return items_in(open_table(path, columns), columns)
    names = sorted(each.relative_to(path) for each in path.rglob("*") if files.kind_of(each) in _SUFFIXES)
    whole = Benchmark(Spool())
    for name in (name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)):
        part = items_in(open_table(path / name, columns), columns)
        tag = {"file": name.as_posix()} if len(part.items) > 1 and columns.by is None else {}
        whole.items.extend(replace(i, row=f"{name.as_posix()}:{i.row}", tags=i.tags | tag) for i in part.items)
        whole.columns |= part.columns
        whole.warnings += part.warnings
    if not whole.items:
        raise InputError(f"{path}: the folder holds no table, such as a .csv or .jsonl file.")
    return whole


def _noting_repeats(benchmark: Benchmark, source: object) -> Benchmark:
    """Published sets have repeated questions, so they are kept."""
    items, first = benchmark.items, dict[str, int]()
    pairs = [(earlier, at) for at, item in enumerate(items) if (earlier := first.setdefault(item.key, at)) != at]
    conflicts = [(a, b) for a, b in pairs if items[a].kind != "puzzle" and not items[a].accepts(items[b].answer)]
    for found, what in ((pairs, "Repeated questions"), (conflicts, "Repeated questions with another gold answer")):
        if found:
            example = " and ".join(items[at].name for at in found[0])
            benchmark.warnings.append(f"{source}: {what}: {len(found):,}, such as items {example}. Each is asked.")
    if shared := [name for name, count in Counter(item.id for item in items).items() if name and count > 1]:
        fix = "Name another column with --id"
        benchmark.warnings.append(f"{source}: rows share {count_of(len(shared), 'id')}, such as '{shared[0]}'. {fix}.")
    return benchmark


def _rows(table: Table, headings: list[str]) -> Iterable[tuple[Any, ...]]:
    """Each row's cells under these headings."""
    return zip(*map(table.cells, headings), strict=True) if headings else [()] * len(table)


def _kinds(table: Table, default: Kind | None) -> list[Kind | None]:
    """`sparring export` writes how each question is marked. A column `kind` with other values is the user's own."""
    kinds = [cell.strip().lower() or default for cell in table.text("kind")]
    for row in (row for row, kind in enumerate(kinds) if kind and kind not in get_args(Kind)):
        if default:
            raise table.error(row, "kind", f"is none of {', '.join(get_args(Kind))}")
        return [None] * len(table)
    return cast(list[Kind | None], kinds)


def _golds(table: Table, heading: str, kinds: list[Kind | None]) -> list[list[str]]:
    """Each row's gold answer, and then any others that its cell holds."""
    plural, golds = plain(heading).endswith("s"), []
    columns = table.cells(heading), table.text(heading), table.with_decimal_points(heading)
    for kind, cell, written, with_points in zip(kinds, *columns, strict=True):
        several = [] if kind else alternatives(structured(cell) if plural else cell)
        golds.append(
            several or ["" if cell == [] and not kind else (written if kind == "puzzle" else with_points).strip()]
        )
    if not plural and (row := next((row for row, each in enumerate(golds) if len(each) > 1), None)) is not None:
        fix = "If the whole list is the answer, write it as one text"
        table.warnings.append(f"{table.place(row)}: any one entry of the list in '{heading}' counts as right. {fix}.")
    return golds


def _choices(table: Table, found: dict[str, list[str]], asked: Sequence[Any], answers: list[str]) -> list[Choices]:
    headings = found["choices"]
    if found["distractors"]:
        return list(map(with_distractors, answers, _rows(table, found["distractors"])))
    if headings:
        choices = [choices_in(list(own) if len(own) > 1 else own[0]) for own in _rows(table, headings)]
    else:
        choices = [choices_in(cell.get("choices")) if isinstance(cell, dict) else {} for cell in asked]
    cells = table.cells(headings[0]) if len(headings) == 1 else [None] * len(table)
    for row, each in enumerate(choices):
        # A true list may hold one choice, as one of MMLU-Pro's does.
        if (len(each) == 1 and not isinstance(structured(cells[row]), list)) or len(each) > _MOST_CHOICES:
            fix = "Give a JSON list, or put | between them. If these are no choices, give --choices ''"
            cause = f"gives {count_of(len(each), 'choice')}, and 2 to {_MOST_CHOICES} are needed. {fix}"
            raise table.error(row, (headings or found["question"])[0], cause)
    return choices


def _headings_as_letters(answers: list[str], headings: list[str]) -> list[str]:
    """An answer may name the column that holds the right choice, as `Option 2` does."""
    letters = {plain(name): letter for name, letter in zip(headings, ascii_uppercase, strict=False) if len(name) > 2}
    return [letters.get(plain(answer), answer) for answer in answers] if len(letters) > 1 else answers


def _warn_of_unread_choices(table: Table, unused: list[str], items: Spool[Item]) -> None:
    """For a table in which no choices were found, though its answers seem to name some."""
    answers = [item.answer for item in items]
    if lists := [heading for heading in unused if could_be_choices(table.cells(heading), answers)]:
        table.warnings.append(
            f"{table.path}: no model sees '{lists[0]}'. If it holds choices, give --choices '{lists[0]}'."
        )
    elif set(answers) <= set("ABCDEFGHIJ") and not any(re.search(r"(?i)\bB\b", i.context + i.question) for i in items):
        fix = "Name their columns with --choices, as in --choices first,second"
        table.warnings += [f"{table.path}: the answers are letters, but no choices were found. {fix}."] * bool(unused)


def _images(table: Table, headings: list[str]) -> list[tuple[Picture, ...]]:
    pictures: list[tuple[Picture, ...]] = []
    try:
        for cells in _rows(table, headings):
            entries = [each for cell in cells for each in listed(cell, () if str(cell)[:5] == "data:" else ("|", ";"))]
            pictures.append(tuple(picture_of(entry, table.path.parent) for entry in entries))
    except InputError as error:
        raise InputError(f"{table.place(len(pictures))}: {error} To send no images, give --images ''.") from None
    return pictures
