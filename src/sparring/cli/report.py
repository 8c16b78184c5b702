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
    from sparring.runner.result import build_result, save_result
    from sparring.runner.stored import CHOICE, StoredRun

    with Journal.read(run) as journal:
        if journal.meta(CHOICE, object):
            from sparring.choose.saving import save_choice

            result = save_choice(journal, with_pdf=True)
        else:
            stored = StoredRun.of(journal)
            result = build_result(stored, results := stored.results())
            save_result(stored, results, result, with_pdf=True)
    present(result, json)
    return 0
