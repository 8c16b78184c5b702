"""`sparring compare`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, JunitFlag, MarkdownFlag, first_few, say, show, show_findings
from sparring.cli.running import Several

_SHOWN = 10


def compare(
    old: Path,
    new: Path,
    /,
    *,
    max_drop: float | None = None,
    pair: Several = (),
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
        The drop to tolerate, as a share: 0.05 is five points. If the metric is not a rate, use its own scale.
        By default, any drop that is beyond chance is a regression.
    pair
        OLD=NEW: compare only these models, which may have different names.
    metric
        The metric to compare. By default, the protocol's main one.
    """
    from sparring.report import ci
    from sparring.runner.comparison import checks, compare_runs, comparison_section, conclusions

    found = compare_runs(old, new, max_drop, pair, metric)
    show_findings(found, [comparison_section(found)], found.warnings, json)
    for name, change in found.models.items():
        for word, items in (("worse", change.broken), ("better", change.fixed)):
            if items and not json:
                show("\n  ".join([f"{name} did {word} on:", *first_few(items, _SHOWN)]))
    for sentence in conclusions(found):
        (say if json else show)(sentence)
    if junit:
        ci.write(junit, ci.junit(f"sparring.compare.{found.protocol}", checks(found)))
    if markdown:
        title = f"{found.verdict.capitalize()}: {new} against {old}"
        ci.write(markdown, ci.markdown(title, conclusions(found), [comparison_section(found)], found.warnings))
    return found.status
