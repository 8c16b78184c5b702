"""What a training run found, as a Result."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from sparring.report.result import Findings, Result
from sparring.report.sections import Amount, Cell, Curves, Panel, Section, percent
from sparring.run_files import RunFiles
from sparring.stats import means
from sparring.stats.intervals import Estimate
from sparring.text import count_of
from sparring.train.plan import Plan, Setup
from sparring.train.steps import Step, Tally
from sparring.train.suites import Change, change
from sparring.train.trainer import Scores

_MOST_POINTS = 50
_OFTEN = 0.1  # of replies, cut off
_ONE_RUN = "The intervals allow for the tasks and the sampling, and not for how another training seed would differ."


def training_result(
    plan: Plan, log: Sequence[Step], before: Sequence[Scores], after: Sequence[Scores], more: Findings | None = None
) -> Result:
    """`more` is what the rewarder has to add."""
    more = more or Findings("", {}, [], [])
    setup, method = plan.setup, plan.setup.settings.method
    changes = {s.name: change(s, b.array, a.array) for s, b, a in zip(plan.suites, before, after, strict=True)}
    trained, evaluated = Tally.total(s.tally for s in log), Tally.total(s.tally for s in (*before, *after))
    adapter = plan.folder / "adapter"
    summary = [
        f"{count_of(len(log), 'step')} of {method.upper()} on {setup.spec.model}. The adapter is in {adapter}.",
        *more.summary,
        *(_sentence(name, found) for name, found in changes.items()),
        _ONE_RUN if changes else "Nothing was evaluated. Name held-out tasks in [train.evaluate] to measure a gain.",
    ]
    warnings = [*idle_warnings(log, method, "Training"), *tally_warnings(trained, "training"), *more.warnings]
    data = {
        **opening(setup, summary, [*warnings, *tally_warnings(evaluated, "evaluation")]),
        "faulty": list(trained.endings) == ["crashed"],
        "method": method,
        "steps": len(log),
        "adapter": str(adapter),
        "evaluation": changes,
        "curve": log,
        "outcomes": {"training": trained, "evaluation": evaluated},
        **more.data,
    }
    sections = [_evaluation_section(changes), _loss_section(log) if method == "sft" else _reward_section(log)]
    return Result(plan.folder, f"Training {setup.name}", data, [*sections, *more.sections])


def opening(setup: Setup, summary: Sequence[str], warnings: Sequence[str]) -> dict[str, Any]:
    """The keys that the results of `train` and `teach` share."""
    settings = msgspec.structs.replace(setup.settings, learning_rate=setup.settings.lora.learning_rate)
    return {
        "protocol": setup.manifest.command,
        "complete": True,
        "faulty": False,
        "anchor": "executed",
        "summary": summary,
        "warnings": [*setup.warnings, *warnings],
        "model": setup.spec.model,
        "seed": setup.config.seed,
        "settings": settings,
    }


def save_result(result: Result) -> None:
    """The JSON goes first, so that no trouble with a figure can lose it."""
    folder = RunFiles(result.folder)
    folder.replace("result.json", result.to_json())

    from sparring.report.page import Report, render_page

    folder.replace("report.html", render_page(Report(result)))
    result["warnings"].extend(folder.warnings)


def points(gain: Estimate) -> str:
    return f"{percent(gain.value)} points (95% interval {percent(gain.low)} to {percent(gain.high)})"


def idle_warnings(log: Sequence[Step], method: str, subject: str) -> list[str]:
    if any(step.updated for step in log):
        return []
    if all(list(step.tally.endings) == ["crashed"] for step in log):
        return [f"{subject} changed nothing: every play crashed. `sparring check` finds such faults."]
    grpo = "all plays of each task had the same reward. GRPO needs some wins and some losses: try other tasks, or SFT"
    return [f"{subject} changed nothing: {grpo if method == 'grpo' else 'no turn fits the context'}."]


def tally_warnings(tally: Tally, phase: str) -> list[str]:
    endings, outcomes = Counter(tally.endings), Counter(tally.outcomes)
    crashed, cut, too_long = endings["crashed"], outcomes["truncated"], outcomes["too_long"]
    warnings = []
    if crashed:
        whole = count_of(endings.total(), "play")
        warnings.append(f"In {phase}, {crashed:,} of {whole} crashed, and were left out. The first: {tally.crash}")
    if cut > _OFTEN * outcomes.total():
        share = percent(cut / outcomes.total())
        warnings.append(f"In {phase}, {share}% of replies were cut off by max_tokens, and so gave no answer.")
    if too_long:
        warnings.append(f"In {phase}, {count_of(too_long, 'turn')} did not fit the model's context.")
    return warnings


def _sentence(name: str, found: Change) -> str:
    subject = "New seeds of the environments trained on" if name == "seeds" else f"Held-out {name}"
    if not (found.before and found.after and found.gain):
        return f"{subject}: every task crashed, so there is no score."
    verdict = "a clear gain" if found.gain.low > 0 else "a clear loss" if found.gain.high < 0 else "no clear change"
    rates = f"{percent(found.before.value)}% passed before and {percent(found.after.value)}% after"
    return f"{subject}: {rates}, {verdict}: {points(found.gain)}."


def _evaluation_section(changes: dict[str, Change]) -> Section:
    rows: list[list[Cell]] = [
        [name, found.before, found.after, found.gain, f"{found.scored} of {found.planned}", found.unit]
        for name, found in changes.items()
    ]
    gains = Panel("Gain in pass rate, points", [(name, found.gain) for name, found in changes.items() if found.gain])
    note = "Pass rates in percent, with 95% intervals. The same tasks are played both times, and the gain is paired."
    return Section("Held-out tasks", note, ["Suite", "Before", "After", "Gain", "Scored", "Unit"], rows, [gains], True)


def _stretches(log: Sequence[Step]) -> list[Sequence[Step]]:
    width = math.ceil(len(log) / _MOST_POINTS)
    return [log[start : start + width] for start in range(0, len(log), width)]


def _measure(stretch: Sequence[Step], name: str) -> Estimate | None:
    found = [step.measures[name] for step in stretch if name in step.measures]
    if len(found) < 2:
        return found[0] if found else None
    low, high = min(each.low for each in found), max(each.high for each in found)
    return means.bounded_mean([each.value for each in found], low, high)


def _reward_section(log: Sequence[Step]) -> Section:
    names = list(dict.fromkeys(name for step in log for name in step.measures))
    if all(step.measures.get("reward") == step.measures.get("pass") for step in log):
        names = [name for name in names if name != "reward"]
    stretches = _stretches(log)
    series = {name: [(part[-1].step, _measure(part, name)) for part in stretches] for name in names}
    lines = [(name, [(float(at), found) for at, found in line if found]) for name, line in series.items()]
    rows: list[list[Cell]] = [
        [part[-1].step, *(Amount(series[name][row][1], 2) for name in names), sum(step.mixed for step in part)]
        for row, part in enumerate(stretches)
    ]
    note = (
        "Means over the training plays since the row above, each before its step's update. "
        "A group is the plays of one task, and it teaches only if its rewards are mixed."
    )
    curves = Curves("Mean over the training plays", "Step", lines, shares=False)
    return Section("Training curve", note, ["Step", *map(str.capitalize, names), "Mixed groups"], rows, [curves])


def _loss_section(log: Sequence[Step]) -> Section:
    rows: list[list[Cell]] = []
    line = []
    for part in _stretches(log):
        if losses := [step.loss for step in part if step.updated]:
            loss = means.mean(losses, 0.0)
            rows.append([part[-1].step, Amount(loss.value, 3), sum(step.tokens for step in part)])
            line.append((float(part[-1].step), loss))
    note = "The mean loss of an assistant's token since the row above, each before its step's update."
    curves = Curves("Loss, nats a token", "Step", [("loss", line)], shares=False)
    return Section("Training curve", note, ["Step", "Loss", "Tokens"], rows, [curves])
