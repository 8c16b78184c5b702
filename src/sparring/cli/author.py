"""`sparring author`."""

from pathlib import Path
from typing import Literal

from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ConfigFile, ExecutorFlag
from sparring.cli.running import BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out
from sparring.errors import InputError
from sparring.files import toml_string


def author(
    config: ConfigFile = None,
    /,
    *,
    models: Models = (),
    count: int | None = None,
    brief: Path | None = None,
    style: Literal["puzzle", "workflow"] = "puzzle",
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Have models write training environments, and keep those that pass the checks.

    Parameters
    ----------
    count
        How many environments or tasks to keep; 10 by default.
    brief
        A text file that says what they should be about.
    style
        puzzle writes text environments. workflow writes practical work with tools, as a domain for `sparring tools`.
    """
    from sparring.domains.folder import TOOLS
    from sparring.engine.journal import FILE_NAME
    from sparring.runner.arguments import Arguments

    protocol = "workflow" if style == "workflow" else "author"
    flags = [f"{protocol}.count={count}"] * (count is not None)
    flags += [f"{protocol}.brief={toml_string(str(brief))}"] * (brief is not None)
    arguments = Arguments(protocol, config, out, models, [*flags, *overrides], budget, base_url, executor)
    if style == "workflow" and (arguments.folder / TOOLS).exists() and not (arguments.folder / FILE_NAME).exists():
        raise InputError(f"{arguments.folder}: already holds a {TOOLS}. Use another --out.")
    return carry_out(arguments, json, dry_run)
