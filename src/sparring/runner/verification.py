"""Recomputes a run's scores from its journal, with no model call."""

import json
import math
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading, VerifyingLedger
from sparring.results.results import Results
from sparring.runner import sandbox_record
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun
from sparring.sandbox import Sandbox
from sparring.text import count_of
from sparring.version import __version__

# A later release may reword the prose. It repeats numbers that are compared elsewhere.
_NOT_SCORES = ("summary", "warnings", "release")
# The intervals of 0.1.0 came from other methods, and so did the ranks and the judges' flags that rest on them.
_RESTATED = ("*.low", "*.high", "*.clear_of_next", "*.punishes_damage", "*.flags", "*.flags.*")


_WITHOUT_METHOD = (
    "A function made this run, and it was not run again. Only the digests of the stored texts were checked, and that "
    "result.json follows from the stored scores."
)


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
        _, protocol, job, origin = run = StoredRun.of(journal)
        earlier, problems = origin.release if origin.release != __version__ else None, journal.damage()
        replayed, found, notes = 0, [], [] if protocol.replayed else [_WITHOUT_METHOD]
        if protocol.replayed:
            async with Sandbox(job.config.sandbox) as box:
                if protocol.old:
                    replayed, found = await protocol.old.verify(journal, job, box)
                else:
                    await run.replay(ledger := VerifyingLedger(journal), box)
                    replayed, found = len(ledger.checked), sorted(ledger.differences)
                misread = [each for each in found if earlier and type(each) is Misreading]
                notes += [f"Read otherwise by {earlier}: {each}" for each in misread]
                faults = [str(each) for each in found if each not in misread]
                problems += [*faults, *(sandbox_record.doubts(journal, box) if faults else [])]
        results = run.results()
        problems += _stale_scores(run, results)
        result = build_result(run, results)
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
        restated = (*_RESTATED, *(protocol.old or protocol).restated) if earlier and "release" not in written else ()
        stale = [
            f"result.json: {key} {sentence}"
            for key, sentence in differences
            if not any(fnmatchcase(key, pattern) for pattern in restated)
        ]
        if changed := len(differences) - len(stale):
            notes.append(f"result.json has {count_of(changed, 'figure')} that {earlier} computed otherwise. {afresh}")
    problems += [*stale, afresh] if stale else []
    return Verification(not problems, result.complete, replayed, problems, notes)


def _stale_scores(run: StoredRun, results: Results[Any, Any]) -> list[str]:
    """Where this release has stored a finished run's scores, they must be those that its method gives."""
    stored = {score.key: score.value for score in run.journal.scores()}
    if not (stored and run.protocol.replayed and run.execution.complete and run.origin.release == __version__):
        return []
    given = {score.key: score.value for score in results}
    odd = sum(not _same(stored.get(key, ""), given.get(key, "")) for key in stored.keys() | given.keys())
    return [f"The journal's table of scores differs from what its records give in {count_of(odd, 'row')}."] * bool(odd)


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
