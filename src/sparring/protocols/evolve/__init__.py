"""Evolve: renews a coding benchmark by mutating its solutions, and keeps the problems that prove harder."""

from sparring.content.problems import HARD
from sparring.protocols.base import Protocol
from sparring.protocols.evolve import attempts, baselines, benchmark, cases, estimates, inputs, method, report
from sparring.protocols.evolve.records import Sources
from sparring.protocols.evolve.settings import PUBLISHED, SELECTION, EvolveSettings
from sparring.schema import as_list

PROTOCOL = Protocol(
    name="evolve",
    settings=EvolveSettings,
    run=method.evolve,
    metrics=[attempts.PASS_RATE],
    presets={"published": PUBLISHED},
    small={"limit": 4, "generations": 1},
    paths=["problems"],
    private_files=lambda settings: [*as_list(settings.problems), str(HARD)],
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.skill,
    locked={None: ["cpu_seconds"], "evolve.mutate": SELECTION},
    locks=inputs.locks,
    calls=estimates.expected_calls,
    scale=estimates.EvolveScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=cases.cases,
    items=report.items,
    rollouts=cases.rollouts,
    attempt_stages=[attempts.STAGE],
    save=benchmark.save_benchmark,
)
