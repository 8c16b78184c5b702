"""What it costs each protocol, on its bundled tasks, to measure the gap between two models as a part of `choose`.

    python benchmarks/choose_mix.py

The figures are those of dry runs: prompts are measured, and replies and the spread of scores are assumed.
"""

from pathlib import Path

from sparring.choose.inputs import plan_choice, size_for
from sparring.protocols.scale import GAP
from sparring.runner.arguments import Arguments

WANTED = 0.05
MODELS = {name: {"model": f"openai/{name}", "price": {"input": 3, "output": 15}} for name in ("ash", "birch")}

for name in ("history", "duel", "eval", "evolve", "tools", "pipeline", "practice", "mediate"):
    config = {"models": MODELS, "choose": {"on": [name]}}
    plan = plan_choice(Arguments("choose", config, Path("runs/unwritten")), needs_keys=False)
    (part,), setup = plan.choice.parts, plan.ready[name].setup
    usual, whole = (setup.design.changed({part.key: size}) for size in (size_for(part, setup, 100), part.most))
    cost = usual.dollars * (usual.intervals[GAP] / WANTED) ** 2
    print(f"{name}: ${cost:,.0f} for ±{WANTED:.0%} if its tasks lasted; they allow ±{whole.intervals[GAP]:.1%}")
