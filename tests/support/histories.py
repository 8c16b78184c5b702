"""Shared by the tests that run event histories against a scripted server."""

import asyncio
import json
from itertools import islice

from sparring.protocols.history.generation import write_samples
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.sources import find_worlds

WORLDS = ["campaign", "warehouse"]


def generated(path, tier, count, seed=0, worlds=WORLDS):
    """The rows that `sparring generate --split test` writes."""
    orders = islice(schedule(worlds, [tier], "test", seed), count)
    asyncio.run(write_samples(path, find_worlds(worlds), orders))
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def row_of(rows, asked):
    """The row whose messages the server was sent, exactly."""
    return next(row for row in rows if row["messages"] == asked.messages)


def boxed(answer):
    return f"Working it out gives \\boxed{{{answer}}}"


def config(server, models=("ash",), **table):
    history = {"worlds": WORLDS, "tiers": [1], "count": 4, "repeats": 1, **table}
    return {"models": {name: server.model(name, retries=0) for name in models}, "history": history}
