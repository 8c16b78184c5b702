"""`sparring export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, show, show_json, warn
from sparring.text import count_of


def export(
    run: Path,
    /,
    *,
    format: str,
    out: Path,
    model: Annotated[list[str] | None, Parameter(name=["--model", "-m"])] = None,
    held_out: float | None = None,
    reasoning: bool = False,
    min_pass: float | None = None,
    max_pass: float | None = None,
    min_lift: float | None = None,
    seeds: int | None = None,
    json: JsonFlag = False,
) -> int:
    """Save a run's training data, environments, tasks, tables or figures.

    Parameters
    ----------
    run
        The run folder. For harbor and openenv, also a pack, a domain, or a file of histories, problems or questions.
    format
        A file of JSON Lines: sft (won plays, without the hint), preference (won against lost), rl (each call, with
        its reward) or questions (a probe's validated ones). A folder: environments (a pack), csv, parquet, figures,
        or tasks for another RL stack: harbor or openenv.
    out
        The file or folder to write. One .csv or .parquet file gets each item's score.
    model
        Only this model's plays. For environments, the learner whose plays the filters read. May be repeated.
    held_out
        The share of tasks to hold out, such as 0.2. A folder gets train/ and test/, and rows leave them out.
    reasoning
        Keep the reasoning in sft and preference rows, in <think> tags.
    min_pass
        Only environments that the learner passes at least this often without the hint, from 0 to 1.
    max_pass
        Only environments that the learner passes at most this often without the hint, from 0 to 1.
    min_lift
        Only environments whose hint raises the learner's pass rate by at least this much, such as 0.1.
    seeds
        For harbor, the tasks to make of each environment; 4 by default.
    """
    from sparring.export.formats import export_run
    from sparring.export.request import Options

    options = Options(tuple(model or ()), held_out, reasoning or None, min_pass, max_pass, min_lift, seeds)
    done = export_run(run, format, out, options)
    warn(done.warnings)
    if json:
        show_json({"format": format, "out": str(out), "rows": done.written, **done.details, "warnings": done.warnings})
    else:
        show(f"Wrote {count_of(done.written, done.noun)} to {out}.")
    return 0
