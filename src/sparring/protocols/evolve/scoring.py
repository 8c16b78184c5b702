"""From records to the result's data. The seed problem is the sampling unit, and only fresh attempts count."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from sparring.protocols.evolve.history import History, rate
from sparring.protocols.evolve.records import Attempt, Candidate
from sparring.results.results import Items
from sparring.stats.intervals import Estimate, Share, difference, share
from sparring.stats.ranks import Place, ranking

Measure = Callable[[History], float | None]


def _by_seed(stories: Sequence[History], measure: Measure, plays: int) -> Share:
    """Problems of one descent count once between them. `plays` is the most attempts behind one value."""
    values: dict[str, list[float]] = {story.given.seed: [] for story in stories}
    for story in stories:
        if (value := measure(story)) is not None:
            values[story.given.seed].append(value)
    means = [fmean(each) if each else math.nan for each in values.values()]
    return Share.of_units(means, plays * sum(map(len, values.values())))


def _rates(stories: Sequence[History], names: Sequence[str], attempts: int) -> dict[str, Estimate | None]:
    """Before and after are paired: a line counts only where these solvers have attempts on both its ends."""
    evolved = [s for s in stories if s.evolved and all(s.before[name] and s.after[name] for name in names)]

    def over(lines: Sequence[History], end: Callable[[History], dict[str, list[Attempt]]]) -> Share:
        def mean(story: History) -> float | None:
            rates = [found for name in names if (found := rate(end(story)[name])) is not None]
            return fmean(rates) if len(rates) == len(names) else None

        return _by_seed(lines, mean, attempts * len(names))

    before, after = over(evolved, lambda story: story.before), over(evolved, lambda story: story.after)
    return {
        "pass_rate": share(over(stories, lambda story: story.before)),
        "before": share(before),
        "after": share(after),
        "drop": difference(before, after),
    }


def _model(stories: Sequence[History], name: str, attempts: int) -> dict[str, Any]:
    ends = [story.before[name] for story in stories] + [story.after[name] for story in stories if story.evolved]
    made = [attempt for end in ends for attempt in end]
    return {
        **_rates(stories, [name], attempts),
        "coverage": {"scored": len(made), "planned": len(ends) * attempts},
        "failures": _tally(attempt.failure for attempt in made if attempt.failure),
    }


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda each: (-each[1], each[0])))


def _funnel(candidates: Sequence[Candidate]) -> dict[str, int]:
    return {
        "candidates": len(candidates),
        "triangulated": sum(candidate.problem is not None for candidate in candidates),
        "accepted": sum(candidate.accepted for candidate in candidates),
    }


def _problem(story: History) -> dict[str, Any]:
    def mean(end: dict[str, list[Attempt]]) -> float | None:
        return rate([attempt for made in end.values() for attempt in made])

    return {
        "renewed": story.head.name if story.evolved else None,
        "before": mean(story.before),
        "after": mean(story.after) if story.evolved else None,
        "candidates": [
            {
                "generation": generation,
                "kind": candidate.kind,
                "idea": candidate.idea,
                "fate": candidate.fate,
                "faults": [fault.blame for fault in candidate.faults],
                "contests": candidate.contests,
                "confirmation": candidate.confirmation,
            }
            for generation, candidate in story.candidates
        ],
    }


def score(stories: Sequence[History], solvers: Sequence[str], attempts: int) -> dict[str, Any]:
    candidates = [candidate for story in stories for _, candidate in story.candidates]
    by_generation, by_kind = defaultdict[int, list[Candidate]](list), defaultdict[str, list[Candidate]](list)
    for generation, candidate in (each for story in stories for each in story.candidates):
        by_generation[generation].append(candidate)
        by_kind[candidate.kind].append(candidate)
    return {
        "models": {name: _model(stories, name, attempts) for name in solvers},
        "overall": _rates(stories, solvers, attempts),
        "yield": share(_by_seed(stories, lambda s: float(s.evolved) if s.candidates or s.too_hard else None, 1)),
        "already_hard": sum(story.too_hard for story in stories),
        **_funnel(candidates),
        "rejected": _tally(candidate.fate for candidate in candidates if not candidate.accepted),
        "faults": _tally(fault.blame for candidate in candidates for fault in candidate.faults),
        "generations": {str(number): _funnel(by_generation[number]) for number in sorted(by_generation)},
        "kinds": {kind: _funnel(by_kind[kind]) for kind in sorted(by_kind) if kind},
        "problems": {story.given.name: _problem(story) for story in stories},
    }


def places(stories: Sequence[History], solvers: Sequence[str], attempts: int, *, after: bool) -> list[Place]:
    """The solvers, on the renewed problems or the given ones that all who have begun have tried."""

    def made(story: History, name: str) -> list[Attempt]:
        return (story.after if after else story.before)[name]

    lines = [story for story in stories if story.evolved or not after]
    begun = [name for name in solvers if any(made(story, name) for story in lines)]
    shared = [story for story in lines if all(made(story, name) for name in begun)]

    def passes(name: str) -> Share:
        return _by_seed(shared, lambda story: rate(made(story, name)), attempts)

    shares = {name: passes(name) for name in begun if shared}
    return ranking({n: s.mean for n, s in shares.items()}, lambda a, b, level: difference(shares[a], shares[b], level))


def items(stories: Sequence[History], solvers: Sequence[str], *, after: bool) -> dict[str, Items]:
    """Each solver's pass rate on each problem, by seed."""
    found: dict[str, Items] = {name: {} for name in solvers}
    for story in stories:
        problem, made = (story.head, story.after) if after else (story.given, story.before)
        for name in solvers:
            if (value := rate(made[name])) is not None:
                found[name].setdefault(problem.seed, {})[f"{problem.name}@{problem.version}"] = value
    return found
