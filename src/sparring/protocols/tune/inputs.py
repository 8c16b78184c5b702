"""Reads the user's prompt and labelled table, and splits the items once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from statistics import fmean

import sparring.content
from sparring import files
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.grading import template
from sparring.grading.human_labels import label_columns, read_labels
from sparring.grading.surface import WORDINGS
from sparring.protocols.tune.judging import JUDGE, roles
from sparring.protocols.tune.records import PARTS, Item, Labelled, Part, Sources, TuneConfig
from sparring.protocols.tune.settings import TuneSettings
from sparring.tables import Column, Table, plain, read_table, table_of_rows
from sparring.text import count_of, fingerprint

_BUNDLED_TABLE = Path(sparring.content.__file__).parent / "audit_items.jsonl"
_COLUMNS = [Column("id", optional=True), Column("question", ("instruction", "input", "source"), optional=True)]
_ANSWERS = ("answer", "response", "output", "completion", "summary")
_FEWEST_QUESTIONS = 20  # with fewer, a split by question would leave too little to test on
_PLAIN_PROMPT = """\
Rate the answer to the question from {low:g} (worst) to {high:g} (best).

Question: {{question}}

Answer: {{answer}}

End with a line of this form:
SCORE: <number>
"""


def named_files(settings: TuneSettings) -> dict[str, str]:
    """The settings that name a file, and do not hold the text itself."""
    texts = {"prompt": settings.prompt, "system": settings.system}
    return {"items": settings.items} | {
        key: name for key, name in texts.items() if name and template.names_a_file(name)
    }


def read_sources(config: Config[TuneSettings], base: Path, stored: Sources | None) -> Sources:
    settings, named = config.settings, named_files(config.settings)
    roles(config)
    for reader in (readers := settings.readers).values():
        reader.check()
    kept = {key for key in named if stored and stored.files.get(key) == named[key]}
    low, high = settings.scale
    given = {"prompt": settings.prompt or _PLAIN_PROMPT.format(low=low, high=high), "system": settings.system or ""}
    prompt, system = (
        template.read_template(f"tune.{key}", value, base, getattr(stored, key) if key in kept else None)
        for key, value in given.items()
    )

    def read(path: Path) -> Labelled:
        table = _bundled() if path == _BUNDLED_TABLE else read_table(path, _COLUMNS)
        return _labelled(table, settings, [prompt, system])

    earlier = stored.table if stored and "items" in kept and stored.table.scales.keys() <= readers.keys() else None
    table = files.read_source(settings.items, base, read, earlier, _BUNDLED_TABLE)
    parts = split(table.items, settings.split, config.seed, stored.parts if stored else {})
    sources = Sources(table, parts, prompt.text, system.text, stored.wordings if stored else WORDINGS, named)
    if short := [part for part in PARTS if len({item.unit for item in sources.part(part)}) < 2]:
        raise InputError(
            f"{settings.items}: {count_of(len(table.items), 'labelled row')} leave too few different ones to "
            f"{short[0]} on. Label more: 60 can show a large gain, and 200 a moderate one."
        )
    return sources


def locks(config: TuneConfig) -> Iterator[Lock]:
    """Every gain is measured from the user's prompt, so a run has only one."""
    yield Lock("tune.", {key: content(getattr(config.sources, key)) for key in ("prompt", "system")}, stage=JUDGE)


def split(items: Sequence[Item], weights: Sequence[float], seed: int, earlier: Mapping[str, Part]) -> dict[str, Part]:
    """Each item's part, under its key, its unit and its name. A unit stays whole, and keeps its `earlier` part.

    So an edited row is still known by its question, or failing that by its id or its place in the table.
    New units are dealt in the order of their labels, so that each part gets good and bad answers alike.
    """
    units = defaultdict[str, list[Item]](list)
    for item in items:
        units[item.unit].append(item)
    dealt = dict[str, Part]()
    for mark in (_row, attrgetter("unit"), attrgetter("key")):  # the surer marks overrule the others
        dealt |= {item.unit: earlier[mark(item)] for item in items if mark(item) in earlier}
    sizes, shares = Counter(dealt.values()), dict(zip(PARTS, weights, strict=True))

    def place(unit: str) -> tuple[float, str]:
        return fmean(label for item in units[unit] for label in item.labels.values()), fingerprint(seed, unit)

    for unit in sorted(units.keys() - dealt.keys(), key=place):
        dealt[unit] = min(PARTS, key=lambda part: (sizes[part] + 0.5) / shares[part])
        sizes[dealt[unit]] += 1
    parts = dealt | {item.key: dealt[item.unit] for item in items} | dict(earlier)
    return parts | {_row(item): parts[item.key] for item in items}


def _row(item: Item) -> str:
    return f"row {item.name}"


def _bundled() -> Table:
    """The audit's items, each with its right answer and its wrong one."""
    rows = [
        {"id": f"{row['id']}/{column}", "question": row["question"], "answer": row[column], "label": label}
        for row in read_table(_BUNDLED_TABLE, _COLUMNS).rows()
        for column, label in (("answer", "pass"), ("degraded", "fail"))
    ]
    return table_of_rows(_BUNDLED_TABLE, rows, _COLUMNS)


def _labelled(table: Table, settings: TuneSettings, prompts: Sequence[template.Template]) -> Labelled:
    criteria, rows = list(settings.readers), table.rows()
    chosen = settings.human_label or {name: name or "label" for name in criteria}
    if not settings.human_label and (
        lacking := [name or "label" for name in criteria if (name or "label") not in table]
    ):
        raise InputError(f"{table.path}: no column '{lacking[0]}'. Name that of people's labels in tune.human_label.")
    columns = label_columns(chosen, criteria, settings.about_correctness, "tune.human_label")
    labels = {
        name: read_labels(table, column, settings.scale, settings.labels, settings.human_scale)
        for name, column in columns.items()
    }
    shown, answer = _shown_columns(list(rows[0]), prompts, [table.heading(column) for column in columns.values()])
    by_question = len(set(table.text("question"))) >= _FEWEST_QUESTIONS
    items, seen = [], Counter[str]()
    for number, row in enumerate(rows):
        own = {name: label for name, (values, _) in labels.items() if (label := values[number]) is not None}
        if own:
            values = {column: row[column] for column in shown}
            digest = fingerprint(values)
            seen[digest] += 1
            unit = fingerprint(row["question"].split()) if by_question and row["question"].strip() else digest
            items.append(
                Item(f"{digest}.{seen[digest]}", row.get("id", "").strip() or str(number + 1), unit, values, own)
            )
    if blank := len(rows) - len(items):
        table.warnings.append(f"Left out {count_of(blank, 'row')} with no label.")
    return Labelled(items, answer, {name: scale for name, (_, scale) in labels.items()}, table.warnings)


def _shown_columns(header: list[str], prompts: Sequence[template.Template], labels: list[str]) -> tuple[list[str], str]:
    """The columns that the judge sees, and which of them holds the text under test."""
    shown = [column for prompt in prompts for column in template.shown_columns(prompt, header, labels).values()]
    if not (answers := [column for name in _ANSWERS for column in shown if plain(column) == name]):
        raise InputError(f"{prompts[0].origin}: the judge would never see the answer. Add {{answer}}, and its column.")
    return shown, answers[0]
