"""The bundled compiler on many seeds, and its scale: python -m benchmarks.pipeline [SEEDS]

It validates the compiler on each seed, marks weakened references and every listed bug, and simulates the coverage of
the reward's interval. No model is called.
"""

import asyncio
import sys

import numpy as np

from sparring import Sandbox
from sparring.protocols.pipeline.exams import Draw, check_pipeline, sound_exams
from sparring.protocols.pipeline.folders import BUNDLED, read_pipeline
from sparring.protocols.pipeline.marking import mark
from sparring.protocols.pipeline.scoring import estimate

# The chance that a repeat collapses, and the reward if it does and if it does not.
REWARDS = {
    "steady": (0.0, 0.0, 0.8),
    "rare collapse": (0.1, 0.1, 0.92),
    "common collapse": (0.3, 0.05, 0.95),
    "rare success": (0.85, 0.05, 0.95),
}
NO_INLINING, NO_HOISTING = ("= 3, 80,", "= 3, 0,"), ("_hoist(_sweep", "(_sweep")
NO_INVERSION, ONE_BLOCK = (", 4\n", ", 0\n"), ("        mentioned = {", "        facts = {}\n        mentioned = {")
WEAKENED = [
    ("optimiser", "does nothing", [("    functions = {f", "    return program\n    functions = {f")]),
    ("optimiser", "within blocks only", [NO_INLINING, NO_HOISTING, NO_INVERSION, ONE_BLOCK]),
    ("optimiser", "no inlining, hoisting or inversion", [NO_INLINING, NO_HOISTING, NO_INVERSION]),
    ("optimiser", "no inlining", [NO_INLINING]),
    ("backend", "no register allocation", [('("r2", "r3", "r4", "r5")', "()")]),
]


def coverage(shape, repeats, trials, rng):
    chance, low, high = REWARDS[shape]
    rewards = np.where(rng.random((trials, repeats)) < chance, low, high) + rng.uniform(-0.05, 0.05, (trials, repeats))
    truth = chance * low + (1 - chance) * high
    return np.mean([found.low <= truth <= found.high for found in map(estimate, rewards)])


async def mark_variants():
    compiler = read_pipeline(BUNDLED)
    exams = sound_exams(BUNDLED, compiler, Draw(0), "auto")
    bugs = [(s.name, f"bug {n}", [(b.old, b.new)]) for s in compiler.stages for n, b in enumerate(s.terms.bugs, 1)]
    async with Sandbox() as box:
        for name, label, edits in [*WEAKENED, *bugs]:
            modules = compiler.references
            for old, new in edits:
                assert modules[name].count(old) == 1, old
                modules[name] = modules[name].replace(old, new)
            later = compiler.stages[list(modules).index(name) :]
            marks = [await mark(box, compiler, stage, exams[stage.name].tests.hidden, modules) for stage in later]
            print(f"{name}, {label}: from that stage on, {[round(100 * each.score) for each in marks]}")


def main(seeds):
    rng = np.random.default_rng(0)
    for shape in REWARDS:
        print(f"Coverage, {shape}:", {n: round(float(coverage(shape, n, 2000, rng)), 3) for n in (3, 5, 10, 20)})
    asyncio.run(mark_variants())
    problems = [problem for seed in range(seeds) for problem in asyncio.run(check_pipeline(BUNDLED, seed))]
    print(f"{len(problems)} problems on {seeds} seeds", *(problem.detail for problem in problems), sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
