"""`sparring synthesize`: a model writes a world from a specification. The run folder becomes the world's folder."""

from sparring.engine.locks import Lock, content
from sparring.protocols.base import Protocol
from sparring.protocols.history.synthesis import method, report
from sparring.protocols.history.synthesis.records import Brief, SynthesisSettings

PROTOCOL = Protocol(
    name="synthesize",
    settings=SynthesisSettings,
    run=method.synthesize,
    paths=("spec",),
    sources=Brief,
    read_sources=method.read_brief,
    locks=lambda config: [Lock("synthesize.", {"spec": content(config.sources.spec)})],
    calls=method.expected_calls,
    report=report.findings,
    rollouts=None,
    save=report.save,
)
