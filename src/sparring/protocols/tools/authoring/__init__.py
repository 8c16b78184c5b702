"""`sparring author --style workflow`: a model writes a domain from a brief. The run folder becomes its folder."""

from pathlib import Path

from sparring.protocols.base import Protocol
from sparring.protocols.tools.authoring import inputs, method, report
from sparring.protocols.tools.authoring.settings import Brief, WorkflowSettings

PROTOCOL = Protocol(
    name="workflow",
    settings=WorkflowSettings,
    run=method.write_domain,
    needs_config=False,
    shared_prompts=[Path(__file__).parents[1] / "prompts"],
    paths=("brief",),
    sources=Brief,
    read_sources=inputs.read_brief,
    locks=inputs.locks,
    calls=inputs.expected_calls,
    report=report.findings,
    cases=report.cases,
    rollouts=None,
    save=report.save,
)
