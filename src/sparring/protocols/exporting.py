"""Writes what a run holds in a form that other tools, or other runs, can read."""

import json
from pathlib import Path

from sparring import files
from sparring.engine.journal import FILE_NAME, Journal
from sparring.errors import InputError, suggestion
from sparring.protocols.planning import stored_job


def export_run(folder: Path, format: str, out: Path) -> int:
    """Write JSON Lines, and return the number of rows."""
    if out.resolve().parent == folder.resolve() and out.name.startswith((FILE_NAME, "result.json", "report.html")):
        raise InputError(f"{out}: this is one of the run's own files. Use another --out.")
    if out.is_dir() or out.suffix.lower() in (".csv", ".tsv", ".json"):
        raise InputError(f"{out}: the export is JSON Lines. Name a file such as {format}.jsonl with --out.")
    with Journal.read(folder) as journal:
        protocol, job = stored_job(journal)
        if format not in protocol.formats:
            known = suggestion(format, protocol.formats) if protocol.formats else "It has none."
            raise InputError(f"{folder}: a '{job.config.protocol}' run has no format '{format}'. {known}")
        lines = [json.dumps(row, allow_nan=False) + "\n" for row in protocol.export(journal, job, format)]
    if not lines:
        raise InputError(f"{folder}: holds no {format} to export.")
    files.write_text(out, "".join(lines))
    return len(lines)
