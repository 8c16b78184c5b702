"""Recomputes a run's scores from its journal, with no model call."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sparring.engine.journal import Journal
from sparring.protocols import sandbox_record
from sparring.protocols.planning import stored_job
from sparring.protocols.results import build_result
from sparring.sandbox import Sandbox

# Prose may be reworded by a later release. It repeats numbers that are compared elsewhere.
_PROSE = ("summary", "warnings")


class Verification(msgspec.Struct):
    ok: bool
    complete: bool
    replayed: int
    problems: list[str]


async def verify_run(folder: Path) -> Verification:
    with Journal.read(folder) as journal:
        protocol, job = stored_job(journal)
        problems = journal.damage()
        async with Sandbox(job.config.sandbox) as box:
            replayed, faults = await protocol.verify(journal, job, box)
            faults = [*faults, *(sandbox_record.doubts(journal, box) if faults else [])]
        result = build_result(journal)
    path = folder / "result.json"
    try:
        written = json.loads(path.read_bytes())
        if not isinstance(written, dict) or "protocol" not in written:
            raise ValueError("it is not a result")
    except (OSError, ValueError, RecursionError) as error:
        stale = [f"{path} cannot be read: {getattr(error, 'strerror', error)}."]
    else:
        scores = {key: value for key, value in written.items() if key not in _PROSE}
        stale = [
            f"result.json: {difference}" for difference in _differences(scores, result.to_dict(), "", job.config.models)
        ]
    problems += [*faults, *stale, *([f"`sparring report {folder}` writes it afresh."] if stale else [])]
    return Verification(not problems, result.complete, replayed, problems)


def _differences(written: Any, computed: Any, place: str, models: Any) -> Iterator[str]:
    """A later release may add keys, so only a missing model counts as an omission."""
    if isinstance(written, dict) and isinstance(computed, dict):
        yield from (f"{place}{key} is missing." for key in computed if key in models and key not in written)
        for key, value in written.items():
            yield from _differences(value, computed.get(key, "nothing"), f"{place}{key}.", models)
    elif isinstance(written, list) and isinstance(computed, list) and len(written) == len(computed):
        for index, pair in enumerate(zip(written, computed, strict=True)):
            yield from _differences(pair[0], pair[1], f"{place}{index}.", models)
    elif not _same(written, computed):
        yield f"{place.rstrip('.')} is {written!r:.120}, but the journal gives {computed!r:.120}."


def _same(written: object, computed: object) -> bool:
    if isinstance(written, float) and isinstance(computed, float):
        return math.isclose(written, computed, rel_tol=1e-7, abs_tol=1e-9)
    return written == computed
