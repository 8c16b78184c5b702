"""`sparring report`."""

from pathlib import Path

from sparring.cli.output import JsonFlag
from sparring.cli.running import present


def report(run: Path, /, *, json: JsonFlag = False) -> int:
    """Write a run's result, report, figures (also as PDF) and environments again from its journal.

    Parameters
    ----------
    run
        The run folder.
    """
    from sparring.engine.journal import Journal
    from sparring.protocols.results import build_result, save_result

    with Journal.read(run) as journal:
        result = build_result(journal)
        save_result(journal, result, with_pdf=True)
    present(result, json)
    return 0
