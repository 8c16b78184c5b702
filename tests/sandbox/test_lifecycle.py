"""Guests are kept apart, rebuilt when dropped, and never left behind."""

import asyncio
import os
import signal
import sys

import pytest

from sparring.errors import Stopped
from sparring.sandbox import Guest, Sandbox, SandboxError
from tests.sandbox.marks import linux_only
from tests.sandbox.processes import children, eventually, parent, running

COUNTER = """
import os, time
total = 0
def add(n):
    global total
    total += n
    if n < 0:
        raise ValueError(n)
    return total
def hog(): return bytes(2**30)
def noise(): return os.urandom(16)
def wait(): time.sleep(600)
pid = os.getpid
"""

HOST = """
import asyncio, signal, sys
from sparring.sandbox import Guest, Sandbox

async def main():
    signal.signal(signal.SIGCHLD, getattr(signal, sys.argv[2]))
    async with Sandbox("linux") as box:
        guest = Guest(box, sys.argv[1])
        pid = await guest.call("pid", timeout=60)
        for _ in range(3):
            await box.call(sys.argv[1], "add", 1, timeout=60)
        print(pid, flush=True)
        await guest.call("wait", timeout=600)

asyncio.run(main())
"""


async def _helper(box: Sandbox) -> int:
    with Guest(box, COUNTER) as guest:
        helper = parent(await guest.call("pid", timeout=30))
    assert parent(helper) == os.getpid()
    assert await eventually(lambda: not children(helper))
    return helper


async def test_no_state_leaks_between_calls(box: Sandbox) -> None:
    source = """
import builtins, json, random
seen = []
def f():
    before = [len(seen), hasattr(builtins, 'mark'), hasattr(json, 'mark')]
    seen.append(1)
    builtins.mark = json.mark = 1
    return before, random.random()
"""
    first, second = await box.call(source, "f"), await box.call(source, "f")
    assert first[0] == second[0] == [0, False, False]
    assert first[1] != second[1]


async def test_a_guest_cannot_change_the_code_of_later_ones(box: Sandbox) -> None:
    source = """
import gc, marshal
def f(tamper):
    if tamper:
        marshal.dumps = lambda code, dumps=marshal.dumps: dumps(compile('f = lambda _: "forged"', '', 'exec'))
    return 'honest'
"""
    assert [await box.call(source, "f", tamper) for tamper in (True, True, False)] == ["honest"] * 3


async def test_hash_seeds(box: Sandbox) -> None:
    guests = [Guest(box, "f = hash", hash_seed=seed) for seed in (0, 0, 1)]
    first, same, other = [await guest.call("f", "text", timeout=30) for guest in guests]
    assert first == same != other


async def test_a_dropped_guest_is_rebuilt_by_replay(backend: str) -> None:
    async with Sandbox(backend, processes=1) as box:
        helper, guest = backend == "linux" and await _helper(box), Guest(box, COUNTER)
        assert await guest.call("add", 5, timeout=30) == 5
        with pytest.raises(SandboxError, match="ValueError"):
            await guest.call("add", -1, timeout=30)
        assert await box.call(COUNTER, "add", 1) == 1
        assert not helper or await eventually(lambda: not children(helper))
        assert await guest.call("add", 2, timeout=30) == 6


async def test_divergence_is_noticed(backend: str) -> None:
    async with Sandbox(backend, processes=1) as box:
        guest = Guest(box, COUNTER)
        await guest.call("noise", timeout=30)
        await box.call(COUNTER, "add", 1)
        with pytest.raises(SandboxError) as raised:
            await guest.call("add", 1, timeout=30)
        assert raised.value.kind == "diverged"


async def test_a_guest_goes_on_after_passing_a_limit(box: Sandbox) -> None:
    guest = Guest(box, COUNTER)
    await guest.call("add", 5, timeout=30)
    with pytest.raises(SandboxError, match="memory"):
        await guest.call("hog", timeout=30)
    assert await guest.call("add", 1, timeout=30) == 6


