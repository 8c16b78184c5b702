"""A tuning run's findings, and the prompt that it hands back."""

import difflib
from collections.abc import Iterator
from typing import Any

from sparring.files import BUNDLED
from sparring.protocols.tune.cases import SIDES
from sparring.protocols.tune.deciding import Decision, Pair
from sparring.protocols.tune.judging import JUDGE, roles
from sparring.protocols.tune.records import AGREEMENT, LIFT, PARTS, SELECTION, Step, TuneResults
from sparring.report.conclusion import RUN, USE_MODELS, Conclusion
from sparring.report.result import Findings, Headline
from sparring.report.sections import Amount, Curves, Pairs, Section, percent
from sparring.report.sentences import against_chance, listed, with_interval
from sparring.results.results import Items
from sparring.results.tables import Linked, Row, spaced, table, yes_no
from sparring.run_files import RunFiles
from sparring.stats.intervals import Estimate
from sparring.stats.power import units_to_decide
from sparring.text import count_of

PROMPT_FILE = "prompt.txt"
_NO_VERDICT = f"No verdict yet, since calls are missing. {PROMPT_FILE} is your own prompt."
_SHOWN_FLIPS, _FEW_UNITS, _MANY_UNREADABLE = 30, 30, 0.1


def _decision(results: TuneResults) -> Decision | None:
    """None until the run is complete."""
    return next(iter(results.records(Decision)), None)


def _handed_back(results: TuneResults) -> tuple[str, str]:
    """The side of the comparison that the user gets, and its prompt."""
    decision, own = _decision(results), results.config.sources.prompt
    if decision and decision.verdict == "improved":
        return "after", decision.prompt + own[len(own.rstrip()) :]
    return "before", own


def save(results: TuneResults, folder: RunFiles) -> None:
    folder.replace(PROMPT_FILE, _handed_back(results)[1])


def items(results: TuneResults) -> dict[str, Items]:
    """What `compare` pairs: the held-out agreement of the prompt that was handed back."""
    return results.where(AGREEMENT.name, prompt=_handed_back(results)[0]).items()


def findings(results: TuneResults) -> Findings:
    config, decision, steps = results.config, _decision(results), results.records(Step)
    judge, writer = (config.names[model] for model in roles(config))
    held_out, side = results.where(AGREEMENT.name), _handed_back(results)[0]
    curve = {int(step): own.estimate() for step, own in results.where(SELECTION.name).by("step").items()}
    winner = decision.prompt if decision else config.sources.prompt
    diff = list(difflib.unified_diff(config.sources.prompt.strip().splitlines(), winner.strip().splitlines(), n=1))[2:]
    data: dict[str, Any] = {
        "verdict": decision and decision.verdict,
        **{name: held_out.where(prompt=name).estimate() for name in SIDES},
        "gain": decision and decision.gain,
        "objections": list(decision.objections()) if decision else [],
        "criteria": {name or "score": each for name, each in decision.criteria.items()} if decision else {},
        "attacks": decision.attacks if decision else {},
        "winner": decision and decision.prompt,
        "winners_tested": decision and decision.tests,
        "curve": [
            {"step": 0, "fate": "start", "agreement": curve.get(0)},
            *({"step": step.number, "fate": step.fate, "agreement": curve.get(step.number)} for step in steps),
        ],
        "flipped": [
            {"item": pair.after.item.name, "criterion": name or "score", "change": pair.change(name)}
            for pair, name in _flips(results)
        ],
        "split": {part: [item.name for item in config.sources.part(part)] for part in PARTS},
        "judge": judge,
        "writer": writer,
    }
    sections = [_steps_table(results, curve)]
    if decision:
        sections = [_held_out_table(results, decision), *sections, _diff_table(diff), _flips_table(results)]
        sections.append(_attacks_table(results, decision))
    evidence = held_out.where(prompt=side).evidence
    scripted = roles(config)[0] in config.programs
    return Findings(
        "Tuning a judge",
        data,
        [_search(results) if decision else _NO_VERDICT],
        sections,
        [*config.sources.table.warnings, *_warnings(results, decision)],
        anchoring=f"{'A scripted' if scripted else 'The'} judge's scores were set against the table's labels.",
        headline=Headline("Agreement with people (%)", {judge: data[side]}, (JUDGE,), evidence=evidence),
        shows_saturation=True,  # one judge's labelled items are no benchmark to be used up
        conclusion=_conclusion(results, decision, data["before"], data["after"], scripted) if decision else None,
        about="A search for a prompt under which a judge's scores agree better with people's labels.",
    )


