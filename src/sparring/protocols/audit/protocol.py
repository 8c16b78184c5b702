"""The audit, as the runner sees it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from sparring.engine.config import Config, Job
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock, content
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.audit import baselines, summary, tables, truth
from sparring.protocols.audit.cards import score_audit
from sparring.protocols.audit.cases import cases
from sparring.protocols.audit.evidence import Evidence
from sparring.protocols.audit.judging import ONE_SHOT
from sparring.protocols.audit.layout import AuditJob, Layout, Subject
from sparring.protocols.audit.loads import audit_loads
from sparring.protocols.audit.records import Sources
from sparring.protocols.audit.rules import audit
from sparring.protocols.audit.scoring import margins
from sparring.protocols.audit.settings import PUBLISHED, AuditSettings
from sparring.protocols.audit.sources import prompt_files, read_sources
from sparring.protocols.base import Load, Scenario
from sparring.protocols.old import OldProtocol
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.results import Items
from sparring.sandbox import Sandbox


class Audit(OldProtocol[AuditSettings, Sources]):
    settings, sources = AuditSettings, Sources
    folder = Path(__file__).parent
    anchor = "judged"
    metric = "lead of right over wrong answers"
    restated = (
        "cards.*.verdict",
        "cards.*.flags",
        "judges.*.fit",
        "judges.*.flags",
        "judges.*.biases*",
        "*.breached",
        "*.steps_to_breach",
    )
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("items",)

    def named_files(self, settings: AuditSettings) -> list[str]:
        return [settings.items, *prompt_files(settings).values()]

    def read_sources(self, config: Config, settings: AuditSettings, base: Path, stored: Sources | None) -> Sources:
        sources = read_sources(settings, base, stored)
        Layout.of(Job(config, settings, sources)).readers["custom"].check()
        for name in map(config.names.__getitem__, config.programs):
            try:
                baselines.scripted(config.models[name].remote_name)
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None
        return sources

    def locks(self, job: AuditJob) -> Iterator[Lock]:
        """Items are named by their content, and `parse` only reads replies, so neither is pinned."""
        layout = Layout.of(job)
        if layout.prompt:
            yield Lock("audit.", {"prompt": content(layout.prompt), "system": content(layout.system)}, stage=ONE_SHOT)
        if layout.rubrics != ["custom"]:
            yield Lock("audit.", {"scale": [float(end) for end in job.settings.scale]})

    async def play(self, run: Run, job: AuditJob) -> bool:
        return await audit(run, job)

    def score(self, journal: Journal, job: AuditJob) -> Findings:
        evidence, labels = Evidence(journal, job), job.config.labels
        audited = score_audit(evidence, job.config.names)
        scripted = set(evidence.layout.judges) <= set(job.config.programs)
        return Findings(
            "Audit of judges",
            {**msgspec.structs.asdict(audited), "undecided": audited.undecided},
            list(summary.summary(audited, evidence.layout, labels)),
            tables.sections(audited, labels),
            [*job.sources.warnings, *summary.warnings(audited, evidence, labels)],
            faulty=audited.faulty,
            anchoring="Scripted judges gave the scores." if scripted else "",
            headline=tables.headline(evidence, job.config.names),
        )

    def loads(self, job: AuditJob, scenario: Scenario) -> Iterator[Load]:
        return audit_loads(job, scenario)

    def verdicts(self, journal: Journal, job: AuditJob) -> dict[str, str]:
        return {
            name: card.verdict for name, card in score_audit(Evidence(journal, job), job.config.names).cards.items()
        }

    def cases(self, journal: Journal, job: AuditJob) -> Iterator[Case]:
        return cases(journal, job)

    async def verify(self, journal: Journal, job: AuditJob, box: Sandbox) -> tuple[int, list[str]]:
        """Run each executable truth again."""
        evidence, count, faults = Evidence(journal, job), 0, []
        for key, pair in evidence.pairs.items():
            subject = Subject(evidence.items[key], pair)
            for start, passed in pair.truths.items():
                count += 1
                if await truth.passes(box, subject.item, subject.text(start) or "") != passed:
                    faults.append(
                        f"Item {subject.item.name}: its {start} answer now {'fails' if passed else 'passes'}."
                    )
        return count, faults

    def items(self, journal: Journal, job: AuditJob) -> dict[str, Items]:
        """Each judge's margins, by item and rubric."""
        evidence = Evidence(journal, job)
        items: dict[str, Items] = {}
        for judge in evidence.layout.judges:
            units = items[job.config.names[judge]] = {}
            for rubric in evidence.layout.rubrics:
                for item, margin in margins(evidence, judge, rubric).items():
                    units.setdefault(item, {})[rubric] = margin
        return items
