"""Reads a file that `sparring generate` wrote, a line at a time, since it may be larger than memory.

The same rows in another kind of table are read whole, and a row's offset is then its position.
"""

import codecs
import functools
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sparring.errors import InputError
from sparring.protocols.history.records import Row
from sparring.protocols.history.samples import Sample, can_be_marked
from sparring.protocols.history.schedule import TIERS
from sparring.tables import Column, read_table
from sparring.text import fingerprint

_ROLES = ("system", "user", "assistant")
_TABLES = (".parquet", ".xlsx", ".csv", ".tsv")


def digest_of(sample: Sample) -> str:
    """Equal only for the same task."""
    return fingerprint([(m["role"], m["content"]) for m in sample.messages], sample.answer, sample.checklist)


def prompt_digest(sample: Sample) -> str:
    """Equal for samples that ask the same, whatever their answers."""
    return fingerprint([(m["role"], m["content"]) for m in sample.messages])


def size_of(sample: Sample) -> int:
    return sum(len(message["content"]) for message in sample.messages)


def index_samples(path: Path) -> tuple[list[Row], set[str]]:
    """Validate every row. Returns where each lies, and the names of their worlds."""
    rows, worlds, lines = [], set(), dict[str, int]()
    for number, offset, line in _lines(path):
        sample = _sample(line, f"{path}, line {number}")
        row = Row(digest_of(sample), sample.tier, offset, size_of(sample))
        if (first := lines.setdefault(row.digest, number)) != number:
            raise InputError(f"{path}, line {number}: the same sample as line {first}. Use history.repeats for that.")
        rows.append(row)
        worlds.add(sample.world)
    if not rows:
        raise InputError(f"{path}: holds no sample.")
    return rows, worlds


def sample_at(path: Path, row: Row) -> Sample:
    _, _, line = next(_lines(path, row.offset), (0, 0, b""))
    sample = _sample(line, f"{path}, byte {row.offset}")
    if digest_of(sample) != row.digest:
        raise InputError(f"{path}: changed while it was being read. Run the same command again.")
    return sample


def _lines(path: Path, offset: int = 0) -> Iterator[tuple[int, int, bytes]]:
    try:
        if path.suffix.lower() in _TABLES:
            lines = _table_lines(path, path.stat().st_mtime_ns)
            yield from ((at + 1, at, lines[at]) for at in range(offset, len(lines)))
            return
        with path.open("rb") as file:
            file.seek(offset)
            for number, line in enumerate(file, 1):
                if text := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield number, offset, text
                offset += len(line)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=1)
def _table_lines(path: Path, _modified: int) -> list[bytes]:
    """Each row as the line of JSON that it was made from. Numbers and lists may be spelled as JSON in their cells."""
    fields = msgspec.structs.fields(Sample)
    table = read_table(path, [Column(field.name, optional=not field.required) for field in fields])
    columns = {
        field.name: [cell if field.type is str else msgspec.Raw(cell or "null") for cell in table.text(field.name)]
        for field in fields
        if field.name in table
    }
    return [msgspec.json.encode(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _sample(line: bytes, place: str) -> Sample:
    try:
        sample = msgspec.json.decode(line, type=Sample)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{place}: not a row of `sparring generate`, which is JSON in UTF-8: {error}.") from None
    if sample.tier not in TIERS:
        raise InputError(f"{place}: there is no tier {sample.tier}. Tiers run from 1 to {len(TIERS)}.")
    shaped = all(message.get("role") in _ROLES and "content" in message for message in sample.messages)
    if not (shaped and sample.messages and sample.messages[-1]["role"] == "user"):
        needs = f"each message needs content and a role ({', '.join(_ROLES)})"
        raise InputError(f"{place}: {needs}, and the last must be the user's.")
    if not can_be_marked(sample):
        raise InputError(f"{place}: the answer {sample.answer!r:.80} cannot be marked.")
    return sample
