"""The formats, and the checks that come before any is written."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sparring.engine.journal import FILE_NAME, Journal
from sparring.errors import InputError, suggestion
from sparring.export.environments import export_environments
from sparring.export.lines import write_lines
from sparring.export.request import Export, Options, flag
from sparring.export.tabular import export_tables
from sparring.export.training import export_rows
from sparring.outputs import many_files, one_file
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun


class Format(NamedTuple):
    """`write` returns how many of `noun` it wrote. `lines` says that they are one file of JSON Lines."""

    write: Callable[[Export], int]
    noun: str = "row"
    options: tuple[str, ...] = ()
    lines: bool = False


class Exported(NamedTuple):
    """`details` holds whatever else its format has to say."""

    written: int
    noun: str
    details: dict[str, Any]
    warnings: list[str]


def _export_figures(export: Export) -> int:
    from sparring.report.figures import pdf_warnings, save_figures

    if export.out.suffix.lower() in (".svg", ".pdf", ".png") and not export.out.is_dir():
        raise InputError(f"{export.out}: each figure is a file of its own. Name a folder with --out.")
    with many_files(export.out, "figures") as folder:
        save_figures(build_result(export.run, export.results)._sections, folder)
        if not (names := sorted(path.name for path in folder.iterdir())):
            raise export.nothing("no figure")
    export.details["files"] = names
    export.warnings.extend(pdf_warnings())
    return len(names)


def _export_tasks(export: Export) -> int:
    return _hand_off(export, export.format, export.out, export.options, export.warnings)


def _hand_off(source: Export | Path, format: str, out: Path, options: Options, warnings: list[str]) -> int:
    from sparring.export.handoff.writing import hand_off  # it imports half of the protocols

    return hand_off(source, format, out, options, warnings)


def _export_own(export: Export) -> int:
    """A format that the protocol defines."""
    with one_file(export.out, "export") as path:
        if not (count := write_lines(path, export.protocol.exports[export.format](export.results))):
            raise export.nothing(f"no {export.format} to export")
    return count


_TASKS = Format(_export_tasks, "task", ("held_out", "seeds"))
FORMATS = {
    "sft": Format(export_rows, options=("model", "held_out", "reasoning"), lines=True),
    "preference": Format(export_rows, options=("model", "held_out", "reasoning"), lines=True),
    "rl": Format(export_rows, options=("model", "held_out"), lines=True),
    "environments": Format(
        export_environments, "environment", ("model", "held_out", "min_pass", "max_pass", "min_lift")
    ),
    "harbor": _TASKS,
    "openenv": _TASKS,
    "csv": Format(export_tables),
    "parquet": Format(export_tables),
    "figures": Format(_export_figures, "file"),
}


def export_run(folder: Path, format: str, out: Path, options: Options | None = None) -> Exported:
    """Write one export, from the journal alone. The run may still be under way.

    Tasks may also come from a pack, a domain or a file.
    """
    options = options or Options()
    if FORMATS.get(format) is _TASKS and folder.name != FILE_NAME and not (folder / FILE_NAME).exists():
        _check_options(format, _TASKS, options)
        warnings: list[str] = []
        return Exported(_hand_off(folder, format, out, options, warnings), _TASKS.noun, {}, warnings)
    if out.resolve().parent == folder.resolve() and out.name.startswith((FILE_NAME, "result.json", "report.html")):
        raise InputError(f"{out}: this is one of the run's own files. Use another --out.")
    with Journal.read(folder) as journal:
        _, protocol, config, _ = run = StoredRun.of(journal)
        formats = FORMATS | dict.fromkeys(protocol.exports, Format(_export_own, lines=True))
        if format not in formats:
            known = suggestion(format, formats)
            raise InputError(f"{folder}: this '{config.protocol}' run has no format '{format}'. {known}")
        export = Export(run, run.results(), format, out, options)
        _check(export, formats[format])
        if not run.execution.complete:
            export.warnings.append(f"{folder} is incomplete. The export holds what it has so far.")
        return Exported(formats[format].write(export), formats[format].noun, export.details, export.warnings)


def _check(export: Export, format: Format) -> None:
    out, models = export.out, export.config.models
    if format.lines and (out.is_dir() or out.suffix.lower() in (".csv", ".tsv", ".json", ".parquet")):
        raise InputError(f"{out}: the export is JSON Lines. Name a file such as {export.format}.jsonl with --out.")
    _check_options(export.format, format, export.options)
    for name in export.options.model:
        if name not in models:
            raise InputError(f"--model {name}: the run has no such model. {suggestion(name, models)}")


def _check_options(name: str, format: Format, options: Options) -> None:
    for option in options.given:
        if option not in format.options:
            takers = ", ".join(taker for taker, other in FORMATS.items() if option in other.options)
            raise InputError(f"{flag(option)} does not apply to the format '{name}', only to: {takers}.")
