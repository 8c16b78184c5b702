"""`sparring train`."""

import contextlib
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, say, show, show_json
from sparring.cli.running import Models, Out, Overrides, present
from sparring.errors import Interrupted

if TYPE_CHECKING:
    from sparring.report.result import Result

Config = Annotated[Path | None, Parameter(help="A TOML file. `sparring init` writes one.")]
DryRun = Annotated[bool, Parameter(help="Check the config and count the work, without loading the model.")]


def train(
    config: Config = None,
    /,
    *,
    models: Models = (),
    out: Out = None,
    overrides: Overrides = (),
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Train a LoRA adapter by GRPO or SFT, and measure its gain on held-out tasks."""
    from sparring.runner.arguments import Arguments
    from sparring.train import runner
    from sparring.train.plan import plan_training

    order = Arguments("train", config, out, models, overrides)
    if dry_run:
        return show_work(plan_training(order).work, json)
    return run_to_end(lambda: runner.train(order, say), json)


def show_work(work: dict[str, int], as_json: bool) -> int:
    if as_json:
        show_json(work)
    else:
        show("\n".join(f"{name.replace('_', ' ').capitalize()}: {count:,}" for name, count in work.items()))
    return 0


def run_to_end(start: Callable[[], Coroutine[Any, Any, "Result"]], as_json: bool) -> int:
    """Run or resume, and print the result once, however many processes there are."""
    import asyncio

    from sparring.cli.progress import raise_file_limit
    from sparring.train.workers import Workers

    raise_file_limit()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # libraries print
            result = asyncio.run(start())
    except KeyboardInterrupt:
        raise Interrupted("Interrupted. Run the same command again to resume from the last checkpoint.") from None
    if Workers().leads:
        present(result, as_json)
    return int(result["faulty"])
