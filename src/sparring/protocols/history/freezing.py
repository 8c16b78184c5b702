"""Makes a run's samples and freezes them, a few at a time, before the first question is asked."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from sparring.engine.run import Run
from sparring.protocols.history import layout
from sparring.protocols.history.layout import FACTS, SAMPLES, HistoryJob, Slot
from sparring.protocols.history.records import Facts
from sparring.protocols.history.sample_file import digest_of, prompt_digest, sample_at
from sparring.protocols.history.samples import Sample, make_samples
from sparring.protocols.history.schedule import TIERS, Order, schedule
from sparring.sandbox import Sandbox

_BATCH_EVENTS, _LARGEST_BATCH = 20_000, 200


async def freeze_samples(run: Run, job: HistoryJob, slots: Sequence[Slot]) -> dict[str, str]:
    """Returns the key under which each sample's calls lie. It is an earlier one's if only its answer was mended."""
    known = {slot.key: await run.scope(SAMPLES, slot.key).peek(Facts, FACTS) for slot in slots}
    asked_as = {key: facts.asked_as or key for key, facts in known.items() if facts}
    wanted = [slot for slot in slots if slot.key not in asked_as]
    earlier = await _former_prompts(run, job, set(asked_as.values())) if wanted else {}
    await run.ledger.advance(SAMPLES, len(slots) - len(wanted), len(slots))
    async for slot, made in samples_of(run.sandbox, job, wanted):
        home = run.scope(SAMPLES, slot.key)
        sample = await home.freeze(made)
        shared = earlier.pop(prompt_digest(sample), "") if earlier else ""
        await home.freeze(
            Facts(sample.id, digest_of(sample), sample.world, sample.family, sample.events, shared), FACTS
        )
        asked_as[slot.key] = shared or slot.key
        await run.ledger.advance(SAMPLES, 1, 0)
        await asyncio.sleep(0)  # lets progress show, and Ctrl-C through
    return asked_as


async def _former_prompts(run: Run, job: HistoryJob, taken: set[str]) -> dict[str, str]:
    """For each prompt that has left the user's file, the key under which it was asked, unless a sample has that key."""
    keys: dict[str, str] = {}
    for digest in job.sources.former:
        facts = await run.scope(SAMPLES, digest).peek(Facts, FACTS)
        if facts and (key := facts.asked_as or digest) not in taken:
            keys.setdefault(prompt_digest(await frozen_sample(run, digest)), key)
    return keys


async def frozen_sample(run: Run, key: str) -> Sample:
    sample = await run.root().scope(SAMPLES, key).peek(Sample)
    assert sample, "samples are frozen before they are used"
    return sample


async def samples_of(box: Sandbox | None, job: HistoryJob, slots: Sequence[Slot]) -> AsyncIterator[tuple[Slot, Sample]]:
    """A file's rows, or what `sparring generate --split test --tier T` writes with the run's seed and worlds."""
    if job.sources.file:
        for slot in slots:
            assert slot.row
            yield slot, sample_at(Path(job.sources.file), slot.row)
        return
    worlds = layout.worlds(job.sources)
    for (name, tier), ordered in _orders(job, slots).items():
        size = min(_LARGEST_BATCH, _BATCH_EVENTS // TIERS[tier])
        for start in range(0, len(ordered), size):
            batch = ordered[start : start + size]
            made = await make_samples(box, worlds[name], [order for _, order in batch])
            for (slot, _), sample in zip(batch, made, strict=True):
                yield slot, sample


def _orders(job: HistoryJob, slots: Sequence[Slot]) -> dict[tuple[str, int], list[tuple[Slot, Order]]]:
    """By world and tier."""
    grouped = defaultdict(list)
    for tier in sorted({slot.tier for slot in slots}):
        wanted = {slot.number: slot for slot in slots if slot.tier == tier}
        stream = schedule(list(job.sources.worlds), [tier], "test", job.config.seed)
        for number, order in enumerate(itertools.islice(stream, max(wanted) + 1)):
            if number in wanted:
                grouped[order.world, tier].append((wanted[number], order))
    return grouped
