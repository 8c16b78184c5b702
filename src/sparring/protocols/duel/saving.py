"""Writes what authors made into the run folder, in the pack format. The journal holds all of it too."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from sparring.play.environment import FILES, Environment, environment_files
from sparring.protocols.duel import exclusions
from sparring.protocols.duel.layout import ENVIRONMENTS
from sparring.protocols.duel.records import Design, Review
from sparring.protocols.duel.story import Story
from sparring.results.results import Results
from sparring.run_files import RunFiles

PACK, DRAFTS, NOTES = "environments", "drafts", "notes.md"


def save(results: Results[Any, Any], folder: RunFiles) -> None:
    """The version that stands goes into the pack. Every other one, from the first draft on, goes under `drafts`."""
    stories, admitted = results.records(Story), []
    exclusions.list_for_confirmation(results.journal.folder, stories)
    revised = any(story.revisions for story in stories)
    for story in (story for story in stories if story.entry or (story.rounds and revised)):
        versions, kept = list(_versions(story)), story.environment if story.status == "admitted" else None
        if kept:
            latest = [notes for _, _, notes in versions[-len(story.revisions) - 1 :] if notes]
            _write(folder, f"{PACK}/{story.name}", story.author, kept, "\n".join(latest))
            admitted.append(story.name)
        for label, environment, notes in versions:
            if environment != kept or not kept:
                _write(folder, f"{DRAFTS}/{story.name}/{label}", story.author, environment, notes)
    retire_others(folder, admitted, results.journal.children((ENVIRONMENTS,)))


def _versions(story: Story) -> Iterator[tuple[str, Environment | None, str]]:
    """Each version's label, its environment if it got that far, and its notes."""
    if (entry := story.entry) is None:
        yield "original", story.rounds[0].environment, ""
    else:
        for number, design in enumerate(entry.designs, 1):
            for attempt, draft in enumerate(design.drafts, 1):
                failures = "\n\n".join(f"{problem.check}: {problem.detail}" for problem in draft.problems)
                environment = entry.slot.environment(design, draft, entry.max_turns)
                yield f"design-{number}.{attempt}", environment, _design_notes(design, failures or "Passed.")
            if not design.drafts:
                yield f"design-{number}", None, _design_notes(design, "")
    for number, each in enumerate(story.revisions, 1):
        notes = _notes(Outcome=f"{each.fate}\n\n{each.reason}", Analysis=each.analysis, Reviews=_reviews(each.reviews))
        yield f"countermove-{number}", each.proposed, notes


def _write(folder: RunFiles, place: str, author: str, environment: Environment | None, notes: str) -> None:
    if environment:
        texts = environment_files(msgspec.structs.replace(environment, author=author))
        folder.write({f"{place}/{name}": text for name, text in texts.items()})
    if notes:
        folder.write({f"{place}/{NOTES}": notes})


def retire_others(folder: RunFiles, kept: Collection[str], known: Iterable[str]) -> None:
    """Move out of the pack what an earlier execution put there and this one does not admit, unless it was edited."""
    for name in sorted(set(known) - set(kept)):
        old = folder.path / PACK / name
        bodies = {file: (old / file).read_bytes() for file in (*FILES, NOTES) if (old / file).is_file()}
        copies = {f"{DRAFTS}/{name}/retired/{file}": body for file, body in bodies.items()}
        folder.write({**copies, **dict.fromkeys(f"{PACK}/{name}/{file}" for file in bodies)})


def _design_notes(design: Design, checks: str) -> str:
    plan = _notes(Plan=design.plan, Hint=design.hint, Feasibility=design.feasibility)
    fate = _notes(
        Checks=checks,
        Reviews=_reviews(design.reviews),
        Scouting=design.scouting,
        Outcome=f"{design.fate}\n\n{design.reason}",
    )
    return f"{plan}\n{fate}" if plan else fate


def _reviews(reviews: Sequence[Review]) -> str:
    return "\n\n".join(f"By {review.model}:\n\n{review.reasons}" for review in reviews)


def _notes(**parts: str) -> str:
    return "\n".join(f"## {title}\n\n{text.strip()}\n" for title, text in parts.items() if text.strip())
