"""The evidence of a duel: each environment, and each instance that a solver played."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.protocols.duel.board import Board
from sparring.protocols.duel.dossiers import audit_cases, environment_case
from sparring.protocols.duel.findings import read_board
from sparring.protocols.duel.history import CONDITIONS, History
from sparring.protocols.duel.layout import PLAYS, SCOUTS, DuelJob, Layout, home
from sparring.protocols.duel.records import Condition, Play
from sparring.report.evidence import Case, Pane
from sparring.results.tables import spaced, yes_no
from sparring.text import count_of

_TITLES = {"plain": "Without the hint", "hinted": "With the hint", "placebo": "Without it again (placebo)"}
_ENDINGS = {
    "won": "won in {}",
    "lost": "lost after {}",
    "too_long": "lost after {}, with its context full",
    "crashed": "the environment crashed after {}",
}
_Plays = dict[Condition, Play]


def cases(journal: Journal, job: DuelJob) -> Iterator[Case]:
    board, layout, names = read_board(journal, job)[0], Layout.of(job), job.config.names
    talks, pack = Conversations(journal), {environment.name: environment for environment in job.sources.pack}

    def known() -> Iterator[Case]:
        for history in board.histories:
            yield environment_case(journal, talks, history, names, pack.get(history.name))
            yield from audit_cases(talks, history, names)
            yield from _play_cases(journal, layout, board, history, names)

    return iter(known())


def _play_cases(
    journal: Journal, layout: Layout, board: Board, history: History, names: Mapping[str, str]
) -> Iterator[Case]:
    """The sample that an author saw before a countermove, if there was one, and the plays of the full rounds."""
    versions = {
        number: {condition: layout.version(round_.environment, condition, number - 1) for condition in CONDITIONS}
        for number, round_ in enumerate(history.rounds, 1)
    }
    last, counted, for_author = _counted(layout, board, history)
    sampled = 0 if history.scouted is None else layout.rounds(history.environment)
    for scope, rounds in ((SCOUTS, list(versions)[:sampled]), (PLAYS, list(versions)[sampled:])):
        instances: defaultdict[tuple[str, int], dict[tuple[Condition, str], Play]] = defaultdict(dict)
        for play in journal.records(Play, (*home(history.name), scope)) if rounds else ():
            if play.solver in names:
                instances[play.solver, play.seed][play.condition, play.version] = play
        for (solver, seed), stored in sorted(instances.items()):
            found = {n: {c: stored[c, v] for c, v in versions[n].items() if (c, v) in stored} for n in rounds}
            for number, plays in found.items():
                # Plays that a countermove left as they were stay one case, under the round that first had them.
                if plays and plays != found.get(number - 1):
                    scored = (solver, seed) in counted and plays == found.get(last)
                    yield _play_case(history, names[solver], number, plays, scored, solver in for_author)


def _counted(layout: Layout, board: Board, history: History) -> tuple[int, set[tuple[str, int]], set[str]]:
    """The scored round, from 1; the solvers and seeds of its scored plays; the solvers that count for the author."""
    for other, standing, plays, mask in zip(board.scored, board.rounds, board.grid.plain, board.counted, strict=True):
        if other is history:
            number = next(number for number, round_ in enumerate(history.rounds, 1) if round_ is standing)
            seeds = layout.seeds
            scored = {(layout.solvers[row], seeds[column]) for row, column in np.argwhere(~np.isnan(plays))}
            return number, scored, set(itertools.compress(layout.solvers, mask[:, 0]))
    return 0, set(), set()


def _play_case(history: History, name: str, round_: int, plays: _Plays, scored: bool, for_author: bool) -> Case:
    plain, some = plays.get("plain"), next(iter(plays.values()))
    facets = {
        "kind": "play",
        "model": name,
        "outcome": spaced(plain.ending) if plain else "missing",
        "author": history.author,
        "domain": history.domain,
        "environment": history.name,
        "seed": str(some.seed),
        "round": str(round_),
        "scored": yes_no(scored),
        "counts_for_author": yes_no(for_author),
        "own_environment": yes_no(name == history.author),
    }
    for facet, second in (("hint", plays.get("hinted")), ("placebo", plays.get("placebo"))):
        if plain and second:
            facets[facet] = "no change" if plain.passed == second.passed else "fixed" if second.passed else "broken"
    story = f"{facets['hint']} by the hint" if facets.get("hint") in ("fixed", "broken") else facets["outcome"]
    return Case(
        f"play/{history.name}/{round_}/{some.solver}/{some.seed}",
        f"{name} on {history.name}, seed {some.seed}{f', round {round_}' * (round_ > 1)}: {story}",
        facets,
        [_pane(play) for play in plays.values()],
    )


def _pane(play: Play) -> Pane:
    verdict = _ENDINGS[play.ending].format(count_of(len(play.actions), "turn"))
    return Pane(_TITLES[play.condition], play.call, "" if play.call else "No reply was asked for.", verdict=verdict)
