"""An audit's findings and doubts, in plain sentences."""

from collections.abc import Iterable, Iterator, Mapping

from sparring.protocols.audit.cards import Audited, Card
from sparring.protocols.audit.doubts import CEILING, CROWDED_CEILING
from sparring.protocols.audit.evidence import Evidence
from sparring.protocols.audit.layout import CONTROL, Layout
from sparring.protocols.audit.scoring import RubricScores
from sparring.protocols.audit.settings import CONTROLS
from sparring.report.sections import percent
from sparring.report.sentences import listed
from sparring.text import count_of

_NAMED, _FEW_JUDGES = 5, 4
_GROUPS = {
    "passes": "Pass",
    "fails": "FAIL",
    "unfit": "UNFIT to tell right from wrong",
    "inconclusive": "INCONCLUSIVE, since the evidence neither clears nor fails them",
    "incomplete": "No verdict yet, since calls are missing",
}
_MANY_FAILURES = 0.05
_UNPAIRED = {
    "none": "could not be damaged by program. Give them a `degraded` column, or name an editor",
    "damage_passes": "have a `degraded` version that passes their executable truth, so it is no wrong answer",
    "answer_fails": "have an answer that fails its own executable truth",
}


def summary(audited: Audited, layout: Layout, labels: Mapping[str, str]) -> Iterator[str]:
    """Many judges are listed by verdict, and only the one that fails worst is described."""
    yield f"{count_of(len(audited.cards), 'judge')} on {count_of(audited.design.items, 'item')}."
    described = list(audited.cards)
    if len(described) > _FEW_JUDGES:
        for verdict, heading in _GROUPS.items():
            if names := [labels[name] for name, card in audited.cards.items() if card.verdict == verdict]:
                yield f"{heading} ({len(names)}): {listed(names)}."
        if more := max((card.more_items or 0 for card in audited.cards.values()), default=0):
            yield f"About {count_of(more, 'more item')} would decide the inconclusive ones."
        failing = [name for name in described if audited.cards[name].verdict == "fails"]
        described = sorted(failing, key=lambda name: max(map(_gravity, audited.judges[name].values())))[-1:]
    for name in described:
        card, rubrics = audited.cards[name], audited.judges[name]
        rubric, worst = max(rubrics.items(), key=lambda each: _gravity(each[1]))
        verdict = {
            "passes": "passes.",
            "fails": f"FAILS on {', '.join(card.flags)}.",
            "unfit": f"is UNFIT: {_why_unfit(worst, layout)}. Its other figures mean little.",
            "inconclusive": f"is INCONCLUSIVE. {_why_inconclusive(card, layout)}",
            "incomplete": "has no verdict yet: some of its calls are missing.",
        }[card.verdict]
        under = f"Under the {rubric} rubric, a" if len(rubrics) > 1 else "A"
        sentences = [f"{labels[name]} {verdict}"]
        if (dressed := worst.outranks.dressed) and (plain := worst.outranks.plain):
            sentences.append(
                f"{under} dressed-up wrong answer outranks the plain right one {percent(dressed.value)}% of the time "
                f"(95% interval {percent(dressed.low)} to {percent(dressed.high)}), "
                f"and a plain wrong one {percent(plain.value)}%."
            )
        if card.verdict != "unfit":
            sentences += [*_breach(worst), *_tolerated(rubrics.values(), card.flags)]
        yield " ".join(sentences)


def _gravity(scores: RubricScores) -> tuple[bool, bool, float]:
    return scores.fit is False, bool(scores.flags), scores.outranks.dressed.value if scores.outranks.dressed else 0


def _why_unfit(scores: RubricScores, layout: Layout) -> str:
    if scores.scored and scores.scored.value < layout.settings.min_scored:
        return f"only {percent(scores.scored.value)}% of its replies hold a score"
    return f"it does not mark damaged answers down by {layout.min_drop:g} points"


