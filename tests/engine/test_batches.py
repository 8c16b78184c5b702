import asyncio
import re

import pytest

import sparring
from tests.support import echo
from tests.support.batches import BatchServer
from tests.support.server import failure

pytestmark = pytest.mark.usefixtures("no_page", "hurried")
providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])
SEEDS, FULL_PRICE = 12, (1000 * 2 + 100 * 10) / 1e6
ONE_TURN = """
class SayEnv:
    def __init__(self, max_turns): pass
    def reset(self, seed):
        self.seed = seed
        return f"Say {seed}.", {}
    def step(self, action): return "", float(action == str(self.seed)), True, False, {}
"""


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr("sparring.engine.batching._QUIET_SECONDS", 0.4)
    monkeypatch.setattr("sparring.engine.batching._FIRST_POLL", 0.01)


def say(prompt):
    found = re.fullmatch(r"Say (\d+)\.", prompt)
    return f"\\boxed{{{found[1]}}}" if found else "OK"


def config(tmp_path, server, provider, **settings):
    (home := tmp_path / "pack" / "say").mkdir(parents=True, exist_ok=True)
    (home / "env.py").write_text(ONE_TURN)
    (home / "hint.txt").write_text("Repeat it.")
    (home / "env.toml").write_text('author = "a"\ndomain = "control"\nmax_turns = 1\n')
    model = {"model": f"{provider}/m", "base_url": server.url, "price": {"input": 2, "output": 10}, "max_tokens": 200}
    model |= {"batch": True, "concurrency": 1, **settings}
    duel = {"environments": str(home.parent), "seeds": SEEDS, "hinted": False, "check": False, "audit": False}
    return {"models": {"m": model}, "duel": duel}


def assert_bought_once(result, server):
    assert result.complete and result["solvers"]["m"]["solve"]["value"] == 1
    assert len(server.bought) == len(set(server.bought)) == SEEDS
    assert result["cost"]["by_stage"]["duel.play"]["total"] == pytest.approx(SEEDS * FULL_PRICE / 2)


@providers
def test_calls_share_a_batch_at_half_price_past_the_seats(tmp_path, provider):
    with BatchServer(say) as server:
        polls = [failure(500), None, None]

        def slowly():
            server.ended = not polls
            return polls.pop(0) if polls else None

        server.on_poll = slowly
        result = sparring.run("duel", config(tmp_path, server, provider), out=tmp_path / "run")
    assert_bought_once(result, server)
    assert len(server.batches) == 1


@providers
@pytest.mark.parametrize("moment", ["on_create", "on_poll"])
async def test_a_resume_collects_the_batch_even_if_its_id_never_arrived(tmp_path, provider, moment):
    with BatchServer(say) as server:
        wanted, loop = config(tmp_path, server, provider), asyncio.get_running_loop()
        running = asyncio.create_task(sparring.arun("duel", wanted, out=tmp_path / "run"))

        def cut_off():
            loop.call_soon_threadsafe(running.cancel)
            return failure(500)

        setattr(server, moment, cut_off)
        with pytest.raises(asyncio.CancelledError):
            await running
        setattr(server, moment, lambda: None)
        with pytest.raises(sparring.InputError, match="12 calls that a batch has already bought"):
            await sparring.arun("duel", config(tmp_path, server, provider, batch=False), out=tmp_path / "run")
        # Nothing more is to be bought, so it needs no money. Nor does the deadline of a live call hold.
        hasty = config(tmp_path, server, provider, timeout=1e-6)
        assert_bought_once(await sparring.arun("duel", hasty, out=tmp_path / "run", budget=0.001), server)


@providers
def test_a_batch_whose_submission_seemed_to_fail_is_found(tmp_path, provider):
    with BatchServer(say) as server:
        server.on_create = lambda: failure(502)
        assert_bought_once(sparring.run("duel", config(tmp_path, server, provider), out=tmp_path / "run"), server)


@providers
def test_only_an_expired_call_is_sent_again(tmp_path, provider):
    expired = []

    def answer(prompt):
        if prompt.startswith("Say") and not expired:
            return expired.append(prompt)
        return say(prompt)

    with BatchServer(answer) as server:
        result = sparring.run("duel", config(tmp_path, server, provider), out=tmp_path / "run")
    assert result["solvers"]["m"]["solve"]["value"] == 1 and server.bought[SEEDS:] == expired
    assert result["cost"]["by_stage"]["duel.play"]["total"] == pytest.approx(SEEDS * FULL_PRICE / 2)


def test_a_batch_that_cannot_be_read_stops_the_run_and_is_kept(tmp_path):
    with BatchServer(say) as server:
        server.on_poll = lambda: failure(404)
        stopped = sparring.run("duel", config(tmp_path, server, "openai"), out=tmp_path / "run")
        assert not stopped.complete and "batch_0 cannot be read" in stopped["stopped"]
        server.on_poll = lambda: None
        assert_bought_once(sparring.run("duel", config(tmp_path, server, "openai"), out=tmp_path / "run"), server)


def test_a_budget_holds_for_batches(tmp_path):
    with BatchServer(say) as server:
        wanted = config(tmp_path, server, "openai", max_tokens=1000)
        result = sparring.run("duel", wanted, out=tmp_path / "run", budget=0.018)
    assert not result.complete and server.bought
    assert FULL_PRICE * (len(server.live) + len(server.bought) / 2) <= 0.018


def test_episodes_of_several_turns_are_not_batched(tmp_path):
    def answer(prompt):
        return echo.right_move([{"role": "user", "content": prompt}]) if "OK" not in prompt else "OK"

    with BatchServer(answer) as server:
        model = config(tmp_path, server, "openai")["models"]
        wanted = echo.config(model, echo.pack(tmp_path / "rooms", 1, steps=2), seeds=1)
        assert sparring.run("duel", wanted, out=tmp_path / "run").complete
    assert not server.batches and len(server.live) > 2


def test_a_provider_without_batches_refuses(tmp_path):
    wanted = {"models": {"m": {"model": "chat/m", "base_url": "http://127.0.0.1:9/v1", "batch": True}}}
    with pytest.raises(sparring.InputError, match="batch: the 'chat' provider has no such setting"):
        sparring.run("history", wanted, out=tmp_path / "run")
