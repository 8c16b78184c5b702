"""The two sandbox back ends side by side: what each costs, and whether they give the same results.

python benchmarks/sandboxes.py [--seeds N] [--build] [PACK ...]
"""

import argparse
import asyncio
import dataclasses
import itertools
import os
import tempfile
import time
from pathlib import Path

from sparring.content.games.catalogue import GAMES, game
from sparring.content.packs import BUNDLED
from sparring.play.checks import play_policy
from sparring.play.environment import environment_folders, read_environment
from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import installed
from sparring.sandbox import Guest, Sandbox
from sparring.sandbox.wasm.host import load_machine

SOURCE = """
def nothing(): pass
def compute():
    seen = {}
    for n in range(300_000):
        seen[n % 1000] = seen.get(n % 997, 0) % 1000 + len(str(n))
"""


async def fastest(work, repeats):
    """Milliseconds of wall time. The least of many tries is the one that a busy machine disturbed least."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        await work()
        times.append(time.perf_counter() - began)
    return 1000 * min(times)


async def costs(box):
    with Guest(box, SOURCE) as guest:
        return {
            "a new guest and one call": await fastest(lambda: box.call(SOURCE, "nothing"), 50),
            "a further call": await fastest(lambda: guest.call("nothing", timeout=60), 300),
            "computing": await fastest(lambda: guest.call("compute", timeout=60), 5),
        }


async def results(box, packs, seeds):
    environments = [read_environment(folder) for pack in packs for folder in environment_folders(pack)]
    found = {}
    for environment in [*environments, *(game(name, strict=False) for name in GAMES)]:
        for seed in range(seeds):
            found[environment.name, seed] = await play_policy(box, environment, seed)
    for world in installed().values():
        orders = list(itertools.islice(schedule([world.name], [1, 2], "check"), 2 * seeds))
        found[world.name] = await make_samples(box, dataclasses.replace(world, trusted=False), orders)
    return found


async def main(options):
    if options.build:
        with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
            await load_machine()
        print(f"The build took {os.times().children_user + os.times().children_system:.0f} s of CPU time.")
        del os.environ["XDG_CACHE_HOME"]
    async with Sandbox("linux") as linux, Sandbox("wasm") as wasm:
        native, other = await costs(linux), await costs(wasm)
        for name, cost in native.items():
            print(f"{name}: linux {cost:.2f} ms, wasm {other[name]:.2f} ms, {other[name] / cost:.1f} times")
        native, other = [await results(box, [BUNDLED, *options.packs], options.seeds) for box in (linux, wasm)]
    different = [name for name in native if native[name] != other[name]]
    print(f"{len(native) - len(different)} of {len(native)} episodes and worlds are the same.", *different)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--build", action="store_true", help="also time a build into an empty cache")
    asyncio.run(main(parser.parse_args()))
