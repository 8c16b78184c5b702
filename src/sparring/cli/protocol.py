"""`sparring PROTOCOL`: one command for each protocol in the registry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from sparring.cli.output import JsonFlag
from sparring.cli.running import BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out

if TYPE_CHECKING:
    from sparring.runner.arguments import Arguments

ConfigFile = Annotated[
    Path | None,
    Parameter(help="A TOML file, or a run folder whose config to copy. Without this or -m, the run in --out resumes."),
]
ExecutorFlag = Annotated[
    Literal["local", "ray"], Parameter(help="Where the work runs: here, or on the Ray cluster that RAY_ADDRESS names.")
]


@Parameter(name="*")
@dataclass(frozen=True)
class RunFlags:
    """The flags that every command which runs a protocol ends with."""

    out: Out = None
    overrides: Overrides = ()
    budget: Budget = None
    base_url: BaseUrl = None
    executor: ExecutorFlag = "local"
    dry_run: DryRun = False
    json: JsonFlag = False

    def arguments(
        self, protocol: str, config: Path | None, models: Models, settings: Sequence[str] = ()
    ) -> "Arguments":
        """`settings` are the command's own flags, as `--set` would take them. `--set` itself overrides them."""
        from sparring.runner.arguments import Arguments

        overrides = [*settings, *self.overrides]
        return Arguments(protocol, config, self.out, models, overrides, self.budget, self.base_url, self.executor)


def command_for(protocol: str) -> Callable[..., int]:
    def command(config: ConfigFile = None, /, *, models: Models = (), flags: RunFlags = RunFlags()) -> int:
        return carry_out(flags.arguments(protocol, config, models), flags.json, flags.dry_run)

    return command
