"""Writes the renewed benchmark, in a layout that `problems` reads back."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from sparring.protocols.evolve.history import History, rate
from sparring.run_files import RunFiles


def renewed(stories: Sequence[History]) -> list[History]:
    """The lines of the renewed benchmark: those evolved here or earlier. A run that evolved nothing has none."""
    return [story for story in stories if story.head.lineage] if any(story.evolved for story in stories) else []


def benchmark_path(folder: Path, stories: Sequence[History]) -> Path:
    """The first name that is free, or holds only this run's own problems. So no input is ever overwritten."""
    made = {c.problem.name for story in stories for _, c in story.candidates if c.problem}
    known = made | {story.given.name for story in stories}

    def ours(path: Path) -> bool:
        try:
            names = {json.loads(line)["task_id"] for line in path.read_bytes().splitlines()}
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return False
        return bool(names & made) and names <= known

    paths = (folder / f"benchmark{f'-{n}' * (n > 1)}.jsonl" for n in itertools.count(1))
    return next(path for path in paths if not path.exists() or ours(path))


def save_benchmark(folder: RunFiles, stories: Sequence[History]) -> None:
    if kept := renewed(stories):
        rows = "".join(f"{json.dumps(_row(story))}\n" for story in kept)
        folder.write({benchmark_path(folder.path, stories).name: rows})


def _row(story: History) -> dict[str, Any]:
    problem = story.head
    stages = {"before": story.before, "after": story.after}
    return {
        "task_id": problem.name,
        "seed": problem.seed,
        "generation": len(problem.lineage),
        "lineage": msgspec.to_builtins(problem.lineage),
        "pass_rates": {stage: {name: rate(made) for name, made in each.items()} for stage, each in stages.items()},
        "statement": problem.statement,
        "entry_point": problem.entry_point,
        "solution": problem.solution,
        **({"test": problem.asserts} if problem.asserts else {"tests": msgspec.to_builtins(problem.tests)}),
    }
