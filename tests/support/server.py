"""Scripted HTTP servers on loopback. They run in a thread, so they serve subprocesses and sync code too."""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass

from aiohttp import web


class Server:
    """`with Server(handler) as server`: `handler(request)` is an aiohttp handler for every path."""

    def __init__(self, handler):
        self.handler = handler

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self.loop).result()
        self.origin = f"http://127.0.0.1:{self.runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"
        return self

    async def _start(self):
        self.runner = web.ServerRunner(web.Server(self.handler, access_log=None), shutdown_timeout=0.05)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0, backlog=1024).start()

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def _stop(self):
        await self.runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


@dataclass
class Asked:
    """One request to a ChatServer."""

    stage: str
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    def texts(self, role):
        return [message["content"] for message in self.messages if message["role"] == role]


class ChatServer(Server):
    """Chat Completions. `script(asked)`, plain or async, returns the reply's text or a whole response.

    It answers preflight calls itself unless told otherwise, and keeps the others in `asked`.
    """

    def __init__(self, script, script_preflight=False):
        super().__init__(self._answer)
        self.script, self.script_preflight = script, script_preflight
        self.asked, self.preflights, self.tokens = [], 0, []

    async def _answer(self, request):
        body = json.loads(await request.content.read())
        asked = Asked(request.headers.get("X-Sparring-Stage"), body, dict(request.headers))
        if asked.stage == "preflight":
            self.preflights += 1
        else:
            self.asked.append(asked)
        reply = "OK" if asked.stage == "preflight" and not self.script_preflight else self.script(asked)
        reply = await reply if inspect.isawaitable(reply) else reply
        if not isinstance(reply, str):
            return reply
        usage = (sum(len(message["content"]) // 4 + 1 for message in asked.messages), len(reply) // 4 + 1)
        self.tokens.append(usage)
        return streamed(reply, usage=usage, model=asked.model)

    def model(self, name, **settings):
        """The config table of a model on this server."""
        return {"model": f"chat/{name}", "base_url": self.url, **settings}


def events(*chunks):
    """A stream of server-sent events. A str is sent as it is, anything else as JSON."""
    body = "".join(f"data: {c if isinstance(c, str) else json.dumps(c)}\n\n" for c in chunks)
    return web.Response(body=body.encode(), content_type="text/event-stream")


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def streamed(text, finish="stop", usage=(20, 5), model=None, **fields):
    """A whole streamed reply, its text in two pieces. It names a model only if given one."""
    counts = {"choices": [], "model": model, "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}}
    half = len(text) // 2
    opening = delta(role="assistant", content=text[:half], **fields)
    return events(opening, delta(content=text[half:]), delta(finish), counts, "[DONE]")


def failure(status, message="trouble", headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)
