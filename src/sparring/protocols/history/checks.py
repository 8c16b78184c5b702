"""Checks a world by running it. Each problem says enough for its author to repair it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from sparring.play.checks.verdict import Problem
from sparring.protocols.history.fairness import Reading, fairness, read_samples
from sparring.protocols.history.samples import Sample, can_be_marked, make_samples
from sparring.protocols.history.schedule import TIERS, Order, schedule
from sparring.protocols.history.sources import WorldError, WorldSource, call
from sparring.sandbox import Sandbox

_SAMPLES = {1: 168, 2: 168, 3: 42, 4: 2, 5: 1}  # by tier
_LEVEL, _AT_LEVEL = 6, 2  # a level that uses every dial, and its samples
_OF_OWN = 3  # further samples of each of the world's own questions
_TRIED = 14  # samples of a quick trial
_REPEATED = 12  # every twelfth is made again
_LEAST_SENSITIVITY, _MOST_GUESSED = 0.7, 0.15
_MOST_DIGITS = 12
_LABEL = re.compile(r"\[[^\[\]]*\]|\b(?:INVALID|VALID|RETRACTED|DRAFT|DRILL|DUPLICATE|NOISE|VOID)\b")


async def check_world(box: Sandbox, world: WorldSource, seed: int = 0) -> list[Problem]:
    """The world's problems, if any. A failure to run ends the check, since nothing after it could be measured."""
    streams = {tier: schedule([world.name], [tier], "check", seed) for tier in _SAMPLES}
    orders = [order for tier, count in _SAMPLES.items() for order in islice(streams[tier], count)]
    orders += islice(schedule([world.name], (), "check", seed, level=_LEVEL), _AT_LEVEL)
    check = "contract"
    try:
        own = (await call(box, world, dict[str, Any], "describe"))["questions"]
        orders += [Order(world.name, 2, name, TIERS[2], f"check/{seed}/{n}") for name in own for n in range(_OF_OWN)]
        check = "seeds"
        samples = await make_samples(box, world, orders, audited=True, measured=False)
        check = "reader"
        readings = await read_samples(box, world, samples)
        check = "determinism"
        problems = await _determinism(box, world, orders[::_REPEATED], samples[::_REPEATED])
        check = "endurance"
        problems += _runaways(await call(box, world, dict[str, int], "largest_figures", seed))
    except WorldError as error:
        return [Problem("invariants" if "State.invariant" in error.cause else check, error.cause)]
    return [*problems, *_agreement(readings), *_text(samples), *_hardness(readings)]


async def try_out(box: Sandbox, worlds: Iterable[WorldSource]) -> None:
    """Refuse a folder's world that is unsound on a few samples, before anything is written or paid for."""
    for world in worlds:
        if not world.trusted:
            orders = list(islice(schedule([world.name], [1, 2], "check"), _TRIED))
            samples = await make_samples(box, world, orders, audited=True, measured=False)
            if problem := next(_agreement(await read_samples(box, world, samples)), None):
                raise WorldError(world.name, problem.detail)


async def _determinism(box: Sandbox, world: WorldSource, orders: list[Order], samples: list[Sample]) -> list[Problem]:
    """Other processes, with other hash seeds, make the samples in another order."""
    for hash_seed in (1, 2):
        again = await make_samples(
            box, replace(world, trusted=False), orders[::-1], measured=False, hash_seed=hash_seed
        )
        if again[::-1] != samples:
            detail = (
                "The same seed gave a different sample in another process. Draw only from the rng that is passed in, "
                "never loop over a set or use hash(), id() or the clock, and keep nothing in globals or classes."
            )
            return [Problem("determinism", detail)]
    return []


def _runaways(largest: dict[str, int]) -> Iterator[Problem]:
    for noun, figure in largest.items():
        if figure >= 10**_MOST_DIGITS:
            yield Problem(
                "endurance",
                f"In a very long history with some entries left out, the {noun} grows to more than {_MOST_DIGITS} "
                "digits. Bound what compounds with a guard or a cap: a limit in draw does not hold in a what-if.",
            )


def _agreement(readings: list[Reading]) -> Iterator[Problem]:
    advice = "State and apply must depend only on the cast, the opening values and the events' own fields."
    if wrong := next((reading for reading in readings if reading.read_answer != reading.answer), None):
        found = f"the replay answers {wrong.answer!r}, but the text alone gives {wrong.read_answer!r}"
        yield Problem("reader", f"To {wrong.question!r}, {found}. {advice}")
    elif wrong := next((reading for reading in readings if not reading.same_checklist), None):
        yield Problem("checklist", f"The text alone gives other facts on the way to {wrong.question!r}. {advice}")


def _text(samples: list[Sample]) -> Iterator[Problem]:
    logs = ["\n".join(m["content"] for m in sample.messages if m["role"] == "user") for sample in samples]
    if label := next(filter(None, map(_LABEL.search, logs)), None):
        yield Problem("labels", f"The log holds the tag {label[0]!r}. Say it in a sentence, as a person would.")
    if unmarkable := next((sample for sample in samples if not can_be_marked(sample)), None):
        yield Problem("answers", f"The answer {unmarkable.answer!r} cannot be marked. Keep names and words plain.")


def _hardness(readings: list[Reading]) -> Iterator[Problem]:
    longer = [reading for reading in readings if reading.tier > 1]
    if (sensitivity := fairness(longer).sensitivity) < _LEAST_SENSITIVITY:
        yield Problem(
            "sensitivity",
            f"Only {sensitivity:.0%} of answers change when retractions and corrections are ignored, and "
            f"{_LEAST_SENSITIVITY:.0%} must. Let events have lasting effects: fewer resets, looser caps.",
        )
    for name, group in (("tier 1", [r for r in readings if r.tier == 1]), ("longer histories", longer)):
        figures = fairness(group)
        if (guessed := max(figures.commonest_guess, figures.candidate_guess)) >= _MOST_GUESSED:
            common = [answer for answer, _ in Counter(reading.answer for reading in group).most_common(3)]
            yield Problem(
                "guessing",
                f"Guessing scores {guessed:.0%} in {name}, and must stay under {_MOST_GUESSED:.0%}; common answers "
                f"are {common}. Widen the range of the numbers, or give small counters 'ask': False.",
            )
