"""`sparring PROTOCOL`: one command for each protocol in the registry."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sparring.cli.output import JsonFlag
from sparring.cli.running import BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out

ConfigFile = Annotated[
    Path | None, Parameter(help="A TOML file. With neither this nor -m, the run in --out resumes as it was.")
]
ExecutorFlag = Annotated[
    Literal["local", "ray"], Parameter(help="Where the work runs: here, or on the Ray cluster that RAY_ADDRESS names.")
]


def command_for(protocol: str) -> Callable[..., int]:
    def command(
        config: ConfigFile = None,
        /,
        *,
        models: Models = (),
        out: Out = None,
        overrides: Overrides = (),
        budget: Budget = None,
        base_url: BaseUrl = None,
        executor: ExecutorFlag = "local",
        dry_run: DryRun = False,
        json: JsonFlag = False,
    ) -> int:
        from sparring.runner.arguments import Arguments

        return carry_out(Arguments(protocol, config, out, models, overrides, budget, base_url, executor), json, dry_run)

    return command
