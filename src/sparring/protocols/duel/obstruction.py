"""Authors whose work a rival may have kept out unfairly. A ranking of the authors would reward that rival."""

from collections import Counter

from sparring.protocols.duel.board import Board
from sparring.protocols.duel.records import Design, Revision

# Shares of an author's designs and revisions that other models were asked to review.
_MOST_UNREVIEWED, _MOST_VETOED = 0.1, 0.5


def unreviewed_authors(board: Board) -> list[str]:
    """Those who lost over a tenth of their work because no reviewer gave a verdict."""
    return [
        name
        for name, works in _reviewed_works(board).items()
        if sum(work.fate == "unreviewed" for work in works) > _MOST_UNREVIEWED * len(works)
    ]


def vetoed_authors(board: Board) -> list[str]:
    """Those who lost over half of their work to one rival's objections, which no other reviewer shared."""
    return [
        name
        for name, works in _reviewed_works(board).items()
        if max(Counter(filter(None, map(_lone_objector, works))).values(), default=0) > _MOST_VETOED * len(works)
    ]


def _reviewed_works(board: Board) -> dict[str, list[Design | Revision]]:
    reviewed: dict[str, list[Design | Revision]] = {name: [] for name in board.authors}
    for history in board.histories:
        works: list[Design | Revision] = [*(history.entry.designs if history.entry else ()), *history.revisions]
        reviewed[history.author] += [work for work in works if len({each.model for each in work.reviews}) > 1]
    return reviewed


def _lone_objector(work: Design | Revision) -> str | None:
    author = work.reviews[0].model  # the first review is always the author's own
    objectors = [each.model for each in work.reviews if each.valid is False and not each.set_aside]
    return objectors[0] if work.fate == "password" and len(objectors) == 1 and objectors != [author] else None
