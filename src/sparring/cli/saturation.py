"""`sparring saturation`."""

from pathlib import Path
from typing import TYPE_CHECKING

from sparring.cli.output import JsonFlag, show_findings
from sparring.errors import InputError

if TYPE_CHECKING:
    from sparring.analyses.saturation import Scores


def saturation(
    file: Path,
    /,
    *more: Path,
    model: str | None = None,
    item: str | None = None,
    score: str | None = None,
    unit: str | None = None,
    scale: tuple[float, float] | None = None,
    ceiling: float = 1.0,
    json: JsonFlag = False,
) -> int:
    """Measure how well a benchmark still tells models apart.

    Parameters
    ----------
    file
        A run folder, a table with model, item and score, or a log or folder of logs of Inspect or lm-eval.
    more
        A second of these, with renewed items, to compare with the first. Or the logs of further models.
    model
        The column of the model.
    item
        The column of the item.
    score
        The column of the score, or in logs the scorer or metric.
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
    from sparring.engine.journal import FILE_NAME, TRAINING_FILE

    if not 0 < ceiling <= 1:
        raise InputError(f"--ceiling {ceiling:g}: expected a share of the scale, over 0 and at most 1, such as 0.9.")
    sources = [[path] for path in (file, *more)] if len(more) < 2 else [[file, *more]]
    runs = [any((path / name).is_file() for name in (FILE_NAME, TRAINING_FILE)) for path in (file, *more)]
    if len(more) > 1 and any(runs):
        raise InputError("Give one run, or an old and a renewed one. Only logs can be joined into one table.")
    named = ScoreColumns(model, item, score, unit, scale)
    sets, warnings = read_scores([paths for paths, is_run in zip(sources, runs, strict=False) if not is_run], named)
    for at in (at for at, is_run in enumerate(runs) if is_run):
        sets.insert(at, _run_scores(sources[at][0], warnings))
    if len(sets) == 1:
        found = check.measure_saturation(sets[0], listed=None, ceiling=ceiling)
        warnings += check.cautions(found)
        figures, sections = msgspec.structs.asdict(found), [check.saturation_section(found)]
    else:
        renewal = check.compare_saturation(sets[0], sets[1], listed=None, ceiling=ceiling)
        found = renewal.renewed
        warnings += check.renewal_cautions(renewal)
        headline = {"pairs_separated": found.pairs_separated, "ceiling_share": found.ceiling_share}
        figures, sections = headline | msgspec.structs.asdict(renewal), [check.renewal_section(renewal)]
    show_findings(figures | {"warnings": warnings}, [*sections, check.separating_section(found)], warnings, json)
    return 0


def _run_scores(folder: Path, warnings: list[str]) -> "Scores":
    from sparring.analyses.saturation import Scores
    from sparring.engine.journal import Journal
    from sparring.runner.stored import StoredRun

    with Journal.read(folder) as journal:
        _, protocol, config, _ = run = StoredRun.of(journal)
        scores = Scores.of(protocol.shares(run.results())).trimmed()
        if not run.execution.complete:
            warnings.append(f"{folder} is incomplete.")
        if programs := config.program_names:
            warnings.append(f"{folder}: these players are programs, not models: {', '.join(programs)}.")
    if not scores.items:
        raise InputError(f"{folder}: the run has no scored item yet.")
    return scores
