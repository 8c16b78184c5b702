"""The published analyses beyond the three scores: margins, design likeness and who is helped."""

import difflib
import itertools
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sparring.protocols.duel.board import Board
from sparring.protocols.duel.history import History
from sparring.stats.intervals import Estimate, Floats, Share, difference
from sparring.stats.likeness import centred, tfidf_cosines
from sparring.stats.means import bounded_mean
from sparring.text import words

_TIERS = {1: ("all",), 2: ("strong", "weak"), 3: ("strong", "middle", "weak")}


def margins(board: Board) -> dict[str, Any]:
    """A's unhinted pass rate on B's environments less the reverse, for models that both wrote and solved.

    Only environments that count for their authors are used, or an impossible one would win every margin.
    """
    names = [name for name in board.solvers if name in board.authors]
    counted = {name: board.by(name) & ~board.uncounted for name in names}

    def margin(a: str, b: str) -> Any:
        return board.solver(a).only(counted[b]).lead_over(board.solver(b).only(counted[a]))

    pairs = {a: {b: found for b in names if b != a and (found := margin(a, b))} for a in names}
    means = {a: statistics.fmean(m.value for m in row.values()) for a, row in pairs.items() if row}

    def overall(a: str) -> Estimate | None:
        """The mean margin. Each rival's environments weigh the same in all, however many they are."""
        rivals, passes = list(pairs[a]), board.solver(a).passes()
        weights = sum((met := passes.weights * counted[b]) / met.sum() for b in rivals)
        plays = int((~np.isnan(board.solver(a).plain[np.asarray(weights) > 0])).sum())
        theirs = board.grid.only(counted[a], [board.solvers.index(b) for b in rivals]).passes()
        return difference(Share(passes.values, np.asarray(weights), plays), theirs)

    def beats(a: str, b: str) -> bool:
        return bool(pairs[a][b].value > 1e-12)

    triples = [
        t for t in itertools.combinations(names, 3) if all(b in pairs[a] for a, b in itertools.combinations(t, 2))
    ]
    turns = [turn for a, b, c in triples for turn in ((a, b, c), (a, c, b))]
    return {
        "pairs": pairs,
        "mean": means,
        "overall": {name: overall(name) for name in means},
        "order": sorted(means, key=lambda name: (-means[name], name)),
        "triples": len(triples),
        "cycles": [[a, b, c] for a, b, c in turns if beats(a, b) and beats(b, c) and beats(c, a)],
    }


def likeness(board: Board) -> dict[str, list[dict[str, Any]]]:
    """How much more alike each two authors' work is than each one's is to the others', over domains."""

    def plan(history: History) -> list[str]:
        return words(history.entry.designs[-1].plan) if history.entry else []

    def code(history: History) -> list[str]:
        return re.findall(r"[A-Za-z_]\w*", history.environment.source)

    def over_domains(alike: Callable[[list[list[History]]], Floats | None]) -> list[dict[str, Any]]:
        found = []
        for domain in board.domains:
            work = {a: [h for h in board.scored if (h.author, h.domain) == (a, domain)] for a in board.authors}
            authors = [author for author in work if work[author]]
            if len(authors) > 1 and (matrix := alike([work[author] for author in authors])) is not None:
                found.append((authors, matrix))
        return _by_pair(found)

    def cosines(terms: Callable[[History], list[str]]) -> Callable[[list[list[History]]], Floats | None]:
        def alike(groups: list[list[History]]) -> Floats | None:
            documents = [[term for history in group for term in terms(history)] for group in groups]
            return tfidf_cosines(documents) if all(documents) else None

        return alike

    trajectories = [(board.solvers, r.trajectories) for r in board.rounds if r.trajectories is not None]
    return {
        "plans": over_domains(cosines(plan)),
        "code": over_domains(cosines(code)),
        "sizes": over_domains(_size_ratios),
        "trajectories": _by_pair(trajectories) if len(board.solvers) > 1 else [],
    }


def _size_ratios(groups: list[list[History]]) -> Floats:
    """The smaller over the larger of two authors' mean lines of code, and likewise of their hints' words."""
    sizes = np.array(
        [
            np.mean(
                [[len(h.environment.source.splitlines()), len(h.environment.hint.split())] for h in group],
                axis=0,
            )
            for group in groups
        ]
    )
    ratios: Floats = (np.minimum(sizes[:, None], sizes[None]) / np.maximum(sizes[:, None], sizes[None])).mean(axis=2)
    return ratios


def _by_pair(matrices: Sequence[tuple[Sequence[str], Floats]]) -> list[dict[str, Any]]:
    samples: defaultdict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for names, matrix in matrices:
        excess = centred(matrix)
        for i, j in itertools.combinations(range(len(names)), 2):
            samples[names[i], names[j]].append((min(1.0, matrix[i, j]), excess[i, j]))
    return [
        {
            "pair": pair,
            "raw": bounded_mean([raw for raw, _ in values], 0, 1),
            "centred": bounded_mean([c for _, c in values], -1, 1),
        }
        for pair, values in samples.items()
    ]


def who_is_helped(board: Board, strongest_first: Sequence[str]) -> dict[str, Any]:
    """Harm by the tiers of author and solver, and how soon a hinted failure came. Tiers are thirds by solve."""
    labels = _TIERS.get(min(3, len(strongest_first)), ())
    tiers = {
        label: [
            name for place, name in enumerate(strongest_first) if place * len(labels) // len(strongest_first) == tier
        ]
        for tier, label in enumerate(labels)
    }

    def harm(authors: list[str], solvers: list[str]) -> Any:
        written = np.array([history.author in authors for history in board.scored], dtype=bool)
        return board.grid.only(written, [board.solvers.index(name) for name in solvers]).harm()

    broken = (board.grid.plain == 1) & (board.grid.second == 0)
    return {
        "tiers": tiers,
        "harm": {a: {s: harm(tiers[a], tiers[s]) for s in tiers} for a in tiers},
        "broken_pairs": int(broken.sum()),
        "median_actions": {
            "unhinted_win": float(np.median(board.turns.plain[broken])) if broken.any() else None,
            "hinted_failure": float(np.median(board.turns.second[broken])) if broken.any() else None,
        },
    }


def how_much_revised(histories: Sequence[History]) -> dict[str, Any]:
    """What an author's countermoves came to, and the mean share of its code's lines and hints' words changed."""
    ends = [(history.rounds[0].environment, history.environment) for history in histories if history.revisions]

    def changed(pairs: list[tuple[list[str], list[str]]]) -> float | None:
        shares = [1 - difflib.SequenceMatcher(None, old, new, autojunk=False).ratio() for old, new in pairs]
        return statistics.fmean(shares) if shares else None

    return {
        "fates": dict(sorted(Counter(r.fate for history in histories for r in history.revisions).items())),
        "code_changed": changed([(old.source.splitlines(), new.source.splitlines()) for old, new in ends]),
        "hint_changed": changed([(old.hint.split(), new.hint.split()) for old, new in ends]),
    }
