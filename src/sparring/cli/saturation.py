"""`sparring saturation`."""

from pathlib import Path
from typing import TYPE_CHECKING

from sparring.cli.findings import present
from sparring.cli.output import JsonFlag
from sparring.errors import InputError

if TYPE_CHECKING:
    from sparring.analyses.saturation import Scores


def saturation(
    file: Path,
    renewed: Path | None = None,
    /,
    *,
    model: str | None = None,
    item: str | None = None,
    score: str | None = None,
    unit: str | None = None,
    scale: tuple[float, float] | None = None,
    ceiling: float = 1.0,
    json: JsonFlag = False,
) -> int:
    """How well a benchmark still separates models.

    Parameters
    ----------
    file
        A run folder, or a table (CSV, TSV, JSON or JSON Lines) with model, item and score.
    renewed
        A second run or table, to compare with the first.
    model
        The column of the model.
    item
        The column of the item.
    score
        The column of the score.
    unit
        A column that groups items which rise and fall together, such as their passage or environment.
    scale
        The lowest and the highest possible score in a table, as in --scale 1 10.
    ceiling
        The share of the scale that counts as full marks.
    """
    import msgspec

    from sparring.analyses import saturation as check
    from sparring.analyses.scores import ScoreColumns, read_scores

    if not 0 < ceiling <= 1:
        raise InputError(f"--ceiling {ceiling:g}: expected a share of the scale, over 0 and at most 1, such as 0.9.")
    paths = [file] if renewed is None else [file, renewed]
    tables, warnings = read_scores([p for p in paths if not p.is_dir()], ScoreColumns(model, item, score, unit, scale))
    sets = [_run_scores(path, warnings) if path.is_dir() else tables.pop(0) for path in paths]
    if renewed is None:
        found = check.measure_saturation(sets[0], listed=None, ceiling=ceiling)
        warnings += check.cautions(found)
        figures, sections = msgspec.structs.asdict(found), [check.saturation_section(found)]
    else:
        renewal = check.compare_saturation(sets[0], sets[1], listed=None, ceiling=ceiling)
        found = renewal.renewed
        warnings += check.renewal_cautions(renewal)
        headline = {"pairs_separated": found.pairs_separated, "ceiling_share": found.ceiling_share}
        figures, sections = headline | msgspec.structs.asdict(renewal), [check.renewal_section(renewal)]
    present(figures | {"warnings": warnings}, [*sections, check.separating_section(found)], warnings, json)
    return 0


def _run_scores(folder: Path, warnings: list[str]) -> "Scores":
    from sparring.analyses.saturation import Scores
    from sparring.engine.journal import Journal
    from sparring.protocols.planning import stored_job
    from sparring.protocols.results import Execution

    with Journal.read(folder) as journal:
        protocol, job = stored_job(journal)
        scores = Scores.of(protocol.items(journal, job)).trimmed()
        if not (journal.meta("execution", Execution) or Execution()).complete:
            warnings.append(f"{folder} is incomplete.")
        if programs := [job.config.names[player] for player in job.config.programs]:
            warnings.append(f"{folder}: these players are programs, not models: {', '.join(programs)}.")
    if not scores.items:
        raise InputError(f"{folder}: the run has no scored item yet.")
    return scores
