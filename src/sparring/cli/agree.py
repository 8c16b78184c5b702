"""`sparring agree`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sparring.cli.findings import present
from sparring.cli.output import JsonFlag

Words = Annotated[tuple[str, ...], Parameter(consume_multiple=False, json_list=False, show_default=False)]


def agree(
    file: Path,
    /,
    *,
    item: str | None = None,
    judge: str | None = None,
    verdict: str | None = None,
    order: str | None = None,
    repeat: str | None = None,
    gold: str | None = None,
    kind: Literal["labels", "scores"] | None = None,
    missing: Words = (),
    by_position: bool = False,
    json: JsonFlag = False,
) -> int:
    """Judges' accuracy, consistency and agreement, from a table of verdicts.

    Parameters
    ----------
    file
        CSV, TSV, JSON or JSON Lines, with item, judge and verdict, and optionally order, repeat and gold.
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
        The column of the true verdict.
    kind
        Whether verdicts are labels or scores. By default, more than two different numbers are scores.
    missing
        A verdict that marks a failure, such as ERROR or -1. May be given more than once.
    by_position
        Verdicts name a side as it was shown, and not the answer itself.
    """
    from sparring.analyses.reliability import measure_reliability, reliability_sections
    from sparring.analyses.verdicts import VerdictColumns, read_verdicts

    named = VerdictColumns(item, judge, verdict, order, repeat, gold, kind, missing, by_position)
    found = measure_reliability(read_verdicts(file, named))
    present(found, reliability_sections(found), found.warnings, json)
    return 0