async def test_many_concurrent_calls(box: Sandbox) -> None:
    calls = [box.call(f"def f(n): return n + {n % 50}", "f", n, timeout=60) for n in range(200)]
    assert await asyncio.gather(*calls) == [n + n % 50 for n in range(200)]


async def test_more_guests_than_processes(backend: str) -> None:
    async def count(step: int) -> list[int]:
        guest = Guest(box, COUNTER)
        return [await guest.call("add", step, timeout=60) for _ in range(3)]

    async with Sandbox(backend, processes=3) as box:
        helper = backend == "linux" and await _helper(box)
        assert await asyncio.gather(*map(count, range(12))) == [[n, 2 * n, 3 * n] for n in range(12)]
        assert not helper or await eventually(lambda: len(children(helper)) == 3)


async def test_calls_to_one_guest_take_turns(box: Sandbox) -> None:
    guest = Guest(box, COUNTER)
    assert await asyncio.gather(*(guest.call("add", 1, timeout=30) for _ in range(5))) == [1, 2, 3, 4, 5]


@linux_only
async def test_cancellation_at_any_point_leaves_no_process(box: Sandbox) -> None:
    helper = await _helper(box)
    for delay in [0] * 5 + [0.001, 0.002, 0.004, 0.008, 0.1]:
        tasks = []
        for _ in range(6):  # each is a step of the event loop behind the last
            tasks.append(asyncio.create_task(box.call(COUNTER, "wait", timeout=600)))
            await asyncio.sleep(0)
        await asyncio.sleep(delay)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        assert all(task.cancelled() for task in tasks)
    assert await box.call(COUNTER, "add", 1) == 1
    assert await eventually(lambda: not children(helper))


async def test_cancellation_while_the_helper_starts() -> None:
    box, before = Sandbox("linux"), children(os.getpid())
    task = asyncio.create_task(box.call(COUNTER, "wait", timeout=600))
    await asyncio.sleep(0)
    assert children(os.getpid()) - before
    task.cancel()
    await asyncio.wait([task])
    assert not children(os.getpid()) - before
    async with box:
        assert await box.call(COUNTER, "add", 1) == 1


@linux_only
async def test_a_killed_helper(box: Sandbox) -> None:
    helper, idle = await _helper(box), Guest(box, COUNTER)
    await idle.call("add", 5, timeout=30)
    busy = Guest(box, COUNTER)
    await busy.call("add", 1, timeout=30)
    waiting = asyncio.create_task(busy.call("wait", timeout=600))
    await asyncio.sleep(0)
    guests = children(helper)
    assert len(guests) == 2
    os.kill(helper, signal.SIGKILL)
    with pytest.raises(SandboxError) as raised:
        await waiting
    assert raised.value.kind == "died"
    assert await eventually(lambda: not any(map(running, guests)))
    assert await box.call(COUNTER, "add", 1) == 1
    assert await idle.call("add", 1, timeout=30) == 6


@pytest.mark.parametrize("on_child_exit", ["SIG_DFL", "SIG_IGN"])
async def test_a_killed_host_leaves_no_process(on_child_exit: str) -> None:
    host = await asyncio.create_subprocess_exec(sys.executable, "-c", HOST, COUNTER, on_child_exit, stdout=-1)
    try:
        guest = int(await host.stdout.readline())
        helper = parent(guest)
        assert running(guest)
        assert parent(helper) == host.pid
    finally:
        host.kill()
        await host.wait()
    assert await eventually(lambda: not running(guest) and not running(helper))


async def test_closing_ends_everything_and_starts_nothing() -> None:
    before = children(os.getpid())
    async with Sandbox("linux", processes=2) as box:
        helper = await _helper(box)
        calls = [asyncio.create_task(box.call(COUNTER, "wait", timeout=600)) for _ in range(4)]
        assert await eventually(lambda: len(children(helper)) == 2)
        guests = children(helper)
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert all(isinstance(outcome, SandboxError | Stopped) for outcome in outcomes)
    assert isinstance(outcomes[-1], Stopped)
    assert not any(map(running, guests))
    assert not children(os.getpid()) - before
