"""Writes what authors made into the run folder, in the pack format. The journal holds all of it too."""

from collections.abc import Collection, Iterable, Sequence

import msgspec

from sparring.play.environment import FILES, Environment, environment_files
from sparring.protocols.duel.records import Design, Entry, Review, Revision
from sparring.run_files import RunFiles

PACK, DRAFTS, NOTES = "environments", "drafts", "notes.md"


def save_work(
    folder: RunFiles,
    author: str,
    entry: Entry | None,
    revisions: Sequence[Revision],
    first: Environment | None,
    kept: Environment | None,
) -> None:
    """`kept` goes into the pack. Every other version, from the first draft on, goes under `drafts`."""
    versions: list[tuple[str, Environment | None, str]] = []
    for number, design in enumerate(entry.designs if entry else (), 1):
        assert entry
        for attempt, draft in enumerate(design.drafts, 1):
            failures = "\n\n".join(f"{problem.check}: {problem.detail}" for problem in draft.problems)
            notes = _design_notes(design, Checks=failures or "Passed.")
            versions.append((f"design-{number}.{attempt}", entry.version(design, draft), notes))
        if not design.drafts:
            versions.append((f"design-{number}", None, _design_notes(design)))
    if first and not entry:
        versions.append(("original", first, ""))
    for number, revision in enumerate(revisions, 1):
        notes = _notes(
            Outcome=f"{revision.fate}\n\n{revision.reason}",
            Analysis=revision.analysis,
            Reviews=_reviews(revision.reviews),
        )
        versions.append((f"countermove-{number}", revision.proposed, notes))

    name = entry.slot.name if entry else first.name if first else ""
    story = [notes for label, _, notes in versions[-len(revisions) - 1 :] if notes]
    if kept:
        _write(folder, f"{PACK}/{name}", author, kept, "\n".join(story))
    for label, environment, notes in versions:
        if environment != kept or not kept:
            _write(folder, f"{DRAFTS}/{name}/{label}", author, environment, notes)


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


def _design_notes(design: Design, **more: str) -> str:
    outcome = f"{design.fate}\n\n{design.reason}"
    return _notes(
        Plan=design.plan,
        Hint=design.hint,
        Feasibility=design.feasibility,
        **more,
        Reviews=_reviews(design.reviews),
        Outcome=outcome,
    )


def _reviews(reviews: Sequence[Review]) -> str:
    return "\n\n".join(f"By {review.model}:\n\n{review.reasons}" for review in reviews)


def _notes(**parts: str) -> str:
    return "\n".join(f"## {title}\n\n{text.strip()}\n" for title, text in parts.items() if text.strip())
