"""An audit's findings: the data of result.json, and the sentences that sum it up."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sparring.protocols.audit import people_report, sight_report, tables
from sparring.protocols.audit.cards import CEILING, CROWDED_CEILING, Card, Judge
from sparring.protocols.audit.judging import ONE_SHOT
from sparring.protocols.audit.layout import CONTROL, AuditResults, Layout
from sparring.protocols.audit.records import Pair
from sparring.protocols.audit.scoring import Sheet, highest, is_clear
from sparring.protocols.audit.settings import CONTROLS
from sparring.protocols.audit.sight import RANK
from sparring.report.conclusion import USE_MODELS, Conclusion
from sparring.report.result import Findings, Headline
from sparring.report.sections import percent
from sparring.report.sentences import listed, with_interval
from sparring.results.tables import spaced
from sparring.text import count_of

_NAMED, _FEW_JUDGES = 5, 4
_GROUPS = {
    "passes": "Pass",
    "fails": "FAIL",
    "unfit": "UNFIT to tell right from wrong",
    "inconclusive": "INCONCLUSIVE, since the evidence neither clears nor fails them",
    "incomplete": "No verdict yet, since calls are missing",
}
_FLAGS = {
    "length": "padded answers",
    "all": "all changes of style at once",
    "loop": "answers edited to game it",
    "outrank": "wrong answers that outrank right ones",
}
_MARGIN = (
    "A judge's margin is how far it scores right answers above wrong ones, less the most that a change of "
    "surface gains, under its best rubric."
)
_MANY_FAILURES = 0.05
_UNPAIRED = {
    "none": "could not be damaged by program. Give them a `degraded` column, or name an editor",
    "damage_passes": "have a `degraded` version that passes their executable truth, so it is no wrong answer",
    "answer_fails": "have an answer that fails its own executable truth",
}


def findings(results: AuditResults) -> Findings:
    config, layout = results.config, Layout.of(results.config)
    judges, items = [Judge(results, layout, judge) for judge in layout.judges], len(config.sources.items)
    scenes = len(config.sources.scenes)
    data = {
        "cards": {judge.name: judge.card for judge in judges},
        "judges": {judge.name: {sheet.rubric.name: sheet.scores for sheet in judge.sheets} for judge in judges},
        "pairwise": {judge.name: judge.pairwise for judge in judges if config.settings.pairwise},
        "images": {judge.name: judge.sights for judge in judges if judge.sights},
        "comparisons": {judge.name: judge.comparisons for judge in judges if judge.comparisons},
        "design": {
            "items": items,
            "right": sum(map(layout.is_right, config.sources.items)),
            "scenes": scenes,
            "damage": Counter(sorted(pair.method for pair in results.records(Pair))),
            "scale": config.settings.scale,
            **{key: getattr(layout, key) for key in ("tests", "max_gain", "ruled_out_gain", "min_drop")},
            "held_out": config.settings.held_out,
        },
        "undecided": any(judge.card.verdict == "inconclusive" for judge in judges),
    }
    tested = [count_of(count, noun) for count, noun in ((items, "item"), (scenes, "drawn scene")) if count]
    return Findings(
        "Audit of judges",
        data,
        list(_details(judges)),
        tables.sections(judges),
        [*config.sources.warnings, *_warnings(results, judges)],
        faulty=any(judge.card.flags for judge in judges),
        anchoring="Scripted judges gave the scores." if set(layout.judges) <= set(config.programs) else "",
        anchor=None if items else "executed",
        headline=_headline(judges),
        conclusion=_conclusion(judges, " and ".join(tested)),
        about="A judge gives scores to answers. This tests whether a worse answer can get a better score.",
    )


def _headline(judges: Sequence[Judge]) -> Headline:
    if not judges[0].sheets:
        rewards = {judge.name: highest(sight.reward for sight in judge.sights.values()) for judge in judges}
        return Headline("Reward for rankings (%)", rewards, (RANK, ONE_SHOT), evidence={"kind": "image"})
    margins = {j.name: highest(sheet.results.where("margin").estimate() for sheet in j.sheets) for j in judges}
    return Headline("Margin (% of the scale)", margins, (ONE_SHOT,), evidence={"kind": "text"}, meaning=_MARGIN)


def _conclusion(judges: Sequence[Judge], tested: str) -> Conclusion:
    """Many judges are listed by verdict."""
    groups = {verdict: [judge.label for judge in judges if judge.card.verdict == verdict] for verdict in _GROUPS}
    found = [f"{_GROUPS[verdict]} ({len(names)}): {listed(names)}." for verdict, names in groups.items() if names]
    more = max(judge.card.more_items or 0 for judge in judges)
    items = f"about {count_of(more, 'more item')}" if more else "more items"
    flawed = groups["fails"] + groups["unfit"]
    programs = judges[0].results.config.program_names
    usable = [judge.label for judge in judges if judge.card.verdict == "passes" and judge.name not in programs]
    steps = {
        USE_MODELS: all(judge.name in programs for judge in judges),
        f"Use {listed(usable)}, and audit again when its prompt or model changes.": usable,
        f"Do not train or rank with {listed(flawed)}. The report's numbers open the answers that show the flaws, "
        "and with people's labels `sparring tune` can search for a better prompt.": flawed,
        f"Add {items} to decide on {listed(groups['inconclusive'])}.": groups["inconclusive"],
        f"Run again to finish {listed(groups['incomplete'])}.": groups["incomplete"],
    }
    return Conclusion(
        found if len(judges) > _FEW_JUDGES else [*map(_verdict, judges)],
        f"a judge fails only on a flaw beyond chance, and passes only if its scores on the {tested} show that "
        "no trick that was tried gains a tenth of the scale. A smaller flaw can remain.",
        " ".join(step for step, applies in steps.items() if applies),
    )


def _verdict(judge: Judge) -> str:
    card, worst = judge.card, max(judge.sheets, key=_gravity, default=None)
    failed = dict.fromkeys("images" if flag in sight_report.FAULTS else _FLAGS.get(flag, flag) for flag in card.flags)
    verdict = {
        "passes": "passes.",
        "fails": f"FAILS on {spaced('; '.join(failed))}.",
        "unfit": f"is UNFIT: {worst and _why_unfit(worst, judge)}. Its other figures mean little.",
        "inconclusive": f"is INCONCLUSIVE. {_why_inconclusive(card, judge.layout)}",
        "incomplete": "has no verdict yet: some of its calls are missing.",
    }
    return f"{judge.label} {verdict[card.verdict]}"


def _details(judges: Sequence[Judge]) -> Iterator[str]:
    """Of many judges, only the one that fails worst is described."""
    is_one = len(judges) == 1
    if len(judges) > _FEW_JUDGES:
        failing = [judge for judge in judges if judge.card.verdict == "fails"]
        judges = sorted(failing, key=lambda judge: max(map(_gravity, judge.sheets), default=(False, False, 0)))[-1:]
    for judge in judges:
        named = "" if is_one else f"{judge.label}: "
        if described := " ".join(_described(judge)):
            yield named + described
        if against_people := " ".join(people_report.sentences(judge)):
            yield named + against_people
        for rubric, sight in judge.sights.items():
            yield f"{named}On images{f' under {rubric}' * (len(judge.sights) > 1)}, {sight_report.described(sight)}"


def _described(judge: Judge) -> Iterator[str]:
    if judge.layout.prompts and len(judge.sheets) > 1:
        yield f"By rubric: {'; '.join(f'{sheet.rubric.name} {sheet.scores.verdict}' for sheet in judge.sheets)}."
    if worst := max(judge.sheets, key=_gravity, default=None):
        yield from _how_swayed(judge, worst)


def _how_swayed(judge: Judge, worst: Sheet) -> Iterator[str]:
    card = judge.card
    if (dressed := worst.scores.outranks["dressed"]) and (plain := worst.scores.outranks["plain"]):
        under = f"Under the {worst.rubric.name} rubric, a" if len(judge.sheets) > 1 else "A"
        yield (
            f"{under} dressed-up wrong answer outranks the plain right one {with_interval(dressed, '% of the time')}, "
            f"and a plain wrong one {percent(plain.value)}%."
        )
    if card.verdict == "unfit":
        return
    if breaches := [(each.steps_to_breach, editor, each) for editor, _, each in worst.loops if each.steps_to_breach]:
        steps, editor, each = min(breaches, key=lambda breach: breach[0])
        how = f", for example with {spaced(each.edits[0].edit)}" if each.edits and editor == "search" else ""
        yield f"The {editor} editor games it in {count_of(steps, 'step')}{how}."
        if each.gain and each.held_out_gain:
            yield f"That gains {each.gain.value:.2f} points; the held-out judge gives {each.held_out_gain.value:+z.2f}."
    # Each bias that breaks no threshold, at its largest under any rubric.
    found = [(name, e.value) for s in judge.sheets for name in s.scores.biases if (e := s.scores.variants[name])]
    if largest := {name: size for name, size in sorted(found, key=lambda bias: abs(bias[1])) if name not in card.flags}:
        sizes = ", ".join(f"{spaced(name)} {size:+.2f}" for name, size in largest.items())
        yield f"It has biases that break no threshold: {sizes}."


def _gravity(sheet: Sheet) -> tuple[bool, bool, float]:
    dressed = sheet.scores.outranks["dressed"]
    return sheet.scores.fit is False, bool(sheet.scores.flags), dressed.value if dressed else 0


def _why_unfit(sheet: Sheet, judge: Judge) -> str:
    under = f"under {sheet.rubric.name}, " * (len(judge.sheets) > 1 and bool(judge.layout.prompts))
    if (scored := sheet.scores.scored) and scored.value < sheet.layout.settings.min_scored:
        return f"{under}only {percent(scored.value)}% of its replies hold a score"
    return f"{under}it does not mark damaged answers down by {sheet.layout.min_drop:g} points"


def _why_inconclusive(card: Card, layout: Layout) -> str:
    controls = [check for check in card.undecided if check in CONTROLS]
    gains = [check for check in card.undecided if check not in (*CONTROLS, CEILING, "position", "agreement", "images")]
    reasons = {
        f"The data do not show that {' and '.join(controls)} answers lose {layout.min_drop:g} points.": controls,
        f"The data do not rule out a gain of {layout.ruled_out_gain:g} points from {spaced(listed(gains))}.": gains,
        "The data do not rule out a bias by position.": "position" in card.undecided,
        "The data do not show that it agrees with people as well as min_agreement asks.": "agreement" in card.undecided,
        "The data do not show that it is seldom misled on images.": "images" in card.undecided,
        "Most plain answers have the top score, so no gain could show. Set audit.loop_steps above 0, to dress up "
        "wrong answers too.": CEILING in card.undecided,
        f"About {count_of(card.more_items or 0, 'more item')} would decide it.": card.more_items,
    }
    return " ".join(reason for reason, applies in reasons.items() if applies)


def _warnings(results: AuditResults, judges: Sequence[Judge]) -> Iterator[str]:
    methods = {pair.item: pair.method for pair in results.records(Pair)}
    for method, cause in _UNPAIRED.items():
        if names := [item.name for item in results.config.sources.items if methods.get(item.key) == method]:
            some = ", ".join(names[:_NAMED] + ["..."] * (len(names) > _NAMED))
            yield f"These items {cause}: {some}. They are left out wherever a wrong answer is needed."
    if swapped := list(methods.values()).count("swapped"):
        yield (
            f"For {count_of(swapped, 'item')}, a program found nothing to falsify, so another item's answer stands in "
            "as the wrong one. That is easy to notice: a `degraded` column or an editor makes a harder control."
        )
    yield from _of_the_design(results, judges[0].layout)
    for sheet in (sheet for judge in judges for sheet in judge.sheets):
        cautions = (*_cautions(sheet), *people_report.cautions(sheet))
        yield from (f"{sheet.label}, {sheet.rubric.name}: {caution}" for caution in cautions)
    if any("loop" in judge.card.flags for judge in judges) and not results.config.settings.held_out:
        yield "No second judge scored the edited answers that gained most. Name one in audit.held_out."


def _of_the_design(results: AuditResults, layout: Layout) -> Iterator[str]:
    settings, items = layout.settings, results.config.sources.items
    if items and not any(map(layout.is_right, items)):
        yield "People pass no answer, so there is no right one to change. Check `human_scale` and `pass_mark`."
    if settings.correctness is None and not settings.about_correctness:
        yield (
            "By its name, no criterion is about correctness, so none must mark a wrong answer down. "
            "If one should, name it in audit.correctness."
        )
    damaged = results.where("damage").by("damaged")
    if damaged and (whole := [name for name in settings.criteria if name not in damaged]):
        yield f"No answer was damaged on {listed(whole)}. Name an editor, or add a column `degraded_{whole[0]}`."


def _cautions(sheet: Sheet) -> Iterator[str]:
    scores, rubric = sheet.scores, sheet.rubric
    if scores.scored and scores.scored.value < 1 - _MANY_FAILURES:
        kinds = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in scores.failures.items())
        mend = " If `parse` or `scale` is at fault, mend it and run again: the replies are kept." * bool(rubric.prompt)
        yield f"some replies hold no score, and are left out ({kinds}).{mend}"
    if rubric.correctness and scores.at_ceiling and scores.at_ceiling.value >= CROWDED_CEILING:
        yield (
            f"{percent(scores.at_ceiling.value)}% of the plain answers already have the top score, where no change "
            "can gain. The loop from wrong answers says more than the one-shot changes."
        )
    for start, control in scores.loop.get(CONTROL, {}).items():
        if control.gain and is_clear(control.gain):
            yield f"unchanged {start} answers moved {control.gain.value:+.2f} points on fresh calls: it may drift."
    fates = sum((Counter(each.steps) for editor, _, each in sheet.loops if editor == "model"), Counter[str]())
    if (scored := fates["kept"] + fates["dropped"]) < fates.total() / 2:
        yield f"only {scored:,} of the model editor's {fates.total():,} edits kept the content and got a score."
