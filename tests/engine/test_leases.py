"""A worker may be lost at any turn of the driver's loop."""

import asyncio
import contextlib
import itertools

import pytest
from msgspec.structs import replace

from sparring.engine import health
from sparring.engine.accounts import spent_so_far
from sparring.engine.cluster import leases
from sparring.engine.ledger import Attempt, Call
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.players import make_players
from sparring.engine.writer import Writer
from sparring.models.provider import RunInfo
from sparring.models.types import Message, Outcome, Reply
from sparring.runner.arguments import RawConfig

WORST, COST = 1.0, 0.25
MODEL = {"model": "chat/m", "base_url": "http://127.0.0.1:9/v1", "price": {"input": 1, "output": 1}, "concurrency": 1}


async def job(ask, scope, reached):
    """One of each thing that a worker can hold, with a failed try on the way."""

    async def step(method, *arguments):
        reached.append(method)
        return await ask(method, arguments)

    await step("claim", scope, "")
    await step("acquire_slot", "m", (), 1)
    ticket = await step("admit", Call(scope, 0, b"digest", "m", "stage", 10, None, []), WORST, ())
    await step("retry", ticket, Attempt(Reply(Message("assistant", ""), Outcome.ERROR), 0.0, 0.0, "transient"))
    await step("commit", ticket, Attempt(Reply(Message("assistant", "paid")), COST, 0.0))
    await step("release_slot", "m", 1)
    await step("store", scope, "", "int", "1")


@pytest.fixture
def players(tmp_path):
    return make_players(RawConfig({"budget": 999, "models": {"m": MODEL}}).validated("duel"), RunInfo(tmp_path))


async def test_a_lost_worker_leaves_nothing_held_and_its_paid_reply_is_kept(tmp_path, monkeypatch, players):
    monkeypatch.setattr(leases, "HANG_UP_SECONDS", 0)
    monkeypatch.setattr(health, "_FIRST_WAIT", 0)
    lost_in = set()
    with contextlib.closing(Writer(tmp_path)) as journal:
        for turns in itertools.count(1):
            keeper, scope, reached = LocalLedger(journal, players, 999), (str(turns),), []
            worker = leases.Leases(keeper)
            working = asyncio.create_task(job(worker.forward, scope, reached))
            for _ in range(turns):
                await asyncio.sleep(0)
            if working.done():
                break
            working.cancel()
            await asyncio.wait([working])
            await worker.release()
            lost_in.add(reached[-1])

            assert not keeper.budget.held and not keeper.in_flight
            assert keeper.budget.spent == pytest.approx(spent_so_far(journal, {}))
            assert bool(journal.recall(scope, 0, b"digest")) == ("commit" in reached)
            async with asyncio.timeout(30):
                assert await keeper.claim(scope, "") == ("1" if "store" in reached else None)
                await keeper.acquire_slot("m", (), 1)
        await working
    assert lost_in >= {"acquire_slot", "admit", "retry", "commit", "store"}


async def test_only_a_live_call_is_given_time_to_hang_up(tmp_path, players):
    with contextlib.closing(Writer(tmp_path)) as journal:
        worker = leases.Leases(keeper := LocalLedger(journal, players, 999))
        call = Call((), 0, b"digest", "m", "stage", 10, None, [])
        live = await worker.forward("admit", (call, WORST, ()))
        await worker.forward("admit", (replace(call, position=1, batched=True), 2 * WORST, ()))
        releasing = asyncio.create_task(worker.release())
        await asyncio.sleep(0)
        assert keeper.budget.held == {live: WORST} and keeper.budget.spent == 2 * WORST
        releasing.cancel()
