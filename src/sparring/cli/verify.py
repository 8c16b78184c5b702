"""`sparring verify`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, first_few, show, show_json

_SHOWN = 20


def verify(run: Path, /, *, json: JsonFlag = False) -> int:
    """Recompute every score from a run's journal, with no model call.

    Parameters
    ----------
    run
        The run folder.
    """
    import asyncio

    from sparring.choose.saving import holds_a_choice, verify_choice
    from sparring.runner.verification import verify_run

    found = asyncio.run(verify_choice(run) if holds_a_choice(run) else verify_run(run))
    if json:
        show_json(found)
    elif found.ok:
        unfinished = "" if found.complete else " The run is incomplete."
        checked = f"{found.replayed:,} results replay as recorded" if found.replayed else "the journal is intact"
        show(f"Verified: {checked}, and result.json follows from {'them' if found.replayed else 'it'}.{unfinished}")
    else:
        show("\n".join(["Not verified:", *first_few(found.problems, _SHOWN)]))
    if found.notes and not json:
        show("\n".join(["Notes:", *first_few(found.notes, _SHOWN)]))
    return 0 if found.ok else 1
