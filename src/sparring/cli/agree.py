"""`sparring agree`."""

from pathlib import Path
from typing import Literal

from sparring.cli.output import JsonFlag, show_findings
from sparring.cli.running import Several


def agree(
    file: Path,
    /,
    *more: Path,
    item: str | None = None,
    judge: str | None = None,
    verdict: str | None = None,
    order: str | None = None,
    repeat: str | None = None,
    gold: str | None = None,
    kind: Literal["labels", "scores"] | None = None,
    missing: Several = (),
    keep: Several = (),
    by_position: bool = False,
    json: JsonFlag = False,
) -> int:
    """Measure judges' accuracy, consistency and agreement from a table of their verdicts.

    Parameters
    ----------
    file
        A table with item, judge and verdict, and optionally order, repeat and gold; or a log, or a folder of logs.
    more
        Further logs of Inspect or lm-eval, where the first is a log.
    item
        The column of the item.
    judge
        The column of the judge.
    verdict
        The column of the verdict: a label or a number.
    order
        The column of the order in which two answers were shown.
    repeat
        The column that numbers a judge's repeats.
    gold
        The column of the true verdict. If only some items have one, the rest get a corrected score.
    kind
        Whether verdicts are labels or scores. By default, more than two different numbers are scores.
    missing
        A verdict that marks a failure, beyond the usual ones such as ERROR and -1. May be given more than once.
    keep
        A verdict that counts, though it looks like a failure. May be given more than once.
    by_position
        Verdicts name a side as it was shown, and not the answer itself.
    """
    from sparring.analyses.reliability import measure_reliability, reliability_sections
    from sparring.analyses.verdicts import VerdictColumns, read_verdicts

    named = VerdictColumns(item, judge, verdict, order, repeat, gold, kind, missing, by_position, keep)
    found = measure_reliability(read_verdicts([file, *more], named))
    show_findings(found, reliability_sections(found), found.warnings, json)
    return 0
