"""`sparring choose`."""

from typing import Annotated

from cyclopts import Parameter

from sparring.cli.flags import assignments
from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ConfigFile, ExecutorFlag
from sparring.cli.running import REPEATED, BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out
from sparring.errors import InputError


def choose(
    config: ConfigFile = None,
    /,
    *,
    models: Models = (),
    on: Annotated[tuple[str, ...], Parameter(**REPEATED)] = (),
    weight: Annotated[tuple[str, ...], Parameter(**REPEATED)] = (),
    margin: float | None = None,
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Find the best model for one budget: spend in rounds, drop those that fall behind, and stop when it is known.

    Parameters
    ----------
    on
        A part: PROTOCOL, PROTOCOL=DATA or PROTOCOL=CONFIG.toml, as in eval=quiz.csv. By default, history.
    weight
        A part's weight in the score, as in eval=2. By default, each has 1.
    margin
        The gap that does not matter, as a share of 1. By default 0.05, which is 5 points.
    """
    from sparring.runner.arguments import Arguments

    if margin is not None and not 0 <= margin < 1:
        raise InputError(f"--margin {margin:g}: expected a share from 0 to under 1, such as 0.05 for five points.")
    flags = [
        *assignments("choose", {"on": on}),
        *(f"choose.weights.{each}" for each in weight),
        *([] if margin is None else [f"choose.margin={margin}"]),
    ]
    arguments = Arguments("choose", config, out, models, [*flags, *overrides], budget, base_url, executor)
    if not dry_run:
        return carry_out(arguments, json)

    from sparring.choose.estimates import forecast, forecast_section
    from sparring.cli.findings import present

    expected = forecast(arguments)
    present(expected, [forecast_section(expected)], expected.warnings, json)
    return 0
