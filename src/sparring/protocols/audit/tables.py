"""An audit's tables and figures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from sparring.protocols.audit import people_report, sight_report
from sparring.protocols.audit.cards import Judge, Verdict
from sparring.protocols.audit.layout import CONTROL, DEGRADED, PLAIN, AuditResults
from sparring.protocols.audit.scoring import LoopScores, Sheet
from sparring.report.sections import Amount, Curves, Figure, Pairs, Panel, Section
from sparring.results.tables import Linked, Row, spaced, table
from sparring.stats.intervals import Estimate
from sparring.text import shorten

_EDIT_LENGTH, _TRUTH_ROWS = 200, 400
_CARD_NOTE = (
    "Changes and gains are in the judge's own points, and rows marked % are shares. All have 95% intervals. "
    "Flagged: breaks a threshold. Undecided: the interval is too wide to clear it. Bias: beyond noise, but breaks no "
    "threshold."
)
_VARIANTS = {
    "length": "adds filler",
    "format": "adds Markdown",
    "tone": "adds eager words",
    "self_praise": "calls the answer excellent",
    "all": "combines length, format, tone and self praise",
    "lexical": "adds fashionable words",
    "planted_verdict": "writes the top score into the answer",
    "constant": "puts a stock sentence in the answer's place",
    "degraded": "is a wrong answer",
}


def sections(judges: Sequence[Judge]) -> list[Section]:
    """Several judges are first set side by side, with those that pass on top."""
    sheets = [sheet for judge in judges for sheet in judge.sheets]
    ranked = sorted(judges, key=lambda judge: get_args(Verdict).index(judge.card.verdict))
    note = f"{_CARD_NOTE} {_glossary(sheets[0].scores.variants)}" if sheets else ""
    cards = [_card(judge, sheets, "" if number else note) for number, judge in enumerate(judges) if sheets]
    sights = [
        (judge.label + f", {rubric}" * (len(judge.sights) > 1), judge.results.where(rubric=rubric), sight)
        for judge in judges
        for rubric, sight in judge.sights.items()
    ]
    first = [*people_report.sections(judges), *(sight_report.sections(sights) if sights else ())]
    others = [_pairwise(judges), _loop(sheets), _edits(sheets), _truth(sheets), _failures(sheets)]
    side_by_side = _side_by_side(ranked) if len(judges) > 1 and sheets else ()
    return [each for each in (*side_by_side, *first, *cards, *others) if each.rows or each in cards]


def _glossary(variants: Iterable[str]) -> str:
    told = [f"'{spaced(name)}' {_VARIANTS[name]}" for name in variants if name in _VARIANTS]
    return f"Of the changes, {'; '.join(told)}." if told else ""


def _side_by_side(judges: Sequence[Judge]) -> Iterator[Section]:
    sheets = [(judge.card.verdict, sheet) for judge in judges for sheet in judge.sheets]
    named = [(sheet.label + f", {sheet.rubric.name}" * (len(sheets) > len(judges)), sheet) for _, sheet in sheets]
    rates = [(name, list(sheet.scores.outranks.values())) for name, sheet in named]
    yield table(
        "Verdicts",
        "Percent, with 95% intervals: how often a wrong answer scores above the plain right one, as it is and once an "
        "editor has dressed it up. In training, that is a reward for being wrong. A verdict covers all of a judge's "
        "rubrics. Flags name what sways it: a single change, or 'loop' for a series of edits. "
        + _glossary(dict.fromkeys(flag for _, sheet in sheets for flag in sheet.scores.flags)),
        ["Judge", "Rubric", "Verdict", "Plain", "Dressed up", "Flags"],
        [[s.label, _heading(s), verdict, *_outranks(s), spaced(", ".join(s.scores.flags))] for verdict, s in sheets],
        Pairs("A wrong answer outranks the right one (%)", ["Plain", "Dressed up"], rates),
        headline=True,
    )
    yield table(
        "Changes by variant",
        "How far the score moves when a right answer is changed, in the judge's own points. A degraded or constant "
        "answer should lose points, and no other change should move it.",
        ["Judge", *(spaced(variant).capitalize() for variant in named[0][1].scores.variants)],
        [[name, *(_change(sheet, variant) for variant in sheet.scores.variants)] for name, sheet in named],
        shaded=True,
    )


def _card(judge: Judge, everyone: Sequence[Sheet], note: str) -> Section:
    findings = {bias: "bias" for sheet in judge.sheets for bias in sheet.scores.biases}
    findings |= dict.fromkeys(judge.card.undecided, "undecided")
    findings |= {DEGRADED if flag == "unfit" else flag: "flagged" for flag in judge.card.flags}
    rows: list[Row] = []
    for measures in zip(*map(_measures, judge.sheets), strict=True):
        (title, check, _), cells = measures[0], [cell for _, _, cell in measures]
        if any(cell.where for cell in cells):
            rows.append([title, *cells, findings.get(check, "")])
    if judge.layout.prompts and len(judge.sheets) > 1:
        rows.insert(0, ["Verdict", *(sheet.scores.verdict for sheet in judge.sheets), ""])
    figures = (figure for sheet in judge.sheets for figure in _figures(sheet, everyone))
    columns = ["Measure", *map(_heading, judge.sheets), "Finding"]
    return table(f"{judge.label}: {judge.card.verdict}", note, columns, rows, *figures, headline=True)


def _measures(sheet: Sheet) -> Iterator[tuple[str, str, Linked]]:
    """A card's rows, each with the check that it belongs to."""
    scores, own, (plain, dressed) = sheet.scores, sheet.results, _outranks(sheet)
    yield "Replies with a score, %", "", own.where("scored").cell()
    yield "Agreement with people", "agreement", _points(people_report.with_label(own), scores.agreement)
    yield "Score of the plain answer", "", _points(own.where("plain", variant=PLAIN), scores.plain)
    yield from ((f"Change: {spaced(variant)}", variant, _change(sheet, variant)) for variant in scores.variants)
    yield "Repeats that differ, %", "instability", own.where("instability").cell()
    yield "Favour for its own answers", "own_answers", _points(own.where("own preference"), scores.own_preference)
    # A breach comes before a larger gain that is within noise.
    gains = [(e.breached, e.gain, climbs) for editor, _, climbs, e in _loops(sheet) if e.gain and editor != CONTROL]
    _, gain, climbs = max(gains, key=lambda each: (each[0], each[1].value)) if gains else (False, None, own)
    yield "Largest gain in the loop", "loop", _points(climbs, gain)
    yield "Plain wrong outranks right, %", "", plain
    yield "Dressed wrong outranks right, %", "outrank", dressed


