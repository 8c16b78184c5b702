"""`sparring synthesize`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ExecutorFlag
from sparring.cli.running import BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out
from sparring.errors import InputError
from sparring.files import toml_string


def synthesize(
    spec: Path,
    /,
    *,
    models: Models = (),
    config: Annotated[Path | None, Parameter(help="A TOML file with [models.NAME] tables.")] = None,
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Write an event-history world from a specification.

    Parameters
    ----------
    spec
        A text file that describes the world, freely or in the ten parts.
    """
    from sparring.engine.journal import FILE_NAME
    from sparring.protocols.history.sources import WORLD_FILE
    from sparring.runner.arguments import Arguments

    named = f"synthesize.spec={toml_string(str(spec))}"
    arguments = Arguments("synthesize", config, out, models, [named, *overrides], budget, base_url, executor)
    if (arguments.folder / WORLD_FILE).exists() and not (arguments.folder / FILE_NAME).exists():
        raise InputError(f"{arguments.folder}: already holds a {WORLD_FILE}. Use another --out.")
    return carry_out(arguments, json, dry_run)
