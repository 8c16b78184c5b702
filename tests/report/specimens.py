"""One figure of every kind, with seeded values, for any names."""

import random

from sparring.report.sections import Curves, Node, Pairs, Panel, Scatter, Stacks, Timeline, Tree
from sparring.stats.intervals import Estimate

SHORT = ["ash", "birch (program)"]
LONG = [
    *(f"openrouter/some-lab/large-model-{n}-instruct-preview-2026-10-high" for n in range(8)),
    "W" * 60,
    "通义千问超长模型名称" * 6,
    "<b>bold</b> & $\\frac{1}{2}$ </svg><script>alert(1)</script>",
    "two\nlines \x1b[31m \u202eturned \ud800 \uffff",
]


def specimens(names, seed):
    rng = random.Random(seed)

    def estimate(scale=1.0, shift=0.0):
        value = rng.choice([0.0, 1.0, *(rng.random() for _ in range(8))])
        ends = (value, max(0.0, value - rng.random() / 5), min(1.0, value + rng.random() / 5))
        return Estimate(*(shift + scale * end for end in ends), 10)

    tiers = [f"Tier {1 + at // 4}" for at in range(len(names))]
    floor = [("Placebo", Estimate(0.1, 0.05, 0.18, 10))]
    kinds = ["right", "wrong", "invalid", "timed out", "refused", "cut off", "other"]
    noise = [(step, -0.1 - step / 200, 0.1 + step / 200) for step in range(0, 50, 10)]
    lines = [(name, [(step, estimate()) for step in range(0, 50, 10)]) for name in names]
    family = [
        Node(name, rng.choice(names[:at]) if at else None, estimate() if at != 1 else None, "rejected" * (at == 1))
        for at, name in enumerate(names)
    ]
    return [
        Panel("Rating", [(name, estimate(900, 600)) for name in names], shares=False, groups=tiers),
        Pairs("Fixed and broken (%)", ["Fixed", "Broken"], [(n, [estimate(), estimate()]) for n in names], marks=floor),
        Curves(f"Gain of {names[0]}", "Episodes", lines, False, [("Random player", 0.3)], noise),
        Scatter("Score (%)", "Dollars", [(n, 10 ** rng.uniform(-2, 2), estimate()) for n in names], guide="frontier"),
        Scatter("Own score (%)", "True reward (%)", [(n, estimate(), estimate()) for n in names], guide="diagonal"),
        Stacks("Failures", kinds, [(name, [rng.randrange(9) for _ in kinds]) for name in names]),
        Timeline("A match", "Round", kinds, [(n, [(at, rng.choice(kinds)) for at in range(1, 21)]) for n in names]),
        Tree("Pass rate (%)", family),
    ]
