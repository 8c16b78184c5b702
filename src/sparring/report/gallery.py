"""Keeps a run folder's `figures/` up to date, without touching a file that Sparring did not write."""

from collections.abc import Sequence
from pathlib import Path

from sparring import files
from sparring.report.figures import figure_files
from sparring.report.sections import Section
from sparring.text import digest

FOLDER = "figures"
_WRITTEN = ".written"  # the digest of each file as we left it


def keep_figures(sections: Sequence[Section], run: Path, with_pdf: bool) -> None:
    """Our earlier files go, since they would show older numbers. One that was edited since is its editor's."""
    folder = run / FOLDER
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        return
    ledger = folder / _WRITTEN
    ours = set(ledger.read_text("utf-8", "replace").splitlines()) if ledger.is_file() else set()
    for path in [*folder.glob("*.svg"), *folder.glob("*.pdf")] if ours else ():
        if path.is_file() and _entry(path.name, path.read_bytes()) in ours:
            path.unlink()
    made = {name: body for name, body in figure_files(sections, with_pdf) if not _is_taken(folder / name)}
    if made or ours:
        files.write_text(ledger, "".join(f"{_entry(name, body)}\n" for name, body in made.items()))
    for name, body in made.items():
        (folder / name).write_bytes(body)


def _is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _entry(name: str, body: bytes) -> str:
    return f"{digest(body).hex()} {name}"
