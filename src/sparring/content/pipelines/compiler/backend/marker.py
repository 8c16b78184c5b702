"""Code that behaves earns half the mark, and the rest by its speed."""

from typing import Any

import machines  # type: ignore[import-not-found]


def mark(arguments: list[str], output: Any, expected: dict[str, Any]) -> Any:
    def grade(executed: int) -> tuple[float, str]:
        target = expected["target"]
        return min(1, 0.5 + 0.5 * target / executed), f"Correct, in {executed} instructions. The target is {target}."

    return machines.verdict(machines.load_machine, output, expected, grade)
