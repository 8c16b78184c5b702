"""Tool-using agents: each serves a simulated user under a policy, and the state that it leaves decides its score."""

from sparring.domains.toolbox import Toolbox
from sparring.protocols.base import Protocol
from sparring.protocols.tools import baselines, episode, estimates, inputs, method, report
from sparring.protocols.tools.renewal.report import save
from sparring.protocols.tools.settings import PUBLISHED, ToolsSettings
from sparring.results.metrics import Rate

PROTOCOL = Protocol(
    name="tools",
    settings=ToolsSettings,
    run=method.evaluate,
    metrics=[
        Rate("pass", title="pass rate", unit="task", kind="episode"),
        Rate("written", title="pass rate on written tasks", unit="task", kind="episode on a written task"),
        Rate("hardened", title="pass rate on hardened tasks", unit="task", kind="episode on a hardened task"),
    ],
    presets={"published": PUBLISHED},
    small={"trials": 2},
    paths=("domain",),
    sources=inputs.Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.habit,
    driver_only=(Toolbox,),  # it runs the user's own files
    calls=estimates.expected_calls,
    scale=estimates.ToolsScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=report.cases,
    rollouts=report.rollouts,
    save=save,
    attempt_stages=[episode.AGENT],
)
