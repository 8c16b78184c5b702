"""`sparring export`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, show, show_json
from sparring.text import count_of


def export(run: Path, /, *, format: str, out: Path, json: JsonFlag = False) -> int:
    """Save what a run produced, as JSON Lines.

    Parameters
    ----------
    run
        The run folder.
    format
        questions: a probe run's validated questions.
    out
        The file to write.
    """
    from sparring.protocols.exporting import export_run

    rows = export_run(run, format, out)
    if json:
        show_json({"format": format, "out": str(out), "rows": rows})
    else:
        show(f"Wrote {count_of(rows, 'row')} to {out}.")
    return 0
