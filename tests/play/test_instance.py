import asyncio
import contextlib
import os

import pytest

from sparring.play.environment import Environment
from sparring.play.instance import Instance

SOURCE = """
class OrderEnv:
    def __init__(self, max_turns): pass
    def reset(self, seed): return repr({shown}), {{}}
"""


@pytest.mark.parametrize(
    ("shown", "kept"),
    [("[n for n in {16, 8, 0}]", False), ("list({24, 16, 8, 0})", False), ("[seed in {16, 8, 0}]", True)],
)
async def test_kept_bytecode_behaves_as_the_source_does(box, shown, kept):
    """Stored runs were played from source, and these numbers collide, so their order tells how a set was built."""
    environment = Environment("order", "a", "control", SOURCE.format(shown=shown), "hint", None, 1)
    for _ in range(2):
        with Instance(box, environment) as instance:
            assert await instance.reset(8) == repr(eval(shown, {"seed": 8}))
    assert bool(box._bytecode._kept["env", environment.source]) == kept


async def test_an_episode_finds_nothing_of_the_rehearsal_or_of_earlier_episodes(box):
    source = """
import sys
harness = sys.modules["untrusted"]
seen = [hasattr(harness, "mark"), hasattr(harness._State, "build"), harness._State.player]
harness.mark = 1
"""
    environment = Environment("fresh", "a", "control", source + SOURCE.format(shown="seen"), "hint", None, 1)
    for _ in range(2):
        with Instance(box, environment) as instance:
            assert await instance.reset(0) == "[False, False, None]"


async def test_steps_skip_the_queue_for_a_core_until_one_proves_slow(box, monkeypatch):
    monkeypatch.setattr("sparring.sandbox.box._SLOW_SHARE", 0)
    source = SOURCE.format(shown="seed") + '    def step(self, action): return "Go on.", 0, False, False, {}'
    environment, queued = Environment("crowd", "a", "control", source, "hint", None, 2), 4 * os.cpu_count()
    with contextlib.ExitStack() as crowd:
        instances = [crowd.enter_context(Instance(box, environment)) for _ in range(min(queued + 3, 256))]
        await asyncio.gather(*(instance.reset(0) for instance in instances))
        for at_once in (len(instances), min(queued, 256)):
            steps = asyncio.gather(*(instance.step("go") for instance in instances))
            await asyncio.sleep(0)
            assert sum(guest.busy for guest in box._alive) == at_once
            await steps
