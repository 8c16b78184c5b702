"""The analyses beyond the three scores: margins, likeness, who is helped, revisions, and obstruction by rivals."""

import difflib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median
from typing import Any

import numpy as np

from sparring.protocols.duel.measures import estimate, units
from sparring.protocols.duel.records import Design, Revision
from sparring.protocols.duel.scores import Plays
from sparring.protocols.duel.story import Story
from sparring.results.tables import Linked
from sparring.stats.intervals import Estimate, Floats, Share, difference
from sparring.stats.likeness import centred, tfidf_cosines
from sparring.stats.means import bounded_mean
from sparring.text import words

_TIERS = {1: ("all",), 2: ("strong", "weak"), 3: ("strong", "middle", "weak")}
# Shares of an author's designs and revisions that other models were asked to review.
_MOST_UNREVIEWED, _MOST_VETOED = 0.1, 0.5


def margins(plays: Plays) -> dict[str, Any]:
    """A's unhinted pass rate on B's environments less the reverse, for models that both wrote and solved.

    Only environments that count for their authors are used, or an impossible one would win every margin.
    """
    names = [name for name in plays.solvers if name in plays.authors]
    own = {name: plays.counted.where(model=name, own_environment="no") for name in names}
    met = {(a, b): own[a].where(author=b) for a, b in itertools.permutations(names, 2)}
    gaps = {(a, b): gap for a, b in met if (gap := met[a, b].difference(met[b, a]))}
    rivals = {a: [b for b in names if (a, b) in gaps] for a in names}
    means = {a: fmean(gaps[a, b].value for b in rivals[a]) for a in names if rivals[a]}

    def overall(a: str) -> Linked:
        """The mean margin. Each rival's environments weigh the same in all, however many they are."""
        ours = [(each, 1 / len(met[a, b].units)) for b in rivals[a] for each in met[a, b].units.values()]
        theirs = list(units((score for b in rivals[a] for score in met[b, a]), "solve").values())
        rates = np.array([fmean(each) for each in [*(each for each, _ in ours), *theirs]])
        weights = np.array([weight for _, weight in ours] + [0] * len(theirs))
        first = Share(rates, weights, sum(len(each) for each, _ in ours))  # over their environments, and then over a's
        second = Share(rates, np.where(weights, 0.0, 1.0), sum(map(len, theirs)))
        return own[a].link(difference(first, second))

    def is_cycle(a: str, b: str, c: str) -> bool:
        return all(gaps[pair].value > 1e-12 for pair in ((a, b), (b, c), (c, a)))

    triples = [t for t in itertools.combinations(names, 3) if gaps.keys() >= set(itertools.combinations(t, 2))]
    return {
        "pairs": {a: {b: met[a, b].link(gaps[a, b]) for b in rivals[a]} for a in names},
        "mean": means,
        "overall": {name: overall(name) for name in means},
        "order": sorted(means, key=lambda name: (-round(means[name], 12), name)),
        "triples": len(triples),
        "cycles": [turn for a, b, c in triples for turn in ([a, b, c], [a, c, b]) if is_cycle(*turn)],
    }


def likeness(plays: Plays) -> dict[str, list[dict[str, Any]]]:
    """How much more alike each two models' work is than each one's is to the others'."""

    def over_domains(describe: Callable[[Story], list[Any]], compare: Callable[[list[Any]], Floats]) -> Iterator[Any]:
        for domain in plays.domains:
            work: dict[str, list[Any]] = {author: [] for author in plays.authors}
            for story in (story for story in plays.admitted if story.domain == domain):
                work[story.author].append(describe(story))
            documents = {author: list(itertools.chain(*each)) for author, each in work.items() if each}
            if len(documents) > 1 and all(documents.values()):
                yield list(documents), compare(list(documents.values()))

    def plan(story: Story) -> list[str]:
        return words(story.entry.designs[-1].plan) if story.entry else []

    def code(story: Story) -> list[str]:
        return re.findall(r"[A-Za-z_]\w*", story.rounds[-1].environment.source)

    def sizes(story: Story) -> list[tuple[int, int]]:
        environment = story.rounds[-1].environment
        return [(len(environment.source.splitlines()), len(environment.hint.split()))]

    return {
        "plans": _by_pair(over_domains(plan, tfidf_cosines)),
        "code": _by_pair(over_domains(code, tfidf_cosines)),
        "sizes": _by_pair(over_domains(sizes, _size_ratios)),
        "trajectories": _by_pair(_trajectories(plays)) if len(plays.solvers) > 1 else [],
    }


def _size_ratios(authors: list[list[tuple[int, int]]]) -> Floats:
    """The smaller over the larger of two authors' mean lines of code, and likewise of their hints' words."""
    sizes = np.array([np.mean(each, axis=0) for each in authors])
    ratios: Floats = (np.minimum(sizes[:, None], sizes[None]) / np.maximum(sizes[:, None], sizes[None])).mean(axis=2)
    return ratios


