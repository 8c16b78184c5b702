"""What planned duels buy against the published design, and whether their intervals hold.

    python benchmarks/design.py [TRIALS]

Every player is simulated: nine solvers in a logistic model whose pass rates resemble the published ones. The
planner, the choice of scouts, the estimators and the stopping rule are the product's.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple
from scipy.special import expit

from sparring.engine.scores import Score
from sparring.estimate.design import Design
from sparring.estimate.pilot import Habit, Pilot
from sparring.estimate.search import HEADROOM, Limits, choose
from sparring.protocols.duel import precision
from sparring.protocols.duel.estimates import DuelScale
from sparring.protocols.duel.layout import Layout
from sparring.protocols.duel.measures import CHANGES, SOLVE, estimate, units
from sparring.protocols.duel.scores import as_counted
from sparring.protocols.duel.settings import DuelSettings
from sparring.results.metrics import Units
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from sparring.stats.intervals import Estimate, Floats

SCALE = DuelScale()
SKILLS = (4.5, 3.5, 3.2, 2.7, 2.7, 2.6, 1.6, 1.0, 0.3)
HARDNESS_SD, FIT_SD, HINT_MEAN, HINT_SD = 1.8, 0.8, 1.9, 1.1
AUTHOR = 5  # the solver whose scores as an author are measured: one of middling skill
TWINS = 3, 4  # two solvers of equal skill
AUTHORING_SHARE = 0.152  # of the published run's cost; the rest went on two rounds of 36 pairs an environment


class Sizes(NamedTuple):
    per_author: int
    seeds: int
    scouts: int

    @classmethod
    def of(cls, outlook: Design) -> "Sizes":
        stated = SCALE.stated(outlook.config)
        scouts = len(SKILLS) * stated["seeds"] if stated["scouts"] == "all" else stated["scouts"]
        return cls(stated["per_author"], stated["seeds"], scouts)

    @property
    def cost(self) -> float:
        """As a share of the published run's."""
        pairs = self.scouts + len(SKILLS) * self.seeds
        return self.per_author / 10 * (AUTHORING_SHARE + (1 - AUTHORING_SHARE) * pairs / 72)


class Accuracy(NamedTuple):
    """`error` is 1.96 standard deviations of the estimate, and `stated` the mean half-width of its interval."""

    error: float
    stated: float
    coverage: float
    bias: float

    @classmethod
    def of(cls, estimates: list[Estimate | None], truth: float) -> "Accuracy":
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates if e]).T
        covered = (low <= truth) & (truth <= high)
        return cls(1.96 * value.std(), (high - low).mean() / 2, covered.mean(), value.mean() - truth)

    def __str__(self) -> str:
        return f"±{100 * self.error:4.1f} (stated ±{100 * self.stated:4.1f}, covers {self.coverage:.1%})"


def outlook(**table: object) -> Design:
    models = {
        f"m{number}": {
            "model": "chat/m-thinking",
            "base_url": "http://127.0.0.1:1",
            "price": {"input": 1, "output": 10},
        }
        for number in range(len(SKILLS))
    }
    config = {"models": models, "duel": {"audit": False, "password_review": False, "level_plays": 0, **table}}
    return set_up(Arguments("duel", config), None, dry=True).design


@cache
def designs() -> dict[str, Sizes]:
    """The planner is told, as a pilot would tell it, that authoring took its published share of the cost."""
    published, start = outlook(preset="published"), outlook()
    costs = {True: 0.0, False: 0.0}
    for work in published.work:
        costs[work.stage == "duel.play"] += work.calls * (work.dollars or 0)
    dearer = Habit(calls=costs[True] / costs[False] * AUTHORING_SHARE / (1 - AUTHORING_SHARE))
    pilot = Pilot({work.stage: {"m0": dearer} for work in start.work if work.stage != "duel.play"})
    whole = replace(published, pilot=pilot).dollars or 0

    def planned(limits: Limits, wanted: float | None = None) -> Sizes:
        chosen = choose(replace(start, pilot=pilot), SCALE.ranges(start.config), limits, wanted)
        assert chosen is not None
        return Sizes.of(chosen)

    return {
        "published": Sizes.of(published),
        "default": Sizes.of(start),
        "planned for 55%": planned(Limits(0.55 * whole / (1 - HEADROOM))),
        "planned for ±12": planned(Limits(), 0.12),
        "planned for 100%": planned(Limits(whole / (1 - HEADROOM))),
    }


