"""Measures whether samples are fair and hard: can they be read, do amendments matter, does guessing pay."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sparring.protocols.history.samples import Sample
from sparring.protocols.history.sources import WorldError, WorldSource, call
from sparring.sandbox import Sandbox

_FIGURE = re.compile(r"#?-?\d+")


class Reading(NamedTuple):
    """What the text-only reader made of one sample. It keeps none of the log, so thousands fit in memory."""

    id: str
    world: str
    tier: int
    family: str
    events: int
    invalid_events: int
    question: str
    answer: str
    read_answer: str
    same_checklist: bool
    sensitive: bool


class Fairness(NamedTuple):
    """Shares over some samples. Both guessers know those samples' answers, which flatters them in a small set."""

    samples: int
    agreement: float
    invalid_share: float
    sensitivity: float
    commonest_guess: float
    candidate_guess: float


async def read_samples(box: Sandbox | None, world: WorldSource, samples: Sequence[Sample]) -> list[Reading]:
    """The reader gets the messages alone, and the comparison is made here, outside the sandbox."""
    solutions = await call(
        box, world, list[tuple[str, list[str], str | None]], "solutions", [s.messages for s in samples]
    )
    if len(solutions) != len(samples):
        raise WorldError(world.name, f"it gave {len(solutions)} readings of {len(samples)} samples")
    return [
        Reading(
            *(sample.id, sample.world, sample.tier, sample.family, sample.events, sample.invalid_events),
            question=sample.question,
            answer=sample.answer,
            read_answer=answer,
            same_checklist=checklist == sample.checklist,
            sensitive=credulous not in (None, sample.answer),
        )
        for sample, (answer, checklist, credulous) in zip(samples, solutions, strict=True)
    ]


def fairness(readings: Sequence[Reading]) -> Fairness:
    """The figures for a set of samples, which must not be empty."""
    families = defaultdict(list)
    for reading in readings:
        families[reading.family].append(reading)
    count = len(readings)
    return Fairness(
        samples=count,
        agreement=sum(reading.read_answer == reading.answer for reading in readings) / count,
        invalid_share=sum(reading.invalid_events for reading in readings) / sum(r.events for r in readings),
        sensitivity=sum(reading.sensitive for reading in readings) / count,
        commonest_guess=sum(max(Counter(r.answer for r in group).values()) for group in families.values()) / count,
        candidate_guess=sum(_candidate_hits(group) for group in families.values()) / count,
    )


def _candidate_hits(family: list[Reading]) -> float:
    """Expected hits of a guesser who gets each name or verdict at even odds, as if the question named just two.

    For the figures it takes the better of two ways: the family's commonest, or any that the question names.
    """
    by_figures: defaultdict[tuple[str, ...], float] = defaultdict(float)
    copied = 0.0
    for reading in family:
        parts = reading.answer.split(", ")
        figures = tuple(part for part in parts if _FIGURE.fullmatch(part))
        odds = 0.5 ** (len(parts) - len(figures))
        by_figures[figures] += odds
        named = set(_FIGURE.findall(reading.question))
        if named.issuperset(figures):
            copied += odds / len(named) ** len(figures)
    return max(copied, *by_figures.values())
