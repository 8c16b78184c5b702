"""`sparring export --format harbor` and `openenv`."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.export.handoff.building import Builder
from sparring.export.handoff.harbor import write_harbor
from sparring.export.handoff.openenv import write_openenv
from sparring.export.handoff.sources import tasks_at, tasks_of_run
from sparring.export.handoff.tasks import Game, Task
from sparring.export.request import Export, Options
from sparring.loops import run_to_end
from sparring.outputs import many_files
from sparring.sandbox import Sandbox
from sparring.text import count_of

_WRITERS = {"harbor": write_harbor, "openenv": write_openenv}
_SEEDS = 4


def hand_off(source: Export | Path, format: str, out: Path, options: Options, warnings: list[str]) -> int:
    """Write the tasks, or with a held-out share train/ and test/. Returns their number."""
    with many_files(out, format) as folder:
        tasks = _named_apart(run_to_end(_find(source, format, options, warnings)))
        if not tasks:
            name = source if isinstance(source, Path) else source.journal.folder
            raise InputError("\n".join([*warnings, f"{name}: holds no task to export, so nothing was written."]))
        if options.seeds and not isinstance(tasks[0], Game):
            raise InputError("--seeds applies only to environments.")
        for split in ("train", "test") if options.held_out is not None else ("",):
            if chosen := [task for task in tasks if options.holds_out(task.group) == (split == "test")]:
                _WRITERS[format](folder / split, chosen)
            else:
                warnings.append(f"No task fell to {split}/.")
    return len(tasks)


async def _find(source: Export | Path, format: str, options: Options, warnings: list[str]) -> Sequence[Task]:
    """A Harbor task needs a solution. OpenEnv takes any seed of an environment, so by default it gets one task each."""
    seeds = options.seeds or (_SEEDS if format == "harbor" else 1)
    with contextlib.closing(Sandbox()) as box:
        build = Builder(box, warnings)
        tasks = await (
            tasks_at(build, source, seeds) if isinstance(source, Path) else tasks_of_run(build, source, seeds)
        )
    if format != "harbor":
        return tasks
    for group, count in Counter(task.group for task in tasks if not task.solution).items():
        warnings.append(f"{group}: {count} of {count_of(seeds, 'seed')} left out, for want of a policy.py that wins.")
    return [task for task in tasks if task.solution]


def _named_apart(tasks: Sequence[Task]) -> list[Task]:
    """A user's ids may repeat."""
    named: dict[str, Task] = {}
    for task in tasks:
        names = itertools.chain([task.name], (f"{task.name}_{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in named)
        named[name] = replace(task, name=name)
    return list(named.values())
