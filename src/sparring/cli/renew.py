"""`sparring renew`."""

from pathlib import Path

from sparring.cli.flags import ColumnFlags, assignments, data_or_config
from sparring.cli.protocol import RunFlags
from sparring.cli.running import Models, Several, carry_out


def renew(
    data: str | None = None,
    /,
    *,
    docs: str | None = None,
    brief: str | None = None,
    models: Models = (),
    count: int | None = None,
    writer: str | None = None,
    checker: str | None = None,
    panel: Several = (),
    strike: Several = (),
    columns: ColumnFlags = ColumnFlags(),
    config: Path | None = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Write a harder benchmark from a used-up one, from documents or from a brief.

    Parameters
    ----------
    data
        The used-up benchmark, as for eval, or a TOML config.
    docs
        A folder of text, Markdown, HTML and PDF files. Every answer then rests on quotes from them.
    brief
        A text file that says what the benchmark should test.
    count
        How many new items to keep. By default, 20.
    writer
        The name of the model that writes. By default, the first.
    checker
        The name of the model that must reach each answer from its evidence.
    panel
        The name of a model whose failures guide the writer. By default, all but the writer.
    strike
        The id of an item to take out and replace, or several with commas between.
    config
        A TOML file with [models.NAME] tables, where DATA is a table.
    """
    from sparring.runner.arguments import model_name

    data, config = data_or_config(data, config)
    struck = [name for text in strike for name in text.replace(",", " ").split()]
    own = {"data": data, "docs": docs, "brief": brief, "count": count, "strike": struck}
    roles = {"writer": writer and model_name(writer), "checker": checker and model_name(checker)}
    settings = assignments("renew", {**own, **roles, "panel": list(map(model_name, panel)), **vars(columns)})
    settings += ["renew.restore=[]"] if struck else []  # a stored one would undo the strike
    return carry_out(flags.arguments("renew", config, models, settings), flags.json, flags.dry_run)
