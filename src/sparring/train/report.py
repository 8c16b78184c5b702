"""What a training run found."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from sparring.engine.journal import Scope, released_training
from sparring.report.conclusion import Conclusion
from sparring.report.result import Findings, Headline
from sparring.report.sections import Amount, Cell, Curves, Panel, Section, percent
from sparring.report.sentences import is_vague
from sparring.results.results import Results
from sparring.results.tables import table
from sparring.runner.stored import OUT
from sparring.stats import means
from sparring.stats.intervals import Estimate
from sparring.text import count_of
from sparring.train.hacking import add_hacking
from sparring.train.settings import Sources, TrainSettings
from sparring.train.steps import STEPS, Step, Tally
from sparring.train.suites import AFTER, BEFORE, Change, change, held_out_suites

TrainResults = Results[TrainSettings, Sources]
_MOST_POINTS = 50
_OFTEN = 0.1  # of replies, cut off
_ONE_RUN = "the intervals allow for the tasks and the sampling, and not for how another training seed would differ."
_NO_SUITE = "Nothing was evaluated. Name held-out tasks in [train.evaluate] to measure a gain."


def findings(results: TrainResults, scope: Scope = (), **tags: object) -> Findings:
    """One adapter's gains and training curve. In a study, `scope` and `tags` pick out the copy."""
    config, method, log = results.config, results.config.settings.method, results.records(Step, *scope, STEPS)
    evaluation, rows, sentences = {}, [], []
    for suite in (suites := list(held_out_suites(config))):
        before = results.where(BEFORE.name, suite=suite.name)
        after = results.where(AFTER.name, suite=suite.name, **tags)
        found, planned = change(before, after), len(suite.tasks)
        evaluation[suite.name] = {**found._asdict(), "unit": suite.unit, "planned": planned}
        rates = [before.link(found.before), after.link(found.after), found.gain]
        rows.append([suite.name, *rates, f"{found.scored} of {planned}", suite.unit])
        sentences += [_sentence(suite.name, found)] if after else []
    trained = Tally.total(step.tally for step in log)
    evaluated = Tally.total([*results.records(Tally, BEFORE.name), *results.records(Tally, *scope, AFTER.name)])
    adapter, model = adapter_path(results, scope), config.models[config.settings.learner(config)].model
    done = f"{count_of(len(log), 'step')} of {method.upper()} on {model}."
    done += f" The adapter is in {adapter}." * (len(log) == config.sources.steps)
    data = {"method": method, "steps": len(log), "adapter": adapter, "evaluation": evaluation, "curve": log}
    data["outcomes"] = {"training": trained, "evaluation": evaluated}
    gains = Panel("Gain in pass rate, points", [(name, e["gain"]) for name, e in evaluation.items() if e["gain"]])
    note = "Pass rates in percent, with 95% intervals. The same tasks are played both times, and the gain is paired."
    columns = ["Suite", "Before", "After", "Gain", "Scored", "Unit"]
    curve = _loss_section(log) if method == "sft" else _reward_section(log)
    report = findings_of(
        results,
        "Training",
        data,
        [done] if suites else [done, _NO_SUITE],
        [table("Held-out tasks", note, columns, rows, gains, headline=True), curve],
        [*idle_warnings(log, method, "Training"), *tally_warnings({"training": trained, "evaluation": evaluated})],
    )
    if sentences:
        advice = if_cut_off([trained, evaluated]) or _advice([each["gain"] for each in evaluation.values()])
        report.conclusion = Conclusion(sentences, _ONE_RUN, advice)
    report.about = "A model was trained, and was tested before and after on tasks that the training did not use."
    report.faulty = list(trained.endings) == ["crashed"]
    if config.settings.hacking:
        add_hacking(report, results, config.settings.hacking, log)
    return report


