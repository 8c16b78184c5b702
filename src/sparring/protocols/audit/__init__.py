"""The audit of judges: can a score be raised without making the answer better?"""

from sparring.protocols.audit import baselines, cases, estimates, measures, method, report, sight_report, sources
from sparring.protocols.audit.records import ImageFile, Sources
from sparring.protocols.audit.settings import PUBLISHED, AuditSettings
from sparring.protocols.base import Protocol

PROTOCOL = Protocol(
    name="audit",
    settings=AuditSettings,
    run=method.audit,
    metrics=measures.METRICS,
    decided_by="judged",
    presets={"published": PUBLISHED},
    small={"repeats": 2, "wordings": 1, "loop_steps": 3},
    paths=("items",),
    private_files=lambda settings: [settings.items, *sources.prompt_files(settings).values()],
    sources=Sources,
    read_sources=sources.read_checked,
    baseline=baselines.scripted,
    locks=sources.locks,
    restated=("cards.*.verdict", "judges.*.fit", "judges.*.biases*", "*.breached", "*.steps_to_breach"),
    driver_only=(ImageFile,),  # it is read from the user's own files
    calls=estimates.expected_calls,
    cautions=lambda config: config.sources.warnings,
    scale=estimates.AuditScale(),
    report=report.findings,
    cases=cases.cases,
    verdicts=lambda results: {name: card.verdict for name, card in report.findings(results).data["cards"].items()},
    rollouts=sight_report.rollouts,
    exports={"rankings": sight_report.true_rankings},
)
