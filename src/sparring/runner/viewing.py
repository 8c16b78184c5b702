"""Gives the viewer what only a run's protocol can read."""

from collections.abc import Iterable
from pathlib import Path

from sparring.engine.journal import Journal
from sparring.report.evidence import Case
from sparring.report.viewer.following import read_whole
from sparring.report.viewer.library import Library, Standing
from sparring.report.viewer.server import Viewer
from sparring.runner.stored import Execution, StoredRun


def open_viewer(folder: Path, port: int | None) -> Viewer:
    """A server for a run. A folder that holds no readable run is refused first."""
    read_whole(folder, StoredRun.of)
    return Viewer(Library(folder, _cases, _standing), port)


def _cases(journal: Journal) -> Iterable[Case]:
    run = StoredRun.of(journal)
    return run.cases(run.results())


def _standing(journal: Journal) -> Standing:
    run = StoredRun.of(journal)
    config, execution = run.config, run.execution
    ended = execution != Execution()
    if execution.complete:
        state = "Complete."
    else:
        state = f"Incomplete. {execution.stopped or 'Some work is missing.'}" if ended else "Not finished."
    if config.programs:
        state += f" Players that are built-in programs, not models: {len(config.programs)} of {len(config.models)}."
    return Standing(config, state, ended)