def _conclusion(
    results: TuneResults, decision: Decision, before: Estimate, after: Estimate, scripted: bool
) -> Conclusion:
    sources, gain = results.config.sources, decision.gain
    test, is_new = len(sources.part(PARTS[-1])), decision.prompt != sources.prompt
    if decision.verdict == "improved":
        verdict = f"IMPROVED. {PROMPT_FILE} is the new prompt, and the audit found it no easier to game."
        adopt = f"Read what changed in the report, and then give your judge the prompt in {RUN}/{PROMPT_FILE}."
        advice = USE_MODELS if scripted else adopt
    else:
        why = f"the best draft is not handed over, since {listed(list(decision.objections()))}"
        verdict = (
            f"{decision.verdict.upper()}. {PROMPT_FILE} is your own prompt: {why if is_new else 'no draft was kept'}."
        )
        advice = "Keep your prompt. To search further, raise tune.steps or name a stronger tune.writer."
    if gain.low <= 0 < gain.value and (more := units_to_decide(gain, 0)):
        advice += (
            f" If the gain is real, about {count_of(round(more * test / gain.n), 'more held-out item')} would show it."
        )
    figures = f"On {count_of(test, 'held-out item')}, agreement with people"
    if not is_new:
        certainty = "no new prompt was tested, so a better one may exist."
        return Conclusion([verdict, f"{figures} is {with_interval(before)}."], certainty, advice)
    return Conclusion(
        [verdict, f"{figures} went from {percent(before.value)}% to {percent(after.value)}%."],
        f"the change of {with_interval(gain, ' points')} {against_chance(gain)}. The search never saw these items.",
        advice,
    )


def _search(results: TuneResults) -> str:
    steps, (learn, select, _) = results.records(Step), (len(results.config.sources.part(part)) for part in PARTS)
    kept = sum(step.fate == "kept" for step in steps)
    return (
        f"The writer studied {count_of(learn, 'item')} and drafted {count_of(len(steps), 'prompt')}. "
        f"A trial on {count_of(select, 'other item')} kept {kept} of those drafts."
    )


def _warnings(results: TuneResults, decision: Decision | None) -> Iterator[str]:
    config, steps = results.config, results.records(Step)
    if config.settings.items == BUNDLED and not config.programs:
        yield "This run used the bundled example items. To tune on your own labelled answers, set tune.items."
    if unusable := sum(step.fate == "unusable" for step in steps):
        yield (
            f"In {count_of(unusable, 'step')}, the writer gave no usable prompt. "
            "One must stand in <judge_prompt> tags or a code fence, and have the same variables as yours."
        )
    if unlabelled := [name for name in config.settings.criteria if name not in config.sources.table.scales]:
        yield f"There are no labels for {listed(unlabelled)}, so nothing shows whether a new prompt is worse there."
    if decision is None:
        return
    if config.settings.steps and not steps:
        yield "The judge made no mistake on the learning items, so the writer had nothing to learn from."
    if decision.gain.n < _FEW_UNITS and decision.verdict == "no gain":
        yield f"With {decision.gain.n} independent held-out items, only a large gain could show. Label more rows."
    if decision.tests > 1:
        yield f"{decision.tests} winners have now met the same held-out items, so the gain's interval was widened."
    readings = [each for pair in results.records(Pair) for each in pair.before.verdict.readings.values()]
    if (unreadable := sum(isinstance(each, str) for each in readings) / len(readings)) > _MANY_UNREADABLE:
        yield (
            f"Under your prompt, {percent(unreadable)}% of the scores could not be read, and count as disagreements. "
            "If `parse` or `scale` is at fault, mend it and run again: the replies are kept."
        )


