"""Recomputes a run's scores from its journal, with no model call."""

import json
import math
import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sparring import schema
from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading, VerifyingLedger
from sparring.engine.scores import Score
from sparring.errors import InputError
from sparring.loops import run_to_end
from sparring.protocols.base import Protocol, load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.runner import sandbox_record
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun
from sparring.sandbox import Sandbox
from sparring.text import count_of
from sparring.version import __version__

# A later release may reword the prose. It repeats numbers that are compared elsewhere. `harder` names the folder.
_NOT_SCORES = ("summary", "warnings", "release", "harder")
# The intervals of 0.1.0 came from other methods, and so did the ranks and the judges' flags that rest on them.
_RESTATED = ("*.low", "*.high", "*.clear_of_next", "*.punishes_damage", "*.flags", "*.flags.*")
_WITHOUT_METHOD = (
    "A function made this run, and it was not run again. Only the digests of the stored texts were checked, and that "
    "result.json follows from the stored scores."
)


class Verification(msgspec.Struct, omit_defaults=True):
    """`notes` are no faults. They say what was not checked, or what an earlier release read otherwise."""

    ok: bool
    complete: bool
    replayed: int
    problems: list[str]
    notes: list[str] = []


class _Difference(NamedTuple):
    key: str
    sentence: str


def verify(folder: str | os.PathLike[str], protocol: Protocol[Any, Any] | None = None) -> Verification:
    """Check a run as `sparring verify` does, with no model call.

    Args:
        protocol: The function that made the run. It is run again on the stored replies, and must give the same scores.
    """
    return run_to_end(verify_run(Path(folder), protocol))


async def verify_run(folder: Path, function: Protocol[Any, Any] | None = None) -> Verification:
    """Check the journal's digests, run the method under the verifying ledger, and work result.json out again."""
    with Journal.read(folder) as journal:
        run = StoredRun.of(journal)
        results = run.results()
        found = Verification(ok=False, complete=run.execution.complete, replayed=0, problems=journal.damage())
        if method := _with_method(run, function):
            await _run_again(method, found)
        else:
            found.notes.append(_WITHOUT_METHOD)
        _check_result_file(run, build_result(run, results).to_dict(), found)
    found.ok = not found.problems
    return found


def _with_method(run: StoredRun, function: Protocol[Any, Any] | None) -> StoredRun | None:
    """A function's run has its method only if that is given, or is installed under its name."""
    name = run.protocol.name
    if function is not None and (getattr(function, "name", None) != name or function.replayed != run.protocol.replayed):
        raise InputError(f"{run.journal.folder}: holds a '{name}' run, which this protocol did not make.")
    if run.protocol.replayed:
        return run
    if function is None and (name not in PROTOCOLS or (function := load_protocol(name)).replayed):
        return None
    settings = schema.convert(run.config.settings, function.settings, str(run.journal.folder), name)
    return run._replace(protocol=function, config=msgspec.structs.replace(run.config, settings=settings))


async def _run_again(run: StoredRun, found: Verification) -> None:
    journal, earlier, ledger = run.journal, _earlier_release(run), VerifyingLedger(run.journal)
    async with Sandbox(run.config.sandbox) as box:
        await run.replay(ledger, box)
        differences, found.replayed = sorted(ledger.differences), len(ledger.checked or ledger.scores)
        misread = [each for each in differences if earlier and type(each) is Misreading]
        found.notes += [f"Read otherwise by {earlier}: {each}" for each in misread]
        faults = [str(each) for each in differences if not (earlier and type(each) is Misreading)]
        found.problems += [*faults, *(sandbox_record.doubts(journal, box) if faults else [])]
    # An unfinished run may hold replies that it has not scored yet, and an older format holds no scores.
    if (stored := journal.scores()) and run.execution.complete and not (earlier and run.protocol.replayed):
        found.problems += _changed_scores({score.digest: score for score in stored}, ledger.scores)


def _changed_scores(stored: Mapping[bytes, Score], given: Mapping[bytes, Score]) -> Iterator[str]:
    for key, score in {**given, **stored}.items():
        was, now = (side[key].value if key in side else "nothing" for side in (stored, given))
        if not _same(was, now):
            yield f"{score.metric} of {score.model} on {score.item} is stored as {was}, but the method gives {now}."


def _check_result_file(run: StoredRun, computed: dict[str, Any], found: Verification) -> None:
    def restated() -> Sequence[str]:
        return own(run.results()) if callable(own := run.protocol.restated) else own

    check_result_file(run.journal.folder, computed, found, run.config.models, _earlier_release(run), restated)


def check_result_file(
    folder: Path,
    computed: dict[str, Any],
    found: Verification,
    models: Container[str],
    earlier: str | None = None,
    own: Callable[[], Sequence[str]] = tuple,
) -> None:
    """Adds to `found` where result.json is not as `computed`. `own` gives the keys that 0.1.0 computed otherwise."""
    path, afresh = folder / "result.json", f"`sparring report {folder}` writes it afresh."
    try:
        written = json.loads(path.read_bytes())
        if not isinstance(written, dict) or "protocol" not in written:
            raise ValueError("it is not a result")
    except (OSError, ValueError, RecursionError) as error:
        found.problems += [f"{path} cannot be read: {getattr(error, 'strerror', error)}.", afresh]
        return
    scores = {key: value for key, value in written.items() if key not in _NOT_SCORES}
    differences = list(_differences(scores, computed, "", models))
    restated = list[str]()
    if earlier and "release" not in written:
        restated += [*_RESTATED, *own()]
    stale = [
        f"result.json: {key} {text}" for key, text in differences if not any(fnmatchcase(key, p) for p in restated)
    ]
    if changed := len(differences) - len(stale):
        found.notes.append(f"result.json has {count_of(changed, 'figure')} that {earlier} computed otherwise. {afresh}")
    found.problems += [*stale, afresh] if stale else []


def _earlier_release(run: StoredRun) -> str | None:
    return None if run.origin.release == __version__ else run.origin.release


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
