"""`sparring compare`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, JunitFlag, MarkdownFlag, say, show, show_json

_SHOWN = 10
Pairs = Annotated[tuple[str, ...], Parameter(consume_multiple=False, json_list=False, show_default=False)]


def compare(
    old: Path,
    new: Path,
    /,
    *,
    max_drop: float | None = None,
    pair: Pairs = (),
    metric: str | None = None,
    junit: JunitFlag = None,
    markdown: MarkdownFlag = None,
    json: JsonFlag = False,
) -> int:
    """Compare two runs on the items that they share; status 1 on a regression, and 4 if it cannot tell.

    Parameters
    ----------
    old
        The run folder to compare with.
    new
        The run folder to judge.
    max_drop
        The drop to tolerate, as a share: 0.05 is five points. For a metric that is no rate, on its own scale.
        By default, no drop that is beyond noise.
    pair
        OLD=NEW: compare only these models, which may have different names.
    metric
        The metric to compare. By default, the protocol's main one.
    """
    import msgspec

    from sparring.report import ci
    from sparring.report.terminal import console, print_section
    from sparring.runner.comparison import checks, compare_runs, comparison_section, conclusions

    found = compare_runs(old, new, max_drop, pair, metric)
    for warning in found.warnings:
        say(f"warning: {warning}")
    if json:
        show_json(msgspec.to_builtins(found))
    else:
        print_section(console(), comparison_section(found))
        for name, change in found.models.items():
            for word, items in (("worse", change.broken), ("better", change.fixed)):
                more = [f"... and {len(items) - _SHOWN:,} more; --json lists all"] * (len(items) > _SHOWN)
                if items:
                    show("\n  ".join([f"{name} did {word} on:", *items[:_SHOWN], *more]))
    for sentence in conclusions(found):
        (say if json else show)(sentence)
    if junit:
        ci.write(junit, ci.junit(f"sparring.compare.{found.protocol}", checks(found)))
    if markdown:
        title = f"{found.verdict.capitalize()}: {new} against {old}"
        ci.write(markdown, ci.markdown(title, conclusions(found), [comparison_section(found)], found.warnings))
    return found.status
