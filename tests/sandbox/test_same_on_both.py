"""A pack, a game or a world gives the same on both back ends."""

import contextlib
import dataclasses
import itertools

import pytest
from msgspec.structs import replace

from sparring.content.games.catalogue import GAMES, game
from sparring.content.packs import BUNDLED
from sparring.play.environment import environment_folders, read_environment
from sparring.play.instance import Instance, Policy, Script
from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import installed
from sparring.sandbox import Sandbox
from tests.support.shared import shared

SETS = """
import collections, dataclasses, random
Cell = collections.namedtuple('Cell', 'x y')
Frozen = dataclasses.make_dataclass('Frozen', 'xy', frozen=True)
def f(seed):
    rng = random.Random(seed)
    cells = [(rng.randint(-50, 50), rng.randrange(10**6)) for _ in range(rng.randint(2, 300))]
    words = [''.join(rng.choices('abé€', k=rng.randrange(20))) for _ in cells]
    kinds = [cells, words, zip(words, cells), (Cell(*c) for c in cells), (w.encode() for w in words)]
    return [*map(list, map(set, kinds)), [(c.x, c.y) for c in {Frozen(*c) for c in cells}]]
"""
CLOCKED = """
import datetime, time
class ClockEnv:
    def __init__(self, max_turns): pass
    def reset(self, seed): return f"{datetime.date.today()} {datetime.datetime.now().date()} {time.gmtime()[0]}", {}
"""


@pytest.fixture
async def boxes():
    async with Sandbox("linux") as linux, Sandbox("wasm") as wasm:
        yield linux, wasm


async def trajectories(box, environment):
    """The policy's play on one seed, and its commands out of place on others."""
    commands, steps = [], []
    with Instance(box, environment) as instance, Policy(box, environment.policy) as policy:
        observation = await instance.reset(1)
        while not (steps and steps[-1].over):
            commands.append(await policy.act(observation))
            steps.append(await instance.step(commands[-1]))
            observation = steps[-1].observation
        others = [await instance.play(Script(seed, ["?", *commands])) for seed in (2, 2**40)]
    assert not any(trace.error for trace in others)
    return commands, steps, others


@pytest.mark.parametrize("pack", ["bundled", "shared"])
async def test_trajectories(boxes, pack):
    for folder in environment_folders(BUNDLED if pack == "bundled" else shared("environments")):
        linux, wasm = [await trajectories(box, read_environment(folder)) for box in boxes]
        assert linux == wasm, folder.name


async def test_games(boxes):
    for name in GAMES:
        environment = replace(game(name, strict=False), max_turns=4)
        linux, wasm = [await trajectories(box, environment) for box in boxes]
        assert linux == wasm, name


async def test_worlds(boxes):
    for world in itertools.islice(installed().values(), 0, None, 12):
        orders = list(itertools.islice(schedule([world.name], [1], "check"), 2))
        linux, wasm = [await make_samples(box, dataclasses.replace(world, trusted=False), orders) for box in boxes]
        assert linux == wasm, world.name


async def test_sets_of_numbers_text_and_tuples_have_one_order(boxes):
    for seed in range(8):
        linux, wasm = [await box.call(SETS, "f", seed, timeout=60) for box in boxes]
        assert linux == wasm


async def test_the_other_clock_moves_every_date(box):
    environment = replace(read_environment(environment_folders(BUNDLED)[0]), source=CLOCKED, levels=0)
    with contextlib.ExitStack() as stack:
        instances = [stack.enter_context(Instance(box, environment, other_clock=other)) for other in (False, True)]
        now, then = [(await instance.reset(0)).split() for instance in instances]
    assert all(one < other for one, other in zip(now, then, strict=True))
