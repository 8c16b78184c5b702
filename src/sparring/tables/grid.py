"""What each format's parser returns, and the limits that they share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sparring.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Grid:
    """Cells by column. They are JSON values if `typed`, and otherwise text."""

    header: Sequence[str]
    columns: Sequence[Sequence[Any]]
    place: Callable[[int], str]
    warnings: list[str] = field(default_factory=list)
    typed: bool = True
    delimiter: str = ""


def check_size(source: object, columns: int = 0, rows: int = 0, unpacked_bytes: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source}: more than {MAX_COLUMNS:,} columns.")
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(f"{source}: more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Drop some rows or columns.")
    if unpacked_bytes > MAX_BYTES:
        raise InputError(f"{source}: larger than {MAX_BYTES // 2**20} MB once unpacked. Drop some rows or columns.")


@contextmanager
def parsing(source: object, kind: str) -> Iterator[None]:
    """Blames the file for whatever a format's library raises, including a panic in Rust, which is no Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:
        raise InputError(f"{source}: cannot be read as a whole {kind}: {type(error).__name__}: {error}.") from None
