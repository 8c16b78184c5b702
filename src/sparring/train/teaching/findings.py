"""What a teaching study found, as a Result."""

import math
from collections.abc import Mapping, Sequence

import msgspec

from sparring.report.result import Result
from sparring.report.sections import Cell, Scatter, Section
from sparring.stats.intervals import Estimate, contrast
from sparring.text import count_of
from sparring.train.findings import idle_warnings, opening, points, tally_warnings
from sparring.train.steps import Tally
from sparring.train.teaching.design import Study
from sparring.train.teaching.scoring import Marks, Taught, mean_gain, rank_correlation
from sparring.train.trainer import Scores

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
    environments: dict[str, float | None]
    adapters: list[str]


class Extremes(msgspec.Struct):
    """The set with the highest lift, less the one with the lowest."""

    top: str
    bottom: str
    lift: Estimate
    gain: Estimate | None


def study_result(study: Study, before: Sequence[Scores], taught: Mapping[str, Taught]) -> Result:
    untrained = [[scores.array for scores in before]]
    scored = {name: _score(study, untrained, each) for name, each in taught.items()}
    sets = dict(sorted(scored.items(), key=lambda item: -item[1].lift.value if item[1].lift else math.inf))
    known = [(name, each.lift, each.gain) for name, each in sets.items() if each.lift and each.gain]
    correlation = rank_correlation([lift.value for _, lift, _ in known], [gain.value for _, _, gain in known])
    extremes = None
    if known and known[0][1].value > known[-1][1].value:
        (top, highest, _), (bottom, lowest, _) = known[0], known[-1]
        gap = mean_gain(study.suites, taught[bottom].marks, taught[top].marks)
        extremes = Extremes(top, bottom, contrast(highest, lowest), gap)
    data = {
        **opening(study.setup, _summary(study, len(sets), extremes, correlation), _warnings(before, taught)),
        "steps": study.steps,
        "sets": sets,
        "extremes": extremes,
        "correlation": correlation,
    }
    figure = Scatter("Gain on held-out tasks, points", "Hint lift, points", known)
    return Result(study.setup.folder, f"Teaching {study.setup.name}", data, _sections(study, sets, figure))


def _score(study: Study, untrained: Marks, taught: Taught) -> SetScore:
    lifted, marks = taught.lifted.overall, taught.marks
    suites = {
        suite.name: mean_gain([suite], [[untrained[0][at]]], [[copy[at]] for copy in marks])
        for at, suite in enumerate(study.suites)
    }
    lifts = {name: None if math.isnan(lift) else lift for name, lift in taught.lifted.of_each.items()}
    adapters = [str(copy.folder / "adapter") for copy in taught.copies]
    return SetScore(lifted.before, lifted.gain, mean_gain(study.suites, untrained, marks), suites, lifts, adapters)


def _summary(study: Study, sets: int, extremes: Extremes | None, correlation: Estimate | None) -> list[str]:
    sentences = [f"{study.setup.spec.model} took {count_of(study.steps, 'step')} of GRPO on each of {sets} sets."]
    if not extremes or not extremes.gain:
        sentences.append("No set's hints lifted the learner more than another's, so lift cannot be set against gain.")
    else:
        gain, clear = extremes.gain, extremes.lift.low > 0
        verdict = "more" if gain.low > 0 else "less" if gain.high < 0 else "neither clearly more nor clearly less"
        sentences += [
            f"The lift of {extremes.top} was {'clearly' if clear else 'not clearly'} above that of {extremes.bottom}: "
            f"{points(extremes.lift)}.",
            f"Training on {extremes.top} gained {verdict} than on {extremes.bottom}: {points(gain)}.",
        ]
    if correlation:
        reach = f"{correlation.value:.2f} (95% interval {correlation.low:.2f} to {correlation.high:.2f})"
        doubt = ", which chance could give" if correlation.low <= 0 <= correlation.high else ""
        sentences.append(f"Over {correlation.n} sets, the rank correlation of lift and gain is {reach}{doubt}.")
    return [*sentences, *([_ONE_COPY] if study.settings.repeats == 1 else [])]


def _warnings(before: Sequence[Scores], taught: Mapping[str, Taught]) -> list[str]:
    copies = [(name, copy) for name, each in taught.items() for copy in each.copies]
    phases = {
        "the plays for lift": [s for each in taught.values() for s in (each.lifted.plain, each.lifted.hinted)],
        "evaluation": [*before, *(scores for _, copy in copies for scores in copy.after)],
    }
    tallies = {phase: Tally.total(scores.tally for scores in played) for phase, played in phases.items()}
    tallies["training"] = Tally.total(step.tally for _, copy in copies for step in copy.log)
    idle = [warning for name, copy in copies for warning in idle_warnings(copy.log, "grpo", f"Training on {name}")]
    return [*dict.fromkeys(idle), *(w for phase, tally in tallies.items() for w in tally_warnings(tally, phase))]


def _sections(study: Study, sets: Mapping[str, SetScore], figure: Scatter) -> list[Section]:
    main: list[list[Cell]] = [[name, len(s.environments), s.plain, s.lift, s.gain] for name, s in sets.items()]
    by_suite: list[list[Cell]] = [[name, *each.suites.values()] for name, each in sets.items()]
    members: list[list[Cell]] = [[name, *item] for name, each in sets.items() for item in each.environments.items()]
    note = (
        "Plain is the untrained learner's pass rate on a set, and lift what the hints add to it. "
        "Gain is the change on held-out tasks after training on the set without hints, as a mean over the suites."
    )
    few = f"Each lift is from only {count_of(study.settings.seeds, 'seed')}, so a single one says little."
    suites = [suite.name for suite in study.suites]
    return [
        Section("Lift against gain", note, ["Set", "Environments", "Plain", "Lift", "Gain"], main, [figure], True),
        Section("Gain on each suite", "Every copy plays the same tasks.", ["Set", *suites], by_suite),
        Section("The sets", few, ["Set", "Environment", "Lift"], members),
    ]
