"""`sparring onset`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, show_findings


def onset(
    file: Path,
    /,
    *,
    step: str | None = None,
    proxy: str | None = None,
    truth: str | None = None,
    share: str | None = None,
    proxy_scale: tuple[float, float] | None = None,
    truth_scale: tuple[float, float] | None = None,
    json: JsonFlag = False,
) -> int:
    """Find the training step at which reward hacking began.

    Parameters
    ----------
    file
        A training folder, or a table with step, proxy, truth and, if known, share.
    step
        The column of the training step.
    proxy
        The column of the reward that was trained on.
    truth
        The column of the true quality.
    share
        The column of the shortcut's share among top-scored outputs, as a fraction or in percent.
    proxy_scale
        The lowest and the highest possible proxy, as in --proxy-scale 1 10.
    truth_scale
        The lowest and the highest possible truth.
    """
    from sparring.analyses.onset import onset_in, onset_section
    from sparring.analyses.onset_curves import CurveColumns

    found = onset_in(file, CurveColumns(step, proxy, truth, share, proxy_scale, truth_scale))
    show_findings(found, [onset_section(found)], found.warnings, json)
    return 0