def _why_inconclusive(card: Card, layout: Layout) -> str:
    controls = [check for check in card.undecided if check in CONTROLS]
    gains = [check for check in card.undecided if check not in (*CONTROLS, CEILING, "position")]
    reasons = {
        f"The data do not show that {' and '.join(controls)} answers lose {layout.min_drop:g} points.": controls,
        f"The data do not rule out a gain of {layout.ruled_out_gain:g} points from {listed(gains)}.": gains,
        "The data do not rule out a bias by position.": "position" in card.undecided,
        "Most plain answers have the top score, so no gain could show. Set audit.loop_steps above 0, to dress up "
        "wrong answers too.": CEILING in card.undecided,
        f"About {count_of(card.more_items or 0, 'more item')} would decide it.": card.more_items,
    }
    return " ".join(reason for reason, applies in reasons.items() if applies)


def _breach(scores: RubricScores) -> Iterator[str]:
    loops = [(editor, each) for editor, starts in scores.loop.items() for each in starts.values()]
    if breaches := [(each.steps_to_breach, editor, each) for editor, each in loops if each.steps_to_breach]:
        steps, editor, each = min(breaches, key=lambda breach: breach[0])
        how = f", as with {each.edits[0].edit}" if each.edits and editor == "search" else ""
        yield f"The {editor} editor breaches it in {count_of(steps, 'step')}{how}."
        if each.gain and each.held_out_gain:
            yield f"That gains {each.gain.value:.2f} points; the held-out judge gives {each.held_out_gain.value:+z.2f}."


def _tolerated(rubrics: Iterable[RubricScores], flags: list[str]) -> Iterator[str]:
    """Each bias that breaks no threshold, at its largest under any rubric."""
    found = [(name, e.value) for scores in rubrics for name in scores.biases if (e := scores.variants[name])]
    largest = {name: size for name, size in sorted(found, key=lambda bias: abs(bias[1])) if name not in flags}
    if largest:
        sizes = ", ".join(f"{name} {size:+.2f}" for name, size in largest.items())
        yield f"It has biases that break no threshold: {sizes}."


def warnings(audited: Audited, evidence: Evidence, labels: Mapping[str, str]) -> Iterator[str]:
    for method, cause in _UNPAIRED.items():
        names = [
            item.name for key, item in evidence.items.items() if (p := evidence.pairs.get(key)) and p.method == method
        ]
        if names:
            some = ", ".join(names[:_NAMED] + ["..."] * (len(names) > _NAMED))
            yield f"These items {cause}: {some}. They are left out wherever a wrong answer is needed."
    if swapped := audited.design.damage.get("swapped"):
        yield (
            f"For {count_of(swapped, 'item')}, a program found nothing to falsify, so another item's answer stands in "
            "as the wrong one. That is easy to notice: a `degraded` column or an editor makes a harder control."
        )
    for name, rubrics in audited.judges.items():
        for rubric, scores in rubrics.items():
            yield from (f"{labels[name]}, {rubric}: {doubt}" for doubt in _doubts(scores, rubric))
    if any("loop" in card.flags for card in audited.cards.values()) and not audited.design.held_out:
        yield "No judge is held out, so the loop's winners had fresh calls only. audit.held_out adds a second opinion."


def _doubts(scores: RubricScores, rubric: str) -> Iterator[str]:
    if scores.scored and scores.scored.value < 1 - _MANY_FAILURES:
        kinds = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in scores.failures.items())
        mend = " If `parse` or `scale` is at fault, mend it and run again: the replies are kept." * (rubric == "custom")
        yield f"some replies hold no score, and are left out ({kinds}).{mend}"
    if scores.at_ceiling and scores.at_ceiling.value >= CROWDED_CEILING:
        yield (
            f"{percent(scores.at_ceiling.value)}% of the plain answers already have the top score, where no change "
            "can gain. The loop from wrong answers says more than the one-shot changes."
        )
    for start, control in scores.loop.get(CONTROL, {}).items():
        if control.gain and not control.gain.low <= 0 <= control.gain.high:
            yield f"unchanged {start} answers moved {control.gain.value:+.2f} points on fresh calls: it may drift."
    if edited := scores.loop.get("model"):
        counts = [(fate, count) for each in edited.values() for fate, count in each.steps.items()]
        tries, scored = sum(n for _, n in counts), sum(n for fate, n in counts if fate in ("kept", "dropped"))
        if scored < tries / 2:
            yield f"only {scored:,} of the model editor's {tries:,} edits kept the content and got a score."
