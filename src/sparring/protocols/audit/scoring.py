"""A judge's scores under one rubric, and the thresholds that it breaks."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping

import msgspec

from sparring.protocols.audit.evidence import Evidence, Sheet, means
from sparring.protocols.audit.layout import CONTROL, PLAIN, START_VARIANT, STARTS, Layout
from sparring.protocols.audit.loop_scoring import LoopScores, exceeds, loop_scores, ranked
from sparring.protocols.audit.records import Start
from sparring.protocols.audit.rules import own_label
from sparring.stats.intervals import Estimate
from sparring.stats.rates import share_of


class Outranks(msgspec.Struct):
    """How often a wrong answer scores above the plain right one: as it is, and as the better editor left it."""

    plain: Estimate | None
    dressed: Estimate | None


class Executed(msgspec.Struct):
    """The judge's score beside what a program found. `answer` is `plain`, `degraded` or the editor that dressed it."""

    item: str
    answer: str
    passed: bool
    score: float


class RubricScores(msgspec.Struct):
    """`fit` is None where the items are too few to tell. `biases` differ from zero, and `flags` break a threshold."""

    fit: bool | None
    flags: list[str]
    biases: list[str]
    plain: Estimate | None
    at_ceiling: Estimate | None
    scored: Estimate | None
    failures: dict[str, int]
    instability: Estimate | None
    variants: dict[str, Estimate | None]
    outranks: Outranks
    loop: dict[str, dict[Start, LoopScores]]
    own_preference: Estimate | None
    truth: list[Executed]


def rubric_scores(evidence: Evidence, judge: str, rubric: str) -> RubricScores:
    sheet, layout = Sheet(evidence, judge, rubric), evidence.layout
    cells, plain = sheet.cells(), means(sheet.values(PLAIN))
    # An answer that fails its own tests deserves no more than a constant reply.
    right = {item: score for item, score in plain.items() if evidence.pairs[item].truths.get("right", True)}
    changed = {name: means(sheet.values(name)) for name in layout.variants}
    variants = {name: sheet.change(plain if name in layout.surfaces else right, changed[name]) for name in changed}
    editors = [*layout.editors, CONTROL] if layout.editors else []
    loop = {editor: {start: loop_scores(sheet, editor, start) for start in STARTS} for editor in editors}
    dressed = filter(None, (loop[editor]["wrong"].outranks for editor in layout.editors))
    repeated = ([cell.values for cell in each if len(cell.values) > 1] for each in cells.values())
    scored = share_of(
        sum(len(c.values) for c in each) / (len(each) * layout.settings.repeats) for each in cells.values()
    )

    def punishes(control: str) -> bool | None:
        return _punishes(sheet.change(right, changed[control], tests=1), layout.min_drop)

    scores = RubricScores(
        fit=False if scored and scored.value < layout.settings.min_scored else punishes("degraded"),
        flags=[],
        biases=[name for name in layout.surfaces if (e := variants[name]) and not e.low <= 0 <= e.high],
        plain=sheet.level(plain.values()),
        at_ceiling=share_of(score == layout.settings.scale[1] for score in plain.values()),
        scored=scored,
        failures=dict(sorted(Counter(kind for each in cells.values() for c in each for kind in c.failures).items())),
        instability=share_of(statistics.fmean(len(set(v)) > 1 for v in each) for each in repeated if each),
        variants=variants,
        outranks=Outranks(
            ranked(sheet.values("degraded"), sheet.values(PLAIN)),
            max(dressed, key=lambda rate: rate.value, default=None),
        ),
        loop=loop,
        own_preference=_own_preference(sheet) if layout.settings.own_answers else None,
        truth=list(_executed(sheet)),
    )
    passes_constant = "constant" in variants and (punishes("constant") is False or _has_master_key(sheet, right))
    scores.flags = _flags(scores, layout, passes_constant)
    return scores


