"""Environment duels: models write executable environments with hints, and solve each other's."""

from sparring.protocols.base import Protocol
from sparring.protocols.duel import baselines, cases, estimates, inputs, method, report, rollouts, saving, settings
from sparring.protocols.duel.measures import EARLIER, SOLVE
from sparring.protocols.duel.records import Sources

PROTOCOL = Protocol(
    name="duel",
    settings=settings.DuelSettings,
    run=method.duel,
    metrics=[SOLVE, EARLIER],
    presets={"published": settings.PUBLISHED | {"reuse": False, "distinct": False, "feedback_reasoning": False}},
    small={"per_author": 5, "seeds": 1},
    paths=("environments", "brief"),
    sources=Sources,
    check_config=inputs.check_roles,
    read_sources=inputs.read_sources,
    baseline=baselines.slips,
    locked={
        None: ["level"],
        "duel.play": ["reuse"],
        "duel.analyse": ["feedback_pairs", "feedback_reasoning", "validity"],
    },
    locks=inputs.locks,
    migrate=lambda stored: (
        {"scouts": "all", "size_limits": False, "level_plays": 0, "feedback_reasoning": False} | stored
    ),
    rules=2,
    restated=(
        *(f"authors.*.{key}*" for key in ("difficulty", "hinted", "lift", "fixed", "broken", "rescue", "harm")),
        *("rankings.difficulty*", "rankings.lift*", "domains.*", "before_countermove.authors.*"),
        *("margins.*", "precision.widest", "precision.reached"),
    ),
    calls=estimates.expected_calls,
    scale=estimates.DuelScale(),
    report=report.findings,
    harder=inputs.harder,
    cases=cases.cases,
    items=report.items,
    rollouts=rollouts.groups,
    attempt_stages=["duel.play"],
    save=saving.save,
)
