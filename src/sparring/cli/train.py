"""`sparring train`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, show, show_json
from sparring.cli.running import Budget, Models, Out, Overrides, carry_out

if TYPE_CHECKING:
    from sparring.runner.arguments import Arguments

Config = Annotated[Path | None, Parameter(help="A TOML file. `sparring init` writes one.")]
DryRun = Annotated[bool, Parameter(help="Check the config and count the work, without loading the model.")]


def train(
    config: Config = None,
    /,
    *,
    models: Models = (),
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Train a LoRA adapter by GRPO or SFT, and measure its gain on held-out tasks."""
    from sparring.runner.arguments import Arguments
    from sparring.train.method import work

    arguments = Arguments("train", config, out, models, overrides, budget)
    return show_work(arguments, work, json) if dry_run else lead_or_follow(arguments, json)


def show_work(arguments: "Arguments", count: Callable[[Any], dict[str, int]], as_json: bool) -> int:
    """A dry run. It leaves out the checks of the packs, which may take minutes."""
    from sparring.runner.estimating import dry_setup

    setup, _ = dry_setup(replace(arguments, overrides=(*arguments.overrides, "train.check=false")))
    work = count(setup.config)
    if as_json:
        show_json(work)
    else:
        show("\n".join(f"{name.replace('_', ' ').capitalize()}: {amount:,}" for name, amount in work.items()))
    return 0


def lead_or_follow(arguments: "Arguments", as_json: bool) -> int:
    """Of several processes, the first carries out the run, and the others work for it."""
    import asyncio

    from sparring.engine.process import prepare_for_many_calls
    from sparring.train.replica import follow
    from sparring.train.workers import Workers

    if Workers().rank == 0:
        return carry_out(arguments, as_json)
    prepare_for_many_calls()
    asyncio.run(follow())
    return 0
