"""One reader for users' tables: CSV, TSV, JSON and JSON Lines, as people and spreadsheets save them."""

from sparring.tables.columns import Column, plain
from sparring.tables.labels import Labels
from sparring.tables.numbers import is_missing, is_number
from sparring.tables.table import Table, read_table

__all__ = ["Column", "Labels", "Table", "is_missing", "is_number", "plain", "read_table"]