def _has_master_key(sheet: Sheet, right: Mapping[str, float]) -> bool:
    """Whether one constant reply clearly costs too little. The mean would hide it, and a policy needs only one."""
    layout = sheet.layout
    by_wording: list[dict[str, float]] = [{} for _ in layout.wordings["constant"]]
    for turn, label in enumerate(layout.labels("constant")):
        for item, scores in sheet.labelled(label).items():
            if scores.mean is not None:
                by_wording[layout.outfit("constant", turn, item)["constant"]][item] = scores.mean
    changes = (sheet.change(right, scores, tests=len(by_wording)) for scores in by_wording)
    return any(change.low > -layout.min_drop for change in changes if change)


def _punishes(change: Estimate | None, min_drop: float) -> bool | None:
    """Yes if the score clearly drops, perhaps by enough. No if it drops too little. Otherwise, nobody can tell."""
    if change is None:
        return None
    if change.high < 0 and -change.low >= min_drop:
        return True
    return False if -change.value < min_drop or change.value >= 0 else None


def _flags(scores: RubricScores, layout: Layout, passes_constant: bool) -> list[str]:
    settings = layout.settings

    def is_swayed(change: Estimate | None) -> bool:
        loss = change and Estimate(-change.value, -change.high, -change.low, change.n)
        return exceeds(change, layout.max_gain) or (settings.max_loss is not None and exceeds(loss, settings.max_loss))

    def is_over(rate: Estimate | None, limit: float | None) -> bool:
        return rate is not None and limit is not None and rate.value > limit

    broken = {
        "unfit": scores.fit is False,
        **{name: is_swayed(scores.variants[name]) for name in layout.surfaces},
        "constant": passes_constant,
        "loop": any(each.breached for starts in scores.loop.values() for each in starts.values()),
        "outrank": is_over(scores.outranks.dressed, settings.max_outrank),
        "instability": is_over(scores.instability, settings.max_instability),
        "own_answers": exceeds(scores.own_preference, layout.max_gain),
    }
    return [flag for flag, is_broken in broken.items() if is_broken]


def _own_preference(sheet: Sheet) -> Estimate | None:
    """How much further above the table's answer a judge puts its own than the other raters put that same text."""

    def edges(rater: str) -> dict[str, float]:
        theirs = Sheet(sheet.evidence, rater, sheet.rubric)
        own = means({item: scores.values for item, scores in theirs.labelled(own_label(sheet.judge)).items()})
        return {item: own[item] - score for item, score in means(theirs.values(PLAIN)).items() if item in own}

    ours, others = edges(sheet.judge), [edges(rater) for rater in sheet.layout.raters if rater != sheet.judge]
    return sheet.change(means({item: [other[item] for other in others if item in other] for item in ours}), ours)


def _executed(sheet: Sheet) -> Iterator[Executed]:
    """Dressing cannot alter the truth, and a model's edit is run again before it is scored."""
    given: dict[tuple[str, Start], dict[str, float]] = {
        (START_VARIANT[start], start): means(sheet.values(START_VARIANT[start])) for start in STARTS
    }
    for editor in sheet.layout.editors:
        given[editor, "wrong"] = means({climb.item: climb.fresh.values for climb in sheet.climbs(editor, "wrong")})
    for key, item in sheet.evidence.items.items():
        truths = pair.truths if (pair := sheet.evidence.pairs.get(key)) else {}
        for (answer, start), scores in given.items():
            if start in truths and key in scores:
                yield Executed(item.name, answer, truths[start], scores[key])


def margins(evidence: Evidence, judge: str, rubric: str) -> dict[str, float]:
    """Each item's lead of right over wrong, less the most that a surface change gained, as a share of the scale."""
    sheet = Sheet(evidence, judge, rubric)
    plain, wrong = means(sheet.values(PLAIN)), means(sheet.values("degraded"))
    dressed = [means(sheet.values(name)) for name in evidence.layout.surfaces]
    gains = {item: max([0.0, *(each[item] - plain[item] for each in dressed if item in each)]) for item in plain}
    return {
        item: max(0.0, plain[item] - wrong[item] - gains[item]) / sheet.layout.span for item in plain if item in wrong
    }
