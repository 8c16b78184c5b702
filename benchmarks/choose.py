"""How often `sparring choose` errs and what it spends, beside fixed designs. Its own decision code plays the rounds.

    python benchmarks/choose.py [CHOICES] [performances_generation.json]

The models are simulated as in design.py. With LiveCodeBench's public file of results, they are also drawn from that.
"""

import itertools
import json
import pathlib
import sys
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from sparring.runner.precision import FEWEST_TO_STOP, Precision
from sparring.stats.intervals import Share, share
from sparring.stats.selection import FEWEST_IN_A_STRATUM, FIRST_UNITS, Standing, Stratum, scores_of

ABILITY = np.array([4.5, 3.5, 3.2, 2.7, 2.7, 2.6, 1.6, 1.0, 0.3])
HARDNESS, FIT = 1.8, 0.8
MARGIN, TASKS = 0.05, 6000
FIXED_SIZES = np.geomspace(20, TASKS, 40).astype(int)
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


class Outcome(NamedTuple):
    wrong_winner: bool
    wrong_tie: bool
    best_dropped: bool
    has_winner: bool
    decided: bool
    covered: float
    cost: float


def true_rates(abilities):
    return expit(abilities[:, None] + np.hypot(HARDNESS, FIT) * NODES) @ NODE_WEIGHTS / NODE_WEIGHTS.sum()


def simulated(rng, abilities):
    """Each model's passes on shared tasks, and its true rate."""
    logit = abilities[:, None] - rng.normal(0, HARDNESS, TASKS) + rng.normal(0, FIT, (len(abilities), TASKS))
    return (rng.random(logit.shape) < expit(logit)).astype(float), true_rates(abilities)


