"""Dependent stages of work, each marked by its tests."""

from sparring.protocols.base import Protocol
from sparring.protocols.pipeline import cases, estimates, inputs, method, report, scoring
from sparring.protocols.pipeline.folders import PIPELINES
from sparring.protocols.pipeline.records import Sources
from sparring.protocols.pipeline.settings import PipelineSettings

PROTOCOL = Protocol(
    name="pipeline",
    settings=PipelineSettings,
    run=method.play,
    metrics=scoring.METRICS,
    presets={"published": {"repeats": 1}},
    paths=("folder",),
    private_files=lambda settings: [settings.folder, str(PIPELINES)],
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=lambda name: None,  # a baseline may name a stage, so `read_sources` checks it
    locked={None: ("attempts", "pass_mark")},
    locks=inputs.locks,
    calls=estimates.expected_calls,
    scale=estimates.PipelineScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=cases.cases,
    items=lambda results: scoring.main_rewards(results).items(),
    rollouts=cases.rollouts,
    attempt_stages=["pipeline.*"],
    save=cases.save_modules,
    writes=("modules",),
)
