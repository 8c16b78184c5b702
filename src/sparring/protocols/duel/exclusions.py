"""exclusions.toml: where the user confirms that an instance which the audit rejected is broken."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from sparring import files, schema
from sparring.protocols.duel.story import Story
from sparring.text import printable, shorten

FILE_NAME = "exclusions.toml"
_HEADER = """\
# Every model failed these instances, and the white-box audit rejected them. They still count.
# Look at one with `sparring play FOLDER --seed SEED`. If you agree that it is broken,
# set exclude = true, then run `sparring report` on this folder.
"""


class _Instance(msgspec.Struct):
    environment: str
    version: str
    seed: int
    exclude: bool = False


class _File(msgspec.Struct):
    instance: list[_Instance] = []


def _confirmations(folder: Path) -> dict[tuple[str, str, int], bool]:
    path = folder / FILE_NAME
    listed = schema.convert(files.read_toml(path), _File, str(path)).instance if path.exists() else []
    return {(each.environment, each.version, each.seed): each.exclude for each in listed}


def _rejected(stories: Sequence[Story]) -> Iterator[tuple[Story, tuple[str, str, int]]]:
    for story in stories:
        for seed, audit in story.audits.items():
            if audit.verdict == "rejected":
                yield story, (story.name, story.rounds[-1].environment.version(False), seed)


def excluded_instances(folder: Path, stories: Sequence[Story]) -> tuple[list[tuple[str, int]], list[str]]:
    """The instances that both the audit and the user reject, and warnings about the rest."""
    confirmed = _confirmations(folder)
    rejected = [key for _, key in _rejected(stories)]
    warnings = [
        f"{FILE_NAME}: seed {key[2]} of {key[0]} still counts, since no audit of the present plays rejects it."
        for key, exclude in confirmed.items()
        if exclude and key not in rejected
    ]
    if waiting := sum(not confirmed.get(key) for key in rejected):
        warnings += [f"The audit rejected {waiting} of the instances. They count until you confirm it in {FILE_NAME}."]
    return [(key[0], key[2]) for key in rejected if confirmed.get(key)], warnings


def list_for_confirmation(folder: Path, stories: Sequence[Story]) -> None:
    """Append new instances. What the user has written stays as it is."""
    path, listed, blocks = folder / FILE_NAME, _confirmations(folder), []
    for story, (name, version, seed) in _rejected(stories):
        if (name, version, seed) in listed:
            continue
        blocks += ["", "[[instance]]"]
        for opinion in story.audits[seed].opinions:
            replayed = "its commands won" if opinion.won else "it found no win"
            reasons = shorten(" ".join(opinion.review.reasons.split()), 600)
            blocks.append(printable(f"# {opinion.review.model} ({replayed}): {reasons}"))
        blocks.append(f'environment = {files.toml_string(name)}\nversion = "{version}"\nseed = {seed}\nexclude = false')
    if blocks:
        files.write_text(path, (files.read_text(path) if path.exists() else _HEADER) + "\n".join(blocks) + "\n")
