"""Code that behaves earns the whole mark."""

from typing import Any

import machines  # type: ignore[import-not-found]


def mark(arguments: list[str], output: Any, expected: dict[str, Any]) -> Any:
    return machines.verdict(machines.load_ir, output, expected, lambda _: (1, ""))
