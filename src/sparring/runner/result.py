"""Builds a run's result from its journal, and writes it to the run folder."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from sparring.analyses.saturation import measure_saturation, saturation_section
from sparring.engine.accounts import read_accounts
from sparring.engine.journal import Journal
from sparring.report.accounts import account_sections, price_tag, score_against_cost
from sparring.report.alarms import is_alarm
from sparring.report.evidence import Case
from sparring.report.other_models import other_models
from sparring.report.result import Result
from sparring.report.sentences import precision_reached
from sparring.report.unusable import unusable_replies
from sparring.results.ceiling import all_pass
from sparring.results.results import Results
from sparring.run_files import RunFiles
from sparring.runner import precision, sandbox_record
from sparring.runner.stored import Execution, Origin, StoredRun
from sparring.runner.ties import how_to_settle
from sparring.text import count_of
from sparring.version import __version__

_ANCHORS = {
    "executed": "Programs decided every score.",
    "corpus": "Counts in a text collection decided the scores.",
    "judged": "Models decided the scores.",
}


def build_result(run: StoredRun, results: Results[Any, Any], execution: Execution | None = None) -> Result:
    """The protocol's findings, with what every result says: warnings, saturation, outcomes and cost."""
    journal, protocol, config, origin = run
    execution = execution or run.execution
    findings, accounts = protocol.report(results), read_accounts(journal, config.names)
    items = protocol.shares(results)
    saturation = measure_saturation(items)
    anchor = findings.anchor or protocol.decided_by
    programs = config.program_names

    opening = [
        *unusable_replies(journal, config, origin.release),
        *other_models(journal, config),
    ]
    if programs:
        who = "All players are" if len(programs) == len(config.models) else f"{', '.join(programs)}:"
        opening.append(f"{who} built-in programs, not language models. Their scores say nothing about any model.")
    if not execution.complete:
        cause = execution.stopped or "Some work is missing."
        resume = " Run the same command again to resume; nothing is bought twice." * execution.resumes
        opening.append(f"INCOMPLETE. {cause}{resume}")
    if origin.sizing:
        opening.append(origin.sizing)
    answered = [player for player, name in config.names.items() if any(accounts.outcomes[name].values())]
    stored = [config.names[p] for p in answered if execution.complete and p not in execution.asked]
    if stored:
        whom = "" if not execution.asked else f" to {', '.join(stored)}"
        opening.append(
            f"NO CALL WAS MADE{whom}: those scores come from stored replies. "
            "If the weights behind a name have changed, give that model a new revision."
        )
    passing = None
    if findings.headline and execution.complete:
        passing = all_pass(results, findings.headline, protocol.harder(config))
        opening += passing.sentences if passing else []
    calls = f"{count_of(execution.made, 'call')} made and {execution.replayed:,} replayed"
    closing = f"{calls}. Cost of the whole run: {price_tag(accounts.cost)}. {findings.anchoring or _ANCHORS[anchor]}"

    wanted = journal.meta(precision.PRECISION, precision.Precision | None)  # type: ignore[arg-type]
    narrowed = {"precision": wanted.outcome(precision.widest(protocol, results))} if wanted else {}

    if conclusion := findings.conclusion:
        steps = ["First look into the warning in capitals above."] * any(map(is_alarm, opening))
        if not execution.complete:
            steps.append("Finish the run, since these results may change.")
        elif passing:
            steps.append("Choose by the cost of a pass, or move on to harder tasks.")
        else:
            asked = wanted.wanted if wanted else getattr(config.settings, precision.PRECISION, None)
            steps += [how_to_settle(conclusion.tie, protocol, results, asked)] if conclusion.tie else []
            steps.append(conclusion.advice)
        opening += replace(conclusion, advice=" ".join(steps).strip()).sentences()

    data = {
        "protocol": config.protocol,
        "release": __version__,
        "complete": execution.complete,
        "stopped": execution.stopped,
        "faulty": findings.faulty,
        "anchor": anchor,
        "summary": [*opening, *findings.summary, *precision_reached(narrowed.get("precision")), closing],
        "warnings": [*findings.warnings, *accounts.warnings, *sandbox_record.warnings(journal)],
        "saturation": saturation,
        "all_pass": passing.data if passing else None,
        "harder": passing.command if passing else None,
        **findings.data,
        **narrowed,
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
        "outcomes": findings.data.get("outcomes", accounts.outcomes),
        "calls": {"made": execution.made, "replayed": execution.replayed},
        "cost": accounts.cost,
    }
    sections = [
        *findings.sections,
        score_against_cost(journal, config, findings.headline, items),
        *([] if findings.shows_saturation else [saturation_section(saturation)]),
        *([] if protocol.trains and not accounts.cost.by_model else account_sections(accounts, config)),
    ]
    if passing:  # the terminal shows the first table, which should be the one that ranks the models
        sections.insert(0 if any(costs.ranking for costs in passing.data.values()) else 1, passing.section)
    return Result(journal.folder, findings.title, data, sections, findings.about)


def save_result(run: StoredRun, results: Results[Any, Any], result: Result, with_pdf: bool = False) -> None:
    """The JSON goes first, so that no trouble with a figure can lose it. PDFs take seconds, so they are optional."""
    journal, folder = run.journal, RunFiles(run.journal.folder)
    folder.replace("result.json", result.to_json())
    run.protocol.save(results, folder)
    save_page(folder, result, journal, lambda: run.cases(results), with_pdf)


def save_page(
    folder: RunFiles, result: Result, journal: Journal, cases: Callable[[], Iterable[Case]], with_pdf: bool
) -> None:
    """The page and the figures. `journal` holds the conversations of the `cases`."""
    from sparring.report.figures import pdf_warnings
    from sparring.report.gallery import keep_figures
    from sparring.report.page import Report, render_page

    folder.replace("report.html", render_page(Report(result, journal, cases)))
    keep_figures(result._sections, journal.folder, with_pdf)
    result["warnings"].extend(folder.warnings)
    if with_pdf:
        result["warnings"].extend(pdf_warnings())


def recognise_files(journal: Journal) -> None:
    """Where a run has no list of the files that it wrote, list those that still agree with its journal."""
    folder = RunFiles(journal.folder)
    if not folder.names and journal.meta("origin", Origin) is not None:
        run = StoredRun.of(journal)
        run.protocol.save(run.results(), folder)
