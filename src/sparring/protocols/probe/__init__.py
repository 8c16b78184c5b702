"""Peer probing: models question each other in a tournament, or answer the saved questions of one."""

from sparring.protocols.base import Protocol
from sparring.protocols.probe import baselines, cases, estimates, exports, inputs, method, report
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.settings import PUBLISHED, ProbeSettings
from sparring.results.metrics import Mean, Rate
from sparring.steps import marking

PROTOCOL = Protocol(
    name="probe",
    settings=ProbeSettings,
    run=method.probe,
    metrics=[
        Rate("accuracy", unit="match", kind="question", pooled=True),
        Mean("points", title="Points for asking", unit="match", kind="question", low=-1, high=1, grain=0.2),
        Rate("stays", title="Keeps the dimension", unit="match", kind="question", pooled=True),
        Rate("panel contradicted", unit="ballot", kind="vote", lower_is_better=True),
        Mean(
            "leniency", title="A judge's vote less the others'", unit="ballot", kind="vote", low=-1, high=1, grain=0.2
        ),
    ],
    shared_prompts=[marking.PROMPTS],
    presets={"published": PUBLISHED},
    paths=("questions", "corpus"),
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.reach,
    locked={
        "probe.ask": ("mode", "rounds", "bonus_rounds", "decay", "sees", "distinct", "confirm_dimension", "sample"),
        "probe.validate": ("panel",),
        "probe.grade": ("panel", "wrong_by"),
    },
    locks=inputs.locks,
    rules=inputs.RULES,
    restated=report.restated,
    calls=estimates.expected_calls,
    cautions=estimates.cautions,
    scale=estimates.ProbeScale(),
    report=report.findings,
    cases=cases.cases,
    rollouts=exports.rollouts,
    attempt_stages=["probe.answer"],
    exports={"questions": exports.question_rows},
)
