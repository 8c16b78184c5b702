"""Makes a run's samples and freezes them, a few at a time, before the first question is asked."""

import asyncio
import functools
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.protocols.history import layout
from sparring.protocols.history.layout import FACTS, SAMPLES, HistoryConfig, Slot
from sparring.protocols.history.records import Facts
from sparring.protocols.history.sample_file import digest_of, prompt_digest, sample_at
from sparring.protocols.history.samples import Sample, make_samples, read
from sparring.protocols.history.schedule import Order, schedule
from sparring.protocols.history.sources import WorldError, WorldSource
from sparring.sandbox import Sandbox

_BATCH_EVENTS, _LARGEST_BATCH = 20_000, 200


class Task(NamedTuple):
    """A frozen sample, without its log."""

    slot: Slot
    facts: Facts

    @property
    def name(self) -> str:
        """A sample's id says how it was drawn, and its digest that the world has not changed since."""
        return f"{self.facts.id}.{self.facts.digest[:6]}"

    @property
    def asked_as(self) -> str:
        """The key under which its calls lie. It is an earlier sample's if only the answer was mended."""
        return self.facts.asked_as or self.slot.key


async def freeze_samples(run: Run, config: HistoryConfig, slots: Sequence[Slot]) -> list[Task]:
    """The samples of these slots. Offline, those that were never made are left out."""
    known = {slot.key: await run.scope(SAMPLES, slot.key).peek(Facts, FACTS) for slot in slots}
    wanted = [slot for slot in slots if run.live and not known[slot.key]]
    taken = {facts.asked_as or key for key, facts in known.items() if facts}
    earlier = await _former_prompts(run, config, taken) if wanted else {}
    await run.advance(SAMPLES, len(slots) - len(wanted), len(slots))
    async for slot, made in samples_of(run.sandbox, config, wanted):
        home = run.scope(SAMPLES, slot.key)
        sample = await home.freeze(made)
        shared = earlier.pop(prompt_digest(sample), "") if earlier else ""
        new = Facts(sample.id, digest_of(sample), sample.world, sample.family, sample.events, shared, sample.depth)
        known[slot.key] = await home.freeze(new, FACTS)
        await run.advance(SAMPLES, done=1)
        await asyncio.sleep(0)  # lets progress show, and Ctrl-C through
    return [Task(slot, facts) for slot in slots if (facts := known[slot.key])]


async def note_samples(run: Run, config: HistoryConfig, tasks: Sequence[Task]) -> None:
    """Hand the run's samples to its report. Verifying reads each one's answer again from its text alone."""
    worlds = layout.worlds(config.sources)
    for task in map(run.note, tasks):
        await run.verify(functools.partial(_fault, run, task, worlds.get(task.facts.world)))


async def _fault(run: Run, task: Task, world: WorldSource | None) -> str | None:
    sample = await run.scope(SAMPLES, task.slot.key).peek(Sample)
    if sample is None or digest_of(sample) != task.facts.digest:
        return f"{task.facts.id}: the stored sample is missing, or has changed."
    try:
        if world and (answer := await read(run.sandbox, world, sample.messages)) != sample.answer:
            return f"{sample.id}: its answer is {sample.answer!r}, but its text gives {answer!r}."
    except WorldError as error:
        return f"{sample.id}: cannot be read again: {error.cause}"
    return None


async def _former_prompts(run: Run, config: HistoryConfig, taken: set[str]) -> dict[str, str]:
    """For each prompt that has left the user's file, the key under which it was asked, unless a sample has that key."""
    keys: dict[str, str] = {}
    for digest in config.sources.former:
        facts = await run.scope(SAMPLES, digest).peek(Facts, FACTS)
        if facts and (key := facts.asked_as or digest) not in taken:
            keys.setdefault(prompt_digest(await frozen_sample(run, digest)), key)
    return keys


async def frozen_sample(run: Run, key: str) -> Sample:
    if (sample := await run.root().scope(SAMPLES, key).peek(Sample)) is None:
        raise Missing(f"the sample {key} is not in the journal")
    return sample


async def samples_of(
    box: Sandbox | None, config: HistoryConfig, slots: Sequence[Slot], measured: bool = True
) -> AsyncIterator[tuple[Slot, Sample]]:
    """A file's rows, or what `sparring generate --split test --tier T` writes with the run's seed and worlds."""
    if config.sources.file:
        for slot in slots:
            assert slot.row
            yield slot, sample_at(Path(config.sources.file), slot.row)
        return
    worlds = layout.worlds(config.sources)
    for (name, _, _), ordered in _orders(config, slots).items():
        size = min(_LARGEST_BATCH, 1 + _BATCH_EVENTS // ordered[0][1].cost)
        for start in range(0, len(ordered), size):
            batch = ordered[start : start + size]
            made = await make_samples(box, worlds[name], [order for _, order in batch], measured=measured)
            for (slot, _), sample in zip(batch, made, strict=True):
                yield slot, sample


def _orders(config: HistoryConfig, slots: Sequence[Slot]) -> dict[tuple[str, int, int], list[tuple[Slot, Order]]]:
    """By world, tier and level."""
    grouped = defaultdict(list)
    worlds, min_depth = list(config.sources.worlds), config.settings.min_depth
    for tier, level in sorted({(slot.tier, slot.level) for slot in slots}):
        wanted = {slot.number: slot for slot in slots if (slot.tier, slot.level) == (tier, level)}
        tiers = [] if level else [tier]
        stream = schedule(worlds, tiers, "test", config.seed, min_depth=min_depth, level=level or None)
        for number, order in enumerate(itertools.islice(stream, max(wanted) + 1)):
            if number in wanted:
                grouped[order.world, tier, level].append((wanted[number], order))
    return grouped
