"""A budget is a hard cap, and unknown cost is unknown."""

import dataclasses
import random
import re
import sys

import pytest

import sparring
from sparring.models.prices import Pricing
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec, Price
from sparring.models.types import Message, Usage
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from tests.support import authors, echo
from tests.support.command import sparring as command
from tests.support.command import sparring_json, write_config
from tests.support.runs import by_luck, scores
from tests.support.server import ChatServer, delta, events, streamed

pytestmark = pytest.mark.usefixtures("no_page")
PRICE = {"input": 3, "output": 15}
PLAYER = echo.player(by_luck)


class Meter:
    """A server that bills as much as it may, and now and then breaks a stream that it has billed."""

    def __init__(self, seed=0, breaks=0.0):
        self.rng, self.breaks, self.dollars = random.Random(seed), breaks, 0.0

    def __call__(self, asked):
        prompt = sum(len(message["content"].encode()) for message in asked.messages)
        output = self.rng.choice([1, asked.body.get("max_tokens", 100)])
        self.dollars += (3 * prompt + 15 * output) / 1e6
        if asked.stage != "preflight" and self.rng.random() < self.breaks:
            return events(delta(content="The total is 1"))
        return streamed("OK" if asked.stage == "preflight" else PLAYER(asked), usage=(prompt, output))


@pytest.mark.parametrize("batch", range(4))
def test_no_run_overspends_and_each_resumes_to_the_clean_result(tmp_path, batch, monkeypatch):
    monkeypatch.setattr("sparring.engine.health._FIRST_WAIT", 0.001)
    pack = echo.pack(tmp_path / "pack", count=1)
    with ChatServer(Meter(), script_preflight=True) as server:

        def run(out, budget, concurrency=4):
            models = {
                n: server.model(n, price=PRICE, max_tokens=200, concurrency=concurrency) for n in ("ash", "birch")
            }
            return sparring.run("duel", echo.config(models, pack, seeds=2), out=tmp_path / out, budget=budget)

        clean = run("clean", None)
        whole, stopped = server.script.dollars, 0
        assert clean["cost"]["total"] == pytest.approx(whole)
        for seed in range(25 * batch, 25 * batch + 25):
            rng = random.Random(seed)
            meter = server.script = Meter(seed, breaks=rng.choice([0, 0.1]))
            budget = whole * rng.uniform(0, 1.2)
            first = run(str(seed), budget, concurrency=rng.choice([1, 3, 16]))
            assert meter.dollars <= first["cost"]["at_most"] + 1e-12 <= budget + 2e-12
            stopped += not first.complete
            resumed = run(str(seed), 100)
            assert scores(resumed) == scores(clean)
            assert first["calls"]["made"] + resumed["calls"]["made"] == clean["calls"]["made"]
    assert stopped > 12


def test_a_budget_goes_on_finished_work_with_the_authors_in_turn(tmp_path):
    pack = echo.pack(tmp_path / "pack", 5, ["ash", "birch", "cedar"], steps=10)
    with ChatServer(echo.player(lambda *_: True)) as server:
        models = {n: server.model(n, price={"input": 0, "output": 1000}, max_tokens=5, concurrency=64) for n in "ab"}
        # A reply is 5 tokens, or half a cent, so an environment's 80 calls cost 40 cents.
        config = write_config(tmp_path / "duel.toml", echo.config(models, pack, seeds=2))
        done = command("duel", config, "--out", tmp_path / "run", "--budget", "2.5", status=3)
        result = sparring_json("report", tmp_path / "run")
    assert "Raise --budget" in done.stderr and 2.49 < result["cost"]["total"] <= 2.5
    assert [author["lift"]["n"] for author in result["authors"].values()] == [2, 2, 2]


@pytest.mark.parametrize("budget", [0.25, 0.35, 0.6])
def test_a_budget_near_one_calls_worst_case_still_buys_finished_episodes(tmp_path, budget):
    """An episode costs 2.1 cents, and 16.5 must stay free for each call's cap."""
    with ChatServer(lambda asked: streamed(echo.right_move(asked.messages), usage=(100, 200))) as server:
        model = server.model("ash", price={"input": 1, "output": 10})
        config = echo.config({"ash": model}, echo.pack(tmp_path / "pack", 5, steps=10), hinted=False)
        result = sparring.run("duel", config, out=tmp_path / "run", budget=budget)
    assert result["solvers"]["ash"]["coverage"]["played"] >= (budget - 0.166) // 0.021 - 1


def test_a_budget_brings_a_cap_and_a_server_that_ignores_it_is_named(tmp_path):
    with ChatServer(lambda asked: streamed(echo.GIVE_UP, usage=(10, 200_000))) as server:
        config = echo.config({"ash": server.model("ash", price=PRICE, concurrency=1)}, echo.pack(tmp_path / "pack"))
        result = sparring.run("duel", config, out=tmp_path / "run", budget=8)
    assert server.asked[0].body["max_tokens"] == 64000 and result["players"]["ash"]["max_tokens"] == [64000]
    assert len(server.asked) == 2 and any("may ignore caps" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"model": "chat/x", "base_url": "http://127.0.0.1:1"}, "no price is known for models.ash"),
        ({"model": "command/x", "command": [sys.executable], "price": PRICE}, "cannot be capped"),
    ],
)
def test_a_budget_that_cannot_be_kept_is_refused(tmp_path, model, cause):
    with pytest.raises(sparring.InputError, match=cause):
        sparring.run("duel", {"models": {"ash": model}}, out=tmp_path / "run", budget=5)
    assert not (tmp_path / "run").exists()


