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

    from sparring.choose.saving import holds_a_choice, verify_choice
    from sparring.runner.verification import verify_run

    found = asyncio.run(verify_choice(run) if holds_a_choice(run) else verify_run(run))
    if json:
        show_json(msgspec.to_builtins(found))
    elif found.ok:
        unfinished = "" if found.complete else " The run is incomplete."
        checked = f"{found.replayed:,} results replay as recorded" if found.replayed else "the journal is intact"
        show(f"Verified: {checked}, and result.json follows from {'them' if found.replayed else 'it'}.{unfinished}")
    else:
        show(_listed("Not verified:", found.problems))
    if found.notes and not json:
        show(_listed("Notes:", found.notes))
    return 0 if found.ok else 1


def _listed(heading: str, lines: list[str]) -> str:
    more = [f"... and {len(lines) - _SHOWN:,} more; --json lists all."] * (len(lines) > _SHOWN)
    return "\n".join([heading, *lines[:_SHOWN], *more])
