"""A duel's findings and doubts, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparring.protocols.duel.scores import Plays
from sparring.protocols.duel.settings import Authoring
from sparring.protocols.duel.story import Story
from sparring.report.sections import percent
from sparring.report.sentences import listed, precision_reached
from sparring.report.standings import Standing
from sparring.text import count_of, shorten

_HEADLINES = (
    ("difficulty", "difficulty, among the authors", "% failed"),
    ("lift", "hints, among the authors", " points of lift"),
)
_UNSCORED = {
    "pending": "still to be written or checked",
    "dropped": "that never passed authoring",
    "rejected": "that failed the checks",
    "void": "that crashed in play",
}


def summary(data: Mapping[str, Any], labels: Mapping[str, str]) -> Iterator[str]:
    overall = data["overall"]["solve"]
    if overall is None:
        yield f"No environment has been scored.{_missing(data)}"
        yield from _unranked(data)
        return
    level = f" at level {data['level']}" * isinstance(data["level"], int)
    yield f"{count_of(len(data['solvers']), 'solver')} on {count_of(overall.n, 'environment')}{level}.{_missing(data)}"
    for measure, title, symbol in _HEADLINES:
        if places := data["rankings"][measure]:
            scores = {place.name: data["authors"][place.name][measure] for place in places}
            yield Standing(title, places, scores, labels, "environment", symbol=symbol).sentence()
    yield from _unranked(data)
    if data["rankings"]["solve"]:
        yield from _counting(data, labels)
    if (hints := data["overall"])["fixed"]:
        noise = "Some of both may be chance; duel.placebo = true measures how much."
        if (placebo := data["placebo"]) and placebo["fixed"]:
            noise = f"Playing again without a hint {_turned(placebo)}."
        yield f"Hints {_turned(hints)} of plays. {noise}"
    yield from precision_reached(data["precision"])


def _unranked(data: Mapping[str, Any]) -> Iterator[str]:
    if names := data["unreviewed_authors"]:
        yield (
            f"Authors are not ranked: over a tenth of the work of {listed(names)} was turned away because no other "
            "model gave a verdict in the password review. If their replies were cut off, raise their max_tokens."
        )
    if names := data["vetoed_authors"]:
        yield (
            f"Authors are not ranked: over half of the work of {listed(names)} was turned away in the password review "
            "on the word of one rival. Read those reviews, or add models so that others can confirm or outvote it."
        )


def _counting(data: Mapping[str, Any], labels: Mapping[str, str]) -> Iterator[str]:
    """Which plays the authors' scores rest on, where that is not the usual."""
    solvers, authors, alone = data["solvers"], data["authors"], len(data["solvers"]) == 1
    if alone and (name := next(iter(solvers))) in authors:
        yield f"{name} is the only solver, so its own plays count in its scores as an author."
    if not data["left_out"]:
        return
    counts = ", ".join(f"{author['left_out']} by {name}" for name, author in authors.items() if author["left_out"])
    unscored = [name for name, author in authors.items() if author["left_out"] and not author["difficulty"]]
    yield (
        f"Authors' scores leave out {count_of(len(data['left_out']), 'environment')} that "
        f"{'nobody' if alone else 'no other solver'} has won, with the hint or without ({counts})."
        + f" That leaves no score for {listed(unscored)}."
        * bool(unscored)
    )
    rates = {name: found.value for name, solver in solvers.items() if (found := solver["solve_on_counted"])}
    leader, best = data["rankings"]["solve"][0].name, max(rates, key=rates.__getitem__, default=None)
    if best and rates[best] > rates.get(leader, 0):
        yield (
            f"The solvers' order rests on those environments: without them, {labels.get(best, best)} solves "
            f"{percent(rates[best])}% and {labels.get(leader, leader)} {percent(rates.get(leader, 0))}%."
        )


def _turned(scores: Mapping[str, Any]) -> str:
    return f"fixed {percent(scores['fixed'].value)}% and broke {percent(scores['broken'].value)}%"


def _missing(data: Mapping[str, Any]) -> str:
    """What the scores leave out, as sentences to append."""
    statuses = Counter(environment["status"] for environment in data["environments"].values())
    left_out = [f"{statuses[status]} {words}" for status, words in _UNSCORED.items() if statuses[status]]
    planned, played = (sum(s["coverage"][key] for s in data["solvers"].values()) for key in ("planned", "played"))
    environments = f" Not scored: {', '.join(left_out)}." * bool(left_out)
    return environments + f" Still missing: {planned - played:,} of {planned:,} unhinted plays." * (played < planned)


def warnings(data: Mapping[str, Any], plays: Plays) -> Iterator[str]:
    layout, admitted = plays.layout, plays.admitted
    for name, environment in data["environments"].items():
        if environment["status"] in ("rejected", "void"):
            yield f"{name} is {environment['status']} and not scored. {shorten(environment['reason'], 700)}"
        if seeds := environment["unproven_seeds"]:
            yield f"{name}: its policy loses on the seeds {seeds}, which are left out."
    for story in (story for story in admitted if story.flaws):
        flaw = story.flaws[min(story.flaws)]
        yield f"{story.name}: adaptive play stopped short of a level that fails the checks. {shorten(flaw.detail, 500)}"
    for name, solver in data["solvers"].items():
        coverage = solver["coverage"]
        if coverage["played"] < coverage["planned"]:
            low, high = map(percent, coverage["bounds"])
            yield (
                f"{name}: {coverage['played']} of {coverage['planned']} unhinted plays are in, so its pass rate on all "
                f"lies between {low}% and {high}%. Scores use the {coverage['scored']} that all solvers share."
            )
    behind = [story.name for story in admitted if story.standing < layout.rounds(story.rounds[0].environment)]
    versions = {story.name: story.rounds[-1].environment for story in admitted}
    copies = Counter(each.source for each in versions.values())
    doubts = {
        "Scored, if at all, before a countermove that is still to be made or played": behind,
        "Not scored until the slower authors catch up, so that the ranking stays balanced": [
            story.name for story in admitted if story.held_back
        ],
        "Nobody passed these without the hint": data["unsolved"],
        "These take no level, and were played as they are": [
            story.name for story in admitted if layout.settings.level and not story.level
        ],
        "Solvability is unproven, with no policy": [
            name for name, each in versions.items() if layout.wants_policy and each.policy is None
        ],
        "Identical code, which makes intervals too narrow": [n for n, e in versions.items() if copies[e.source] > 1],
    }
    yield from (f"{doubt}: {listed(names)}." for doubt, names in doubts.items() if names)
    failed = {review.model for story in plays.stories for review in story.reviews if review.set_aside == "control"}
    for model in (model for model in layout.models if model in failed):
        yield f"{layout.names[model]} approved no control in the password review, so its objections were set aside."
    yield from unreviewed(admitted, layout.settings)
    if layout.settings.rounds and admitted and not any(map(layout.reviser, versions.values())):
        yield "No countermove was made, since no environment's author is the name of a model in this run."


def unreviewed(admitted: Sequence[Story], settings: Authoring) -> Iterator[str]:
    """Warns of environments that only their authors reviewed. The first review is always the author's own."""

    def is_cleared(story: Story) -> bool:
        own, *others = story.reviews
        return any((each.valid or each.set_aside == "trial") and each.model != own.model for each in others)

    names = [story.name for story in admitted if story.reviews and not is_cleared(story)]
    if names and settings.password_review:
        yield f"No model but the author cleared these in the password review: {listed(names)}."