def chances(rng: np.random.Generator, environments: int, solvers: int = len(SKILLS)) -> Floats:
    """The logits of a pass, by condition, environment and solver. Fewer solvers are the weakest."""
    hardness, hint = rng.normal((0, HINT_MEAN), (HARDNESS_SD, HINT_SD), (environments, 2)).T[:, :, None]
    plain = np.array(SKILLS[-solvers:]) - hardness + rng.normal(0, FIT_SD, (environments, solvers))
    return np.stack([plain, plain + hint])


def played(rng: np.random.Generator, logits: Floats, seeds: int) -> Floats:
    return (rng.random((*logits.shape, seeds)) < expit(logits)[..., None]).astype(float)


def as_scores(plays: Floats, authors: Sequence[int | None]) -> list[Score]:
    """The scores of plays by condition, environment, solver and seed. `authors` take turns, and None solves nothing."""
    scores = []
    for number, (plain, hinted) in enumerate(zip(*plays.tolist(), strict=True)):
        name = str(number)
        shared = {"environment": name, "author": str(authors[number % len(authors)]), "seed": "", "scored": "yes"}
        tags = {change: shared | {"hint": word} for word, change in CHANGES.items()}
        for solver, both in enumerate(zip(plain, hinted, strict=True)):
            scores += [Score(SOLVE.name, str(solver), a, name, "", tags[b - a]) for a, b in zip(*both, strict=True)]
    return scores


def marked(scores: list[Score], solvers: int) -> list[Score]:
    """With the tag that says whether each counts for its author."""
    names = {str(number): str(number) for number in range(solvers)}
    return as_counted(scores, Layout(DuelSettings(), "", [], [*names], [*names], 0, names, [*names], 0, 0, False))


def for_author(plays: Floats, author: int | None) -> list[Score]:
    """The scores that count for the solver of that number, if it wrote these environments. For None, all of them."""
    scores = as_scores(plays, [author])
    if author is None:
        return scores
    return [score for score in marked(scores, plays.shape[2]) if score.tags["counts_for_author"] == "yes"]


def solve_rates(plays: Floats, solver: int) -> Units:
    return units(as_scores(plays[:, :, solver : solver + 1], [None]), "solve")


@cache
def truths(solvers: int, seeds: int, author: int | None) -> dict[str, float]:
    """What endless environments would give. Which of them count depends on the seeds, and on who wrote them."""
    rng = np.random.default_rng(1)
    plays = played(rng, chances(rng, 100_000, solvers), seeds)
    if author is not None:
        others = np.delete(plays, author, axis=2) if solvers > 1 else plays
        plays = others[:, others.any(axis=(0, 2, 3))]
    return {"difficulty": 1 - plays[0].mean(), "lift": (plays[1] - plays[0]).mean(), "gap": 0.0}


def accuracy(design: Sizes, trials: int, seed: int = 0, author: int | None = AUTHOR) -> dict[str, Accuracy]:
    """Of one author's scores, and of the gap between two solvers over all authors' environments."""
    rng = np.random.default_rng(seed)
    found: dict[str, list[Estimate | None]] = {"difficulty": [], "lift": [], "gap": []}
    for _ in range(trials):
        plays = played(rng, chances(rng, design.per_author * len(SKILLS)), design.seeds)
        own = for_author(plays[:, : design.per_author], author)
        found["difficulty"].append(estimate(own, "difficulty"))
        found["lift"].append(estimate(own, "lift"))
        found["gap"].append(SOLVE.difference(*(solve_rates(plays, twin) for twin in TWINS)))
    truth = truths(len(SKILLS), design.seeds, author)
    return {score: Accuracy.of(estimates, truth[score]) for score, estimates in found.items()}


