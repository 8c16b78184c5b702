import asyncio
import contextlib
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web
from msgspec.structs import replace

import sparring
from sparring.engine import batching
from sparring.engine.ledger import Attempt, Call
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.writer import Writer
from sparring.models.types import Message, Outcome, Reply
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from sparring.runner.setup import set_up
from tests.support import echo
from tests.support.batches import BatchServer
from tests.support.server import Server, failure

pytestmark = pytest.mark.usefixtures("no_page", "hurried")
providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])
SEEDS, FULL_PRICE = 12, (1000 * 2 + 100 * 10) / 1e6
NOWHERE = SimpleNamespace(url="http://127.0.0.1:1/v1")
RELEASED = Path(__file__).parents[1] / "fixtures" / "batch-format-2"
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
        with pytest.raises(sparring.InputError, match="already paid for"):
            sparring.run("duel", config(tmp_path, server, "openai", temperature=0.5), out=tmp_path / "run")
        assert_bought_once(sparring.run("duel", config(tmp_path, server, "openai"), out=tmp_path / "run"), server)


def test_without_a_list_of_batches_a_failed_submission_is_sent_again_at_an_unknown_cost(tmp_path):
    with BatchServer(say) as server:
        route, failures = server.handler, [failure(500)]

        async def unlisted(request):
            if request.path.endswith("/batches") and (request.method == "GET" or failures):
                return failure(404) if request.method == "GET" else failures.pop()
            return await route(request)

        with Server(unlisted) as front:
            result = sparring.run("duel", config(tmp_path, front, "openai"), out=tmp_path / "run")
    assert result.complete and len(server.bought) == SEEDS == result["cost"]["unknown_calls"]


def test_a_batch_too_large_for_the_accounts_queue_is_split(tmp_path):
    class Cramped(BatchServer):
        def _state(self, name, anthropic):
            full = {"status": "failed", "output_file_id": None, "errors": {"data": [{"code": "token_limit_exceeded"}]}}
            return super()._state(name, anthropic) | (full if len(self.batches[name]["rows"]) > SEEDS / 2 else {})

    with Cramped(say) as server:
        result = sparring.run("duel", config(tmp_path, server, "openai", retries=1), out=tmp_path / "run")
    assert result.complete and [len(batch["rows"]) for batch in server.batches.values()] == [12, 6, 6]


@pytest.mark.parametrize("place", ["own", "other"])
def test_results_are_read_where_the_batch_says_but_never_from_another_server(tmp_path, place):
    strays = []

    async def stray(request):
        strays.append(request.path)
        return web.Response()

    class Pointing(BatchServer):
        def _state(self, name, anthropic):
            url = f"{self.origin if place == 'own' else other.origin}/v1/files/{name}/content"
            return super()._state(name, anthropic) | {"results_url": url}

        def _results(self, name, anthropic):
            assert anthropic == (place == "other")
            return super()._results(name, True)

    with Server(stray) as other, Pointing(say) as server:
        wanted = config(tmp_path, server, "anthropic", retries=0)
        assert_bought_once(sparring.run("duel", wanted, out=tmp_path / "run"), server)
    assert not strays


def test_replies_shaped_as_chat_completions_are_not_bought_again(tmp_path):
    class Chatting(BatchServer):
        def _results(self, name, anthropic):
            rows = list(map(json.loads, super()._results(name, anthropic).splitlines()))
            for response in (row["response"] for row in rows):
                message = {"content": response["body"]["output"][0]["content"][0]["text"]}
                usage = {"prompt_tokens": 1000, "completion_tokens": 100}
                response["body"] = {"choices": [{"message": message}], "usage": usage}
            return "\n".join(map(json.dumps, rows))

    with Chatting(say) as server:
        wanted = config(tmp_path, server, "openai", retries=0)
        assert_bought_once(sparring.run("duel", wanted, out=tmp_path / "run"), server)


def test_a_price_given_late_is_halved_too(tmp_path):
    with BatchServer(say) as server:
        unpriced = sparring.run("duel", config(tmp_path, server, "openai", price=None), out=tmp_path / "run")
        priced = sparring.run("duel", config(tmp_path, server, "openai"), out=tmp_path / "run")
    assert unpriced["cost"]["total"] is None
    assert priced["cost"]["total"] == pytest.approx(FULL_PRICE * (1 + SEEDS / 2))  # the preflight was live


async def test_a_call_short_of_money_waits_until_an_earlier_batch_is_collected(tmp_path):
    """Until it is asked for again, the batched call counts at its worst, which is the whole budget."""
    batched = Call(("one",), 0, b"1", "m", "stage", 200, None, [], batched=True)
    live, reply = replace(batched, scope=("two",), batched=False), Reply(Message("assistant", ""), Outcome.EMPTY, "")
    players = set_up(Arguments("duel", config(tmp_path, NOWHERE, "openai"), tmp_path), None, dry=True).players
    with contextlib.closing(Writer(tmp_path)) as journal:
        with journal.transaction():
            journal.reserve("m", "stage", 1.0, ("label", batching._name(batched), 0.0))
        keeper = LocalLedger(journal, players, limit=1.0)
        waiting = asyncio.create_task(keeper.admit(live, 0.5, (0,)))
        await asyncio.sleep(0)
        assert not waiting.done()
        await keeper.commit(await keeper.admit(batched, 1.0, (1,)), Attempt(reply, 0.1, 0))
        await waiting
    assert not keeper.halted and keeper.budget.spent == pytest.approx(0.1)


def test_a_dry_run_halves_only_what_a_batch_takes(tmp_path):
    def dry(batch, turns):
        wanted = config(tmp_path, NOWHERE, "openai", batch=batch)
        (tmp_path / "pack/say/env.toml").write_text(f'author = "a"\ndomain = "control"\nmax_turns = {turns}\n')
        return forecast(Arguments("duel", wanted, tmp_path / "run"))

    batched, live = dry(True, 1), dry(False, 1)
    assert batched.dollars == pytest.approx({key: dollars / 2 for key, dollars in live.dollars.items()})
    assert live.seconds < 3600 <= batched.seconds < 2 * 3600 and "allows itself 24" in batched.warnings[0]
    batched, live = dry(True, 9), dry(False, 9)
    assert (batched.dollars, batched.seconds) == (live.dollars, live.seconds) and "saves nothing" in batched.warnings[0]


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


def test_the_open_batch_of_a_released_run_is_collected(tmp_path):
    """The journal is of format 2, and `batches.json` is what its scripted server had been sent."""
    folder = shutil.copytree(RELEASED, tmp_path / "run")
    with BatchServer(say) as server:
        server.batches = json.loads((folder / "batches.json").read_text())
        assert_bought_once(sparring.run("duel", config(tmp_path, server, "openai"), out=folder), server)
    assert not server.live
