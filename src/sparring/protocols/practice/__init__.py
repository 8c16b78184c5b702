"""Practice: whether an agent learns from its own play, when it is never told its true rewards."""

from sparring.protocols.base import Protocol
from sparring.protocols.practice import baselines, cases, estimates, inputs, method, report
from sparring.protocols.practice.layout import ADAPTERS, AFTER_PRACTICE, EVALUATE, EXPLORE, FINAL, REMEMBER, SCORE
from sparring.protocols.practice.records import Plugin, Sources
from sparring.protocols.practice.settings import PUBLISHED, PracticeSettings
from sparring.results.metrics import Mean, Rate

PROTOCOL = Protocol(
    name="practice",
    settings=PracticeSettings,
    run=method.practice,
    metrics=[
        Rate(FINAL, unit="seed", kind="episode"),
        Rate(AFTER_PRACTICE, unit="seed", kind="episode"),
        Mean(SCORE, unit="seed", kind="episode"),
    ],
    presets={"published": PUBLISHED},
    small={"games": "trust", "episodes": 9, "seeds": 4},
    paths=("games",),
    private_files=inputs.game_folders,
    sources=Sources,
    read_sources=inputs.read_sources,
    baseline=baselines.check_name,
    locked={EXPLORE: ["history_tokens"], REMEMBER: ["summary_afresh"]},
    locks=inputs.locks,
    check_resumable=inputs.check_resumable,
    restated=("*.verdict",),
    driver_only=(Plugin,),  # it reads the user's own files
    calls=estimates.expected_calls,
    scale=estimates.PracticeScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=cases.cases,
    rollouts=cases.rollouts,
    attempt_stages=[EXPLORE, EVALUATE],
    writes=(ADAPTERS,),
)
