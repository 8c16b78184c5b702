"""`sparring generate`."""

import os
import sys
from pathlib import Path
from typing import Literal

from sparring.cli.output import JsonFlag, show, show_json
from sparring.cli.protocol import ExecutorFlag
from sparring.errors import InputError
from sparring.text import count_of

_MOST_WORKERS = 8  # by default; each holds about 50 MB


def generate(
    *,
    count: int,
    out: Path,
    tier: list[int] | None = None,
    world: list[str] | None = None,
    split: Literal["train", "test"] = "train",
    seed: int = 0,
    hold_out: list[str] | None = None,
    events: int | None = None,
    level: int | None = None,
    min_depth: int | None = None,
    workers: int | None = None,
    executor: ExecutorFlag = "local",
    json: JsonFlag = False,
) -> int:
    """Write event logs with questions and answers, as `history` asks them, to a JSON Lines file.

    Parameters
    ----------
    count
        How many samples. A larger count begins with the samples of a smaller one.
    out
        The file to write. It is replaced only when the new one is whole.
    tier
        1 to 5, for about 7, 25, 90, 330 or 1,200 events. May be repeated; all by default.
    world
        A world's name, or a folder that holds world.py. May be repeated; all installed worlds by default.
    split
        Train and test never share a sample.
    seed
        Two seeds never share a sample.
    hold_out
        A world to keep out of train. Test then holds only such worlds. May be repeated.
    events
        An exact number of events for every sample, up to 12,000, in place of tiers.
    level
        A difficulty from 1 up, in place of tiers. Higher levels have longer logs, and questions with more steps.
    min_depth
        The fewest records that each answer must depend on. 0 takes any question. By default, questions are deep
        from tier 3 up.
    workers
        How many local processes to use, at most one a core. The output does not depend on it.
    """
    import asyncio
    from itertools import islice

    import msgspec

    from sparring.protocols.history.generation import choose_worlds, write_samples
    from sparring.protocols.history.schedule import schedule

    for flag, value in (("--count", count), ("--workers", workers)):
        if value is not None and not 1 <= value <= sys.maxsize:
            raise InputError(f"{flag} must be a positive whole number, not {value}.")
    worlds = choose_worlds(world or (), hold_out or (), split)
    names = [source.name for source in worlds]
    orders = islice(schedule(names, tier or (), split, seed, events, min_depth=min_depth, level=level), count)

    def progress(done: int) -> None:
        if sys.stderr.isatty():
            print(f"{done:,} of {count:,}", end="\r" if done < count else "\n", file=sys.stderr, flush=True)

    workers = min(workers or _MOST_WORKERS, os.cpu_count() or 1)
    written = asyncio.run(write_samples(out, worlds, orders, workers, progress, executor))
    if json:
        sorts = {"worlds": dict(sorted(written.worlds.items())), "tiers": dict(sorted(written.tiers.items()))}
        show_json({"out": str(out), "split": split, "seed": seed, **msgspec.structs.asdict(written), **sorts})
    else:
        show(f"Wrote {count_of(written.samples, f'{split} sample')} ({written.events:,} events) to {out}.")
    return 0