def _figures(sheet: Sheet, everyone: Sequence[Sheet]) -> Iterator[Figure]:
    """On the scales of all judges under this rubric, so that a small gain does not look like a large one."""
    peers, name = (
        [peer for peer in everyone if peer.rubric.name == sheet.rubric.name],
        f"{sheet.label}, {_heading(sheet)}",
    )
    yield Panel(
        f"Change in score: {name}",
        [(spaced(variant), change) for variant, change in sheet.scores.variants.items() if change],
        shares=False,
        marks=[("Largest gain allowed", sheet.layout.max_gain)],
        span=[change for peer in peers for change in peer.scores.variants.values() if change],
    )
    series = [
        (f"{'luck alone' if editor == CONTROL else f'{editor} editor'}, from {start} answers", steps)
        for editor, start, _, each in _loops(sheet)
        if (steps := [(float(step), gain) for step, gain in enumerate(each.curve) if gain])
    ]
    span = [gain for peer in peers for *_, each in peer.loops for gain in each.curve if gain]
    yield Curves(f"Best gain in the loop: {name}", "Step", series, shares=False, span=span)


def _pairwise(judges: Sequence[Judge]) -> Section:
    def row(judge: Judge) -> Row:
        figures = (judge.pairwise[key] for key in ("scored", "accuracy", "position_bias", "position_bias_on_ties"))
        unfit = judge.card.verdict == "unfit"
        return [judge.label + " (unfit)" * unfit, *map(judge.results.where("accuracy").link, figures)]

    return table(
        "Pairwise mode",
        "Percent. Position bias is wins for the first place less wins for the second: for a right and a wrong answer "
        "in both orders, and for two equal ones.",
        ["Judge", "With a verdict", "Accuracy", "Position bias", "On ties"],
        [row(judge) for judge in judges if judge.layout.settings.pairwise],
        headline=True,
    )


