"""`sparring trend`, and its demo."""

from pathlib import Path

from sparring.cli.output import JsonFlag, JunitFlag, MarkdownFlag, say
from sparring.cli.running import present

_DEMO_SLIPS = range(6, 42, 3)  # the percent of its answers that the demo's checkpoint gets wrong, night by night


def trend(
    *runs: Path,
    baseline: Path | None = None,
    max_drop: float | None = None,
    metric: str | None = None,
    out: Path | None = None,
    junit: JunitFlag = None,
    markdown: MarkdownFlag = None,
    json: JsonFlag = False,
) -> int:
    """Watch a series of runs for a sudden drop or a slow slide; status 1 on a regression.

    Parameters
    ----------
    runs
        Run folders of one protocol, oldest first.
    baseline
        The run to measure from. Those that are listed before it are left out. By default, the first.
    max_drop
        The drop to tolerate, as a share: 0.05 is five points. By default, any drop that is beyond chance counts.
    metric
        The metric to watch. By default, the protocol's main one.
    out
        A folder for result.json and report.html, which charts each model. By default, nothing is written.
    """
    from sparring.report import ci
    from sparring.runner.trend import report
    from sparring.runner.trend.series import read_runs
    from sparring.runner.trend.verdicts import judge

    read = read_runs(runs, baseline, metric, out)
    found = judge(read, max_drop)
    result = report.result_of(found, read, out or Path())
    if out:
        report.save(result)
    present(result, json, saved=out is not None)
    if junit:
        ci.write(junit, ci.junit(f"sparring.trend.{found.protocol}", report.checks(found)))
    if markdown:
        ci.write(markdown, ci.markdown(report.title(found), result["summary"], report.headlines(found), found.warnings))
    return found.status


def demo_trend(out: Path, json: bool) -> None:
    """Real nightly runs of `eval`, in which one program gets a little worse each night."""
    import sparring

    nights = [out / f"night-{number:02}" for number in range(1, len(_DEMO_SLIPS) + 1)]
    for night, slips in zip(nights, _DEMO_SLIPS, strict=True):
        say(f"{night}: the checkpoint slips on about {slips}% of its answers.")
        models = {"checkpoint": {"model": f"baseline/slips-{slips}"}, "steady": {"model": "baseline/digits-7"}}
        sparring.run("eval", {"models": models}, out=night)
    trend(*nights, out=out, json=json)
