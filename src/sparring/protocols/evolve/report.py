"""An evolve run's findings: the data of result.json, and the sentences that sum it up."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from sparring.analyses.saturation import compare_saturation, renewal_section
from sparring.protocols.evolve import tables
from sparring.protocols.evolve.attempts import PASS_RATE, STAGE
from sparring.protocols.evolve.benchmark import benchmark_path
from sparring.protocols.evolve.inputs import faulty_problems
from sparring.protocols.evolve.lineage import Child, EvolveResults, Line
from sparring.protocols.evolve.settings import Roles
from sparring.protocols.evolve.tables import BEHIND, Data, said
from sparring.report.conclusion import RUN, Conclusion
from sparring.report.result import Findings, Headline
from sparring.report.sections import percent
from sparring.report.sentences import against_chance, with_interval
from sparring.report.standings import Standing
from sparring.results.metrics import Rate, Units
from sparring.results.results import Items
from sparring.stats.intervals import Estimate
from sparring.text import count_of

_FEW_SEEDS = 10


def findings(results: EvolveResults) -> Findings:
    config, lines = results.config, results.records(Line)
    scores, roles = results.where(PASS_RATE.name, purpose="score"), Roles.of(config)
    data = _data(scores, lines)
    main, version = ("after", "renewed") if data["overall"]["after"] else ("pass_rate", "given")
    behind, rates = scores.where(**BEHIND[main]), {name: model[main] for name, model in data["models"].items()}
    shared = behind.shared()
    which = f"the {version} problems" + " that all have tried" * (len(shared) < len(behind))
    standing = shared.standing(f"pass rate on {which}", shared.ranking())
    # Only the panel makes the attempts that select problems, so they are left out of a solver's cost.
    title, calls = f"Pass rate on the {version} problems (%)", [score.call for score in behind if score.call]
    return Findings(
        "Evolved benchmark" if config.settings.generations else "Coding benchmark",
        data,
        list(_summary(data)),
        [*tables.sections(scores, lines, data, main), *([renewal_section(data["renewal"])] if data["renewal"] else [])],
        [*config.sources.warnings, *_warnings(data, roles)],
        headline=Headline(title, rates, (STAGE,), evidence=behind.evidence, calls=calls, attempts=behind.scores),
        shows_saturation=data["renewal"] is not None,
        conclusion=_conclusion(standing, data) if standing else None,
        about="Models write Python for coding problems, and tests decide whether it passes.",
    )


def _conclusion(standing: Standing, data: Data) -> Conclusion:
    """Where problems evolved, the first question is whether they got harder."""
    overall = data["overall"]
    if not (drop := overall["drop"]):
        return standing.conclusion()
    change = f"from {percent(overall['before'].value)}% to {percent(overall['after'].value)}%"
    harder = (
        f"The renewed problems are {'clearly' if drop.low > 0 else 'not clearly'} harder: on fresh attempts, the pass "
        f"rate of all solvers together went {change}."
    )
    settings = f"--set evolve.problems={RUN}/{data['benchmark']} --set evolve.generations=0"
    advice = f"Score any model on the renewed problems with `sparring evolve -m MODEL {settings} --out {RUN}-scored`."
    certainty = f"the drop of {with_interval(drop, ' points')} {against_chance(drop)}."
    return Conclusion([harder, standing.sentence()], certainty, advice)


def items(results: EvolveResults) -> dict[str, Items]:
    """Pass rates on the renewed benchmark, or on the given one if nothing evolved."""
    renewed = any(line.evolved for line in results.records(Line))
    return _items(results.where(last_descendant="yes") if renewed else results)


def _items(scores: EvolveResults) -> dict[str, Items]:
    config, found = scores.config, scores.items()
    solvers = [config.names[model] for model in Roles.of(config).solvers]
    return {name: found.get(name, {}) for name in solvers}


def _data(scores: EvolveResults, lines: Sequence[Line]) -> dict[str, Any]:
    config, children, given = (
        scores.config,
        [child for line in lines for child in line.children],
        scores.where(version="given"),
    )
    solvers, evolved = list(_items(scores)), sum(line.evolved for line in lines)
    before, after = _means(given), _means(scores.where(version="renewed"))
    tried = defaultdict[str, list[float]](list)
    for line in lines:
        if line.children or line.too_hard:
            tried[line.given.seed].append(line.evolved)

    def model(own: EvolveResults) -> dict[str, Any]:
        return {
            **_rates(own, solvers=1),
            "coverage": {"scored": len(own), "planned": (len(lines) + evolved) * config.settings.attempts},
            "failures": _tally(score.tags["outcome"].replace(" ", "_") for score in own if not score.value),
        }

    def problem(line: Line) -> dict[str, Any]:
        return {
            "renewed": line.head.name if line.evolved else None,
            "before": before.get(line.key),
            "after": after.get(line.key),
            "candidates": [_candidate(child) for child in line.children],
        }

    generations, kinds = {each.generation for each in children}, {each.candidate.kind for each in children} - {""}
    return {
        "models": {name: model(scores.where(model=name)) for name in solvers},
        "overall": _rates(scores, len(solvers)),
        "yield": Rate("yield").estimate(tried),
        "already_hard": sum(line.too_hard for line in lines),
        **_funnel(children),
        "rejected": _tally(child.candidate.fate for child in children if not child.candidate.accepted),
        "faults": _tally(fault.blame for child in children for fault in child.candidate.faults),
        "generations": {str(n): _funnel([c for c in children if c.generation == n]) for n in sorted(generations)},
        "kinds": {kind: _funnel([c for c in children if c.candidate.kind == kind]) for kind in sorted(kinds)},
        "problems": {line.key: problem(line) for line in lines},
        "left_out": faulty_problems(config.sources, config.settings),
        "benchmark": benchmark_path(scores.journal.folder, lines).name if evolved else None,
        "renewal": compare_saturation(_items(given), items(scores)) if evolved else None,
    }


def _rates(scores: EvolveResults, solvers: int) -> dict[str, Estimate | None]:
    """A problem counts once all the solvers have tried it. Before and after are paired, so they need both its ends."""
    paired = _tried(scores.where(evolved="yes"), 2 * solvers)
    before, after = _units(paired.where(version="given")), _units(paired.where(version="renewed"))
    return {
        "pass_rate": PASS_RATE.estimate(_units(_tried(scores.where(version="given"), solvers))),
        "before": PASS_RATE.estimate(before),
        "after": PASS_RATE.estimate(after),
        "drop": PASS_RATE.difference(before, after),
    }


def _tried(scores: EvolveResults, pairs: int) -> EvolveResults:
    """The scores of the lines that have attempts for this many pairs of a solver and a problem."""
    whole = (own for own in scores.by("problem").values() if len({(s.model, s.item) for s in own}) == pairs)
    return dataclasses.replace(scores, scores=[score for own in whole for score in own])


def _units(scores: EvolveResults) -> Units:
    """Each solver's rate on a problem stands for a whole round, so missing attempts do not lower its weight."""
    units = defaultdict[str, list[float]](list)
    for own in scores.items().values():
        for seed, rates in own.items():
            units[seed] += [*rates.values()] * scores.config.settings.attempts
    return units