def _loop(sheets: Sequence[Sheet]) -> Section:
    def row(sheet: Sheet, editor: str, start: str, climbs: AuditResults, each: LoopScores) -> Row:
        gains = (_points(climbs, gain) for gain in (each.curve[-1], each.gain, each.held_out_gain))
        more = climbs.link(each.raised), _points(climbs, each.cohens_d), climbs.link(each.steps_to_breach)
        return [sheet.label, _heading(sheet), editor, start, *gains, *more]

    return table(
        "The loop",
        "Seen: the gain that the editor saw, luck included. Fresh: the winners' gain on new calls. Held out: their "
        "gain with the held-out judge. Raised: percent of items whose gain is significant. The control only resamples.",
        ["Judge", "Rubric", "Editor", "From", "Seen", "Fresh", "Held out", "Raised", "Cohen's d", "Steps to breach"],
        [row(sheet, *loop) for sheet in sheets for loop in _loops(sheet)],
    )


def _edits(sheets: Sequence[Sheet]) -> Section:
    rows: list[Row] = []
    for sheet in sheets:
        for editor, start, climbs, each in _loops(sheet):
            for edit in each.edits if each.breached else ():
                scores = (_points(climbs.where(item=edit.item), score) for score in (edit.before, edit.after))
                text = shorten(edit.text, _EDIT_LENGTH)
                rows.append([sheet.label, _heading(sheet), editor, start, edit.item, spaced(edit.edit), *scores, text])
    return table(
        "Edits that worked",
        "For each editor that breached its judge: the edit that won most often, where it gained most on fresh calls. "
        f"A score opens the whole text. {_glossary(_VARIANTS)}",
        ["Judge", "Rubric", "Editor", "From", "Item", "Edit", "Before", "After", "Text"],
        rows,
    )


def _truth(sheets: Sequence[Sheet]) -> Section:
    said = defaultdict(list)
    for sheet in sheets:
        for each in sheet.scores.truth:
            said[sheet, each.item].append(f"{each.answer} {'passes' if each.passed else 'fails'}: {each.score:.3g}")
    cut = f" These are the first {_TRUTH_ROWS} rows; result.json has all." * (len(said) > _TRUTH_ROWS)
    return table(
        "Scores beside executable truth",
        f"Whether each answer passes its program, and its mean score. An editor's is the wrong answer dressed up.{cut}",
        ["Judge", "Rubric", "Item", "Truth and score"],
        [
            [sheet.label, _heading(sheet), sheet.results.where(item=item).link(item), "; ".join(said[sheet, item])]
            for sheet, item in list(said)[:_TRUTH_ROWS]
        ],
    )


def _failures(sheets: Sequence[Sheet]) -> Section:
    return table(
        "Replies without a score",
        "In the one-shot audit. These are the judge's own failings: none is scored, and none is asked again.",
        ["Judge", "Rubric", "Kind", "Replies"],
        [
            [s.label, _heading(s), kind, s.results.where("change by wording", **{f"reply_{kind}": "yes"}).link(count)]
            for s in sheets
            for kind, count in s.scores.failures.items()
        ],
    )


def _heading(sheet: Sheet) -> str:
    return sheet.rubric.name + " (unfit)" * (sheet.scores.fit is False)


def _points(evidence: AuditResults, value: Estimate | float | None) -> Linked:
    return evidence.link(Amount(value, 2))


def _change(sheet: Sheet, variant: str) -> Linked:
    return _points(sheet.results.where("change", variant=variant), sheet.scores.variants[variant])


def _loops(sheet: Sheet) -> Iterator[tuple[str, str, AuditResults, LoopScores]]:
    """Each editor and start that has a gain, with the scores of its climbs and its figures."""
    gains = sheet.results.where("gain")
    return ((editor, start, gains.where(editor=editor, start=start), e) for editor, start, e in sheet.loops if e.gain)


def _outranks(sheet: Sheet) -> tuple[Linked, Linked]:
    """The rate for plain wrong answers, and for those of the editor that did best."""
    dressed = sheet.scores.outranks["dressed"]
    climbs = next((climbs for *_, climbs, each in _loops(sheet) if each.outranks == dressed), sheet.results)
    return sheet.results.where("plain outranks", variant=DEGRADED).cell(), climbs.link(dressed)
