"""`sparring choose`."""

from sparring.cli.flags import assignments
from sparring.cli.output import show_findings
from sparring.cli.protocol import ConfigFile, RunFlags
from sparring.cli.running import Models, Several, carry_out
from sparring.errors import InputError


def choose(
    config: ConfigFile = None,
    /,
    *,
    models: Models = (),
    on: Several = (),
    weight: Several = (),
    margin: float | None = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Find the best model within a budget, by testing in rounds and dropping those that fall behind.

    Parameters
    ----------
    on
        What to compare the models on: PROTOCOL, PROTOCOL=DATA or PROTOCOL=CONFIG.toml, as in eval=quiz.csv.
        By default, history.
    weight
        The weight of one --on in the score, as in eval=2. By default, each has 1.
    margin
        Models whose scores are this close count as tied, as a share of 1. By default 0.05, which is 5 points.
    """
    if margin is not None and not 0 <= margin < 1:
        raise InputError(f"--margin {margin:g}: expected a share from 0 to under 1, such as 0.05 for five points.")
    settings = [
        *assignments("choose", {"on": on}),
        *(f"choose.weights.{each}" for each in weight),
        *([] if margin is None else [f"choose.margin={margin}"]),
    ]
    arguments = flags.arguments("choose", config, models, settings)
    if not flags.dry_run:
        return carry_out(arguments, flags.json)

    from sparring.choose.estimates import forecast, forecast_section

    expected = forecast(arguments)
    show_findings(expected, [forecast_section(expected)], expected.warnings, flags.json)
    return 0
