"""Replays what a capable model answered to the real prompts, through the `command` provider."""

import json

from msgspec.structs import replace

import sparring
from sparring.engine.journal import Journal
from sparring.engine.lookups import all_calls
from sparring.engine.players import make_players
from sparring.estimate.design import Design
from sparring.estimate.forecast import forecast_of
from sparring.estimate.pilot import Pilot
from sparring.models.provider import RunInfo
from sparring.models.spec import ModelSpec, Price
from sparring.runner.stored import StoredRun
from sparring.text import fingerprint
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT

PRICE = Price(input=3, output=15)


def cost_and_dry_run(stored):
    """What a run would cost at `PRICE`, with four characters a token, and the dollars of its dry run."""
    journal, config, cost = stored.journal, stored.config, 0.0
    for row in all_calls(journal):
        if row.outcome == "answered" and row.model not in config.programs:
            *read, written = (len(f"{each.content}{each.tool_calls or ''}") for each in journal.transcript(row.call))
            tools = sum(len(str(tool)) for tool in journal.turns(row.call)[-1].tools)
            cost += (PRICE.input * (sum(read) + tools) + PRICE.output * written) / 4e6
    priced = ModelSpec("chat/priced", base_url="http://127.0.0.1:1", price=PRICE)
    models = {name: spec if spec.provider == "baseline" else priced for name, spec in config.models.items()}
    players = make_players(replace(config, models=models), RunInfo(needs_keys=False))
    return cost, forecast_of(Design(stored.protocol, config, players, Pilot()), []).dollars


def replay(name, protocol, table, out, models=("ash", "birch"), scripted=lambda asked: None, priced=False):
    """Every recorded exchange must be asked for, word for word, and no other.

    If it is `priced`, the range of its dry run must also hold its cost.
    """
    rows = map(json.loads, (ROOT / "tests/fixtures/exchanges" / f"{name}.jsonl").read_text().splitlines())
    replies = [((row["model"], row["stage"], row["request"]), row["reply"]) for row in rows]
    unknown = []

    def script(asked):
        key = asked.model, asked.stage, fingerprint([[m["role"], m["content"]] for m in asked.messages])
        found = next((pair for pair in replies if pair[0] == key), None)
        if found:
            replies.remove(found)
        elif not scripted(asked):
            unknown.append(asked.stage)
        return found[1] if found else scripted(asked) or failure(400, "not recorded")

    with ChatServer(script) as server:
        result = sparring.run(protocol, {"models": {m: server.model(m) for m in models}, protocol: table}, out=out)
    assert (unknown, replies) == ([], []), "A prompt has changed. Try it on a capable model, and record it again."
    if priced:
        with Journal.read(result.folder) as journal:
            cost, expected = cost_and_dry_run(StoredRun.of(journal))
        assert expected["low"] <= cost <= expected["high"] <= 10 * expected["low"]
    return result
