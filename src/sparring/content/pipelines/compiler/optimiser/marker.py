"""Code that behaves earns the square of its share of the saving that the reference makes."""

from typing import Any

import machines  # type: ignore[import-not-found]


def mark(arguments: list[str], output: Any, expected: dict[str, Any]) -> Any:
    def grade(executed: int) -> tuple[float, str]:
        plain, target = expected["plain"], expected["target"]
        note = f"Correct, in {executed} instructions. A plain translation takes {plain}, and the target is {target}."
        return min(1, max(0, (plain - executed) / (plain - target))) ** 2, note

    return machines.verdict(machines.load_ir, output, expected, grade)
