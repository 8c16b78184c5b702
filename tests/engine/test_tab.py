"""A worker may be lost at any turn of the driver's loop."""

import asyncio
import contextlib
import itertools

from sparring.engine import health
from sparring.engine.bookkeeper import Bookkeeper
from sparring.engine.cluster import tab
from sparring.engine.config import Wishes
from sparring.engine.ledger import Attempt, Call
from sparring.engine.players import make_players
from sparring.engine.writer import Writer
from sparring.models.provider import Site
from sparring.models.types import Message, Outcome, Reply

WORST, COST = 1.0, 0.25
MODEL = {"model": "chat/m", "base_url": "http://127.0.0.1:9/v1", "price": {"input": 1, "output": 1}, "concurrency": 1}


async def job(ask, scope, reached):
    """One of each thing that a worker can hold, with a failed try on the way."""

    async def step(method, *arguments):
        reached.append(method)
        return await ask(method, arguments)

    await step("claim", scope, "")
    await step("take_seat", "m", (), 1)
    ticket = await step("admit", Call(scope, 0, b"digest", "m", "stage", 10, None, []), WORST, ())
    await step("retry", ticket, Attempt(Reply(Message("assistant", ""), Outcome.ERROR), 0.0, 0.0, "transient"))
    await step("commit", ticket, Attempt(Reply(Message("assistant", "paid")), COST, 0.0))
    await step("leave_seat", "m", 1)
    await step("store", scope, "", "int", "1")


async def test_a_lost_worker_leaves_nothing_held_and_its_paid_reply_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(tab, "HANG_UP_SECONDS", 0)
    monkeypatch.setattr(health, "_FIRST_WAIT", 0)
    players = make_players(Wishes({"budget": 999, "models": {"m": MODEL}}).resolve("duel", ["duel"]), Site(tmp_path))
    lost_in = set()
    with contextlib.closing(Writer(tmp_path)) as journal:
        for turns in itertools.count(1):
            keeper, scope, reached = Bookkeeper(journal, players, 999), (str(turns),), []
            worker = tab.Tab(keeper)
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
            assert bool(journal.recall(scope, 0, b"digest")) == ("commit" in reached)
            async with asyncio.timeout(30):
                assert await keeper.claim(scope, "") == ("1" if "store" in reached else None)
                await keeper.take_seat("m", (), 1)
        await working
    assert lost_in >= {"take_seat", "admit", "retry", "commit", "store"}
