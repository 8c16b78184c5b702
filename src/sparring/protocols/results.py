"""Builds a run's result from its journal, and writes it to the run folder."""

import msgspec

from sparring.analyses.saturation import measure_saturation, saturation_section
from sparring.engine.accounts import read_accounts
from sparring.engine.journal import Journal
from sparring.protocols import sandbox_record
from sparring.protocols.planning import Origin, stored_job
from sparring.report.accounts import account_sections, price_tag, score_against_cost
from sparring.report.other_models import other_models
from sparring.report.result import Result
from sparring.report.unusable import unusable_replies
from sparring.run_files import RunFiles
from sparring.text import count_of
from sparring.version import __version__

_ANCHORS = {
    "executed": "Programs decided every score.",
    "corpus": "Counts in a text collection decided the scores.",
    "judged": "Models decided the scores.",
}


class Execution(msgspec.Struct):
    """How the last execution ended. One that was killed leaves these defaults."""

    complete: bool = False
    stopped: str | None = None
    made: int = 0
    replayed: int = 0
    asked: list[str] = []  # the models that answered anything but a preflight


def build_result(journal: Journal, execution: Execution | None = None) -> Result:
    protocol, job = stored_job(journal)
    config = job.config
    execution = execution or journal.meta("execution", Execution) or Execution()
    findings, accounts = protocol.score(journal, job), read_accounts(journal, config.names)
    items = protocol.items(journal, job)
    saturation = measure_saturation(items)
    anchor = findings.anchor or protocol.anchor
    programs = [config.names[player] for player in config.programs]

    origin = journal.meta("origin", Origin)
    opening = [
        *unusable_replies(journal, config, origin.release if origin else __version__),
        *other_models(journal, config),
    ]
    if programs:
        who = "All players are" if len(programs) == len(config.models) else f"{', '.join(programs)}:"
        opening.append(f"{who} built-in programs, not language models. Their scores say nothing about any model.")
    if not execution.complete:
        cause = execution.stopped or "Some work is missing."
        opening.append(f"INCOMPLETE. {cause} Run the same command again to resume; nothing is bought twice.")
    if origin and origin.sizing:
        opening.append(origin.sizing)
    answered = [player for player, name in config.names.items() if any(accounts.outcomes[name].values())]
    stored = [config.names[p] for p in answered if execution.complete and p not in execution.asked]
    if stored:
        whom = "" if not execution.asked else f" to {', '.join(stored)}"
        opening.append(
            f"NO CALL WAS MADE{whom}: those scores come from stored replies. "
            "If the weights behind a name have changed, give that model a new revision."
        )
    calls = f"{count_of(execution.made, 'call')} made and {execution.replayed:,} replayed"
    closing = f"{calls}. Cost of the whole run: {price_tag(accounts.cost)}. {findings.anchoring or _ANCHORS[anchor]}"

    data = {
        "protocol": config.protocol,
        "release": __version__,
        "complete": execution.complete,
        "stopped": execution.stopped,
        "faulty": findings.faulty,
        "anchor": anchor,
        "summary": [*opening, *findings.summary, closing],
        "warnings": [*findings.warnings, *accounts.warnings, *sandbox_record.warnings(journal)],
        "saturation": saturation,
        **findings.data,
        "players": {
            name: {
                "model": spec.model,
                "revision": spec.revision,
                "program": name in programs,
                "served": accounts.served[name],
                "max_tokens": accounts.caps[name],
            }
            for name, spec in config.models.items()
        },
        "sandbox": journal.meta("sandbox", dict[str, str]),
        "outcomes": accounts.outcomes,
        "calls": {"made": execution.made, "replayed": execution.replayed},
        "cost": accounts.cost,
    }
    sections = [
        score_against_cost(journal, config, findings.headline, items),
        *findings.sections,
        *([] if findings.shows_saturation else [saturation_section(saturation)]),
        *account_sections(accounts, config),
    ]
    return Result(journal.folder, findings.title, data, sections)


def save_result(journal: Journal, result: Result, with_pdf: bool = False) -> None:
    """The JSON goes first, so that no trouble with a figure can lose it. PDFs take seconds, so they are optional."""
    folder = RunFiles(journal.folder)
    folder.replace("result.json", result.to_json())
    protocol, job = stored_job(journal)
    protocol.save(journal, job, folder)

    from sparring.report.gallery import keep_figures
    from sparring.report.page import Report, render_page

    report = Report(result, journal, lambda: protocol.cases(journal, job))
    folder.replace("report.html", render_page(report))
    keep_figures(result._sections, journal.folder, with_pdf)
    result["warnings"].extend(folder.warnings)


def recognise_files(journal: Journal) -> None:
    """Where a run has no list of the files that it wrote, list those that still agree with its journal."""
    folder = RunFiles(journal.folder)
    if not folder.names and journal.meta("origin", Origin) is not None:
        protocol, job = stored_job(journal)
        protocol.save(journal, job, folder)
