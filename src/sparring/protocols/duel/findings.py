"""From a duel's records to its findings."""

from sparring.engine.journal import Journal
from sparring.protocols.duel import exclusions, summary, tables
from sparring.protocols.duel.board import Board, lay_out
from sparring.protocols.duel.history import histories
from sparring.protocols.duel.layout import DuelJob, Layout
from sparring.protocols.duel.scoring import score
from sparring.protocols.duel.standings import SCORED
from sparring.report.result import Findings, Headline


def read_board(journal: Journal, job: DuelJob) -> tuple[Board, list[tuple[str, int]], list[str]]:
    """The board, the instances that were excluded from it, and the audit's warnings."""
    stories = list(histories(journal, job))
    excluded, warnings = exclusions.excluded_instances(journal.folder, stories)
    return lay_out(stories, job, excluded), excluded, warnings


def findings(journal: Journal, job: DuelJob) -> Findings:
    board, excluded, audit_warnings = read_board(journal, job)
    data, labels = score(board, job.settings, excluded), job.config.labels
    solve = {name: scores["solve"] for name, scores in data["solvers"].items()}
    return Findings(
        "Environment duel",
        data,
        list(summary.summary(data, labels)),
        tables.sections(data, labels, job.settings.hinted),
        [*summary.warnings(data, board, Layout.of(job)), *audit_warnings],
        faulty=all(history.status == "rejected" for history in board.histories),
        headline=Headline("Solve rate (%)", solve, stages=["duel.play"], evidence=SCORED),
    )
