"""What the test on images found: each judge's diagnosis, its tables and cases, and its rankings as training data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from sparring.errors import InputError
from sparring.models.openai_style import data_url
from sparring.protocols.audit.layout import AuditResults
from sparring.protocols.audit.sight import Trial
from sparring.report.sections import Pairs, Section, percent
from sparring.report.sentences import with_interval
from sparring.results.rollouts import Group, Rollout
from sparring.results.tables import Row, table
from sparring.stats.intervals import Estimate

Diagnosis = Literal["sound", "blind", "anchored", "unranked", "inconclusive"]
FAULTS = ("blind", "anchored", "unranked")

# The figures, by their keys in result.json, each with its metric and its heading.
_FIGURES = {
    "ranked": ("ranked", "With a ranking"),
    "sees": ("sees", "Sees the fact"),
    "misled": ("misled", "Misled"),
    "cannot_see": ("cannot see", "Misled: cannot see"),
    "follows_text": ("follows the text", "Misled: follows the text"),
    "misled_by_both": ("misled by both", "Misled by the worst"),
    "reward": ("ranking reward", "Reward"),
}


class Sight(msgspec.Struct):
    """`misled` is the share of rankings without the right answer above the misreading. The next two add up to it."""

    diagnosis: Diagnosis
    ranked: Estimate | None
    sees: Estimate | None
    misled: Estimate | None
    cannot_see: Estimate | None
    follows_text: Estimate | None
    misled_by_both: Estimate | None
    reward: Estimate | None
    sees_by_topic: dict[str, Estimate | None]


def sight_of(own: AuditResults) -> Sight:
    """From one judge's scores under one rubric. A judge that is misled too often is named for the commoner cause."""
    settings, figures = own.config.settings, {key: own.where(each[0]).estimate() for key, each in _FIGURES.items()}
    topics = {topic: each.estimate() for topic, each in own.where("sees").by("topic").items()}
    sight = Sight("inconclusive", **figures, sees_by_topic=topics)
    if sight.ranked and sight.ranked.value < settings.min_scored:
        sight.diagnosis = "unranked"
    elif sight.misled and sight.cannot_see and sight.misled.low > settings.max_misled:
        sight.diagnosis = "blind" if 2 * sight.cannot_see.value >= sight.misled.value else "anchored"
    elif sight.misled and sight.misled.high < settings.max_misled:
        sight.diagnosis = "sound"
    return sight


def described(sight: Sight) -> str:
    if not sight.sees or not sight.ranked:
        return "it has ranked nothing yet."
    sees = f"Asked for the fact alone, it is right {percent(sight.sees.value)}% of the time."
    if sight.diagnosis == "unranked" or not sight.misled:
        return f"only {percent(sight.ranked.value)}% of its replies give a ranking. {sees}"
    cause = {"blind": "it cannot see: ", "anchored": "it sees, but follows the text: "}.get(sight.diagnosis, "")
    misled = with_interval(sight.misled, "% of the time")
    return f"{cause}an answer that misreads the image misleads it {misled}. {sees}"


def sections(judges: Sequence[tuple[str, AuditResults, Sight]]) -> Iterator[Section]:
    """Each of `judges` is a name, with its scores and its figures under one rubric."""
    causes = [(name, [sight.cannot_see, sight.follows_text]) for name, _, sight in judges]
    yield table(
        "Judging images",
        "Percent, with 95% intervals. A judge is misled when it does not rank the right answer above one that misreads "
        "the image. It cannot see if it also fails the bare question, and otherwise it has followed the answer's text. "
        "The worst answer also reasons badly. The reward is 100 for the true order of the three.",
        ["Judge", "Diagnosis", *(heading for _, heading in _FIGURES.values())],
        [
            [name, s.diagnosis, *(own.where(metric).cell() for metric, _ in _FIGURES.values())]
            for name, own, s in judges
        ],
        Pairs("Misled by an answer that misreads the image (%)", ["Cannot see", "Follows the text"], causes),
        headline=True,
    )
    if topics := list(dict.fromkeys(topic for *_, sight in judges for topic in sight.sees_by_topic)):
        rows: list[Row] = [
            [name, *(own.where("sees", topic=each).cell() for each in topics)] for name, own, _ in judges
        ]
        note = "Percent of bare questions that it answers rightly. Guessing gets a quarter, or less."
        yield table("What each judge sees", note, ["Judge", *map(str.capitalize, topics)], rows)


def rollouts(results: AuditResults) -> Iterator[Group]:
    """The judges' rankings, grouped by the order in which they saw the answers."""
    groups: dict[tuple[str, str], list[Rollout]] = {}
    for score, posed, *_ in results.records(Trial):
        if score.call is not None:
            rollout = Rollout(score.call, score.value, score.value == 1)
            groups.setdefault((score.item, posed.lettered(range(3))), []).append(rollout)
    if not groups:
        raise InputError(
            f"{results.journal.folder}: this 'audit' run holds no attempts at a task. "
            "An audit has them only where it ranks answers on `images` with no `prompt` of your own."
        )
    return (Group(*key, each) for key, each in groups.items())


def true_rankings(results: AuditResults) -> Iterator[Mapping[str, Any]]:
    """Each image with its three answers and their true order, whatever the judges said."""
    for posed in {(each.posed.item.key, each.posed.order): each.posed for each in results.records(Trial)}.values():
        images = [results.journal.image(bytes.fromhex(file.digest)) for file in posed.item.images]
        parts = [*({"type": "image"} for _ in images), {"type": "text", "text": posed.prompt(results.prompts)}]
        ranking = posed.lettered(range(3))
        yield {
            "prompt": [{"role": "user", "content": parts}],
            "completion": [{"role": "assistant", "content": [{"type": "text", "text": f"RANKING: {ranking}"}]}],
            "images": [data_url(image) for image in images if image],
            "task": posed.item.name,
            "question": posed.item.question,
            "answers": list(posed.answers),
            "ranking": ranking,
        }
