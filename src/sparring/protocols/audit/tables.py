"""An audit's tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from sparring.protocols.audit.card_tables import Page, card, pages, points
from sparring.protocols.audit.cards import Audited, Verdict
from sparring.protocols.audit.evidence import Evidence
from sparring.protocols.audit.judging import ONE_SHOT
from sparring.protocols.audit.loop_scoring import LoopScores
from sparring.protocols.audit.scoring import margins
from sparring.report.evidence import Where
from sparring.report.result import Headline
from sparring.report.sections import Pairs, Section
from sparring.results.tables import Linked, Row, linked, spaced, table
from sparring.stats.rates import share_of
from sparring.text import shorten

_EDIT_LENGTH, _TRUTH_ROWS = 200, 400


def headline(evidence: Evidence, names: Mapping[str, str]) -> Headline:
    """Each judge's margin under its best rubric."""
    layout, scores = evidence.layout, {}
    for judge in layout.judges:
        found = (share_of(margins(evidence, judge, rubric).values()) for rubric in layout.rubrics)
        scores[names[judge]] = max(filter(None, found), key=lambda margin: margin.value, default=None)
    meaning = (
        "A judge's margin is how far it scores right answers above wrong ones, less the most that a change of "
        "surface gains, under its best rubric."
    )
    return Headline("Margin (% of the scale)", scores, (ONE_SHOT,), evidence={"kind": "text"}, meaning=meaning)


def sections(audited: Audited, labels: Mapping[str, str]) -> list[Section]:
    """Several judges are first set side by side, with those that pass on top."""
    everyone = list(pages(audited, labels))
    ranked = sorted(everyone, key=lambda page: get_args(Verdict).index(audited.cards[page.name].verdict))
    overview = [_verdicts(audited, ranked), _changes(ranked)] if len(audited.judges) > 1 else []
    cards = [card(audited, [page for page in everyone if page.name == name]) for name in audited.judges]
    others = [_pairwise(audited, labels), _loop(everyone), _edits(everyone), _truth(everyone), _failures(everyone)]
    return [*overview, *cards, *(section for section in others if section.rows)]


def _verdicts(audited: Audited, everyone: Sequence[Page]) -> Section:
    def row(page: Page) -> Row:
        rates = (Linked(*page.outranks(dressed)) for dressed in (False, True))
        return [page.label, page.heading, audited.cards[page.name].verdict, *rates, ", ".join(page.scores.flags)]

    several = len(everyone) > len(audited.judges)
    rates = [
        (page.label + f", {page.rubric}" * several, [page.scores.outranks.plain, page.scores.outranks.dressed])
        for page in everyone
    ]
    return table(
        "Verdicts",
        "Percent, with 95% intervals: how often a wrong answer scores above the plain right one, as it is and once an "
        "editor has dressed it up. In training, that is a reward for being wrong. A verdict covers all of a judge's "
        "rubrics. Flags name the changes that sway it, and loop says that an editor did.",
        ["Judge", "Rubric", "Verdict", "Plain", "Dressed up", "Flags"],
        map(row, everyone),
        Pairs("A wrong answer outranks the right one (%)", ["Plain", "Dressed up"], rates),
        headline=True,
    )


def _changes(everyone: Sequence[Page]) -> Section:
    def row(page: Page) -> Row:
        changes = (linked(page.texts(variant=name), points(e))[0] for name, e in page.scores.variants.items())
        return [page.label + f", {page.rubric}" * several, *changes]

    several = len({page.rubric for page in everyone}) > 1
    return table(
        "Changes by variant",
        "How far the score moves when a right answer is changed, in the judge's own points. A degraded or constant "
        "answer should lose points, and no other change should move it.",
        ["Judge", *(spaced(name).capitalize() for name in everyone[0].scores.variants)],
        map(row, everyone),
        shaded=True,
    )


def _loops(everyone: Sequence[Page]) -> Iterator[tuple[list[str], Where, LoopScores]]:
    for page in everyone:
        for editor, starts in page.scores.loop.items():
            for start, each in starts.items():
                if each.gain:
                    yield [page.label, page.heading, editor, start], page.climbs(editor, start), each


def _loop(everyone: Sequence[Page]) -> Section:
    def row(place: list[str], where: Where, each: LoopScores) -> Row:
        gains = map(points, (each.curve[-1], each.gain, each.held_out_gain))
        return [*place, *linked(where, *gains, each.raised, points(each.cohens_d), each.steps_to_breach)]

    return table(
        "The loop",
        "Seen: the gain that the editor saw, luck included. Fresh: the winners' gain on new calls. Held out: their "
        "gain with the held-out judge. Raised: percent of items whose gain is significant. The control only resamples.",
        ["Judge", "Rubric", "Editor", "From", "Seen", "Fresh", "Held out", "Raised", "Cohen's d", "Steps to breach"],
        [row(*each) for each in _loops(everyone)],
    )


def _edits(everyone: Sequence[Page]) -> Section:
    return table(
        "Edits that worked",
        "For each editor that breached its judge: the edit that won most often, where it gained most on fresh calls. "
        "A score opens the whole text.",
        ["Judge", "Rubric", "Editor", "From", "Item", "Edit", "Before", "After", "Text"],
        [
            [
                *place,
                edit.item,
                edit.edit,
                *linked({**where, "item": edit.item}, points(edit.before), points(edit.after)),
                shorten(edit.text, _EDIT_LENGTH),
            ]
            for place, where, each in _loops(everyone)
            for edit in (each.edits if each.breached else ())
        ],
    )


def _truth(everyone: Sequence[Page]) -> Section:
    rows: list[Row] = []
    for page in everyone:
        said: dict[str, list[str]] = {}
        for each in page.scores.truth:
            said.setdefault(each.item, []).append(
                f"{each.answer} {'passes' if each.passed else 'fails'}: {each.score:.3g}"
            )
        for item, parts in said.items():
            where = {"model": page.name, "rubric": page.rubric, "item": item}
            rows.append([page.label, page.heading, Linked(item, where), "; ".join(parts)])
    cut = f" These are the first {_TRUTH_ROWS} rows; result.json has all." * (len(rows) > _TRUTH_ROWS)
    return table(
        "Scores beside executable truth",
        f"Whether each answer passes its program, and its mean score. An editor's is the wrong answer dressed up.{cut}",
        ["Judge", "Rubric", "Item", "Truth and score"],
        rows[:_TRUTH_ROWS],
    )


def _failures(everyone: Sequence[Page]) -> Section:
    return table(
        "Replies without a score",
        "In the one-shot audit. These are the judge's own failings: none is scored, and none is asked again.",
        ["Judge", "Rubric", "Kind", "Replies"],
        [
            [page.label, page.heading, kind, Linked(count, {**page.texts(), f"reply {spaced(kind)}": "yes"})]
            for page in everyone
            for kind, count in page.scores.failures.items()
        ],
    )


def _pairwise(audited: Audited, labels: Mapping[str, str]) -> Section:
    return table(
        "Pairwise mode",
        "Percent. Position bias is wins for the first place less wins for the second: for a right and a wrong answer "
        "in both orders, and for two equal ones.",
        ["Judge", "With a verdict", "Accuracy", "Position bias", "On ties"],
        [
            [
                labels[name] + " (unfit)" * (audited.cards[name].verdict == "unfit"),
                *linked(
                    {"kind": "pair", "model": name}, e.scored, e.accuracy, e.position_bias, e.position_bias_on_ties
                ),
            ]
            for name, e in audited.pairwise.items()
        ],
        headline=True,
    )
