"""Recomputes a run's scores from its journal, with no model call."""

import json
import math
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring.engine.journal import Journal
from sparring.protocols import sandbox_record
from sparring.protocols.base import Misreading
from sparring.protocols.planning import Origin, stored_job
from sparring.protocols.results import build_result
from sparring.sandbox import Sandbox
from sparring.text import count_of
from sparring.version import __version__

# A later release may reword the prose. It repeats numbers that are compared elsewhere.
_NOT_SCORES = ("summary", "warnings", "release")
# The intervals of 0.1.0 came from other methods, and so did the ranks and the judges' flags that rest on them.
_RESTATED = ("*.low", "*.high", "*.clear_of_next", "*.punishes_damage", "*.flags", "*.flags.*")


class Verification(msgspec.Struct, omit_defaults=True):
    """`notes` say where this release reads a run otherwise than the one that made it. They are not faults."""

    ok: bool
    complete: bool
    replayed: int
    problems: list[str]
    notes: list[str] = []


class _Difference(NamedTuple):
    key: str
    sentence: str


async def verify_run(folder: Path) -> Verification:
    with Journal.read(folder) as journal:
        protocol, job = stored_job(journal)
        origin, problems = journal.meta("origin", Origin), journal.damage()
        earlier = origin.release if origin and origin.release != __version__ else None
        async with Sandbox(job.config.sandbox) as box:
            replayed, found = await protocol.verify(journal, job, box)
            notes = [f"Read otherwise by {earlier}: {each}" for each in found if earlier and type(each) is Misreading]
            faults = [str(each) for each in found if not (earlier and type(each) is Misreading)]
            problems += [*faults, *(sandbox_record.doubts(journal, box) if faults else [])]
        result = build_result(journal)
    path, afresh = folder / "result.json", f"`sparring report {folder}` writes it afresh."
    try:
        written = json.loads(path.read_bytes())
        if not isinstance(written, dict) or "protocol" not in written:
            raise ValueError("it is not a result")
    except (OSError, ValueError, RecursionError) as error:
        stale = [f"{path} cannot be read: {getattr(error, 'strerror', error)}."]
    else:
        scores = {key: value for key, value in written.items() if key not in _NOT_SCORES}
        differences = list(_differences(scores, result.to_dict(), "", job.config.models))
        restated = (*_RESTATED, *protocol.restated) if earlier and "release" not in written else ()
        stale = [
            f"result.json: {key} {sentence}"
            for key, sentence in differences
            if not any(fnmatchcase(key, pattern) for pattern in restated)
        ]
        if changed := len(differences) - len(stale):
            notes.append(f"result.json has {count_of(changed, 'figure')} that {earlier} computed otherwise. {afresh}")
    problems += [*stale, afresh] if stale else []
    return Verification(not problems, result.complete, replayed, problems, notes)


def _differences(written: Any, computed: Any, place: str, models: Container[str]) -> Iterator[_Difference]:
    """A later release may add keys, so only a missing model counts as an omission."""
    if isinstance(written, dict) and isinstance(computed, dict):
        yield from (_Difference(place + key, "is missing.") for key in computed if key in models and key not in written)
        for key, value in written.items():
            yield from _differences(value, computed.get(key, "nothing"), f"{place}{key}.", models)
    elif isinstance(written, list) and isinstance(computed, list) and len(written) == len(computed):
        for index, pair in enumerate(zip(written, computed, strict=True)):
            yield from _differences(pair[0], pair[1], f"{place}{index}.", models)
    elif not _same(written, computed):
        yield _Difference(place.rstrip("."), f"is {written!r:.120}, but the journal gives {computed!r:.120}.")


def _same(written: object, computed: object) -> bool:
    if isinstance(written, float) and isinstance(computed, float):
        return math.isclose(written, computed, rel_tol=1e-7, abs_tol=1e-9)
    return written == computed
