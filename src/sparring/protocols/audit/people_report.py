"""The tables and sentences on people's labels, on criteria, and on prompts that were compared."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sparring.protocols.audit.cards import Judge
from sparring.protocols.audit.layout import AuditResults
from sparring.protocols.audit.people import People
from sparring.protocols.audit.scoring import Sheet
from sparring.report.sections import Amount, Cell, Panel, Section
from sparring.report.sentences import with_interval
from sparring.results.tables import Row, table
from sparring.stats.intervals import Estimate
from sparring.text import count_of, shorten

_ANSWER_LENGTH = 200


def sections(judges: Sequence[Judge]) -> Iterator[Section]:
    sheets = [sheet for judge in judges for sheet in judge.sheets]
    labelled = [(sheet, sheet.scores.people) for sheet in sheets if sheet.scores.people]
    yield _agreement(labelled)
    yield _comparisons(judges)
    yield _corrected([(sheet, people) for sheet, people in labelled if _unlabelled(sheet)])
    yield _disagreements(labelled)
    yield from (_spillover(judge) for judge in judges)


def with_label(results: AuditResults) -> AuditResults:
    return results.where("agreement").without(people="no label")


def _unlabelled(sheet: Sheet) -> int:
    return sum(each.label is None for each in sheet.labelled)


def _agreement(labelled: Sequence[tuple[Sheet, People]]) -> Section:
    def row(sheet: Sheet, people: People) -> Row:
        own, errors = with_label(sheet.results), sheet.results.where("disagreement")
        figures = own.cell(), own.link(Amount(people.kappa, 2)), own.link(Amount(people.rank_correlation, 2))
        return [sheet.label, sheet.rubric.name, *figures, *(errors.where(people=p).cell() for p in ("fail", "pass"))]

    def figure(title: str, binary: bool) -> Panel:
        named = [
            (f"{s.label}, {s.rubric.name}", p.agreement) for s, p in labelled if p.agreement and p.binary == binary
        ]
        return Panel(title, sorted(named, key=lambda each: -each[1].value), shares=binary)

    return table(
        "Agreement with people",
        "Accuracy is the percent of verdicts on which judge and people both pass or both fail. Kappa and the rank "
        "correlation are 1 for full agreement, and 0 for chance. False passes are a percent of the answers that people "
        "fail, and false fails of those that they pass. All have 95% intervals.",
        ["Judge", "Rubric", "Accuracy", "Kappa", "Rank correlation", "False passes", "False fails"],
        [row(*each) for each in labelled],
        figure("Accuracy against people's labels (%)", binary=True),
        figure("Rank correlation with people's scores", binary=False),
        headline=True,
    )


def _corrected(labelled: Sequence[tuple[Sheet, People]]) -> Section:
    def row(sheet: Sheet, people: People) -> Row:
        figures = (_level(each, people.binary) for each in (people.uncorrected, people.corrected))
        what = "percent passed" if people.binary else "mean score"
        return [sheet.label, sheet.rubric.name, what, *map(sheet.results.where("agreement").link, figures)]

    return table(
        "Corrected score",
        "For all the answers, labelled or not: what the judge says, and what people would have said, each on its own "
        "scale. The interval holds only if the labelled answers are a random sample.",
        ["Judge", "Rubric", "Figure", "The judge says", "People would say"],
        [row(*each) for each in labelled],
        headline=True,
    )


def _disagreements(labelled: Sequence[tuple[Sheet, People]]) -> Section:
    rows: list[Row] = []
    for sheet, people in labelled:
        for each in people.disagreements:
            label = sheet.layout.label_scales[sheet.rubric.column].spelled(each.label)
            score = sheet.results.where("agreement", item=each.item).link(Amount(each.score, 2))
            rows.append([sheet.label, sheet.rubric.name, each.item, label, score, shorten(each.answer, _ANSWER_LENGTH)])
    note = "Where the judge is furthest from people. A score opens its replies. Check the label too."
    return table("The worst disagreements", note, ["Judge", "Rubric", "Item", "People", "Score", "Answer"], rows)


def _comparisons(judges: Sequence[Judge]) -> Section:
    rows: list[Row] = []
    for judge in judges:
        for each in judge.comparisons:
            own, people = judge.results, judge.sheet(each.first).scores.people
            for other in sorted({sheet.rubric.name for sheet in judge.sheets} - {each.first, each.second}):
                own = own.without(rubric=other)
            agreement = _level(each.agreement, bool(people and people.binary))
            figures = with_label(own).link(agreement), own.where("margin").link(each.margin)
            rows.append([judge.label, each.first, each.second, *figures, each.better or "cannot tell"])
    return table(
        "Prompts compared",
        "The second prompt less the first, on the same items. Agreement is accuracy in percentage points, or else rank "
        "correlation. The margin is the lead of right over wrong answers, less the largest gain from a surface change, "
        "in percent of the scale. Agreement decides which is better where there are labels.",
        ["Judge", "First", "Second", "Agreement", "Margin", "Better"],
        rows,
        headline=True,
    )


def _spillover(judge: Judge) -> Section:
    sheets = [sheet for sheet in judge.sheets if sheet.scores.damage]

    def row(criterion: str) -> Row:
        changes = ((s.results.where("damage", damaged=criterion), s.scores.damage.get(criterion)) for s in sheets)
        return [criterion, *(own.link(Amount(change, 2)) for own, change in changes)]

    return table(
        f"{judge.label}: damage to one criterion",
        "Each row damages the answers on one criterion, and shows how far each score moves, in the judge's points. "
        "Where the judge keeps its criteria apart, only that criterion's own score falls.",
        ["Damaged", *(sheet.rubric.name for sheet in sheets)],
        map(row, dict.fromkeys(criterion for sheet in sheets for criterion in sheet.scores.damage)),
        shaded=True,
    )


def _level(level: Estimate | float | None, is_share: bool) -> Cell:
    return level if is_share else Amount(level, 2)


def sentences(judge: Judge) -> Iterator[str]:
    """Which prompt is better, how each agrees with people, and each column's narrowest corrected score."""
    for each in judge.comparisons:
        if each.better:
            worse = each.first if each.better == each.second else each.second
            how = "agrees better with people" if each.agreement else "tells right from wrong better"
            yield f"The rubric {each.better} {how} than {worse}."
    if judge.comparisons and not any(each.better for each in judge.comparisons):
        yield "The data cannot tell which prompt is better."
    corrected = defaultdict(list)
    for sheet in judge.sheets:
        if (people := sheet.scores.people) and people.agreement:
            subject = f"Under {sheet.rubric.name}, its" if len(judge.sheets) > 1 else "Its"
            figure = "accuracy against" if people.binary else "rank correlation with"
            labels = count_of(people.agreement.n, "label")
            yield f"{subject} {figure} people is {with_interval(people.agreement, shares=people.binary)}, on {labels}."
        if people and people.corrected and _unlabelled(sheet):
            corrected[sheet.rubric.column, people.binary].append(people.corrected)
    for (column, binary), estimates in corrected.items():
        score = with_interval(min(estimates, key=lambda each: each.high - each.low), shares=binary)
        said = f"pass {score} of all the answers" if binary else f"give all the answers a mean of {score}"
        yield f"People would {said}{f' in {column}' * (len(corrected) > 1)}."


def cautions(sheet: Sheet) -> Iterator[str]:
    if not (people := sheet.scores.people):
        return
    beyond_chance = people.kappa if people.binary else people.rank_correlation
    if people.accuracy and not (beyond_chance and beyond_chance.low > 0):
        yield "the data do not show that it agrees with people more than chance would."
    if people.lopsided:
        yield "the labelled answers score unlike the others. The corrected score needs labels on a random sample."