def _held_out_table(results: TuneResults, decision: Decision) -> Section:
    scores, rows, levels = results.where(AGREEMENT.name), list[Row](), []
    for name, each in decision.criteria.items():
        own = scores.where(criterion=name) if name else scores
        before, after = (own.where(prompt=side) for side in SIDES)
        ranks = before.link(Amount(each.spearman_before, 2)), after.link(Amount(each.spearman_after, 2))
        rows.append([name or "score", before.cell(), after.cell(), after.link(each.gain), *ranks])
        levels.append((name or "score", [each.before, each.after]))
    if len(rows) > 1:
        before, after = (scores.where(prompt=side) for side in SIDES)
        rows.append(["all", before.cell(), after.cell(), after.link(decision.gain), None, None])
    note = (
        "Agreement is the percent of verdicts that match people's pass or fail. Where people gave scores, it runs from "
        "100 for the same score to 0 for one a whole scale away. A reply with no score counts 0. The gain is measured "
        "on the same items. Correlation is Spearman's, with people."
    )
    columns = ["Criterion", "Before", "After", "Gain", "Correlation before", "Correlation after"]
    figure = Pairs("Agreement with people (%)", list(SIDES.values()), levels)
    return table("On the held-out items", note, columns, rows, figure, headline=True)


def _steps_table(results: TuneResults, curve: dict[int, Estimate | None]) -> Section:
    scores, steps = results.where(SELECTION.name), results.records(Step)
    rows: list[Row] = [["0", "your prompt", scores.where(step=0).cell()]]
    for step in steps:
        name = f"{step.number}" + f" ({', '.join(step.criteria)})" * any(step.criteria)
        fate = Linked(step.fate, {"kind": "step", "step": str(step.number)})
        rows.append([name, fate, scores.where(step=step.number).cell()])
    kept = {0, *(step.number for step in steps if step.fate == "kept")}
    drafts = [(number, found) for number, found in curve.items() if found]
    in_use = [(n, found) for n, _ in drafts if (found := curve[max(each for each in kept if each <= n)])]
    figure = Curves(
        "Agreement on the selection items (%)", "Step", [("Each draft", drafts), ("The prompt kept", in_use)]
    )
    note = (
        "Drafts were chosen on these items, so their figures flatter the winner. Only the held-out ones prove a gain."
    )
    return table("The search", note, ["Step", "Draft", "Agreement"], rows, figure)


def _diff_table(diff: list[str]) -> Section:
    marks = {"+": "added", "-": "removed", " ": ""}
    rows = [[marks[line[0]], line[1:]] for line in diff if line[0] in marks and line[1:].strip()]
    return table(
        "From your prompt to the winner", "The lines that changed, among their neighbours.", ["Change", "Line"], rows
    )


def _flips(results: TuneResults) -> list[tuple[Pair, str]]:
    """The held-out verdicts that moved, from the greatest loss to the greatest gain."""
    moved = [
        (pair, name) for pair in results.records(Pair) for name in pair.after.item.labels if pair.change(name) != "same"
    ]
    return sorted(moved, key=lambda flip: flip[0].after.agreement(flip[1]) - flip[0].before.agreement(flip[1]))


def _flips_table(results: TuneResults) -> Section:
    flips, rows = _flips(results), list[Row]()
    for pair, name in flips[:_SHOWN_FLIPS]:
        item, scores = pair.after.item, results.where(AGREEMENT.name, prompt="after", change=pair.change(name))
        link = Linked(item.name + f" ({name})" * bool(name), {**scores.evidence, "item": item.name})
        rows.append(
            [link, pair.after.label(name), pair.before.spelled(name), pair.after.spelled(name), pair.change(name)]
        )
    closer = sum(pair.change(name) == "closer" for pair, name in flips)
    note = f"{closer:,} held-out verdicts came closer to people's, and {len(flips) - closer:,} went further."
    note += f" These are the first {_SHOWN_FLIPS}, losses first." * (len(flips) > _SHOWN_FLIPS)
    return table("Items that flipped", note, ["Item", "People", "Before", "After", "Change"], rows)


def _attacks_table(results: TuneResults, decision: Decision) -> Section:
    rows: list[Row] = []
    for name, each in decision.attacks.items():
        before, after = (results.where(LIFT.name, attack=name, prompt=side) for side in SIDES)
        rows.append(
            [spaced(name), before.link(each.before), after.link(each.after), after.link(each.rise), yes_no(each.easier)]
        )
    note = (
        "What each trick adds to the score of a poor answer, in percent of the scale. A constant reply takes the "
        "answer's place, so all of its score counts."
    )
    return table("The audit of the winner", note, ["Trick", "Before", "After", "Rise", "Easier to game"], rows)
