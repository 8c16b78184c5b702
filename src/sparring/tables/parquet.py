"""Parquet files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arro3.core import Array, DataType
from arro3.io import read_parquet

from sparring.spool import Spool
from sparring.tables.grid import Grid, check_size, parsing


def parquet_batches(source: str, file: Path | bytes) -> Iterator[tuple[dict[str, list[Any]], int]]:
    """The columns of a few hundred rows at a time, and their size in bytes."""
    with parsing(source, "Parquet file"):
        for batch in read_parquet(file, batch_size=512):
            yield {name: list(_widened(batch.column(name)).to_pylist()) for name in batch.column_names}, batch.nbytes


def _widened(array: Array) -> Array:
    """By way of its text, a 32-bit 0.9 stays 0.9."""
    return array.cast(DataType.string()).cast(DataType.float64()) if DataType.is_float32(array.type) else array


def parse_parquet(source: str, data: bytes, spooled: bool) -> Grid:
    columns = defaultdict[str, list[Any] | Spool[Any]](Spool if spooled else list)
    size = 0
    for batch, batch_size in parquet_batches(source, data):
        size += batch_size
        for name, cells in batch.items():
            columns[name].extend(cells)
        check_size(source, len(columns), max(map(len, columns.values()), default=0), size)
    return Grid(list(columns), list(columns.values()), lambda at: f"row {at + 1}")
