"""The models of one account share its limit on requests. Workers reach the ledger through a Leases, as in a cluster."""

import asyncio
import contextlib
from collections import Counter

import pytest

import sparring
from sparring.engine import health
from sparring.engine.cluster.leases import Leases
from sparring.engine.ledger import Attempt, Call
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.players import make_players
from sparring.engine.writer import Writer
from sparring.errors import Stopped
from sparring.models.provider import RunInfo
from sparring.models.types import Message, Outcome, Reply
from sparring.runner.arguments import RawConfig
from tests.support import echo
from tests.support.server import ChatServer, failure

ASH = {"model": "chat/ash", "base_url": "http://127.0.0.1:9/v1", "api_key_env": "ONE_KEY", "concurrency": 4}
ANSWER = Attempt(Reply(Message("assistant", "paid")), 0.0, 0.0)


def throttled(retry_after=None):
    return Attempt(Reply(Message("assistant", ""), Outcome.ERROR), 0.0, 0.0, "throttled", retry_after)


def call(model):
    return Call((model,), 0, b"digest", model, "stage", 0, None, [])


@contextlib.contextmanager
def ledger(tmp_path, monkeypatch, birch):
    for name, key in {"ONE_KEY": "first-key", "SAME_KEY": "first-key", "OTHER_KEY": "second-key"}.items():
        monkeypatch.setenv(name, key)
    models = {"ash": ASH, "birch": ASH | {"model": "chat/birch"} | birch}
    players = make_players(RawConfig({"models": models}).validated("duel"), RunInfo(tmp_path))
    with contextlib.closing(Writer(tmp_path)) as journal:
        yield LocalLedger(journal, players, None)


async def is_admitted(worker, model):
    admission = asyncio.create_task(worker.forward("admit", (call(model), None, ())))
    for _ in range(10):
        await asyncio.sleep(0)
    return not admission.cancel()


@pytest.mark.parametrize(
    ("birch", "shares"),
    [
        ({}, True),
        ({"base_url": "http://localhost:9/v1/", "api_key_env": "SAME_KEY"}, True),
        ({"model": "openai/birch"}, True),
        ({"api_key_env": "OTHER_KEY"}, False),
        ({"base_url": "http://127.0.0.1:7/v1"}, False),
        ({"options": {"api_key": "third-key"}}, False),
    ],
)
@pytest.mark.parametrize("retry_after", [None, 500])
async def test_429s_to_one_model_hold_back_its_account_and_no_other(tmp_path, monkeypatch, birch, shares, retry_after):
    """Without Retry-After, the window of eight is cut to two, and one call of each model fills it."""
    monkeypatch.setattr(health, "_FIRST_WAIT", 60)
    with ledger(tmp_path, monkeypatch, birch) as keeper:
        first, second = Leases(keeper), Leases(keeper)
        tickets = [await first.forward("admit", (call("ash"), None, ())) for _ in range(3)]
        waits = [first.forward("retry", (ticket, throttled(retry_after))) for ticket in tickets]
        waiting = asyncio.gather(*waits, return_exceptions=True)
        await asyncio.sleep(0)
        admitted = [await is_admitted(second, "birch") for _ in range(4)]
        assert sum(admitted) == (4 if not shares else 0 if retry_after else 2)
        keeper.stop(Stopped("The test is over."))
        await waiting


async def test_a_model_that_alone_is_shut_out_stops_holding_back_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "_FIRST_WAIT", 0)
    with ledger(tmp_path, monkeypatch, {}) as keeper:
        ticket = await keeper.admit(call("ash"), None, ())
        shared = keeper.health["ash"]._account
        windows = []
        for _ in range(8):
            await keeper.retry(ticket, throttled())
            windows.append(shared.window)
            keeper.health["birch"].succeed(health.Tries())
        assert windows[0] == 1 and windows[-1] > 3


def test_six_models_find_their_accounts_limit_together(tmp_path, no_page):
    counts = Counter()

    async def script(asked):
        if counts["in flight"] >= 3:
            counts["throttled"] += 1
            return failure(429, "too many requests at once")
        counts["in flight"] += 1
        await asyncio.sleep(0.03)
        counts["in flight"] -= 1
        return echo.GIVE_UP

    with ChatServer(script) as server:
        models = {f"m{number}": server.model(f"m{number}", concurrency=4) for number in range(6)}
        result = sparring.run("duel", echo.config(models, echo.pack(tmp_path / "pack"), seeds=2), out=tmp_path / "run")
    assert result.complete and 0 < counts["throttled"] < 0.75 * 6 * 4 * 2 * 2