def test_the_flags_that_a_refusal_gives_price_every_model(tmp_path):
    models = ["chat/qwen-2.5", "birch=chat/x"]
    asked = Arguments("eval", out=tmp_path, models=models, base_url="http://127.0.0.1:1", budget=5)
    with pytest.raises(sparring.InputError) as raised:
        set_up(asked, None)
    priced = dataclasses.replace(asked, overrides=re.findall(r"--set '(.*?)'", str(raised.value)))
    assert [player.pricing.known for player in set_up(priced, None).players.values()] == [True, True]


def test_a_reply_without_usage_has_an_unknown_cost_and_is_held_at_its_worst(tmp_path):
    with ChatServer(lambda asked: events(delta("stop", content=echo.GIVE_UP))) as server:
        model = server.model("ash", price={"input": 0, "output": 1000}, max_tokens=100)
        result = sparring.run(
            "duel", echo.config({"ash": model}, echo.pack(tmp_path / "pack")), out=tmp_path / "run", budget=0.55
        )
    cost = result["cost"]
    assert (len(server.asked), cost["total"], cost["unknown_calls"]) == (5, None, 5)
    assert (cost["known"], cost["at_most"]) == pytest.approx((0.001, 0.501))


def test_a_price_given_late_prices_the_calls_already_made(tmp_path):
    pack = echo.pack(tmp_path / "pack")
    with ChatServer(lambda asked: streamed(echo.GIVE_UP, usage=(1000, 100)), script_preflight=True) as server:
        unpriced = sparring.run("duel", echo.config({"ash": server.model("ash")}, pack), out=tmp_path / "run")
        config = echo.config({"ash": server.model("ash", price=PRICE)}, pack, seeds=5)
        priced = sparring.run("duel", config, out=tmp_path / "run", budget=0.3)
    assert unpriced["cost"]["total"] is None and priced["cost"]["total"] == pytest.approx(33 * 0.0045)
    assert priced["calls"]["made"] == 0  # 15 cents are spent, and a capped call could cost 25


def pricing(**settings):
    return Pricing(connect("ash", ModelSpec(**settings), RunInfo(needs_keys=False)))


def test_cached_and_reasoning_tokens_are_priced_once():
    usage = Usage(input=1000, output=200, cached=600, cache_written=100, reasoning=150)
    own = pricing(model="chat/x", base_url="http://127.0.0.1:1", price=Price(3, 15, cached=0.3, cache_written=3.75))
    by_hand = (300 * 3 + 600 * 0.3 + 100 * 3.75 + 200 * 15) / 1e6
    assert own.cost(usage) == pytest.approx(by_hand)
    listed = pricing(model="anthropic/claude-sonnet-4-5")
    assert listed.cost(usage) == pytest.approx(by_hand) and listed.cost(None) is None
    assert listed.worst(1, Message("user", "三" * 1000).size, 200) > (3000 * 3.75 + 200 * 15) / 1e6
    assert pricing(model="anthropic/x", price=Price(3, 15, cached=0.3)).cost(usage) == pytest.approx(by_hand)
    assert not pricing(model="openai/no-such-model").known and not pricing(model="ollama/big:120b-cloud").known
    assert not pricing(model="openai/gpt-5", options={"service_tier": "priority"}).known


def test_a_router_is_held_to_the_reserved_price_and_believed_when_it_states_more(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    usage = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 10, "cost": 0.01}}
    with ChatServer(lambda asked: events(delta("stop", content=echo.GIVE_UP), usage), True) as server:
        model = {"model": "openrouter/a/b", "base_url": server.url, "price": PRICE}
        config = echo.config({"ash": model}, echo.write(tmp_path / "room"), seeds=1)
        result = sparring.run("duel", config, out=tmp_path / "run", budget=5)
    assert server.asked[0].body["provider"]["max_price"] == {"prompt": 3, "completion": 15}
    assert result["cost"]["total"] == pytest.approx(0.03)


def test_a_dry_run_bounds_the_real_one_and_touches_nothing(tmp_path):
    with ChatServer(authors.willing(by_luck)) as server:
        models = {name: server.model(name, price=PRICE) for name in ("ash", "birch")}
        config = write_config(
            tmp_path / "duel.toml", {"models": models, "duel": {"domains": ["causal"], "per_domain": 1}}
        )
        expected = sparring_json("duel", config, "--out", tmp_path / "run", "--dry-run")
        assert (server.preflights, server.asked) == (0, []) and not (tmp_path / "run").exists()
        cost = sparring.run("duel", config, out=tmp_path / "run")["cost"]
    # For each of 2 authors: a preflight, plan, code, 2 reviews, analysis and revision. And 2 x 2 x 4 x 2 plays.
    assert cost["calls"] >= 2 * 7 + 32
    for key, real in {
        "calls": "calls",
        "dollars": "total",
        "input_tokens": "input_tokens",
        "output_tokens": "output_tokens",
    }.items():
        assert cost[real] <= expected[key]["high"] <= min(10 * expected[key]["low"], expected[key]["ceiling"]), key
    assert f"so far paid for {cost['calls']}" in command("duel", config, "--out", tmp_path / "run", "--dry-run").stdout


def test_a_dry_run_needs_no_key_and_invents_no_price():
    expected = sparring_json("duel", "-m", "openai/gpt-5", "-m", "openai/no-such-model", "--dry-run")
    assert expected["by_model"]["openai/gpt-5"]["dollars"]["typical"] > 0
    assert expected["by_model"]["openai/no-such-model"]["dollars"] is None and expected["dollars"] is None