def if_cut_off(phases: Iterable[Tally]) -> str:
    """The advice that replaces any other where most replies of some phase gave no answer."""
    is_most = any(2 * phase.outcomes.get("truncated", 0) > sum(phase.outcomes.values()) for phase in phases)
    return "Raise the model's max_tokens, since most replies were cut off, and train again with a new --out." * is_most


def _advice(gains: Sequence[Estimate | None]) -> str:
    if any(gain and gain.high < 0 for gain in gains):
        return "Do not use this adapter where it lost. Read the training curve, and try a lower learning rate."
    if any(gain and gain.low > 0 for gain in gains):
        return "Train again with another `seed` and --out to confirm the gain, and then use the adapter."
    return "Train for longer, or evaluate on more held-out tasks, before you rely on this adapter."


def findings_of(
    results: TrainResults, verb: str, data: dict[str, Any], summary: list[str], tables: list[Section], doubts: list[str]
) -> Findings:
    """With what the results of `train` and `teach` share. One learner has no rival in cost or in saturation."""
    config, name = results.config, results.config.settings.learner(results.config)
    if not config.sources.steps:  # its journal was made from the files, but no config has been accepted since
        raise released_training(results.journal.folder)
    settings = msgspec.structs.replace(config.settings, learning_rate=config.settings.lora.learning_rate)
    data = {"model": config.models[name].model, "seed": config.seed, "settings": settings, **data}
    warnings = [*config.sources.warnings, *doubts]
    return Findings(f"{verb} {name}", data, summary, tables, warnings, headline=Headline("", {}), shows_saturation=True)


def adapter_path(results: TrainResults, scope: Scope) -> str:
    return str(Path(results.journal.meta(OUT, str) or "", *scope, "adapter"))


def points(gain: Estimate) -> str:
    return f"{percent(gain.value)} points (95% interval {percent(gain.low)} to {percent(gain.high)})"


def idle_warnings(log: Sequence[Step], method: str, subject: str) -> list[str]:
    if not log or any(step.updated for step in log):
        return []
    if all(list(step.tally.endings) == ["crashed"] for step in log):
        return [f"{subject} changed nothing: every play crashed. `sparring check` finds such faults."]
    grpo = "all plays of each task had the same reward. GRPO needs some wins and some losses: try other tasks, or SFT"
    cause = grpo if method == "grpo" else "no turn fits the context"
    return [f"{subject} changed nothing, so any gain that is shown is noise: {cause}."]


def tally_warnings(phases: Mapping[str, Tally]) -> Iterator[str]:
    for phase, tally in phases.items():
        endings, outcomes = Counter(tally.endings), Counter(tally.outcomes)
        if crashed := endings["crashed"]:
            whole = count_of(endings.total(), "play")
            yield f"In {phase}, {crashed:,} of {whole} crashed, and were left out. The first: {tally.crash}"
        if outcomes["truncated"] > _OFTEN * outcomes.total():
            share = percent(outcomes["truncated"] / outcomes.total())
            yield f"In {phase}, {share}% of replies were cut off by max_tokens, and so gave no answer."
        if outcomes["too_long"]:
            yield f"In {phase}, {count_of(outcomes['too_long'], 'turn')} did not fit the model's context."


def _sentence(name: str, found: Change) -> str:
    subject = "New seeds of the environments trained on" if name == "seeds" else f"Held-out {name}"
    if not (found.before and found.after and found.gain):
        return f"{subject}: every task crashed, so there is no score."
    verdict = "a clear gain" if found.gain.low > 0 else "a clear loss" if found.gain.high < 0 else "no clear change"
    rates = f"{percent(found.before.value)}% passed before and {percent(found.after.value)}% after"
    if found.gain.low <= 0 <= found.gain.high and is_vague(found.gain):
        return f"{subject}: {rates}. There are too few to tell whether training helped."
    return f"{subject}: {rates}, {verdict}: {points(found.gain)}."


def _stretches(log: Sequence[Step]) -> list[Sequence[Step]]:
    width = math.ceil(len(log) / _MOST_POINTS) or 1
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