def stopping(models: int, wanted: float, trials: int, seed: int = 0) -> tuple[dict[str, Accuracy], float]:
    """Authors' scores where the stopping rule ends the run, and the mean environments an author."""
    rng, settings = np.random.default_rng(seed), DuelSettings(seeds=2, precision=wanted)
    found: dict[str, list[Estimate | None]] = {"difficulty": [], "lift": []}
    sizes = []
    for _ in range(trials):
        plays = played(rng, chances(rng, settings.max_per_author * models, models), settings.seeds)
        size, more = 0, 12
        while more:
            size = more
            width = precision.widest(marked(as_scores(plays[:, : size * models], range(models)), models), True)
            more = precision.next_size(settings, size, width) or 0
        sizes.append(size)
        for author in range(models):
            own = for_author(plays[:, author : size * models : models], author)
            for score, errors in found.items():
                each, truth = estimate(own, score), truths(models, settings.seeds, author)[score]
                errors.append(each and Estimate(*(x - truth for x in astuple(each)[:3]), each.n))
    return {score: Accuracy.of(each, 0.0) for score, each in found.items()}, float(np.mean(sizes))


def feedback(trials: int, seed: int = 0) -> dict[str, float]:
    """Biases under an author who keeps what beat a third of the plays that it saw, and makes the rest harder."""
    rng, layout = np.random.default_rng(seed), Layout.of(outlook().config)
    count, seeds = layout.written, len(layout.seeds)
    errors: dict[str, list[float]] = {"before": [], "after": [], "change": [], "after, had seen plays counted": []}
    for trial in range(trials):
        first = chances(rng, count)
        scouted = np.zeros((count, len(SKILLS), layout.scouts), dtype=bool)
        for number in range(count):
            solvers = [layout.solvers.index(solver) for solver in layout.scouting(f"author {trial}", number)]
            scouted[number, solvers, range(layout.scouts)] = True
        sample = np.where(scouted, played(rng, first, layout.scouts)[0], np.nan)
        kept = np.nanmean(sample, axis=(1, 2)) <= 2 / 3
        last = first - 1.0 * ~kept[:, None]
        final = played(rng, last, seeds)[0]
        reusing, seen = final.copy(), scouted.any(axis=2) & kept[:, None]
        reusing[:, :, 0][seen] = np.nansum(sample, axis=2)[seen]
        before, after = 1 - expit(first[0]).mean(), 1 - expit(last[0]).mean()
        failures = 1 - sample, 1 - final, sample - final.mean(axis=2, keepdims=True), 1 - reusing
        for key, each, truth in zip(errors, failures, (before, after, after - before, after), strict=True):
            errors[key].append(np.nanmean(each) - truth)
    return {key: float(np.mean(each)) for key, each in errors.items()}


def main(trials: int) -> None:
    print(f"Simulated players, {trials:,} trials. Half-widths in points.")
    for name, design in designs().items():
        print(f"{name}: {design}, cost {design.cost:.3f}")
        for score, found in accuracy(design, trials, author=None if name == "published" else AUTHOR).items():
            print(f"  {score:10} {found}")
    for models, wanted, share in ((1, 0.15, 2), (3, 0.10, 8), (9, 0.08, 30)):
        scores, size = stopping(models, wanted, trials // share)
        print(f"Until ±{100 * wanted:.0f}, {models} models, {trials // share:,} runs: {size:.1f} environments each")
        for score, found in scores.items():
            print(f"  {score:10} {found}, bias {100 * found.bias:+.2f}")
    print("Bias of difficulty under an author who revises by what it saw:")
    for key, bias in feedback(trials).items():
        print(f"  {key}: {100 * bias:+.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4000)