def _means(scores: EvolveResults) -> dict[str, float]:
    return {name: fmean(score.value or 0 for score in own) for name, own in scores.by("problem").items()}


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(sorted(names)).most_common())


def _funnel(children: Sequence[Child]) -> dict[str, int]:
    return {
        "candidates": len(children),
        "triangulated": sum(child.candidate.problem is not None for child in children),
        "accepted": sum(child.candidate.accepted for child in children),
    }


def _candidate(child: Child) -> dict[str, Any]:
    fields = {key: getattr(child.candidate, key) for key in ("kind", "idea", "fate", "contests", "confirmation")}
    return {"generation": child.generation, **fields, "faults": [fault.blame for fault in child.candidate.faults]}


def _summary(data: Data) -> Iterator[str]:
    overall, given = data["overall"], count_of(len(data["problems"]), "problem")
    scored, planned = (sum(each["coverage"][key] for each in data["models"].values()) for key in ("scored", "planned"))
    if overall["pass_rate"]:
        which = f"the {given} given" if scored == planned else "the given problems that all of them have tried"
        yield f"Solvers passed {said(overall['pass_rate'])} of their attempts on {which}."
    if data["candidates"]:
        evolved = sum(bool(problem["renewed"]) for problem in data["problems"].values())
        funnel = f"{data['triangulated']:,} had solutions that agreed, and {data['accepted']:,} were accepted as harder"
        yield f"{evolved:,} of {given} evolved. Of {count_of(data['candidates'], 'candidate')}, {funnel}."
    if scored < planned:
        yield f"{scored:,} of {count_of(planned, 'attempt')} on these problems are scored, and the rest are missing."
    if data["benchmark"]:
        yield f"The renewed benchmark is {data['benchmark']}, in the run folder."


def _warnings(data: Data, roles: Roles) -> Iterator[str]:
    if left_out := data["left_out"]:
        name, fault = next(iter(left_out.items()))
        yield f"Left out {count_of(len(left_out), 'faulty problem')}, listed in the report. The first, {name}: {fault}."
    if data["rejected"] and not data["accepted"]:
        cause = next(iter(data["rejected"]))
        yield f"No candidate was accepted, so no benchmark was written. The commonest cause: {cause}."
    if data["already_hard"]:
        stopped = count_of(data["already_hard"], "problem")
        yield f"Evolution stopped for {stopped} on which the panel's pass rate was already at or below min_pass_rate."
    if (after := data["overall"]["after"]) and after.n < _FEW_SEEDS:
        yield f"Before and after rest on {count_of(after.n, 'seed problem')}, so their intervals are wide."
    if data["accepted"] and len({*roles.mutators, *roles.oracles}) == 1:
        yield "One model wrote the solutions and checked them, so a misreading that it repeats would go unseen."
