"""How often replaying finds the class of a planted mistake, and how often a decoy is matched by chance.

Run: python benchmarks/history_failures.py [SAMPLES_A_TIER]. The answers are a program's, not a model's.
"""

import asyncio
import sys
from itertools import islice

from sparring.protocols.history.causes import explain
from sparring.protocols.history.samples import make_samples, read
from sparring.protocols.history.schedule import TIERS, schedule
from sparring.protocols.history.simulator.mistakes import MISTAKES
from sparring.protocols.history.sources import installed
from sparring.sandbox import Sandbox


async def main(count: int) -> None:
    print("tier  wrong answers  explained  right class  decoys matched")
    async with Sandbox() as box:
        for tier in TIERS:
            found = []
            for seed, order in enumerate(islice(schedule(list(installed()), [tier]), count)):
                world = installed()[order.world]
                (sample,) = await make_samples(box, world, [order])
                answers = {mistake: await read(box, world, sample.messages, mistake, seed) for mistake in MISTAKES}
                wrong = {mistake: given for mistake, given in answers.items() if given and given != sample.answer}
                causes = await explain(box, world, sample, list(wrong.values()))
                found += [
                    (cause.failure is not None, cause.failure == MISTAKES[mistake], cause.decoy_matched)
                    for mistake, cause in zip(wrong, causes, strict=True)
                ]
            shares = (sum(column) / len(found) for column in zip(*found, strict=True))
            print(f"{tier:4}  {len(found):13}", *(f"{share:11.0%}" for share in shares))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 42))
