"""What the commands that run a protocol share: flags, progress, the result and the exit status."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.output import say, show_findings, show_json, warn
from sparring.errors import UNDECIDED

if TYPE_CHECKING:
    from sparring.report.result import Result
    from sparring.runner.arguments import Arguments

REPEATED = {"consume_multiple": False, "json_list": False, "show_default": False}
Several = Annotated[tuple[str, ...], Parameter(**REPEATED)]
Models = Annotated[
    tuple[str, ...],
    Parameter(name=("--model", "-m"), help="Add a model: provider/model, or name=provider/model.", **REPEATED),
]
Overrides = Annotated[
    tuple[str, ...],
    Parameter(name="--set", help="Change a key of the config, as in duel.seeds=8.", **REPEATED),
]
Out = Annotated[Path | None, Parameter(help="The run folder, by default in runs/. A run that is there is resumed.")]
Budget = Annotated[float | None, Parameter(help="A hard cap on the whole run, in US dollars.")]
BaseUrl = Annotated[
    str | None,
    Parameter(help="The server of the chat/ models given with -m. If none is chat/, it is used for all that -m gives."),
]
DryRun = Annotated[bool, Parameter(help="Estimate calls, tokens and dollars, and call no model.")]


def carry_out(arguments: "Arguments", as_json: bool, dry_run: bool = False) -> int:
    """Run or resume, print the result, and return the exit status."""
    if dry_run:
        return _estimate(arguments, as_json)

    import asyncio

    from sparring.cli.progress import watch
    from sparring.engine.process import prepare_for_many_calls
    from sparring.runner.execution import execute

    prepare_for_many_calls()
    result, stopped = asyncio.run(execute(replace(arguments, tell=say), watch))
    present(result, as_json, told_later=f" {stopped}" if stopped else "")
    if stopped:
        say(str(stopped) + " Run the same command again to resume." * stopped.resumes)
        return stopped.status
    if not result.complete:
        say("Some work is missing. Run the same command again to retry only that.")
        return 3
    return 1 if result["faulty"] else UNDECIDED if result.to_dict().get("undecided") else 0


def present(result: "Result", as_json: bool, saved: bool = True, told_later: str = "") -> None:
    """Warnings come last, where they stay on the screen. `told_later` is left out of the printed summary."""
    summary = [sentence.replace(told_later, "") for sentence in result["summary"]]
    if as_json:
        show_json(result.to_dict())
        for sentence in summary:
            say(sentence)
    else:
        from sparring.report.terminal import print_result

        report = result.folder / "report.html"
        print_result(result, summary, report if saved and report.exists() else None)
    warn(result["warnings"])


def _estimate(arguments: "Arguments", as_json: bool) -> int:
    from sparring.estimate.forecast import forecast_section, price_section
    from sparring.runner.estimating import forecast

    expected = forecast(arguments)
    if expected.sizing:
        say(expected.sizing)
    show_findings(expected, [forecast_section(expected), price_section(expected)], expected.warnings, as_json)
    return 0
