"""Do the duel's 95% intervals cover the truth, and how wide are they? Simulated players, no models.

Each duel has nine solvers, who are also its authors. A logistic model stands in for them.
Run: python -m benchmarks.coverage
"""

from collections import defaultdict

import numpy as np

from benchmarks.design import SKILLS, TWINS, chances, for_author, played, solve_rates, truths
from sparring.protocols.duel.measures import SOLVE, estimate

# Environments an author, seeds, and whether an author's scores follow the published rule.
DESIGNS = {"default": (12, 2, False), "published": (10, 4, True), "one seed": (30, 1, False)}


def measure(duels=1000, design="default", seed=0):
    """For each score: its coverage, its mean width, and that width over the one that its true spread requires."""
    rng, (environments, seeds, published) = np.random.default_rng(seed), DESIGNS[design]
    rates = played(rng, chances(rng, 400_000)[0], 4).mean(axis=(0, 2))
    found = defaultdict(list)
    for _ in range(duels):
        plays = played(rng, chances(rng, len(SKILLS) * environments), seeds)
        solvers = [solve_rates(plays, number) for number in range(len(SKILLS))]
        found["gap, equals"].append((SOLVE.difference(solvers[TWINS[0]], solvers[TWINS[1]]), 0.0))
        found["gap, far apart"].append((SOLVE.difference(solvers[0], solvers[6]), rates[0] - rates[6]))
        for number, solver in enumerate(solvers):
            found[f"solve {number + 1}"].append((SOLVE.estimate(solver), rates[number]))
            author = None if published else number
            own, truth = for_author(plays[:, number :: len(SKILLS)], author), truths(len(SKILLS), seeds, author)
            found["difficulty"].append((estimate(own, "difficulty"), truth["difficulty"]))
            found["lift"].append((estimate(own, "lift"), truth["lift"]))
    figures = {}
    for name, pairs in sorted(found.items()):
        error, low, high = np.array([(e.value - truth, e.low - truth, e.high - truth) for e, truth in pairs]).T
        width = (high - low).mean()
        figures[name] = ((low <= 0) & (high >= 0)).mean(), width, width / (2 * 1.96 * error.std())
    return figures


if __name__ == "__main__":
    for design in DESIGNS:
        for name, (coverage, width, ratio) in measure(design=design).items():
            print(f"{design:10} {name:15} coverage {coverage:.1%}  half-width {50 * width:4.1f}  ratio {ratio:.2f}")
