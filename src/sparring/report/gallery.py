"""Keeps a run folder's `figures/` up to date, without touching a file that Sparring did not write."""

from collections.abc import Sequence
from pathlib import Path

from sparring.report.figures import figure_files
from sparring.report.sections import Section
from sparring.run_files import RunFiles

FOLDER = "figures"


def keep_figures(sections: Sequence[Section], run: Path, with_pdf: bool) -> None:
    """Our earlier files go, since they would show older numbers. One that was edited since is its editor's."""
    folder = run / FOLDER
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        return
    written = RunFiles(folder)
    for name, body in (dict.fromkeys(written.names) | dict(figure_files(sections, with_pdf))).items():
        written.write({name: body})
