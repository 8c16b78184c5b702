"""`sparring eval`."""

from pathlib import Path

from sparring.cli.flags import ColumnFlags, assignments, data_or_config
from sparring.cli.protocol import RunFlags
from sparring.cli.running import Models, Several, carry_out
from sparring.errors import InputError


def eval_(
    data: str | None = None,
    /,
    *,
    models: Models = (),
    judge: Several = (),
    columns: ColumnFlags = ColumnFlags(),
    aliases: str | None = None,
    by: Several = (),
    limit: int | None = None,
    config: Path | None = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Score models on your own benchmark, and see whether it still tells them apart.

    Parameters
    ----------
    data
        A table, a folder of tables, hf:OWNER/NAME, or a TOML config. With none, the run in --out resumes.
    judge
        A model that marks answers in words, and does not compete. As for -m, or the name of a model.
    aliases
        The column of other right answers.
    by
        A column, such as a topic, by which to break the scores down.
    limit
        Score only this many items, drawn at random by the seed.
    config
        A TOML file with [models.NAME] tables, where DATA is a table.
    """
    from sparring.runner.arguments import model_name

    data, config = data_or_config(data, config)
    if both := [text for text in judge if "/" in text and text in models]:
        raise InputError(f"--judge {both[0]}: it is also a contestant, and no model may judge itself. Name another.")
    own = {"data": data, "aliases": aliases, "judges": list(map(model_name, judge)), "by": by, "limit": limit}
    settings = assignments("eval", own | vars(columns))
    named = (*models, *(text for text in judge if "/" in text))
    return carry_out(flags.arguments("eval", config, named, settings), flags.json, flags.dry_run)
