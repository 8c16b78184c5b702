"""`sparring verify`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, show, show_json

_SHOWN = 20


def verify(run: Path, /, *, json: JsonFlag = False) -> int:
    """Recompute every score from a run's journal, with no model call.

    Parameters
    ----------
    run
        The run folder.
    """
    import asyncio

    import msgspec

    from sparring.protocols.verification import verify_run

    found = asyncio.run(verify_run(run))
    if json:
        show_json(msgspec.to_builtins(found))
    elif found.ok:
        unfinished = "" if found.complete else " The run is incomplete."
        show(f"Verified: {found.replayed:,} results replay as recorded, and result.json follows from them.{unfinished}")
    else:
        more = [f"... and {len(found.problems) - _SHOWN:,} more; --json lists all."] * (len(found.problems) > _SHOWN)
        show("\n".join(["Not verified:", *found.problems[:_SHOWN], *more]))
    return 0 if found.ok else 1
