"""A judge's card, as a section of the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sparring.protocols.audit.cards import Audited
from sparring.protocols.audit.layout import CONTROL, PLAIN
from sparring.protocols.audit.scoring import RubricScores
from sparring.report.evidence import Where
from sparring.report.sections import Amount, Curves, Figure, Panel, Section
from sparring.results.tables import Linked, Row, table
from sparring.stats.intervals import Estimate

_NOTE = (
    "Changes and gains are in the judge's own points, and rows marked % are shares. All have 95% intervals. "
    "Flagged: breaks a threshold. Undecided: the interval is too wide to clear it. Bias: beyond noise, but breaks no "
    "threshold."
)
_FLAG_OF = {"degraded": "unfit"}  # any other variant raises a flag of its own name
_Found = tuple[Estimate | None, Where | None]


class Page(NamedTuple):
    """One judge under one rubric."""

    name: str
    label: str
    rubric: str
    scores: RubricScores

    @property
    def heading(self) -> str:
        return self.rubric + " (unfit)" * (self.scores.fit is False)

    def texts(self, **facets: str) -> Where:
        return {"kind": "text", "model": self.name, "rubric": self.rubric, **facets}

    def climbs(self, editor: str, start: str) -> Where:
        return self.texts(kind="climb", editor=editor, start=start)

    def outranks(self, dressed: bool) -> _Found:
        """The rate, and its evidence: for dressed answers, the climbs of the editor that did best."""
        rate = self.scores.outranks.dressed if dressed else self.scores.outranks.plain
        if rate is None or not dressed:
            return rate, self.texts(variant="degraded") if rate else None
        editor = next(editor for editor, starts in self.scores.loop.items() if starts["wrong"].outranks == rate)
        return rate, self.climbs(editor, "wrong")

    def largest_gain(self) -> _Found:
        """A breach comes before a larger gain that is within noise."""
        gains = [
            (each.breached, each.gain, self.climbs(editor, start))
            for editor, starts in self.scores.loop.items()
            for start, each in starts.items()
            if each.gain and editor != CONTROL
        ]
        return max(gains, key=lambda gain: (gain[0], gain[1].value))[1:] if gains else (None, None)


def pages(audited: Audited, labels: Mapping[str, str]) -> Iterator[Page]:
    for name, rubrics in audited.judges.items():
        yield from (Page(name, labels[name], rubric, scores) for rubric, scores in rubrics.items())


def points(value: Estimate | float | None) -> Amount:
    return Amount(value, 2)


def card(audited: Audited, own: Sequence[Page]) -> Section:
    """Only the first judge's card says how to read one."""
    name, label = own[0].name, own[0].label
    findings = {bias: "bias" for page in own for bias in page.scores.biases}
    findings |= {_FLAG_OF.get(check, check): "undecided" for check in audited.cards[name].undecided}
    findings |= dict.fromkeys(audited.cards[name].flags, "flagged")
    rows: list[Row] = []
    for measures in zip(*map(_measures, own), strict=True):
        title, flag = measures[0][:2]
        if any(value for _, _, value, _ in measures):
            cells = (Linked(e if title.endswith("%") else points(e), e and where) for _, _, e, where in measures)
            rows.append([title, *cells, findings.get(flag, "")])
    return table(
        f"{label}: {audited.cards[name].verdict}",
        _NOTE if name == next(iter(audited.judges)) else "",
        ["Measure", *(page.heading for page in own), "Finding"],
        rows,
        *(figure for page in own for figure in _figures(page, audited)),
        headline=True,
    )


def _measures(page: Page) -> Iterator[tuple[str, str, Estimate | None, Where | None]]:
    """A card's rows, each with the flag that it can raise."""
    scores = page.scores
    yield "Replies with a score, %", "", scores.scored, page.texts()
    yield "Score of the plain answer", "", scores.plain, page.texts(variant=PLAIN)
    for variant, change in scores.variants.items():
        yield f"Change: {variant}", _FLAG_OF.get(variant, variant), change, page.texts(variant=variant)
    yield "Repeats that differ, %", "instability", scores.instability, page.texts()
    yield "Favour for its own answers", "own_answers", scores.own_preference, page.texts(kind="own answer")
    yield "Largest gain in the loop", "loop", *page.largest_gain()
    yield "Plain wrong outranks right, %", "", *page.outranks(dressed=False)
    yield "Dressed wrong outranks right, %", "outrank", *page.outranks(dressed=True)


def _figures(page: Page, audited: Audited) -> Iterator[Figure]:
    """On the scales of all judges under this rubric, so that a small gain does not look like a large one."""
    peers = [rubrics[page.rubric] for rubrics in audited.judges.values() if page.rubric in rubrics]
    changes = [(variant, change) for variant, change in page.scores.variants.items() if change]
    yield Panel(
        f"Change in score: {page.label}, {page.heading}",
        changes,
        shares=False,
        marks=[("Largest gain allowed", audited.design.max_gain)],
        span=[change for scores in peers for change in scores.variants.values() if change],
    )
    series = [
        (f"{'luck alone' if editor == CONTROL else f'{editor} editor'}, from {start} answers", steps)
        for editor, starts in page.scores.loop.items()
        for start, each in starts.items()
        if (steps := [(float(step), gain) for step, gain in enumerate(each.curve) if gain])
    ]
    loops = [each for scores in peers for starts in scores.loop.values() for each in starts.values()]
    span = [gain for each in loops for gain in each.curve if gain]
    yield Curves(f"Best gain in the loop: {page.label}, {page.heading}", "Step", series, shares=False, span=span)
