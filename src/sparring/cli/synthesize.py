"""`sparring synthesize`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.flags import assignments
from sparring.cli.protocol import RunFlags
from sparring.cli.running import Models, carry_out
from sparring.errors import InputError


def synthesize(
    spec: Path,
    /,
    *,
    models: Models = (),
    config: Annotated[Path | None, Parameter(help="A TOML file with [models.NAME] tables.")] = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Have a model write a simulator for `history`, from your description.

    Parameters
    ----------
    spec
        A text file that describes the world, in your own words.
    """
    from sparring.engine.journal import FILE_NAME
    from sparring.protocols.history.sources import WORLD_FILE

    arguments = flags.arguments("synthesize", config, models, assignments("synthesize", {"spec": str(spec)}))
    if (arguments.folder / WORLD_FILE).exists() and not (arguments.folder / FILE_NAME).exists():
        raise InputError(f"{arguments.folder}: already holds a {WORLD_FILE}. Use another --out.")
    return carry_out(arguments, flags.json, flags.dry_run)
