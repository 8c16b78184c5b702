"""Scores models on the user's own benchmark, and says whether that benchmark still tells them apart."""

from sparring.protocols.base import Protocol
from sparring.protocols.eval import baselines, cases, diagnosis, estimates, inputs, method, report
from sparring.protocols.eval.settings import EvalSettings, Sources
from sparring.results.metrics import Rate
from sparring.steps import marking

PROTOCOL = Protocol(
    name="eval",
    settings=EvalSettings,
    run=method.evaluate,
    metrics=[Rate("accuracy", unit="question", kind="answer", pooled=True)],
    shared_prompts=[marking.PROMPTS],
    presets={"published": {"shuffle": False}},
    check_config=inputs.check_roles,
    paths=("data",),
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.habit,
    locked={"eval.answer": ("shuffle",)},
    spooled=[method.Answered],
    calls=estimates.expected_calls,
    cautions=estimates.cautions,
    scale=estimates.EvalScale(),
    report=report.findings,
    cases=cases.cases,
    harder=diagnosis.harder,
    attempt_stages=["eval.answer"],
)
