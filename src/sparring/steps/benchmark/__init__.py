"""A user's benchmark: reading its items from any table, and marking a model's answer to one."""

from sparring.steps.benchmark.answering import Marked, put_item
from sparring.steps.benchmark.columns import Columns
from sparring.steps.benchmark.items import Benchmark, Item
from sparring.steps.benchmark.reading import read_benchmark

__all__ = ["Benchmark", "Columns", "Item", "Marked", "put_item", "read_benchmark"]
