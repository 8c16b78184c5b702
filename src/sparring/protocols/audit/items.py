"""Reads the items of a user's table, with their labels and images."""

from collections import Counter
from collections.abc import Collection

from sparring.errors import InputError, suggestion
from sparring.grading.human_labels import LabelScale, looks_like_labels, read_labels
from sparring.protocols.audit import truth
from sparring.protocols.audit.images import image_file
from sparring.protocols.audit.records import TWICE, ImageFile, Item
from sparring.protocols.audit.settings import AuditSettings
from sparring.steps.benchmark.cells import listed
from sparring.tables import Column, Table
from sparring.text import fingerprint

_OPTIONAL = ("degraded", "truth_tests", "truth_value")
COLUMNS = [
    Column("question"),
    Column("answer", ("gold",)),
    *(Column(name, optional=True) for name in ("id", *_OPTIONAL)),
]


def read_items(
    table: Table, variables: dict[str, str], settings: AuditSettings
) -> tuple[list[Item], dict[str, LabelScale]]:
    """The items, and the scale of each column of labels. `variables` are those of the prompts, with their columns."""
    labels, scales = {}, {}
    for column in dict.fromkeys(settings.label_columns.values()):
        labels[column], scales[column] = read_labels(
            table, column, settings.scale, settings.labels, settings.human_scale
        )
    _warn_of_labels(table, labels)
    damaged = {name: table.text(f"degraded_{name}") for name in (*settings.criteria, TWICE)}
    items, seen = [], Counter[str]()
    for number, (row, images) in enumerate(zip(table.rows(), _images(table, settings.images), strict=True)):
        own = {column: label for column, each in labels.items() if (label := each[number]) is not None}
        failed = any(label == scales[column].low for column, label in own.items())
        for column in ("question",) if failed else ("question", "answer"):
            if not row[column].strip():
                raise table.error(number, column, "is empty. Fill it in, or delete the row")
        optional = {name: row[name] for name in _OPTIONAL if row.get(name, "").strip()}
        columns = {name: row[column] for name, column in variables.items() if name not in ("question", "answer")}
        digest = fingerprint(row["question"], row["answer"], optional, columns, *(image.digest for image in images))
        seen[digest] += 1
        item = Item(
            f"{digest}.{seen[digest]}",
            row.get("id", "").strip() or str(number + 1),
            row["question"],
            row["answer"],
            degraded=optional.get("degraded", ""),
            truth_tests=optional.get("truth_tests", ""),
            truth_value=optional.get("truth_value", ""),
            columns=columns,
            labels=own,
            damaged={name: texts[number] for name, texts in damaged.items() if texts[number].strip()},
            images=images,
        )
        if item.degraded and item.degraded.split() == item.answer.split() and not failed:
            raise table.error(number, "degraded", "is the same as the answer. Leave it empty to have it damaged")
        if problem := truth.problem(item):
            raise table.error(number, *problem)
        items.append(item)
    return items, scales


def _warn_of_labels(table: Table, labelled: Collection[str]) -> None:
    read = {table.heading(name) for name in (*labelled, *(column.name for column in COLUMNS)) if name in table}
    for heading in table.header:
        if heading not in read and looks_like_labels(table, heading):
            effect = "" if labelled else ", so every answer counts as a right one"
            table.warnings.append(
                f"The column '{heading}' looks like people's labels, but it was not read as such{effect}. "
                "If it is, name it in audit.human_label."
            )


def _images(table: Table, column: str | bool) -> list[tuple[ImageFile, ...]]:
    """Each row's images. Their paths start at the table's folder."""
    if not isinstance(column, str):
        return [()] * len(table)
    if column not in table:
        raise InputError(f"{table.path}: no column '{column}' of images. {suggestion(column, table.header)}")
    images: list[tuple[ImageFile, ...]] = []
    try:
        for cell in table.cells(column):
            entries = listed(cell, () if str(cell).startswith("data:") else ("|", ";"))
            images.append(tuple(image_file(entry, table.path.parent) for entry in entries))
    except InputError as error:
        raise InputError(f"{table.place(len(images))}: {error}") from None
    if not any(images):
        raise InputError(f"{table.path}: the column '{column}' names no image.")
    return images
