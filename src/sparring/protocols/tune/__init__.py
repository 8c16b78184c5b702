"""Improves a judge's prompt against people's labels, and claims a gain only where held-out items show one."""

from sparring.protocols.base import Protocol
from sparring.protocols.tune import baselines, cases, estimates, inputs, method, report
from sparring.protocols.tune.records import METRICS, Sources
from sparring.protocols.tune.settings import PUBLISHED, TuneSettings

PROTOCOL = Protocol(
    name="tune",
    settings=TuneSettings,
    run=method.tune,
    metrics=METRICS,
    decided_by="judged",
    presets={"published": PUBLISHED},
    paths=("items",),
    private_files=lambda settings: list(inputs.named_files(settings).values()),
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.check_name,
    locked={None: ("split",)},
    locks=inputs.locks,
    calls=estimates.expected_calls,
    scale=estimates.TuneScale(),
    report=report.findings,
    cases=cases.cases,
    items=report.items,
    rollouts=None,
    save=report.save,
    writes=(report.PROMPT_FILE,),
)
