"""Writes a harder benchmark from a brief, documents or a used-up one. Quotes or a program anchor every answer."""

from sparring.protocols.base import Protocol
from sparring.protocols.renew import baselines, cases, estimates, inputs, method, records, report, saving
from sparring.protocols.renew.settings import PUBLISHED, RenewSettings, Sources
from sparring.results.metrics import Rate
from sparring.steps import marking
from sparring.steps.documents import screening
from sparring.steps.drafts import Seen

PROTOCOL = Protocol(
    name="renew",
    settings=RenewSettings,
    run=method.renew,
    metrics=[
        Rate("after", title="accuracy on the new items", kind="new item's answer"),
        Rate("before", title="accuracy on the old items", kind="old item's answer"),
        Rate("first_draft", title="accuracy on the first drafts", kind="first draft's answer"),
    ],
    shared_prompts=[marking.PROMPTS, screening.PROMPTS],
    presets={"published": PUBLISHED},
    paths=("data", "docs", "brief"),
    sources=Sources,
    read_sources=inputs.read_sources,
    read_edits=saving.strike_deleted_rows,
    baseline=baselines.steps,
    locks=inputs.locks,
    driver_only=[Seen],
    spooled=[records.Round, records.Written, method.Answered],
    calls=estimates.expected_calls,
    cautions=inputs.cautions,
    scale=estimates.RenewScale(),
    report=report.findings,
    cases=cases.cases,
    attempt_stages=["renew.answer"],
    save=saving.save_benchmark,
    writes=[saving.FILE_NAME],
)
