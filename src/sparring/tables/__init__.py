"""One reader for users' tables: CSV, JSON, workbooks, Parquet, and the logs of Inspect and lm-eval."""

from sparring.tables.columns import Column, plain
from sparring.tables.labels import Labels
from sparring.tables.numbers import is_missing, is_number
from sparring.tables.reading import read_table, table_of_rows
from sparring.tables.table import Table

__all__ = ["Column", "Labels", "Table", "is_missing", "is_number", "plain", "read_table", "table_of_rows"]
