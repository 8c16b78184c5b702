"""What the writing of a workflow shows and saves: each draft with its fate, and the domain."""

import json
from collections import Counter
from collections.abc import Iterator

from sparring.domains.folder import DB, OPTIONS, POLICY, TOOLS
from sparring.protocols.tools.authoring.design import Design
from sparring.protocols.tools.authoring.settings import Brief, WorkflowSettings
from sparring.protocols.tools.renewal import report as renewal
from sparring.protocols.tools.renewal.method import Lineage
from sparring.protocols.tools.renewal.workshop import Workshop
from sparring.report.conclusion import RUN, Conclusion
from sparring.report.evidence import Case, Pane
from sparring.report.result import Findings
from sparring.results.results import Results
from sparring.results.tables import Linked, Row, table
from sparring.run_files import RunFiles
from sparring.text import count_of, shorten

WorkflowResults = Results[WorkflowSettings, Brief]
_ABOUT = "From a brief, a model wrote a domain in which to test agents: tools, records, rules and tasks."


def findings(results: WorkflowResults) -> Findings:
    designs, lineages, brief = results.records(Design), results.records(Lineage), results.config.sources
    tools = [tool.name for each in results.records(Workshop) for tool in each.sources.domain.tools]
    admitted = sum(bool(lineage.final) for lineage in lineages)
    drafts = Counter(draft.outcome for lineage in lineages for draft in lineage.drafts)
    made, warnings = f"Admitted {admitted} of {count_of(results.config.settings.count, 'task')}.", []
    conclusion = Conclusion(
        [f"{made} The run folder holds the whole domain, with its {count_of(len(tools), 'tool')}."],
        "each task passed its checks, but no check shows that the domain follows the brief.",
        f"Read {POLICY}. Then test agents with `sparring tools -m MODEL --set tools.domain={RUN} --out {RUN}-scored`.",
    )
    if admitted and brief.writer == brief.verifier:
        warnings.append("The writer checked its own tasks. A second model would check them more strictly.")
    rows: list[Row] = [
        [Linked(number, {"design": str(number)}), shorten(design.problem, 300) or "Passed."]
        for number, design in enumerate(designs, 1)
    ]
    sections = [table("Drafts of the domain", "", ["Draft", "Checks"], rows, headline=True)]
    sections += [renewal.lineage_table(lineages)] * bool(lineages)
    data = {"admitted": admitted, "tools": tools, "designs": [each.problem for each in designs], "drafts": drafts}
    found = Findings("A new workflow", data, [] if admitted else [made], sections, warnings, about=_ABOUT)
    found.conclusion = conclusion if admitted else None
    found.anchoring = "No model was scored. A task must pass the programs' checks, and a model's review."
    return found


def cases(results: WorkflowResults) -> Iterator[Case]:
    writer = results.config.names[results.config.sources.writer]
    for number, design in enumerate(results.records(Design), 1):
        outcome = "rejected" if design.problem else "admitted"
        panes = [Pane("Checks", text=design.problem or "Passed."), Pane("The writer", design.call)]
        facets = {"kind": "domain", "model": writer, "outcome": outcome, "design": str(number)}
        yield Case(f"domain/{number}", f"Draft {number} of the domain: {outcome}", facets, panes)
    yield from renewal.draft_cases(results)


def save(results: WorkflowResults, folder: RunFiles) -> None:
    """domain.toml comes first, since without it the tools would be trusted."""
    for domain in (workshop.sources.domain for workshop in results.records(Workshop)):
        state = json.dumps(domain.db, indent=1, ensure_ascii=False)
        texts = {POLICY: domain.policy, DB: state, TOOLS: domain.module.source.rstrip()}
        folder.write({OPTIONS: "sandboxed = true\n"} | {name: f"{text}\n" for name, text in texts.items()})
    renewal.save(results, folder)
