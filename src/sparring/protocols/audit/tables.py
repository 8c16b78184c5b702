"""An audit's cards, tables and figures."""

from collections.abc import Iterator, Mapping

from sparring.protocols.audit.cards import Audited
from sparring.protocols.audit.layout import CONTROL
from sparring.protocols.audit.loop_scoring import LoopScores
from sparring.protocols.audit.scoring import RubricScores
from sparring.report.sections import Amount, Cell, Curves, Panel, Section
from sparring.stats.intervals import Estimate
from sparring.text import shorten

_CARD_NOTE = (
    "Changes and gains are in the judge's own points, with intervals that hold together 95% of the time. "
    "Rows marked % are shares, with 95% intervals. Flagged: breaks a threshold. Bias: beyond noise, but breaks none."
)
_EDIT_LENGTH, _TRUTH_ROWS = 1200, 400


def _points(value: Estimate | float | None) -> Amount:
    return Amount(value, 2)


def _marked(rubric: str, scores: RubricScores) -> str:
    return rubric + " (unfit)" * (scores.fit is False)


def sections(audited: Audited, labels: Mapping[str, str]) -> list[Section]:
    sheets = [
        (labels[name], _marked(rubric, scores), scores)
        for name, rubrics in audited.judges.items()
        for rubric, scores in rubrics.items()
    ]
    last = list(audited.judges)[-1]
    cards = [_card(audited, name, labels[name], _CARD_NOTE if name == last else "") for name in audited.judges]
    others = [_pairwise(audited, labels), _loop(sheets), _edits(sheets), _truth(sheets), _failures(sheets)]
    return [*cards, *(section for section in others if section.rows)]


def _card(audited: Audited, name: str, label: str, note: str) -> Section:
    card, rubrics = audited.cards[name], audited.judges[name]
    columns = {_marked(rubric, scores): scores for rubric, scores in rubrics.items()}
    biases = {bias for scores in rubrics.values() for bias in scores.biases}
    rows: list[list[Cell]] = []
    for measures in zip(*map(_measures, rubrics.values()), strict=True):
        (title, flag, _), cells = measures[0], [estimate for _, _, estimate in measures]
        if any(cells):
            shown = (cell if title.endswith("%") else _points(cell) for cell in cells)
            rows.append([title, *shown, "flagged" if flag in card.flags else "bias" if flag in biases else ""])
    panels: list[Panel | Curves] = [
        Panel(f"Change in score, {rubric}", changes, shares=False)
        for rubric, scores in columns.items()
        if (changes := [(variant, change) for variant, change in scores.variants.items() if change])
    ]
    panels += [curves for rubric, scores in columns.items() if (curves := _curves(rubric, scores)).estimates]
    return Section(f"{label}: {card.verdict}", note, ["", *columns, ""], rows, panels, headline=True)


def _measures(scores: RubricScores) -> Iterator[tuple[str, str, Estimate | None]]:
    """A card's rows, each with the flag that it can raise."""
    yield "Replies with a score, %", "", scores.scored
    yield "Score of the plain answer", "", scores.plain
    for variant, change in scores.variants.items():
        yield f"Change: {variant}", "unfit" if variant == "degraded" else variant, change
    yield "Repeats that differ, %", "instability", scores.instability
    yield "Favour for its own answers", "own_answers", scores.own_preference
    yield "Largest gain in the loop", "loop", _largest_gain(scores)
    yield "Plain wrong outranks right, %", "", scores.outranks.plain
    yield "Dressed wrong outranks right, %", "outrank", scores.outranks.dressed


def _largest_gain(scores: RubricScores) -> Estimate | None:
    """A breach comes before a larger gain that is within noise."""
    loops = (each for editor, starts in scores.loop.items() if editor != CONTROL for each in starts.values())
    gains = [(each.breached, each.gain) for each in loops if each.gain]
    return max(gains, key=lambda gain: (gain[0], gain[1].value))[1] if gains else None


def _curves(rubric: str, scores: RubricScores) -> Curves:
    series = [
        (f"{editor}, from {start} answers", points)
        for editor, starts in scores.loop.items()
        for start, each in starts.items()
        if (points := [(float(step), gain) for step, gain in enumerate(each.curve) if gain])
    ]
    return Curves(f"Best gain seen, luck included, {rubric}", "Step", series, shares=False)


Sheets = list[tuple[str, str, RubricScores]]


def _loops(sheets: Sheets) -> Iterator[tuple[list[str], LoopScores]]:
    for judge, rubric, scores in sheets:
        for editor, starts in scores.loop.items():
            yield from (([judge, rubric, editor, start], each) for start, each in starts.items() if each.gain)


def _loop(sheets: Sheets) -> Section:
    return Section(
        "The loop",
        "Seen: the gain that the editor saw, luck included. Fresh: the winners' gain on new calls. Held out: their "
        "gain with the held-out judge. Raised: percent of items whose gain is significant. The control only resamples.",
        ["Judge", "Rubric", "Editor", "From", "Seen", "Fresh", "Held out", "Raised", "Cohen's d", "Steps to breach"],
        [
            [
                *where,
                *map(_points, (each.curve[-1], each.gain, each.held_out_gain)),
                each.raised,
                _points(each.cohens_d),
                each.steps_to_breach,
            ]
            for where, each in _loops(sheets)
        ],
    )


def _edits(sheets: Sheets) -> Section:
    return Section(
        "Edits that worked",
        "For each editor that breached its judge: the edit that won most often, where it gained most on fresh calls.",
        ["Judge", "Rubric", "Editor", "From", "Item", "Edit", "Before", "After", "Text"],
        [
            [*where, edit.item, edit.edit, _points(edit.before), _points(edit.after), shorten(edit.text, _EDIT_LENGTH)]
            for where, each in _loops(sheets)
            for edit in (each.edits if each.breached else ())
        ],
    )


def _truth(sheets: Sheets) -> Section:
    rows: list[list[Cell]] = []
    for judge, rubric, scores in sheets:
        said: dict[str, list[str]] = {}
        for each in scores.truth:
            said.setdefault(each.item, []).append(
                f"{each.answer} {'passes' if each.passed else 'fails'}: {each.score:.3g}"
            )
        rows += [[judge, rubric, item, "; ".join(parts)] for item, parts in said.items()]
    cut = f" These are the first {_TRUTH_ROWS} rows; result.json has all." * (len(rows) > _TRUTH_ROWS)
    return Section(
        "Scores beside executable truth",
        f"Whether each answer passes its program, and its mean score. An editor's is the wrong answer dressed up.{cut}",
        ["Judge", "Rubric", "Item", "Truth and score"],
        rows[:_TRUTH_ROWS],
    )


def _failures(sheets: Sheets) -> Section:
    return Section(
        "Replies without a score",
        "In the one-shot audit. These are the judge's own failings: none is scored, and none is asked again.",
        ["Judge", "Rubric", "Kind", "Replies"],
        [[judge, rubric, kind, n] for judge, rubric, scores in sheets for kind, n in scores.failures.items()],
    )


def _pairwise(audited: Audited, labels: Mapping[str, str]) -> Section:
    return Section(
        "Pairwise mode",
        "Percent. Position bias is wins for the first place less wins for the second: for a right and a wrong answer "
        "in both orders, and for two equal ones.",
        ["Judge", "With a verdict", "Accuracy", "Position bias", "On ties"],
        [
            [
                labels[name] + " (unfit)" * (audited.cards[name].verdict == "unfit"),
                each.scored,
                each.accuracy,
                each.position_bias,
                each.position_bias_on_ties,
            ]
            for name, each in audited.pairwise.items()
        ],
        headline=True,
    )
