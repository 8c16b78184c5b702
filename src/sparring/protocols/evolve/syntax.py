"""Reads Python text on the host, without running it."""

import ast
import math
import re
import warnings
from functools import lru_cache
from typing import Any

from sparring.grading.fences import NOT_PYTHON, parsed


def functions(source: str) -> dict[str, ast.FunctionDef]:
    """The functions at the top of a module."""
    tree = parsed(source)
    return {node.name: node for node in (tree.body if tree else ()) if isinstance(node, ast.FunctionDef)}


def working_lines(source: str) -> set[str]:
    """The first line of each statement that computes: no signature, import, comment or docstring."""
    tree, lines = parsed(source), re.split(r"\r\n?|\n", source)
    kinds = ast.Assign | ast.AugAssign | ast.Return | ast.For | ast.While | ast.If
    return {lines[node.lineno - 1].strip() for node in (ast.walk(tree) if tree else ()) if isinstance(node, kinds)}


@lru_cache(maxsize=128)
def literal(text: str) -> Any:
    """The value of a literal, which callers share and must not change. Raises ValueError for other text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    except NOT_PYTHON:
        raise ValueError("not a Python literal") from None


def spelled(value: object, longest: float = math.inf) -> str:
    """The literal for plain data. Raises ValueError where there is none, as for infinity.

    Text longer than `longest` is not tried, since parsing takes a hundred times its size in memory.
    """
    try:
        text = repr(value)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if len(text) <= longest:
        literal(text)
    return text