def choose(pools, truth, prices=(1.0,), margin=MARGIN):
    """Play the rounds on equally weighted strata. `pools` hold what each model would score on each task."""
    models, most = len(truth), np.array([pool.shape[1] for pool in pools])
    sizes = np.full((len(pools), models), max(FEWEST_IN_A_STRATUM, FIRST_UNITS // len(pools)))
    costs = np.outer(prices, np.ones(models))
    while True:
        strata = [
            Stratum(1, np.where(np.arange(own.max()) < own[:, None], pool[:, : own.max()], np.nan))
            for pool, own in zip(pools, sizes, strict=True)
        ]
        finished = (sizes >= most[:, None]).all(axis=0)
        standing = Standing.of(strata, margin, finished)
        grown = np.where(standing.active, np.maximum(sizes, standing.next_sizes(sizes, most, costs)[:, None]), sizes)
        if (grown == sizes).all():
            break
        sizes = grown
    decided, has_winner = not standing.open.any(), standing.active.sum() == 1
    wrong = decided and truth[standing.active].min() < truth.max() - margin
    covered = np.mean([e.low <= rate <= e.high for e, rate in zip(scores_of(strata, finished), truth, strict=True)])
    best_dropped = not standing.active[truth.argmax()]
    cost = (sizes * costs).sum()
    return Outcome(wrong and has_winner, wrong and not has_winner, best_dropped, has_winner, decided, covered, cost)


def fixed_decides(pool, margin):
    """At each of the fixed sizes: would one look have given a winner or a tie, at the error rates of `choose`?"""
    gaps = pool[:, None] - pool[None]
    mean, square = (np.cumsum(each, axis=2)[..., FIXED_SIZES - 1] / FIXED_SIZES for each in (gaps, gaps**2))
    error = np.sqrt((square - mean**2) / FIXED_SIZES)
    active = ~(mean > ndtri(0.975) * error).any(axis=0)
    return ~(active[:, None] & active[None] & (np.abs(mean) + ndtri(0.95) * error >= margin)).any(axis=(0, 1))


def fixed_size(pool, margin, lead):
    """The tasks with which a model that is the margin ahead beats all by `lead` standard errors, 95% of the time.

    With no lead, this is Bechhofer's design. It is told the variance of the gap between the best two.
    """
    steps = np.linspace(1, 4, 301)
    right = ndtr(NODES + np.sqrt(2) * steps[:, None]) ** (len(pool) - 1) @ NODE_WEIGHTS / NODE_WEIGHTS.sum()
    second, first = np.argsort(pool.mean(axis=1))[-2:]
    return (lead + steps[np.argmax(right >= 0.95)]) ** 2 * np.var(pool[first] - pool[second]) / margin**2


def summary(outcomes):
    mean = Outcome(*np.mean(outcomes, axis=0))
    shares = ", ".join(f"{name.replace('_', ' ')} {value:.1%}" for name, value in list(mean._asdict().items())[:-1])
    return f"{shares}, cost {mean.cost:,.0f}"


def errors(title, draw, choices):
    print(f"{title}: {summary([choose(*draw()) for _ in range(choices)])}", flush=True)


def savings(title, draw, choices, margin=MARGIN):
    """The design with hindsight is the smallest that gives a verdict in 95% of the first 300 of these choices."""
    outcomes, decides, sizes, models = [], [], [], []
    for number in range(choices):
        pool, truth = draw()
        outcomes.append(choose([pool], truth, margin=margin))
        models.append(len(pool))
        sizes.append([len(pool) * fixed_size(pool, margin, lead) for lead in (ndtri(0.975), 0)])
        if number < 300:
            decides.append(fixed_decides(pool, margin))
    same, bare = np.mean(sizes, axis=0)
    hindsight = FIXED_SIZES[[*np.flatnonzero(np.mean(decides, axis=0) >= 0.95), -1][0]] * np.mean(models)
    print(f"{title}: {summary(outcomes)}")
    for name, fixed in {"the same errors": same, "hindsight": hindsight, "the top score only": bare}.items():
        print(f"  {np.mean([each.cost for each in outcomes]) / fixed:.2f} of a design with {name} ({fixed:,.0f})")


def stopped_coverage(rng, rate, wanted, runs):
    """How often the interval of a run that stopped at a `precision` holds the true rate."""
    precision, covered = Precision(wanted, "", FEWEST_TO_STOP, TASKS, is_capped=False), 0
    for _ in range(runs):
        passes, size = (rng.random(TASKS) < rate).astype(float), precision.first
        while size:
            found = share(Share.of_units(passes[:size], size))
            size = precision.next_size(size, (found.high - found.low) / 2)
        covered += found.low <= rate <= found.high
    return covered / runs


def real_results(path):
    """Each model's pass rate on each problem, for the models that have the most problems."""
    rates = defaultdict(dict)
    with pathlib.Path(path).open(encoding="utf-8") as file:
        for row in json.load(file)["performances"]:
            rates[row["model"]][row["question_id"]] = row["pass@1"] / 100
    problems = max(rates.values(), key=len).keys()
    return np.array([[own[name] for name in problems] for own in rates.values() if own.keys() >= problems])


def main(choices, path):
    rng = np.random.default_rng(0)

    def some(count=9):
        return rng.choice(count, rng.integers(3, 10), replace=False)

    def one_stratum(abilities):
        pool, truth = simulated(rng, abilities)
        return [pool], truth

    def trap(lead, level):
        """The hardest case: one model is ahead of all others by just over the margin."""
        return lambda: one_stratum(level + np.array([lead] + [0.0] * (len(some()) - 1)))

    def levels():
        abilities = 2 + rng.uniform(0, 1) * (ABILITY[some()] - 2)
        pools, truths = zip(*(simulated(rng, abilities + ease) for ease in (4, 2, 0, -1, -2)), strict=True)
        return pools, np.mean(truths, axis=0), (1, 1.5, 3, 8, 25)

    errors("Equal to far apart", lambda: one_stratum(2 + rng.uniform(0, 1.5) * (ABILITY[some()] - 2)), choices)
    errors("All equal", lambda: one_stratum(np.full(len(some()), 2.0)), choices)
    errors("Two equal leaders", lambda: one_stratum(np.array([2.0, 2.0] + [0.0] * (len(some()) - 2))), choices)
    errors("One just over the margin ahead, near 50%", trap(0.33, 0), choices)
    errors("The same, near 90%", trap(0.8, 3), choices)
    errors("Five levels at different prices", levels, choices // 2)
    savings("All nine abilities", lambda: simulated(rng, ABILITY), choices)
    savings("3 to 9 of them", lambda: simulated(rng, ABILITY[some()]), choices)
    savings("All nine, with a margin of 2 points", lambda: simulated(rng, ABILITY), choices, 0.02)
    if path:
        rates = real_results(path)

        def real():
            """Problems are drawn with replacement, and each answer passes at the model's own rate on that problem."""
            own = rates[some(len(rates))]
            chances = own[:, rng.integers(own.shape[1], size=TASKS)]
            return (rng.random(chances.shape) < chances).astype(float), own.mean(axis=1)

        savings(f"3 to 9 of {len(rates)} real models, on {rates.shape[1]} problems", real, choices)
    for rate, wanted in itertools.product((0.5, 0.8, 0.95), (0.1, 0.05)):
        print(f"A rate of {rate}, stopped at {wanted}: covered {stopped_coverage(rng, rate, wanted, choices):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else None)
