"""`sparring author`."""

from pathlib import Path

from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ConfigFile, ExecutorFlag
from sparring.cli.running import BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out
from sparring.files import toml_string


def author(
    config: ConfigFile = None,
    /,
    *,
    models: Models = (),
    count: int | None = None,
    brief: Path | None = None,
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Write a pack of admitted environments, without playing them.

    Parameters
    ----------
    count
        How many environments to admit; 10 by default.
    brief
        A text file that says what they should be about.
    """
    from sparring.runner.arguments import Arguments

    flags = [f"author.count={count}"] * (count is not None)
    flags += [f"author.brief={toml_string(str(brief))}"] * (brief is not None)
    arguments = Arguments("author", config, out, models, [*flags, *overrides], budget, base_url, executor)
    return carry_out(arguments, json, dry_run)