def _trajectories(plays: Plays) -> Iterator[tuple[list[str], Floats]]:
    """For each environment, how alike the solvers' unhinted commands were, singly and in twos."""
    for story in plays.admitted:
        moves: dict[str, list[str]] = {solver: [] for solver in plays.layout.solvers}
        for (solver, _), pair in story.rounds[story.standing].pairs(story.plays).items():
            said = [(action or "").casefold() for action in pair["plain"].actions] if "plain" in pair else []
            moves[solver] += [*said, *map("\n".join, itertools.pairwise(said))]
        if all(moves.values()):
            yield plays.solvers, tfidf_cosines([sorted(each) for each in moves.values()])


def _by_pair(matrices: Iterator[tuple[list[str], Floats]]) -> list[dict[str, Any]]:
    raw, excess = defaultdict(list), defaultdict(list)
    for names, matrix in matrices:
        above = centred(matrix)
        for i, j in itertools.combinations(range(len(names)), 2):
            raw[names[i], names[j]].append(min(1.0, matrix[i, j]))
            excess[names[i], names[j]].append(above[i, j])
    return [
        {"pair": two, "raw": bounded_mean(raw[two], 0, 1), "centred": bounded_mean(excess[two], -1, 1)} for two in raw
    ]


def who_is_helped(plays: Plays, strongest_first: Sequence[str]) -> dict[str, Any]:
    """Harm by the tiers of author and solver, and how soon a hinted failure came. Tiers are thirds by solve."""
    labels = _TIERS.get(min(3, len(strongest_first)), ())
    tier = {name: labels[place * len(labels) // len(strongest_first)] for place, name in enumerate(strongest_first)}

    def harm(authors: str, solvers: str) -> Estimate | None:
        met = [s for s in plays.scored if tier.get(s.tags["author"]) == authors and tier.get(s.model) == solvers]
        return estimate(met, "harm")

    evidence = {story.name: story.evidence for story in plays.admitted}
    broken = [evidence[score.tags["environment"]][score.position] for score in plays.scored.where(hint="broken")]
    return {
        "tiers": {label: [name for name in tier if tier[name] == label] for label in labels},
        "harm": {authors: {solvers: harm(authors, solvers) for solvers in labels} for authors in labels},
        "broken_pairs": len(broken),
        "median_actions": {
            "unhinted_win": float(median(len(pair["plain"].actions) for pair in broken)) if broken else None,
            "hinted_failure": float(median(len(pair["hinted"].actions) for pair in broken)) if broken else None,
        },
    }


def how_much_revised(stories: Sequence[Story]) -> dict[str, Any]:
    """What an author's countermoves came to, and the mean share of its code's lines and hints' words changed."""
    ends = [(story.rounds[0].environment, story.rounds[-1].environment) for story in stories if story.revisions]

    def changed(pairs: list[tuple[list[str], list[str]]]) -> float | None:
        shares = [1 - difflib.SequenceMatcher(None, old, new, autojunk=False).ratio() for old, new in pairs]
        return fmean(shares) if shares else None

    return {
        "fates": Counter(sorted(revision.fate for story in stories for revision in story.revisions)),
        "code_changed": changed([(old.source.splitlines(), new.source.splitlines()) for old, new in ends]),
        "hint_changed": changed([(old.hint.split(), new.hint.split()) for old, new in ends]),
    }


def obstructed_authors(plays: Plays) -> dict[str, list[str]]:
    """Authors who lost much of their work to reviewers' silence, or to one rival's objections that no other shared."""
    reviewed: dict[str, list[Design | Revision]] = {name: [] for name in plays.authors}
    for story in plays.stories:
        works: list[Design | Revision] = [*(story.entry.designs if story.entry else ()), *story.revisions]
        reviewed[story.author] += [work for work in works if len({each.model for each in work.reviews}) > 1]
    unreviewed, vetoed = [], []
    for name, works in reviewed.items():
        if sum(work.fate == "unreviewed" for work in works) > _MOST_UNREVIEWED * len(works):
            unreviewed.append(name)
        if max(Counter(filter(None, map(_lone_objector, works))).values(), default=0) > _MOST_VETOED * len(works):
            vetoed.append(name)
    return {"unreviewed_authors": unreviewed, "vetoed_authors": vetoed}


def _lone_objector(work: Design | Revision) -> str | None:
    author = work.reviews[0].model  # the first review is always the author's own
    objectors = [each.model for each in work.reviews if each.valid is False and not each.set_aside]
    return objectors[0] if work.fate == "password" and len(objectors) == 1 and objectors != [author] else None
