"""Gives the viewer what only a run's protocol can read."""

from collections.abc import Iterable
from pathlib import Path

from sparring.engine.journal import Journal
from sparring.protocols.planning import stored_job
from sparring.protocols.results import Execution
from sparring.report.evidence import Case
from sparring.report.viewer.following import read_whole
from sparring.report.viewer.library import Library, Standing
from sparring.report.viewer.server import Viewer


def open_viewer(folder: Path, port: int | None) -> Viewer:
    """A server for a run. A folder that holds no readable run is refused first."""
    read_whole(folder, stored_job)
    return Viewer(Library(folder, _cases, _standing), port)


def _cases(journal: Journal) -> Iterable[Case]:
    protocol, job = stored_job(journal)
    return protocol.cases(journal, job)


def _standing(journal: Journal) -> Standing:
    config = stored_job(journal)[1].config
    execution = journal.meta("execution", Execution) or Execution()
    ended = execution != Execution()
    if execution.complete:
        state = "Complete."
    else:
        state = f"Incomplete. {execution.stopped or 'Some work is missing.'}" if ended else "Not finished."
    if config.programs:
        state += f" Players that are built-in programs, not models: {len(config.programs)} of {len(config.models)}."
    return Standing(config, state, ended)
