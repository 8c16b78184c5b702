"""Event histories: questions on long logs that correct themselves, with answers that a simulator works out."""

from sparring.protocols.base import Protocol
from sparring.protocols.history import baselines, cases, estimates, inputs, method, report
from sparring.protocols.history.records import Sources
from sparring.protocols.history.settings import PUBLISHED, HistorySettings, migrate
from sparring.results.metrics import Rate
from sparring.results.rollouts import scored_rollouts

PROTOCOL = Protocol(
    name="history",
    settings=HistorySettings,
    run=method.examine,
    metrics=[
        Rate("accuracy", unit="sample", kind="attempt"),
        Rate("right by value", unit="sample", kind="attempt"),
        Rate("vote", unit="sample", pooled=True),
    ],
    presets={"published": PUBLISHED},
    small={"count": 21, "repeats": 1},
    paths=("worlds", "samples"),
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.habit,
    locks=inputs.locks,
    migrate=migrate,
    calls=estimates.expected_calls,
    cautions=estimates.overflows,
    scale=estimates.HistoryScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=cases.cases,
    rollouts=lambda results: scored_rollouts(results, task="world"),
    attempt_stages=[method.STAGE],
)
