"""Mediation: can a model bring disputing parties to a deal? Secret score tables let a program decide."""

from sparring.protocols.base import Protocol
from sparring.protocols.mediate import baselines, cases, estimates, inputs, method, report, talks
from sparring.protocols.mediate.scenarios import BUNDLED
from sparring.protocols.mediate.settings import PUBLISHED, MediateSettings, Sources
from sparring.schema import as_list

PROTOCOL = Protocol(
    name="mediate",
    settings=MediateSettings,
    run=method.mediate,
    metrics=report.METRICS,
    presets={"published": PUBLISHED},
    paths=("scenarios", "cases", "brief"),
    private_files=lambda settings: [*settings.scenario_entries, *as_list(settings.cases), str(BUNDLED)],
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.role,
    locked={talks.PARTY: ("turns",)},
    calls=estimates.expected_calls,
    scale=estimates.MediateScale(),
    report=report.findings,
    cases=cases.cases,
    attempt_stages=[talks.MEDIATOR],
    save=cases.save_scenarios,
)
