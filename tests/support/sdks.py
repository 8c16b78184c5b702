"""Calls the providers that use SDKs, always on a loopback server."""

import contextlib
import inspect
import json

import pytest
from aiohttp import web

import sparring
from sparring.engine.players import Player
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.reading import settled
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Request
from tests.support import echo
from tests.support.server import Asked, Server

QUESTION = [Message("system", "Be brief."), Message("user", "12 x 12?")]


class Api(Server):
    """Answers with `responses` in turn, or else with `script(asked)`, and keeps the requests in `asked`."""

    def __init__(self, *responses, script=None, capabilities=("tools", "vision")):
        super().__init__(self._answer)
        self.responses, self.script = list(responses), script
        self.capabilities = capabilities  # as Ollama lists them
        self.asked, self.paths = [], []

    async def _answer(self, request):
        if request.path == "/api/show":
            return web.json_response({"capabilities": self.capabilities})
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.asked.append(Asked(headers.get("x-sparring-stage"), json.loads(await request.content.read()), headers))
        self.paths.append(request.path_qs)
        response = self.responses.pop(0) if self.responses else self.script(self.asked[-1])
        response = response(request) if inspect.isfunction(response) else response
        return await response if inspect.isawaitable(response) else response


def stream(*events):
    """Server-sent events, named where they have a type, in raw UTF-8 as the real services send them."""
    named = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    text = "".join(
        f"{name}data: {json.dumps(e, ensure_ascii=False)}\n\n" for name, e in zip(named, events, strict=True)
    )
    return web.Response(body=text.encode("utf-8", "backslashreplace"), content_type="text/event-stream")


@contextlib.asynccontextmanager
async def opened(model, server, **settings):
    connected = connect("m", ModelSpec(model, **{"base_url": server.url, **settings}), RunInfo())
    assert connected.url.startswith(server.origin)
    try:
        yield connected
    finally:
        await connected.close()


async def exchange(model, response, request=None, **settings):
    """The reply to one call, and what the server was asked."""
    with Api(response) as server:
        async with opened(model, server, **settings) as connected:
            return await connected.complete(request or Request("play", QUESTION)), server.asked[0]


async def fault_of(model, response):
    """The fault of one call, which must have been the only attempt."""
    with Api(response) as server:
        async with opened(model, server) as connected:
            with pytest.raises(Fault) as raised:
                await connected.complete(Request("play", QUESTION))
    assert len(server.asked) == 1
    return raised.value


@contextlib.asynccontextmanager
async def playing(model, server, **settings):
    """A function that makes one try at a call, as the engine does, and returns the attempt."""
    async with opened(model, server, **settings) as connected:
        player = Player(connected.spec, connected, False, Secrets())
        yield lambda messages=QUESTION, stage="play": player.attempt(Request(stage, messages, player.cap), 1, str)


async def attempt_of(model, response, **settings):
    """The engine's attempt at a call that gets this response."""
    with Api(response) as server:
        async with playing(model, server, **settings) as attempt:
            return await attempt()


async def next_turn(model, first, second, keys=()):
    """The first reply as the engine stores it, and the body of the request that replays it."""
    with Api(first, second) as server:
        async with opened(model, server) as connected:
            reply = settled(await connected.complete(Request("play", QUESTION)), connected.spec, Secrets(keys))
            await connected.complete(Request("play", [*QUESTION, reply.message, Message("user", "Go on.")]))
    return reply, server.asked[1].body


def duel(folder, model, server):
    """Four plays of three turns each, at $1 a million tokens in and $10 out."""
    echo.write(folder / "pack" / "room", steps=3)
    table = {"model": model, "base_url": server.url, "retries": 0, "price": {"input": 1, "output": 10}}
    return sparring.run("duel", echo.config({"m": table}, folder / "pack", seeds=2), out=folder / "run")


def move(observation):
    return echo.right_move([{"role": "user", "content": observation}])
