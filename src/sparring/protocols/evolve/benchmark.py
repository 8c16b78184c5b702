"""Writes the renewed benchmark, in a layout that `problems` reads back."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from sparring.protocols.evolve.lineage import EvolveResults, Line, attempts_scope
from sparring.protocols.evolve.records import Problem
from sparring.run_files import RunFiles


def benchmark_path(folder: Path, lines: Sequence[Line]) -> Path:
    """The first name that is free, or holds only this run's own problems. So no input is ever overwritten."""
    made = {problem.name for line in lines for problem in line.problems[1:]}
    known = made | {line.given.name for line in lines}

    def ours(path: Path) -> bool:
        try:
            names = {json.loads(row)["task_id"] for row in path.read_bytes().splitlines()}
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return False
        return bool(names & made) and names <= known

    paths = (folder / f"benchmark{f'-{n}' * (n > 1)}.jsonl" for n in itertools.count(1))
    return next(path for path in paths if not path.exists() or ours(path))


def save_benchmark(results: EvolveResults, folder: RunFiles) -> None:
    """A row for each line that evolved, in this run or an earlier one. A run that evolved nothing writes no file."""
    lines, items, names = results.records(Line), results.items(), results.config.names

    def rates(line: Line, problem: Problem) -> dict[str, float | None]:
        item = attempts_scope(problem)[-1]
        return {names[m]: items.get(names[m], {}).get(problem.seed, {}).get(item) for m in line.roles.solvers}

    def row(line: Line, problem: Problem) -> dict[str, Any]:
        return {
            "task_id": problem.name,
            "seed": problem.seed,
            "generation": len(problem.lineage),
            "lineage": msgspec.to_builtins(problem.lineage),
            "pass_rates": {"before": rates(line, line.given), "after": rates(line, problem)},
            "statement": problem.statement,
            "entry_point": problem.entry_point,
            "solution": problem.solution,
            **({"test": problem.asserts} if problem.asserts else {"tests": msgspec.to_builtins(problem.tests)}),
        }

    if any(line.evolved for line in lines):
        rows = "".join(f"{json.dumps(row(line, line.head))}\n" for line in lines if line.head.lineage)
        folder.write({benchmark_path(folder.path, lines).name: rows})
