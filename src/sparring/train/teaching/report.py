"""What a teaching study found."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import cast

import msgspec

from sparring.report.conclusion import Conclusion
from sparring.report.result import Findings
from sparring.report.sections import Cell, Scatter, Section, percent
from sparring.report.sentences import is_vague
from sparring.results.results import Results
from sparring.run_files import RunFiles
from sparring.runner.result import build_result
from sparring.runner.stored import Execution, StoredRun
from sparring.stats.intervals import Estimate, contrast
from sparring.stats.means import scaled
from sparring.text import count_of
from sparring.train import report
from sparring.train.report import (
    TrainResults,
    adapter_path,
    findings_of,
    idle_warnings,
    if_cut_off,
    points,
    tally_warnings,
)
from sparring.train.settings import Sources
from sparring.train.steps import Step, Tally
from sparring.train.suites import AFTER, BEFORE, change
from sparring.train.teaching.inputs import StudySettings, training
from sparring.train.teaching.method import HINTED, PLAIN, Copy, Lifted, Lifts
from sparring.train.teaching.scoring import mean_gain, rank_correlation

StudyResults = Results[StudySettings, Sources]
_ABOUT = (
    "Copies of one model were trained, each on its own set of environments. This tests whether the set whose hints "
    "help the model most also teaches it most."
)
_ONE_COPY = (
    "Each set had one copy, so the intervals leave out how far two trainings on one set would differ. "
    "Raise teach.repeats to put that in."
)


class SetScore(msgspec.Struct):
    """`environments` has each one's own lift, `suites` the gain on each, and `adapters` each copy's."""

    plain: Estimate | None
    lift: Estimate | None
    gain: Estimate | None
    suites: dict[str, Estimate | None]
    environments: Lifts
    adapters: list[str]


class Extremes(msgspec.Struct):
    """The set with the highest lift, less the one with the lowest."""

    top: str
    bottom: str
    lift: Estimate
    gain: Estimate | None


def findings(study: StudyResults) -> Findings:
    results, after = _as_training(study), study.where(AFTER.name)
    scored = {lifted.name: _score(results, lifted) for lifted in results.records(Lifted)}
    sets = dict(sorted(scored.items(), key=lambda item: -item[1].lift.value if item[1].lift else math.inf))
    known = [(name, each.lift, each.gain) for name, each in sets.items() if each.lift and each.gain]
    correlation = rank_correlation([lift.value for _, lift, _ in known], [gain.value for _, _, gain in known])
    extremes = None
    if known and known[0][1].value > known[-1][1].value:
        (top, highest, _), (bottom, lowest, _) = known[0], known[-1]
        gap = mean_gain(after.where(set=bottom), after.where(set=top))
        extremes = Extremes(top, bottom, contrast(highest, lowest), gap)
    data = {"steps": study.config.sources.steps, "sets": sets, "extremes": extremes, "correlation": correlation}
    model = study.config.models[study.config.settings.train.learner(study.config)].model
    done = f"{model} took {count_of(study.config.sources.steps, 'step')} of GRPO on each of {len(sets)} sets."
    in_points = [(name, scaled(lift, 100), gain) for name, lift, gain in known]  # only the vertical axis takes shares
    sections = _sections(study, sets, Scatter("Gain on held-out tasks, points", "Hint lift, points", in_points))
    report = findings_of(results, "Teaching", data, [done], sections, _warnings(results))
    report.about = _ABOUT
    if not sets or len(results.records(Copy)) < len(sets) * study.config.settings.repeats:
        report.summary = ["Not every copy has been trained and evaluated, so there is no conclusion yet."]
        return report
    report.summary += [_ONE_COPY] * (study.config.settings.repeats == 1)
    gap = extremes.gain if extremes else None
    certainty, advice = "the data do not show that one set teaches more.", "Raise teach.repeats, or add held-out tasks."
    if extremes and gap and not gap.low <= 0 <= gap.high:
        better, other = (extremes.top, extremes.bottom)[:: 1 if gap.low > 0 else -1]
        certainty, advice = f"the gap between {better} and {other} is beyond chance.", f"Prefer {better} to train on."
    advice = if_cut_off(_phases(results).values()) or advice
    report.conclusion = Conclusion([*_conclusions(sets, extremes, correlation)], certainty, advice)
    return report


def save_copies(study: StudyResults, files: RunFiles) -> None:
    """Give each finished copy the result and the report of a training run."""
    from sparring.report.page import Report, render_page

    run = StoredRun.of(study.journal)
    for copy in study.records(Copy):
        own = replace(run.protocol, report=partial(report.findings, scope=copy.scope, set=copy.set, copy=copy.number))
        result = build_result(run._replace(protocol=own), _as_training(study), Execution(complete=True))
        files.replace("/".join([*copy.scope, "result.json"]), result.to_json())
        files.replace("/".join([*copy.scope, "report.html"]), render_page(Report(result)))


def _as_training(study: StudyResults) -> TrainResults:
    return cast(TrainResults, replace(study, config=training(study.config)))  # type: ignore[arg-type]


def _score(results: TrainResults, lifted: Lifted) -> SetScore:
    before, after = results.where(BEFORE.name), results.where(AFTER.name, set=lifted.name)
    lift = change(results.where(PLAIN.name, set=lifted.name), results.where(HINTED.name, set=lifted.name))
    suites = {name: mean_gain(before, after.where(suite=name)) for name in before.by("suite")}
    adapters = [adapter_path(results, copy.scope) for copy in results.records(Copy) if copy.set == lifted.name]
    return SetScore(lift.before, lift.gain, mean_gain(before, after), suites, lifted.lifts, adapters)


def _conclusions(
    sets: Mapping[str, SetScore], extremes: Extremes | None, correlation: Estimate | None
) -> Iterator[str]:
    if not extremes or not extremes.gain:
        yield "No set's hints lifted the learner more than another's, so lift cannot be set against gain."
    else:
        top, bottom, gain = extremes.top, extremes.bottom, extremes.gain
        lifts = " against ".join(percent(lift.value) for name in (top, bottom) if (lift := sets[name].lift))
        clearly = "clearly" if extremes.lift.low > 0 else "not clearly"
        if gain.low <= 0 <= gain.high and is_vague(gain):
            yield f"These data cannot tell whether the set {top} or the set {bottom} teaches more."
        else:
            verdict = "more" if gain.low > 0 else "less" if gain.high < 0 else "neither clearly more nor clearly less"
            yield f"Training on {top} gained {verdict} than on {bottom}: {points(gain)}."
        yield f"The lift from hints was {clearly} higher on the set {top} than on the set {bottom}: {lifts} points."
    if correlation and (correlation.low, correlation.high) == (-1, 1):
        yield f"{correlation.n} sets are too few to tell whether lift predicts gain."
    elif correlation:
        reach = f"{correlation.value:.2f} (95% interval {correlation.low:.2f} to {correlation.high:.2f})"
        doubt = ", which chance could give" if correlation.low <= 0 <= correlation.high else ""
        yield f"Over {correlation.n} sets, the rank correlation of lift and gain is {reach}{doubt}."


def _phases(results: TrainResults) -> dict[str, Tally]:
    return {
        "the plays for lift": Tally.total([*results.records(Tally, PLAIN.name), *results.records(Tally, HINTED.name)]),
        "evaluation": Tally.total([*results.records(Tally, BEFORE.name), *results.records(Tally, "sets")]),
        "training": Tally.total(step.tally for step in results.records(Step)),
    }


def _warnings(results: TrainResults) -> list[str]:
    logs = [(copy.set, results.records(Step, *copy.scope)) for copy in results.records(Copy)]
    idle = [warning for name, log in logs for warning in idle_warnings(log, "grpo", f"Training on {name}")]
    return [*dict.fromkeys(idle), *tally_warnings(_phases(results))]


def _sections(study: StudyResults, sets: Mapping[str, SetScore], figure: Scatter) -> list[Section]:
    main: list[list[Cell]] = [[name, len(s.environments), s.plain, s.lift, s.gain] for name, s in sets.items()]
    by_suite: list[list[Cell]] = [[name, *each.suites.values()] for name, each in sets.items()]
    members: list[list[Cell]] = [[name, *item] for name, each in sets.items() for item in each.environments.items()]
    note = (
        "Plain is the untrained learner's pass rate on a set, and lift what the hints add to it. "
        "Gain is the change on held-out tasks after training on the set without hints, as a mean over the suites."
    )
    few = f"Each lift is from only {count_of(study.config.settings.seeds, 'seed')}, so a single one says little."
    suites = study.where(BEFORE.name).by("suite")
    return [
        Section("Lift against gain", note, ["Set", "Environments", "Plain", "Lift", "Gain"], main, [figure], True),
        Section("Gain on each suite", "Every copy plays the same tasks.", ["Set", *suites], by_suite),
        Section("The sets", few, ["Set", "Environment", "Lift"], members),
    ]
